"""Runs clang-tidy on each of the project's sources in a build's compilation database."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [ROOT / name for name in ("lib", "drivers", "tests", "examples")]


def flags_of(source: Path, command: str) -> list[str]:
    """The flags that change how the source is read. clang-tidy 14 is too old for CUDA's own mode."""
    compiler, *words = shlex.split(command.replace("-isystem ", "-isystem").replace("-isystem=", "-isystem"))
    flags = [word for word in words if word.startswith(("-D", "-I", "-isystem", "-idirafter", "-std"))]
    if source.suffix == ".cu":
        toolkit = Path(compiler).resolve().parent.parent
        flags += ["-xc++", f"-isystem{toolkit}/include", "-include", str(ROOT / ".ci/device_code.hpp")]
    return [*flags, "-Wall", "-Wextra", "-Wpedantic"]


def passes(source: Path, command: str) -> bool:
    arguments = ["clang-tidy-14", "--quiet", str(source), "--", *flags_of(source, command)]
    result = subprocess.run(arguments, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main(build: str, *only: str) -> int:
    folders = [Path(name).resolve() for name in only] or FOLDERS
    commands = {
        source: entry["command"]
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if (source := Path(entry["file"]).resolve()).suffix in (".c", ".cpp", ".cu")
        and any(map(source.is_relative_to, folders))
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, commands.keys(), commands.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files pass")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
