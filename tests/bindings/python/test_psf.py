"""What becomes of a measured point spread function."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.special
from numpy.typing import NDArray

import bigfft

Array = NDArray[Any]


def gaussian(shape: tuple[int, ...], sigma: Any, peak: Any = None) -> Array:
    centre = (np.array(shape) - 1) // 2 if peak is None else np.array(peak)
    offsets = (np.moveaxis(np.indices(shape), 0, -1) - centre) / sigma
    return np.exp(-(offsets**2).sum(-1) / 2)


def widefield(depth: int, width: int) -> Array:
    """Scalar diffraction at 520 nm and an aperture of 1.3, on voxels of 250 x 90 x 90 nm."""
    z, k = 0.25 * (np.arange(depth) - depth // 2), 2 * np.pi / 0.52
    radii = 0.09 * np.hypot(*np.indices((width, width)) - width // 2)
    pupil = 1.3 * (np.arange(100) + 0.5) / 100
    waves = pupil * np.exp(1j * k * np.outer(z, np.sqrt(1.5**2 - pupil**2)))
    light = abs(np.tensordot(waves, scipy.special.j0(k * np.multiply.outer(pupil, radii)), 1)) ** 2
    return light / light.max()


def point(shape: tuple[int, ...]) -> Array:
    image = np.zeros(shape)
    image[tuple(length // 2 for length in shape)] = 1
    return image


def used(psf: Array, shape: tuple[int, ...], **how: Any) -> Array:
    """One iteration on a point of light gives the PSF that was used, mirrored."""
    return bigfft.deconvolve(point(shape), psf, 1, "wrap", **how)


def transfer_error(measured: Array, truth: Array) -> float:
    difference = used(measured, truth.shape) - used(truth, truth.shape, psf_as_is=True)
    return abs(np.fft.rfftn(difference)).max()


RADII = np.hypot(*np.indices((21, 21)) - 10) + 1e-9
CLEAN = {
    **{
        f"Gaussian {n} {s}": gaussian((n,) * 3, s) for n in (3, 5, 6, 9, 31) for s in (0.5, 1.6, 8, (9, 1, 2))
    },
    "Gaussian between cells": gaussian((8, 8), 1.5, (3.5, 3.5)),
    "rounded Gaussian": np.round(255 * gaussian((7, 7), 3)),
    "box": np.ones((3, 4, 5)),
    "padded box": np.pad(np.ones((5, 5)), 3),
    "line": np.eye(9),
    "even line": np.eye(6)[::-1],
    "ring": 1.0 * (abs(RADII - 9.5) < 1),
    "Airy": (scipy.special.j1(RADII) / RADII) ** 2,
    "Lorentzian": 1 / (1 + RADII**2),
    "Lorentzian line": 1 / (1 + RADII[10] ** 2),
    "widefield": widefield(21, 25),
    "narrow widefield": widefield(41, 11),
    "confocal": widefield(15, 15) ** 2,
}


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_clean_psf_is_unchanged_to_the_bit(name: str, dtype: str) -> None:
    psf = CLEAN[name].astype(dtype)
    np.testing.assert_array_equal(used(psf, (8,) * psf.ndim), used(psf, (8,) * psf.ndim, psf_as_is=True))


SIGMAS = (2, 1.5, 1.2)
MISPLACED = {
    "off centre": gaussian((25, 21, 21), SIGMAS, (14, 8, 13)),
    "even": gaussian((20, 16, 16), SIGMAS, (10, 8, 8)),
    "FFT order": np.fft.ifftshift(gaussian((21, 15, 15), SIGMAS)),
    "even FFT order": np.fft.ifftshift(gaussian((20, 16, 16), SIGMAS, (10, 8, 8))),
    "FFT order, off centre": np.fft.ifftshift(gaussian((25, 21, 21), SIGMAS, (14, 9, 10))),
}


@pytest.mark.parametrize("name", MISPLACED)
@pytest.mark.parametrize("pedestal", [0, 0.02, 5])
def test_the_peak_is_centred_and_the_pedestal_taken_off(name: str, pedestal: float) -> None:
    assert transfer_error(MISPLACED[name] + pedestal, gaussian((25, 21, 21), SIGMAS)) < 1e-3


def test_a_box_in_fft_order_is_centred() -> None:
    box = np.pad(np.ones((3, 5)), 4)
    assert transfer_error(np.fft.ifftshift(box), box) < 1e-12


def test_zeros_around_a_measurement_do_not_hide_its_pedestal() -> None:
    assert transfer_error(np.pad(0.1 + gaussian((21, 21), 1.5), 8), gaussian((21, 21), 1.5)) < 1e-3


@pytest.mark.parametrize(
    ("truth", "photons", "offset", "read_noise", "allowed"),
    [
        (gaussian((31, 31, 31), 1.6), 5000, 100, 3, 0.01),
        (gaussian((31, 31, 31), 1.6), 5000, 0, 3, 0.01),
        (gaussian((31, 31, 31), 1.6), 1000, 100, 10, 0.05),
        (gaussian((11, 11, 11), 1.6), 5000, 100, 3, 0.02),
        (gaussian((25, 25), 2), 5000, 400, 5, 0.03),
        (widefield(33, 41), 20000, 100, 3, 0.03),
        (widefield(21, 31) ** 2, 20000, 100, 3, 0.05),
    ],
)
def test_a_noisy_bead_gives_its_psf(
    truth: Array, photons: float, offset: float, read_noise: float, allowed: float
) -> None:
    random = np.random.default_rng(0)
    bead = random.poisson(photons * truth) + random.normal(offset, read_noise, truth.shape)
    assert transfer_error(bead.round(), truth) < allowed


@pytest.mark.skipif(not bigfft.files.available, reason="built without files")
@pytest.mark.parametrize("voxel", [(0.2, 0.05, 0.05), (0.3, 0.13, 0.1), (0.6, 0.1, 0.1)])
def test_a_psf_file_is_resampled_for_each_time_and_channel_of_a_hyperstack(
    voxel: tuple[float, float, float], tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    tifffile = pytest.importorskip("tifffile")

    def save(name: str, values: Array, axes: str, steps: tuple[float, ...]) -> Path:
        described = {"axes": axes, "spacing": steps[0], "unit": "um"}
        resolution = 1 / steps[2], 1 / steps[1]
        tifffile.imwrite(
            tmp_path / name, values.astype("f4"), imagej=True, resolution=resolution, metadata=described
        )
        return tmp_path / name

    own, width, shape = (0.4, 0.1, 0.1), np.array([0.8, 0.2, 0.2]), (21, 23, 25)
    brightness = np.arange(1, 7).reshape(2, 1, 3, 1, 1)
    stack = save("stack.tif", brightness * point(shape)[:, None], "TZCYX", own)
    psf = save("psf.tif", 100 + 5000 * gaussian((40, 44, 44), width / voxel, (21, 22, 20)), "ZYX", voxel)
    with caplog.at_level(logging.INFO, "bigfft"):
        result = bigfft.files.deconvolve(stack, psf, 1, out=tmp_path / "out.npy", axes=(1, 3, 4))
    expected = gaussian(shape, width / own)
    expected = brightness * (expected / expected.sum())[:, None]
    np.testing.assert_allclose(np.load(result.output), expected, atol=0.01 * expected.max())
    assert all(words in caplog.text for words in ("pedestal of 100", "[21, 22, 20]", "resampled"))
    with pytest.raises(ValueError, match="smaller than one voxel"):
        bigfft.files.deconvolve(
            stack, save("tiny.tif", np.ones((3, 3, 3)), "ZYX", (1e-3,) * 3), 1, axes=(1, 3, 4)
        )


def test_hot_pixels_are_not_taken_for_the_peak() -> None:
    truth = gaussian((21,) * 3, 1.6)
    measured = np.random.default_rng(0).normal(100 + 3000 * gaussian((21,) * 3, 1.6, (11, 9, 10)), 5)
    measured[3, 17, 5], measured[20, 0, 8] = 65535, 9000
    assert transfer_error(measured, truth) < 0.05


@pytest.mark.parametrize("sigma", [0.01, 0.45, 0.6])
def test_a_sharp_peak_is_no_hot_pixel(sigma: float) -> None:
    assert transfer_error(gaussian((15, 15), sigma, (4, 9)), gaussian((15, 15), sigma)) < 1e-6
