"""Runs clang-tidy on each of the project's sources in a build's compilation database.

Usage: tidy.py BUILD [FILE_OR_FOLDER...]
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = [ROOT / name for name in ("lib", "drivers", "tests", "examples")]

Flags = tuple[str, ...]


def flags_of(source: Path, command: str) -> Flags:
    """The flags that change how the source is read. clang-tidy 14 is too old for CUDA's own mode."""
    compiler, *words = shlex.split(command.replace("-isystem ", "-isystem").replace("-isystem=", "-isystem"))
    flags = [word for word in words if word.startswith(("-D", "-I", "-isystem", "-idirafter", "-std", "-m"))]
    if source.suffix == ".cu":
        toolkit = Path(compiler).resolve().parent.parent
        flags += ["-xc++", f"-isystem{toolkit}/include", "-include", str(ROOT / ".ci/device_code.hpp")]
    return (*flags, "-Wall", "-Wextra", "-Wpedantic")


def tidy(source: Path, flags: Flags) -> subprocess.CompletedProcess[str]:
    arguments = ["clang-tidy-14", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(source), "--", *flags]
    return subprocess.run(arguments, capture_output=True, text=True)


def tidy_text(text: str, like: Path, flags: Flags) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", prefix=f"{like.stem}-", suffix=like.suffix) as file:
        file.write(re.sub(r"(\w+)<<<(.*?)>>>", r"launch_shape(\2), \1", text))
        file.flush()
        return tidy(Path(file.name), (*flags, f"-iquote{like.parent}"))


def failures(sources: list[Path], flags: Flags) -> int:
    """Most of clang-tidy's time goes to library headers, so sources with the same flags are read as one text.

    If that fails, perhaps only because two files use one private name, each half is tried alone.
    """
    if len(sources) == 1:
        (source,) = sources
        result = (
            tidy_text(source.read_text(), source, flags) if source.suffix == ".cu" else tidy(source, flags)
        )
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        return int(result.returncode != 0)
    if tidy_text("\n".join(source.read_text() for source in sources), sources[0], flags).returncode == 0:
        return 0
    middle = len(sources) // 2
    return failures(sources[:middle], flags) + failures(sources[middle:], flags)


def main(build: str, *only: str) -> int:
    folders = [Path(name).resolve() for name in only] or FOLDERS
    groups: dict[tuple[Path, Flags], list[Path]] = defaultdict(list)
    for entry in json.loads(Path(build, "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.suffix in (".c", ".cpp", ".cu") and any(map(source.is_relative_to, folders)):
            alone = source.suffix != ".cpp" or "int main(" in source.read_text()
            groups[source if alone else source.parent, flags_of(source, entry["command"])].append(source)
    largest_first = sorted(groups, key=lambda key: -len(groups[key]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = sum(pool.map(lambda key: failures(groups[key], key[1]), largest_first))
    print(f"clang-tidy: {failed} of {sum(map(len, groups.values()))} files fail")
    return 0 if groups and failed == 0 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
