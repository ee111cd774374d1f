"""Plans across the ranks of an mpi4py communicator.

A shape is that of the global field, and each rank passes and gets its own parts. Making a plan and calling
it are collective, and a mistake on one rank raises the same error on all.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypedDict, Unpack

try:
    import_module("._native_mpi", __package__)
except ModuleNotFoundError:
    raise ImportError(
        "this bigfft was built without MPI: install MPI's development package, then install bigfft again"
    ) from None

from mpi4py import MPI

from . import _jobs, _native, _plans
from ._arguments import (
    Boundary,
    DType,
    Flag,
    Integers,
    Norm,
    Resources,
    Spacing,
    Stencil,
    Words,
    check_keywords,
    filter_of,
    integers,
    poisson_of,
    type_of,
)
from ._collective import Collective, Slices, bounds_of, check_communicator, shared_context, slices_of
from ._context import Context, problem_of
from ._fields import field_of, kept_convolution, resampling_of, result_shape, spectrum_of
from ._imaging import deconvolution_of
from ._jobs import Fused, Job, Progress, RankBoxes, Shape
from ._operator import TileFunction, operator_of
from ._pipeline import Pipeline, job_of
from ._results import Peak, PowerSpectrum
from ._warnings import warn_unless_distinct, warn_unless_finite

__all__ = [
    "ConvolutionPlan",
    "CorrelationPlan",
    "DeconvolutionPlan",
    "FilterPlan",
    "OperatorPlan",
    "PipelinePlan",
    "Placing",
    "Plan",
    "PoissonPlan",
    "ResamplingPlan",
    "SpectrumPlan",
    "context",
    "pencil",
    "slab",
]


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


class _Sliced(Collective):
    @property
    def input_slices(self) -> Slices:
        """This rank's part of the global input."""
        return slices_of(self._inputs[0])

    @property
    def output_slices(self) -> Slices:
        """This rank's part of the global output."""
        return slices_of(self._outputs[0])


class _OneToOne(_Sliced, _plans.OneToOne):
    pass


class Plan(_OneToOne):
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
            problem = self._problem = problem_of(shape, dtype, axes, norm, inverse, kind=kind, modes=modes)
            way_back = replace(problem, inverse=not problem.inverse)
            return problem, RankBoxes(
                bounds_of("input_slices", input_slices, _native.output_shape(way_back)),
                bounds_of("output_slices", output_slices, _native.output_shape(problem)),
                bool(transposed),
            )

        super().__init__(comm, context, describe)

    def inverted(self) -> Self:
        """The plan from this one's output back to its input, in the same context."""
        problem = replace(self._problem, inverse=not self._problem.inverse)
        boxes = replace(self._boxes, first=self._boxes.second, second=self._boxes.first)
        other = object.__new__(type(self))
        other._problem = problem
        Collective.__init__(other, self._comm, self._context, lambda _: (problem, boxes))
        return other


class Placing(TypedDict, total=False):
    """The keywords of every fused operation. Ranks hold slabs along the first axis, unless slices are given.

    `output_slices` defaults to `input_slices`, unless the shape changes.
    """

    context: Context | None
    input_slices: Sequence[slice] | None
    output_slices: Sequence[slice] | None


def _boxes_of(placing: Placing, shape: Shape, result: Shape) -> RankBoxes:
    check_keywords(placing, Placing.__optional_keys__)
    first = bounds_of("input_slices", placing.get("input_slices"), shape)
    second = bounds_of("output_slices", placing.get("output_slices"), result)
    return RankBoxes(first, first if second is None and result == shape else second)


class _FusedPlan(_OneToOne):
    def __init__(self, comm: MPI.Intracomm, placing: Placing, job_for: Callable[[str], Fused]) -> None:
        def describe(backend: str) -> tuple[Job, RankBoxes]:
            job = job_for(backend)
            return job, _boxes_of(placing, job.field.shape, result_shape(job))

        super().__init__(comm, placing.get("context"), describe)


class FilterPlan(_FusedPlan):
    """As `bigfft.filter`."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        *,
        gaussian: Spacing | None = None,
        lowpass: SupportsFloat | None = None,
        highpass: SupportsFloat | None = None,
        order: SupportsIndex | None = None,
        boundary: Boundary = "wrap",
        axes: Integers | None = None,
        spacing: Spacing = 1.0,
        **placing: Unpack[Placing],
    ) -> None:
        def job_for(_: str) -> Fused:
            field = field_of(integers(shape), type_of(dtype), axes, spacing)
            return Fused(field, filter_of(gaussian, lowpass, highpass, order, boundary))

        super().__init__(comm, placing, job_for)


class PoissonPlan(_FusedPlan):
    """As `bigfft.poisson`."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        *,
        boundary: Words = "periodic",
        stencil: Stencil = "spectral",
        screening: SupportsFloat = 0.0,
        axes: Integers | None = None,
        spacing: Spacing = 1.0,
        **placing: Unpack[Placing],
    ) -> None:
        def job_for(_: str) -> Fused:
            return Fused(
                field_of(integers(shape), type_of(dtype), axes, spacing),
                poisson_of(boundary, stencil, screening),
            )

        super().__init__(comm, placing, job_for)


class ConvolutionPlan(_FusedPlan):
    """As `Context.plan_convolution`. Every rank passes the whole kernel."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        kernel: Any,
        boundary: Boundary = "zero",
        *,
        axes: Integers | None = None,
        **placing: Unpack[Placing],
    ) -> None:
        super().__init__(comm, placing, lambda _: kept_convolution(shape, dtype, kernel, boundary, axes))


class DeconvolutionPlan(_FusedPlan):
    """As `bigfft.deconvolve`. Every rank passes the whole PSF."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        psf: Any,
        iterations: SupportsIndex,
        boundary: Boundary = "reflect",
        *,
        psf_as_is: Flag = False,
        axes: Integers | None = None,
        **placing: Unpack[Placing],
    ) -> None:
        def job_for(_: str) -> Fused:
            operation = deconvolution_of(psf, type_of(dtype), iterations, boundary, psf_as_is)
            return Fused(field_of(integers(shape), type_of(dtype), axes, kernel=operation.shape), operation)

        super().__init__(comm, placing, job_for)


class ResamplingPlan(_FusedPlan):
    """As `bigfft.resample`."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        new_shape: Integers,
        *,
        boundary: Boundary = "wrap",
        axes: Integers | None = None,
        **placing: Unpack[Placing],
    ) -> None:
        def job_for(_: str) -> Fused:
            return resampling_of(field_of(integers(shape), type_of(dtype), axes), new_shape, axes, boundary)

        super().__init__(comm, placing, job_for)


class OperatorPlan(_FusedPlan):
    """As `bigfft.apply`. The function gets global indices, and any rank may get any tile."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        function: TileFunction,
        *,
        axes: Integers | None = None,
        whole_axes: Integers | None = None,
        **placing: Unpack[Placing],
    ) -> None:
        def job_for(backend: str) -> Fused:
            field = field_of(integers(shape), type_of(dtype), axes, whole_axes=whole_axes)
            return Fused(field, operator_of(function, backend))

        super().__init__(comm, placing, job_for)


class CorrelationPlan(_Sliced):
    """As `bigfft.correlate`. A rank holds the same part of both inputs, and every rank gets the peak."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        *,
        phase: Flag = False,
        axes: Integers | None = None,
        **placing: Unpack[Placing],
    ) -> None:
        def describe(_: str) -> tuple[Job, RankBoxes]:
            field = field_of(integers(shape), type_of(dtype), axes)
            return _jobs.Correlation(field, bool(phase)), _boxes_of(placing, field.shape, field.shape)

        super().__init__(comm, placing.get("context"), describe)

    def __call__(
        self, a: Any, b: Any = None, *, out: Any = None, progress: Progress | None = None
    ) -> tuple[Any, Peak]:
        (result,), peak = self._run([a, a if b is None else b], [out], progress)
        assert isinstance(peak, Peak)
        warn_unless_finite(result)
        warn_unless_distinct(peak)
        return result, peak


class SpectrumPlan(Collective):
    """As `bigfft.spectrum`. Every rank gets the whole result. A `paired` plan is called with `other` too."""

    def __init__(
        self,
        comm: MPI.Intracomm,
        shape: Integers,
        dtype: DType,
        bins: SupportsIndex | None = None,
        *,
        axes: Integers | None = None,
        spacing: Spacing = 1.0,
        window: Literal["hann"] | None = None,
        max_frequency: SupportsFloat | None = None,
        paired: Flag = False,
        context: Context | None = None,
        input_slices: Sequence[slice] | None = None,
    ) -> None:
        def describe(_: str) -> tuple[Job, RankBoxes]:
            field = field_of(integers(shape), type_of(dtype), axes, spacing)
            boxes = RankBoxes(bounds_of("input_slices", input_slices, field.shape))
            return spectrum_of(field, bins, window, max_frequency, paired), boxes

        super().__init__(comm, context, describe)

    @property
    def input_slices(self) -> Slices:
        """This rank's part of the global field."""
        return slices_of(self._inputs[0])

    def __call__(self, a: Any, other: Any = None, *, progress: Progress | None = None) -> PowerSpectrum:
        _, shells = self._run([a] if other is None else [a, other], None, progress)
        assert isinstance(shells, PowerSpectrum)
        warn_unless_finite(shells.total)
        return shells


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
            if not isinstance(pipeline, Pipeline):
                raise TypeError(f"pipeline must be a bigfft.Pipeline, not {type(pipeline).__name__}")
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
