# The monopole, quadrupole and hexadecapole of a power spectrum, about the last axis.
# Array: delta, a density contrast on cubic cells.
# Numbers: h, the side of a cell; dk, the width of a shell; bins, the number of shells.
power = abs(fft(delta)) ** 2
mu = where(abs(k) > 0, k[2] / abs(k), 0)

edges = dk * linspace(0.5, bins + 0.5, bins + 1)
modes = shells(1, edges)
k_mean = shells(abs(k), edges) / modes
scale = h**3 / sum(0 * delta + 1)
P0 = scale * shells(power, edges) / modes
P2 = scale * 5 * shells(power * (3 * mu**2 - 1) / 2, edges) / modes
P4 = scale * 9 * shells(power * (35 * mu**4 - 30 * mu**2 + 3) / 8, edges) / modes
