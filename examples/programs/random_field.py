# A Gaussian random field with the power spectrum P(k) = amplitude * k**slope, on cubic cells.
# Numbers: seed; amplitude; slope; h, the side of a cell; f, the growth rate.

# A mode at the Nyquist frequency has no derivative, so the band ends just below it.
in_band = (abs(k) > 0) & (abs(k) < 0.999999 * pi / h)
q = where(in_band, abs(k), 1)
D = where(in_band, sqrt(amplitude * q**slope / h**3), 0) * fft(noise(seed))
delta = ifft(D)

# Zel'dovich's displacements have the divergence -delta, and no curl.
P = 1j * D / q**2
displacement = stack([ifft(k[0] * P), ifft(k[1] * P), ifft(k[2] * P)])

# Kaiser's linear distortion, seen along the last axis.
redshifted = ifft((1 + f * (k[2] / q) ** 2) * D)
