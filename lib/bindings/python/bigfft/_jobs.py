"""What the native module is asked to do, as values that can key a cache of plans.

A native plan borrows its job's functions and kernels, so whoever keeps the plan keeps the job.
"""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _native
from ._catalogue import OPERATIONS
from ._results import Outline, Tile

Shape = tuple[int, ...]
Names = tuple[str, ...]
Path = str | os.PathLike[str]
Progress = Callable[[int, int], object]
Port = tuple[Shape, Shape | None]
"""An array's strides and, if it is a store, its chunks."""


class Options(NamedTuple):
    backend: str
    gpu: int | tuple[int, ...] | str | None = None
    """A list has at least two, and the only word is "all"."""
    threads: int = 0
    device_memory: int = 0
    host_memory: int = 0
    scratch: bytes = b""


class Placement(NamedTuple):
    """How and where a job's arrays lie: a port for each, or for none if they are dense and in memory."""

    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    in_place: bool = False
    on_device: bool = False
    integers: tuple[tuple[int, str], ...] = ()
    """The numbers and types of the inputs that the library is to convert."""
    first_store_is_output: int | None = None
    """The number of the output that is the first input's store."""


class Problem(NamedTuple):
    """A transform as a plan describes it. A pipeline's grid is one too."""

    shape: Shape
    dtype: str
    axes: Shape
    kinds: Names = ()
    modes: Shape = ()
    inverse: bool = False
    norm: str = "backward"

    def task(self, placement: Placement) -> _native.Task:
        return _native.Task.of(_native.Operation.problem(self, placement.in_place), placement, None)

    def outline(self) -> Outline:
        return self.task(Placement()).outline()


class Sequence(NamedTuple):
    """A transform as NumPy describes it. The shape is the input's."""

    shape: Shape
    dtype: str
    axes: Shape
    lengths: Shape
    inverse: bool
    norm: str
    kinds: Names = ()
    orthogonalize: bool | None = None

    def task(self, placement: Placement) -> _native.Task:
        return _native.Task.of(_native.Operation.sequence(self, placement.in_place), placement, None)

    def outline(self) -> Outline:
        return self.task(Placement()).outline()


class Kernel(NamedTuple):
    parameter: str
    shape: Shape
    dtype: str
    values: int | bytes = 0
    """A copy; or an address, and then the plan serves whatever lies there in each execution."""


class OnField(NamedTuple):
    """One of the catalogue's operations."""

    operation: str
    texts: tuple[tuple[str, str], ...]
    fields: Names
    """The parameters whose arrays follow the first input."""
    kernels: tuple[Kernel, ...]
    shape: Shape
    dtype: str
    axes: Shape
    spacing: tuple[float, ...]
    whole_axes: Shape
    on_tile: Callable[[Tile], None] | None = None

    def task(self, placement: Placement) -> _native.Task:
        if self.operation == "operator":
            return _native.Task.of(_native.Operation.operator(self.on_tile), placement, self)
        operation = _native.Operation.named(self.operation)
        with OPERATIONS[self.operation].own_keywords():
            for name, text in self.texts:
                operation.set(name, text)
        for name in self.fields:
            operation.give_field(name)
        for kernel in self.kernels:
            operation.give_kernel(kernel)
        return _native.Task.of(operation, placement, self)

    def outline(self) -> Outline:
        """Without the kernels' values, which it does not need and would take time to prepare."""
        bare = self._replace(kernels=tuple(kernel._replace(values=0) for kernel in self.kernels))
        return bare.task(Placement()).outline()


class Steps(NamedTuple):
    """A pipeline. Each step is the name of a method of `_native.Pipeline`, and then its arguments."""

    grid: Problem
    spacing: tuple[float, ...]
    steps: tuple[tuple[Any, ...], ...]

    def operation(self) -> _native.Operation:
        pipeline = _native.Pipeline(self.grid, self.spacing)
        for method, *arguments in self.steps:
            getattr(pipeline, method)(*arguments)
        return pipeline.operation()

    def task(self, placement: Placement) -> _native.Task:
        return _native.Task.of(self.operation(), placement, None)


class ProgramArray(NamedTuple):
    name: str
    shape: Shape
    dtype: str
    is_spectrum: bool


class Program(NamedTuple):
    text: str
    inputs: tuple[ProgramArray, ...]
    outputs: Names
    numbers: tuple[tuple[str, complex, bool], ...]
    """Each has a name, a value, and whether that is complex."""
    axes: Shape
    spacing: tuple[float, ...]
    kinds: Names
    modes: Shape
    shape: Shape
    is_double: bool | None

    def task(self, placement: Placement) -> _native.Task:
        return _native.Task.of(_native.Operation.program(self), placement, None)

    def outline(self) -> Outline:
        return self.task(Placement()).outline()


LinearJob = Problem | Sequence | OnField
Job = Problem | Sequence | OnField | Steps | Program


class RankBoxes(NamedTuple):
    """Where a rank's parts begin and end: of the input and the output, or a pipeline's fields and spectra."""

    first: tuple[Shape, Shape] | None = None
    second: tuple[Shape, Shape] | None = None
    transposed: bool = False
