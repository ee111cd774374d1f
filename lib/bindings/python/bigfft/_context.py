"""Contexts, reusable plans and estimates."""

from dataclasses import replace
from typing import Any, Self, Unpack, overload

import numpy as np

from . import _native
from ._arguments import (
    DType,
    Flag,
    Integers,
    Norm,
    Resources,
    complex_of,
    integers,
    is_complex,
    norm_of,
    options_of,
    some_axes_of,
    type_of,
)
from ._arrays import adopt, holds_integers, output_for, readable, working_type
from ._jobs import Problem, Progress, Shape
from ._pipeline import Pipeline, job_of
from ._pipeline_plan import PipelinePlan
from ._results import Memory, Report
from ._runner import Runner, shared_runner
from ._stage import Stage, halved
from ._views import View, dense_strides, view_of

_NOT_GIVEN = object()


class Plan:
    """A transform whose memory is reserved. `Context.plan` makes one."""

    def __init__(self, runner: Runner, problem: Problem) -> None:
        self._runner, self._problem = runner, problem
        self._planner = runner.new_planner()
        real = not is_complex(problem.dtype)
        lengths = tuple(problem.shape[axis] for axis in problem.axes)
        self._stage = Stage(problem.axes, lengths, real, problem.inverse, problem.norm)
        field = problem.shape, problem.dtype
        spectrum = (
            halved(problem.shape, problem.axes[-1]) if real else problem.shape,
            complex_of(problem.dtype),
        )
        self._input_shape, self._input_type = spectrum if problem.inverse else field
        self._output_shape, self._output_type = field if problem.inverse else spectrum
        if not problem.in_place:  # With the strides spelt out, as a call with dense arrays will ask for it.
            problem = replace(
                problem,
                input_strides=dense_strides(self.input_shape),
                output_strides=dense_strides(self.output_shape),
            )
        with runner.turn():
            self._report: Report = self._planner(problem).report()

    @property
    def input_shape(self) -> Shape:
        return self._input_shape

    @property
    def output_shape(self) -> Shape:
        return self._output_shape

    @property
    def input_dtype(self) -> np.dtype[Any]:
        return np.dtype(self._input_type)

    @property
    def output_dtype(self) -> np.dtype[Any]:
        return np.dtype(self._output_type)

    @property
    def report(self) -> Report:
        return self._report

    def __call__(self, a: Any, out: Any = None, *, progress: Progress | None = None) -> Any:
        """Transforms `a` and returns `out`. Arrays that are not dense in C order are planned at first use."""
        a = adopt(a)
        source = view_of(a)
        if not holds_integers(source) and working_type(source) != self._input_type:
            raise TypeError(f"the array is of {source.dtype}, but the plan takes {self.input_dtype}")
        if source.shape != self.input_shape:
            raise ValueError(f"the array has the shape {source.shape}, but the plan takes {self.input_shape}")
        out, target = output_for(a, source, self.output_shape, self._output_type, out)
        self._runner.check_reach(source, target)
        source = readable(a, source, self._input_type, out)
        self._stage.run(self._runner, source, target, progress, self._planner)
        return out

    def inverted(self) -> Self:
        """The plan from this one's output back to its input, in the same context."""
        return type(self)(self._runner, replace(self._problem, inverse=not self._problem.inverse))


class Context:
    """Owns the tile buffers and the one workspace that its plans share. They run one at a time."""

    def __init__(self, **resources: Unpack[Resources]) -> None:
        self._runner = Runner(options_of(resources))

    @property
    def backend(self) -> str:
        """Either "cuda" or "cpu"."""
        return self._runner.backend

    @property
    def memory(self) -> Memory:
        """What the context holds: the largest need of the plans made so far, not the sum."""
        return self._runner.memory()

    @overload
    def plan(self, shape: Pipeline, /) -> PipelinePlan: ...
    @overload
    def plan(
        self,
        shape: Integers,
        dtype: DType,
        axes: Integers | None = None,
        norm: Norm = None,
        *,
        inverse: Flag = False,
        in_place: Flag = False,
    ) -> Plan: ...
    def plan(
        self,
        shape: Integers | Pipeline,
        dtype: Any = _NOT_GIVEN,
        axes: Integers | None = None,
        norm: Norm = None,
        *,
        inverse: Flag = False,
        in_place: Flag = False,
    ) -> Plan | PipelinePlan:
        """Plans the transform of a field of this shape and type, or with `inverse` the one that yields it.

        A real field has a half spectrum, as from `rfftn`. `in_place` is for a real field in padded rows.
        Given a pipeline alone, it plans that.
        """
        if isinstance(shape, Pipeline):
            _check_alone(dtype, axes, norm, inverse, in_place)
            return PipelinePlan(self._runner, shape)
        return Plan(self._runner, _problem_of(shape, dtype, axes, norm, inverse, in_place))


class Settings(Resources, total=False):
    """The keywords of every function on arrays: a context, or the resources for a cached one."""

    context: Context | None
    progress: Progress | None


def runner_for(settings: Settings, *views: View) -> Runner:
    resources = settings.copy()
    resources.pop("progress", None)
    context = resources.pop("context", None)
    if context is None:
        options = options_of(resources)
        gpu = next((view.gpu for view in views if view.gpu is not None), None)
        if gpu is not None and options.backend != "cpu":
            options = replace(options, backend="cuda", gpu=gpu if options.gpu is None else options.gpu)
        runner = shared_runner(options)
    elif not isinstance(context, Context):
        raise TypeError(f"context must be a bigfft.Context, not {type(context).__name__}")
    elif resources:
        raise TypeError(f"{', '.join(resources)} cannot be given together with a context")
    else:
        runner = context._runner
    runner.check_reach(*views)
    return runner


def estimate(
    shape: Integers | Pipeline,
    dtype: Any = _NOT_GIVEN,
    axes: Integers | None = None,
    *,
    inverse: Flag = False,
    in_place: Flag = False,
    **resources: Unpack[Resources],
) -> Report:
    """The passes and memory of the plan that a context would make. Allocates no buffers, and needs no GPU."""
    if isinstance(shape, Pipeline):
        _check_alone(dtype, axes, None, inverse, in_place)
        return _native.estimate(job_of(shape), options_of(resources))
    return _native.estimate(_problem_of(shape, dtype, axes, None, inverse, in_place), options_of(resources))


def _check_alone(dtype: Any, axes: Integers | None, norm: Norm, inverse: Flag, in_place: Flag) -> None:
    if dtype is not _NOT_GIVEN or axes is not None or norm is not None or inverse or in_place:
        raise TypeError("a pipeline has its own type and axes, and takes no norm, inverse or in_place")


def _problem_of(
    shape: Integers, dtype: DType, axes: Integers | None, norm: Norm, inverse: Flag, in_place: Flag
) -> Problem:
    if dtype is _NOT_GIVEN:
        raise TypeError("a shape needs a dtype")
    lengths, name = integers(shape), type_of(dtype)
    listed = some_axes_of(axes, len(lengths))
    padded = bool(in_place) and not is_complex(name)
    return Problem(lengths, name, listed, bool(inverse), norm_of(norm), in_place=padded)
