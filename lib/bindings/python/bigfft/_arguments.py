"""Arguments as users write them, brought to one form."""

import operator
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Literal, SupportsIndex, TypedDict

import numpy as np
from numpy.exceptions import AxisError
from numpy.typing import DTypeLike

from ._jobs import Options, Shape

Integers = int | Sequence[int]
Norm = Literal["backward", "ortho", "forward"] | None
Boundary = Literal["zero", "wrap", "reflect"]
Spacing = float | Sequence[float]
Size = int | str | None

TYPES = ("float32", "float64", "complex64", "complex128")


class Resources(TypedDict, total=False):
    """Where work runs and what it may take. Sizes are bytes, or binary sizes such as "512M" and "1.5GiB"."""

    backend: Literal["auto", "cuda", "cpu"]
    gpu: int | None
    threads: int | None
    device_memory: Size
    host_memory: Size


def options_of(resources: Resources) -> Options:
    for name in resources.keys() - Resources.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
    gpu = resources.get("gpu")
    return Options(
        backend=resources.get("backend", "auto"),
        gpu=None if gpu is None else operator.index(gpu),
        threads=operator.index(resources.get("threads") or 0),
        device_memory=_bytes_of("device_memory", resources.get("device_memory")),
        host_memory=_bytes_of("host_memory", resources.get("host_memory")),
    )


def _bytes_of(name: str, size: Size) -> int:
    if size is None:
        return 0
    if isinstance(size, str):
        parts = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgtp])(?:i?b)?|b)?\s*", size.lower())
        count = int(Fraction(parts[1]) * 1024 ** " kmgtp".index(parts[2] or " ")) if parts else 0
    else:
        count = int(size)
    if not 0 < count < 2**63:
        raise ValueError(f'{name} is {size!r}: give a positive number of bytes, or a size such as "512M"')
    return count


def integers(values: SupportsIndex | Iterable[SupportsIndex]) -> Shape:
    return tuple(map(operator.index, values if isinstance(values, Iterable) else [values]))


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


def norm_of(norm: Norm) -> str:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'norm is {norm!r}, but must be "backward", "ortho" or "forward"')
    return norm or "backward"


def spacing_of(spacing: Spacing) -> tuple[float, ...]:
    return tuple(map(float, np.atleast_1d(spacing)))


def optional_float(value: float | None) -> float | None:
    return None if value is None else float(value)


def type_of(dtype: DTypeLike) -> str:
    name = np.dtype(dtype).name
    if name not in TYPES:
        raise TypeError(f"dtype is {name}, but must be one of {', '.join(TYPES)}")
    return name


def is_complex(dtype: str) -> bool:
    return dtype.startswith("complex")


def complex_of(dtype: str) -> str:
    return {"float32": "complex64", "float64": "complex128"}.get(dtype, dtype)


def real_of(dtype: str) -> str:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)
