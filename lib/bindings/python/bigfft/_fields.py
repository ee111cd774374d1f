"""Fields and kernels of fused operations, whose default axes are the command's, not NumPy's."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, SupportsFloat, SupportsIndex

from ._arguments import (
    Boundary,
    DType,
    Flag,
    Integers,
    Spacing,
    axes_of,
    complex_of,
    integers,
    is_complex,
    optional_float,
    real_of,
    some_axes_of,
    spacing_of,
    type_of,
    whole_axes_of,
)
from ._arrays import adopt, to_host, working_type
from ._jobs import Convolution, Field, Fused, Resampling, Shape, Spectrum
from ._views import View, view_of


def field_of(
    shape: Shape,
    dtype: str,
    axes: Integers | None,
    spacing: Spacing = 1.0,
    kernel: Shape = (),
    whole_axes: Integers | None = (),
) -> Field:
    listed = some_axes_of(_default_axes(shape, kernel) if axes is None else axes, len(shape))
    steps = spacing_of(spacing)
    if axes is None and len(steps) == len(shape):
        steps = tuple(steps[axis] for axis in listed)
    return Field(shape, dtype, listed, steps, whole_axes=whole_axes_of(whole_axes, shape, listed))


def _default_axes(shape: Shape, kernel: Shape) -> Sequence[int]:
    """Those longer than 1, here or in a kernel that has them all; or else the last."""
    taps = kernel if len(kernel) == len(shape) else shape
    axes = range(len(shape))
    return [axis for axis in axes if shape[axis] != 1 or taps[axis] != 1] or axes[-1:]


def spectrum_of(
    field: Field,
    bins: SupportsIndex | None,
    window: str | None,
    max_frequency: SupportsFloat | None,
    paired: Flag,
) -> Spectrum:
    shells = operator.index(bins or 0)
    return Spectrum(field, shells, window or "none", optional_float(max_frequency), bool(paired))


def resampling_of(field: Field, shape: Integers, axes: Integers | None, boundary: Boundary) -> Fused:
    """The field's default axes leave out those of length 1, which may grow here."""
    lengths, listed = integers(shape), axes_of(axes, len(field.shape))
    if len(lengths) != len(listed) or len(set(listed)) != len(listed) or min(lengths) < 1:
        raise ValueError(
            f"the new shape is {lengths}, but needs one positive length for each of the axes {listed}"
        )
    changed = dict(zip(listed, lengths, strict=True))
    result = tuple(changed.get(axis, length) for axis, length in enumerate(field.shape))
    return Fused(replace(field, axes=tuple(sorted({*field.axes, *listed}))), Resampling(result, boundary))


def result_shape(job: Fused) -> Shape:
    return job.operation.shape if isinstance(job.operation, Resampling) else job.field.shape


def kernel_type(kernel: View, field_type: str) -> str:
    """The kernel's own precision does not matter."""
    return complex_of(field_type) if is_complex(working_type(kernel)) else real_of(field_type)


def kept_convolution(
    shape: Integers, dtype: DType, kernel: Any, boundary: Boundary, axes: Integers | None
) -> Fused:
    """With a copy of the kernel as it is now, since arrays of another layout will need it again."""
    kernel = adopt(kernel)
    taps = view_of(kernel)
    field = field_of(integers(shape), type_of(dtype), axes, kernel=taps.shape)
    weights = view_of(to_host(kernel, kernel_type(taps, field.dtype)).copy())
    return Fused(field, Convolution(weights.address, weights.shape, weights.dtype, boundary, True, weights))
