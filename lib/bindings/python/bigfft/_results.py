"""What the native module returns and raises. It fills each class in the order of its fields."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ._spellings import Peak, PowerSpectrum, Results, Shifts


class BudgetTooSmall(ValueError):
    """`budget` is "device_memory" or "host_memory", and `smallest` the least value that works, in bytes."""

    def __init__(self, message: str, budget: str, smallest: int) -> None:
        super().__init__(message, budget, smallest)
        self.budget = budget
        self.smallest = smallest

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Memory:
    """Bytes that the library holds. The caller's arrays are not counted."""

    device_bytes: int
    workspace_bytes: int
    host_bytes: int
    scratch_bytes: int
    overhead_bytes: int


@dataclass(frozen=True)
class Engine:
    """The part of a pass that a GPU ("cuda:0") or the host's cores ("cpu") take."""

    name: str
    tiles: int
    seconds: float


@dataclass(frozen=True)
class Pass:
    """One sweep over the data. Times are 0 until it has run.

    Under MPI, `grid` counts the shares along each axis. `peers`, `messages` and `message_bytes` are of the
    rank with the largest.
    """

    axes: tuple[int, ...]
    description: str
    tiles: int
    tile: tuple[int, ...]
    bytes: int
    seconds: float
    read_seconds: float
    compute_seconds: float
    write_seconds: float
    busy_ranks: int = 1
    grid: tuple[int, ...] = ()
    peers: int = 0
    messages: int = 0
    message_bytes: int = 0
    link_bytes: int = 0
    """Between the host and the GPU, both ways."""
    disk_bytes: int = 0
    """Read from and written to files, lazy arrays and scratch, before any compression."""
    engines: tuple[Engine, ...] = ()


@dataclass(frozen=True)
class Report:
    """What a job needs and, once it has run, what it took. Print it to see the schedule."""

    backend: str
    passes: tuple[Pass, ...]
    memory: Memory
    workspace_is_bound: bool
    resumed_tiles: int
    seconds: float
    error: float | None
    description: str = field(repr=False)
    results: Results = field(default_factory=dict, compare=False)
    messages: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True)
class FileResult:
    output: Path
    input_shape: tuple[int, ...]
    axes: tuple[int, ...]
    report: Report
    clipped: int = 0

    @property
    def spectrum(self) -> PowerSpectrum | None:
        return PowerSpectrum.of(self.report.results) if "power" in self.report.results else None

    @property
    def peak(self) -> Peak | None:
        return Peak.of(self.report.results) if "peak" in self.report.results else None

    @property
    def shifts(self) -> Shifts | None:
        return Shifts.of(self.report.results) if "shifts" in self.report.results else None


@dataclass(frozen=True)
class ArrayInfo:
    """An array in a file. `spacing` is None if no axis has a step."""

    name: str
    shape: tuple[int, ...]
    type: str
    spacing: tuple[float | None, ...] | None
    units: tuple[str, ...]
    axis_names: tuple[str, ...]


class Part(NamedTuple):
    """An array that a plan takes; under MPI, this rank's part of it."""

    dtype: str
    begin: tuple[int, ...]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    name: str = ""
    is_spectrum: bool = False


class Outline(NamedTuple):
    """What a task takes and gives, before it is planned."""

    inputs: tuple[Part, ...]
    outputs: tuple[Part, ...]
    must_wait: bool
    """It has results or checks its input, so it cannot only be queued on the GPU."""


class Tile(NamedTuple):
    """Part of an array in the library's buffers, valid during one call of the caller's function."""

    address: int
    dtype: str
    begin: tuple[int, ...]
    end: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements. Empty means dense, in C order."""
    stream: int
