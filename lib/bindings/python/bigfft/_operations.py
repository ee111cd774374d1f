"""One call of an operation on arrays, whose default precision is the command's, not NumPy's."""

import functools
from typing import Any

import numpy as np

from ._arguments import TYPES, complex_of, is_complex, real_of
from ._arrays import adopt, adopt_out, dense, field_type, outputs_for, sources_for, to_host
from ._context import Settings, runner_for
from ._fields import Request, with_copy
from ._jobs import Kernel, OnField
from ._operator import operator_of
from ._plans import returned
from ._views import View, shared_streams, view_of

_outline = functools.lru_cache(256)(OnField.outline)


def run(request: Request, a: Any, out: Any, settings: Settings) -> Any:
    operation, given = request.operation, request.given
    inputs = [adopt(a)]
    for field in operation.fields:
        if given[field.name] is not None:
            inputs.append(adopt(given[field.name], operation.keyword(field.name, "arrays")))
    views, kernels = list(map(view_of, inputs)), request.kernels()
    job = request.job(views[0].shape, _type_for(views, out), kernels)
    outline = _outline(job)
    outputs, targets = outputs_for(inputs, views, outline.outputs, [out])
    every = views + targets
    if "function" in given and settings.get("context") is None and all(view.gpu is None for view in every):
        settings["backend"] = "cpu" if settings.get("backend", "auto") == "auto" else settings["backend"]
    runner = runner_for(settings, *every)
    if "function" in given:
        job = job._replace(on_tile=operator_of(given["function"], runner.backend))
    weights: list[View] = []
    if kernels:
        job, weights = _with_kernels(request, job, kernels, every)
    sources = sources_for(inputs, views, outline.inputs, outputs, targets)
    results = runner.run(job, sources, targets, settings.get("progress"), outline.must_wait, weights)
    return returned(job, out, outputs, results)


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


def _with_kernels(
    request: Request, job: OnField, arrays: dict[str, Any], views: list[View]
) -> tuple[OnField, list[View]]:
    """Also returns the views that the job reads while it runs. The last of `views` is the output's."""
    kernels, weights = [], []
    for kernel in job.kernels:
        array = arrays[kernel.parameter]
        if request.operation.parameters[kernel.parameter].read_once:
            kernels.append(with_copy(kernel, array))
            continue
        taps = view_of(array)
        stays_on_gpu = taps.gpu == views[-1].gpu and shared_streams((*views, taps)) is not None
        weights.append(
            dense(array if stays_on_gpu else to_host(array, kernel.dtype), kernel.dtype, views[-1])
        )
        kernels.append(Kernel(kernel.parameter, kernel.shape, kernel.dtype, weights[-1].address))
    return job._replace(kernels=tuple(kernels)), weights
