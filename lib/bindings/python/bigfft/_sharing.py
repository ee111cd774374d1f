"""Arrays that share a file, which the library cannot tell from their addresses."""

import mmap
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._packages import is_from
from ._stores import Store, zarr_folder
from ._views import view_of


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
        return _real(array.file.filename, array.name or "")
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
