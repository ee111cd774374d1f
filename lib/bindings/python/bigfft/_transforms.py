"""NumPy's n-dimensional transforms, and SciPy's cosine and sine transforms."""

import functools
import operator
from dataclasses import dataclass
from typing import Any, SupportsIndex, Unpack

from ._arguments import (
    Axes,
    Flag,
    Integers,
    Norm,
    axes_of,
    complex_of,
    integers,
    is_complex,
    norm_of,
    real_of,
)
from ._arrays import (
    MAX_RANK,
    adopt,
    can_assign,
    converts_in_tiles,
    is_readable,
    output_for,
    readable,
    real_rows,
    sources_for,
    working_type,
    zero_padded,
)
from ._context import Settings, linear_job, runner_for
from ._jobs import Placement, Sequence, Shape
from ._linear import tracked
from ._packages import labels_of, uncompiled
from ._results import Part
from ._runner import execute, is_in_padded_rows
from ._sharing import check_maps
from ._views import Layout, View, view_of

__all__ = ["dctn", "dstn", "fftn", "idctn", "idstn", "ifftn", "irfftn", "rfftn"]


def fftn(
    a: Any,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.fftn`, within the budgets. `out` may be `a`."""
    return transform(a, s, axes, norm, out, settings, real=False, inverse=False)


def ifftn(
    a: Any,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.ifftn`, within the budgets. `out` may be `a`."""
    return transform(a, s, axes, norm, out, settings, real=False, inverse=True)


def rfftn(
    a: Any,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.rfftn`, within the budgets."""
    return transform(a, s, axes, norm, out, settings, real=True, inverse=False)


def irfftn(
    a: Any,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `numpy.fft.irfftn`, within the budgets. `a` is left unchanged."""
    return transform(a, s, axes, norm, out, settings, real=True, inverse=True)


def trig_keywords(family: str, type: SupportsIndex, orthogonalize: Flag | None) -> dict[str, Any]:
    number = operator.index(type)
    if not 1 <= number <= 4:
        raise ValueError(f"type is {number}, but must be 1, 2, 3 or 4")
    weighted = None if orthogonalize is None else bool(orthogonalize)
    return {"real": False, "kind": f"{family}{number}", "orthogonalize": weighted}


def dctn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.dctn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=False, **trig_keywords("dct", type, orthogonalize)
    )


def idctn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.idctn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=True, **trig_keywords("dct", type, orthogonalize)
    )


def dstn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.dstn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=False, **trig_keywords("dst", type, orthogonalize)
    )


def idstn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Axes | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.idstn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=True, **trig_keywords("dst", type, orthogonalize)
    )


@uncompiled
def transform(
    a: Any,
    s: Integers | None,
    axes: Any,
    norm: Norm,
    out: Any,
    settings: Settings,
    *,
    real: bool,
    inverse: bool,
    kind: str = "dft",
    orthogonalize: bool | None = None,
) -> Any:
    if labels := labels_of(a):
        a, (s, axes, norm) = a.variable, labels.for_transform(s, axes, norm, real, inverse)
    arrays = tracked(a, {})
    a = arrays.stand_ins()[0] if arrays else adopt(a)
    given = view_of(a)
    dtype = working_type(given.dtype)
    if real and not inverse and is_complex(dtype):
        raise TypeError(f"rfftn takes a real array, not one of {given.dtype}: use fftn")
    request = _request(
        given.shape,
        dtype if kind != "dft" else real_of(dtype) if real else complex_of(dtype),
        None if s is None else integers(s),
        None if axes is None else integers(axes),
        inverse,
        norm_of(norm),
        kind,
        orthogonalize,
    )
    if arrays:
        return arrays.run(linear_job(request.whole, settings), out)
    if labels and out is None:
        label = labels.after(request.whole, request.output.shape)
        return label(_serve(request, a, given, out, settings))
    return _serve(request, a, given, out, settings)


@dataclass(frozen=True, eq=False)
class _Request:
    """A call's arguments, worked out once so that a call that repeats is quick."""

    whole: Sequence
    """On all of the caller's axes, and without strides."""
    kept: Shape
    """The axes that the library sees."""
    input: Part
    output: Part


def _serve(request: _Request, a: Any, given: View, out: Any, settings: Settings) -> Any:
    output, target = output_for(a, given.layout.order, request.output, out)
    if out is None:
        out = output
    else:
        check_maps([a], [output])
    runner = runner_for(settings, given, target)
    if 0 in given.shape:
        out[...] = 0
        return out
    if given.store or target.store:
        (source,) = sources_for([a], [given], [request.input], [output], [target], runner.options.host_memory)
    elif is_readable(given, request.input.dtype) or converts_in_tiles(given, [target]):
        source = given
    else:
        source = _converted(a, request, out)
    on_device = source.gpu is not None and target.gpu is not None
    job, placement = _job(request, source.layout, target.layout, is_in_padded_rows(source, target), on_device)
    if source.holds_short_integers:
        placement = placement._replace(integers=((0, source.dtype),))
    with runner.turn():
        execute(runner.plan(job, placement), [source], [target], settings.get("progress"))
    return out


@functools.lru_cache(256)
def _request(
    shape: Shape,
    dtype: str,
    s: Shape | None,
    axes: Shape | None,
    inverse: bool,
    norm: str,
    kind: str,
    orthogonalize: bool | None,
) -> _Request:
    real = kind == "dft" and not is_complex(dtype)
    whole = Sequence(shape, dtype, *_axes_and_lengths(shape, s, axes, real, inverse), inverse, norm)
    if kind != "dft":
        whole = whole._replace(kinds=(kind,), orthogonalize=orthogonalize)
        if len(set(whole.axes)) < len(whole.axes):
            raise ValueError("the axes of a cosine or sine transform must be unique")
    kept = tuple(range(len(shape)))
    if len(shape) > MAX_RANK:  # Then most have length 1, or the array would not fit in memory.
        changed = {
            axis for axis, length in zip(whole.axes, whole.lengths, strict=True) if length > 1 or whole.kinds
        }
        kept = tuple(axis for axis in kept if shape[axis] > 1 or axis in changed or axis in whole.axes[-1:])
    task = _along(whole, kept, tuple(max(length, 1) for length in shape)).task(Placement())
    found = task.outline().outputs[0].shape
    resized = {axis: found[place] for place, axis in enumerate(kept) if axis in whole.axes}
    output_shape = tuple(resized.get(axis, length) for axis, length in enumerate(shape))
    modes = complex_of(dtype) if real else dtype
    reads, writes = (modes, dtype) if inverse else (dtype, modes)
    return _Request(whole, kept, Part(reads, (), shape, ()), Part(writes, (), output_shape, ()))


def _along(whole: Sequence, kept: Shape, input_shape: Shape) -> Sequence:
    steps = [(axis, length) for axis, length in zip(whole.axes, whole.lengths, strict=True) if axis in kept]
    return whole._replace(
        shape=tuple(input_shape[axis] for axis in kept) or (1,),
        axes=tuple(kept.index(axis) for axis, _ in steps),
        lengths=tuple(length for _, length in steps),
    )


@functools.lru_cache(256)
def _job(
    request: _Request, source: Layout, target: Layout, in_place: bool, on_device: bool
) -> tuple[Sequence, Placement]:
    inputs, outputs = (
        ((strides and tuple(strides[axis] for axis in request.kept), chunks),)
        for strides, chunks in (source.port, target.port)
    )
    return _along(request.whole, request.kept, source.shape), Placement(inputs, outputs, in_place, on_device)


def _converted(a: Any, request: _Request, out: Any) -> View:
    """The part of `a` within the lengths, converted: in `out` if the transform can run in place there."""
    axes, lengths = request.whole.axes, request.whole.lengths
    stops = {axis: length for length, axis in sorted(zip(lengths, axes, strict=True))}
    a = a[(*(slice(stops.get(axis)) for axis in range(a.ndim)), ...)]
    room = out if can_assign(a, out) and len(stops) == len(axes) else None
    if room is not None and request.input.dtype != request.output.dtype:
        room = None if request.whole.inverse else real_rows(out, axes[-1], lengths[-1])
    return readable(a, view_of(a), request.input.dtype) if room is None else zero_padded(a, room)


def _axes_and_lengths(
    shape: Shape, s: Shape | None, axes: Shape | None, real: bool, inverse: bool
) -> tuple[Shape, Shape]:
    """With NumPy's defaults."""
    if s is None:
        listed = axes_of(axes, len(shape))
        lengths = [shape[axis] for axis in listed]
        if real and inverse and lengths:
            lengths[-1] = 2 * (lengths[-1] - 1)
    else:
        listed = axes_of(range(-len(s), 0) if axes is None else axes, len(shape))
        if len(s) != len(listed):
            raise ValueError(f"s has {len(s)} lengths, but there are {len(listed)} axes")
        lengths = [shape[axis] if length == -1 else length for axis, length in zip(listed, s, strict=True)]
    if min(lengths, default=1) < 1:
        raise ValueError(f"the transform has the lengths {tuple(lengths)}, but each must be at least 1")
    return listed, tuple(lengths)
