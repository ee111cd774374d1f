"""Writes the package's annotated functions and plans from the library's descriptions of its operations.

The build runs `generate.py FOLDER` on the folder that holds the native module.
"""

import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

if __name__ == "__main__":  # The package's own __init__ needs the modules that are about to be written.
    sys.dont_write_bytecode = True
    sys.modules["bigfft"] = ModuleType("bigfft")
    sys.modules["bigfft"].__path__ = [sys.argv[1]]

from bigfft._catalogue import COMMANDS, OPERATIONS, Operation, Parameter
from bigfft._spellings import NUMPY_TYPES, SET_BY_PLANS, WITH_UNITS, respelt

HEAD = '''"""Written by the build, from the library's descriptions of its operations."""
# mypy: no-warn-return-any

from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsFloat, SupportsIndex, Unpack

from ._arguments import Axes, DType, Flag, Integers, Resources, Spacing, Words, options_of
from ._catalogue import OPERATIONS
from ._fields import Request
from ._jobs import Path, Placement, Progress
from ._operator import TileFunction
from ._results import ArrayInfo, FileResult, Report
from ._spellings import Peak, PowerSpectrum, Results, Shifts
'''
ANNOTATIONS = {
    "flag": "Flag",
    "integer": "SupportsIndex",
    "integers": "Integers",
    "axes": "Integers",
    "number": "SupportsFloat",
    "numbers": "Spacing",
    "words": "Words",
    "path": "Path",
    "function": "TileFunction",
}


class Argument(NamedTuple):
    name: str
    annotation: str
    default: str = ""
    help: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" + (f" = {self.default}" if self.default else "")


A, SELF, COMM = Argument("a", "Any"), "self", Argument("comm", "MPI.Intracomm")
GRID = [Argument("shape", "Integers", help="of the input"), Argument("dtype", "DType", help="of the input")]
AXES = Argument("axes", "Integers | None", "None", "up to three (default: all that are longer than 1)")
SPACING = Argument("spacing", "Spacing", "1.0", "the grid step, or one for each of `axes`")
LABELLED = {
    AXES: Argument(
        "axes", "Axes | None", "None", f"{AXES.help}; a DataArray's go by name, and default as a file's"
    ),
    SPACING: Argument(
        "spacing",
        'Spacing | Literal["auto"] | None',
        "None",
        f'{SPACING.help} (default: 1, or for a DataArray as for a file); "auto" takes its coordinates',
    ),
}
"""The same for a function, which may get a DataArray."""
OUT = Argument("out", "Any", "None", "the array to fill, which may be lazy or the input")
ON_DEVICE = Argument("on_device", "Flag", "False", "the arrays will be on the GPU")
PROGRESS = Argument("progress", "Progress | None", "None", "gets the bytes done and the total")
CONTEXT = Argument("context", "Context | None", "None", "default: one for this rank's part of the node")
SLICES = [
    Argument("input_slices", "Sequence[slice] | None", "None", "this rank's part (default: a slab)"),
    Argument("output_slices", "Sequence[slice] | None", "None", "default: the same, if the shape stays"),
]
SETTINGS = Argument("**settings", "Unpack[Settings]", help="the resources or a `context`, and `progress`")
RESOURCES = Argument("**resources", "Unpack[Resources]", help="as for a `Context`")


def function(
    name: str,
    positional: Sequence[Argument | str],
    named: Sequence[Argument],
    returns: str,
    summary: str,
    *body: str,
) -> str:
    listed = [*positional, *(["*"] if named and not named[0].name.startswith("*") else []), *named]
    entries = [f"{one.name}: {one.help}" for one in listed if isinstance(one, Argument) and one.help]
    lines = [textwrap.fill(entry, 96, initial_indent=" " * 4, subsequent_indent=" " * 8) for entry in entries]
    doc = "\n".join([f"{summary}.", *(["", "Args:", *lines, ""] if lines else [])])
    doc = doc.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    signature = "".join(f"    {one},\n" for one in listed)
    return f"def {name}(\n{signature}) -> {returns}:\n" + indented("\n".join([f'"""{doc}"""', *body]))


def indented(text: str) -> str:
    return textwrap.indent(text, " " * 4)


def argument(operation: Operation, parameter: Parameter, form: str) -> Argument:
    """`form` is "arrays", "plans" or "files". None stands for the library's default."""
    name, kind = operation.keyword(parameter.name, form), parameter.kind
    words = respelt(parameter.help, {other: operation.keyword(other, form) for other in operation.parameters})
    if parameter.placeholder:
        words = re.sub(rf"\b{re.escape(parameter.placeholder)}\b", f"`{name}`", words)
    annotation = ANNOTATIONS.get(kind, "Any")
    if parameter.name in NUMPY_TYPES:
        annotation = "DType"
    elif parameter.name in WITH_UNITS and form != "plans":
        annotation += " | str | Sequence[str]"
    elif kind == "word":
        annotation = f"Literal{list(parameter.choices)}"
    elif kind in ("field", "kernel") and form == "files":
        annotation = "Path | list[Path] | tuple[Path, ...]" if parameter.read_once else "Path"
    elif kind == "field" and form == "plans":
        return Argument(name, "Flag", str(parameter.required), f"calls also pass {words}")
    elif kind == "kernel":
        words += "; it has the transformed axes in ascending order, or all the input's"
    if parameter.required:
        return Argument(name, annotation, "", words)
    return Argument(name, annotation if annotation == "Any" else f"{annotation} | None", "None", words)


def split(
    operation: Operation, parameters: Iterable[Parameter], form: str, positional: Sequence[str]
) -> tuple[list[Argument], list[Argument]]:
    """The arguments that may be given by position, and the rest."""
    left = {one.name: argument(operation, one, form) for one in parameters}
    required = [name for name, one in left.items() if not one.default]
    required.sort(key=lambda name: name != "in")
    return [left.pop(name) for name in (*required, *positional) if name in left], list(left.values())


def mapping(values: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f'"{name}": {value}' for name, value in values) + "}"


class OnArrays:
    """The function, plans and estimates of one operation."""

    def __init__(self, operation: Operation) -> None:
        self.operation, spelling = operation, operation.spelling
        self.name, self.noun = spelling.function or operation.name, spelling.noun or operation.name
        self.plan = self.noun.title().replace("_", "") + "Plan"
        self.parameters = [one for one in operation.parameters.values() if one.name not in SET_BY_PLANS]
        self.grid = [AXES, SPACING] if operation.uses_spacing else [AXES]
        self.out, self.slices = ([OUT], SLICES) if operation.makes_array else ([], SLICES[:1])
        results = spelling.results.__name__ if spelling.results else ""
        self.returns = (results and f"tuple[Any, {results}]") or "Any"
        if not operation.makes_array:
            self.returns = results or "Results"
        planned = [one for one in self.parameters if one.kind != "field" or not spelling.pairs_with_itself]
        self.first, self.rest = split(operation, planned, "plans", spelling.positional)

    def request(self, form: str) -> str:
        def value(parameter: Parameter) -> str:
            keyword = self.operation.keyword(parameter.name, form)
            if parameter.kind != "field" or form != "plans":
                return keyword
            return "True" if self.operation.spelling.pairs_with_itself else f"{keyword} or None"

        given = mapping((one.name, value(one)) for one in self.parameters)
        grid = ", ".join(one.name for one in self.grid)
        return f'Request(OPERATIONS["{self.operation.name}"], {given}, {grid})'

    def planner(self, name: str, lead: list[Argument | str], more: list[Argument], *rest: str) -> str:
        return function(name, [*lead, *GRID, *self.first], [*self.rest, *self.grid, *more], *rest)

    def functions(self) -> dict[str, str]:
        first, rest = split(self.operation, self.parameters, "arrays", self.operation.spelling.positional)
        call = f"return run({self.request('arrays')}, a, {'out' if self.out else None}, settings)"
        named = [*rest, *(LABELLED[one] for one in self.grid), *self.out, SETTINGS]
        estimate = f"estimate_{self.noun}"
        return {
            self.name: function(self.name, [A, *first], named, self.returns, self.operation.summary, call),
            estimate: self.planner(
                estimate,
                [],
                [ON_DEVICE, RESOURCES],
                "Report",
                f"What `Context.plan_{self.noun}` would need. Allocates no buffers, and needs no GPU",
                f'job = {self.request("plans")}.job_to_keep(shape, dtype, "cpu")',
                "return job.task(Placement(on_device=bool(on_device))).estimate(options_of(resources))",
            ),
        }

    def plan_class(self) -> dict[str, str]:
        others, _ = split(self.operation, self.operation.fields, "arrays", [*self.operation.parameters])
        fields = mapping(
            (one.name, self.operation.keyword(one.name, "arrays")) for one in self.operation.fields
        )
        call = function(
            "__call__",
            [SELF, A, *(others or self.out)],
            [*(self.out if others else []), PROGRESS],
            self.returns,
            f"As `bigfft.{self.name}`",
            f"return self._call(a, {fields}, {'out' if self.out else None}, progress)",
        )
        doc = f'"""`bigfft.{self.name}` with its memory reserved. `Context.plan_{self.noun}` makes one."""'
        return {self.plan: f"class {self.plan}(FieldPlan):\n" + indented(f"{doc}\n\n{call}")}

    def method(self) -> str:
        return self.planner(
            f"plan_{self.noun}",
            [SELF],
            [ON_DEVICE],
            self.plan,
            f"Plans `bigfft.{self.name}` for arrays of this shape and type",
            f"job = {self.request('plans')}.job_to_keep(shape, dtype, self._runner.backend)",
            f"return {self.plan}(self._runner, job, Placement(on_device=bool(on_device)))",
        )

    def across_ranks(self) -> dict[str, str]:
        slices, estimate = ", ".join(one.name for one in self.slices), f"estimate_{self.noun}"
        describe = f"describe = on_field({self.request('plans')}, shape, dtype, {slices})"
        summary = f"`bigfft.{self.name}` across ranks. Each passes any kernel whole, and gets all the results"
        start = "super().__init__(comm, context, describe)"
        init = self.planner(
            "__init__", [SELF, COMM], [CONTEXT, *self.slices], "None", summary, describe, start
        )
        body = indented(f'"""{summary}."""\n\n{init}')
        return {
            self.plan: f"class {self.plan}(Sliced, _planners.{self.plan}):\n{body}",
            estimate: self.planner(
                estimate,
                [COMM],
                [*self.slices, RESOURCES],
                "Report",
                f"What a `{self.plan}` would need on the rank that needs the most. Collective",
                describe,
                "return estimate_across(comm, describe, resources)",
            ),
        }


def on_files(command: Operation) -> dict[str, str]:
    name, summary = command.spelling.function or command.name, command.summary
    parameters, positional = list(command.parameters.values()), command.spelling.positional_on_files
    lead: list[Argument] = []
    call, returns = f'run("{name}", {{}}, progress)', "FileResult"
    if name == "apply":
        summary = OPERATIONS["operator"].summary
        own = OPERATIONS["operator"].parameters
        parameters = [*own.values(), *(one for one in parameters if one.name not in {*own, "spacing"})]
        call = "apply(function, {}, progress)"
    elif name == "pipeline":
        summary, positional = "Run a pipeline from files to files. All its outputs appear, or none", ()
        # The steps say all of these.
        unused = {"in", "dataset", "out", "out_dataset", "axes", "precision"}
        parameters = [one for one in parameters if one.name not in unused]
        lead = [Argument("steps", "Pipeline")] + [
            Argument(f"{role}s", "Path | Iterable[Path]", "", f"FILE or FILE:/DATASET for each {role}")
            for role in ("input", "output")
        ]
        call = "pipeline(steps, inputs, outputs, {}, progress)"
    elif name == "info":
        call, returns = "info({})", "list[ArrayInfo]"
    elif name == "generate":
        call, returns = "generate({}, progress)", "None"
    if positional is None:
        positional = ("out",) if sum(one.required for one in parameters) == 1 else ()
    first, rest = split(command, parameters, "files", positional)
    given = mapping((one.name, command.keyword(one.name)) for one in parameters if one.kind != "function")
    named = [*rest, PROGRESS] if "progress" in call else rest
    return {
        name: function(name, lead + first, named, returns, summary, f"return _files.{call.format(given)}")
    }


def write(path: Path, imports: str, definitions: Iterable[dict[str, str]], private: str = "") -> None:
    public = {name: text for group in definitions for name, text in group.items()}
    head = f"{HEAD}{imports}\n\n__all__ = {sorted(public)}"
    source = "\n\n\n".join([head, *public.values(), private]).rstrip() + "\n"
    compile(source, path, "exec")  # Two parameters of one name fail the build, not the import.
    path.write_text(source, encoding="utf-8")


def main(folder: Path) -> None:
    operations = [OnArrays(operation) for operation in OPERATIONS.values()]
    write(
        folder / "_functions.py",
        "from ._context import Settings\nfrom ._operations import run",
        map(OnArrays.functions, operations),
    )
    write(
        folder / "_planners.py",
        "from ._plans import FieldPlan\nfrom ._runner import Runner",
        map(OnArrays.plan_class, operations),
        "class Planners:\n" + indented("\n\n".join(["_runner: Runner", *map(OnArrays.method, operations)])),
    )
    write(
        folder / "_rank_plans.py",
        "from . import _planners\nfrom ._collective import Sliced, estimate_across, on_field\n"
        "from ._context import Context\n\nfrom mpi4py import MPI",
        map(OnArrays.across_ranks, operations),
    )
    absent = [one.name for one in operations] + ["transform", "pipeline", "plan", "info", "generate", "psf"]
    write(
        folder / "_file_functions.py",
        "from . import _files\nfrom ._pipeline import Pipeline",
        [on_files(command) for command in COMMANDS.values() if command.name != "run"]
        if COMMANDS
        else [{name: f"{name} = _files.unavailable" for name in absent}],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
