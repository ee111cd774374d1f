"""The job of a program, and its reusable plan."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Complex
from typing import Any, TypedDict

from . import _native
from ._arguments import (
    DType,
    Integers,
    Spacing,
    Words,
    complex_of,
    integers,
    is_complex,
    names_of,
    real_of,
    spacing_of,
    type_name,
    type_of,
)
from ._arrays import field_type
from ._jobs import Program, ProgramArray, Progress, Shape
from ._packages import check_untracked
from ._plans import Reusable
from ._results import Part
from ._spellings import Results
from ._stores import property_of
from ._views import View
from ._warnings import warn_unless_finite

Outputs = str | Iterable[str] | Mapping[str, Any] | None
"""Names, or for each name where its array goes. None asks for every number, and for no array."""


class Grid(TypedDict, total=False):
    """The keywords that describe a program's arrays."""

    axes: Any
    """Those that `fft` transforms, up to three. Default: all. A file's may go by their names."""
    spacing: Spacing | str | None
    """The grid step, or one for each of `axes`. With files, "auto" takes the first one's."""
    kind: Words | None
    modes: Integers | None
    shape: Integers | None
    """Of a field, if no input is one."""
    dtype: DType | None
    """Sets the precision. Default: that of the widest input, or else single."""
    spectra: Words | None
    """The inputs that are spectra. A file says so itself."""


def is_number(value: Any, name: str) -> bool:
    if property_of(value, "shape", name) != ():
        return isinstance(value, Complex)
    check_untracked(value, "a program's number")
    return True


def _described(numbers: Mapping[str, Any]) -> tuple[tuple[str, complex, bool], ...]:
    return tuple(
        (name, complex(value), "complex" in str(getattr(value, "dtype", type(value))))
        for name, value in numbers.items()
    )


def targets_of(outputs: Outputs) -> dict[str, Any]:
    if isinstance(outputs, Mapping):
        return dict(outputs)
    return dict.fromkeys(names_of(outputs))


def program_of(
    text: str,
    arrays: Mapping[str, tuple[Shape, str]],
    numbers: Mapping[str, Any],
    outputs: Outputs,
    grid: Grid,
) -> Program:
    """Takes each array's shape and type. The precision stays open unless `grid` gives one."""
    if not isinstance(text, str):
        raise TypeError(f"a program is a text, not {type(text).__name__}")
    given: dict[str, Any] = {name: value for name, value in grid.items() if value is not None}
    if isinstance(given.get("spacing"), str):
        raise ValueError("arrays have no spacing of their own: give it as numbers")
    spectra = names_of(given.get("spectra"))
    for name in spectra:
        if name not in arrays:
            raise ValueError(f"spectra names {name!r}, which is not among the input arrays")
    return Program(
        text,
        tuple(
            ProgramArray(name, shape, field_type(dtype), name in spectra)
            for name, (shape, dtype) in arrays.items()
        ),
        tuple(targets_of(outputs)),
        _described(numbers),
        integers(given.get("axes", ())),
        spacing_of(given.get("spacing", ())),
        names_of(given.get("kind")),
        integers(given.get("modes", ())),
        integers(given.get("shape", ())),
        real_of(type_of(given["dtype"])) == "float64" if "dtype" in given else None,
    )


def in_one_precision(program: Program) -> Program:
    """Arrays in memory must all have the program's."""
    types = [real_of(array.dtype) for array in program.inputs]
    is_double = "float64" in types if program.is_double is None else program.is_double
    real = "float64" if is_double else "float32"
    inputs = (
        one._replace(dtype=complex_of(real) if is_complex(one.dtype) else real) for one in program.inputs
    )
    return program._replace(inputs=tuple(inputs), is_double=is_double)


def program_to_keep(text: str, inputs: Mapping[str, Any] | None, outputs: Outputs, grid: Grid) -> Program:
    """Each input is a number, a pair of a shape and a dtype, or an array that has those."""
    arrays, numbers = {}, {}
    for name, value in (inputs or {}).items():
        if is_number(value, name):
            numbers[name] = value
        elif hasattr(value, "shape") or (isinstance(value, tuple) and len(value) == 2):
            shape, dtype = value if isinstance(value, tuple) else (value.shape, value.dtype)
            arrays[name] = integers(shape), type_name(dtype)
        else:
            raise TypeError(
                f"{name} must be a number, an array or (shape, dtype), not {type(value).__name__}"
            )
    return in_one_precision(program_of(text, arrays, numbers, outputs, grid))


def outs_for(parts: Sequence[Part], targets: Mapping[str, Any]) -> list[Any]:
    names = [part.name for part in parts]
    for name, target in targets.items():
        if target is not None and name not in names:
            raise ValueError(f"{name} is not an array among the program's outputs, so give None for it")
    return [targets.get(name) for name in names]


def gives_numbers(program: Program, parts: Sequence[Part]) -> bool:
    return not parts or len(parts) < len(program.outputs)


def answer(
    program: Program, parts: Sequence[Part], outputs: list[Any], targets: Mapping[str, Any], results: Results
) -> dict[str, Any]:
    """Each output that was asked for: the caller's array or path, a new array, or a number or list."""
    numbers = {name: results[name] for name in program.outputs or results if name in results}
    warn_unless_finite(None, outputs, numbers)
    found = numbers | {part.name: output for part, output in zip(parts, outputs, strict=True)}
    found |= {name: target for name, target in targets.items() if target is not None}
    return {name: found[name] for name in program.outputs or found}


class ProgramPlan(Reusable):
    """A program whose memory is reserved. `Context.plan_program` makes one."""

    _job: Program
    _keeps_order = False  # The layers of a stack must not interleave.

    def __call__(
        self,
        inputs: Mapping[str, Any] | None = None,
        out: Mapping[str, Any] | None = None,
        *,
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        """As `bigfft.run`. A number that is left out has the value that it was planned with."""
        outputs, results = self._run([inputs or {}], [out or {}], progress)
        return answer(self._job, self._outputs, outputs, out or {}, results)

    def _describe_arrays(self) -> None:
        self._names, self._out_names = (
            [part.name for part in parts] for parts in (self._inputs, self._outputs)
        )
        self._must_wait = gives_numbers(self._job, self._outputs) or self._job.outline().must_wait

    def _arguments(
        self, inputs: Sequence[Any], outs: Sequence[Any]
    ) -> tuple[list[Any], list[View], list[View]]:
        (given,), (targets,) = inputs, outs
        if not isinstance(given, Mapping) or not isinstance(targets, Mapping):
            raise TypeError("a program's plan takes its inputs, and out, as dicts by name")
        if missing := [name for name in self._names if name not in given]:
            raise TypeError(f"the plan needs an array for {', '.join(missing)}")
        return super()._arguments([given[name] for name in self._names], outs_for(self._outputs, targets))

    def _converts(self, view: View, dtype: str) -> bool:
        return is_complex(dtype) or not is_complex(field_type(view.dtype))

    def _with_numbers(self, plan: _native.Plan, inputs: Sequence[Any]) -> _native.Plan:
        numbers = {name: value for name, value in inputs[0].items() if name not in self._names}
        for name, value in numbers.items():
            if not is_number(value, name):
                raise TypeError(f"the plan has no input array {name}")
        return plan.with_numbers(_described(numbers)) if numbers else plan
