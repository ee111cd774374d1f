"""Which package an array is from. None is imported for this: one that never was has made no arrays."""

import sys
from typing import Any

import numpy as np


def is_from(package: str, kind: str, array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get(package), kind, ()))


def is_torch(array: object) -> bool:
    return is_from("torch", "Tensor", array)


def is_cupy(array: object) -> bool:
    return is_from("cupy", "ndarray", array)


def is_xarray(array: object) -> bool:
    return is_from("xarray", "DataArray", array) or is_from("xarray", "Variable", array)


def check_unmasked(value: Any, name: str) -> None:
    """Also of the arrays in a list, whose masks `numpy.asarray` would drop."""
    if isinstance(value, list | tuple):
        for item in value:
            check_unmasked(item, name)
    elif is_from("numpy.ma", "MaskedArray", value) and np.ma.is_masked(value):
        raise ValueError(
            f"{name} has masked cells, and a transform needs a value in each: see numpy.ma.filled"
        )


def in_memory(value: Any, name: str) -> Any:
    """As a NumPy array. dask's own conversion drops a mask, and netCDF4's makes one."""
    values = value.compute() if is_from("dask.array", "Array", value) else value
    if not isinstance(values, list | tuple):
        values = np.asanyarray(values)
    check_unmasked(values, name)
    return np.asarray(values)
