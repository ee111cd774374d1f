"""Operations from HDF5 file to file, through disk where the data exceeds `host_memory`.

Keywords mean what the command's options of the same names do. An output appears whole or not at all, and an
interrupted run goes on with `resume=True`. The opening line and warnings go to the logger "bigfft".
"""

import itertools
import logging
import os
from typing import Any, Literal, Unpack, cast

from numpy.typing import DTypeLike

from . import _jobs, _native
from ._arguments import (
    Boundary,
    Integers,
    Norm,
    Resources,
    Size,
    Spacing,
    integers,
    optional_float,
    options_of,
    spacing_of,
    type_of,
)
from ._jobs import Path, Progress
from ._operator import TileFunction, operator_of
from ._results import FileResult

__all__ = [
    "FileSettings",
    "apply",
    "available",
    "convolve",
    "filter",
    "generate",
    "poisson",
    "spectrum",
    "transform",
]

available: bool = hasattr(_native, "run")
"""Whether the package was built with HDF5."""


class FileSettings(Resources, total=False):
    dataset: str
    output_dataset: str
    force: bool
    dims: Integers | None
    axes: Integers | None
    precision: Literal["single", "double"] | None
    missing: float | None
    scratch: Path
    resume: bool
    preview: Path
    dry_run: bool
    progress: Progress | None


def transform(
    input: Path,
    output: Path | None = None,
    *,
    inverse: bool = False,
    real: bool = False,
    full: bool = False,
    resize: bool = False,
    shift: bool | None = None,
    norm: Norm = None,
    verify: bool = False,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """The forward or inverse transform. Real input gives the half spectrum, unless `full` is set."""
    return _run(
        input, output, _jobs.FileTransform(inverse, real, full, resize, shift, norm, verify), settings
    )


def filter(
    input: Path,
    output: Path | None = None,
    *,
    gaussian: float | None = None,
    lowpass: float | None = None,
    highpass: float | None = None,
    spacing: Spacing = (),
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.filter`."""
    return _run(
        input, output, _jobs.Filter(*map(optional_float, (gaussian, lowpass, highpass))), settings, spacing
    )


def poisson(
    input: Path, output: Path | None = None, *, spacing: Spacing = (), **settings: Unpack[FileSettings]
) -> FileResult:
    """As `bigfft.poisson`."""
    return _run(input, output, _jobs.Poisson(), settings, spacing)


def convolve(
    input: Path,
    output: Path | None = None,
    *,
    kernel: Path,
    kernel_dataset: str = "",
    boundary: Boundary = "zero",
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.convolve`, with the kernel in a file too."""
    os.stat(kernel)
    return _run(input, output, _jobs.FileConvolution(kernel, kernel_dataset, boundary), settings)


def apply(
    input: Path, output: Path | None = None, *, function: TileFunction, **settings: Unpack[FileSettings]
) -> FileResult:
    """As `bigfft.apply`. It runs on the CPU unless `backend` is "cuda"."""
    if settings.get("backend", "auto") == "auto":
        settings["backend"] = "cpu"
    return _run(input, output, operator_of(function, settings["backend"]), settings)


def spectrum(
    input: Path,
    output: Path | None = None,
    *,
    bins: int | None = None,
    plot: Path = "",
    spacing: Spacing = (),
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.spectrum`. The shells are written as CSV, and returned in the result's `spectrum`."""
    return _run(input, output, _jobs.FileSpectrum(bins or 0, plot), settings, spacing)


def generate(
    output: Path,
    shape: Integers,
    dtype: DTypeLike = "float32",
    *,
    seed: int = 0,
    output_dataset: str = "/data",
    force: bool = False,
    threads: int | None = None,
    host_memory: Size = None,
    progress: Progress | None = None,
) -> None:
    """Streams a test volume to a file: a few known waves plus noise."""
    _check_available()
    volume = _jobs.TestVolume(output, output_dataset, force, integers(shape), type_of(dtype), seed)
    _native.generate(volume, options_of({"threads": threads, "host_memory": host_memory}), progress)


def _run(
    input: Path,
    output: Path | None,
    operation: _jobs.FileOperation,
    settings: FileSettings,
    spacing: Spacing = (),
) -> FileResult:
    _check_available()
    os.stat(input)  # For Python's own FileNotFoundError.
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    resources = {name: given.pop(name) for name in Resources.__optional_keys__ & given.keys()}
    progress = given.pop("progress", None)
    dims, axes = integers(given.pop("dims", ())), integers(given.pop("axes", ()))
    job = _jobs.FileJob(input, output or "", dims, axes, spacing_of(spacing), **given)
    # Warnings follow the one opening line.
    levels = itertools.chain([logging.INFO], itertools.repeat(logging.WARNING))

    def log(message: bytes) -> None:
        logging.getLogger("bigfft").log(next(levels), os.fsdecode(message))

    return _native.run(job, operation, options_of(cast(Resources, resources)), log, progress)


def _check_available() -> None:
    if not available:
        raise NotImplementedError(
            "this bigfft was built without file support: install the development packages of HDF5, libpng, "
            "libdeflate and nlohmann-json, then install bigfft again"
        )
