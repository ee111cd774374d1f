"""Brings daemon threads out of the native module before the interpreter ends, which would otherwise abort."""

import atexit
import os
import time

from . import _native
from ._runner import clear_cache

# A callback may be waiting for something that will never come, and a daemon thread must not block the exit.
PATIENCE_SECONDS = 10.0


def _stop_other_threads() -> None:
    _native.dismiss_other_threads()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while _native.calls_of_other_threads() and time.monotonic() < deadline:
        time.sleep(0.002)
    clear_cache()


atexit.register(_stop_other_threads)
os.register_at_fork(after_in_child=_native.forget_other_threads)
