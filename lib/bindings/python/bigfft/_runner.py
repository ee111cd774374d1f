"""A native context with its recent plans, and those that the functions share."""

import functools
import logging
import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from . import _native
from ._jobs import Fused, Job, Operator, Options
from ._results import Memory
from ._views import View

Planner = Callable[[Job], Any]

_KEPT_PLANS = 16


class Runner:
    def __init__(self, options: Options) -> None:
        self._native = _native.Context(options)
        self.backend, self.gpu = self._native.device()
        self._served = options, replace(options, backend=self.backend, gpu=self.gpu)
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._recent = self.new_planner()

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

    def new_planner(self) -> Planner:
        """Makes native plans, and keeps the latest."""
        return functools.lru_cache(_KEPT_PLANS)(self._native.plan)

    def plan(self, job: Job) -> Any:
        holds_a_function = isinstance(job, Fused) and isinstance(job.operation, Operator)
        return self._native.plan(job) if holds_a_function else self._recent(job)

    def memory(self) -> Memory:
        with self.turn():
            return self._native.memory()

    def check_reach(self, *views: View) -> None:
        for view in views:
            if view.gpu is not None and (self.backend, self.gpu) != ("cuda", view.gpu):
                place = f"GPU {self.gpu}" if self.backend == "cuda" else "the CPU"
                raise ValueError(f"an array is on GPU {view.gpu}, but the work is to run on {place}")


_shared: dict[str, Runner] = {}


def shared_runner(options: Options) -> Runner:
    """Each back end keeps only its last one, and so stays within the budget last given."""
    if _native.is_calling_back():  # The shared one may be busy with the job that is calling.
        return Runner(options)
    if options.backend == "auto":
        options = replace(options, backend="cuda" if options.gpu is not None or _has_gpu() else "cpu")
    runner = _shared.get(options.backend)
    if runner is None or not runner.serves(options):
        # Freed first, since a default budget is read from free memory.
        del runner
        _shared.pop(options.backend, None)
        runner = _shared[options.backend] = Runner(options)
    return runner


@functools.cache
def _has_gpu() -> bool:
    if _native.gpu_count() > 0:
        return True
    try:  # The refusal has CUDA's reason, and then advice.
        _native.Context(Options("cuda", None, threads=1, device_memory=0, host_memory=0))
    except ValueError as refusal:
        logging.getLogger("bigfft").info("%s", str(refusal).rpartition(";")[0])
    return False


def clear_cache() -> None:
    """Frees the buffers and plans that calls without a `context` keep for the next call."""
    _shared.clear()
    _has_gpu.cache_clear()


os.register_at_fork(after_in_child=clear_cache)
