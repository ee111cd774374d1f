"""Contexts and estimates."""

import functools
from collections.abc import Mapping
from typing import Any, Unpack, overload

from ._arguments import (
    DType,
    Flag,
    Integers,
    Norm,
    Resources,
    Words,
    check_keywords,
    integers,
    is_complex,
    modes_of,
    names_of,
    norm_of,
    options_of,
    some_axes_of,
    type_of,
)
from ._jobs import Job, LinearJob, Placement, Problem, Progress
from ._linear import Linear
from ._pipeline import Pipeline, job_of
from ._planners import Planners
from ._plans import PipelinePlan, Plan
from ._program_plans import Grid, Outputs, ProgramPlan, program_to_keep
from ._results import Memory, Report
from ._runner import Runner, shared_runner
from ._views import View

NOT_GIVEN = object()


class Context(Planners):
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
    def plan(self, shape: Pipeline, /, *, on_device: Flag = False) -> PipelinePlan: ...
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
        on_device: Flag = False,
        kind: Words | None = None,
        modes: Integers | None = None,
    ) -> Plan: ...
    def plan(
        self,
        shape: Integers | Pipeline,
        dtype: Any = NOT_GIVEN,
        axes: Integers | None = None,
        norm: Norm = None,
        *,
        inverse: Flag = False,
        in_place: Flag = False,
        on_device: Flag = False,
        kind: Words | None = None,
        modes: Integers | None = None,
    ) -> Plan | PipelinePlan:
        """Plans the transform of a field of this shape and type, or with `inverse` the one that yields it.

        A real field has a half spectrum, as from `rfftn`. `in_place` is for a real field in padded rows.
        Given a pipeline alone, it plans that. `on_device` reserves for arrays on the GPU, not on the host.
        `kind` is "dft", "dct1" to "dct4" or "dst1" to "dst4", for all axes or for each. With `modes`, the
        spectrum has only that many along each axis.
        """
        job = job_for(shape, dtype, axes, norm, inverse, kind, modes, self.backend)
        planned = _planned(job, in_place, on_device)
        return (Plan if isinstance(job, Problem) else PipelinePlan)(self._runner, job, planned)

    def plan_program(
        self,
        text: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Outputs = None,
        *,
        on_device: Flag = False,
        **grid: Unpack[Grid],
    ) -> ProgramPlan:
        """Plans `bigfft.run`. Each input is a number, `(shape, dtype)`, or an array that has those."""
        check_keywords(grid, Grid.__optional_keys__)
        return ProgramPlan(
            self._runner, program_to_keep(text, inputs, outputs, grid), Placement(on_device=bool(on_device))
        )


class Settings(Resources, total=False):
    """The keywords of every function on arrays: a context, or the resources for a cached one."""

    context: Context | None
    progress: Progress | None


def runner_for(settings: Settings, *views: View) -> Runner:
    resources = settings.copy()
    resources.pop("progress", None)
    context = resources.pop("context", None)
    if context is None:
        gpus = [view.gpu for view in views if view.gpu is not None]
        runner = shared_runner(options_of(resources), gpus[0] if gpus else None)
    elif not isinstance(context, Context):
        raise TypeError(f"context must be a bigfft.Context, not {type(context).__name__}")
    elif resources:
        raise TypeError(f"{', '.join(resources)} cannot be given together with a context")
    else:
        runner = context._runner
    runner.check_reach(*views)
    return runner


def linear_job(job: LinearJob, settings: Settings) -> Linear:
    check_keywords(settings, Settings.__optional_keys__)
    return Linear(job, functools.partial(runner_for, settings), settings.get("progress"))


def estimate(
    shape: Integers | Pipeline,
    dtype: Any = NOT_GIVEN,
    axes: Integers | None = None,
    *,
    inverse: Flag = False,
    in_place: Flag = False,
    on_device: Flag = False,
    kind: Words | None = None,
    modes: Integers | None = None,
    **resources: Unpack[Resources],
) -> Report:
    """The passes and memory of the plan that a context would make. Allocates no buffers, and needs no GPU."""
    job = job_for(shape, dtype, axes, None, inverse, kind, modes)
    return job.task(_planned(job, in_place, on_device)).estimate(options_of(resources))


def _planned(job: Job, in_place: Flag, on_device: Flag) -> Placement:
    if in_place and not isinstance(job, Problem):
        raise TypeError("a pipeline takes no in_place; pass an input in `out`")
    padded = bool(in_place) and isinstance(job, Problem) and not is_complex(job.dtype)
    return Placement(in_place=padded, on_device=bool(on_device))


def job_for(
    shape: Integers | Pipeline,
    dtype: Any,
    axes: Integers | None,
    norm: Norm,
    inverse: Flag,
    kind: Words | None,
    modes: Integers | None,
    backend: str = "cpu",
) -> Job:
    """A transform, or a pipeline whose functions take this back end's tiles."""
    if isinstance(shape, Pipeline):
        if dtype is not NOT_GIVEN or axes is not None or norm is not None or inverse:
            raise TypeError("a pipeline has its own type and axes, and takes no norm or inverse")
        if kind is not None or modes is not None:
            raise TypeError("a pipeline gets its kind and modes when it is made")
        return job_of(shape, backend)
    if dtype is NOT_GIVEN:
        raise TypeError("a shape needs a dtype")
    lengths, name = integers(shape), type_of(dtype)
    listed = some_axes_of(axes, len(lengths))
    return Problem(
        lengths, name, listed, names_of(kind), modes_of(modes, listed), bool(inverse), norm_of(norm)
    )
