"""The CUDA streams of CuPy and PyTorch, which are imported already if they made an array."""

import functools
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol


class Streams(Protocol):
    def current(self, gpu: int) -> int: ...

    def hold_default(self, gpu: int) -> None:
        """Makes the default stream wait for the current one, so that a result can be read from either."""


class _CuPy:
    def current(self, gpu: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)

    def hold_default(self, gpu: int) -> None:
        cuda = sys.modules["cupy"].cuda
        with cuda.Device(gpu):
            stream = cuda.get_current_stream()
            # CUDA orders any other stream by itself. Early versions of CuPy 13 cannot tell.
            if not stream.is_capturing() and getattr(stream, "is_non_blocking", True):
                cuda.Stream.null.wait_event(stream.record(cuda.Event(disable_timing=True)))


class _Torch:
    def current(self, gpu: int) -> int:
        return int(sys.modules["torch"].cuda.current_stream(gpu).cuda_stream)

    def hold_default(self, gpu: int) -> None:
        cuda = sys.modules["torch"].cuda
        with cuda.device(gpu):
            if not cuda.is_current_stream_capturing():
                cuda.default_stream().wait_stream(cuda.current_stream())


CUPY: Streams = _CuPy()
TORCH: Streams = _Torch()


@contextmanager
def cupy_on(stream: int) -> Iterator[None]:
    """CuPy's own `with` would undo the caller's `Stream.use()`."""
    before = sys.modules["cupy"].cuda.get_current_stream()
    (before if before.ptr == stream else _borrowed(stream)).use()
    try:
        yield
    finally:
        before.use()


@functools.lru_cache
def _borrowed(stream: int) -> Any:
    # What CuPy 14 offers in its place is a `Stream`, which may destroy the stream along with itself.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return sys.modules["cupy"].cuda.ExternalStream(stream)
