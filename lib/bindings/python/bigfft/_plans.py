"""Plans that the caller keeps, and executes on arrays of any layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from . import _jobs, _native
from ._arrays import adopt, holds_integers, output_for, readable, working_type
from ._jobs import Job, Placement, Progress, Shape
from ._results import Finding, Part, Report
from ._runner import KEPT_PLANS, Runner, execute, placement_of, with_room
from ._views import View, view_of
from ._warnings import warn_unless_finite


@dataclass(slots=True)
class Arguments:
    """Those of one execution, checked and converted."""

    sources: list[View]
    targets: list[View]
    results: list[Any]


class Reusable:
    """A job whose memory is reserved. Arrays that lie otherwise than planned are planned at first use."""

    def __init__(self, runner: Runner, job: Job, planned: Placement) -> None:
        self._runner, self._job, self._on_device = runner, job, planned.on_device
        first = self._new_plan(planned)
        self._report, self._inputs, self._outputs = first.report(), first.inputs(), first.outputs()
        spelt_out = planned._replace(
            inputs=tuple(part.strides for part in self._inputs),
            outputs=tuple(part.strides for part in self._outputs),
        )
        self._plans = [(spelt_out, first)]

    @property
    def report(self) -> Report:
        return self._report

    def _new_plan(self, placement: Placement) -> _native.Plan:
        with self._runner.turn():
            return self._runner.new_plan(_jobs.placed(self._job, placement))

    def _keep(self, placement: Placement) -> _native.Plan:
        plan = with_room(lambda: self._new_plan(placement), self._plans.clear)
        self._plans = [*self._plans[1 - KEPT_PLANS :], (placement, plan)]
        return plan

    def _run(self, inputs: Sequence[Any], out: Any, progress: Progress | None) -> tuple[list[Any], Finding]:
        given = self._arguments(inputs, out)
        placement = placement_of(self._job, given.sources, given.targets)
        with self._runner.turn():
            known = [plan for planned, plan in self._plans if planned == placement]
            plan = known[0] if known else self._keep(placement)
            return given.results, execute(plan, given.sources, given.targets, progress)

    def _arguments(self, inputs: Sequence[Any], out: Any) -> Arguments:
        if len(inputs) != len(self._inputs):
            raise TypeError(f"the plan has {len(self._inputs)} inputs, but got {len(inputs)}")
        listed = [None] * len(self._outputs) if out is None else out if isinstance(out, Sequence) else [out]
        if len(listed) != len(self._outputs):
            raise ValueError(f"the plan has {len(self._outputs)} outputs, but out has {len(listed)}")
        arrays = [adopt(array) for array in inputs]
        views = [self._checked(number, view_of(array)) for number, array in enumerate(arrays)]
        given = Arguments([], [], [])
        for array, part in zip(listed, self._outputs, strict=True):
            result, target = output_for(arrays[0], views[0], part.shape, part.dtype, array)
            given.results.append(result)
            given.targets.append(target)
        self._runner.check_reach(*views, *given.targets)
        # Another input might lie in the output.
        room = given.results[0] if len(arrays) == len(listed) == 1 else None
        for array, view, part in zip(arrays, views, self._inputs, strict=True):
            given.sources.append(readable(array, view, part.dtype, room))
        return given

    def _checked(self, number: int, view: View) -> View:
        part: Part = self._inputs[number]
        if view.dtype != part.dtype and not holds_integers(view) and working_type(view) != part.dtype:
            raise TypeError(f"{self._name(number)} is of {view.dtype}, but the plan takes {part.dtype}")
        if view.shape != part.shape:
            raise ValueError(
                f"{self._name(number)} has the shape {view.shape}, but the plan takes {part.shape}"
            )
        return view

    def _name(self, number: int) -> str:
        return "the array" if len(self._inputs) == 1 else f"input {number + 1}"


class OneToOne(Reusable):
    @property
    def input_shape(self) -> Shape:
        return self._inputs[0].shape

    @property
    def output_shape(self) -> Shape:
        return self._outputs[0].shape

    @property
    def input_dtype(self) -> np.dtype[Any]:
        return np.dtype(self._inputs[0].dtype)

    @property
    def output_dtype(self) -> np.dtype[Any]:
        return np.dtype(self._outputs[0].dtype)

    def __call__(self, a: Any, out: Any = None, *, progress: Progress | None = None) -> Any:
        """Returns `out`. Arrays that are not dense in C order are planned at first use."""
        (result,), _ = self._run([a], [out], progress)
        if isinstance(self._job, _jobs.Fused):
            warn_unless_finite(result, self._job)
        return result


class Plan(OneToOne):
    """A transform whose memory is reserved. `Context.plan` makes one."""

    def __init__(self, runner: Runner, problem: _jobs.Problem) -> None:
        self._problem = problem
        super().__init__(runner, problem, Placement(in_place=problem.in_place, on_device=problem.on_device))

    def inverted(self) -> Self:
        """The plan from this one's output back to its input, in the same context."""
        return type(self)(self._runner, replace(self._problem, inverse=not self._problem.inverse))


class ConvolutionPlan(OneToOne):
    """A convolution whose kernel is transformed already. `Context.plan_convolution` makes one."""


class PipelinePlan(Reusable):
    """A pipeline whose memory is reserved, with the steps that it had when `Context.plan` made this."""

    def __call__(self, *inputs: Any, out: Any = None, progress: Progress | None = None) -> tuple[Any, ...]:
        """Returns all the outputs. `out` has an array, or None, for each; it may have some of the inputs."""
        return tuple(self._run(inputs, out, progress)[0])

    def _name(self, number: int) -> str:
        return f"input {number + 1}"
