"""A DataArray's labels choose a job's defaults as a file's do, and go on to the result."""

from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray

from . import _native
from ._arguments import axes_of, integers, is_single
from ._coordinates import FREQUENCY, Axis, axis_of, lasting
from ._jobs import LinearJob, OnField, Problem, Program, Shape
from ._modes import modes_along
from ._results import Part
from ._spellings import WITH_UNITS
from ._texts import boundary_of, text_of

if TYPE_CHECKING:
    from ._fields import Request

_NAMES_OF_QUANTITY = {"units", "long_name", "standard_name"}


def _is_auto(spacing: Any) -> bool:
    return isinstance(spacing, str) and spacing.lower() == "auto"


def _is_text(value: Any) -> bool:
    return any(isinstance(part, str) for part in (value if isinstance(value, list | tuple) else [value]))


class Labels:
    def __init__(self, array: Any) -> None:
        if not hasattr(_native, "Labels"):
            raise NotImplementedError(
                "this bigfft was built without file support, which a DataArray needs: pass its `.data`"
            )
        if not array.dims:
            raise ValueError("there is no axis to transform")
        self._array, self.dims, self.shape = array, array.dims, array.shape
        self._axes = [axis_of(array, name) for name in array.dims]
        self._library = _native.Labels(self.for_library())

    def for_library(self) -> "list[_native.LabelledAxis]":
        return [axis.for_library() for axis in self._axes]

    def numbers(self, axes: Any) -> Shape:
        """Of axes that are given by name or by number."""
        dims = self._array.dims
        if isinstance(axes, str) and axes not in dims:
            axes = [name.strip() for name in axes.split(",")]
        listed = [axes] if is_single(axes) else axes
        return axes_of([self._number(axis) if isinstance(axis, str) else axis for axis in listed], len(dims))

    def _number(self, name: str) -> int:
        found = [one for one in (name, FREQUENCY + name) if one in self._array.dims]
        return int(self._array.dims.index(found[0])) if found else self._library.axis_named(name)

    def for_transform(self, s: Any, axes: Any, norm: Any, real: bool, inverse: bool) -> tuple[Any, Any, Any]:
        """The same arguments, with the defaults filled in."""
        if axes is not None:
            axes = self.numbers(axes)
        else:
            axes = [n for n, axis in enumerate(self._axes) if inverse and axis.is_frequency()]
            axes.sort(key=lambda n: real and self._axes[n].looks_halved())
            axes = axes or self._library.default_axes()
            if s is not None and len(integers(s)) != len(axes):
                axes = None
        if inverse and real and s is None and axes and (length := self._axes[axes[-1]].field_length()):
            s = [*(self._axes[axis].length for axis in axes[:-1]), length]
        return s, axes, self._array.attrs.get("bigfft_norm") if inverse and norm is None else norm

    def for_operation(self, request: "Request") -> "Request":
        operation, given = request.operation, dict(request.given)
        texts = {
            name: text_of(operation, name, value)
            for name, value in given.items()
            if name in WITH_UNITS and value is not None and _is_text(value)
        }
        lists = [given[name] for name in given.keys() - texts.keys() if operation.parameters[name].per_axis]
        axes = None if request.axes is None else self.numbers(request.axes)
        if axes is None and not any(np.shape(one) == (self._array.ndim,) for one in lists):
            frames = () if given.get("along") is None else self.numbers(given["along"])
            if not frames:
                self._library.refuse_doubtful_axis()
            axes = tuple(axis for axis in self._library.default_axes() if axis not in frames)
        along = axes or tuple(n for n, axis in enumerate(self._axes) if axis.length > 1)
        for name, value in given.items():
            parameter, keyword = operation.parameters[name], operation.keyword(name, "arrays")
            if (parameter.kind == "axes" or name == "along") and value is not None:
                given[name] = self.numbers(value)
            elif parameter.kind in ("field", "kernel"):
                given[name] = self.beside(value, keyword, along, parameter.kind, bool(given.get("psf_as_is")))
                if _native.Labels.is_mask(operation.name, name):
                    self.require_same_region({"the input": self._array, keyword: value})
        spacing = request.spacing
        bare = self._without_units(texts, along) if spacing is None or _is_auto(spacing) else {}
        # Beside a bare number the texts stay, and the library refuses the mixture.
        if bare and all(given.get(name) is None for name in WITH_UNITS - bare.keys()):
            given, spacing = given | bare, "auto"
        return request._replace(given=given, axes=axes, spacing=self._spacing(operation.name, spacing, along))

    def _without_units(self, texts: dict[str, str], axes: Shape) -> dict[str, Any]:
        """Those that have units, as widths or frequencies in the unit of the coordinates."""
        bare: dict[str, Any] = {}
        for name, text in texts.items():
            if (lengths := self._library.lengths(text, sorted(axes))) is None:
                continue
            if name == "gaussian":
                others = [length for axis, length in enumerate(lengths) if axis not in axes]
                is_for_all_axes = len(lengths) == self._array.ndim and others and not any(others)
                bare[name] = tuple(lengths[axis] for axis in axes) if is_for_all_axes else tuple(lengths)
            elif len(lengths) == 1 and lengths[0] > 0:
                bare[name] = 1 / lengths[0]
            else:
                raise ValueError(f"{name} is {text!r}, but must be one period above 0")
        return bare

    def for_program(
        self, fields: Mapping[str, Any], stacks: set[str], axes: Any, spacing: Any
    ) -> tuple[Any, Shape, Any]:
        if axes is None:
            self._library.refuse_doubtful_axis()
        along = tuple(self._library.default_axes()) if axes is None else self.numbers(axes)
        values = {name: self.beside(value, name, along) for name, value in fields.items()}
        self.require_same_region(_layers_of(fields, stacks))
        return values, along, self._spacing("run", spacing, along)

    def _spacing(self, operation: str, given: Any, axes: Shape) -> Any:
        is_asked_for = _is_auto(given)
        if given is not None and not is_asked_for:
            return given
        steps = self._library.spacing(operation, sorted(axes), is_asked_for) if axes else []
        return tuple(steps[sorted(axes).index(axis)] for axis in axes) if steps else None

    def beside(self, other: Any, name: str, axes: Shape, kind: str = "field", as_is: bool = False) -> Any:
        """Another array of the call, without labels and with its axes in this one's order.

        Refused if its cells are of another size or, for a field, run the other way.
        """
        if not isinstance(other, xarray.DataArray):
            return other
        dims = self._array.dims
        if all(dim in dims for dim in other.dims) or all(dim in other.dims for dim in dims):
            other = other.transpose(..., *(dim for dim in dims if dim in other.dims))
        by_place = dict(
            zip(range(len(dims)) if other.ndim == len(dims) else sorted(axes), other.dims, strict=False)
        )
        for axis in () if as_is else axes:
            dim = dims[axis] if dims[axis] in other.dims else by_place.get(axis)
            if other.sizes.get(dim, 1) > 1:
                self._check_step(axis, axis_of(other, dim), name, kind == "field")
        if kind == "kernel" and other.ndim > len(axes) and all(dim in dims for dim in other.dims):
            return other.variable.set_dims(dims)  # One for each channel serves all frames.
        return other.variable

    def require_same_region(self, arrays: Mapping[str, Any]) -> None:
        """Of the DataArrays among these, which have this one's dimensions or lie along its last ones."""
        lined_up = []
        for name, array in arrays.items():
            if isinstance(array, xarray.DataArray):
                by_name = set(array.dims) <= set(self.dims)
                dims = self.dims if by_name else (None,) * (len(self.dims) - array.ndim) + array.dims
                axes = [axis_of(array, dim) if dim in array.dims else Axis("", 1, None, {}) for dim in dims]
                lined_up.append((name, _native.Labels([axis.for_library() for axis in axes])))
        _native.Labels.require_same_region(lined_up)

    def _check_step(self, axis: int, other: Axis, name: str, needs_direction: bool) -> None:
        own, theirs = (_native.Labels([one.for_library()]) for one in (self._axes[axis], other))
        if (ratio := own.steps_in_cells_of(theirs, [0])[0]) != 1:
            raise ValueError(
                f"along {other.name}, the cells of {name} are {1 / ratio:.4g} times as wide as the input's: "
                "resample it or, if its coordinates are wrong, pass its `.data`"
            )
        if needs_direction and (own.step(0) or 0) * (theirs.step(0) or 0) < 0:
            raise ValueError(f"{name} runs the other way than the input along {other.name}: flip one of them")

    def after(self, job: LinearJob, shape: Shape) -> Callable[[Any], Any]:
        """What labels the job's result, which has this shape."""
        attributes = lasting(self._array.attrs)
        if isinstance(job, OnField):
            changed = self._moved_axes(job, shape)
            if not _native.Labels.keeps_quantity(job.operation):
                attributes = {
                    key: value for key, value in attributes.items() if key not in _NAMES_OF_QUANTITY
                }
        else:
            changed = self._transformed_axes(job, shape)
        return lambda values: self._labelled(values, changed, self._array.name, attributes)

    def _transformed_axes(self, job: Any, shape: Shape) -> dict[int, Axis]:
        changed: dict[int, Axis] = {}
        for modes in modes_along(job):
            n, axis = modes.axis, self._axes[modes.axis]
            if n in changed:  # Transformed twice, it is neither a place nor a frequency.
                changed[n] = Axis(axis.name, shape[n], None, {})
            else:
                step = self._library.step(n)
                changed[n] = axis.field(modes) if job.inverse else axis.frequencies(modes, shape[n], step)
        return changed

    def _moved_axes(self, job: OnField, shape: Shape) -> dict[int, Axis]:
        changed = {}
        for n, axis in enumerate(self._axes):
            step = self._library.step(n)
            if n in job.axes and _native.Labels.gives_shifts(job.operation):
                unit = {"units": axis.unit_of_steps()} if axis.unit_of_steps() else {}
                changed[n] = axis._replace(attributes=unit).evenly(shape[n], 0, step)
            elif shape[n] != axis.length:
                stride = axis.length / shape[n]
                # With mirrored edges the outer edge stays in place, and not the first cell's centre.
                offset = (stride - 1) / 2 if boundary_of(job, "wrap") == "reflect" else 0
                changed[n] = axis.evenly(
                    shape[n], axis.origin() + offset * (step or 0), step and step * stride
                )
        return changed

    def program_output(self, values: Any, program: Program, part: Part) -> Any:
        """A stack's first axis is `component`."""
        layers = len(part.shape) - self._array.ndim
        shape, changed = part.shape[layers:], {}
        if part.is_spectrum:
            full = Problem(self._array.shape, "complex64", program.axes, program.kinds, program.modes)
            is_full = full.outline().outputs[0].shape == shape
            changed = self._transformed_axes(full if is_full else full._replace(dtype="float32"), shape)
        for n, axis in enumerate(self._axes):
            if n not in changed and shape[n] != axis.length:  # The first input repeats along it.
                changed[n] = Axis(axis.name, shape[n], None, {})
        return self._labelled(values, changed, part.name, {}, ("component",) * layers)

    def _labelled(
        self,
        values: Any,
        changed: dict[int, Axis],
        name: Hashable,
        attributes: dict[Any, Any],
        first: tuple[str, ...] = (),
    ) -> Any:
        old = self._array
        dims = [*first, *(changed.get(n, axis).name for n, axis in enumerate(self._axes))]
        if len(set(dims)) < len(dims):
            raise ValueError(f"the result would have the dimensions {tuple(dims)}: rename one of the input's")
        gone = {old.dims[n] for n in changed}
        stale = [
            key for key, one in old.coords.items() if gone & set(one.dims) or (key in dims and not one.dims)
        ]
        kept = old.coords.to_dataset().drop_vars(stale).coords
        new = {axis.name: axis.coordinate() for axis in changed.values() if axis.values is not None}
        return xarray.DataArray(values, kept, dims, name, attributes).assign_coords(new)


def _layers_of(fields: Mapping[str, Any], stacks: set[str]) -> dict[str, Any]:
    """The DataArrays among them, with a stack's first layer in its place."""
    return {
        name: array.isel({array.dims[0]: 0}, drop=True) if name in stacks else array
        for name, array in fields.items()
        if isinstance(array, xarray.DataArray)
    }


def of_program(fields: Mapping[str, Any], stacks: set[str]) -> Labels | None:
    """Of the largest DataArray, or layer of one, that has all the fields' axes."""
    layers = _layers_of(fields, stacks).values()
    rank = max(len(np.shape(array)) - (name in stacks) for name, array in fields.items())
    whole = [layer for layer in layers if layer.ndim == rank]
    return Labels(max(whole, key=lambda layer: layer.size)) if whole else None
