"""A pipeline's arrays, whose operators and NumPy functions become the formulas of a program."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from numbers import Complex
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np

if TYPE_CHECKING:
    from ._pipeline import Pipeline

_SIGNS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "power": "**",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "logical_and": "&",
    "logical_or": "|",
}
_FORMS = {
    **{name: f"{{}} {sign} {{}}" for name, sign in _SIGNS.items()},
    **{name: f"{name}({{}})" for name in ("sqrt", "exp", "log", "sin", "cos", "tanh", "real", "imag")},
    "absolute": "abs({})",
    "conjugate": "conj({})",
    "square": "{} ** 2",
    "negative": "-{}",
    "positive": "+{}",
    "invert": "~{}",
    "logical_not": "~{}",
    "minimum": "minimum({}, {})",
    "maximum": "maximum({}, {})",
    "where": "where({}, {}, {})",
}
"""By the name of NumPy's function."""


def literal(number: Any) -> str:
    """As a program writes it."""
    if isinstance(number, np.generic | np.ndarray) and number.ndim == 0:
        number = number.item()
    if not isinstance(number, Complex):
        raise TypeError(
            f"a formula takes numbers and its pipeline's arrays, not {type(number).__name__}: "
            "pass an array to the plan, as an input()"
        )
    if isinstance(number, bool):
        return f"({number:d} > 0)"
    if isinstance(number, complex):
        return f"({literal(number.real)} + {literal(number.imag)} * 1j)"
    value = complex(number).real
    if math.isfinite(value):
        return f"({value!r})"
    return "(0 / 0)" if math.isnan(value) else f"({math.copysign(1, value)} / 0)"


def _method(name: str, reflected: bool = False) -> Callable[..., "PipelineArray"]:
    def method(self: "PipelineArray", *other: Any) -> "PipelineArray":
        return self._pipeline._formula(_FORMS[name], *((*other, self) if reflected else (self, *other)))

    return method


@dataclass(frozen=True, eq=False)
class PipelineArray:
    """A field or a spectrum of one pipeline. It holds no values, and may be used any number of times.

    It takes arithmetic, comparisons, `& | ~`, and NumPy's abs, sqrt, exp, log, sin, cos, tanh, real, imag,
    conj, where, minimum and maximum.
    """

    is_spectrum: bool
    _pipeline: "Pipeline" = field(repr=False)
    _number: int = field(repr=False)

    __add__, __radd__ = _method("add"), _method("add", True)
    __sub__, __rsub__ = _method("subtract"), _method("subtract", True)
    __mul__, __rmul__ = _method("multiply"), _method("multiply", True)
    __truediv__, __rtruediv__ = _method("divide"), _method("divide", True)
    __pow__, __rpow__ = _method("power"), _method("power", True)
    __and__, __rand__ = _method("bitwise_and"), _method("bitwise_and", True)
    __or__, __ror__ = _method("bitwise_or"), _method("bitwise_or", True)
    __lt__, __le__ = _method("less"), _method("less_equal")
    __gt__, __ge__ = _method("greater"), _method("greater_equal")
    __eq__, __ne__ = _method("equal"), _method("not_equal")  # type: ignore[assignment]
    __neg__, __pos__, __invert__ = _method("negative"), _method("positive"), _method("invert")
    __abs__, conj, conjugate = _method("absolute"), _method("conjugate"), _method("conjugate")
    real, imag = property(_method("real")), property(_method("imag"))
    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise TypeError("a pipeline's array has no values yet: use numpy.where, and & | ~ for conditions")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return self._numpy(name, operands, keywords)

    def __array_function__(self, function: Any, _types: Any, operands: Any, keywords: Any) -> Any:
        return self._numpy(function.__name__, operands, keywords)

    def _numpy(self, name: str, operands: tuple[Any, ...], keywords: dict[str, Any]) -> "PipelineArray":
        if keywords or _FORMS.get(name, "").count("{}") != len(operands):
            raise TypeError(f"a pipeline has no formula for this use of numpy.{name}: call it in a map()")
        return self._pipeline._formula(_FORMS[name], *operands)


@dataclass(frozen=True)
class Coordinates:
    """A pipeline's `k` or `x`, with an array for each transformed axis."""

    _pipeline: "Pipeline" = field(repr=False)
    name: str
    _count: int

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: SupportsIndex) -> PipelineArray:
        return self._pipeline._formula(f"{self.name}[{range(self._count)[place]}]")

    def __iter__(self) -> Iterator[PipelineArray]:
        return map(self.__getitem__, range(self._count))

    def __abs__(self) -> PipelineArray:
        return self._pipeline._formula(f"abs({self.name})")

    def __array_ufunc__(self, ufunc: np.ufunc, *_: Any, **__: Any) -> Any:
        return abs(self) if ufunc is np.absolute else NotImplemented
