"""One call of an operation on arrays, whose default precision is the command's, not NumPy's."""

import functools
from typing import Any

import numpy as np

from ._arguments import TYPES, complex_of, is_complex, real_of
from ._arrays import adopt, adopt_out, field_type, outputs_for, sources_for, with_weights
from ._context import Settings, linear_job, runner_for
from ._fields import Request
from ._jobs import OnField
from ._linear import tracked
from ._operator import operator_of
from ._packages import labels_of, uncompiled
from ._plans import returned
from ._views import View, view_of

_outline = functools.lru_cache(256)(OnField.outline)


@uncompiled
def run(request: Request, a: Any, out: Any, settings: Settings) -> Any:
    if labels := labels_of(a):
        request, a = labels.for_operation(request), a.variable
    operation, given = request.operation, request.given
    kernels = {one.name: given[one.name] for one in operation.kernels if given[one.name] is not None}
    if arrays := tracked(a, kernels):
        if labels:
            raise TypeError("a DataArray cannot carry a gradient: pass its `.data`")
        field, *stand_ins = arrays.stand_ins()
        job = request.job(field.shape, field.dtype.name, dict(zip(kernels, stand_ins, strict=True)))
        return arrays.run(linear_job(job, settings), out)
    inputs = [adopt(a)]
    for field in operation.fields:
        if given[field.name] is not None:
            inputs.append(adopt(given[field.name], operation.keyword(field.name, "arrays")))
    views, kernels = list(map(view_of, inputs)), request.kernels()
    job = request.job(views[0].shape, _type_for(views, out), kernels)
    outline = _outline(job)
    label = labels.after(job, outline.outputs[0].shape) if labels and outline.outputs else None
    outputs, targets = outputs_for(inputs, views, outline.outputs, [out])
    every = views + targets
    if "function" in given and settings.get("context") is None and all(view.gpu is None for view in every):
        settings["backend"] = "cpu" if settings.get("backend", "auto") == "auto" else settings["backend"]
    runner = runner_for(settings, *every)
    if "function" in given:
        job = job._replace(on_tile=operator_of(given["function"], runner.backend))
    weights: list[View] = []
    if kernels:
        job, weights = with_weights(job, [kernels[one.parameter] for one in job.kernels], every)
    sources = sources_for(inputs, views, outline.inputs, outputs, targets, runner.options.host_memory)
    results = runner.run(job, sources, targets, settings.get("progress"), outline.must_wait, weights)
    return returned(job, out, outputs, results, label)


def _type_for(views: list[View], out: Any) -> str:
    """One that holds all the fields, in the precision of `out`."""
    dtype = field_type(views[0].dtype)
    for view in views[1:]:
        if view.shape != views[0].shape:
            raise ValueError(f"the arrays need one shape, but have {views[0].shape} and {view.shape}")
        dtype = np.promote_types(dtype, field_type(view.dtype)).name
    if out is not None and (wanted := view_of(adopt_out(out), writable=True).dtype) in TYPES:
        return complex_of(wanted) if is_complex(dtype) else real_of(wanted)
    return dtype
