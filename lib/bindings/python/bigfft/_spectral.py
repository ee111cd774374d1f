"""Operations in Fourier space, fused with the transforms there and back.

Their default axes and precision are the command's, not NumPy's.
"""

import operator
from typing import Any, SupportsFloat, SupportsIndex, Unpack

from ._arguments import (
    TYPES,
    Boundary,
    Integers,
    Spacing,
    Stencil,
    Words,
    complex_of,
    filter_of,
    is_complex,
    poisson_of,
    real_of,
)
from ._arrays import adopt, dense, field_type, output_for, readable, to_host
from ._context import Settings, runner_for
from ._fields import field_of, kernel_type
from ._jobs import Convolution, Fused, Operation, Shape, Spectrum
from ._operator import TileFunction, operator_of
from ._results import PowerSpectrum
from ._runner import Runner
from ._views import View, shared_streams, view_of
from ._warnings import warn_unless_finite


class _Input:
    """A field as the caller gave it."""

    def __init__(
        self,
        a: Any,
        axes: Integers | None,
        out: Any = None,
        spacing: Spacing = 1.0,
        kernel: Shape = (),
        whole_axes: Integers = (),
    ) -> None:
        self.array = adopt(a)
        self.view = view_of(self.array)
        self.dtype = field_type(self.view)
        if out is not None and (wanted := view_of(out, writable=True).dtype) in TYPES:
            self.dtype = complex_of(wanted) if is_complex(self.dtype) else real_of(wanted)
        self.field = field_of(self.view.shape, self.dtype, axes, spacing, kernel, whole_axes)

    def output(self, out: Any, dtype: str | None = None) -> tuple[Any, View]:
        return output_for(self.array, self.view, self.view.shape, dtype or self.dtype, out)

    def run(
        self, operation: Operation, runner: Runner, out: Any, target: View, settings: Settings, *kernel: View
    ) -> Any:
        job, source = Fused(self.field, operation), readable(self.array, self.view, self.dtype, out)
        runner.run(job, [source], [target], settings.get("progress"), kernel)
        warn_unless_finite(out, job)
        return out

    def run_fused(self, operation: Operation, out: Any, settings: Settings) -> Any:
        out, target = self.output(out)
        return self.run(operation, runner_for(settings, self.view, target), out, target, settings)


def filter(
    a: Any,
    *,
    gaussian: SupportsFloat | None = None,
    lowpass: SupportsFloat | None = None,
    highpass: SupportsFloat | None = None,
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Periodic filter: a Gaussian of this sigma, or one that keeps highpass < |f| <= lowpass.

    Frequencies are in cycles per unit length, as `numpy.fft.fftfreq(n, spacing)`.
    """
    operation = filter_of(gaussian, lowpass, highpass)
    return _Input(a, axes, out, spacing).run_fused(operation, out, settings)


def poisson(
    a: Any,
    *,
    boundary: Words = "periodic",
    stencil: Stencil = "spectral",
    screening: SupportsFloat = 0.0,
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Solves (laplacian - screening^2) u = a. Where a constant is left open, both means are taken as 0.

    `boundary` is "periodic", "neumann", "dirichlet", "dirichlet-neumann" or "neumann-dirichlet", for all axes
    or for each; or "free" in 3D. The stencil "fd2" inverts second differences.
    """
    return _Input(a, axes, out, spacing).run_fused(poisson_of(boundary, stencil, screening), out, settings)


def convolve(
    a: Any,
    kernel: Any,
    boundary: Boundary = "zero",
    *,
    axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.signal.fftconvolve(a, kernel, mode="same")`. The kernel's precision does not matter.

    The kernel has one axis for each of `axes`, ascending, or one for each axis of `a`.
    """
    kernel = adopt(kernel)
    taps = view_of(kernel)
    field = _Input(a, axes, out, kernel=taps.shape)
    dtype = kernel_type(taps, field.dtype)
    out, target = field.output(out, dtype if is_complex(dtype) else None)
    stays_on_gpu = taps.gpu == target.gpu and shared_streams((field.view, target, taps)) is not None
    weights = dense(kernel if stays_on_gpu else to_host(kernel, dtype), dtype, target)
    operation = Convolution(weights.address, weights.shape, dtype, boundary)
    return field.run(operation, runner_for(settings, field.view, target), out, target, settings, weights)


def apply(
    a: Any,
    function: TileFunction,
    *,
    axes: Integers | None = None,
    whole_axes: Integers = (),
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Transforms `a`, calls `function(tile, index)` on each tile of the spectrum, and transforms back.

    The tile is `fftn(a, axes=axes)[index]`, or that part of `rfftn` if `a` is real; `axes` defaults to those
    longer than 1. The function changes it in place or returns its new values. It is a NumPy array, unless an
    array on the GPU, `backend="cuda"` or the context puts the work on the GPU: then it is a CuPy array.
    Several threads may call at once. No tile is cut along `whole_axes`; it may be along any other, so a
    function that mixes the components of a vector must name their axis.
    """
    field = _Input(a, axes, out, whole_axes=whole_axes)
    out, target = field.output(out)
    on_host = field.view.gpu is None and target.gpu is None
    if on_host and settings.get("context") is None and settings.get("backend", "auto") == "auto":
        settings["backend"] = "cpu"
    runner = runner_for(settings, field.view, target)
    operation = operator_of(function, runner.backend)
    return field.run(operation, runner, out, target, settings)


def spectrum(
    a: Any,
    bins: SupportsIndex | None = None,
    *,
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    **settings: Unpack[Settings],
) -> PowerSpectrum:
    """The power in shells 0 to `bins`, of width Nyquist / `bins`. The default is half the shortest axis."""
    field = _Input(a, axes, spacing=spacing)
    runner = runner_for(settings, field.view)
    source = readable(field.array, field.view, field.dtype)
    job = Spectrum(field.field, operator.index(bins or 0))
    result = runner.run(job, [source], [], settings.get("progress"))
    assert result is not None
    warn_unless_finite(result.total)
    return result
