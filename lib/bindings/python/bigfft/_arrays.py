"""Making and converting arrays of the caller's kind: PyTorch, CuPy, or else NumPy."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arguments import Integers, integers
from ._jobs import Shape
from ._views import View, gpu_of, is_cupy, is_torch, view_of


def adopt(value: Any) -> Any:
    """An array that `view_of` takes, sharing the value's memory where it has any."""
    if is_torch(value):
        return value.resolve_conj().resolve_neg()
    if gpu_of(value) is not None:
        return value
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def to_host(array: Any) -> NDArray[Any]:
    array = adopt(array)
    return np.asarray(array.cpu() if is_torch(array) else array.get() if is_cupy(array) else array)


def working_type(view: View) -> str:
    """The type in which NumPy would transform the array."""
    name = np.dtype(view.dtype).name if view.dtype[0] in "<>" else view.dtype
    if name in ("float16", "bfloat16", "float32"):
        return "float32"
    if name in ("complex32", "complex64"):
        return "complex64"
    if name == "float64" or name.startswith(("int", "uint", "bool")):
        return "float64"
    if name == "complex128":
        return name
    raise TypeError(f"cannot transform an array of {name}: convert it to single or double precision")


def empty_like(array: Any, shape: Shape, dtype: str, order: Shape) -> Any:
    """Of the array's kind and on its device, with the axes laid out in `order`, slowest first."""
    stored = tuple(shape[axis] for axis in order)
    back = tuple(order.index(axis) for axis in range(len(order)))
    if is_torch(array):
        return array.new_empty(stored, dtype=getattr(sys.modules["torch"], dtype)).permute(back)
    if is_cupy(array):
        with array.device:
            return sys.modules["cupy"].empty(stored, dtype).transpose(back)
    return np.empty(stored, dtype).transpose(back)


def converted(array: Any, dtype: str, order: Shape, into: Any = None) -> Any:
    """A copy of this type, which is `into` if that is an array of the same kind, shape and place."""
    fits = (
        isinstance(into, type(array))
        and gpu_of(into) == gpu_of(array)
        and (view_of(into).shape, view_of(into).dtype) == (tuple(array.shape), dtype)
    )
    copy = into if fits else empty_like(array, tuple(array.shape), dtype, order)
    copy[...] = array
    return copy


def readable(array: Any, view: View, dtype: str, into: Any = None) -> View:
    """The array's own view if the library can read it as this type, or else that of a copy."""
    if view.dtype == dtype and view.usable:
        return view
    return view_of(converted(array, dtype, view.order(), into))


def output_for(array: Any, view: View, shape: Shape, dtype: str, out: Any) -> tuple[Any, View]:
    """The caller's `out`, checked, or a new array laid out like the input."""
    if out is None:
        out = empty_like(array, shape, dtype, view.order())
    target = view_of(out, writable=True)
    if target.dtype != dtype:
        raise TypeError(f"out is of {target.dtype}, but the result is of {dtype}")
    if target.shape != shape:
        raise ValueError(f"out has the shape {target.shape}, but the result has {shape}")
    if not target.usable:
        raise ValueError("out is not aligned: its address and strides must be multiples of its element size")
    if is_torch(out) and out.is_neg():
        raise ValueError("out is a negated view: call resolve_neg() on it")
    return out, target


def pinned_zeros(shape: Integers, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A NumPy array that the GPU copies at the link's full speed. Without a GPU it is ordinary memory."""
    lengths, element = integers(shape), np.dtype(dtype)
    if element.hasobject:
        raise TypeError("pinned memory cannot hold Python objects")
    count = math.prod(lengths) * element.itemsize
    if min(lengths, default=0) < 0 or count >= 2**63:
        raise ValueError(f"no array can have the shape {lengths}")
    return np.ndarray(lengths, element, _native.pinned_bytes(max(count, 1)).data)
