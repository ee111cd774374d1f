"""Writes reference.md from the command's own help. Usage: reference.py BIGFFT"""

import re
import subprocess
import sys
from pathlib import Path

INTRODUCTION = """# Options

Every command with its options, as `--help` shows them.
An option that several commands share is described once.
[operations.md](operations.md) explains what they compute.
The operations have the same parameters in C++, C, Fortran and Python, with `_` in place of `-`.
`./dev reference` writes this page.
"""


def help_of(program: str, *command: str) -> str:
    text = subprocess.run([program, *command, "--help"], capture_output=True, text=True, check=True).stdout
    return re.sub(r" +\n", "\n", text)


def options_in(group: str) -> list[str]:
    """Each with all its lines."""
    return re.findall(r"^  --.*(?:\n   .*)*", group, re.MULTILINE)


def section(command: str, parts: list[str], transform: list[str]) -> str:
    """What the command shares with the transform is only named."""
    described = options_in("\n".join(transform))
    own, groups, options = [], [], []
    for part in parts:
        if part in transform:
            groups += [part.partition(":")[0]] if options_in(part) else []
            continue
        shared = [option for option in options_in(part) if option in described]
        options += [f"`{option.split()[0]}`" for option in shared]
        kept = [option for option in options_in(part) if option not in shared]
        if kept or not shared:
            own.append("\n".join([part.splitlines()[0], *kept]) if shared else part)
    notes = [
        f"It also has these {kind} of [`bigfft`](#bigfft): {', '.join(names)}.\n"
        for kind, names in (("options", options), ("groups", groups))
        if names
    ]
    return "\n".join([f"## bigfft {command}\n", block(own), *notes])


def page(program: str) -> str:
    commands, *transform = help_of(program).strip().split("\n\n")
    sections = [
        section(command, help_of(program, command).strip().split("\n\n"), transform)
        for command in re.findall(r"^  bigfft (\w+)", commands, re.MULTILINE)
    ]
    return "\n".join([INTRODUCTION, f"## bigfft\n\n{block(transform)}", *sections])


def block(parts: list[str]) -> str:
    return "```text\n" + "\n\n".join(parts) + "\n```\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(sys.argv[1]))
