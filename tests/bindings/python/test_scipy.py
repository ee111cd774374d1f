import numpy as np
import pytest
import scipy.fft
import scipy.signal
from support import assert_close, noise

import bigfft


@pytest.mark.parametrize(
    "name", [f"{i}{r}fft{n}" for i in ("", "i") for r in ("", "r") for n in ("", "2", "n")]
)
def test_transforms_are_served(name):
    x, function = noise((6, 10, 9), "f4"), getattr(scipy.fft, name)
    size = 12 if name[-1] == "t" else (12, 7)
    with scipy.fft.set_backend(bigfft.ScipyBackend(min_size=0, device_memory="1M"), only=True):
        results = function(x), function(x, size, norm="ortho", workers=-1)
    for result, expected in zip(results, (function(x), function(x, size, norm="ortho")), strict=True):
        assert result.dtype == expected.dtype
        assert_close(result, expected)


def test_the_rest_is_declined():
    backend, x = bigfft.ScipyBackend(min_size=10, device_memory="16K"), noise((12,))
    with scipy.fft.set_backend(backend):
        scipy.fft.hfft(x)
        scipy.fft.fft(x[:9])
        assert scipy.fft.fft(x.astype(np.longdouble)).dtype == np.clongdouble
        assert scipy.fft.fft(np.ones(65537))[0] == pytest.approx(65537)  # A prime cannot be split.
        with pytest.raises(ValueError, match="unique"):
            scipy.fft.fftn(x, axes=(0, 0))
        with pytest.raises(NotImplementedError):
            scipy.fft.fft(x, plan=object())
    assert (backend.served, backend.declined) == (0, 6)


@pytest.mark.parametrize("name", ["dct", "idctn", "dstn", "idst"])
@pytest.mark.parametrize("norm", [None, "ortho"])
@pytest.mark.parametrize("orthogonalize", [None, False, True])
def test_complex_cosines_and_sines_equal_scipys(name, norm, orthogonalize):
    x, function = noise((6, 7), "c16"), getattr(scipy.fft, name)
    with scipy.fft.set_backend(bigfft.ScipyBackend(min_size=0)):
        result = function(x, norm=norm, orthogonalize=orthogonalize)
    assert_close(result, function(x, norm=norm, orthogonalize=orthogonalize))


def test_only_overwrite_x_reuses_the_input():
    x = noise((8, 6), "c16")
    expected = np.fft.fftn(x)
    with scipy.fft.set_backend(bigfft.ScipyBackend(min_size=0), only=True):
        assert not np.shares_memory(scipy.fft.fftn(x), x)
        assert scipy.fft.fftn(x, overwrite_x=True) is x
    assert_close(x, expected)


def test_one_line_serves_existing_code():
    x = noise((30, 20))
    expected = scipy.signal.fftconvolve(x, x), scipy.fft.hfft(x)
    backend = bigfft.use_in_scipy(min_size=0)
    try:
        assert_close(scipy.signal.fftconvolve(x, x), expected[0])
        assert_close(scipy.fft.hfft(x), expected[1])
    finally:
        scipy.fft.set_global_backend("scipy", try_last=True)
    assert (backend.served, backend.declined) == (3, 1)


@pytest.mark.parametrize("make", [bigfft.ScipyBackend, bigfft.use_in_scipy])
def test_mistakes_raise_at_once(make):
    with pytest.raises(TypeError, match="positional"):
        make("1G")
    with pytest.raises(TypeError, match="integer"):
        make(min_size="1G")
    for resources in {"backend": "gpu"}, {"threads": -1}, {"backend": "cuda", "gpu": 99}, {"gpu": 99}:
        with pytest.raises(ValueError, match=r"cuda|threads|GPU"):
            make(**resources)


def test_small_arrays_are_declined_without_parsing(monkeypatch):
    monkeypatch.delattr(bigfft._scipy, "_signature")
    backend = bigfft.ScipyBackend()
    with scipy.fft.set_backend(backend):
        assert scipy.fft.fft(np.ones(64))[0] == 64
    assert (backend.served, backend.declined) == (0, 1)


def test_workers_set_the_threads(monkeypatch):
    threads = []
    monkeypatch.setattr(bigfft._scipy, "transform", lambda *given, **_: threads.append(given[-1]["threads"]))
    with scipy.fft.set_backend(bigfft.ScipyBackend(min_size=0, threads=5)):
        scipy.fft.fft([1])
        with scipy.fft.set_workers(3):
            scipy.fft.fft([1])
            scipy.fft.fft([1], workers=1)
    assert threads == [5, 3, 1]
