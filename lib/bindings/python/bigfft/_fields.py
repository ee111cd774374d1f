"""The job of an operation on a field, whose default axes are the command's, not NumPy's."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._arguments import (
    DType,
    Integers,
    Spacing,
    complex_of,
    integers,
    is_complex,
    real_of,
    some_axes_of,
    spacing_of,
    type_of,
    whole_axes_of,
)
from ._arrays import loaded, with_copy, working_type
from ._catalogue import Operation
from ._jobs import Kernel, OnField, Shape
from ._operator import operator_of
from ._spellings import SET_BY_PLANS
from ._texts import text_of
from ._views import View, view_of


class Request(NamedTuple):
    """An operation with the caller's arguments. `given` has each parameter's value, or None."""

    operation: Operation
    given: dict[str, Any]
    axes: Any
    spacing: Spacing | str | None = None

    def kernels(self) -> dict[str, Any]:
        names = [kernel.name for kernel in self.operation.kernels if self.given[kernel.name] is not None]
        return {name: loaded(self.given[name], name) for name in names}

    def job(self, shape: Shape, dtype: str, kernels: dict[str, Any]) -> OnField:
        """Without the kernels' values or a function, which the shapes of its arrays do not depend on."""
        values: list[tuple[str, Any]] = []
        is_plain = _is_plain(self.axes) and _is_plain(self.spacing)
        for name, value in self.given.items():
            if value is None:
                continue
            if name in kernels:
                value = _kernel_of(name, view_of(kernels[name]), dtype)
            elif self.operation.parameters[name].kind in ("field", "function"):
                value = True
            elif not _is_plain(value):
                is_plain = False
            values.append((name, value))
        make = _recent_job if is_plain else _job
        return make(self.operation, tuple(values), shape, dtype, self.axes, self.spacing)

    def job_to_keep(self, shape: Integers, dtype: DType, backend: str) -> OnField:
        """With a copy of each kernel as it is now, since arrays of another layout will need it again."""
        kernels = self.kernels()
        job = self.job(integers(shape), type_of(dtype), kernels)
        flags = [(name, "true") for name in self.operation.parameters if name in SET_BY_PLANS]
        return job._replace(
            texts=(*job.texts, *flags),
            kernels=tuple(with_copy(kernel, kernels[kernel.parameter]) for kernel in job.kernels),
            on_tile=operator_of(self.given["function"], backend) if "function" in self.given else None,
        )


def _job(
    operation: Operation,
    values: tuple[tuple[str, Any], ...],
    shape: Shape,
    dtype: str,
    axes: Integers | None,
    spacing: Spacing | str | None,
) -> OnField:
    given, parameters = dict(values), operation.parameters

    def of_kind(*kinds: str) -> list[str]:
        return [name for name in given if parameters[name].kind in kinds]

    arrays = of_kind("field", "kernel", "function", "axes")
    texts = {name: text_of(operation, name, given[name]) for name in given if name not in arrays}
    kernels = tuple(given[name] for name in of_kind("kernel"))
    steps = spacing_of(1.0 if spacing is None else spacing)
    if axes is None:
        shapes = [*(integers(given[name]) for name in of_kind("integers")), *(one.shape for one in kernels)]
        listed = _default_axes(shape, shapes)
        if texts.get("along", "").lstrip("-").isdigit():
            listed = tuple(axis for axis in listed if axis != int(texts["along"]) % len(shape)) or listed
        steps = tuple(steps[axis] for axis in listed) if len(steps) == len(shape) else steps
    else:
        listed = some_axes_of(axes, len(shape))
    whole_axes: Shape = ()
    if "whole_axes" in parameters:  # A function sees which axis is halved, so their order stays.
        whole_axes = whole_axes_of(given.get("whole_axes"), shape, listed)
    else:
        # The library would read a list for all of the array's axes in their order, not in that of `axes`.
        for name in texts:
            if parameters[name].per_axis:
                texts[name] = ",".join(_ascending(texts[name].split(","), listed))
        steps, listed = _ascending(steps, listed), tuple(sorted(listed))
    pairs = tuple((name, text) for name, text in texts.items() if text)
    return OnField(
        operation.name, pairs, tuple(of_kind("field")), kernels, shape, dtype, listed, steps, whole_axes
    )


_recent_job: Callable[..., OnField] = functools.lru_cache(256)(_job)
_PLAIN_TYPES = {type(None), bool, int, float, str}


def _is_plain(value: object) -> bool:
    """Whether it cannot change, and so may key a cache."""
    return type(value) in _PLAIN_TYPES or (type(value) is tuple and _PLAIN_TYPES.issuperset(map(type, value)))


def _kernel_of(parameter: str, view: View, field_type: str) -> Kernel:
    """The kernel's own precision does not matter."""
    dtype = complex_of(field_type) if is_complex(working_type(view.dtype)) else real_of(field_type)
    return Kernel(parameter, view.shape, dtype)


def _default_axes(shape: Shape, others: Sequence[Shape]) -> Shape:
    """Those longer than 1, here or in a kernel or new shape that has them all; or else the last."""
    if not shape:
        raise ValueError("there is no axis to transform")
    longest = map(max, shape, shape, *(other for other in others if len(other) == len(shape)))
    return tuple([axis for axis, length in enumerate(longest) if length != 1]) or (len(shape) - 1,)


def _ascending(values: Sequence[Any], axes: Shape) -> tuple[Any, ...]:
    """Values that follow `axes`, in the order of the sorted axes."""
    if len(values) != len(axes):
        return tuple(values)
    return tuple(value for _, value in sorted(zip(axes, values, strict=True)))
