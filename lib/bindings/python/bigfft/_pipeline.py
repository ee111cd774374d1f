"""Jobs on several arrays of one grid."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, SupportsIndex

from . import _native
from ._arguments import (
    DType,
    Flag,
    Integers,
    Spacing,
    Words,
    integers,
    modes_of,
    names_of,
    some_axes_of,
    spacing_of,
    type_of,
    whole_axes_of,
)
from ._formulas import Coordinates, PipelineArray, literal
from ._jobs import Problem, Shape, Steps
from ._operator import Mapping, TilesFunction, package_for


class Pipeline:
    """Transforms, formulas and functions on arrays of one grid, which `Context.plan` plans as a whole.

    The shape and type are a field's. A real field has a half spectrum, halved along the last of `axes`.
    `kind` and `modes` are as in `Context.plan`. `spacing` is the grid step for `k` and `x`, or one for each
    of `axes`.
    """

    def __init__(
        self,
        shape: Integers,
        dtype: DType,
        axes: Integers | None = None,
        *,
        kind: Words | None = None,
        modes: Integers | None = None,
        spacing: Spacing = 1.0,
    ) -> None:
        lengths = integers(shape)
        listed = some_axes_of(axes, len(lengths))
        self._grid = Problem(lengths, type_of(dtype), listed, names_of(kind), modes_of(modes, listed))
        self._spacing = spacing_of(spacing)
        self._checker = _native.Pipeline(self._grid, self._spacing)
        self._steps: list[tuple[Any, ...]] = []
        self._arrays = 0

    @property
    def shape(self) -> Shape:
        return self._grid.shape

    @property
    def spectrum_shape(self) -> Shape:
        return self._checker.spectrum_shape()

    @property
    def k(self) -> Coordinates:
        """`k[i]` is the angular wavenumber along the i-th of `axes`, and `abs(k)` its magnitude."""
        return Coordinates(self, "k", len(self._grid.axes))

    @property
    def x(self) -> Coordinates:
        """`x[i]` is the index times the spacing along the i-th of `axes`."""
        return Coordinates(self, "x", len(self._grid.axes))

    def noise(self, seed: SupportsIndex) -> PipelineArray:
        """A real field of independent unit normal values, which depend on the seed and the index alone."""
        return self._formula("noise({})", operator.index(seed))

    def input(self, spectrum: Flag = False) -> PipelineArray:
        """The plan's next argument: a field, or its spectrum."""
        return self._add(("input", bool(spectrum)), 1, bool(spectrum))[0]

    def forward(self, a: PipelineArray) -> PipelineArray:
        """As `rfftn`, or `fftn` for a complex field."""
        return self._add(("forward", self._number(a, self._next_step("forward"))), 1, True)[0]

    def inverse(self, a: PipelineArray) -> PipelineArray:
        """As `irfftn`, or `ifftn` for a complex field."""
        return self._add(("inverse", self._number(a, self._next_step("inverse"))), 1, False)[0]

    def map(
        self,
        function: TilesFunction,
        arrays: Iterable[PipelineArray],
        outputs: SupportsIndex = 1,
        whole_axes: Integers | None = None,
    ) -> list[PipelineArray]:
        """`function(tiles, index)` gets `array[index]` of each array, and returns a list of `outputs` tiles.

        The arrays, in and out, are all fields or all spectra. No tile is cut along `whole_axes`; it may be
        along any other. They default to the untransformed axes of up to 16 values. The function sees each
        element once in an execution, on any thread.
        """
        name = _name_of(function)
        step = self._next_step(f"map {name}")
        if not callable(function):
            raise TypeError(f"{self._next_step('map')} takes a function, not {type(function).__name__}")
        if not isinstance(arrays, Iterable):
            raise TypeError(f"{step} takes a list of arrays, not {type(arrays).__name__}")
        listed, count = list(arrays), operator.index(outputs)
        numbers = tuple(self._number(array, step) for array in listed)
        whole = whole_axes_of(whole_axes, self.shape, self._grid.axes)
        mapped = "map", Mapping(function, step), numbers, count, whole, name
        return self._add(mapped, count, any(array.is_spectrum for array in listed))

    def output(self, a: PipelineArray) -> None:
        """The plan's next result."""
        name = f"output {sum(step[0] == 'output' for step in self._steps) + 1}"
        self._add(("output", self._number(a, name)), 0, False)

    def _formula(self, form: str, *operands: object) -> PipelineArray:
        """`form` is an expression of a program, with `{}` for each operand: an array or a number."""
        texts, named = [], []
        for name, operand in zip("abc", operands, strict=False):
            texts.append(name if isinstance(operand, PipelineArray) else literal(operand))
            if isinstance(operand, PipelineArray):
                named.append((name, self._number(operand, "a formula")))
        return self._add(("formula", form.format(*texts), tuple(named)), 1, False)[0]

    def _add(self, step: tuple[Any, ...], count: int, is_spectrum: bool) -> list[PipelineArray]:
        """Only the library knows whether a formula gives a spectrum, and it returns that."""
        is_spectrum |= bool(getattr(self._checker, step[0])(*step[1:]))
        self._steps.append(step)
        first, self._arrays = self._arrays, self._arrays + count
        return [PipelineArray(is_spectrum, self, number) for number in range(first, self._arrays)]

    def _next_step(self, name: str) -> str:
        taken = sum(step[0] in ("forward", "inverse", "map") for step in self._steps)
        return f"step {taken + 1} ({name})"

    def _number(self, array: PipelineArray, step: str) -> int:
        if not isinstance(array, PipelineArray):
            raise TypeError(f"{step} takes what a call of this pipeline returned, not {type(array).__name__}")
        if array._pipeline is not self:
            raise ValueError(f"{step} got an array of another pipeline")
        return array._number


def job_of(pipeline: Pipeline, backend: str = "cpu") -> Steps:
    """The steps so far, with functions that take this back end's tiles."""
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"the steps must be a bigfft.Pipeline, not {type(pipeline).__name__}")
    steps = (
        ("map", replace(step[1], package=package_for(backend)), *step[2:]) if step[0] == "map" else step
        for step in pipeline._steps
    )
    return Steps(pipeline._grid, pipeline._spacing, tuple(steps))


def _name_of(function: object) -> str:
    named = getattr(function, "func", function)  # That of a `functools.partial`.
    return str(getattr(named, "__name__", type(named).__name__))
