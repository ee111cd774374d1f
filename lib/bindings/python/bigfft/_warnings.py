"""Warnings about input and results that are seldom what the caller meant."""

import cmath
import inspect
import warnings
from typing import Any

import numpy as np

from ._jobs import Shape
from ._views import gpu_of, host_array, is_cupy, is_from, is_torch

_LAZY_KINDS = ("h5py", "Dataset"), ("netCDF4", "Variable"), ("zarr", "Array"), ("dask.array", "Array")


def _warn(message: str, category: type[Warning]) -> None:
    """Points at the first caller outside the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_of_input(value: object) -> None:
    if is_from("numpy.ma", "MaskedArray", value):
        _warn(
            "the mask of a masked array is ignored, and the values under it are used: "
            "pass array.filled(value), or array.data to use them",
            UserWarning,
        )
    unloaded_xarray = is_from("xarray", "DataArray", value) and not getattr(value, "_in_memory", True)
    if unloaded_xarray or any(is_from(package, kind, value) for package, kind in _LAZY_KINDS):
        kind = f"{type(value).__module__.partition('.')[0]} {type(value).__name__}"
        _warn(
            f"this {kind} is loaded whole into memory, past any budget: bigfft.files works from file to "
            "file within one, and numpy.asarray loads it without this warning",
            UserWarning,
        )


def warn_unless_finite(result: Any, axes: Shape = ()) -> None:
    """Reads two values of each transform along `axes`, since an FFT spreads a NaN or infinity to them all.

    The first alone would miss one that is only in the imaginary part of a mode.
    """
    if isinstance(result, np.ndarray):
        result = np.asarray(result)
    elif not (is_torch(result) or is_cupy(result)):
        if gpu_of(result) is not None:  # DLPack gives no way to compute with it.
            return
        result = host_array(result)
    for at in 0, -1:
        sample = result[tuple(at if axis in axes else slice(None) for axis in range(result.ndim))]
        if not _is_finite(sample):
            _warn(
                "the result is not finite: a single NaN or infinity in the input spreads through an FFT, "
                "and so does an overflow, which double precision may avoid",
                RuntimeWarning,
            )
            return


def _is_finite(values: Any) -> bool:
    """By reductions, which take no memory. The sum can overflow on its own."""
    with np.errstate(all="ignore"):
        total = values.sum().item()
        if cmath.isfinite(total):
            return True
        parts = (values.real, values.imag) if isinstance(total, complex) else (values,)
        return all(cmath.isfinite(end.item()) for part in parts for end in (part.min(), part.max()))
