"""Jobs on files, by the names and texts of the command line."""

import ctypes
import functools
import logging
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from . import _native
from ._arguments import integers, whole_axes_of
from ._catalogue import COMMANDS
from ._jobs import Path, Program, Progress
from ._operator import TileFunction, operator_of
from ._pipeline import Pipeline, job_of
from ._results import ArrayInfo, FileResult
from ._texts import path_text, text_of

Given = dict[str, Any]
"""Each parameter's value, or None."""


def run(name: str, given: Given, progress: Progress | None) -> FileResult:
    return _command(name, given).run(log, progress)


def info(given: Given) -> list[ArrayInfo]:
    return _command("info", given).list_arrays(log)


def generate(given: Given, progress: Progress | None) -> None:
    _command("generate", given).generate(progress)


def apply(function: TileFunction, given: Given, progress: Progress | None) -> FileResult:
    on_tile = operator_of(function, _backend_for_functions(given))

    def command(**more: Any) -> "_native.Command":
        return _native.Command.of(
            _native.Operation.operator(on_tile), [], [], _values("operator", given | more)
        )

    if given["whole_axes"] is not None:
        return command(whole_axes=integers(given["whole_axes"])).run(log, progress)
    planned = command(dry_run=True).run(lambda _: None, None)  # For the shape and axes that the file has.
    return command(whole_axes=whole_axes_of(None, planned.input_shape, planned.axes)).run(log, progress)


def pipeline(
    steps: Pipeline,
    inputs: Path | Iterable[Path],
    outputs: Path | Iterable[Path],
    given: Given,
    progress: Progress | None,
) -> FileResult:
    # Without functions, no tile reaches Python.
    has_functions = any(step[0] == "map" for step in job_of(steps).steps)
    job = job_of(steps, _backend_for_functions(given) if has_functions else "cpu")
    reads, writes = (
        [("", path) for path in _paths(*named)] for named in (("inputs", inputs), ("outputs", outputs))
    )
    return _on_files(job.operation(), reads, writes, _values("pipeline", given)).run(log, progress)


def program(
    job: Program, inputs: Mapping[str, Path], outputs: Mapping[str, Path], given: Given
) -> "_native.Command":
    reads, writes = (
        [(name, os.fsencode(path)) for name, path in paths.items()] for paths in (inputs, outputs)
    )
    return _on_files(_native.Operation.program(job), reads, writes, _values("run", given))


def _on_files(
    operation: _native.Operation,
    reads: list[tuple[str, bytes]],
    writes: list[tuple[str, bytes]],
    values: dict[str, bytes],
) -> "_native.Command":
    for _, path in reads:
        _check_exists(path)
    return _native.Command.of(operation, reads, writes, values)


def unavailable(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError(
        "this bigfft was built without file support: install the development packages of HDF5 and the other "
        "formats' libraries, then install bigfft again"
    )


def _backend_for_functions(given: Given) -> str:
    """Tiles are NumPy arrays unless the caller asks for the GPU."""
    backend = str(given["backend"] or "auto").lower()
    given["backend"] = {"auto": "cpu", "gpu": "cuda"}.get(backend, backend)
    return str(given["backend"])


def _command(name: str, given: Given) -> "_native.Command":
    values = _values(name, given)
    with COMMANDS[name].own_keywords():
        return _native.Command.named(name, values)


def _values(name: str, given: Mapping[str, Any]) -> dict[str, bytes]:
    if folder := getattr(sys.modules.get("hdf5plugin"), "PLUGIN_PATH", None):
        _search_for_filters(folder)
    command, values = COMMANDS[name], {}
    for parameter, value in given.items():
        if value is not None and (text := text_of(command, parameter, value)):
            values[parameter] = os.fsencode(text)
            if parameter == "in" or command.parameters[parameter].kind in ("field", "kernel"):
                _check_exists(values[parameter])
    return values


def _paths(name: str, paths: Path | Iterable[Path]) -> list[bytes]:
    listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    try:
        return [os.fsencode(path_text(path)) for path in listed]
    except TypeError as mistake:
        raise TypeError(f"each of {name} {mistake}") from None


def _check_exists(path: bytes) -> None:
    """For Python's own FileNotFoundError. The path may be FILE:/DATASET, or a pattern of slices or a list."""
    if set(path).isdisjoint(b"*?[,") and not os.path.exists(path):
        os.stat(os.fsdecode(path.rpartition(b":/")[0] or path))


def log(message: str) -> None:
    level = logging.WARNING if message.startswith("warning: ") else logging.INFO
    logging.getLogger("bigfft").log(level, message.removeprefix("warning: "))


@functools.cache
def _search_for_filters(folder: str) -> None:
    """hdf5plugin registers its filters with h5py's copy of HDF5, which is seldom the one that bigfft links.

    The folder goes first, since HDF5 1.10 gives up its search at one that does not exist.
    """
    ctypes.PyDLL(_native.__file__).H5PLprepend(os.fsencode(folder))
