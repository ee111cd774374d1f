# Paganin's phase retrieval: the thickness of one material, from projections with phase contrast.
# Arrays: projections; flat, the beam without the sample; dark, the detector without the beam.
# Numbers: distance; wavelength; delta and beta, of the refractive index 1 - delta + i beta.
mu = 4 * pi * beta / wavelength
transmission = (projections - dark) / (flat - dark)
contact = ifft(fft(transmission) / (1 + distance * delta / mu * abs(k) ** 2))
thickness = -log(contact) / mu
