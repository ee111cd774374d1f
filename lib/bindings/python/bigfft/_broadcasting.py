"""A program's inputs with fewer axes than its fields get length 1 along the others."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import adopt
from ._operator import Index
from ._packages import is_xarray
from ._stores import Store


def _first_reading(text: str, name: str) -> re.Match[str] | None:
    return re.search(rf"(?<![\w.]){re.escape(name)}\b(?!\s*=[^=])\s*(\[)?", re.sub("#.*", "", text))


def is_stack(text: str, name: str) -> bool:
    """Whether the program starts by indexing that input."""
    return (found := _first_reading(text, name)) is not None and found[1] is not None


def those_read(text: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The others give the grid only if the program reads none."""
    return {name: array for name, array in fields.items() if _first_reading(text, name)} or dict(fields)


class _WithAxes:
    """A lazy array, with length 1 along the axes that are not its own."""

    def __init__(self, store: Store, is_own: Sequence[bool]) -> None:
        self._array, self._is_own, self.dtype = store.array, is_own, store.dtype
        self.shape = self._spread(store.shape, 1)
        self.chunks = self._spread(store.chunks, 1) if store.chunks else None

    def _spread(self, own: Sequence[Any], filler: Any) -> tuple[Any, ...]:
        values = iter(own)
        return tuple(next(values) if is_own else filler for is_own in self._is_own)

    def __getitem__(self, index: Index) -> Any:
        own = tuple(part for part, is_own in zip(index, self._is_own, strict=True) if is_own)
        return np.asanyarray(self._array[own])[self._spread([slice(None)] * len(own), None)]


def rank_of(text: str, fields: Mapping[str, Any]) -> int:
    """The most axes that a field or a layer has."""
    return max((len(np.shape(array)) - is_stack(text, name) for name, array in fields.items()), default=0)


def in_one_rank(text: str, fields: Mapping[str, Any], dims: Sequence[Hashable]) -> dict[str, Any]:
    """The fields that needed more axes. Theirs go by name if all are among `dims`, and else come last."""
    rank, changed = rank_of(text, fields), {}
    for name, value in fields.items():
        layers, own_rank = int(is_stack(text, name)), rank_of(text, {name: value})
        if not 0 < own_rank < rank:
            continue
        named = is_xarray(value) and set(value.dims[layers:]) <= set(dims)
        is_own = [True] * layers
        is_own += [dims[axis] in value.dims if named else axis >= rank - own_rank for axis in range(rank)]
        array = adopt(value, name)
        index = tuple(slice(None) if own else None for own in is_own)
        changed[name] = _WithAxes(array, is_own) if isinstance(array, Store) else array[index]
    return changed
