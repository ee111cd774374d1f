"""Plans across the ranks of an mpi4py communicator.

A shape is that of the global field, and each rank passes and gets its own parts. Making a plan and calling
it are collective, and a mistake on one rank raises the same error on all.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, Unpack

try:
    import_module("._native_mpi", __package__)
except ModuleNotFoundError:
    raise ImportError(
        "this bigfft was built without MPI: install MPI's development package, then install bigfft again"
    ) from None

from mpi4py import MPI

from . import _native, _plans, _program_plans, _rank_plans
from ._arguments import DType, Flag, Integers, Norm, Resources, Words, check_keywords, integers
from ._collective import (
    Collective,
    Describe,
    Sliced,
    Slices,
    bounds_of,
    boxes_of,
    check_communicator,
    estimate_across,
    shared_context,
    slices_of,
)
from ._context import NOT_GIVEN, Context, job_for
from ._jobs import Job, RankBoxes
from ._pipeline import Pipeline, job_of
from ._program_plans import Grid, Outputs, program_to_keep
from ._programs import Estimating, without_grid
from ._rank_plans import *  # noqa: F403
from ._results import Report

if not TYPE_CHECKING:
    __all__ = [
        "PipelinePlan",
        "Plan",
        "ProgramPlan",
        "context",
        "estimate",
        "estimate_program",
        "pencil",
        "slab",
    ]
    __all__ += _rank_plans.__all__


def context(comm: MPI.Intracomm, **resources: Unpack[Resources]) -> Context:
    """A context whose defaults are this rank's part of the node's GPUs, cores and memory. Collective."""
    check_communicator(comm)
    return shared_context(comm, resources)


def slab(shape: Integers, rank: SupportsIndex, ranks: SupportsIndex, axis: SupportsIndex = 0) -> Slices:
    """The share of `rank` when the shape is cut along `axis` as evenly as it can be."""
    return tuple(map(slice, *_native.slab(integers(shape), *integers([rank, ranks, axis]))))


def pencil(
    shape: Integers,
    rank: SupportsIndex,
    ranks: SupportsIndex,
    axis: SupportsIndex = -1,
    rows: SupportsIndex = 0,
) -> Slices:
    """The share of `rank` in pencils that are whole along `axis`.

    The first other axis is cut into `rows`, and the second into `ranks // rows`. The default is the squarest.
    """
    return tuple(map(slice, *_native.pencil(integers(shape), *integers([rank, ranks, axis, rows]))))


def estimate(
    comm: MPI.Intracomm,
    shape: Integers | Pipeline,
    dtype: Any = NOT_GIVEN,
    transposed: Flag = False,
    *,
    axes: Integers | None = None,
    inverse: Flag = False,
    kind: Words | None = None,
    modes: Integers | None = None,
    input_slices: Sequence[slice] | None = None,
    output_slices: Sequence[slice] | None = None,
    **resources: Unpack[Resources],
) -> Report:
    """What the plan of a transform or a pipeline would need on the rank that needs the most. Collective."""

    def describe(backend: str) -> tuple[Job, RankBoxes]:
        job = job_for(shape, dtype, axes, None, inverse, kind, modes, backend)
        return job, boxes_of(job, input_slices, output_slices, bool(transposed))

    return estimate_across(comm, describe, resources)


class Plan(Sliced, _plans.Plan):
    """A transform, as from `Context.plan`.

    By default ranks hold slabs along the first axis or, with `transposed`, those of a spectrum along the
    second, which saves an exchange. The order of the axes stays as it is.
    """

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        transposed: Flag = False,
        context: Context | None = None,
        *,
        axes: Integers | None = None,
        norm: Norm = None,
        inverse: Flag = False,
        kind: Words | None = None,
        modes: Integers | None = None,
        input_slices: Sequence[slice] | None = None,
        output_slices: Sequence[slice] | None = None,
    ) -> None:
        def describe(_: str) -> tuple[Job, RankBoxes]:
            job = job_for(integers(shape), dtype, axes, norm, inverse, kind, modes)
            return job, boxes_of(job, input_slices, output_slices, bool(transposed))

        super().__init__(comm, context, describe)

    def inverted(self) -> Self:
        """The plan from this one's output back to its input, in the same context."""
        problem = self._job._replace(inverse=not self._job.inverse)
        boxes = self._boxes._replace(first=self._boxes.second, second=self._boxes.first)
        other = object.__new__(type(self))
        Collective.__init__(other, self._comm, self._context, lambda _: (problem, boxes))
        return other


class PipelinePlan(Collective, _plans.PipelinePlan):
    """A pipeline on global arrays. Its functions get global indices, and any rank may get any tile.

    A rank holds the same part of every field, and the same of every spectrum. The defaults are a `Plan`'s.
    """

    def __init__(
        self,
        comm: MPI.Intracomm,
        pipeline: Pipeline,
        transposed: Flag = False,
        context: Context | None = None,
        *,
        field_slices: Sequence[slice] | None = None,
        spectrum_slices: Sequence[slice] | None = None,
    ) -> None:
        def describe(backend: str) -> tuple[Job, RankBoxes]:
            return job_of(pipeline, backend), RankBoxes(
                bounds_of("field_slices", field_slices, pipeline.shape),
                bounds_of("spectrum_slices", spectrum_slices, pipeline.spectrum_shape),
                bool(transposed),
            )

        super().__init__(comm, context, describe)

    @property
    def input_slices(self) -> tuple[Slices, ...]:
        """This rank's part of each input."""
        return tuple(map(slices_of, self._inputs))

    @property
    def output_slices(self) -> tuple[Slices, ...]:
        """This rank's part of each output."""
        return tuple(map(slices_of, self._outputs))


def _program(
    text: str,
    inputs: Mapping[str, Any] | None,
    outputs: Outputs,
    transposed: Flag,
    slices: Sequence[slice] | None,
    grid: Grid,
) -> Describe:
    def describe(_: str) -> tuple[Job, RankBoxes]:
        check_keywords(grid, Grid.__optional_keys__)
        job = program_to_keep(text, inputs, outputs, grid)
        if slices is None:
            return job, RankBoxes(transposed=bool(transposed))
        reads, writes, _waits = job.outline()
        if any(part.is_spectrum for part in reads + writes):
            raise ValueError("field_slices is for a program whose inputs and outputs are all fields")
        # A stack has one more axis, and an input that repeats has shorter ones.
        shapes = [part.shape[-len(slices) :] for part in reads + writes] or [job.shape]
        bounds = bounds_of("field_slices", slices, tuple(map(max, zip(*shapes, strict=True))))
        return job, RankBoxes(bounds, bounds)

    return describe


class ProgramPlan(_program_plans.ProgramPlan, Collective):
    """As `Context.plan_program`, with the global shapes. Every rank passes the same numbers, and gets all.

    A rank holds the same part of each layer of a stack, and all of an input that repeats along an axis.
    `field_slices` has a slice for each axis of a field.
    """

    def __init__(
        self,
        comm: MPI.Intracomm,
        text: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Outputs = None,
        *,
        transposed: Flag = False,
        context: Context | None = None,
        field_slices: Sequence[slice] | None = None,
        **grid: Unpack[Grid],
    ) -> None:
        super().__init__(comm, context, _program(text, inputs, outputs, transposed, field_slices, grid))

    @property
    def input_slices(self) -> dict[str, Slices]:
        """This rank's part of each input array."""
        return {part.name: slices_of(part) for part in self._inputs}

    @property
    def output_slices(self) -> dict[str, Slices]:
        """This rank's part of each output array."""
        return {part.name: slices_of(part) for part in self._outputs}


def estimate_program(
    comm: MPI.Intracomm,
    text: str,
    inputs: Mapping[str, Any] | None = None,
    outputs: Outputs = None,
    *,
    transposed: Flag = False,
    field_slices: Sequence[slice] | None = None,
    **keywords: Unpack[Estimating],
) -> Report:
    """What a `ProgramPlan` would need on the rank that needs the most. Collective."""
    grid, resources = without_grid(keywords)
    return estimate_across(comm, _program(text, inputs, outputs, transposed, field_slices, grid), resources)
