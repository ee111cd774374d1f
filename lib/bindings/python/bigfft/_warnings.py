"""Warnings about input and results that are seldom what the caller meant."""

import cmath
import inspect
import warnings
from typing import Any

import numpy as np

from ._jobs import Convolution, Deconvolution, Fused
from ._results import Peak
from ._views import gpu_of, host_array, is_cupy, is_from, is_torch

_LAZY_KINDS = ("h5py", "Dataset"), ("netCDF4", "Variable"), ("zarr", "Array"), ("dask.array", "Array")


def _warn(message: str, category: type[Warning]) -> None:
    """Points at the first caller outside the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_of_input(value: object) -> None:
    unloaded_xarray = is_from("xarray", "DataArray", value) and not getattr(value, "_in_memory", True)
    if unloaded_xarray or any(is_from(package, kind, value) for package, kind in _LAZY_KINDS):
        kind = f"{type(value).__module__.partition('.')[0]} {type(value).__name__}"
        _warn(
            f"this {kind} is loaded whole into memory, past any budget: bigfft.files works from file to "
            "file within one, and numpy.asarray loads it without this warning",
            UserWarning,
        )


def warn_unless_finite(result: Any, job: Fused | None = None) -> None:
    """Reads few of a job's values, since an FFT spreads a NaN or infinity. A GPU is not waited for."""
    if is_cupy(result) or gpu_of(result) is not None or 0 in getattr(result, "shape", ()):
        return
    if not is_torch(result):
        result = np.asarray(result) if isinstance(result, np.ndarray) else host_array(result)
    if not all(_is_finite(result[index]) for index in _samples(job)):
        _warn(
            "the result is not finite: a single NaN or infinity in the input spreads through an FFT, "
            "and so does an overflow, which double precision may avoid",
            RuntimeWarning,
        )


def warn_unless_distinct(peak: Peak) -> None:
    if not peak.distinct:
        _warn(
            "another value is as high as the peak to rounding, so the shift may be wrong: "
            "subtract the means, or use phase=True or double precision",
            RuntimeWarning,
        )


def _samples(job: Fused | None) -> list[Any]:
    if job is None or isinstance(job.operation, Deconvolution):
        return [...]
    axes, rank = job.field.axes, len(job.field.shape)
    if isinstance(job.operation, Convolution):
        # A value spreads at least as far as the kernel reaches, of which an edge may cut off half.
        lengths = job.operation.shape
        taps = dict(zip(range(rank) if len(lengths) == rank else sorted(axes), lengths, strict=True))
        return [tuple(slice(None, None, (taps.get(axis, 1) + 1) // 2) for axis in range(rank))]
    # Two values of each transform: the first alone would miss one in the imaginary part of a mode.
    return [tuple(at if axis in axes else slice(None) for axis in range(rank)) for at in (0, -1)]


def _is_finite(values: Any) -> bool:
    """By reductions, which take no memory. The sum can overflow on its own."""
    with np.errstate(all="ignore"):
        total = values.sum().item()
        if cmath.isfinite(total):
            return True
        parts = (values.real, values.imag) if isinstance(total, complex) else (values,)
        return all(cmath.isfinite(end.item()) for part in parts for end in (part.min(), part.max()))
