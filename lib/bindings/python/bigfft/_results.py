"""What the native module returns and raises. It fills each class in the order of its fields."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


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
class Pass:
    """One sweep over the data. Times are 0 until it has run.

    Under MPI, `grid` counts the shares along each axis, and the last three are of the rank with the largest.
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

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True, eq=False)
class PowerSpectrum:
    """One value for each shell. `total` sums |X / n|^2 over its modes, and `power` is `total / modes`."""

    frequency: NDArray[np.float64]
    power: NDArray[np.float64]
    total: NDArray[np.float64]
    modes: NDArray[np.int64]
    total_with: NDArray[np.float64] | None = None
    cross: NDArray[np.float64] | None = None
    correlation: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class Peak:
    """The highest value of a correlation, and its signed index along each transformed axis."""

    shift: tuple[int, ...]
    height: float
    distinct: bool = True
    """False if another value is as high to rounding, which draws a warning."""


Finding = PowerSpectrum | Peak | None
"""What an execution gives besides its outputs."""


@dataclass(frozen=True)
class FileResult:
    output: Path
    input_shape: tuple[int, ...]
    axes: tuple[int, ...]
    report: Report
    spectrum: PowerSpectrum | None
    clipped: int = 0
    peak: Peak | None = None


@dataclass(frozen=True)
class ArrayInfo:
    """An array in a file. `spacing` is None if no axis has a step."""

    name: str
    shape: tuple[int, ...]
    type: str
    spacing: tuple[float | None, ...] | None
    units: tuple[str, ...]
    axis_names: tuple[str, ...]


@dataclass(frozen=True)
class Part:
    """An array that a plan takes; under MPI, this rank's part of it."""

    dtype: str
    begin: tuple[int, ...]
    shape: tuple[int, ...]
    strides: tuple[int, ...]


@dataclass(frozen=True)
class Tile:
    """Part of an array in the library's buffers, valid during one call of the caller's function."""

    address: int
    dtype: str
    begin: tuple[int, ...]
    end: tuple[int, ...]
    strides: tuple[int, ...]
    stream: int
