"""Which package an array is from. None is imported for this: one that never was has made no arrays."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import numpy as np

_P = ParamSpec("_P")
_T = TypeVar("_T")


def is_from(package: str, kind: str, array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get(package), kind, ()))


def is_torch(array: object) -> bool:
    return is_from("torch", "Tensor", array)


def is_cupy(array: object) -> bool:
    return is_from("cupy", "ndarray", array)


def is_xarray(array: object) -> bool:
    return is_from("xarray", "DataArray", array) or is_from("xarray", "Variable", array)


def labels_of(array: object) -> Any:
    """The `Labels` of a DataArray, or else None."""
    if not is_from("xarray", "DataArray", array):
        return None
    from ._xarray import Labels

    return Labels(array)


@dataclass(frozen=True)
class ForJax:
    """An array whose result is to be JAX's, even if nothing traces it."""

    array: Any


def tracker_of(array: Any) -> str | None:
    """The framework that differentiates, batches or compiles what is computed from the array."""
    if type(array) is np.ndarray:
        return None
    if not is_torch(array):
        return "jax" if isinstance(array, ForJax) or is_from("jax.core", "Tracer", array) else None
    torch = sys.modules["torch"]
    is_tracked = (
        (array.requires_grad and torch.is_grad_enabled())
        or torch._C._functorch.is_functorch_wrapped_tensor(array)
        or torch.autograd.forward_ad.unpack_dual(array).tangent is not None
    )
    return "torch" if is_tracked else None


def uncompiled(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Makes `torch.compile` call it as it is, since addresses and native calls cannot be traced."""

    @functools.wraps(function)
    def call(*positional: _P.args, **named: _P.kwargs) -> _T:
        compiler: Any = sys.modules.get("torch.compiler")
        is_traced = hasattr(compiler, "is_compiling") and compiler.is_compiling()
        chosen: Callable[_P, _T] = compiler.disable(function) if is_traced else function
        return chosen(*positional, **named)

    return call


def check_untracked(value: Any, name: str) -> None:
    """A conversion would drop its gradient without a word."""
    if isinstance(value, list | tuple):
        for item in value:
            check_untracked(item, name)
    elif framework := tracker_of(value):
        way_out = "tensor.detach()" if framework == "torch" else "a value that is not traced"
        raise TypeError(
            f"no gradient can flow to {name} here: pass {way_out}. Gradients flow to the arrays of the "
            "transforms, filter, poisson, convolve and resample, in one process"
        )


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
