"""The user's own mathematics as text, on arrays that lie anywhere."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

import numpy as np

from . import _files, _native
from ._arguments import Flag, Resources, check_keywords, names_of, options_of
from ._arrays import adopt, adopt_out, output_for, outputs_for, sources_for
from ._catalogue import COMMANDS
from ._context import Settings, runner_for
from ._jobs import Placement, Program, ProgramArray
from ._packages import is_from, is_xarray
from ._program_plans import (
    Grid,
    Outputs,
    answer,
    gives_numbers,
    in_one_precision,
    is_number,
    outs_for,
    program_of,
    program_to_keep,
    targets_of,
)
from ._results import Part, Report
from ._runner import execute, placement_of
from ._sharing import check_maps, check_paths, joined
from ._stores import Store, WithAxes
from ._views import view_of

_outline = functools.lru_cache(64)(Program.outline)


class Estimating(Grid, Resources, total=False):
    """The keywords of a program's estimate."""


def run(
    text: str, inputs: Mapping[str, Any] | None = None, outputs: Outputs = None, **keywords: Any
) -> dict[str, Any]:
    """Runs a program, planned as one job, and returns the outputs by their names.

    Args:
        inputs: for each name, a number, an array in memory, a lazy array, or the path FILE or FILE:/DATASET
        outputs: the names to return, or a dict that has for each an array to fill, a path to write, or None.
            By default, every number that the program leaves in a name
        axes: those that `fft` transforms, up to three (default: all)
        spacing: the grid step, or one for each of `axes`; with files, "auto" takes the first one's
        kind: "dft", "dct1" to "dct4" or "dst1" to "dst4", for all axes or for each
        modes: how many the spectra keep along each of `axes`
        shape: of a field, if no input is one
        dtype: sets the precision (default: that of the widest input, or else single)
        spectra: the names of the input arrays that are spectra
        **keywords: the resources or a `context`, and `progress`. With a path, also the options of the
            command `bigfft run`, such as `force`
    """
    if not isinstance(inputs, Mapping | None):
        raise TypeError(f"inputs must be a dict by name, not {type(inputs).__name__}")
    grid, keywords = without_grid(keywords)
    numbers = {name: value for name, value in (inputs or {}).items() if is_number(value, name)}
    sources = {name: value for name, value in (inputs or {}).items() if name not in numbers}
    targets = targets_of(outputs)
    labels = _line_up(text, sources, grid)
    if any(map(_is_path, (*sources.values(), *targets.values()))):
        return _run_with_files(text, sources, numbers, targets, grid, labels, keywords)

    arrays = [adopt(array, name) for name, array in sources.items()]
    views = list(map(view_of, arrays))
    described = {name: (view.shape, view.dtype) for name, view in zip(sources, views, strict=True)}
    program = in_one_precision(program_of(text, described, numbers, targets, grid))
    reads, writes, must_wait = _outline(program)
    made, written = outputs_for(arrays, [], writes, outs_for(writes, targets), [part.name for part in writes])
    runner = runner_for(cast(Settings, keywords), *views, *written)
    read = sources_for(arrays, views, reads, made, written, runner.options.host_memory)
    with runner.turn():
        plan = runner.plan(program, placement_of(program, read, written))
        results = execute(
            plan, read, written, keywords.get("progress"), must_wait or gives_numbers(program, writes)
        )
    return _labelled(answer(program, writes, made, targets, results), labels, program, writes, targets)


def _labelled(
    found: dict[str, Any], labels: Any, program: Program, parts: Sequence[Part], targets: dict[str, Any]
) -> dict[str, Any]:
    """Makes DataArrays of the new arrays, if an input is one."""
    for part in parts if labels else ():
        if targets[part.name] is None:
            found[part.name] = labels.program_output(found[part.name], program, part)
    return found


def _line_up(text: str, sources: dict[str, Any], grid: Grid) -> Any:
    """Gives the fields the same axes. Returns the `Labels` of a DataArray, if those have settled the grid.

    Beside a file, the library does this.
    """
    if not isinstance(text, str) or any(map(_is_path, sources.values())):
        return None
    names = [name for name in sources if name not in names_of(grid.get("spectra"))]
    roles = dict(zip(names, _native.input_roles(text, names), strict=True))
    fields = {name: sources[name] for name in names if roles[name].gives_shape}
    stacks = {name for name in fields if roles[name].is_stack}
    labels = None
    if any(is_from("xarray", "DataArray", array) for array in fields.values()):
        from ._xarray import of_program

        labels = of_program(fields, stacks)
    if labels:
        axes, spacing = grid.get("axes"), grid.get("spacing")
        fields, grid["axes"], grid["spacing"] = labels.for_program(fields, stacks, axes, spacing)
    axes = [_native.FieldAxes(name, _axis_names(array)[name in stacks :]) for name, array in fields.items()]
    for (name, array), is_own in zip(fields.items(), _native.line_up(axes), strict=True):
        lacks_some = any(is_own) and not all(is_own)
        sources[name] = _with_axes(array, name, [True] * (name in stacks) + is_own) if lacks_some else array
    return labels


def _axis_names(array: Any) -> list[str]:
    return list(map(str, array.dims)) if is_xarray(array) else [""] * len(np.shape(array))


def _with_axes(value: Any, name: str, is_own: list[bool]) -> Any:
    array = adopt(value, name)
    if isinstance(array, Store):
        return WithAxes(array, is_own)
    return array[tuple(slice(None) if own else None for own in is_own)]


def estimate_program(
    text: str,
    inputs: Mapping[str, Any] | None = None,
    outputs: Outputs = None,
    *,
    on_device: Flag = False,
    **keywords: Unpack[Estimating],
) -> Report:
    """What `Context.plan_program` would need. Allocates no buffers, and needs no GPU."""
    grid, resources = without_grid(keywords)
    program = program_to_keep(text, inputs, outputs, grid)
    return program.task(Placement(on_device=bool(on_device))).estimate(options_of(resources))


def without_grid(keywords: Mapping[str, Any]) -> tuple[Grid, Any]:
    """The keywords that describe the arrays, and the rest."""
    rest = dict(keywords)
    return cast(Grid, {name: rest.pop(name) for name in Grid.__optional_keys__ & rest.keys()}), rest


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _run_with_files(
    text: str,
    sources: dict[str, Any],
    numbers: dict[str, Any],
    targets: dict[str, Any],
    grid: Grid,
    labels: Any,
    keywords: dict[str, Any],
) -> dict[str, Any]:
    """It is a job on files, and every other array is a store of it."""
    if not COMMANDS:
        _files.unavailable()
    progress = keywords.pop("progress", None)
    if (context := keywords.pop("context", None)) is not None:
        resources = {name: keywords.pop(name) for name in Resources.__optional_keys__ & keywords.keys()}
        options = runner_for(cast(Settings, {"context": context, **resources})).options
        keywords |= {name: value or None for name, value in options._asdict().items()} | {"gpu": options.gpu}
    check_keywords(
        keywords,
        frozenset(COMMANDS["run"].parameters.keys() - {"program", "file", "in", "out", "set", "dry_run"}),
    )
    keywords |= {"axes": grid.pop("axes", None), "spacing": grid.pop("spacing", None)}

    outs = [adopt_out(target) for target in targets.values() if target is not None and not _is_path(target)]
    stores = {name: _input_store(array, name, outs) for name, array in sources.items() if not _is_path(array)}
    described = {name: (store.shape, store.dtype.name) for name, store in stores.items()}
    program = program_of(text, described, numbers, targets, grid)
    read = {name: path for name, path in sources.items() if _is_path(path)}
    written = {name: path for name, path in targets.items() if _is_path(path)}
    command = _files.program(program, read, written, keywords)
    axes = {
        one.name: _axes_of(one, role.is_stack, sources[one.name], labels)
        for one, role in zip(program.inputs, _native.input_roles(text, list(stores)), strict=True)
    }
    reads: list[Any] = [(one.name, stores[one.name], one.dtype, axes[one.name]) for one in program.inputs]
    parts = command.outline(reads).outputs
    outs_for(parts, targets)
    parts = tuple(part for part in parts if not _is_path(targets[part.name]))
    made = [
        output_for(None, tuple(range(len(one.shape))), one, targets[one.name], one.name)[0] for one in parts
    ]
    filled = [_as_store(array, part.name) for array, part in zip(made, parts, strict=True)]
    _check_apart(filled)
    check_maps([store.array for store in stores.values()], made)
    check_paths(filled, read, written)
    bound = joined(list(stores.values()), filled)
    reads = [
        (one.name, store, one.dtype, axes[one.name])
        for one, store in zip(program.inputs, bound, strict=False)
    ]
    writes: list[Any] = [
        (one.name, store, one.dtype, []) for one, store in zip(parts, bound[len(reads) :], strict=True)
    ]
    result = command.run(_files.log, progress, reads, writes)
    found = answer(program, parts, made, targets, result.report.results)
    return _labelled(found, labels, program._replace(axes=keywords["axes"]), parts, targets)


def _axes_of(array: ProgramArray, is_stack: bool, value: Any, labels: Any) -> list[Any]:
    """Of an input or its layers, for the library. With `labels`, all are in line with those already."""
    layers = int(len(array.shape) > 1 and is_stack)
    if array.is_spectrum:
        return []
    if labels:
        return labels.for_library() if array.shape[layers:] == labels.shape else []
    if not is_from("xarray", "DataArray", value):
        return []
    from ._xarray import Labels

    return Labels(value).for_library()[layers:]


def _as_store(array: Any, name: str) -> Store:
    if not isinstance(array, Store | np.ndarray):
        raise TypeError(
            f"beside files, {name} must be a NumPy array or a lazy one, not {type(array).__name__}"
        )
    return array if isinstance(array, Store) else Store(array, name)


def _input_store(value: Any, name: str, outs: list[Any]) -> Store:
    array = adopt(value, name)
    if isinstance(array, np.ndarray) and any(
        isinstance(out, np.ndarray) and np.may_share_memory(array, out) for out in outs
    ):
        array = array.copy()
    return _as_store(array, name)


def _check_apart(outputs: list[Store]) -> None:
    in_memory = [store for store in outputs if isinstance(store.array, np.ndarray)]
    for number, store in enumerate(in_memory):
        for other in in_memory[:number]:
            if np.may_share_memory(store.array, other.array):
                raise ValueError(f"the outputs {other.name} and {store.name} overlap")
