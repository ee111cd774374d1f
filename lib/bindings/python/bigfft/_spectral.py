"""Operations in Fourier space, fused with the transforms there and back."""

import operator
from typing import Any, Unpack

import numpy as np

from ._arguments import (
    Boundary,
    Integers,
    Spacing,
    complex_of,
    is_complex,
    optional_float,
    real_of,
    some_axes_of,
    spacing_of,
)
from ._arrays import adopt, output_for, readable, to_host, working_type
from ._context import Settings, runner_for
from ._jobs import Convolution, Field, Filter, Fused, Operation, Poisson, Spectrum
from ._operator import TileFunction, operator_of
from ._results import PowerSpectrum
from ._runner import Runner
from ._views import View, view_of


class _Input:
    """A field as the caller gave it."""

    def __init__(self, a: Any, axes: Integers | None, spacing: Spacing = 1.0) -> None:
        self.array = adopt(a)
        self.view = view_of(self.array)
        self.dtype = working_type(self.view)
        self.axes = some_axes_of(axes, len(self.view.shape))
        self.spacing = spacing_of(spacing)

    def output(self, out: Any, dtype: str | None = None) -> tuple[Any, View]:
        return output_for(self.array, self.view, self.view.shape, dtype or self.dtype, out)

    def field(self, source: View, target: View | None = None) -> Field:
        output_strides = () if target is None else target.strides()
        return Field(source.shape, self.dtype, self.axes, self.spacing, source.strides(), output_strides)

    def run(self, operation: Operation, runner: Runner, out: Any, target: View, settings: Settings) -> Any:
        source = readable(self.array, self.view, self.dtype, out)
        with runner.turn():
            plan = runner.plan(Fused(self.field(source, target), operation))
            plan.execute(source.address, target.address, settings.get("progress"))
        return out

    def run_fused(self, operation: Operation, out: Any, settings: Settings, dtype: str | None = None) -> Any:
        out, target = self.output(out, dtype)
        return self.run(operation, runner_for(settings, self.view, target), out, target, settings)


def filter(
    a: Any,
    *,
    gaussian: float | None = None,
    lowpass: float | None = None,
    highpass: float | None = None,
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Periodic filter: a Gaussian of this sigma, or one that keeps highpass < |f| <= lowpass.

    Frequencies are in cycles per unit length, as `numpy.fft.fftfreq(n, spacing)`.
    """
    operation = Filter(*map(optional_float, (gaussian, lowpass, highpass)))
    return _Input(a, axes, spacing).run_fused(operation, out, settings)


def poisson(
    a: Any,
    *,
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """The periodic solution of laplacian(u) = a - mean(a), with mean(u) = 0."""
    return _Input(a, axes, spacing).run_fused(Poisson(), out, settings)


def convolve(
    a: Any,
    kernel: Any,
    boundary: Boundary = "zero",
    *,
    axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.signal.fftconvolve(a, kernel, mode="same")`, in the precision of `a`.

    The kernel has one axis for each of `axes`, ascending, or one for each axis of `a`.
    """
    field, weights = _Input(a, axes), to_host(kernel)
    complex_kernel = is_complex(working_type(view_of(weights)))
    dtype = complex_of(field.dtype) if complex_kernel else real_of(field.dtype)
    weights = np.require(weights, dtype, ["C", "A"])
    if isinstance(out, np.ndarray) and np.may_share_memory(weights, out):
        weights = weights.copy()
    operation = Convolution(weights.ctypes.data, weights.shape, dtype, boundary)
    return field.run_fused(operation, out, settings, dtype if complex_kernel else None)


def apply(
    a: Any,
    function: TileFunction,
    *,
    axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Transforms `a`, calls `function(tile, index)` on each tile of the spectrum, and transforms back.

    The tile is `fftn(a, axes=axes)[index]`, or that part of `rfftn` if `a` is real. The function changes it
    in place or returns its new values. It is a NumPy array, unless an array on the GPU, `backend="cuda"` or
    the context puts the work on the GPU: then it is a CuPy array. Several threads may call at once.
    """
    field = _Input(a, axes)
    out, target = field.output(out)
    on_host = field.view.gpu is None and target.gpu is None
    if on_host and settings.get("context") is None and settings.get("backend", "auto") == "auto":
        settings["backend"] = "cpu"
    runner = runner_for(settings, field.view, target)
    operation = operator_of(function, runner.backend)
    return field.run(operation, runner, out, target, settings)


def spectrum(
    a: Any,
    bins: int | None = None,
    *,
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    **settings: Unpack[Settings],
) -> PowerSpectrum:
    """The power in shells 0 to `bins`, of width Nyquist / `bins`. The default is half the shortest axis."""
    field = _Input(a, axes, spacing)
    runner = runner_for(settings, field.view)
    source = readable(field.array, field.view, field.dtype)
    with runner.turn():
        plan = runner.plan(Spectrum(field.field(source), operator.index(bins or 0)))
        result: PowerSpectrum = plan.execute(source.address, settings.get("progress"))
    return result
