"""Writes reference.md from the command's own help. Usage: reference.py BIGFFT"""

import re
import subprocess
import sys
from pathlib import Path

INTRODUCTION = """# Options

Every command with all its options, as `--help` shows them.
[operations.md](operations.md) explains what they compute.
The operations have the same parameters in C++, C, Fortran and Python, with `_` in place of `-`.
`./dev reference` writes this page.
"""


def help_of(program: str, *command: str) -> str:
    text = subprocess.run([program, *command, "--help"], capture_output=True, text=True, check=True).stdout
    return re.sub(r" +\n", "\n", text)


def page(program: str) -> str:
    """The groups of options that a command shares with the transform are shown only once."""
    commands, *transform = help_of(program).strip().split("\n\n")
    sections = [f"## bigfft\n\n{block(transform)}"]
    for command in re.findall(r"^  bigfft (\w+)", commands, re.MULTILINE):
        parts = help_of(program, command).strip().split("\n\n")
        shared = [part.partition(":")[0] for part in parts[:-1] if part in transform]
        sections.append(f"## bigfft {command}\n\n{block([part for part in parts if part not in transform])}")
        if shared:
            sections[-1] += f"\nIt also has these groups of [`bigfft`](#bigfft): {', '.join(shared)}.\n"
    return "\n".join([INTRODUCTION, *sections])


def block(parts: list[str]) -> str:
    return "```text\n" + "\n\n".join(parts) + "\n```\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(sys.argv[1]))
