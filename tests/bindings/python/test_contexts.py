import itertools
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_close, noise

import bigfft


def test_several_gpus_share_each_pass():
    report = bigfft.estimate((1024,) * 3, np.complex64, gpu=[0, np.int64(5)], threads=1, device_memory="1G")
    for each in report.passes:
        assert [engine.name for engine in each.engines] == ["cuda:0", "cuda:5"]
        assert sum(engine.tiles for engine in each.engines) == each.tiles > 1.9 * each.engines[0].tiles
    assert bigfft.estimate((8, 8), np.float32, gpu="all").backend == "cuda"
    for gpu, saying in ((), "gpu must be"), ("both", "gpu must be"), ((999, 0), "GPU 999"):
        with pytest.raises(ValueError, match=saying):
            bigfft.Context(gpu=gpu)


def test_plans_share_one_budget_and_match_their_estimate():
    context = bigfft.Context(device_memory="64K")
    forward = context.plan((40, 30, 25), np.float32, norm="ortho")
    estimate = bigfft.estimate((40, 30, 25), np.float32, device_memory="64K")
    assert context.memory.device_bytes == forward.report.memory.device_bytes == estimate.memory.device_bytes
    assert estimate.passes[0].tiles > 1
    assert str(estimate) == estimate.description
    inverse = forward.inverted()
    assert (inverse.input_shape, inverse.input_dtype) == ((40, 30, 13), np.complex64)
    for x in noise((40, 30, 25), "f4"), noise((25, 30, 40), "f4").T:
        assert_close(forward(x), np.fft.rfftn(x.astype(float), norm="ortho"))
        assert_close(inverse(forward(x)), x)
    assert context.memory.device_bytes <= 64 * 1024


def test_a_plan_checks_its_arrays():
    context = bigfft.Context()
    plan = context.plan((4, 6), complex)
    with pytest.raises(TypeError, match="complex128"):
        plan(np.ones((4, 6)))
    with pytest.raises(ValueError, match="shape"):
        plan(np.ones((6, 4), complex))
    with pytest.raises(TypeError, match="float32"):
        context.plan((4, 6), int)
    with pytest.raises(ValueError, match="axes"):
        context.plan((2, 2, 2, 2), complex)
    with pytest.raises(TypeError, match="together"):
        bigfft.fftn([1], context=context, threads=1)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
def test_a_plan_converts_integers(dtype):
    x = (100 * noise((6, 8))).astype("i2")
    plan = bigfft.Context().plan(x.shape, dtype)
    assert_close(plan(x), plan(x.astype(dtype)))


@pytest.mark.parametrize("name", ["input_shape", "output_shape", "input_dtype", "output_dtype", "report"])
def test_a_plans_attributes_are_read_only(name):
    plan = bigfft.Context().plan(4, "f4")
    with pytest.raises(AttributeError):
        setattr(plan, name, getattr(plan, name))


def test_a_small_budget_names_one_that_works():
    with pytest.raises(bigfft.BudgetTooSmall) as caught:
        bigfft.fftn(np.ones(5000), device_memory="1K")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.budget == "device_memory"
    assert bigfft.fftn(np.ones(5000), device_memory=error.smallest)[0] == pytest.approx(5000)


@pytest.mark.parametrize("size", ["1.5M", "1536k", "1.5 MiB", "1.5mb", "1572864", 1.5 * 2**20])
def test_sizes_are_binary(size):
    def estimate(budget):
        return bigfft.estimate((300, 300, 300), "c8", backend="cpu", device_memory=budget)

    assert estimate(size) == estimate(1572864)


def test_estimates_need_neither_a_gpu_nor_the_memory():
    report = bigfft.estimate((4096,) * 3, "f4", backend="cuda", device_memory="24G")
    assert report.backend == "cuda"
    assert 0 < report.memory.device_bytes <= 24 * 2**30
    assert (bigfft.previous_fast_size(10983), bigfft.next_fast_size(10983)) == (10976, 11025)


def test_a_plan_for_arrays_on_the_gpu_takes_no_host_memory():
    on_device = bigfft.estimate((256,) * 3, "f4", on_device=True, backend="cuda", device_memory="8G")
    assert on_device.memory.host_bytes == 0
    with pytest.raises(ValueError, match="cuda"):
        bigfft.Context(backend="cpu").plan(8, "f4", on_device=True)


def test_the_package_imports_without_mpi():
    script = "import sys, bigfft; assert not {'mpi4py', 'bigfft._native_mpi'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pinned_arrays_outlive_their_first_owner():
    x = bigfft.pinned_zeros((300, 200), np.complex64)[:100]
    assert not x.any()
    x[0, 0] = 1
    assert_close(bigfft.fftn(x, out=x), np.ones((100, 200)))
    assert bigfft.pinned_zeros((0, 3)).shape == (0, 3)
    with pytest.raises(ValueError, match="shape"):
        bigfft.pinned_zeros((-1, -1))


@pytest.mark.parametrize("shape", [(64, 64), (8, 8, 8, 8), (2,) * 10])
def test_progress_ends_at_the_total(shape):
    seen = []
    bigfft.fftn(noise(shape), device_memory="16K", progress=lambda *counts: seen.append(counts))
    assert seen == sorted(seen)
    assert {total for _, total in seen} == {seen[-1][0]} != {0}


def test_ctrl_c_stops_a_run_and_other_threads_go_on():
    x = np.zeros((256, 256, 128), "c8")
    x[0, 0, 0] = 1
    started = threading.Event()

    def interrupt():  # It can only run if the transform releases the GIL.
        started.wait()
        signal.raise_signal(signal.SIGINT)

    context = bigfft.Context(backend="cpu", threads=1, device_memory="16K")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        bigfft.fftn(x, out=x, context=context, progress=lambda *_: started.set())
    signal.signal(signal.SIGINT, previous)
    assert not np.allclose(x, 1)
    assert bigfft.fftn([1, 1], context=context)[0] == 2


def test_threads_share_the_cache():
    def check(seed):
        x = noise((16, 10 + seed % 20), seed=seed)
        assert_close(bigfft.rfftn(x, device_memory=("32K", "64K")[seed % 7 == 0]), np.fft.rfftn(x))
        if seed % 25 == 0:
            bigfft.clear_cache()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(80)))


def test_a_callback_may_transform_but_not_in_the_running_context():
    seen = []
    bigfft.fftn([1, 2], progress=lambda *_: seen.append(bigfft.fftn([1, 1])[0]))
    assert set(seen) == {2}
    context = bigfft.Context()
    with pytest.raises(ValueError, match="context"):
        bigfft.fftn([1, 2], context=context, progress=lambda *_: bigfft.fftn([1], context=context))


def test_an_operator_may_transform_on_any_thread_but_not_in_the_running_context():
    x, settings = noise((40, 40)), {"backend": "cpu", "threads": 3, "device_memory": "16K"}
    assert_close(
        bigfft.apply(x, lambda tile, _: tile * bigfft.fftn([1, 1], **settings)[0], **settings), 2 * x
    )
    context = bigfft.Context(**settings)
    with pytest.raises(ValueError, match="context"):
        bigfft.apply(x, lambda *_: context.memory, context=context)


def test_an_interrupt_at_any_call_or_return_leaves_the_context_usable():
    x, context = noise((4, 4), "c16"), bigfft.Context()
    expected = bigfft.fftn(x, context=context)
    kept = []  # As a prompt keeps the last exception, and with it the frames.

    def interrupt_at(moment):
        events = itertools.count()

        def profile(_frame, event, _argument):
            # Python does not look for signals just before it calls a C function.
            if event != "c_call" and next(events) == moment:
                raise KeyboardInterrupt

        sys.setprofile(profile)
        try:
            bigfft.fftn(x, context=context)
        except KeyboardInterrupt as interrupt:
            kept.append(interrupt)
        finally:
            sys.setprofile(None)
        return next(events) > moment

    for moment in itertools.takewhile(interrupt_at, itertools.count()):
        results = []
        other = threading.Thread(
            target=lambda to: to.append(bigfft.fftn(x, context=context)), args=[results], daemon=True
        )
        other.start()
        other.join(60)
        assert results, f"locked by an interrupt at event {moment}"
        assert_close(bigfft.fftn(x, context=context), expected)
    assert kept


def test_each_back_end_keeps_its_shared_context(monkeypatch):
    x = noise((8, 8))
    bigfft.clear_cache()
    bigfft.apply(x, lambda *_: None)
    bigfft.fftn(x)
    monkeypatch.delattr(bigfft._native, "Context")
    assert_close(bigfft.apply(x, lambda *_: None), x)
    assert_close(bigfft.fftn(x), np.fft.fftn(x))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_starts_afresh():
    x = noise((64, 64, 64))
    settings = {"backend": "cpu", "threads": 2}
    expected = bigfft.rfftn(x, **settings)
    contexts = [bigfft.Context(**settings)]

    def child():
        assert_close(bigfft.rfftn(x, **settings), expected)
        with pytest.raises(RuntimeError, match="fork"):
            bigfft.rfftn(x, context=contexts[0])
        contexts.clear()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0
