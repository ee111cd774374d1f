"""What the native module is asked to do: the library's structs, as values that can key a cache of plans."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from ._results import Tile

Shape = tuple[int, ...]
Path = str | os.PathLike[str]
Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Options:
    backend: str
    gpu: int | None
    threads: int
    device_memory: int
    host_memory: int


@dataclass(frozen=True)
class Problem:
    shape: Shape
    dtype: str
    axes: Shape
    inverse: bool
    norm: str
    input_strides: Shape = ()
    output_strides: Shape = ()
    resize_from: Shape = ()
    in_place: bool = False


@dataclass(frozen=True)
class Field:
    shape: Shape
    dtype: str
    axes: Shape
    spacing: tuple[float, ...]
    input_strides: Shape = ()
    output_strides: Shape = ()
    whole_axes: Shape = ()


@dataclass(frozen=True)
class Filter:
    gaussian: float | None
    lowpass: float | None
    highpass: float | None


@dataclass(frozen=True)
class Poisson:
    pass


@dataclass(frozen=True)
class Convolution:
    """Every execution reads the kernel anew, so a plan serves whatever kernel lies at the address."""

    address: int
    shape: Shape
    dtype: str
    boundary: str


@dataclass(frozen=True)
class Operator:
    on_tile: Callable[[Tile], None]


Operation = Filter | Poisson | Convolution | Operator


@dataclass(frozen=True)
class Fused:
    field: Field
    operation: Operation


@dataclass(frozen=True)
class Spectrum:
    field: Field
    bins: int


@dataclass(frozen=True)
class Grid:
    shape: Shape
    dtype: str
    axes: Shape


@dataclass(frozen=True)
class Input:
    spectrum: bool


@dataclass(frozen=True)
class Transform:
    array: int
    inverse: bool


@dataclass(frozen=True)
class Map:
    on_tiles: Callable[[list[Tile], list[Tile]], None]
    arrays: tuple[int, ...]
    outputs: int
    whole_axes: Shape
    name: str


@dataclass(frozen=True)
class Output:
    array: int


Step = Input | Transform | Map | Output


@dataclass(frozen=True)
class Pipeline:
    """Arrays are numbered in the order in which the steps make them."""

    grid: Grid
    steps: tuple[Step, ...]
    input_strides: tuple[Shape, ...] = ()
    output_strides: tuple[Shape, ...] = ()


Job = Problem | Fused | Spectrum | Pipeline


@dataclass(frozen=True)
class FileJob:
    input: Path
    out: Path
    dims: Shape
    axes: Shape
    spacing: tuple[float, ...]
    dataset: str = ""
    out_dataset: str = "/data"
    force: bool = False
    precision: str | None = None
    missing: float | None = None
    scratch: Path = ""
    resume: bool = False
    preview: Path = ""
    dry_run: bool = False
    whole_axes: Shape = ()
    select: str = ""
    as_complex: bool = False
    stored_as: str = ""
    offset: int = 0
    spacing_from_file: bool = False
    out_type: str = ""


@dataclass(frozen=True)
class FileTransform:
    inverse: bool
    real: bool
    full: bool
    resize: bool
    shift: bool | None
    norm: str | None
    verify: bool


@dataclass(frozen=True)
class FileConvolution:
    kernel: Path
    kernel_dataset: str
    boundary: str


@dataclass(frozen=True)
class FileSpectrum:
    bins: int
    plot: Path


FileOperation = FileTransform | Filter | Poisson | FileConvolution | Operator | FileSpectrum


@dataclass(frozen=True)
class TestVolume:
    out: Path
    out_dataset: str
    force: bool
    shape: Shape
    dtype: str
    seed: int
