"""Plans that the caller keeps, and executes on arrays of any layout."""

from collections.abc import Callable, Sequence
from typing import Any, Self, cast

import numpy as np

from . import _native
from ._arrays import adopt, holds_integers, outputs_for, sources_for, working_type
from ._catalogue import OPERATIONS
from ._jobs import Job, Kernel, LinearJob, OnField, Placement, Problem, Progress, Shape
from ._linear import Linear, Tracked, tracked
from ._packages import labels_of, tracker_of, uncompiled
from ._results import Report
from ._runner import KEPT_PLANS, Runner, execute, placement_of, with_room
from ._spellings import SET_BY_PLANS, Results
from ._views import View, view_of
from ._warnings import warn_unless_finite

Label = Callable[[Any], Any]
"""Makes a DataArray of a result."""


def returned(job: OnField, out: Any, outputs: list[Any], results: Results, label: Label | None) -> Any:
    """What a call of an operation gives: its array, its results, or both."""
    warn_unless_finite(job, outputs, results)
    array = out
    if out is None and outputs:
        array = label(outputs[0]) if label else outputs[0]
    if not results:
        return array
    kind = OPERATIONS[job.operation].spelling.results
    found = results if kind is None else kind.of(results)
    return (array, found) if outputs else found


class Reusable:
    """A job whose memory is reserved. Arrays that lie otherwise than planned are planned at first use."""

    _adopt = staticmethod(adopt)
    _takes_whole_arrays = True
    """A rank's part has no labels or gradient of its own."""
    _converts_tiles = True
    """Whether an input of another type can be converted tile by tile."""
    _keeps_order = True
    """Whether a new output has its axes in the order of the first input's."""

    def __init__(self, runner: Runner, job: Job, planned: Placement) -> None:
        self._runner, self._job, self._planned = runner, job, planned
        first = self._new_plan(planned)
        self._report, self._inputs, self._outputs = first.report(), first.inputs(), first.outputs()
        spelt_out = planned._replace(
            inputs=tuple((part.strides, None) for part in self._inputs),
            outputs=tuple((part.strides, None) for part in self._outputs),
        )
        self._plans = [(spelt_out, first)]
        self._describe_arrays()

    def _describe_arrays(self) -> None:
        """Sets the names that errors give them, and whether work on the GPU must be waited for."""
        alone, count = len(self._inputs) == 1 and not isinstance(self, PipelinePlan), len(self._outputs)
        self._names = ["the array" if alone else f"input {n + 1}" for n in range(len(self._inputs))]
        self._out_names = ["out" if count == 1 else f"output {n + 1}" for n in range(count)]
        self._must_wait = isinstance(self._job, OnField) and self._job.outline().must_wait

    def _converts(self, view: View, dtype: str) -> bool:
        return holds_integers(view.dtype) or working_type(view.dtype) == dtype

    def _with_numbers(self, plan: _native.Plan, inputs: Sequence[Any]) -> _native.Plan:
        """Only a program has any."""
        return plan

    @property
    def report(self) -> Report:
        return self._report

    def _new_plan(self, placement: Placement) -> _native.Plan:
        with self._runner.turn():
            return self._runner.new_plan(self._job, placement)

    def _keep(self, placement: Placement) -> _native.Plan:
        plan = with_room(lambda: self._new_plan(placement), self._plans.clear)
        self._plans = [*self._plans[1 - KEPT_PLANS :], (placement, plan)]
        return plan

    def _run(
        self, inputs: Sequence[Any], outs: Sequence[Any], progress: Progress | None
    ) -> tuple[list[Any], Results]:
        """Returns the outputs, as adopted."""
        outputs, sources, targets = self._arguments(inputs, outs)
        placement = placement_of(self._job, sources, targets)
        with self._runner.turn():
            known = [plan for planned, plan in self._plans if planned == placement]
            plan = self._with_numbers(known[0] if known else self._keep(placement), inputs)
            return outputs, execute(plan, sources, targets, progress, self._must_wait)

    def _arguments(
        self, inputs: Sequence[Any], outs: Sequence[Any]
    ) -> tuple[list[Any], list[View], list[View]]:
        if len(inputs) != len(self._inputs):
            raise TypeError(f"the plan has {len(self._inputs)} inputs, but got {len(inputs)}")
        if len(outs) != len(self._outputs):
            raise ValueError(f"the plan has {len(self._outputs)} outputs, but out has {len(outs)}")
        arrays, views = [], []
        for number, part in enumerate(self._inputs):
            name = self._names[number]
            arrays.append(array := self._adopt(inputs[number], name))
            views.append(view := view_of(array))
            if view.dtype != part.dtype and not self._converts(view, part.dtype):
                raise TypeError(f"{name} is of {view.dtype}, but the plan takes {part.dtype}")
            if view.shape != part.shape:
                raise ValueError(f"{name} has the shape {view.shape}, but the plan takes {part.shape}")
        guides = views if self._keeps_order else []
        outputs, targets = outputs_for(arrays, guides, self._outputs, outs, self._out_names)
        self._runner.check_reach(*views, *targets)
        budget = self._runner.options.host_memory
        sources = sources_for(arrays, views, self._inputs, outputs, targets, budget, self._converts_tiles)
        return outputs, sources, targets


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

    def _run_tracked(self, arrays: Tracked, job: LinearJob, out: Any, progress: Progress | None) -> Any:
        def own_runner(*views: View) -> Runner:
            self._runner.check_reach(*views)
            return self._runner

        view = view_of(arrays.stand_ins()[0])
        if not self._converts(view, self._inputs[0].dtype):
            raise TypeError(f"the array is of {view.dtype}, but the plan takes {self._inputs[0].dtype}")
        return arrays.run(Linear(job, own_runner, progress), out)

    def _labels(self, a: Any) -> Any:
        """None for an array of another shape too, which the run refuses."""
        return (
            labels_of(a) if self._takes_whole_arrays and getattr(a, "shape", ()) == self.input_shape else None
        )


class Plan(OneToOne):
    """A transform whose memory is reserved. `Context.plan` makes one."""

    _job: Problem

    @uncompiled
    def __call__(self, a: Any, out: Any = None, *, progress: Progress | None = None) -> Any:
        """Returns `out`. Arrays that are not dense in C order are planned at first use."""
        if self._takes_whole_arrays and (arrays := tracked(a, {})):
            return self._run_tracked(arrays, self._job, out, progress)
        if out is None and (labels := self._labels(a)):
            label = labels.after(self._job, self.output_shape)
            return label(self._run([a], [None], progress)[0][0])
        (output,), _ = self._run([a], [out], progress)
        return output if out is None else out

    def inverted(self) -> Self:
        """The plan from this one's output back to its input, in the same context."""
        return type(self)(self._runner, self._job._replace(inverse=not self._job.inverse), self._planned)


class FieldPlan(OneToOne):
    """The base of each operation's plan."""

    _job: OnField

    @uncompiled
    def _call(self, a: Any, fields: dict[str, Any], out: Any, progress: Progress | None) -> Any:
        job, inputs, label = self._job, [a], None
        if self._takes_whole_arrays and tracker_of(a):
            kernels = {one.parameter: _copied_values(one) for one in job.kernels}
            bare = job._replace(
                texts=tuple(pair for pair in job.texts if pair[0] not in SET_BY_PLANS),
                kernels=tuple(one._replace(values=0) for one in job.kernels),
            )
            return self._run_tracked(cast(Tracked, tracked(a, kernels)), bare, out, progress)
        if labels := self._labels(a):
            fields = {name: labels.beside(field, name, job.axes) for name, field in fields.items()}
            label = labels.after(job, self.output_shape) if self._outputs else None
        if fields and OPERATIONS[job.operation].spelling.pairs_with_itself:
            inputs += [a if field is None else field for field in fields.values()]
        elif fields:
            inputs += [field for field in fields.values() if field is not None]
            if len(inputs) == len(self._inputs) and any(fields[name] is None for name in job.fields):
                raise TypeError("the plan was made for other arrays than these")
        outputs, results = self._run(inputs, [out] * len(self._outputs), progress)
        return returned(job, out, outputs, results, label)


def _copied_values(kernel: Kernel) -> Any:
    return np.frombuffer(cast(bytes, kernel.values), kernel.dtype).reshape(kernel.shape)


class PipelinePlan(Reusable):
    """A pipeline whose memory is reserved, with the steps that it had when `Context.plan` made this."""

    def __call__(self, *inputs: Any, out: Any = None, progress: Progress | None = None) -> tuple[Any, ...]:
        """Returns all the outputs. `out` has an array, or None, for each; it may have some of the inputs."""
        if out is None:
            return tuple(self._run(inputs, [None] * len(self._outputs), progress)[0])
        outs = out if isinstance(out, list | tuple) else [out]
        outputs, _ = self._run(inputs, outs, progress)
        return tuple([outputs[n] if given is None else given for n, given in enumerate(outs)])
