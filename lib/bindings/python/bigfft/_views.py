"""Where an array's elements lie, whichever package owns them."""

import functools
import math
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import TYPES
from ._jobs import Shape

# DLPack's numbers.
_HOST_DEVICES = (1, 3)
_CUDA_DEVICES = (2, 13)
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DEFAULT_STREAM = 1


@dataclass(frozen=True, eq=False)
class View:
    address: int
    shape: Shape
    byte_strides: Shape
    dtype: str
    item_size: int
    gpu: int | None
    owner: object

    @property
    def usable(self) -> bool:
        """Whether the library can read and write the elements where they are."""
        if self.dtype not in TYPES:
            return False
        size = self.item_size
        alignment = size // 2 if self.dtype.startswith("complex") else size
        steps = (stride for stride, length in zip(self.byte_strides, self.shape, strict=True) if length > 1)
        return self.address % alignment == 0 and all(stride % size == 0 for stride in steps)

    def strides(self) -> Shape:
        """In elements. An axis of length 1 gets the stride that it has in a dense array in C order."""
        return tuple(
            self.byte_strides[axis] // self.item_size if self.shape[axis] > 1 else dense
            for axis, dense in enumerate(dense_strides(self.shape))
        )

    def order(self) -> Shape:
        """The axes, slowest first. Those that take no room keep their place."""
        moving = [axis for axis, length in enumerate(self.shape) if length > 1 and self.byte_strides[axis]]
        slowest = iter(sorted(moving, key=lambda axis: -abs(self.byte_strides[axis])))
        return tuple(next(slowest) if axis in moving else axis for axis in range(len(self.shape)))

    def along(self, axes: Sequence[int]) -> Self:
        """Only these axes, in this order, at index 0 of the others."""
        return replace(
            self,
            shape=tuple(self.shape[axis] for axis in axes),
            byte_strides=tuple(self.byte_strides[axis] for axis in axes),
        )

    def address_at(self, index: Sequence[int]) -> int:
        return self.address + sum(i * stride for i, stride in zip(index, self.byte_strides, strict=True))

    def _span(self) -> range:
        reach = [(length - 1) * stride for length, stride in zip(self.shape, self.byte_strides, strict=True)]
        low, high = sum(r for r in reach if r < 0), sum(r for r in reach if r > 0)
        return range(self.address + low, self.address + high + self.item_size)

    def overlaps(self, other: Self) -> bool:
        """By their address ranges, as the library judges it."""
        own, others = self._span(), other._span()
        return own.start < others.stop and others.start < own.stop


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_from(package: str, kind: str, array: object) -> bool:
    # A package that was never imported made no arrays.
    return isinstance(array, getattr(sys.modules.get(package), kind, ()))


def is_torch(array: object) -> bool:
    return is_from("torch", "Tensor", array)


def is_cupy(array: object) -> bool:
    return is_from("cupy", "ndarray", array)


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
        return View(array.ctypes.data, array.shape, array.strides, dtype, array.itemsize, None, array)
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected a NumPy array or one with DLPack support, not {type(array).__name__}")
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
    return View(address, shape, strides, f"{_KINDS.get(kind, 'unknown')}{bits}", bits // 8, gpu, owner)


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
