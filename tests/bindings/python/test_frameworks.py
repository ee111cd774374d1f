"""CuPy and PyTorch arrays. Each case is skipped without its package or a GPU."""

import numpy as np
import pytest
import scipy.signal
from support import assert_close, noise

import bigfft

SMALL = {"device_memory": "1M"}
needs_gpu = pytest.mark.skipif(bigfft.gpu_count() == 0, reason="needs a GPU")


class CuPy:
    def __init__(self):
        self.package = pytest.importorskip("cupy")

    def put(self, x):
        return self.package.asarray(x)

    def get(self, array):
        assert isinstance(array, self.package.ndarray)
        return array.get()

    def side_stream(self):
        return self.package.cuda.Stream(non_blocking=True)


class Torch:
    def __init__(self, device):
        self.package, self.device = pytest.importorskip("torch"), device

    def put(self, x):
        return self.package.tensor(x, device=self.device)

    def get(self, tensor):
        assert tensor.device.type == self.device
        return tensor.cpu().numpy()

    def side_stream(self):
        return self.package.cuda.stream(self.package.cuda.Stream())


KINDS = {"cupy": CuPy, "torch-cuda": lambda: Torch("cuda"), "torch-cpu": lambda: Torch("cpu")}
ON_GPU = [pytest.param(name, marks=needs_gpu) for name in ("cupy", "torch-cuda")]


@pytest.fixture(params=[*ON_GPU, "torch-cpu"])
def kind(request):
    return KINDS[request.param]()


@pytest.fixture(params=ON_GPU)
def gpu_kind(request):
    return KINDS[request.param]()


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("fftn", "c8"), ("fftn", "f4"), ("ifftn", "c16"), ("rfftn", "f4"), ("rfftn", "i2"), ("irfftn", "c8")],
)
def test_results_are_of_the_callers_kind(kind, name, dtype):
    x = noise((60, 50, 64), dtype)
    array = kind.put(x)
    for layout in lambda a: a, lambda a: a.swapaxes(0, 2), lambda a: a[1:, ::2, 3:]:
        expected = getattr(np.fft, name)(layout(x).astype(np.result_type(x, float)))
        assert_close(kind.get(getattr(bigfft, name)(layout(array), **SMALL)), expected)
    np.testing.assert_array_equal(kind.get(array), x)


def test_out_in_place_and_of_another_kind(kind):
    x = noise((6, 5, 8, 7), "c16")
    array, on_host = kind.put(x), np.empty_like(x)
    assert bigfft.fftn(array, out=array) is array
    assert_close(kind.get(array), np.fft.fftn(x))
    assert_close(bigfft.ifftn(array, out=on_host), x)
    assert_close(kind.get(bigfft.fftn(x.real, out=array)), np.fft.fftn(x.real))
    assert_close(kind.get(bigfft.fftn(kind.put(x), (9, 4), (0, 2))), np.fft.fftn(x, (9, 4), (0, 2)))


def test_spectral_operations(kind):
    x, kernel = noise((40, 30, 50)), noise((3, 4, 5))
    array = kind.put(x)
    expected = scipy.signal.fftconvolve(x, kernel, mode="same")
    assert_close(kind.get(bigfft.convolve(array, kind.put(kernel), **SMALL)), expected)
    assert_close(kind.get(bigfft.poisson(array, **SMALL)), bigfft.poisson(x, backend="cpu"))
    assert_close(bigfft.spectrum(array, **SMALL).total, bigfft.spectrum(x, backend="cpu").total)


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_a_result_on_the_host_that_is_not_finite_warns(dtype):
    kind, x = Torch("cpu"), noise((6, 5, 8), dtype)
    x[4, 3, 2] = np.nan
    for axes in None, (0, 2):
        with pytest.warns(RuntimeWarning, match="not finite"):
            bigfft.poisson(kind.put(x), axes=axes)


def test_work_is_ordered_after_the_callers_stream(gpu_kind):
    array = gpu_kind.put(np.zeros((256, 256, 256), "c8"))
    bigfft.fftn(array, out=array)  # Planning may synchronise, so it is done first.
    with gpu_kind.side_stream():
        for _ in range(500):
            array += 1
        bigfft.fftn(array, out=array)
    assert gpu_kind.get(array[0, 0, :2]).tolist() == pytest.approx([500 * 256**3, 0], rel=1e-6, abs=1e3)


def test_device_arrays_are_refused_on_the_cpu(gpu_kind):
    with pytest.raises(ValueError, match="on GPU 0"):
        bigfft.fftn(gpu_kind.put(np.ones(4)), backend="cpu")


@needs_gpu
def test_cupy_reversed_views_and_tiles():
    cupy, x = CuPy(), noise((60, 50, 64))
    assert_close(cupy.get(bigfft.rfftn(cupy.put(x)[::-1, :, ::-1])), np.fft.rfftn(x[::-1, :, ::-1]))
    factor = np.exp(-(np.fft.fftfreq(60) ** 2))[:, None, None] * np.ones((60, 50, 33))
    on_gpu = cupy.put(factor)
    result = bigfft.apply(cupy.put(x), lambda tile, index: tile * on_gpu[index], **SMALL)
    assert_close(cupy.get(result), np.fft.irfftn(np.fft.rfftn(x) * factor))


def test_torchs_lazy_views():
    torch, x = Torch("cpu"), noise((6, 8), "c16")
    conjugate = torch.put(x).conj()
    assert_close(torch.get(bigfft.fftn(conjugate)), np.fft.fftn(x.conj()))
    assert_close(torch.get(bigfft.rfftn(conjugate.imag)), np.fft.rfftn(-x.imag))


def test_integers_are_cropped_and_padded(kind):
    x = (100 * noise((6, 9, 8))).astype("i2")
    for name in "fftn", "rfftn", "irfftn":
        expected = getattr(np.fft, name)(x, (8, 5, 10), (0, 1, 2))
        assert_close(kind.get(getattr(bigfft, name)(kind.put(x), (8, 5, 10))), expected)
    assert kind.get(bigfft.poisson(kind.put(x))).dtype == np.float32


def test_autograd_notices_a_write_to_out():
    torch = pytest.importorskip("torch")
    saved = torch.ones(4, 4)
    loss = (torch.ones(4, 4, requires_grad=True) * saved).sum()
    bigfft.poisson(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()
    with torch.inference_mode():
        untracked = torch.ones(4, 4)
        assert not bigfft.poisson(untracked, out=untracked).any()


def test_torchs_types():
    torch, x = pytest.importorskip("torch"), noise((6, 8))
    assert bigfft.Context().plan(x.shape, torch.complex64).input_dtype == np.complex64
    assert bigfft.estimate(x.shape, torch.float32, backend="cpu") == bigfft.estimate(
        x.shape, "f4", backend="cpu"
    )
    with pytest.raises(TypeError, match="bfloat16"):
        bigfft.estimate(x.shape, torch.bfloat16)
    assert_close(bigfft.convolve(x, torch.full((1, 1), 2, dtype=torch.bfloat16)), 2 * x)
