"""A native context with its recent plans, and the one that the functions share."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from . import _native
from ._jobs import Fused, Job, Operator, Options
from ._views import View

Plans = dict[Job, Any]

_KEPT_PLANS = 16


class Runner:
    def __init__(self, options: Options) -> None:
        self._native = _native.Context(options)
        self.backend, self.gpu = self._native.device()
        self._options = options
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._plans: Plans = {}
        self._inside: set[int] = set()

    def serves(self, options: Options) -> bool:
        return options in (self._options, replace(self._options, backend=self.backend, gpu=self.gpu))

    def is_calling_back(self) -> bool:
        """Whether this thread is in an operator, a progress function or a signal handler of a running job."""
        return threading.get_ident() in self._inside

    @contextmanager
    def entered(self) -> Iterator[None]:
        self._inside.add(threading.get_ident())
        try:
            yield
        finally:
            self._inside.discard(threading.get_ident())

    @contextmanager
    def locked(self) -> Iterator[_native.Context]:
        if os.getpid() != self._process:
            raise RuntimeError("a context does not survive a fork: make a new one in this process")
        if self.is_calling_back():
            raise RuntimeError("a context cannot be used from within one of its own jobs")
        with self._lock, self.entered():
            yield self._native

    @contextmanager
    def plan(self, job: Job, plans: Plans | None = None) -> Iterator[Any]:
        """The job's native plan, from `plans` or from the context's own, for this thread alone to run."""
        plans = self._plans if plans is None else plans
        with self.locked() as native:
            plan = plans.pop(job, None) or native.plan(job)
            if not (isinstance(job, Fused) and isinstance(job.operation, Operator)):
                plans[job] = plan
            if len(plans) > _KEPT_PLANS:
                del plans[next(iter(plans))]
            yield plan

    def check_reach(self, *views: View) -> None:
        for view in views:
            if view.gpu is not None and (self.backend, self.gpu) != ("cuda", view.gpu):
                place = f"GPU {self.gpu}" if self.backend == "cuda" else "the CPU"
                raise ValueError(f"an array is on GPU {view.gpu}, but the work is to run on {place}")


_shared: Runner | None = None


def shared_runner(options: Options) -> Runner:
    """Only the last one is kept, so that the process stays within the budget last given."""
    global _shared
    runner = _shared
    if runner is not None and runner.is_calling_back():
        return Runner(options)
    if runner is None or not runner.serves(options):
        # Freed first, since a default budget is read from free memory.
        runner = _shared = None
        runner = _shared = Runner(options)
    return runner


def clear_cache() -> None:
    """Frees the buffers and plans that calls without a `context` keep for the next call."""
    global _shared
    _shared = None


os.register_at_fork(after_in_child=clear_cache)
atexit.register(clear_cache)
