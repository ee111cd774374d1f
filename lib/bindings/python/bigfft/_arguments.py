"""Arguments as users write them, brought to one form."""

import functools
import operator
import os
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal, Protocol, SupportsFloat, SupportsIndex, SupportsInt, TypedDict, cast

import numpy as np
from numpy.exceptions import AxisError
from numpy.typing import DTypeLike

from ._jobs import Names, Options, Path, Shape
from ._packages import check_untracked

Flag = bool | np.bool_
Integers = SupportsIndex | Iterable[SupportsIndex]
Axes = Integers | str | Iterable[SupportsIndex | str]
"""Numbers or, for a DataArray, names."""
Norm = Literal["backward", "ortho", "forward"] | None
Words = str | Iterable[str]
"""One for all axes, or one for each: a list, or one text with commas as in the command."""
Spacing = SupportsFloat | Iterable[SupportsFloat]
Size = SupportsInt | str | None

TYPES = ("float32", "float64", "complex64", "complex128")


class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


DType = DTypeLike | _TorchDType


class Resources(TypedDict, total=False):
    """Where work runs and what it may take. Sizes are bytes, or binary sizes such as "512M" and "1.5GiB"."""

    backend: Literal["auto", "cuda", "cpu"]
    gpu: SupportsIndex | Iterable[SupportsIndex] | Literal["all"] | None
    """Several share each job, and each has the whole `device_memory`. Device arrays must be on the first."""
    threads: SupportsIndex | None
    device_memory: Size
    host_memory: Size
    scratch: Path | None
    """A folder. With it, a job that does not fit `host_memory` goes through an unnamed file there."""


_DEFAULT_OPTIONS = Options("auto")


def check_keywords(given: Iterable[str], known: frozenset[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")


def options_of(resources: Resources) -> Options:
    if not resources:
        return _DEFAULT_OPTIONS
    check_keywords(resources, Resources.__optional_keys__)
    scratch = resources.get("scratch")
    return Options(
        backend=resources.get("backend", "auto"),
        gpu=_gpus_of(resources.get("gpu")),
        threads=operator.index(resources.get("threads") or 0),
        device_memory=_bytes_of("device_memory", resources.get("device_memory")),
        host_memory=_bytes_of("host_memory", resources.get("host_memory")),
        scratch=b"" if scratch is None else os.path.abspath(os.fsencode(scratch)),
    )


def _gpus_of(gpu: Any) -> int | tuple[int, ...] | str | None:
    if gpu is None or (isinstance(gpu, str) and gpu == "all"):
        return gpu
    if isinstance(gpu, str) or not (numbers := integers(gpu)):
        raise ValueError(f'gpu must be a number, some numbers such as (0, 1), or "all", not {gpu!r}')
    return numbers if len(numbers) > 1 else numbers[0]


def _bytes_of(name: str, size: Size) -> int:
    if size is None:
        return 0
    count = _parsed_size(size) if isinstance(size, str) else int(size)
    if not 0 < count < 2**63:
        raise ValueError(f'{name} is {size!r}: give a positive number of bytes, or a size such as "512M"')
    return count


@functools.lru_cache
def _parsed_size(text: str) -> int:
    parts = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgtp])(?:i?b)?|b)?\s*", text.lower())
    return int(Fraction(parts[1]) * 1024 ** " kmgtp".index(parts[2] or " ")) if parts else 0


def is_single(value: Any) -> bool:
    return (
        isinstance(value, float | int | str)
        or not isinstance(value, Iterable)
        or getattr(value, "ndim", 1) == 0
    )


def _listed(values: Any) -> Any:
    return [values] if is_single(values) else values


def integers(values: Integers) -> Shape:
    try:
        return tuple(map(operator.index, _listed(values)))
    except TypeError as mistake:
        if any(isinstance(value, str) for value in _listed(values)):
            raise TypeError(f"{values!r} must be integers; only a DataArray's axes go by name") from mistake
        raise


def axes_of(axes: Integers | None, ndim: int) -> Shape:
    """Counted from the front, in the order given. None means all."""
    listed = range(ndim) if axes is None else integers(axes)
    for axis in listed:
        if not -ndim <= axis < ndim:
            raise AxisError(axis, ndim)
    return tuple(axis % ndim for axis in listed)


def some_axes_of(axes: Integers | None, ndim: int) -> Shape:
    if listed := axes_of(axes, ndim):
        return listed
    raise ValueError("there is no axis to transform")


def whole_axes_of(given: Integers | None, shape: Shape, transformed: Shape) -> Shape:
    """By default, the untransformed axes that are short enough to be a vector's components."""
    if given is not None:
        return integers(given)
    return tuple(axis for axis, length in enumerate(shape) if axis not in transformed and 1 < length <= 16)


def norm_of(norm: Norm) -> str:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'norm is {norm!r}, but must be "backward", "ortho" or "forward"')
    return norm or "backward"


def names_of(words: Words | None) -> Names:
    if words is None:
        return ()
    return tuple(word.strip() for word in words.split(",")) if isinstance(words, str) else tuple(words)


def modes_of(modes: Integers | None, axes: Shape) -> Shape:
    counts = () if modes is None else integers(modes)
    return counts * len(axes) if isinstance(modes, int | np.integer) else counts


def threads_of(workers: int) -> int:
    """SciPy counts negative numbers back from the machine's CPUs."""
    count = workers if workers >= 0 else workers + 1 + (os.cpu_count() or 1)
    if count < 1:
        raise ValueError("workers is out of range")
    return count


def spacing_of(spacing: Spacing | str) -> tuple[float, ...]:
    check_untracked(spacing, "spacing")
    if isinstance(spacing, str) and spacing.lower() == "auto":
        raise ValueError("only files and DataArrays have a spacing of their own: give it as numbers")
    return tuple(map(float, _listed(spacing)))


def type_name(dtype: DType) -> str:
    of_torch = type(dtype).__module__ == "torch"
    return str(dtype).removeprefix("torch.") if of_torch else np.dtype(cast(DTypeLike, dtype)).name


def type_of(dtype: DType) -> str:
    name = type_name(dtype)
    if name not in TYPES:
        raise TypeError(f"dtype is {name}, but must be one of {', '.join(TYPES)}")
    return name


def is_complex(dtype: str) -> bool:
    return dtype.startswith("complex")


def complex_of(dtype: str) -> str:
    return {"float32": "complex64", "float64": "complex128"}.get(dtype, dtype)


def real_of(dtype: str) -> str:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)
