"""Input that would be misread, copied or loaded without a word."""

import itertools
import logging

import h5py
import numpy as np
import pytest
from support import assert_close, noise, peak_bytes

import bigfft

pytestmark = pytest.mark.filterwarnings("error")

OPERATIONS = {
    "filter": lambda x, **more: bigfft.filter(x, highpass=0.1, **more),
    "poisson": bigfft.poisson,
    "convolve": lambda x, **more: bigfft.convolve(x, np.ones((3, 1)), **more),
    "apply": lambda x, **more: bigfft.apply(x, lambda tile, _: tile, **more),
    "spectrum": bigfft.spectrum,
}
CALLS = {**OPERATIONS, "fftn": bigfft.fftn, "plan": lambda x: bigfft.Context().plan(x.shape, "f8")(x)}


@pytest.mark.parametrize("name", CALLS)
def test_masked_cells_are_refused(name):
    CALLS[name](np.ma.masked_less(noise((8, 9)), -100))
    with pytest.raises(ValueError, match="masked cells"):
        CALLS[name](np.ma.masked_less(noise((8, 9)), 0))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, holed: bigfft.convolve(x, holed),
        lambda x, holed: bigfft.Context().plan_convolution(x.shape, "f8", holed),
        lambda x, holed: bigfft.deconvolve(x, holed, 1),
        lambda x, holed: bigfft.correlate(x, holed),
        lambda x, holed: bigfft.poisson(x, out=holed),
        lambda _, holed: bigfft.fftn([holed, holed]),
        lambda x, _: bigfft.apply(x, lambda tile, _: np.ma.masked_array(tile, True)),
    ],
)
def test_masked_cells_are_refused_in_any_role(call):
    x = abs(noise((8, 9)))
    with pytest.raises(ValueError, match="masked cells"):
        call(x, np.ma.masked_greater(x, 1))


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, complex(0, np.nan)])
def test_one_bad_value_in_any_batch_warns(name, bad):
    x = noise((5, 3, 4), type(bad))
    OPERATIONS[name](x, axes=(0, 2))
    for index in itertools.product(*map(range, x.shape)):
        spoilt = x.copy()
        spoilt[index] = bad
        with pytest.warns(RuntimeWarning, match="not finite"):
            OPERATIONS[name](spoilt, axes=(0, 2))


@pytest.mark.parametrize("taps", [1, 4, 7])
def test_a_bad_value_that_stays_local_in_a_convolution_warns(taps):
    for place in 0, 1, 1501, 2998, 2999:
        x = np.ones((3000, 6))
        x[place, 3] = np.nan
        with pytest.warns(RuntimeWarning, match="not finite"):
            bigfft.convolve(x, np.ones((taps, 3)), device_memory="128K")


def test_overflow_warns_but_large_results_do_not():
    with pytest.warns(RuntimeWarning, match="not finite"):
        bigfft.filter(np.float32([0, 2e38, 0, -2e38]), gaussian=0.1)
    batches = np.full((1000, 2), 1e37, "f4")
    assert_close(bigfft.filter(batches, gaussian=1, axes=1) / 1e37, np.ones_like(batches))


def test_looking_for_bad_values_takes_no_copy():
    x = noise((100_000, 2))
    assert peak_bytes(lambda: bigfft.poisson(x, axes=1, out=x)) < x.size / 2


class Reluctant:
    """A DLPack producer that can only hand out copies."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if copy is False:
            raise BufferError("that needs a copy")
        return self.array.copy().__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Old(Reluctant):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_a_dlpack_producer_may_not_copy():
    x = noise((6, 8), "c16")
    with pytest.raises(BufferError):
        bigfft.fftn(Reluctant(x))
    with pytest.raises(BufferError):
        bigfft.fftn(x, out=Reluctant(x))
    out = np.empty_like(x)
    bigfft.poisson(Old(x), out=Old(out))
    assert_close(out, bigfft.poisson(x))


@pytest.mark.skipif(not bigfft.files.available, reason="built without file support")
@pytest.mark.parametrize("name", ["Blosc", "Zstd", "Bitshuffle", "LZ4"])
def test_importing_hdf5plugin_is_enough(name, tmp_path):
    x, hdf5plugin = noise((32, 32)).round(), pytest.importorskip("hdf5plugin")
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", data=x, chunks=(16, 32), **getattr(hdf5plugin, name)())
    with h5py.File(bigfft.files.transform(tmp_path / "x.h5").output) as file:
        assert_close(file["data"][...], np.fft.rfftn(x))


@pytest.mark.skipif(bigfft.gpu_count() > 0, reason="needs a machine without a GPU")
def test_falling_back_to_the_cpu_logs_the_reason(caplog):
    bigfft.clear_cache()
    with caplog.at_level(logging.INFO, "bigfft"):
        bigfft.fftn(np.ones(4))
    assert any(reason in caplog.text for reason in ("has no CUDA", "found no driver", "(cudaError"))
