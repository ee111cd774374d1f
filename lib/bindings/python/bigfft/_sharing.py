"""Arrays that share their values, which the library cannot tell from their addresses."""

import functools
import gc
import mmap
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np

from ._packages import is_from
from ._stores import Store, zarr_folder
from ._views import view_of

_LEAVES = str, int, float, slice, type
_CONTAINERS = dict, list, tuple, functools.partial, MethodType, CellType


def _map_of(array: Any) -> Any:
    """The memmap of which the array is a view, or None."""
    while isinstance(base := getattr(array, "base", None), np.ndarray):
        array = base
    return array if isinstance(array, np.memmap) and isinstance(base, mmap.mmap) and array.filename else None


def _bytes_in_file(array: Any, whole: Any) -> range:
    view = view_of(array)
    first = whole.offset + view.address - whole.ctypes.data
    return range(first + view.layout.span.start, first + view.layout.span.stop)


def check_maps(inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    """Refuses an output whose part of a file another array maps a second time."""
    for number, output in enumerate(outputs):
        if (written := _map_of(output)) is None or written.mode == "c":
            continue
        for other in (*inputs, *outputs[:number]):
            whole = _map_of(other)
            if whole is None or whole is written or _real(whole.filename) != _real(written.filename):
                continue
            own, others = _bytes_in_file(output, written), _bytes_in_file(other, whole)
            if own.start < others.stop and others.start < own.stop:
                raise ValueError(
                    f"an output and another array map {written.filename} separately: "
                    "open it once and pass views of that array, or write to another file"
                )


def _real(file: Any, inner: str = "") -> Path:
    return Path(os.path.realpath(os.fsdecode(file)), inner.lstrip("/"))


def _place_of(array: Any) -> Path | None:
    """Its file, and its name in there."""
    if is_from("h5py", "Dataset", array):
        return _real(array.file.filename, array.name) if array.name else None
    if is_from("netCDF4", "Variable", array):
        return _real(array.group().filepath(), f"{array.group().path}/{array.name}")
    if (whole := _map_of(array)) is not None:
        return _real(whole.filename)
    return _real(folder) if (folder := zarr_folder(array)) else None


def check_paths(outputs: Iterable[Store], read: Mapping[str, Any], written: Mapping[str, Any]) -> None:
    """Refuses an output that is also read or written by its path."""
    for store in outputs:
        if (place := _place_of(store.array)) is None:
            continue
        for paths in read, written:
            for name, path in paths.items():
                file, _, inner = os.fsdecode(path).partition(":/")
                # Only a Zarr store keeps its other arrays when one is written.
                other = _real(file, inner if paths is read or os.path.isdir(file) else "")
                if place.is_relative_to(other) or other.is_relative_to(place):
                    raise ValueError(f"the output {store.name} overlaps {name}, at {other}: write to another")


def joined(sources: Sequence[Store | None], targets: Sequence[Store | None]) -> list[Store | None]:
    """The stores of one call, with the same object for an output and whatever else is that array.

    All but Zarr's take turns: netCDF4 is not safe in two threads, and it may lie under any other.
    """
    written: dict[object, Store] = {}
    for target in filter(None, targets):
        written.setdefault(_identity(target.array), target)
    if written:
        _check_not_computed_from(written, filter(None, sources))
    stores = [store and written.get(_identity(store.array), store) for store in (*sources, *targets)]
    turn = threading.Lock()
    for store in filter(None, stores):
        store.turn = nullcontext() if is_from("zarr", "Array", store.array) else turn
    return stores


def _check_not_computed_from(written: Mapping[object, Store], sources: Iterable[Store]) -> None:
    known = dict(written)
    known.update((place, one) for one in written.values() if (place := _place_of(one.array)))
    for source in sources:
        for mark in _beneath(source.array):
            if changed := known.get(mark):
                raise ValueError(
                    f"{source.name} is computed from {changed.name}, and would change while it is read: "
                    "pass that array itself, or write to another"
                )


def _identity(array: Any) -> object:
    """Equal for one stored array, however often it was opened."""
    if is_from("h5py", "Dataset", array):
        return array.id if array else id(array)  # A closed one cannot be compared.
    if is_from("zarr", "Array", array):
        return _place_of(array) or (str(array.store), array.path)
    return _place_of(array) if is_from("netCDF4", "Variable", array) else id(array)


def _beneath(array: Any) -> Iterator[object]:
    """The identities of what the array takes its values from, or their places if it is virtual."""
    seen, waiting = {id(array): array}, [array]
    while waiting:
        whole = waiting.pop()
        if is_from("h5py", "Dataset", whole) and whole and whole.is_virtual:
            own = Path(whole.file.filename)
            for source in whole.virtual_sources():
                yield _real(
                    own if source.file_name == "." else own.parent / source.file_name, source.dset_name
                )
        for part in _parts_of(whole):
            if isinstance(part, _LEAVES) or id(part) in seen:
                continue
            waiting.append(seen.setdefault(id(part), part))
            if hasattr(type(part), "shape") or hasattr(type(part), "__array__"):
                yield _identity(part)


def _parts_of(whole: Any) -> Iterable[Any]:
    """Only graphs of dask and xarray are opened: another object may hold arrays that it never reads."""
    if isinstance(whole, _CONTAINERS):
        return gc.get_referents(whole)
    if isinstance(whole, FunctionType):
        return whole.__closure__, whole.__defaults__, whole.__kwdefaults__
    if is_from("xarray.backends", "BackendArray", whole) and hasattr(whole, "get_array"):
        return (whole.get_array(),)
    if is_from("xarray", "DataArray", whole):
        return (whole.variable,)
    if is_from("h5netcdf", "Variable", whole):
        return (whole._h5ds,)
    is_graph = str(type(whole).__module__).partition(".")[0] in ("dask", "xarray")
    return gc.get_referents(whole) if is_graph else ()
