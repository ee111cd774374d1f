"""NumPy's n-dimensional transforms."""

from dataclasses import replace
from typing import Any, Unpack

from ._arguments import Integers, Norm, axes_of, complex_of, integers, is_complex, norm_of, real_of
from ._arrays import (
    adopt,
    can_assign,
    empty_like,
    is_readable,
    output_for,
    padded_rows,
    readable,
    working_type,
    zero_padded,
)
from ._context import Settings, runner_for
from ._jobs import Shape
from ._stage import MAX_AXES, Stage, in_parts
from ._views import View, view_of


def fftn(
    a: Any,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.fftn`, within the budgets. `out` may be `a`."""
    return transform(a, s, axes, norm, out, settings, real=False, inverse=False)


def ifftn(
    a: Any,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.ifftn`, within the budgets. `out` may be `a`."""
    return transform(a, s, axes, norm, out, settings, real=False, inverse=True)


def rfftn(
    a: Any,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.rfftn`, within the budgets."""
    return transform(a, s, axes, norm, out, settings, real=True, inverse=False)


def irfftn(
    a: Any,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.irfftn`, within the budgets. `a` is left unchanged."""
    return transform(a, s, axes, norm, out, settings, real=True, inverse=True)


def transform(
    a: Any,
    s: Integers | None,
    axes: Integers | None,
    norm: Norm,
    out: Any,
    settings: Settings,
    *,
    real: bool,
    inverse: bool,
) -> Any:
    a = adopt(a)
    given = view_of(a)
    dtype = working_type(given)
    if real and not inverse and is_complex(dtype):
        raise TypeError(f"rfftn takes a real array, not one of {given.dtype}: use fftn")
    stages = _stages(_steps(given.shape, s, axes, real, inverse), real, inverse, norm_of(norm))
    shapes = _shapes(given.shape, stages)
    spectrum_type = complex_of(dtype)
    out, result = output_for(a, given, shapes[-1], real_of(dtype) if real and inverse else spectrum_type, out)
    runner = runner_for(settings, given, result)
    if 0 in given.shape:
        out[...] = 0
        return out

    input_type = dtype if real and not inverse else spectrum_type
    source = given
    if not is_readable(given, input_type):
        source = _converted(a, input_type, stages, out)
        shapes = _shapes(source.shape, stages)
    if not stages:  # A transform of length 1 copies.
        Stage((0,), (1,), False, inverse, "backward").run(runner, _lifted(source), _lifted(result), None)
    reports = in_parts(settings.get("progress"), len(stages))
    for number, stage in enumerate(stages, 1):
        # What has the result's shape from then on is kept in the result's memory.
        settled = all(later == result.shape for later in shapes[number:])
        if number == len(stages) or (settled and result.dtype == spectrum_type):
            target = result
        elif number > 1 and source.shape == shapes[number]:
            target = source
        else:
            target = view_of(empty_like(a, shapes[number], spectrum_type, given.order()))
        stage.run(runner, source, target, next(reports))
        source = target
    return out


def _shapes(shape: Shape, stages: list[Stage]) -> list[Shape]:
    """The input's, then that after each stage."""
    shapes = [shape]
    for stage in stages:
        shapes.append(stage.output_shape(shapes[-1]))
    return shapes


def _converted(a: Any, dtype: str, stages: list[Stage], out: Any) -> View:
    """As much of `a` as the stages read, converted: within `out` if they can all run in place there."""
    a = _cropped(a, stages)
    axes = [axis for stage in stages for axis in stage.axes]
    room = out if can_assign(a, out) and len(set(axes)) == len(axes) else None
    if room is not None and (halving := next((stage for stage in stages if stage.real), None)):
        room = None if halving.inverse else padded_rows(out, halving.axes[-1], halving.lengths[-1])
    return readable(a, view_of(a), dtype) if room is None else zero_padded(a, room)


def _cropped(a: Any, stages: list[Stage]) -> Any:
    stops: dict[int, int] = {}
    for stage in stages:
        for axis, length in zip(stage.axes, stage.lengths, strict=True):
            halved = stage.real and stage.inverse and axis == stage.axes[-1]
            stops.setdefault(axis, length // 2 + 1 if halved else length)
    return a[(*(slice(stops.get(axis)) for axis in range(a.ndim)), ...)]


def _lifted(view: View) -> View:
    return replace(view, shape=(1, *view.shape), byte_strides=(0, *view.byte_strides))


def _steps(
    shape: Shape, s: Integers | None, axes: Integers | None, real: bool, inverse: bool
) -> list[tuple[int, int]]:
    """Each axis with its length, in the order in which NumPy transforms them."""
    if s is None:
        listed = axes_of(axes, len(shape))
        lengths = [shape[axis] for axis in listed]
        if real and inverse and lengths:
            lengths[-1] = 2 * (lengths[-1] - 1)
    else:
        lengths = list(integers(s))
        listed = axes_of(range(-len(lengths), 0) if axes is None else axes, len(shape))
        if len(lengths) != len(listed):
            raise ValueError(f"s has {len(lengths)} lengths, but there are {len(listed)} axes")
        lengths = [
            shape[axis] if length == -1 else length for axis, length in zip(listed, lengths, strict=True)
        ]
    if real and not listed:
        raise ValueError("a real transform needs at least one axis")
    if min(lengths, default=1) < 1:
        raise ValueError(f"the transform has the lengths {tuple(lengths)}, but each must be at least 1")
    steps = list(zip(listed, lengths, strict=True))
    return steps if real and inverse else steps[::-1]


def _stages(steps: list[tuple[int, int]], real: bool, inverse: bool, norm: str) -> list[Stage]:
    """As few of the library's transforms as take these steps."""
    groups: list[dict[int, int]] = []
    for axis, length in steps:
        if not groups or len(groups[-1]) == MAX_AXES or axis in groups[-1]:
            groups.append({})
        groups[-1][axis] = length
    stages = []
    for group in groups:
        halves = real and group is groups[-1 if inverse else 0]
        # A forward transform starts with the axis that is halved, which a stage lists last.
        listed = tuple(group if real and inverse else reversed(group))
        stages.append(Stage(listed, tuple(group[axis] for axis in listed), halves, inverse, norm))
    return stages
