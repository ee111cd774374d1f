"""Plans across MPI ranks, which fail on all of them or on none."""

import functools
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np
from mpi4py import MPI

from . import _native, _plans
from ._arguments import DType, Integers, Resources, options_of
from ._arrays import loaded
from ._context import Context
from ._fields import Request
from ._jobs import Job, OnField, Options, Placement, Problem, Program, Progress, RankBoxes, Shape
from ._results import Part, Report
from ._runner import KEPT_PLANS, Runner, placement_of
from ._spellings import Results
from ._warnings import pass_on

Slices = tuple[slice, ...]
Describe = Callable[[str], tuple[Job, RankBoxes]]
"""Gets the back end's name. It makes no collective call, and may raise on some ranks only."""
_T = TypeVar("_T")

_ALL_IS_WELL = 1 << KEPT_PLANS


def check_communicator(comm: MPI.Intracomm) -> None:
    if not isinstance(comm, MPI.Comm):
        raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise ValueError("MPI is not running")
    if comm == MPI.COMM_NULL or comm.Is_inter():
        raise ValueError("comm must be an intracommunicator that has not been freed")


def together(comm: MPI.Intracomm, work: Callable[[], _T]) -> _T:
    """Runs `work`, which makes no collective call. If it raises on any rank, all raise the same."""
    try:
        result = work()
    except BaseException as error:
        _vote(comm, 0)
        _raise_first(comm, error)
    if not _vote(comm, _ALL_IS_WELL):
        _raise_first(comm, None)
    return result


def _vote(comm: MPI.Intracomm, bits: int) -> int:
    """The bits that every rank set."""
    common = np.array([bits], np.int64)
    comm.Allreduce(MPI.IN_PLACE, common, MPI.BAND)
    return int(common[0])


def _raise_first(comm: MPI.Intracomm, own: BaseException | None) -> NoReturn:
    first = comm.allreduce(comm.size if own is None else comm.rank, MPI.MIN)
    copy = pickle.loads(comm.bcast(None if own is None else _pickled(own), first))
    error = own if own is not None and comm.rank == first else copy
    error.add_note(f"raised first on rank {first}")
    raise error


def _pickled(error: BaseException) -> bytes:
    try:
        pickle.loads(pickled := pickle.dumps(error))
    except Exception:  # The caller's own exceptions need not travel.
        return pickle.dumps(RuntimeError(repr(error)))
    return pickled


def _agreed_options(comm: MPI.Intracomm, resources: Resources) -> Options:
    def checked() -> Options:
        _native.check_options(options := options_of(resources))
        return options

    return together(comm, checked)


def shared_context(comm: MPI.Intracomm, resources: Resources) -> Context:
    backend, gpu, threads, device, host = _native.share_node(comm.py2f(), _agreed_options(comm, resources))
    shared: Resources = {"backend": backend, "threads": threads}
    if resources.get("gpu") is None:
        shared["gpu"] = gpu
    budgets: Resources = {"device_memory": device or None, "host_memory": host or None}
    return together(comm, lambda: Context(**resources | shared | budgets))


def estimate_across(comm: MPI.Intracomm, describe: Describe, resources: Resources) -> Report:
    check_communicator(comm)
    job, boxes = together(comm, lambda: describe("cpu"))
    task = together(comm, lambda: job.task(Placement()))
    return _native.estimate_across(comm.py2f(), task, _agreed_options(comm, resources), boxes)


def boxes_of(
    job: Job,
    input_slices: Sequence[slice] | None,
    output_slices: Sequence[slice] | None,
    transposed: bool = False,
) -> RankBoxes:
    """The output of an operation on a field follows its input, unless the shape changes."""
    if not isinstance(job, Problem | OnField):
        if input_slices is not None or output_slices is not None:
            raise TypeError("the estimate of a pipeline takes no slices")
        return RankBoxes(transposed=transposed)
    inputs, outputs, _ = job.outline()
    first = bounds_of("input_slices", input_slices, inputs[0].shape)
    second = bounds_of("output_slices", output_slices, outputs[0].shape) if outputs else None
    follows = isinstance(job, OnField) and outputs and outputs[0].shape == inputs[0].shape
    return RankBoxes(first, first if follows and second is None else second, transposed)


def on_field(
    request: Request,
    shape: Integers,
    dtype: DType,
    input_slices: Sequence[slice] | None,
    output_slices: Sequence[slice] | None = None,
) -> Describe:
    def describe(backend: str) -> tuple[Job, RankBoxes]:
        job = request.job_to_keep(shape, dtype, backend)
        return job, boxes_of(job, input_slices, output_slices)

    return describe


def bounds_of(name: str, slices: Sequence[slice] | None, shape: Shape) -> tuple[Shape, Shape] | None:
    """As NumPy reads them: axes that are left out are whole."""
    if slices is None:
        return None
    listed = [slices] if isinstance(slices, slice) else slices
    if not isinstance(listed, Sequence) or not all(isinstance(part, slice) for part in listed):
        raise TypeError(f"{name} must be a tuple of slices, not {slices!r}")
    if len(listed) > len(shape) or any(part.step not in (None, 1) for part in listed):
        raise ValueError(f"{name} is {slices}, but must have at most {len(shape)} slices, with a step of 1")
    ranges = [
        range(length)[listed[axis] if axis < len(listed) else slice(None)]
        for axis, length in enumerate(shape)
    ]
    return tuple(part.start for part in ranges), tuple(part.start + len(part) for part in ranges)


def slices_of(part: Part) -> Slices:
    return tuple(slice(begin, begin + length) for begin, length in zip(part.begin, part.shape, strict=True))


class Collective(_plans.Reusable):
    """Making one and calling it are collective. A rank's parts are in memory."""

    _adopt = staticmethod(loaded)
    _takes_whole_arrays = False
    _converts_tiles = False

    def __init__(self, comm: MPI.Intracomm, context: Context | None, describe: Describe) -> None:
        check_communicator(comm)
        self._comm = comm
        if not _vote(comm, context is not None):
            default = shared_context(comm, {})
            context = default if context is None else context

        def described() -> tuple[Runner, Job, RankBoxes]:
            if not isinstance(context, Context):
                raise TypeError(f"context must be a bigfft.Context, not {type(context).__name__}")
            self._context = context
            return context._runner, *describe(context.backend)

        runner, job, self._boxes = together(comm, described)
        _plans.Reusable.__init__(self, runner, job, Placement())

    def _new_plan(self, placement: Placement) -> _native.Plan:
        task = together(self._comm, lambda: self._job.task(placement))
        with self._runner.turn():
            return _native.plan_across(self._runner.native, self._comm.py2f(), task, self._boxes)

    def _run(
        self, inputs: Sequence[Any], outs: Sequence[Any], progress: Progress | None
    ) -> tuple[list[Any], Results]:
        # One vote tells whether all ranks' arguments are good, and which of the plans suit them all.
        try:
            outputs, sources, targets = self._arguments(inputs, outs)
            if any(view.store for view in targets):
                raise TypeError("across ranks, out must be this rank's part in memory")
        except BaseException as error:
            _vote(self._comm, 0)
            _raise_first(self._comm, error)
        placement = Placement(*placement_of(self._job, sources, targets)[:2])
        suitable = sum(1 << number for number, (planned, _) in enumerate(self._plans) if planned == placement)
        common = _vote(self._comm, _ALL_IS_WELL | suitable)
        if not common:
            _raise_first(self._comm, None)
        number = (common - _ALL_IS_WELL).bit_length() - 1
        plan = self._plans[number][1] if number >= 0 else self._keep(placement)
        if isinstance(self._job, Program):
            plan = together(self._comm, functools.partial(self._with_numbers, plan, inputs))
        addresses = [view.address for view in sources], [view.address for view in targets]
        with self._runner.turn():
            try:
                results, messages = plan.execute(*addresses, progress)
            except BaseException as error:
                # The library fails on all ranks, but a function's exception stays on its own.
                from_function = error.__traceback__ is not None and error.__traceback__.tb_next is not None
                if _vote(self._comm, not from_function):
                    raise
                _raise_first(self._comm, error if from_function else None)
        pass_on(messages)
        return outputs, results


class Sliced(Collective):
    @property
    def input_slices(self) -> Slices:
        """This rank's part of the global input."""
        return slices_of(self._inputs[0])

    @property
    def output_slices(self) -> Slices:
        """This rank's part of the global output."""
        return slices_of(self._outputs[0])
