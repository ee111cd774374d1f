# The Ram-Lak filter of filtered back-projection, along one axis that counts in cells.
# Array: projections.
# Number: pixel, the width of a detector's pixel.
m = x[0]
n = max(m) + 1

# The kernel at the offsets m and m - n.
ahead = where(m > 0, -((sin(pi * m / 2) / (pi * m)) ** 2), 1 / 4)
behind = -((sin(pi * (n - m) / 2) / (pi * (n - m))) ** 2)

# Dividing by n makes the transforms wait for it, so that they all share one pass.
rows = projections / n

# What wraps around the row's ends has opposite signs in these two convolutions, so it cancels.
twist = exp(1j * pi * m / n)
periodic = ifft(fft(ahead + behind) * fft(rows))
antiperiodic = ifft(fft(twist * (ahead - behind)) * fft(twist * rows)) * conj(twist)
filtered = real(periodic + antiperiodic) * n / (2 * pixel)
