"""Making and converting arrays of the caller's kind: PyTorch, CuPy, or else NumPy."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arguments import Integers, integers
from ._catalogue import OPERATIONS
from ._jobs import Kernel, OnField, Shape
from ._packages import check_unmasked, check_untracked, in_memory, is_cupy, is_torch, is_xarray
from ._results import Part
from ._sharing import check_maps, joined
from ._stores import Store, is_lazy, read_whole
from ._views import View, dense_strides, gpu_of, host_array, shared_streams, view_of

MAX_RANK = 32


def adopt(value: Any, name: str = "the input") -> Any:
    """An array that `view_of` takes, sharing the value's memory where it has any."""
    if type(value) is np.ndarray or is_cupy(value):
        return value
    value = _unlabelled(value)
    streams = is_lazy(value, name) and 0 < len(value.shape) <= MAX_RANK and 0 not in value.shape
    return Store(value, name) if streams else loaded(value, name)


def loaded(value: Any, name: str = "an array") -> Any:
    """The same, but a lazy array is read whole."""
    if type(value) is np.ndarray or is_cupy(value):
        return value
    check_untracked(value, name)
    if is_torch(value):
        return value.detach().resolve_conj().resolve_neg()
    if gpu_of(value) is not None:
        return value
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return host_array(value)
    return read_whole(value, name) if is_lazy(value, name) else in_memory(value, name)


def adopt_out(out: Any, name: str = "out") -> Any:
    if type(out) is np.ndarray or is_cupy(out):
        return out
    out = _unlabelled(out)
    check_unmasked(out, name)
    check_untracked(out, name)
    return Store(out, name, written=True) if is_lazy(out, name) else out


def _unlabelled(value: Any) -> Any:
    """The NumPy or dask array that one of xarray's holds, unless it is still in its file."""
    return value.data if is_xarray(value) and (value._in_memory or value.chunks is not None) else value


def to_host(array: Any, dtype: str) -> NDArray[Any]:
    """Dense, in C order and of this type."""
    if is_torch(array):  # NumPy lacks some of PyTorch's types.
        array = array.cpu().to(getattr(sys.modules["torch"], dtype))
    return np.require(array.get() if is_cupy(array) else array, dtype, ["C", "A"])


def _native_name(dtype: str) -> str:
    return np.dtype(dtype).name if dtype[0] in "<>" else dtype


def holds_integers(dtype: str) -> bool:
    return _native_name(dtype).startswith(("int", "uint", "bool"))


def working_type(dtype: str) -> str:
    """The type in which NumPy would transform an array of this one."""
    name = _native_name(dtype)
    if name in ("float16", "bfloat16", "float32"):
        return "float32"
    if name in ("complex32", "complex64"):
        return "complex64"
    if name == "float64" or holds_integers(name):
        return "float64"
    if name == "complex128":
        return name
    raise TypeError(f"cannot transform an array of {name}: convert it to single or double precision")


def field_type(dtype: str) -> str:
    """The type in which the command would take an array of this one."""
    short = _native_name(dtype) in ("bool", "bool8", "int8", "uint8", "int16", "uint16")
    return "float32" if short else working_type(dtype)


def empty_like(array: Any, shape: Shape, dtype: str, order: Shape) -> Any:
    """Of the array's kind and on its device, with the axes laid out in `order`, slowest first."""
    stored, back = _permuted(shape, order)
    if is_torch(array):
        return array.new_empty(stored, dtype=getattr(sys.modules["torch"], dtype)).permute(back)
    if is_cupy(array):
        with array.device:
            return sys.modules["cupy"].empty(stored, dtype).transpose(back)
    return _host_empty(stored, dtype).transpose(back)


def _host_empty(shape: Shape, dtype: str) -> NDArray[Any]:
    """A large one takes the memory of one that was just freed, whose pages need not be faulted in again."""
    count = math.prod(shape) * np.dtype(dtype).itemsize
    if not 1 << 20 <= count < 1 << 62:
        return np.empty(shape, dtype)
    return _native.recycled_bytes(count).view(dtype).reshape(shape)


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


def with_weights(job: OnField, arrays: Sequence[Any], views: list[View]) -> tuple[OnField, list[View]]:
    """The job with its kernels' values, and the views that it reads while it runs.

    The last of `views` is the output's.
    """
    kernels, weights = [], []
    for kernel, array in zip(job.kernels, arrays, strict=True):
        if OPERATIONS[job.operation].parameters[kernel.parameter].read_once:
            kernels.append(with_copy(kernel, array))
            continue
        taps = view_of(array)
        stays_on_gpu = taps.gpu == views[-1].gpu and shared_streams((*views, taps)) is not None
        weights.append(
            dense(array if stays_on_gpu else to_host(array, kernel.dtype), kernel.dtype, views[-1])
        )
        kernels.append(Kernel(kernel.parameter, kernel.shape, kernel.dtype, weights[-1].address))
    return job._replace(kernels=tuple(kernels)), weights


def with_copy(kernel: Kernel, array: Any) -> Kernel:
    return kernel._replace(values=to_host(array, kernel.dtype).tobytes())


def can_assign(array: Any, into: Any) -> bool:
    """Whether the two are of one kind, in one place, and apart: a conversion may overtake its source."""
    alike = isinstance(into, type(array)) and gpu_of(into) == gpu_of(array)
    return alike and not view_of(array).overlaps(view_of(into))


def is_readable(view: View, dtype: str) -> bool:
    """A store converts its values as it reads them."""
    return (view.dtype == dtype and view.usable) or view.store is not None


def converts_in_tiles(view: View, targets: Sequence[View]) -> bool:
    return view.holds_short_integers and not any(map(view.overlaps, targets))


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


def output_for(like: Any, order: Shape, part: Part, out: Any, name: str = "out") -> tuple[Any, View]:
    """The caller's `out`, adopted and checked, or a new array like that one, with its axes in `order`."""
    if out is None:
        out = empty_like(like, part.shape, part.dtype, order)
        return out, view_of(out)
    out = adopt_out(out, name)
    target = view_of(out, writable=True)
    # A lazy array converts what it is assigned, and only its precision may differ.
    converts = target.store is not None and target.store.dtype.kind == np.dtype(part.dtype).kind
    if target.dtype != part.dtype and not converts:
        raise TypeError(f"{name} is of {target.dtype}, but the result is of {part.dtype}")
    if target.shape != part.shape:
        raise ValueError(f"{name} has the shape {target.shape}, but the result has {part.shape}")
    if not (target.usable or converts):
        raise ValueError(
            f"{name} is not aligned: its address and strides must be multiples of its element size"
        )
    if is_torch(out):
        if out.is_neg():
            raise ValueError(f"{name} is a negated view: call resolve_neg() on it")
        if not out.is_inference():  # Autograd may have saved the values that are about to go.
            sys.modules["torch"].autograd.graph.increment_version(out)
    return out, target


def outputs_for(
    inputs: list[Any],
    views: list[View],
    parts: Sequence[Part],
    outs: Sequence[Any],
    names: Sequence[str] = ("out",),
) -> tuple[list[Any], list[View]]:
    """New ones are of the first input's kind, and in the order of the first view or else in C order."""
    like, order = inputs[0] if inputs else None, views[0].layout.order if views else ()
    outputs, targets = [], []
    for number, part in enumerate(parts):
        own = order or tuple(range(len(part.shape)))
        output, target = output_for(like, own, part, outs[number], names[number])
        outputs.append(output)
        targets.append(target)
    check_maps(inputs, outputs)
    return outputs, targets


def sources_for(
    inputs: list[Any],
    views: list[View],
    parts: Sequence[Part],
    outputs: list[Any],
    targets: list[View],
    host_memory: int,
    converts_tiles: bool = True,
) -> list[View]:
    """The inputs, converted where need be, perhaps into an output. Stores among `targets` are joined."""
    for view in views + targets:
        if view.store:
            return _streamed(inputs, views, parts, targets)
    copied = {
        n: part
        for n, (view, part) in enumerate(zip(views, parts, strict=True))
        if not (is_readable(view, part.dtype) or (converts_tiles and converts_in_tiles(view, targets)))
    }
    if not copied:
        return list(views)
    room = outputs[0] if len(inputs) == len(outputs) == 1 else None  # Another input might lie in the output.
    # A whole copy is quicker than streaming, but it lies outside the budget.
    count = sum(math.prod(part.shape) * np.dtype(part.dtype).itemsize for part in copied.values())
    is_large = room is None and count > max(host_memory // 8 if host_memory else 1 << 30, 1 << 20)
    if is_large and converts_tiles and all(view.gpu is None for view in views + targets):
        return _streamed(inputs, views, parts, targets)
    return [
        readable(inputs[n], view, copied[n].dtype, room) if n in copied else view
        for n, view in enumerate(views)
    ]


def _streamed(inputs: list[Any], views: list[View], parts: Sequence[Part], targets: list[View]) -> list[View]:
    """Beside a store, a NumPy array of another type is converted box by box too."""
    sources = []
    for array, view, part in zip(inputs, views, parts, strict=True):
        apart = isinstance(array, np.ndarray) and not any(map(view.overlaps, targets))
        streams = apart and not is_readable(view, part.dtype)
        sources.append(view_of(Store(array, "an input")) if streams else readable(array, view, part.dtype))
    stores = joined([view.store for view in sources], [view.store for view in targets])
    bound = [view_of(store) if store else view for view, store in zip(sources + targets, stores, strict=True)]
    targets[:] = bound[len(sources) :]
    return bound[: len(sources)]


def pinned_zeros(shape: Integers, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A NumPy array that the GPU copies at the link's full speed. Without a GPU it is ordinary memory."""
    lengths, element = integers(shape), np.dtype(dtype)
    if element.hasobject:
        raise TypeError("pinned memory cannot hold Python objects")
    count = math.prod(lengths) * element.itemsize
    if min(lengths, default=0) < 0 or count >= 2**63:
        raise ValueError(f"no array can have the shape {lengths}")
    return np.ndarray(lengths, element, _native.pinned_bytes(max(count, 1)).data)
