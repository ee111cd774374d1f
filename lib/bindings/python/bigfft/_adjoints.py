"""The adjoint of each operation that carries gradients, for any framework.

An adjoint is made of the same operations and of the framework's own, so it can be differentiated again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import is_complex
from ._jobs import Kernel, LinearJob, OnField, Problem, Sequence, Shape
from ._modes import Modes, modes_along
from ._texts import boundary_of


class Steps(Protocol):
    """What a framework does to its arrays, beyond the methods and indexing that they share with NumPy's."""

    def run(self, job: LinearJob, *arrays: Any) -> Any: ...

    def scaled(self, array: Any, weights: NDArray[np.float64]) -> Any: ...

    def added_at(self, array: Any, axis: int, places: NDArray[np.int64], length: int) -> Any:
        """Zeros of this length along `axis`, with each slice of the array added at its place."""


class Wanted(NamedTuple):
    """The operand to which a gradient goes back: 0 for the field, or 1 for the kernel."""

    number: int
    shape: Shape
    is_complex: bool


def adjoint(steps: Steps, job: LinearJob, gradient: Any, wanted: Wanted, *others: Any) -> Any:
    """The conjugate transpose of the job as a map of one operand, while the others stay fixed."""
    if isinstance(job, OnField):
        result = _RULES[job.operation].adjoints[wanted.number](steps, job, gradient, *others)
    else:
        result = _of_transform(steps, job, gradient, wanted.shape)
    return (result if wanted.is_complex else result.real).reshape(wanted.shape)


def check_has_adjoint(job: LinearJob) -> None:
    if not isinstance(job, OnField):
        if len(set(job.axes)) < len(job.axes):
            raise ValueError("with gradients, a transform's axes must be unique: transform twice instead")
    elif job.operation not in _RULES:
        raise TypeError(
            f"{job.operation} carries no gradient: detach its input. "
            f"The transforms and {', '.join(_RULES)} do"
        )
    elif unknown := dict(job.texts).keys() - _RULES[job.operation].parameters:
        raise TypeError(f"{job.operation} carries no gradient with {', '.join(sorted(unknown))}")


def _scaled_along(steps: Steps, array: Any, axis: int, weights: NDArray[np.float64]) -> Any:
    if (weights == 1).all():
        return array
    return steps.scaled(array, weights.reshape(-1, *[1] * (array.ndim - axis - 1)))


def _along(array: Any, axis: int, index: Any) -> Any:
    return array[(*[slice(None)] * axis, index)]


def _padded(steps: Steps, array: Any, axis: int, before: int, length: int) -> Any:
    if array.shape[axis] == length:
        return array
    return steps.added_at(array, axis, before + np.arange(array.shape[axis]), length)


# The inputs that a cosine or sine transform's sum counts once, where it counts the others twice.
_COUNTED_ONCE = {"dct1": [0, -1], "dct3": [0], "dst3": [-1]}
_INVERSE_KINDS = {"dct2": "dct3", "dct3": "dct2", "dst2": "dst3", "dst3": "dst2"}
_ADJOINT_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _weights(modes: Modes, of_spectrum: bool, is_orthogonal: bool) -> NDArray[np.float64]:
    """Those of the inner product, among fields or among spectra, in which the inverse is the adjoint."""
    weights = np.ones(modes.length)
    if modes.is_half and of_spectrum:  # These modes stand for their mirror images too.
        weights[1 : (modes.length + 1) // 2] = 2
    elif not is_orthogonal:
        kind = _INVERSE_KINDS.get(modes.kind, modes.kind) if of_spectrum else modes.kind
        weights[_COUNTED_ONCE.get(kind, [])] = 0.5
    return weights


def _of_transform(steps: Steps, job: Problem | Sequence, gradient: Any, shape: Shape) -> Any:
    back = job._replace(inverse=not job.inverse, norm=_ADJOINT_NORMS[job.norm])
    is_orthogonal = job.norm == "ortho"
    if isinstance(back, Sequence):
        back = back._replace(shape=tuple(gradient.shape))
        is_orthogonal = is_orthogonal if back.orthogonalize is None else back.orthogonalize
    for modes in modes_along(job):
        weights = _weights(modes, not job.inverse, is_orthogonal)[: gradient.shape[modes.axis]]
        gradient = _scaled_along(steps, gradient, modes.axis, 1 / weights)
    result = steps.run(back, gradient)
    for modes in modes_along(job):
        axis = modes.axis
        result = _along(result, axis, slice(shape[axis]))
        weights = _weights(modes, job.inverse, is_orthogonal)[: result.shape[axis]]
        result = _padded(steps, _scaled_along(steps, result, axis, weights), axis, 0, shape[axis])
    return result


def _of_symmetric(steps: Steps, job: OnField, gradient: Any) -> Any:
    """A real gain on orthogonal modes is its own adjoint."""
    return steps.run(job, gradient)


def _of_resampling(steps: Steps, job: OnField, gradient: Any) -> Any:
    """The way back, scaled. But the coarser grid's Nyquist mode is split going up, and summed going down."""
    old, new, texts = job.shape, tuple(gradient.shape), dict(job.texts)
    wraps = boundary_of(job, "wrap") == "wrap"
    with_nyquist = [axis for axis in range(len(old)) if wraps and min(old[axis], new[axis]) % 2 == 0]
    for axis in with_nyquist:
        if new[axis] < old[axis]:
            gradient = _nyquist_scaled(steps, gradient, axis, 2)
    texts["dims"] = ",".join(map(str, old))
    result = steps.run(job._replace(shape=new, texts=tuple(texts.items())), gradient)
    for axis in with_nyquist:
        if new[axis] > old[axis]:
            result = _nyquist_scaled(steps, result, axis, 0.5)
    return result * float(np.prod(new) / np.prod(old))


def _nyquist_scaled(steps: Steps, array: Any, axis: int, factor: float) -> Any:
    wave = np.resize([1.0, -1.0], array.shape[axis])
    amplitude = _scaled_along(steps, array, axis, wave).mean(axis=axis, keepdims=True)
    return array + _scaled_along(steps, amplitude, axis, (factor - 1) * wave)


def _taps_of(job: OnField) -> Shape:
    """The kernel's shape, with a length for each of the field's axes."""
    given = job.kernels[0].shape
    if len(given) == len(job.shape):
        return given
    lengths = dict(zip(job.axes, given, strict=True))
    return tuple(lengths.get(axis, 1) for axis in range(len(job.shape)))


def _extension(job: OnField) -> str:
    """The boundary's name in `numpy.pad`."""
    return {"zero": "constant", "wrap": "wrap", "reflect": "symmetric"}[boundary_of(job, "zero")]


def _cells_under(job: OnField, axis: int, before: int, after: int) -> NDArray[np.int64]:
    """For each cell of the field as it is wrapped or mirrored, the cell that it copies."""
    mode: Any = _extension(job)
    cells: NDArray[np.int64] = np.pad(np.arange(job.shape[axis]), (before, after), mode)
    return cells


def _working_type(job: OnField) -> str:
    return job.dtype if is_complex(job.dtype) else job.kernels[0].dtype


def _to_field(steps: Steps, job: OnField, gradient: Any, kernel: Any) -> Any:
    """Correlates with the kernel. What falls on the field's mirror images is added to the cells mirrored."""
    kernel, mirrors = kernel.reshape(_taps_of(job)).conj(), _extension(job) == "symmetric"
    reaches = {axis: kernel.shape[axis] // 2 for axis in job.axes if kernel.shape[axis] > 1}
    for axis, reach in reaches.items():  # Reversed, and of an odd length so that its centre stays.
        kernel = steps.added_at(kernel, axis, np.arange(kernel.shape[axis])[::-1].copy(), 2 * reach + 1)
        if mirrors:
            gradient = _padded(steps, gradient, axis, reach, job.shape[axis] + 2 * reach)
    back = job._replace(
        texts=() if mirrors else job.texts,
        kernels=(Kernel("kernel", tuple(kernel.shape), job.kernels[0].dtype),),
        shape=tuple(gradient.shape),
        dtype=_working_type(job),
    )
    result = steps.run(back, gradient, kernel)
    for axis, reach in reaches.items() if mirrors else ():
        result = steps.added_at(result, axis, _cells_under(job, axis, reach, reach), job.shape[axis])
    return result


def _to_kernel(steps: Steps, job: OnField, gradient: Any, field: Any) -> Any:
    """Correlates with the extended field, and sums over the batches."""
    taps = _taps_of(job)
    for axis in job.axes:
        before, after = taps[axis] // 2, (taps[axis] - 1) // 2
        if _extension(job) == "constant":
            field = _padded(steps, field, axis, before, before + job.shape[axis] + after)
        else:
            field = _along(field, axis, _cells_under(job, axis, before, after))
    lengths = tuple(_native.next_fast_size(field.shape[axis]) for axis in job.axes)

    def transformed(array: Any, inverse: bool) -> Any:
        whole = Sequence(tuple(array.shape), _working_type(job), job.axes, lengths, inverse, "backward")
        return steps.run(whole, array)

    product = transformed(gradient, False).conj() * transformed(field, False)
    if batches := tuple(axis for axis in range(len(taps)) if axis not in job.axes):
        product = product.sum(axis=batches, keepdims=True)
    result = transformed(product, True)
    for axis in job.axes:
        result = _along(result, axis, np.arange(taps[axis])[::-1].copy())
    return result.conj()


class _Rule(NamedTuple):
    adjoints: list[Callable[..., Any]]
    """For each operand."""
    parameters: set[str]
    """Those with which they are known to hold."""


_RULES = {
    "filter": _Rule([_of_symmetric], {"gaussian", "lowpass", "highpass", "order", "boundary"}),
    "poisson": _Rule([_of_symmetric], {"boundary", "stencil", "screening"}),
    "convolve": _Rule([_to_field, _to_kernel], {"boundary"}),
    "resample": _Rule([_of_resampling], {"dims", "boundary"}),
}
