"""The library's operations and commands, with their parameters. `generate.py` reads this without NumPy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from keyword import iskeyword
from typing import Any, NamedTuple

from . import _native
from ._spellings import KEYWORDS, SPELLINGS, Spelling, respelt


class Parameter(NamedTuple):
    name: str
    kind: str
    help: str
    choices: tuple[str, ...] = ()
    required: bool = False
    per_axis: bool = False
    read_once: bool = False
    """A kernel whose values a plan copies, from host memory."""
    placeholder: str = ""
    """Stands for the value in `help`."""


class Operation:
    def __init__(
        self, name: str, summary: str, parameters: Iterable[Any], uses_spacing: bool, makes_array: bool
    ) -> None:
        self.name, self.summary = name, summary
        self.uses_spacing, self.makes_array = uses_spacing, makes_array
        self.parameters = {parameter[0]: Parameter(*parameter) for parameter in parameters}
        self.fields, self.kernels = (
            [parameter for parameter in self.parameters.values() if parameter.kind == kind]
            for kind in ("field", "kernel")
        )
        self.spelling = SPELLINGS.get(name, Spelling())

    def keyword(self, name: str, form: str = "files") -> str:
        """Of a parameter, where `form` is "arrays", "plans" or "files"."""
        known = {**KEYWORDS, **self.spelling.keywords}
        return known.get(f"{form}.{name}") or known.get(name) or name + "_" * iskeyword(name)

    @contextmanager
    def own_keywords(self) -> Iterator[None]:
        """Puts them in the library's refusal of a value."""
        try:
            yield
        except ValueError as refusal:
            raise ValueError(respelt(str(refusal), self.spelling.keywords)) from None


# A function is no text, so the library lists no parameter for one.
_OPERATOR = Operation(
    "operator",
    "Transform, call a function on each tile of the spectrum, and transform back",
    [
        Parameter(
            "function",
            "function",
            "gets `(tile, index)`, on any thread, and changes the tile in place or returns its new values. "
            "The tile is `fftn(a, axes=axes)[index]`, or that part of `rfftn` if the input is real. It is a "
            'NumPy array, or a CuPy array if `backend="cuda"`, the context or an array on the GPU puts the '
            "work there",
            required=True,
        ),
        Parameter(
            "whole_axes",
            "axes",
            "no tile is cut along these (default: the untransformed axes of up to 16 values)",
        ),
    ],
    uses_spacing=False,
    makes_array=True,
)

OPERATIONS = {entry[0]: Operation(*entry) for entry in _native.operations()} | {"operator": _OPERATOR}
COMMANDS = {entry[0]: Operation(*entry) for entry in getattr(_native, "commands", tuple)()}
"""Empty in a build without file support."""
