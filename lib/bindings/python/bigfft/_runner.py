"""A native context with its recent plans, and those that the functions share."""

import functools
import logging
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from . import _native
from ._jobs import Job, OnField, Options, Placement, Problem, Progress
from ._results import BudgetTooSmall, Memory, Tile
from ._spellings import Results
from ._views import View, shared_streams
from ._warnings import pass_on

KEPT_PLANS = 16


def _plan_in(context: _native.Context, job: Job, placement: Placement) -> _native.Plan:
    return context.plan(job.task(placement))


def with_room(make: Callable[[], _native.Plan], forget: Callable[[], None]) -> _native.Plan:
    """Plans that are kept in case they serve again may hold kernels, whose memory a new one needs."""
    try:
        return make()
    except BudgetTooSmall:
        forget()
    return make()


class _Relay:
    """Stands for the operator of the call in progress, so that one plan serves all and keeps none alive."""

    on_tile: Callable[[Tile], None]

    def __call__(self, tile: Tile) -> None:
        self.on_tile(tile)


class Runner:
    def __init__(self, options: Options) -> None:
        self.native = _native.Context(options)
        self.backend, self.gpu = self.native.device()
        named = self.gpu if options.gpu is None else options.gpu
        self._served = options, options._replace(backend=self.backend, gpu=named)
        self.options = options
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._recent = functools.lru_cache(KEPT_PLANS)(functools.partial(_plan_in, self.native))
        self._relay = _Relay()

    def serves(self, options: Options) -> bool:
        return options in self._served

    def turn(self) -> AbstractContextManager[object]:
        """To be held while planning or executing.

        The native context has a lock too, but Ctrl-C does not end a wait for it. This one is returned bare,
        since Ctrl-C could come between the steps of a wrapper and leave it locked.
        """
        if os.getpid() != self._process:
            raise RuntimeError("a context does not survive a fork: make a new one in this process")
        # A callback's job may hold the lock. The native context can tell, and refuses instead of hanging.
        return nullcontext() if _native.is_calling_back() else self._lock

    def new_plan(self, job: Job, placement: Placement) -> _native.Plan:
        return with_room(lambda: _plan_in(self.native, job, placement), self._recent.cache_clear)

    def plan(self, job: Job, placement: Placement) -> _native.Plan:
        """One of the latest, if it can be. The job holds no function of the caller's."""
        plan = with_room(lambda: self._recent(job, placement), self._recent.cache_clear)
        if self.options.scratch and plan.report().memory.scratch_bytes:
            self._recent.cache_clear()  # It would hold its disk space, in a file that no folder lists.
        return plan

    def run(
        self,
        job: OnField,
        sources: Sequence[View],
        targets: Sequence[View],
        progress: Progress | None,
        must_wait: bool,
        kernels: Sequence[View],
    ) -> Results:
        placement = placement_of(job, sources, targets)
        with self.turn():
            if job.on_tile is None:
                return execute(self.plan(job, placement), sources, targets, progress, must_wait, kernels)
            if _native.is_calling_back():  # The relay may be in use.
                return execute(self.new_plan(job, placement), sources, targets, progress)
            self._relay.on_tile = job.on_tile
            try:
                return execute(
                    self.plan(job._replace(on_tile=self._relay), placement), sources, targets, progress
                )
            finally:
                del self._relay.on_tile

    def memory(self) -> Memory:
        with self.turn():
            return self.native.memory()

    def check_reach(self, *views: View) -> None:
        for view in views:
            if view.gpu is not None and (self.backend, self.gpu) != ("cuda", view.gpu):
                place = f"GPU {self.gpu}" if self.backend == "cuda" else "the CPU"
                raise ValueError(f"an array is on GPU {view.gpu}, but the work is to run on {place}")


def placement_of(job: Job, sources: Sequence[View], targets: Sequence[View]) -> Placement:
    gpus = [view.gpu for view in (*sources, *targets)]
    same = [n for n, view in enumerate(targets) if view.store and sources and view.store is sources[0].store]
    return Placement(
        tuple([view.layout.port for view in sources]),
        tuple([view.layout.port for view in targets]),
        isinstance(job, Problem) and is_in_padded_rows(sources[0], targets[0]),
        None not in gpus and bool(gpus),
        tuple([(number, view.dtype) for number, view in enumerate(sources) if view.holds_short_integers]),
        same[0] if same else None,
    )


def is_in_padded_rows(source: View, target: View) -> bool:
    """Whether a real transform is in place. Any other job can work in place without being told."""
    return source.address == target.address and source.dtype != target.dtype and source.store is None


def execute(
    plan: _native.Plan,
    sources: Sequence[View],
    targets: Sequence[View],
    progress: Progress | None,
    must_wait: bool = False,
    kernels: Sequence[View] = (),
) -> Results:
    """Only queues the work if all arrays have one stream, and nothing is to come back to the host."""
    inputs = [view.store or view.address for view in sources]
    outputs = [view.store or view.address for view in targets]
    streams = (
        None
        if must_wait or progress is not None or not targets
        else shared_streams((*sources, *targets, *kernels))
    )
    if streams is None or (gpu := targets[0].gpu) is None:
        results, messages = plan.execute(inputs, outputs, progress)
        if messages:
            pass_on(messages)
        return results
    stream = streams.current(gpu)
    plan.enqueue(inputs, outputs, stream)
    if stream != 0:
        streams.hold_default(gpu)
    return {}


_shared: dict[str, Runner] = {}


def shared_runner(options: Options, arrays_gpu: int | None) -> Runner:
    """Each back end keeps only its last one, and so stays within the budget last given."""
    options = _settled(options, arrays_gpu)
    if _native.is_calling_back():  # The shared one may be busy with the job that is calling.
        return Runner(options)
    runner = _shared.get(options.backend)
    if runner is None or not runner.serves(options):
        # Freed first, since a default budget is read from free memory.
        del runner
        _shared.pop(options.backend, None)
        runner = _shared[options.backend] = Runner(options)
    return runner


@functools.lru_cache
def _settled(options: Options, arrays_gpu: int | None) -> Options:
    if arrays_gpu is not None and options.backend != "cpu":
        return options._replace(backend="cuda", gpu=arrays_gpu if options.gpu is None else options.gpu)
    if options.backend == "auto":
        return options._replace(backend="cuda" if options.gpu is not None or _has_gpu() else "cpu")
    return options


@functools.cache
def _has_gpu() -> bool:
    if _native.gpu_count() > 0:
        return True
    try:  # The refusal has CUDA's reason, and then advice.
        _native.Context(Options("cuda", threads=1))
    except ValueError as refusal:
        logging.getLogger("bigfft").info("%s", str(refusal).rpartition(";")[0])
    return False


def clear_cache() -> None:
    """Frees the buffers and plans that calls without a `context` keep for the next call."""
    _shared.clear()
    _native.free_recycled()
    _has_gpu.cache_clear()
    _settled.cache_clear()


os.register_at_fork(after_in_child=clear_cache)
