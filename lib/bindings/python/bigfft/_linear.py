"""A job whose arrays a framework differentiates: PyTorch or JAX. Neither is imported until one shows up."""

import functools
import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._adjoints import check_has_adjoint
from ._arguments import type_name
from ._arrays import adopt, field_type, loaded, outputs_for, sources_for, with_weights
from ._jobs import LinearJob, OnField, Progress
from ._packages import tracker_of
from ._results import Outline, Part
from ._runner import Runner, execute, placement_of
from ._views import View, view_of
from ._warnings import warn_unless_finite


@functools.lru_cache(256)
def _outline(job: LinearJob) -> Outline:
    return job.outline()


@dataclass(frozen=True, eq=False)
class Linear:
    """Its arrays are the field and any kernel."""

    job: LinearJob
    choose_runner: Callable[..., Runner]
    """Gets the arrays' views."""
    progress: Progress | None = None

    @property
    def result(self) -> Part:
        return _outline(self.job).outputs[0]

    def compute(self, field: Any, *kernels: Any) -> Any:
        """On arrays that the framework does not track."""
        job, outline, inputs = self.job, _outline(self.job), [adopt(field)]
        views = [view_of(inputs[0])]
        outputs, targets = outputs_for(inputs, views, outline.outputs, [None])
        runner = self.choose_runner(*views, *targets)
        weights: list[View] = []
        if isinstance(job, OnField):
            job, weights = with_weights(job, list(map(loaded, kernels)), views + targets)
        sources = sources_for(inputs, views, outline.inputs, outputs, targets, runner.options.host_memory)
        with runner.turn():
            plan = runner.plan(job, placement_of(job, sources, targets))
            execute(plan, sources, targets, self.progress, outline.must_wait, weights)
        if isinstance(job, OnField):
            warn_unless_finite(job, outputs, {})
        return outputs[0]


def _framework_named(name: str) -> Any:
    return importlib.import_module(f"._{name}", __package__)


class Tracked:
    """The arrays of one call, of which a framework tracks some."""

    def __init__(self, framework: str, arrays: list[Any]) -> None:
        self._framework = _framework_named(framework)
        self._arrays = [self._framework.adopted(array) for array in arrays]

    def stand_ins(self) -> list[Any]:
        """Of their shapes and precisions, to describe the job by. They take no memory."""
        types = (np.dtype(field_type(type_name(array.dtype))) for array in self._arrays)
        return [
            np.broadcast_to(dtype.type(0), one.shape) for one, dtype in zip(self._arrays, types, strict=True)
        ]

    def run(self, linear: Linear, out: Any) -> Any:
        if out is not None:
            raise ValueError("out cannot carry a gradient: leave it out, and take the result")
        check_has_adjoint(linear.job)
        given, wanted = tuple(self._arrays[0].shape), _outline(linear.job).inputs[0].shape
        if given != wanted:
            raise ValueError(f"the array has the shape {given}, but the plan takes {wanted}")
        return self._framework.run(linear, *self._arrays)


def tracked(field: Any, kernels: Mapping[str, Any]) -> Tracked | None:
    arrays = [field, *kernels.values()]
    for array in arrays:
        if framework := tracker_of(array):
            return Tracked(framework, arrays)
    return None
