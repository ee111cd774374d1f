"""Python's values as the texts by which the library sets a parameter."""

import operator
import os
from collections.abc import Callable, Iterable
from types import EllipsisType
from typing import Any

import numpy as np

from ._arguments import integers, is_single, names_of, spacing_of, type_of
from ._catalogue import Operation
from ._jobs import OnField
from ._packages import check_untracked
from ._spellings import NUMPY_TYPES, WITH_UNITS


def text_of(operation: Operation, name: str, value: Any) -> str:
    """Empty for an empty list, which leaves the default."""
    kind = operation.parameters[name].kind
    check_untracked(value, operation.keyword(name))
    try:
        if name in NUMPY_TYPES:
            return type_of(value) if kind == "word" else _type_text(value)
        if name in WITH_UNITS and np.asarray(value).dtype.kind == "U":
            return _free_text(value)
        if operation.parameters[name].read_once and isinstance(value, list | tuple):
            return _joined(map(path_text, value))  # A file for each channel.
        if kind in ("integer", "number") and not is_single(value):
            hint = "; to treat the axes differently, give each its spacing" * operation.uses_spacing
            raise TypeError(f"must be one number{hint}")
        return _WRITERS.get(kind, path_text)(value)
    except TypeError as mistake:
        joint = " " if str(mistake).startswith("must") else ": "
        raise TypeError(f"{operation.keyword(name)}{joint}{mistake}") from None


def boundary_of(job: OnField, default: str) -> str:
    """One of zero, wrap and reflect, by whichever of the library's names it was given."""
    given = dict(job.texts).get("boundary", default).strip().lower()
    for names in (
        ("zero", "zeros", "constant"),
        ("wrap", "periodic", "circular"),
        ("reflect", "symmetric", "symm"),
    ):
        if given in names:
            return names[0]
    raise ValueError(f'boundary is {given!r}, but must be "zero", "wrap" or "reflect"')


def _type_text(value: Any) -> str:
    """A type that starts with a shape stays as it is typed."""
    return value if isinstance(value, str) and value.startswith("(") else np.dtype(value).str


def path_text(value: Any) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"must be the path of a file, not {type(value).__name__}")
    return os.fsdecode(value)


def _free_text(value: Any) -> str:
    """Of names, numbers, lists of those, and what `numpy.s_` gives."""
    if isinstance(value, str):
        return value
    if isinstance(value, slice):
        parts = value.start, value.stop, value.step
        return ":".join("" if part is None else str(operator.index(part)) for part in parts).removesuffix(":")
    if isinstance(value, EllipsisType):
        return "..."
    if not is_single(value):
        return ",".join(map(_free_text, value))
    return str(int(value)) if float(value).is_integer() else repr(float(value))


def _joined(values: Iterable[object]) -> str:
    return ",".join(map(str, values))


_WRITERS: dict[str, Callable[[Any], str]] = {
    "flag": lambda value: "true" if value else "false",
    "integer": lambda value: str(operator.index(value)),
    "integers": lambda values: _joined(integers(values)),
    "number": lambda value: repr(float(value)),
    "numbers": lambda values: _joined(spacing_of(values)),
    "word": str,
    "words": lambda words: _joined(names_of(words)),
    "text": _free_text,
}
