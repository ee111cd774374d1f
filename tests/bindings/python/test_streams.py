"""Work on CuPy and PyTorch arrays is queued on their current stream. Each case needs a GPU."""

import numpy as np
import pytest
import scipy.signal
from support import assert_close, noise
from test_frameworks import gpu_kind as gpu_kind
from test_frameworks import needs_gpu

import bigfft

SHAPE = (60, 50, 64)
# Waits for the host, so that a call that synchronised could not return before the host has written. It gives
# up after some seconds.
GATE = """
extern "C" __global__ void gate(volatile int* open) {
  for (long long start = clock64(); open[0] == 0 && clock64() - start < 20000000000LL;) {}
  open[1] = 1;
}
"""


def squaring():
    steps = bigfft.Pipeline(SHAPE, "f8")
    (square,) = steps.map(lambda tiles, _: [tiles[0] * tiles[0]], [steps.input()])
    steps.output(steps.forward(square))
    return steps


@pytest.mark.parametrize("name", ["rfftn", "plan", "convolve", "kept kernel", "apply", "pipeline"])
def test_a_call_is_queued_on_the_current_stream(gpu_kind, name):
    cupy = pytest.importorskip("cupy")
    x, kernel, context = noise(SHAPE), noise((3, 4, 5)), bigfft.Context(backend="cuda")
    taps, blurred = gpu_kind.put(kernel), scipy.signal.fftconvolve(x, kernel, mode="same")
    pipeline = context.plan(squaring(), on_device=True)
    call, expected = {
        "rfftn": (bigfft.rfftn, np.fft.rfftn(x)),
        "plan": (context.plan(SHAPE, "f8"), np.fft.rfftn(x)),
        "convolve": (lambda a: bigfft.convolve(a, taps), blurred),
        "kept kernel": (context.plan_convolution(SHAPE, "f8", kernel, on_device=True), blurred),
        "apply": (lambda a: bigfft.apply(a, lambda tile, _: tile + tile), 2 * x),
        "pipeline": (lambda a: pipeline(a)[0], np.fft.rfftn(x * x)),
    }[name]
    half, flags, gate = gpu_kind.put(x / 2), bigfft.pinned_zeros(2, np.int32), cupy.RawKernel(GATE, "gate")
    cupy.cuda.runtime.deviceSynchronize()
    with gpu_kind.side_stream():
        call(half + half + half)  # Planning, allocating and loading kernels may all synchronise.
        cupy.cuda.runtime.deviceSynchronize()
        with bigfft._streams.cupy_on(bigfft._views.view_of(half).streams.current(0)):
            gate((1,), (1,), (np.uint64(flags.ctypes.data),))
        result = call(half + half)
        waited, flags[0] = flags[1], 1
    cupy.cuda.runtime.deviceSynchronize()
    assert not waited
    assert_close(gpu_kind.get(result), expected)


@needs_gpu
def test_a_function_runs_on_the_stream_and_leaves_it_current():
    cupy, seen = pytest.importorskip("cupy"), set()
    stream = cupy.cuda.Stream(non_blocking=True).use()
    try:
        bigfft.apply(cupy.ones(SHAPE), lambda *_: seen.add(cupy.cuda.get_current_stream().ptr))
        assert seen == {stream.ptr} == {cupy.cuda.get_current_stream().ptr}
    finally:
        cupy.cuda.Stream.null.use()


def test_two_streams_share_one_context(gpu_kind):
    x, context = noise((128, 128, 128), "c8"), bigfft.Context(backend="cuda", device_memory="8M")
    arrays, streams = [gpu_kind.put(x), gpu_kind.put(2 * x)], [gpu_kind.side_stream() for _ in range(2)]
    bigfft.ifftn(arrays[0], context=context, progress=lambda *_: None)
    for function in [bigfft.fftn, bigfft.ifftn] * 2:
        for array, stream in zip(arrays, streams, strict=True):
            with stream:
                function(array, out=array, context=context)
    for factor, (array, stream) in enumerate(zip(arrays, streams, strict=True), 1):
        with stream:
            assert_close(gpu_kind.get(array), factor * x)


@pytest.mark.parametrize("budget", ["1M", None])
def test_a_pipeline_takes_views_on_the_gpu(gpu_kind, budget):
    pytest.importorskip("cupy")
    x, room = noise((64, 100, 60)), gpu_kind.put(np.zeros((60, 50, 40), "c16"))
    plan = bigfft.Context(backend="cuda", device_memory=budget).plan(squaring())
    (result,) = plan(gpu_kind.put(x).swapaxes(0, 2)[:, ::2], out=room[..., 3:36])
    assert_close(gpu_kind.get(result), np.fft.rfftn(x.swapaxes(0, 2)[:, ::2] ** 2))
    assert not gpu_kind.get(room[..., 36:]).any()
