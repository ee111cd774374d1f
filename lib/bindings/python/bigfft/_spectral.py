"""Operations in Fourier space, fused with the transforms there and back.

Their default axes and precision are the command's, not NumPy's.
"""

from dataclasses import replace
from typing import Any, Literal, SupportsFloat, SupportsIndex, Unpack

import numpy as np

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
from ._fields import field_of, kernel_type, spectrum_of
from ._jobs import Convolution, Fused, Operation, Shape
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
        whole_axes: Integers | None = (),
    ) -> None:
        self.array = adopt(a)
        self.view = view_of(self.array)
        self.dtype = field_type(self.view)
        if out is not None and (wanted := view_of(out, writable=True).dtype) in TYPES:
            self.dtype = complex_of(wanted) if is_complex(self.dtype) else real_of(wanted)
        self.field = field_of(self.view.shape, self.dtype, axes, spacing, kernel, whole_axes)

    def beside(self, other: Any, keeps_precision: bool = False) -> list[View]:
        """Widens the field's type to hold another array of its shape too, and returns both in that type."""
        other = adopt(other)
        view = view_of(other)
        if view.shape != self.view.shape:
            raise ValueError(f"the two arrays need one shape, but have {self.view.shape} and {view.shape}")
        wide = np.promote_types(self.dtype, field_type(view)).name
        self.dtype = (complex_of(self.dtype) if is_complex(wide) else self.dtype) if keeps_precision else wide
        self.field = replace(self.field, dtype=self.dtype)
        return [readable(self.array, self.view, self.dtype), readable(other, view, self.dtype)]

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
    gaussian: Spacing | None = None,
    lowpass: SupportsFloat | None = None,
    highpass: SupportsFloat | None = None,
    order: SupportsIndex | None = None,
    boundary: Boundary = "wrap",
    axes: Integers | None = None,
    spacing: Spacing = 1.0,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """A Gaussian of this sigma, or of one for each of `axes`; or keeps highpass < |f| <= lowpass.

    `order` gives the edges a Butterworth's slope. `boundary` is "wrap" or "reflect".
    Frequencies are in cycles per unit length, as `numpy.fft.fftfreq(n, spacing)`.
    """
    operation = filter_of(gaussian, lowpass, highpass, order, boundary)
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
    whole_axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Transforms `a`, calls `function(tile, index)` on each tile of the spectrum, and transforms back.

    The tile is `fftn(a, axes=axes)[index]`, or that part of `rfftn` if `a` is real; `axes` defaults to those
    longer than 1. The function changes it in place or returns its new values. It is a NumPy array, unless an
    array on the GPU, `backend="cuda"` or the context puts the work on the GPU: then it is a CuPy array.
    Several threads may call at once. No tile is cut along `whole_axes`, and it may be along any other. They
    default to the untransformed axes of up to 16 values, such as that of a vector's components.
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
    window: Literal["hann"] | None = None,
    max_frequency: SupportsFloat | None = None,
    other: Any = None,
    **settings: Unpack[Settings],
) -> PowerSpectrum:
    """The power in shells 0 to `bins`, of width Nyquist / `bins`. The default is half the shortest axis.

    `max_frequency` takes the place of Nyquist. With `other`, the result also has that array's `total_with`,
    the `cross` spectrum and the Fourier shell `correlation`.
    """
    field = _Input(a, axes, spacing=spacing)
    sources = [readable(field.array, field.view, field.dtype)] if other is None else field.beside(other)
    runner = runner_for(settings, *sources)
    job = spectrum_of(field.field, bins, window, max_frequency, other is not None)
    result = runner.run(job, sources, [], settings.get("progress"))
    assert isinstance(result, PowerSpectrum)
    warn_unless_finite(result.total)
    return result
