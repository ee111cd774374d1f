import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
import scipy.signal
from support import assert_close, noise

import bigfft

SHAPE = (20, 15, 18)
SMALL = {"device_memory": "96K"}


def richardson_lucy(image, psf, iterations):
    estimate, kernel = np.ones(image.shape), psf / psf.sum()
    for _ in range(iterations):
        blurred = scipy.ndimage.convolve(estimate, kernel, mode="wrap")
        estimate *= scipy.ndimage.correlate(image / blurred, kernel, mode="wrap")
    return estimate


def test_deconvolve_reads_the_psf_anew_and_drops_negative_values():
    image, psf = abs(noise(SHAPE, "f8")) + 1, abs(noise((3, 5, 3), "f8"))
    for _ in range(2):
        result = bigfft.deconvolve(image, psf, 3, "wrap", psf_as_is=True, **SMALL)
        np.testing.assert_allclose(result, richardson_lucy(image.clip(0), psf.clip(0), 3), 1e-9, 1e-12)
        image[3, 4, 5] = psf[0, 1, 2] = -1
    with pytest.raises(ValueError, match="negative"):
        bigfft.deconvolve(image - image.mean(), psf, 3)
    with pytest.raises(ValueError, match="sum is zero"):
        bigfft.deconvolve(abs(image), 0 * psf, 3)
    with pytest.raises(ValueError, match="complex"):
        bigfft.deconvolve(image + 0j, psf, 3)


def test_correlate_finds_the_shift_whatever_the_types_and_orders():
    b = np.asfortranarray(noise(SHAPE, "f8"))
    a = np.roll(b, (3, -4, 7), (0, 1, 2)).astype("f4", order="C")
    result, peak = bigfft.correlate(a, b, **SMALL)
    assert_close(result, np.fft.ifftn(np.fft.fftn(a.astype("f8")) * np.fft.fftn(b).conj()).real)
    assert peak == bigfft.Peak((3, -4, 7), result.max())
    assert bigfft.correlate(a, phase=True)[1].shift == (0, 0, 0)
    with pytest.raises(ValueError, match="shape"):
        bigfft.correlate(a, b[1:])


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_resample_is_scipys(dtype):
    x = noise((8, 1, 9, 6), dtype)
    expected = scipy.signal.resample(scipy.signal.resample(x, 4, axis=3), 14, axis=0)
    assert_close(bigfft.resample(x, (4, 14), axes=(-1, 0)), expected)
    assert_close(bigfft.resample(x, (14, 2, 9, 4)), expected.repeat(2, 1))
    cosines = scipy.fft.idctn(scipy.fft.dctn(x, norm="forward"), s=(14, 2, 9, 4), norm="forward")
    assert_close(bigfft.resample(x, (14, 2, 9, 4), boundary="reflect"), cosines)


def test_filter_reflects_with_a_sigma_for_each_axis():
    x = noise(SHAPE, "f8")
    expected = scipy.ndimage.gaussian_filter(x, (2, 0, 3), truncate=9)
    result = bigfft.filter(x, gaussian=(3, 2), axes=(2, 0), boundary="reflect")
    np.testing.assert_allclose(result, expected, atol=1e-8)
    wave = np.cos(np.pi * np.arange(16) / 2)
    assert_close(bigfft.filter(wave, lowpass=0.25, order=3), wave / 2)


def test_a_spectrum_compares_two_arrays():
    x = noise(SHAPE, "f8")
    shells = bigfft.spectrum(x, 4, other=-2 * x, window="hann", max_frequency=0.4)
    assert_close(shells.total_with, 4 * shells.total)
    assert_close(shells.correlation, -np.ones(5))
    assert shells.frequency[-1] == pytest.approx(0.4)
    assert bigfft.spectrum(x).correlation is None


@pytest.mark.skipif(not bigfft.files.available, reason="built without files")
def test_files_give_what_arrays_do(tmp_path):
    x, psf = abs(noise(SHAPE, "f8")), np.ones((3, 2, 3))
    a, b, p = (tmp_path / f"{name}.npy" for name in "abp")
    for path, values in (a, x), (b, np.roll(x, 2, 1)), (p, psf):
        np.save(path, values)
    assert_close(np.load(bigfft.files.deconvolve(a, p, 2).output), bigfft.deconvolve(x, psf, 2))
    assert_close(np.load(bigfft.files.resample(a, (9, 30, 4)).output), bigfft.resample(x, (9, 30, 4)))
    assert bigfft.files.correlate(a, b, phase=True).peak.shift == (0, -2, 0)
    assert_close(bigfft.files.spectrum(a, other=a, window="hann").spectrum.correlation, np.ones(8))


def test_a_peak_that_is_not_distinct_draws_a_warning():
    with pytest.warns(RuntimeWarning, match="no single peak"):
        _, peak = bigfft.correlate(np.ones((6, 7)))
    assert not peak.distinct
