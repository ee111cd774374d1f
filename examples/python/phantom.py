"""Writes movie.tif: hollow cells and beads that drift, as a widefield microscope would record them."""

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage, signal

Volume = NDArray[np.float64]
VOXEL = 0.2, 0.1, 0.1  # Micrometres along z, y and x.


def specimen(shape: tuple[int, int, int]) -> tuple[Volume, Volume]:
    """The light of the membranes, and that of the beads inside them."""
    random = np.random.default_rng(1)
    z, y, x = (
        (index - length // 2) * step
        for index, length, step in zip(np.indices(shape, sparse=True), shape, VOXEL, strict=True)
    )
    membranes, beads = np.full(shape, 20.0), np.full(shape, 20.0)
    for at_y, at_x, radius in (0, 0, 1.8), (-3.6, -3, 1.5), (3.4, -2.6, 1.2), (-2.6, 3.6, 1.6), (3, 3, 1.9):
        distance = np.sqrt(z**2 + (y - at_y) ** 2 + (x - at_x) ** 2)
        membranes += 6000 * np.exp(-(((distance - radius) / 0.1) ** 2))
        beads += 2e5 * (distance < radius - 0.3) * (random.random(shape) < 0.004)
    return membranes, ndimage.gaussian_filter(beads, (0.5, 1, 1))


def widefield_psf(wavelength: float, aperture: float = 1.2, index: float = 1.33) -> Volume:
    frequency = np.hypot(*np.ix_(*(np.fft.fftfreq(256, step) for step in VOXEL[1:])))
    along = np.sqrt(np.maximum((index / wavelength) ** 2 - frequency**2, 0))
    depth = VOXEL[0] * np.arange(-15, 16)[:, None, None]
    pupil = (frequency <= aperture / wavelength) * np.exp(2j * np.pi * depth * along)
    psf: Volume = np.fft.fftshift(abs(np.fft.ifft2(pupil)) ** 2, (1, 2))[:, 80:177, 80:177]
    return psf / float(psf.sum())


def recorded(light: Volume, psf: Volume, seed: int = 0) -> Volume:
    """Blurred, with shot noise."""
    padded = np.pad(light, [(length // 2,) * 2 for length in psf.shape], "symmetric")
    return np.random.default_rng(seed).poisson(signal.fftconvolve(padded, psf, "valid")).astype(float)


def main() -> None:
    stains, psfs = specimen((32, 128, 128)), [widefield_psf(0.52), widefield_psf(0.61)]
    movie = np.empty((3, 32, 2, 128, 128), np.uint16)
    for frame, drift in enumerate([(0, 0, 0), (0.4, 1.7, -2.3), (0.9, 3.2, -4.5)]):
        for channel, (light, psf) in enumerate(zip(stains, psfs, strict=True)):
            moved = ndimage.shift(light, drift, mode="nearest").clip(0)
            movie[frame, :, channel] = 100 + recorded(moved, psf, 2 * frame + channel)
    green, magenta = (np.outer(colour, np.arange(256)).astype(np.uint8) for colour in ((0, 1, 0), (1, 0, 1)))
    described = {"axes": "TZCYX", "unit": "um", "spacing": VOXEL[0], "finterval": 30, "mode": "composite"}
    shown = {"LUTs": [green, magenta], "Labels": ["membranes", "beads"] * 3 * 32}
    tifffile.imwrite("movie.tif", movie, imagej=True, resolution=(10, 10), metadata=described | shown)


if __name__ == "__main__":
    main()
