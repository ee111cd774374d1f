"""The job of an operation on a field, whose default axes are the command's, not NumPy's."""

from collections.abc import Sequence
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
from ._arrays import loaded, to_host, working_type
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
    axes: Integers | None
    spacing: Spacing = 1.0

    def kernels(self) -> list[Any]:
        values = [self.given[kernel.name] for kernel in self.operation.kernels]
        return [None if value is None else loaded(value) for value in values]

    def job(self, shape: Shape, dtype: str, kernels: Sequence[Any]) -> OnField:
        """Without the kernels' values or a function, which the shapes of its arrays do not depend on."""
        operation, parameters = self.operation, self.operation.parameters
        texts, fields = {}, []
        for name, value in self.given.items():
            kind = parameters[name].kind
            if value is None or kind in ("kernel", "function", "axes"):
                continue
            if kind == "field":
                fields.append(name)
            elif text := text_of(operation, name, value):
                texts[name] = text
        described = [
            _kernel_of(parameter.name, view_of(kernel), dtype)
            for parameter, kernel in zip(operation.kernels, kernels, strict=True)
            if kernel is not None
        ]
        spacing = spacing_of(self.spacing)
        whole_axes: Shape = ()
        if self.axes is None:
            lengths = [integers(self.given[name]) for name in texts if parameters[name].kind == "integers"]
            axes = _default_axes(shape, [*lengths, *(kernel.shape for kernel in described)])
            spacing = tuple([spacing[axis] for axis in axes]) if len(spacing) == len(shape) else spacing
        else:
            axes = some_axes_of(self.axes, len(shape))
        if "whole_axes" in self.given:
            whole_axes = whole_axes_of(self.given["whole_axes"], shape, axes)
        elif self.axes is not None and list(axes) != sorted(axes):
            # The library would read a list for all of the array's axes in their order, not in that of `axes`.
            for name in texts:
                if parameters[name].per_axis:
                    texts[name] = ",".join(_ascending(texts[name].split(","), axes))
            spacing, axes = _ascending(spacing, axes), tuple(sorted(axes))
        return OnField(
            operation.name,
            tuple(texts.items()),
            tuple(fields),
            tuple(described),
            shape,
            dtype,
            axes,
            spacing,
            whole_axes,
        )

    def job_to_keep(self, shape: Integers, dtype: DType, backend: str) -> OnField:
        """With a copy of each kernel as it is now, since arrays of another layout will need it again."""
        kernels = self.kernels()
        job = self.job(integers(shape), type_of(dtype), kernels)
        flags = [(name, "true") for name in self.operation.parameters if name in SET_BY_PLANS]
        return job._replace(
            texts=(*job.texts, *flags),
            kernels=tuple(map(with_copy, job.kernels, (kernel for kernel in kernels if kernel is not None))),
            on_tile=operator_of(self.given["function"], backend) if "function" in self.given else None,
        )


def with_copy(kernel: Kernel, array: Any) -> Kernel:
    return kernel._replace(values=to_host(array, kernel.dtype).tobytes())


def _kernel_of(parameter: str, view: View, field_type: str) -> Kernel:
    """The kernel's own precision does not matter."""
    dtype = complex_of(field_type) if is_complex(working_type(view)) else real_of(field_type)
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
