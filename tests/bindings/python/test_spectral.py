import functools
import sys
import weakref

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from support import assert_close, noise, peak_bytes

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


def test_a_plan_keeps_the_kernel_that_it_was_given(x):
    kernel = noise((3, 5))
    expected = scipy.ndimage.convolve(x.astype(np.result_type(x, float)), kernel[:, None], mode="wrap")
    plan = bigfft.Context(**SMALL).plan_convolution(SHAPE, x.dtype, kernel, "wrap", axes=(0, 2))
    kernel[...] = np.nan
    for array in x, x[::-1].copy()[::-1], x:
        assert_close(plan(array), expected)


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


def test_operators_share_a_plan_that_keeps_none_of_them(x):
    for factor in 2, 3:
        scale = functools.partial(lambda by, tile, _: by * tile, factor)
        assert_close(bigfft.apply(x, scale, **SMALL), factor * x)
        watcher = weakref.ref(scale)
        del scale
        assert watcher() is None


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


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [("?", "f4"), ("u1", "f4"), (">i2", "f4"), ("f2", "f4"), ("i4", "f8"), (">f8", "f8")],
)
def test_precision_is_the_commands(dtype, expected):
    counts = (10 * np.abs(noise(SHAPE))).astype(int).astype(dtype)
    wide = counts.astype(float)
    result = bigfft.filter(counts, gaussian=0)
    assert_close(result, wide)
    others = bigfft.poisson(counts), bigfft.convolve(counts, [[[1.0]]]), bigfft.apply(counts, lambda *_: None)
    assert {array.dtype for array in (result, *others)} == {np.dtype(expected)}


@pytest.mark.parametrize(("dtype", "wanted"), [("i2", "f8"), ("f4", "f8"), ("f8", "f4"), ("c8", "c16")])
def test_out_sets_the_precision(dtype, wanted):
    x, out = (100 * noise((64, 64, 64), wanted)).astype(dtype), np.empty((64, 64, 64), wanted)
    assert peak_bytes(lambda: bigfft.filter(x, gaussian=0, out=out)) < x.nbytes / 2
    assert_close(out, x)
    assert_close(bigfft.convolve(x, [[[1j]]], out=np.empty(x.shape, np.result_type(out, "c8"))), 1j * x)


@pytest.mark.parametrize("shape", [(1, 16, 20), (16, 20, 1), (1, 16, 1, 20)])
def test_axes_of_length_one_are_left_out(shape):
    plane, kernel = noise((16, 20)), noise((3, 5))
    x = plane.reshape(shape)
    assert_close(bigfft.spectrum(x).total, bigfft.spectrum(plane).total)
    for spacing in (1, 2), [{16: 1, 20: 2, 1: 9}[length] for length in shape]:
        assert_close(bigfft.poisson(x, spacing=spacing).squeeze(), bigfft.poisson(plane, spacing=(1, 2)))
    for taps in kernel, kernel.reshape([{16: 3, 20: 5, 1: 1}[length] for length in shape]):
        assert_close(bigfft.convolve(x, taps).squeeze(), bigfft.convolve(plane, kernel))


def test_a_kernel_may_be_longer_than_an_axis_of_length_one():
    x, kernel = noise((1, 6, 7)), noise((3, 3, 3))
    assert_close(bigfft.convolve(x, kernel), scipy.signal.fftconvolve(x, kernel, mode="same"))
    assert bigfft.convolve([[2.0]], [3.0]) == pytest.approx(6)


def test_spacing_follows_the_axes_as_given():
    x = noise((8, 10))
    assert_close(bigfft.poisson(x, axes=(1, 0), spacing=(1, 5)), bigfft.poisson(x, spacing=np.array([5, 1])))


def test_apply_on_the_gpu_asks_for_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ImportError, match="install CuPy"):
        bigfft._operator.operator_of(print, "cuda")


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: bigfft.filter(x, gaussian=-1), ValueError, "(?i)gaussian|sigma"),
        (lambda x: bigfft.filter(x, lowpass=(1, 2, 3)), TypeError, "spacing"),
        (lambda x: bigfft.poisson(x, out=x + 0j), TypeError, "float64"),
        (lambda x: bigfft.poisson(x, out=x.astype(int)), TypeError, "float64"),
        (lambda x: bigfft.poisson(x[0, 0, 0]), ValueError, "no axis"),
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


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
def test_short_integers_are_converted_tile_by_tile(dtype):
    limits = np.iinfo(dtype)
    whole = np.random.default_rng(0).integers(limits.min, limits.max, (40, 60, 64), dtype, endpoint=True)
    counts = whole.transpose(1, 2, 0)[::-1, 1:]
    values = counts.astype("f4")
    assert_close(bigfft.filter(counts, gaussian=1, **SMALL), bigfft.filter(values, gaussian=1))
    assert_close(bigfft.rfftn(counts), np.fft.rfftn(counts))
    assert_close(bigfft.fftn(counts, (50, 70), **SMALL), np.fft.fft2(counts, (50, 70)))
    assert_close(bigfft.run("b = a * c", {"a": counts, "c": values}, ["b"])["b"], values**2)
    assert peak_bytes(lambda: bigfft.spectrum(counts)) < counts.nbytes
    if limits.min < 0:
        with pytest.raises(ValueError, match="signed data"):
            bigfft.deconvolve(counts, np.ones((3, 3, 3)), iterations=1)
