"""What the native module is asked to do: the library's structs, as values that can key a cache of plans."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ._results import Tile

Shape = tuple[int, ...]
Names = tuple[str, ...]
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
    in_place: bool = False
    on_device: bool = False
    kinds: Names = ()
    modes: Shape = ()


@dataclass(frozen=True)
class Sequence:
    input_shape: Shape
    dtype: str
    axes: Shape
    lengths: Shape
    inverse: bool
    norm: str
    input_strides: Shape = ()
    output_strides: Shape = ()
    in_place: bool = False
    on_device: bool = False
    kinds: Names = ()
    orthogonalize: bool | None = None


@dataclass(frozen=True)
class Field:
    shape: Shape
    dtype: str
    axes: Shape
    spacing: tuple[float, ...]
    input_strides: Shape = ()
    output_strides: Shape = ()
    whole_axes: Shape = ()
    on_device: bool = False
    second_strides: Shape = ()


@dataclass(frozen=True)
class Filter:
    sigmas: tuple[float, ...]
    lowpass: float | None
    highpass: float | None
    order: int
    boundary: str | None


@dataclass(frozen=True)
class Poisson:
    boundary: Names
    stencil: str
    screening: float


@dataclass(frozen=True)
class Convolution:
    """Unless it keeps the kernel, a plan serves whatever kernel lies at the address in each execution."""

    address: int
    shape: Shape
    dtype: str
    boundary: str
    keep_kernel: bool = False
    owner: object = field(default=None, compare=False)


@dataclass(frozen=True)
class Operator:
    on_tile: Callable[[Tile], None]


@dataclass(frozen=True)
class Deconvolution:
    psf: bytes
    shape: Shape
    iterations: int
    boundary: str
    psf_as_is: bool = False


@dataclass(frozen=True)
class Resampling:
    shape: Shape
    boundary: str | None = None


Operation = Filter | Poisson | Convolution | Operator | Deconvolution | Resampling


@dataclass(frozen=True)
class Fused:
    field: Field
    operation: Operation


@dataclass(frozen=True)
class Spectrum:
    field: Field
    bins: int
    window: str = "none"
    max_frequency: float | None = None
    paired: bool = False


@dataclass(frozen=True)
class Correlation:
    field: Field
    phase: bool


@dataclass(frozen=True)
class Grid:
    shape: Shape
    dtype: str
    axes: Shape
    on_device: bool = False
    kinds: Names = ()
    modes: Shape = ()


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


Job = Problem | Sequence | Fused | Spectrum | Correlation | Pipeline


class Placement(NamedTuple):
    """How and where a job's arrays lie: the strides of each, or of none for the library's defaults."""

    inputs: tuple[Shape, ...] = ()
    outputs: tuple[Shape, ...] = ()
    in_place: bool = False
    on_device: bool = False


def placed(job: Job, placement: Placement) -> Job:
    inputs, outputs, in_place, on_device = placement
    if isinstance(job, Pipeline):
        grid = replace(job.grid, on_device=on_device)
        return replace(job, grid=grid, input_strides=inputs, output_strides=outputs)
    source, target = inputs[0] if inputs else (), outputs[0] if outputs else ()
    if isinstance(job, Problem | Sequence):
        return replace(
            job, input_strides=source, output_strides=target, in_place=in_place, on_device=on_device
        )
    return replace(
        job,
        field=replace(
            job.field,
            input_strides=source,
            second_strides=inputs[1] if len(inputs) > 1 else (),
            output_strides=target,
            on_device=on_device,
        ),
    )


@dataclass(frozen=True)
class RankBoxes:
    """Where a rank's parts begin and end: of the input and the output, or a pipeline's fields and spectra."""

    first: tuple[Shape, Shape] | None = None
    second: tuple[Shape, Shape] | None = None
    transposed: bool = False


@dataclass(frozen=True)
class FileJob:
    input: Path
    out: Path
    dims: Shape
    axes: Shape
    spacing: tuple[float, ...]
    dataset: str = ""
    out_dataset: str = ""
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
    restart: bool = False
    axis_names: Names = ()


@dataclass(frozen=True)
class FileTransform:
    inverse: bool
    real: bool
    full: bool
    resize: bool
    shift: bool | None
    norm: str | None
    verify: bool
    kinds: Names = ()


@dataclass(frozen=True)
class FileConvolution:
    kernel: Path
    kernel_dataset: str
    boundary: str


@dataclass(frozen=True)
class FileSpectrum:
    bins: int
    plot: Path
    window: str
    max_frequency: float | None
    other: Path
    other_dataset: str


@dataclass(frozen=True)
class FileCorrelation:
    other: Path
    other_dataset: str
    phase: bool


@dataclass(frozen=True)
class FileDeconvolution:
    psf: Path
    psf_dataset: str
    iterations: int
    boundary: str
    psf_as_is: bool = False


FileOperation = (
    FileTransform
    | Filter
    | Poisson
    | FileConvolution
    | Operator
    | FileSpectrum
    | FileCorrelation
    | FileDeconvolution
    | Resampling
)


@dataclass(frozen=True)
class TestVolume:
    out: Path
    out_dataset: str
    force: bool
    shape: Shape
    dtype: str
    seed: int
