"""The coordinates along one dimension of a DataArray: as a file would hold them, and after a job."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray
from numpy.typing import NDArray

from . import _native
from ._modes import Modes

FREQUENCY = "freq_"
_OF_FIELD = "bigfft_field_"
_RANGES = {"actual_range", "valid_range", "valid_min", "valid_max", "bounds"}


def lasting(attributes: dict[Any, Any]) -> dict[Any, Any]:
    """Without those that describe the old values' range, or how a file of bigfft's held them."""
    stale = _RANGES | {name for name in attributes if str(name).startswith("bigfft_")}
    return {name: value for name, value in attributes.items() if name not in stale}


class Axis(NamedTuple):
    """Dates and durations are numbers here, with their units as in the CF conventions."""

    name: Hashable
    length: int
    values: NDArray[Any] | None
    attributes: dict[Any, Any]
    texts: tuple[str, ...] = ()

    def for_library(self) -> "_native.LabelledAxis":
        values = np.empty(0) if self.values is None else self.values
        digits = np.finfo(values.dtype).nmant + 1 if values.dtype.kind == "f" else 0
        notes = {str(name): text for name, text in self.attributes.items() if isinstance(text, str)}
        return _native.LabelledAxis(
            str(self.name), self.length, values.astype(float), digits, notes, self.texts
        )

    def coordinate(self) -> Any:
        """None if it has no values."""
        if self.values is None:
            return None
        stored = xarray.Dataset({"values": ((self.name,), self.values, self.attributes)})
        return xarray.decode_cf(stored)["values"].variable

    def evenly(self, length: int, origin: float, step: float | None) -> "Axis":
        values = None if step is None else origin + step * np.arange(length)
        return Axis(self.name, length, values, lasting(self.attributes))

    def origin(self) -> float:
        return 0 if self.values is None else float(self.values[0])

    def unit_of_steps(self) -> str:
        return str(self.attributes.get("units", "")).partition(" since ")[0]

    def frequencies(self, modes: Modes, count: int, step: float | None) -> "Axis":
        """With what `field` needs, in the attributes that a spectrum in netCDF or Zarr has too."""
        attributes: dict[str, Any] = {"bigfft_length": modes.length}
        if unit := "cell" if step is None else self.unit_of_steps():
            attributes["units"] = f"1/{unit}"
        if step is not None:
            attributes |= {"bigfft_origin": self.origin(), "bigfft_step": step}
        # xarray drops the cells whose coordinates differ at all when it combines two arrays.
        even = self.evenly(self.length, self.origin(), step).values
        if self.values is not None and modes.length == self.length and (self.values != even).any():
            attributes["bigfft_coordinates"] = self.values
        if step is not None or "bigfft_coordinates" in attributes:
            attributes |= {f"{_OF_FIELD}{name}": value for name, value in lasting(self.attributes).items()}
        return Axis(f"{FREQUENCY}{self.name}", count, modes.frequencies(count) / (step or 1), attributes)

    def is_frequency(self) -> bool:
        return str(self.name).startswith(FREQUENCY)

    def field_length(self) -> int | None:
        """If this is all of a half spectrum, and says of which field."""
        length = int(self.attributes.get("bigfft_length", 0))
        return length if length and self.length == length // 2 + 1 else None

    def looks_halved(self) -> bool:
        if "bigfft_length" in self.attributes:
            return self.length < self.attributes["bigfft_length"] and self.field_length() is not None
        return self.values is not None and self.length > 2 and bool((self.values >= 0).all())

    def field(self, modes: Modes) -> "Axis":
        """Refuses frequencies that are not those which the inverse takes its values for."""
        if not self.is_frequency():
            return Axis(self.name, modes.length, None, {})
        notes = {str(name): value for name, value in self.attributes.items()}
        attributes = {
            n.removeprefix(_OF_FIELD): value for n, value in notes.items() if n.startswith(_OF_FIELD)
        }
        field = Axis(str(self.name).removeprefix(FREQUENCY), modes.length, None, attributes)
        step = self._step_of_field(modes)
        if step is None and modes.length == notes.get("bigfft_length"):
            step = notes.get("bigfft_step")
        is_in_cells = notes.get("units") == "1/cell"
        exact = np.atleast_1d(notes.get("bigfft_coordinates", ()))
        if len(exact) == modes.length and (is_in_cells or step == notes.get("bigfft_step")):
            return field._replace(values=exact)
        return field.evenly(modes.length, notes.get("bigfft_origin", 0), None if is_in_cells else step)

    def _step_of_field(self, modes: Modes) -> float | None:
        if self.values is None:
            return None
        count = min(self.length, modes.length // 2 + 1 if modes.is_half else modes.length)
        given, wanted = self.values[:count], modes.frequencies(count)
        if not wanted.any():
            return None
        highest = np.abs(wanted).argmax()
        step = float(wanted[highest] / given[highest]) if given[highest] else 0
        if not np.allclose(given * step, wanted, rtol=1e-4, atol=1e-6 / modes.length):
            raise ValueError(
                f"the coordinates along {self.name} are not the frequencies that this inverse takes, in "
                "their order. Undo any sorting or shift, give a half spectrum to irfftn, and use the forward "
                "transform's kind; or pass the bare values, as `.data`"
            )
        recorded = float(self.attributes.get("bigfft_step", 0))
        return recorded if np.isclose(step, recorded, rtol=1e-12, atol=0) else step


def axis_of(array: Any, name: Hashable) -> Axis:
    if name not in array.coords:
        return Axis(name, array.sizes[name], None, {})
    given = array.coords[name].variable
    if given.dtype.kind in "mM" or isinstance(array.indexes.get(name), xarray.CFTimeIndex):
        encoding = {key: given.encoding[key] for key in ("units", "calendar") if key in given.encoding}
        bare = xarray.Variable(given.dims, given.values, given.attrs, encoding | {"dtype": np.dtype(float)})
        given = xarray.conventions.encode_cf_variable(bare)
    attributes = {key: value for key, value in given.attrs.items() if key != "_FillValue"}
    has_numbers = given.dtype.kind in "iuf" and given.dims == (name,)
    listed = given.values.tolist() if given.dtype.kind in "OSUT" and given.dims == (name,) else []
    texts = tuple(one.decode(errors="replace") if isinstance(one, bytes) else one for one in listed)
    texts = texts if all(isinstance(text, str) for text in texts) else ()
    return Axis(name, array.sizes[name], given.values if has_numbers else None, attributes, texts)
