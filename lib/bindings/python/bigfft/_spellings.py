"""Where Python spells an operation otherwise than the library does. A new operation needs no entry.

`generate.py` reads this module without NumPy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Results = dict[str, Any]
"""What a job finds, by name: numbers, and lists as NumPy arrays."""


@dataclass(frozen=True, eq=False)
class PowerSpectrum:
    """One value for each shell. `total` sums |X / n|^2 over its modes, and `power` is `total / modes`."""

    frequency: "NDArray[np.float64]"
    power: "NDArray[np.float64]"
    total: "NDArray[np.float64]"
    modes: "NDArray[np.int64]"
    total_with: "NDArray[np.float64] | None" = None
    cross: "NDArray[np.float64] | None" = None
    correlation: "NDArray[np.float64] | None" = None
    results: Results = field(default_factory=dict, repr=False)
    resolution: float | None = None
    """The period at which `correlation` first falls through 0.143, in the unit of the spacing."""

    @classmethod
    def of(cls, results: Results) -> Self:
        known = {member.name for member in fields(cls)} & results.keys()
        return cls(**{name: results[name] for name in known}, results=results)


@dataclass(frozen=True)
class Peak:
    """The highest value of a correlation. Rolling the second array by `shift` lines it up with the first."""

    shift: tuple[int, ...]
    height: float
    distinct: bool = True
    """False if another value is as high to rounding, which draws a warning."""
    results: Results = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(tuple(results["shift"].tolist()), results["peak"], results["peak_is_distinct"], results)


@dataclass(frozen=True, eq=False)
class Shifts:
    """What `register` finds. Each array has a row for each batch, in C order."""

    shifts: "NDArray[np.float64]"
    """In cells, along each transformed axis, ascending. All 0 where the match is not clear."""
    clear: "NDArray[np.bool_]"
    match: "NDArray[np.float64]"
    """The correlation of the two arrays' detail where they overlap, up to 1."""

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results["shifts"], results["clear"] != 0, results["match"])


@dataclass(frozen=True)
class Spelling:
    function: str = ""
    noun: str = ""
    """Names its plans and estimates."""
    positional: tuple[str, ...] = ()
    """The optional parameters that follow the required ones by position."""
    positional_on_files: tuple[str, ...] | None = None
    """The same. By default `out`, if the input alone is required."""
    keywords: Mapping[str, str] = field(default_factory=dict)
    """By a parameter's name, or for one form by "arrays.NAME" or "plans.NAME"."""
    results: type[PowerSpectrum | Peak | Shifts] | None = None
    pairs_with_itself: bool = False
    """Its plans take a second array, which defaults to the first."""


SPELLINGS = {
    "convolve": Spelling(noun="convolution", positional=("boundary",), positional_on_files=("boundary",)),
    "deconvolve": Spelling(
        noun="deconvolution",
        positional=("iterations", "boundary"),
        positional_on_files=("iterations", "boundary"),
    ),
    "psf": Spelling(keywords={"dims": "shape"}),
    "correlate": Spelling(
        noun="correlation",
        positional=("with",),
        positional_on_files=("with",),
        keywords={"arrays.with": "b"},
        results=Peak,
        pairs_with_itself=True,
    ),
    "register": Spelling(
        noun="registration",
        positional=("with",),
        positional_on_files=("with",),
        keywords={"arrays.with": "b"},
        results=Shifts,
    ),
    "resample": Spelling(noun="resampling", keywords={"dims": "shape", "plans.dims": "new_shape"}),
    "spectrum": Spelling(positional=("bins",), results=PowerSpectrum),
    "operator": Spelling(function="apply"),
    "generate": Spelling(positional_on_files=("type",), keywords={"type": "dtype"}),
    "plan": Spelling(positional_on_files=("in",), keywords={"type": "dtype"}),
}
KEYWORDS = {"in": "input", "with": "other", "with_dataset": "other_dataset", "plans.with": "paired"}
NUMPY_TYPES = {"type", "stored_as", "out_type"}
"""The parameters that take a dtype."""
WITH_UNITS = {"gaussian", "lowpass", "highpass"}
"""The parameters that also take a text with a unit, such as "0.5um"."""
SET_BY_PLANS = {"keep_kernel"}
"""The flags that are no keywords: a reusable plan sets them, and a function does not."""


def respelt(message: str, keywords: Mapping[str, str] = KEYWORDS) -> str:
    """The library writes a parameter's name between backticks."""
    for name, keyword in keywords.items():
        message = message.replace(f"`{name}`", f"`{keyword}`")
    return message
