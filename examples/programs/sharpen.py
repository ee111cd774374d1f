# B-factor sharpening of a cryo-EM map, with a soft cut-off at its resolution.
# Array: density.
# Numbers: B, negative to sharpen; resolution; edge, the width in frequency of the cut-off.
s = minimum(abs(k) / (2 * pi), 1 / resolution + edge)
fade = (1 + cos(pi * maximum(s - 1 / resolution, 0) / edge)) / 2
sharpened = ifft(fade * exp(-B * s**2 / 4) * fft(density))
