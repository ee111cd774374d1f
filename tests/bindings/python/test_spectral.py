import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from support import assert_close, noise

import bigfft

SHAPE, SPACING = (20, 15, 18), (1.0, 0.5, 2.0)
SMALL = {"device_memory": "20K"}
F2 = sum(f**2 for f in np.meshgrid(*map(np.fft.fftfreq, SHAPE, SPACING), indexing="ij"))


@pytest.fixture(params=[("f4", "C"), ("f8", "F"), ("c16", "C"), ("c8", "F")], ids=str)
def x(request):
    dtype, order = request.param
    return np.asarray(noise(SHAPE, dtype), order=order)


def multiplied(x, factor):
    result = np.fft.ifftn(np.fft.fftn(x.astype(complex)) * factor)
    return result if x.dtype.kind == "c" else result.real


def test_filters_and_poisson(x):
    settings = {"spacing": SPACING, **SMALL}
    assert_close(bigfft.filter(x, gaussian=0.7, **settings), multiplied(x, np.exp(-2 * np.pi**2 * 0.49 * F2)))
    band = (F2 > 0.211**2) & (F2 <= 0.611**2)
    assert_close(bigfft.filter(x, lowpass=0.611, highpass=0.211, **settings), multiplied(x, band))
    expected = multiplied(x, -1 / (4 * np.pi**2 * np.where(F2 > 0, F2, np.inf)))
    assert bigfft.poisson(x, out=x, **settings) is x
    assert_close(x, expected)


@pytest.mark.parametrize("kernel_type", ["i2", "f8", "c16"])
def test_convolution(x, kernel_type):
    kernel = (5 * noise((3, 4, 5), "c16" if kernel_type == "c16" else "f8")).astype(kernel_type)
    wide = x.astype(np.result_type(x, float))
    result = bigfft.convolve(x, kernel, **SMALL)
    assert result.real.dtype == x.real.dtype
    assert_close(result, scipy.signal.fftconvolve(wide, kernel, mode="same"))
    for boundary in "wrap", "reflect":
        expected = scipy.ndimage.convolve(wide, kernel[:, :1], mode=boundary)
        assert_close(bigfft.convolve(x, kernel[:, 0], boundary, axes=(2, 0), **SMALL), expected)


def test_a_kernel_that_changes_or_is_the_output():
    x, kernel = noise((9, 7)), np.ones((1, 1))
    assert_close(bigfft.convolve(x, kernel), x)
    kernel *= 2
    assert_close(bigfft.convolve(x, kernel), 2 * x)
    expected = scipy.signal.fftconvolve(x, x, mode="same")
    assert_close(bigfft.convolve(x, x, out=x), expected)


def test_an_operator_sees_the_callers_axes(x):
    factor = np.exp(-F2)
    tiles = []

    def damp(tile, index):
        tile *= factor[index]
        tiles.append(tile)

    assert_close(bigfft.apply(x, damp, **SMALL), multiplied(x, factor))
    assert len(tiles) > 1
    assert sum(tile.size for tile in tiles) == (x if x.dtype.kind == "c" else np.fft.rfftn(x)).size
    assert_close(bigfft.apply(x, lambda tile, index: tile * factor[index], **SMALL), multiplied(x, factor))


def test_an_operators_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        bigfft.apply(noise(SHAPE), lambda *_: 1 / 0, **SMALL)


def test_power_spectrum(x):
    found = bigfft.spectrum(x, 6, spacing=SPACING, **SMALL)
    shell = np.floor(np.sqrt(F2) / (0.25 / 6) + 0.5 + 1e-9).astype(int).ravel()
    power = np.abs(np.fft.fftn(x.astype(complex), norm="forward")).ravel() ** 2
    np.testing.assert_array_equal(found.modes, np.bincount(shell)[:7])
    np.testing.assert_allclose(found.total, np.bincount(shell, power)[:7], rtol=1e-4)
    np.testing.assert_allclose(found.frequency, np.arange(7) * 0.25 / 6)


def test_integers_give_floats():
    counts = (100 * noise(SHAPE)).astype(np.int16)
    assert_close(bigfft.filter(counts, highpass=0), counts - counts.mean())


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: bigfft.filter(x, gaussian=-1), ValueError, "(?i)gaussian|sigma"),
        (lambda x: bigfft.poisson(x, spacing=0), ValueError, "spacing"),
        (lambda x: bigfft.poisson(x, axes=()), ValueError, "no axis"),
        (lambda x: bigfft.convolve(x, np.ones(3)), ValueError, "kernel"),
        (lambda x: bigfft.convolve(x, np.full((1, 1, 1), np.nan)), ValueError, "kernel"),
        (lambda x: bigfft.convolve(x, x, "mirror"), ValueError, "reflect"),
        (lambda x: bigfft.apply(x, None), TypeError, "function"),
    ],
)
def test_mistakes_raise(call, error, text):
    with pytest.raises(error, match=text):
        call(noise(SHAPE))
