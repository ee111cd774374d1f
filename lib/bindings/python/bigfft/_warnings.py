"""Warnings about results that are seldom what the caller meant."""

import cmath
import inspect
import logging
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._catalogue import OPERATIONS
from ._jobs import OnField
from ._packages import is_cupy, is_torch
from ._spellings import Results
from ._stores import Store
from ._views import gpu_of, host_array


def _warn(message: str) -> None:
    """Points at the first caller outside the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def pass_on(messages: Iterable[str]) -> None:
    """What the library says of a job on arrays."""
    for message in messages:
        if message.startswith("warning: "):
            _warn(message.removeprefix("warning: "))
        else:
            logging.getLogger("bigfft").info("%s", message)


def warn_unless_finite(job: OnField | None, outputs: Iterable[Any], results: Results) -> None:
    """Without a job, every value is read."""
    if job is not None and ("skip_missing", "true") in job.texts:
        return
    finite = True
    for output in outputs:
        finite &= _looks_finite(job, output)
    for value in results.values():
        finite &= bool(np.isfinite(value).all())
    if not finite:
        _warn(
            "the result is not finite: a single NaN or infinity in the input spreads through an FFT, "
            "and so does an overflow, which double precision may avoid"
        )


def _looks_finite(job: OnField | None, output: Any) -> bool:
    """Reads few of the values, since an FFT spreads a NaN or infinity. A GPU is not waited for."""
    if isinstance(output, Store):
        return output.is_finite
    if is_cupy(output) or gpu_of(output) is not None or 0 in getattr(output, "shape", ()):
        return True
    if not is_torch(output):
        output = np.asarray(output) if isinstance(output, np.ndarray) else host_array(output)
    return all(_is_finite(output[index]) for index in _samples(job))


def _samples(job: OnField | None) -> list[Any]:
    if job is None:
        return [...]
    axes, rank = job.axes, len(job.shape)
    if not job.kernels:
        # Two values of each transform: the first alone would miss one in the imaginary part of a mode.
        return [tuple(at if axis in axes else slice(None) for axis in range(rank)) for at in (0, -1)]
    kernel = job.kernels[0]
    if OPERATIONS[job.operation].parameters[kernel.parameter].read_once:  # The plan may have changed it.
        return [...]
    # A value spreads at least as far as the kernel reaches, of which an edge may cut off half.
    taps = dict(zip(range(rank) if len(kernel.shape) == rank else sorted(axes), kernel.shape, strict=True))
    return [tuple(slice(None, None, (taps.get(axis, 1) + 1) // 2) for axis in range(rank))]


def _is_finite(values: Any) -> bool:
    """By reductions, which take no memory. The sum can overflow on its own."""
    with np.errstate(all="ignore"):
        total = values.sum().item()
        if cmath.isfinite(total):
            return True
        parts = (values.real, values.imag) if isinstance(total, complex) else (values,)
        return all(cmath.isfinite(end.item()) for part in parts for end in (part.min(), part.max()))
