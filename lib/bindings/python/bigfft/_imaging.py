"""Deconvolution, correlation and resampling, with the command's default axes and precision."""

import operator
from typing import Any, SupportsIndex, Unpack

from ._arguments import Boundary, Flag, Integers, is_complex
from ._arrays import adopt, output_for, to_host, working_type
from ._context import Settings, runner_for
from ._fields import resampling_of, result_shape
from ._jobs import Correlation, Deconvolution, placed
from ._results import Peak
from ._runner import placement_of
from ._spectral import _Input
from ._views import view_of
from ._warnings import warn_unless_distinct, warn_unless_finite


def deconvolution_of(
    psf: Any, dtype: str, iterations: SupportsIndex, boundary: Boundary, psf_as_is: Flag
) -> Deconvolution:
    """With a copy of the PSF, by whose values plans are told apart."""
    psf = adopt(psf)
    if is_complex(dtype) or is_complex(working_type(view_of(psf))):
        raise ValueError("deconvolution needs a real image and a real PSF, not complex ones")
    weights = to_host(psf, dtype)
    return Deconvolution(
        weights.tobytes(), weights.shape, operator.index(iterations), boundary, bool(psf_as_is)
    )


def deconvolve(
    a: Any,
    psf: Any,
    iterations: SupportsIndex,
    boundary: Boundary = "reflect",
    *,
    psf_as_is: Flag = False,
    axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Richardson-Lucy. The PSF is laid out as a kernel of `convolve`.

    Unless `psf_as_is`, a pedestal under the PSF is taken off and its peak is moved to the centre. Negative
    values count as 0, and an image that is about as much negative as positive is refused.
    """
    psf = adopt(psf)
    field = _Input(a, axes, out, kernel=view_of(psf).shape)
    operation = deconvolution_of(psf, field.dtype, iterations, boundary, psf_as_is)
    return field.run_fused(operation, out, settings)


def resample(
    a: Any,
    shape: Integers,
    *,
    boundary: Boundary = "wrap",
    axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """`scipy.signal.resample` along each axis, to one length for each of `axes` or of the array's.

    With `boundary="reflect"` it is the cosine series through the cells' centres, over the same extent.
    """
    field = _Input(a, axes, out)
    job = resampling_of(field.field, shape, axes, boundary)
    field.field = job.field
    out, target = output_for(field.array, field.view, result_shape(job), field.dtype, out)
    return field.run(job.operation, runner_for(settings, field.view, target), out, target, settings)


def correlate(
    a: Any,
    b: Any = None,
    *,
    phase: Flag = False,
    axes: Integers | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> tuple[Any, Peak]:
    """`ifftn(fftn(a) * conj(fftn(b)))` and its peak. `numpy.roll(b, peak.shift, axes)` lines `b` up with `a`.

    Without `b`, of `a` with itself. `phase` divides each mode by its magnitude. The shift has one value for
    each transformed axis, ascending.
    """
    field = _Input(a, axes, out)
    sources = field.beside(field.array if b is None else b, keeps_precision=out is not None)
    out, target = field.output(out)
    runner, job = runner_for(settings, *sources, target), Correlation(field.field, bool(phase))
    with runner.turn():
        plan = runner.plan(placed(job, placement_of(job, sources, [target])))
        peak = plan.execute([view.address for view in sources], [target.address], settings.get("progress"))
    assert isinstance(peak, Peak)
    warn_unless_finite(out)
    warn_unless_distinct(peak)
    return out, peak
