"""The caller's functions on tiles."""

import importlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._packages import check_unmasked
from ._results import Tile
from ._streams import cupy_on

Index = tuple[slice, ...]
TileFunction = Callable[[Any, Index], Any]
TilesFunction = Callable[[list[Any], Index], Any]


def package_for(backend: str) -> Any:
    """The one whose arrays the tiles of this back end are."""
    try:
        return importlib.import_module("cupy") if backend == "cuda" else np
    except ImportError as error:
        raise ImportError(
            "on the GPU, functions get their tiles as CuPy arrays: install CuPy, "
            'or give arrays in host memory and backend="cpu"',
            name="cupy",
        ) from error


def _on_stream(package: Any, stream: int) -> AbstractContextManager[None]:
    return nullcontext() if package is np else cupy_on(stream)


def array_over(package: Any, tile: Tile) -> Any:
    dtype = np.dtype(tile.dtype)
    interface = {
        "version": 3,
        "data": (tile.address, False),
        "typestr": dtype.str,
        "shape": tuple(end - begin for begin, end in zip(tile.begin, tile.end, strict=True)),
        "strides": tuple(stride * dtype.itemsize for stride in tile.strides) or None,
    }
    name = "__array_interface__" if package is np else "__cuda_array_interface__"
    return package.asarray(SimpleNamespace(**{name: interface}))


def _copy_of(package: Any, tile: Tile) -> Any:
    """A function may change or keep its arguments, and the library's buffers do not last."""
    return array_over(package, tile).copy(order="K")


def _index_of(tile: Tile) -> Index:
    return tuple(map(slice, tile.begin, tile.end))


def _store(package: Any, result: Any, tile: Any, source: str) -> None:
    if not hasattr(result, "shape"):
        raise TypeError(f"{source} returned {type(result).__name__} in place of a tile")
    check_unmasked(result, f"the tile that {source} returned")
    values = package.asarray(result)
    if values.shape != tile.shape:
        raise ValueError(f"{source} returned the shape {values.shape} for a tile of {tile.shape}")
    if not np.can_cast(values.dtype, tile.dtype, "same_kind"):
        raise TypeError(f"{source} returned {values.dtype} values for a tile of {tile.dtype}")
    tile[...] = values


def operator_of(function: TileFunction, backend: str) -> Callable[[Tile], None]:
    if not callable(function):
        raise TypeError(f"the operator must be a function, not {type(function).__name__}")
    package = package_for(backend)

    def on_tile(tile: Tile) -> None:
        with _on_stream(package, tile.stream):
            values = _copy_of(package, tile)
            returned = function(values, _index_of(tile))
            target = array_over(package, tile)
            _store(package, values if returned is None else returned, target, "the function")

    return on_tile


@dataclass(frozen=True, eq=False)
class Mapping:
    """A pipeline's function, as the library calls it."""

    function: TilesFunction
    step: str
    package: Any = np

    def __call__(self, inputs: Sequence[Tile], outputs: Sequence[Tile]) -> None:
        with _on_stream(self.package, inputs[0].stream):
            tiles = [_copy_of(self.package, tile) for tile in inputs]
            rank = tiles[0].ndim
            results = self._listed(self.function(tiles, _index_of(inputs[0])), len(outputs), rank)
            for tile, result in zip(outputs, results, strict=True):
                _store(self.package, result, array_over(self.package, tile), self.step)

    def _listed(self, returned: Any, count: int, rank: int) -> list[Any]:
        if returned is None and count == 0:
            return []
        if not isinstance(returned, Iterable) or getattr(returned, "ndim", rank + 1) != rank + 1:
            raise TypeError(
                f"{self.step} must return a list of {count} tiles, but returned {type(returned).__name__}"
            )
        results = list(returned)
        if len(results) != count:
            raise ValueError(f"{self.step} has outputs={count}, but returned a list of {len(results)}")
        return results
