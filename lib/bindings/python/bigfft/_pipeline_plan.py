"""Executing a pipeline on the caller's arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ._arrays import adopt, holds_integers, output_for, readable, working_type
from ._jobs import Progress
from ._pipeline import Pipeline, Port, job_of, ports_of
from ._results import Report
from ._runner import Runner
from ._views import View, dense_strides, view_of


class PipelinePlan:
    """A pipeline whose memory is reserved, with the steps that it had when `Context.plan` made this."""

    def __init__(self, runner: Runner, pipeline: Pipeline) -> None:
        self._runner, self._planner = runner, runner.new_planner()
        self._inputs, self._outputs = ports_of(pipeline)
        self._job = replace(
            job_of(pipeline, runner.backend),
            input_strides=tuple(dense_strides(port.shape) for port in self._inputs),
            output_strides=tuple(dense_strides(port.shape) for port in self._outputs),
        )
        with runner.turn():
            self._report: Report = self._planner(self._job).report()

    @property
    def report(self) -> Report:
        return self._report

    def __call__(self, *inputs: Any, out: Any = None, progress: Progress | None = None) -> tuple[Any, ...]:
        """Returns all the outputs. `out` has an array, or None, for each; it may have some of the inputs."""
        if len(inputs) != len(self._inputs):
            raise TypeError(f"the pipeline has {len(self._inputs)} inputs, but got {len(inputs)}")
        arrays = [adopt(array) for array in inputs]
        given = [_checked(array, port) for array, port in zip(arrays, self._inputs, strict=True)]
        results = [
            output_for(arrays[0], given[0], port.shape, port.dtype, array)
            for array, port in zip(self._listed(out), self._outputs, strict=True)
        ]
        targets = [target for _, target in results]
        self._runner.check_reach(*given, *targets)
        sources = [
            readable(array, view, port.dtype)
            for array, view, port in zip(arrays, given, self._inputs, strict=True)
        ]
        job = replace(
            self._job,
            input_strides=tuple(view.strides() for view in sources),
            output_strides=tuple(view.strides() for view in targets),
        )
        with self._runner.turn():
            self._planner(job).execute(
                [view.address for view in sources], [view.address for view in targets], progress
            )
        return tuple(array for array, _ in results)

    def _listed(self, out: Any) -> Sequence[Any]:
        listed = [None] * len(self._outputs) if out is None else out if isinstance(out, Sequence) else [out]
        if len(listed) != len(self._outputs):
            raise ValueError(f"the pipeline has {len(self._outputs)} outputs, but out has {len(listed)}")
        return listed


def _checked(array: Any, port: Port) -> View:
    view = view_of(array)
    if not holds_integers(view) and working_type(view) != port.dtype:
        raise TypeError(f"{port.name} is of {view.dtype}, but the plan takes {port.dtype}")
    if view.shape != port.shape:
        raise ValueError(f"{port.name} has the shape {view.shape}, but the plan takes {port.shape}")
    return view
