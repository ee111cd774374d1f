"""Making and converting arrays of the caller's kind: PyTorch, CuPy, or else NumPy."""

import functools
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arguments import Integers, integers
from ._jobs import Shape
from ._views import View, dense_strides, gpu_of, host_array, is_cupy, is_from, is_torch, view_of
from ._warnings import warn_of_input


def check_unmasked(value: Any, name: str = "an array") -> None:
    """Also of the arrays in a list, whose masks `numpy.asarray` would drop."""
    if isinstance(value, list | tuple):
        for item in value:
            check_unmasked(item, name)
    elif is_from("numpy.ma", "MaskedArray", value) and np.ma.is_masked(value):
        raise ValueError(
            f"{name} has masked cells, and a transform needs a value in each: give array.filled(value)"
        )


def adopt(value: Any) -> Any:
    """An array that `view_of` takes, sharing the value's memory where it has any."""
    if type(value) is np.ndarray or is_cupy(value):
        return value
    warn_of_input(value)
    if is_torch(value):
        return value.resolve_conj().resolve_neg()
    if gpu_of(value) is not None:
        return value
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return host_array(value)
    # dask's own conversion drops a mask, and netCDF4's makes one.
    loaded = value.compute() if is_from("dask.array", "Array", value) else value
    if not isinstance(loaded, list | tuple):
        loaded = np.asanyarray(loaded)
    check_unmasked(loaded)
    return np.asarray(loaded)


def to_host(array: Any, dtype: str) -> NDArray[Any]:
    """Dense, in C order and of this type."""
    if is_torch(array):  # NumPy lacks some of PyTorch's types.
        array = array.cpu().to(getattr(sys.modules["torch"], dtype))
    return np.require(array.get() if is_cupy(array) else array, dtype, ["C", "A"])


def _native_name(view: View) -> str:
    return np.dtype(view.dtype).name if view.dtype[0] in "<>" else view.dtype


def holds_integers(view: View) -> bool:
    return _native_name(view).startswith(("int", "uint", "bool"))


def working_type(view: View) -> str:
    """The type in which NumPy would transform the array."""
    name = _native_name(view)
    if name in ("float16", "bfloat16", "float32"):
        return "float32"
    if name in ("complex32", "complex64"):
        return "complex64"
    if name == "float64" or holds_integers(view):
        return "float64"
    if name == "complex128":
        return name
    raise TypeError(f"cannot transform an array of {name}: convert it to single or double precision")


def field_type(view: View) -> str:
    """The type in which the command would take the array."""
    short = _native_name(view) in ("bool", "bool8", "int8", "uint8", "int16", "uint16")
    return "float32" if short else working_type(view)


def empty_like(array: Any, shape: Shape, dtype: str, order: Shape) -> Any:
    """Of the array's kind and on its device, with the axes laid out in `order`, slowest first."""
    stored, back = _permuted(shape, order)
    if is_torch(array):
        return array.new_empty(stored, dtype=getattr(sys.modules["torch"], dtype)).permute(back)
    if is_cupy(array):
        with array.device:
            return sys.modules["cupy"].empty(stored, dtype).transpose(back)
    return np.empty(stored, dtype).transpose(back)


@functools.lru_cache(256)
def _permuted(shape: Shape, order: Shape) -> tuple[Shape, Shape]:
    return tuple(shape[axis] for axis in order), tuple(order.index(axis) for axis in range(len(order)))


def dense(array: Any, dtype: str, apart_from: View) -> View:
    """The array where it is, or a copy on its device: in C order, of this type, and outside that view."""
    view = view_of(array)
    if (
        is_readable(view, dtype)
        and view.layout.strides == dense_strides(view.shape)
        and not view.overlaps(apart_from)
    ):
        return view
    copy = empty_like(array, view.shape, dtype, tuple(range(len(view.shape))))
    copy[...] = array
    return view_of(copy)


def can_assign(array: Any, into: Any) -> bool:
    """Whether the two are of one kind, in one place, and apart: a conversion may overtake its source."""
    alike = isinstance(into, type(array)) and gpu_of(into) == gpu_of(array)
    return alike and not view_of(array).overlaps(view_of(into))


def is_readable(view: View, dtype: str) -> bool:
    return view.dtype == dtype and view.usable


def readable(array: Any, view: View, dtype: str, into: Any = None) -> View:
    """The array's own view if the library can read it as this type, or else that of a copy.

    The copy is made in `into` if that can be assigned to, and has the array's shape and this type.
    """
    if is_readable(view, dtype):
        return view
    fits = can_assign(array, into) and (tuple(into.shape), view_of(into).dtype) == (view.shape, dtype)
    copy = into if fits else empty_like(array, view.shape, dtype, view.layout.order)
    copy[...] = array
    return view_of(copy)


def zero_padded(array: Any, into: Any) -> View:
    """Copies the array to the corner of one that is at least as long on every axis, and zeroes the rest."""
    corner = tuple(map(slice, array.shape))
    into[(*corner, ...)] = array
    for axis, length in enumerate(array.shape):
        into[(*corner[:axis], slice(length, None))] = 0
    return view_of(into)


def real_rows(spectrum: Any, axis: int, length: int) -> NDArray[Any] | None:
    """The first `length` real numbers of each row along `axis`, if those rows are contiguous."""
    if not isinstance(spectrum, np.ndarray) or spectrum.strides[axis] != spectrum.itemsize:
        return None
    rows = np.asarray(spectrum).swapaxes(axis, -1)
    return rows.view(rows.real.dtype)[..., :length].swapaxes(axis, -1)


def output_for(array: Any, view: View, shape: Shape, dtype: str, out: Any) -> tuple[Any, View]:
    """The caller's `out`, checked, or a new array laid out like the input."""
    if out is None:
        out = empty_like(array, shape, dtype, view.layout.order)
        return out, view_of(out)
    check_unmasked(out, "out")
    target = view_of(out, writable=True)
    if target.dtype != dtype:
        raise TypeError(f"out is of {target.dtype}, but the result is of {dtype}")
    if target.shape != shape:
        raise ValueError(f"out has the shape {target.shape}, but the result has {shape}")
    if not target.usable:
        raise ValueError("out is not aligned: its address and strides must be multiples of its element size")
    if is_torch(out):
        if out.is_neg():
            raise ValueError("out is a negated view: call resolve_neg() on it")
        if not out.is_inference():  # Autograd may have saved the values that are about to go.
            sys.modules["torch"].autograd.graph.increment_version(out)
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
