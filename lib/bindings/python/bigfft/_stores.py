"""Lazy arrays, such as h5py's, Zarr's, netCDF4's, dask's and xarray's, read and written box by box."""

import itertools
import math
import operator
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._jobs import Shape
from ._operator import Index, array_over
from ._packages import in_memory, is_from, is_xarray
from ._results import Tile

PIECE_BYTES = 16 << 20
"""The most that one read or assignment takes, unless a chunk is larger: the package's copies are not ours."""


def _add_context(error: BaseException, doing: str) -> None:
    if len(error.args) == 1 and isinstance(error.args[0], str):
        error.args = (f"{doing}: {error.args[0]}",)
    else:
        error.add_note(f"while {doing}")


def property_of(value: Any, which: str, name: str) -> Any:
    """None if there is none. A lazy array may have to ask its file."""
    try:
        return getattr(value, which, None)
    except Exception as error:
        _add_context(error, f"reading the {which} of {name}, whose file may be closed")
        raise


def is_lazy(value: Any, name: str) -> bool:
    kind = type(value)
    if (
        not hasattr(kind, "__getitem__")
        or hasattr(kind, "__dlpack__")
        or hasattr(kind, "__array_interface__")
    ):
        return False
    is_array = all(property_of(value, which, name) is not None for which in ("dtype", "shape"))
    return is_array and not is_from("pandas", "Series", value)


def _box_of(array: Any, index: Index, shape: Shape) -> Any:
    values = in_memory(array[index], "it")
    if values.shape != shape:
        raise ValueError(f"a box of the shape {shape} came back with the shape {values.shape}")
    return values


def read_whole(array: Any, name: str) -> Any:
    try:
        return _box_of(array, (slice(None),) * len(array.shape), tuple(array.shape))
    except Exception as error:
        _add_context(error, f"reading {name}")
        raise


class Store:
    """A lazy array during one call. The library's threads call `read` and `write`."""

    def __init__(self, array: Any, name: str, written: bool = False) -> None:
        self.array = array
        own = getattr(array, "name", None)
        self.name = f"{name} ({own})" if isinstance(own, str) and own.strip("/") else name
        if written and _is_read_only(array):
            raise ValueError(f"{self.name} is read-only")
        self.shape: Shape = tuple(map(operator.index, array.shape))
        self.dtype = np.dtype(array.dtype).newbyteorder("=")
        if not written and is_from("netCDF4", "Variable", array):  # It unpacks to another type.
            self.dtype = array[(slice(1),) * len(self.shape)].dtype.newbyteorder("=")
        self.keeps_its_type = (
            isinstance(array, np.ndarray)
            or is_from("h5py", "Dataset", array)
            or is_from("zarr", "Array", array)
        )
        """Whether every box is sure to be of `dtype`. An array that is computed may only claim so."""
        self.chunks = _chunks_of(array, written)
        self.turn: AbstractContextManager[object] = nullcontext()
        self.is_finite = True
        """Whether all that was written is."""

    def read(self, tile: Tile) -> None:
        self._naming_errors(self._read, tile, "reading")

    def write(self, tile: Tile) -> None:
        self._naming_errors(self._write, tile, "writing")

    def _read(self, tile: Tile) -> None:
        buffer = array_over(np, tile)
        if is_from("h5py", "Dataset", self.array) and self.array.dtype == buffer.dtype:
            with self.turn:
                self.array.read_direct(buffer, tuple(map(slice, tile.begin, tile.end)))
            return
        for index, room in self._pieces(tile, buffer):
            with self.turn:
                values = _box_of(self.array, index, room.shape)
            np.copyto(room, values)

    def _write(self, tile: Tile) -> None:
        # Any other array may keep what it is given, and the library's buffers do not last.
        copies = not (is_from("h5py", "Dataset", self.array) or zarr_folder(self.array))
        for index, values in self._pieces(tile, array_over(np, tile)):
            # An FFT spreads a NaN or infinity, but perhaps only over one batch or a kernel's reach.
            if not np.isfinite(values.view(values.real.dtype)).all():
                self.is_finite = False
            given = values.copy() if copies else values
            with self.turn:
                _for_writing(self.array, values)[index] = given

    def _pieces(self, tile: Tile, buffer: NDArray[Any]) -> Iterator[tuple[Index, NDArray[Any]]]:
        """Whole chunks of the box, by their index in the array and their part of the buffer."""
        steps = list(map(min, self.chunks or (1,) * buffer.ndim, buffer.shape))
        for axis in reversed(range(buffer.ndim)):
            count = max(1, PIECE_BYTES // (math.prod(steps) * buffer.itemsize))
            steps[axis] = min(steps[axis] * count, buffer.shape[axis])
        for starts in itertools.product(*map(range, itertools.repeat(0), buffer.shape, steps)):
            part = buffer[tuple(map(slice, starts, map(operator.add, starts, steps)))]
            begin = list(map(operator.add, tile.begin, starts))
            yield tuple(map(slice, begin, map(operator.add, begin, part.shape))), part

    def _naming_errors(self, work: Callable[[Tile], None], tile: Tile, verb: str) -> None:
        try:
            if all(map(operator.lt, tile.begin, tile.end)):
                work(tile)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # They hold views of buffers that may be freed.
            _add_context(error, f"{verb} {self.name}")
            raise


class WithAxes:
    """A lazy array, with length 1 along the axes that are not its own."""

    def __init__(self, store: Store, is_own: Sequence[bool]) -> None:
        self._array, self._is_own, self.dtype = store.array, is_own, store.dtype
        self.shape = self._spread(store.shape, 1)
        self.chunks = self._spread(store.chunks, 1) if store.chunks else None

    def _spread(self, own: Sequence[Any], filler: Any) -> tuple[Any, ...]:
        values = iter(own)
        return tuple(next(values) if is_own else filler for is_own in self._is_own)

    def __getitem__(self, index: Index) -> Any:
        own = tuple(part for part, is_own in zip(index, self._is_own, strict=True) if is_own)
        return np.asanyarray(self._array[own])[self._spread([slice(None)] * len(own), None)]


def _for_writing(array: Any, values: NDArray[Any]) -> Any:
    """Zarr spends a third of a write on looking for empty chunks. Their first values can rule those out."""
    if not is_from("zarr", "Array", array) or not hasattr(array, "with_config"):
        return array
    firsts = values[tuple(slice(None, None, length) for length in array.chunks)]
    may_be_empty = np.isnan(firsts).any() or (firsts == array.fill_value).any()
    return array if may_be_empty else array.with_config({"write_empty_chunks": True})


def _is_read_only(array: Any) -> bool:
    if is_from("h5py", "Dataset", array):
        return bool(array.file.mode == "r")
    return not hasattr(array, "__setitem__") or getattr(array, "read_only", None) is True


def _chunks_of(array: Any, written: bool) -> Shape:
    """Empty if any box will do."""
    if is_from("netCDF4", "Variable", array):
        chunks = array.chunking()
    elif is_xarray(array):
        chunks = [array.encoding.get("preferred_chunks", {}).get(name, 1) for name in array.dims]
    else:  # Zarr writes a shard at a time.
        chunks = (written and getattr(array, "shards", None)) or getattr(array, "chunks", None)
    if not isinstance(chunks, tuple | list):
        return ()
    # dask lists the length of every chunk.
    return tuple(max(1, int(np.max(lengths))) for lengths in chunks)


def zarr_folder(array: Any) -> str | None:
    if not is_from("zarr", "Array", array):
        return None
    store = array.store
    if is_from("zarr.storage", "LocalStore", store):
        return os.path.realpath(f"{store.root}/{array.path}")
    protocols = getattr(store.fs, "protocol", ()) if is_from("zarr.storage", "FsspecStore", store) else ()
    return os.path.realpath(f"{store.path}/{array.path}") if protocols[:1] == ("file",) else None
