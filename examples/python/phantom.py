"""Writes a stack of hollow cells and beads as a microscope would see it, and the microscope's PSF."""

import numpy as np

shape, random = (64, 192, 192), np.random.default_rng(1)
z, y, x = np.ogrid[: shape[0], : shape[1], : shape[2]]
truth = np.full(shape, 10.0)
for at_y, at_x, radius in (
    (96, 96, 24),
    (44, 52, 20),
    (150, 60, 16),
    (60, 150, 22),
    (146, 140, 26),
    (96, 30, 12),
):
    distance = np.sqrt((z - 32) ** 2 + (y - at_y) ** 2 + (x - at_x) ** 2)
    truth += 2000 * (abs(distance - radius) < 1) + 1500 * (abs(distance - radius + 7) < 1)
    truth += 8000 * (distance < radius - 10) * (random.random(shape) < 0.004)

k, j, i = np.ogrid[-10:11, -8:9, -8:9]
psf = np.exp(-((k / 3.0) ** 2 + (j / 2.4) ** 2 + (i / 2.4) ** 2) / 2)
padded = np.roll(
    np.pad(psf, [(0, n - m) for n, m in zip(shape, psf.shape, strict=True)]), (-10, -8, -8), (0, 1, 2)
)
blurred = np.fft.ifftn(np.fft.fftn(truth) * np.fft.fftn(padded)).real / psf.sum()
np.save("cells.npy", random.poisson(blurred).astype(np.uint16))
np.save("psf.npy", psf.astype(np.float32))
