"""Where an array's elements lie, whichever package owns them."""

import functools
import math
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import TYPES
from ._jobs import Port, Shape
from ._packages import is_cupy, is_torch
from ._stores import Store
from ._streams import CUPY, TORCH, Streams

# DLPack's numbers.
_HOST_DEVICES = (1, 3)
_CUDA_DEVICES = (2, 13)
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DEFAULT_STREAM = 1
_SHORT_INTEGERS = ("uint8", "int8", "uint16", "int16")


@dataclass(frozen=True, eq=False)
class Layout:
    """What a view has besides its place. `_layout_of` works it out once, and it can key a cache."""

    shape: Shape
    strides: Shape
    """In elements. An axis of length 1 has the stride that it has in a dense array in C order."""
    order: Shape
    """The axes, slowest first. Those that take no room keep their place."""
    span: range
    """Of its bytes, from the first element."""
    alignment: int
    """What the library needs of the address; 0 if it cannot take this type or these strides."""
    port: Port


@functools.lru_cache(256)
def _layout_of(
    shape: Shape, byte_strides: Shape, dtype: str, item_size: int, chunks: Shape | None = None
) -> Layout:
    stepped = [axis for axis, length in enumerate(shape) if length > 1 and 0 not in shape]
    usable = dtype in (*TYPES, *_SHORT_INTEGERS) and all(
        byte_strides[axis] % item_size == 0 for axis in stepped
    )
    strides = tuple(
        byte_strides[axis] // item_size if usable and axis in stepped else dense
        for axis, dense in enumerate(dense_strides(shape))
    )
    moving = [axis for axis in stepped if byte_strides[axis]]
    slowest = iter(sorted(moving, key=lambda axis: -abs(byte_strides[axis])))
    order = tuple(next(slowest) if axis in moving else axis for axis in range(len(shape)))
    reach = [(shape[axis] - 1) * byte_strides[axis] for axis in moving]
    span = range(sum(r for r in reach if r < 0), sum(r for r in reach if r > 0) + item_size)
    alignment = item_size // 2 if dtype.startswith("complex") else item_size
    return Layout(
        shape, strides, order, span, alignment if usable else 0, (strides if chunks is None else (), chunks)
    )


@dataclass(slots=True, eq=False)
class View:
    address: int
    dtype: str
    layout: Layout
    gpu: int | None
    owner: object
    streams: Streams | None = None
    store: Store | None = None
    """In place of an address."""

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def usable(self) -> bool:
        """Whether the library can read and write the elements where they are."""
        return self.layout.alignment > 0 and self.address % self.layout.alignment == 0

    @property
    def holds_short_integers(self) -> bool:
        """In host memory or in a store, where the library can convert them tile by tile."""
        if self.dtype not in _SHORT_INTEGERS:
            return False
        return self.store.keeps_its_type if self.store else self.usable and self.gpu is None

    def overlaps(self, other: Self) -> bool:
        """By their address ranges, as the library judges it."""
        own, others, distance = self.layout.span, other.layout.span, other.address - self.address
        return own.start < distance + others.stop and distance + others.start < own.stop


def shared_streams(views: Sequence[View]) -> Streams | None:
    """None unless the arrays are all CuPy's or all PyTorch's, on a GPU."""
    streams = views[0].streams
    return streams if streams is not None and all(view.streams is streams for view in views) else None


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def gpu_of(array: Any) -> int | None:
    """The CUDA device that holds the array, or None for host memory."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, number = array.__dlpack_device__()
    if kind not in _HOST_DEVICES + _CUDA_DEVICES:
        raise TypeError(
            f"the array is on a device of DLPack type {int(kind)}: move it to host or CUDA memory"
        )
    return int(number) if kind in _CUDA_DEVICES else None


def view_of(array: Any, *, writable: bool = False) -> View:
    if isinstance(array, np.ndarray):
        if writable and not array.flags.writeable:
            raise ValueError("out is read-only")
        dtype = _name_of(array.dtype)
        return View(
            array.ctypes.data,
            dtype,
            _layout_of(array.shape, array.strides, dtype, array.itemsize),
            None,
            array,
        )
    # These two are read directly, since an export through DLPack is slow and orders streams.
    if is_cupy(array):
        dtype = _name_of(array.dtype)
        layout = _layout_of(array.shape, array.strides, dtype, array.itemsize)
        return View(array.data.ptr, dtype, layout, array.device.id, array, CUPY)
    if _is_plain_cuda_tensor(array):
        dtype, size = str(array.dtype).removeprefix("torch."), array.element_size()
        layout = _layout_of(
            tuple(array.shape), tuple(stride * size for stride in array.stride()), dtype, size
        )
        return View(array.data_ptr(), dtype, layout, array.get_device(), array, TORCH)
    if isinstance(array, Store):
        dtype = _name_of(array.dtype)
        layout = _layout_of(array.shape, (0,) * len(array.shape), dtype, array.dtype.itemsize, array.chunks)
        return View(0, dtype, layout, None, array, store=array)
    return _exported_view(array, writable)


def _is_plain_cuda_tensor(array: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or type(array) is not torch.Tensor or not array.is_cuda:
        return False
    return array.layout == torch.strided and not (array.requires_grad or array.is_conj() or array.is_nested)


def _exported_view(array: Any, writable: bool) -> View:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected an array with DLPack support or with slicing, not {type(array).__name__}")
    gpu = gpu_of(array)
    # PyTorch exports only from its current device.
    with sys.modules["torch"].cuda.device(gpu) if is_torch(array) and gpu is not None else nullcontext():
        capsule = _export(array, None if gpu is None else _DEFAULT_STREAM)
    try:
        address, shape, strides, kind, bits, owner = (
            _native.unpack_writable if writable else _native.unpack
        )(capsule)
    except TypeError:
        raise ValueError("out is read-only" if writable else "the array's DLPack export is invalid") from None
    dtype = f"{_KINDS.get(kind, 'unknown')}{bits}"
    return View(address, dtype, _layout_of(shape, strides, dtype, bits // 8), gpu, owner)


@functools.lru_cache  # NumPy works a name out anew each time, which shows in a small call.
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name if dtype.isnative else dtype.str


def _export(array: Any, stream: int | None, max_version: tuple[int, int] | None = (1, 0)) -> object:
    try:
        # A copy would pass the budget unseen, and a result written to one would be lost.
        return array.__dlpack__(stream=stream, max_version=max_version, copy=False)
    except TypeError:  # A producer from before DLPack 1.
        return array.__dlpack__(stream=stream)


@dataclass(frozen=True)
class _Uncopied:
    """`numpy.from_dlpack` takes `copy=False` only from 2.1, and then refuses older producers."""

    array: Any

    def __dlpack__(self, *, max_version: tuple[int, int] | None = None, **_: object) -> Any:
        return _export(self.array, None, max_version)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()


def host_array(array: Any) -> NDArray[Any]:
    """A NumPy array over the memory of a DLPack array on the host."""
    return np.from_dlpack(_Uncopied(array))
