"""The caller's operator on tiles of a spectrum."""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._jobs import Operator
from ._results import Tile

TileFunction = Callable[[Any, tuple[slice, ...]], Any]


def _cupy() -> Any:
    try:
        return importlib.import_module("cupy")
    except ImportError as error:
        raise ImportError(
            "on the GPU, apply hands its function CuPy arrays: install CuPy, "
            'or give it an array in host memory and backend="cpu"',
            name="cupy",
        ) from error


def operator_of(function: TileFunction, backend: str) -> Operator:
    if not callable(function):
        raise TypeError(f"the operator must be a function, not {type(function).__name__}")
    package = _cupy() if backend == "cuda" else np

    def on_tile(tile: Tile) -> None:
        index = tuple(map(slice, tile.begin, tile.end))
        interface = {
            "version": 3,
            "data": (tile.address, False),
            "typestr": np.dtype(tile.dtype).str,
            "shape": tuple(part.stop - part.start for part in index),
            "strides": tuple(stride * np.dtype(tile.dtype).itemsize for stride in tile.strides),
        }
        # CuPy waits for the stream. It reads 1 as the default one.
        on_device = {"__cuda_array_interface__": {**interface, "stream": tile.stream or 1}}
        memory = SimpleNamespace(**({"__array_interface__": interface} if package is np else on_device))
        # The function gets a copy: it may keep its argument, and the library's buffer does not last.
        values = package.asarray(memory).copy(order="K")
        returned = function(values, index)
        package.asarray(memory)[...] = values if returned is None else returned
        if package is not np:
            package.cuda.get_current_stream().synchronize()

    return Operator(on_tile)
