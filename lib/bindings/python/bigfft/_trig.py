"""SciPy's n-dimensional cosine and sine transforms."""

import operator
from typing import Any, SupportsIndex, Unpack

from ._arguments import Flag, Integers, Norm
from ._context import Settings
from ._transforms import transform


def trig_keywords(family: str, type: SupportsIndex, orthogonalize: Flag | None) -> dict[str, Any]:
    number = operator.index(type)
    if not 1 <= number <= 4:
        raise ValueError(f"type is {number}, but must be 1, 2, 3 or 4")
    weighted = None if orthogonalize is None else bool(orthogonalize)
    return {"real": False, "kind": f"{family}{number}", "orthogonalize": weighted}


def dctn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.dctn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=False, **trig_keywords("dct", type, orthogonalize)
    )


def idctn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.idctn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=True, **trig_keywords("dct", type, orthogonalize)
    )


def dstn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.dstn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=False, **trig_keywords("dst", type, orthogonalize)
    )


def idstn(
    x: Any,
    type: SupportsIndex = 2,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: Norm = None,
    *,
    orthogonalize: Flag | None = None,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """As `scipy.fft.idstn`, within the budgets. `out` may be `x`."""
    return transform(
        x, s, axes, norm, out, settings, inverse=True, **trig_keywords("dst", type, orthogonalize)
    )
