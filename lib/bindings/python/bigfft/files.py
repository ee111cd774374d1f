"""Operations from file to file, through disk where the data exceeds `host_memory`.

Keywords mean what the command's options of the same names do. An output appears whole or not at all, and the
same call continues an interrupted run; `apply` does so only with `resume=True`. Axes, spacing and edges
default to what the file says. The opening line and warnings go to the logger "bigfft".
"""

import ctypes
import functools
import logging
import operator
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from types import EllipsisType
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _jobs, _native
from ._arguments import (
    Boundary,
    DType,
    Flag,
    Integers,
    Norm,
    Resources,
    Size,
    Spacing,
    Stencil,
    Words,
    check_keywords,
    filter_of,
    integers,
    names_of,
    optional_float,
    options_of,
    poisson_of,
    spacing_of,
    type_of,
    whole_axes_of,
)
from ._jobs import Path, Progress
from ._messages import call_reworded, reworded
from ._operator import TileFunction, operator_of
from ._results import ArrayInfo, FileResult

# Without `filter`, which `import *` would put in place of the builtin.
__all__ = [
    "FileSettings",
    "apply",
    "available",
    "convolve",
    "correlate",
    "deconvolve",
    "generate",
    "info",
    "poisson",
    "resample",
    "spectrum",
    "transform",
]

available: bool = hasattr(_native, "run")
"""Whether the package was built with HDF5."""


_Index = SupportsIndex | slice | EllipsisType
_Spacing = Spacing | Literal["auto"]


class InputSettings(TypedDict, total=False):
    dataset: str | None
    select: str | _Index | tuple[_Index, ...] | None
    as_complex: Flag
    stored_as: DTypeLike | None
    offset: SupportsIndex | None
    dims: Integers | None


class FileSettings(Resources, InputSettings, total=False):
    out_dataset: str | None
    out_type: DTypeLike | None
    force: Flag
    axes: Integers | str | Sequence[str | SupportsIndex] | None
    precision: Literal["single", "double"] | None
    missing: SupportsFloat | None
    scratch: Path | None
    resume: Flag
    restart: Flag
    preview: Path | None
    dry_run: Flag
    progress: Progress | None


def transform(
    input: Path,
    out: Path | None = None,
    *,
    inverse: Flag = False,
    real: Flag = False,
    full: Flag = False,
    resize: Flag = False,
    shift: Flag | None = None,
    norm: Norm = None,
    verify: Flag = False,
    kind: Words | None = None,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """The forward or inverse transform. Real input has its last "dft" axis halved, unless `full` is set."""
    shifted = None if shift is None else bool(shift)
    operation = _jobs.FileTransform(
        bool(inverse), bool(real), bool(full), bool(resize), shifted, norm, bool(verify), names_of(kind)
    )
    return _run(input, out, operation, settings)


def filter(
    input: Path,
    out: Path | None = None,
    *,
    gaussian: Spacing | None = None,
    lowpass: SupportsFloat | None = None,
    highpass: SupportsFloat | None = None,
    order: SupportsIndex | None = None,
    boundary: Boundary | None = None,
    spacing: _Spacing = (),
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.filter`. By default a picture (TIFF or OME-Zarr) reflects, and other data wraps."""
    return _run(input, out, filter_of(gaussian, lowpass, highpass, order, boundary), settings, spacing)


def poisson(
    input: Path,
    out: Path | None = None,
    *,
    boundary: Words = "periodic",
    stencil: Stencil = "spectral",
    screening: SupportsFloat = 0.0,
    spacing: _Spacing = (),
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.poisson`. The spacing defaults to the file's."""
    return _run(input, out, poisson_of(boundary, stencil, screening), settings, spacing)


def convolve(
    input: Path,
    kernel: Path,
    boundary: Boundary = "zero",
    *,
    out: Path | None = None,
    kernel_dataset: str | None = None,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.convolve`, with the kernel in a file too."""
    operation = _jobs.FileConvolution(_existing("kernel", kernel), kernel_dataset or "", boundary)
    return _run(input, out, operation, settings)


def apply(
    input: Path,
    function: TileFunction,
    *,
    out: Path | None = None,
    whole_axes: Integers | None = None,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.apply`. It runs on the CPU unless `backend` is "cuda"."""
    if settings.get("backend") in (None, "auto"):
        settings["backend"] = "cpu"
    return _run(input, out, operator_of(function, settings["backend"]), settings, whole_axes=whole_axes)


def spectrum(
    input: Path,
    out: Path | None = None,
    *,
    bins: SupportsIndex | None = None,
    plot: Path | None = None,
    window: Literal["hann"] | None = None,
    max_frequency: SupportsFloat | None = None,
    other: Path | None = None,
    other_dataset: str | None = None,
    spacing: _Spacing = (),
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.spectrum`. The shells are written as CSV, and returned in the result's `spectrum`."""
    operation = _jobs.FileSpectrum(
        operator.index(bins or 0),
        _path("plot", plot),
        window or "none",
        optional_float(max_frequency),
        _path("other", other),
        other_dataset or "",
    )
    return _run(input, out, operation, settings, spacing)


def deconvolve(
    input: Path,
    psf: Path,
    iterations: SupportsIndex,
    boundary: Boundary = "reflect",
    *,
    out: Path | None = None,
    psf_dataset: str | None = None,
    psf_as_is: Flag = False,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.deconvolve`, with the PSF in a file too."""
    operation = _jobs.FileDeconvolution(
        _existing("psf", psf), psf_dataset or "", operator.index(iterations), boundary, bool(psf_as_is)
    )
    return _run(input, out, operation, settings)


def correlate(
    input: Path,
    other: Path | None = None,
    *,
    phase: Flag = False,
    out: Path | None = None,
    other_dataset: str | None = None,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.correlate`. The result has the `peak`."""
    operation = _jobs.FileCorrelation(_path("other", other), other_dataset or "", bool(phase))
    return _run(input, out, operation, settings)


def resample(
    input: Path,
    shape: Integers,
    *,
    boundary: Boundary | None = None,
    out: Path | None = None,
    **settings: Unpack[FileSettings],
) -> FileResult:
    """As `bigfft.resample`, with the default boundary of `filter`."""
    return _run(input, out, _jobs.Resampling(integers(shape), boundary), settings)


def generate(
    out: Path,
    dims: Integers,
    dtype: DType = "float32",
    *,
    seed: SupportsIndex = 0,
    out_dataset: str | None = None,
    force: Flag = False,
    threads: SupportsIndex | None = None,
    host_memory: Size = None,
    progress: Progress | None = None,
) -> None:
    """Streams a test volume to a file: a few known waves plus noise."""
    _check_available()
    dataset = _jobs.FileJob.out_dataset if out_dataset is None else out_dataset
    volume = _jobs.TestVolume(
        _path("out", out), dataset, bool(force), integers(dims), type_of(dtype), operator.index(seed)
    )
    options = options_of({"threads": threads, "host_memory": host_memory})
    call_reworded(_native.generate, volume, options, progress)


def info(input: Path, **settings: Unpack[InputSettings]) -> list[ArrayInfo]:
    """The numeric arrays of a file. With `dataset`, `select` or `as_complex`, the one that a job reads."""
    _check_available()
    check_keywords(settings, InputSettings.__optional_keys__)
    given = {name: value for name, value in settings.items() if value is not None}
    return call_reworded(_native.list_arrays, _job_of(input, None, given), _log)


def _job_of(input: Path, out: Path | None, given: dict[str, Any], spacing: _Spacing = ()) -> _jobs.FileJob:
    given |= {name: bool(given.get(name)) for name in ("force", "resume", "restart", "dry_run", "as_complex")}
    axes = given.get("axes")
    if isinstance(axes, Sequence) and any(isinstance(axis, str) for axis in axes):
        given["axis_names"] = tuple(map(str, names_of(given.pop("axes"))))
    given |= {name: integers(given.get(name, ())) for name in ("dims", "axes")}
    given |= {name: np.dtype(given[name]).str for name in ("stored_as", "out_type") if name in given}
    given["missing"] = optional_float(given.get("missing"))
    given["offset"] = operator.index(given.get("offset", 0))
    given["select"] = _index_text(given.get("select", ""))
    given["spacing_from_file"] = isinstance(spacing, str) and spacing == "auto"
    given["spacing"] = () if given["spacing_from_file"] else spacing_of(cast(Spacing, spacing))
    return _jobs.FileJob(_existing("input", input), _path("out", out), **given)


def _index_text(index: str | _Index | tuple[_Index, ...]) -> str:
    """From what `numpy.s_` gives."""
    if isinstance(index, str):
        return index
    if isinstance(index, tuple):
        return ",".join(map(_index_text, index))
    if isinstance(index, slice):
        parts = index.start, index.stop, index.step
        return ":".join("" if part is None else str(operator.index(part)) for part in parts).removesuffix(":")
    return "..." if isinstance(index, EllipsisType) else str(operator.index(index))


def _run(
    input: Path,
    out: Path | None,
    operation: _jobs.FileOperation,
    settings: FileSettings,
    spacing: _Spacing = (),
    whole_axes: Integers | None = (),
) -> FileResult:
    _check_available()
    if folder := getattr(sys.modules.get("hdf5plugin"), "PLUGIN_PATH", None):
        _search_for_filters(folder)
    check_keywords(settings, FileSettings.__optional_keys__)
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    resources = {name: given.pop(name) for name in Resources.__optional_keys__ & given.keys()}
    options, progress = options_of(cast(Resources, resources)), given.pop("progress", None)
    job = _job_of(
        input, out, given | {"whole_axes": () if whole_axes is None else integers(whole_axes)}, spacing
    )
    if whole_axes is None:
        # A silent dry run gives the shape and axes that the file has.
        planned = call_reworded(
            _native.run, replace(job, dry_run=True), operation, options, lambda _: None, None
        )
        job = replace(job, whole_axes=whole_axes_of(None, planned.input_shape, planned.axes))
    return call_reworded(_native.run, job, operation, options, _log, progress)


def _log(message: bytes) -> None:
    text = reworded(os.fsdecode(message))
    level = logging.WARNING if text.startswith("warning: ") else logging.INFO
    logging.getLogger("bigfft").log(level, text.removeprefix("warning: "))


@functools.cache
def _search_for_filters(folder: str) -> None:
    """hdf5plugin registers its filters with h5py's copy of HDF5, which is seldom the one that bigfft links.

    The folder goes first, since HDF5 1.10 gives up its search at one that does not exist.
    """
    ctypes.PyDLL(_native.__file__).H5PLprepend(os.fsencode(folder))


def _path(name: str, path: Path | None) -> str:
    if path is not None and not isinstance(path, (str, bytes, os.PathLike)):
        raise TypeError(f"{name} must be the path of a file, not {type(path).__name__}")
    return "" if path is None else os.fsdecode(path)


def _existing(name: str, path: Path) -> str:
    checked = _path(name, path)
    if set(checked).isdisjoint("*?["):  # Otherwise it may be a pattern of slices.
        os.stat(checked)  # For Python's own FileNotFoundError.
    return checked


def _check_available() -> None:
    if not available:
        raise NotImplementedError(
            "this bigfft was built without file support: install the development packages of HDF5, libpng, "
            "libdeflate and nlohmann-json, then install bigfft again"
        )
