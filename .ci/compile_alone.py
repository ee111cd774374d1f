"""Checks that each C++ source compiles by itself, as in a user's build. A unity build hides missing includes.

Usage: compile_alone.py BUILD FOLDER...
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def fails(entry: dict[str, str]) -> bool:
    command = entry["command"] + " -fsyntax-only"
    return subprocess.run(command, shell=True, cwd=entry["directory"]).returncode != 0


def main(build: str, *names: str) -> int:
    folders = [Path(name).resolve() for name in names]
    entries = [
        entry
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if entry["file"].endswith(".cpp") and any(map(Path(entry["file"]).resolve().is_relative_to, folders))
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = sum(pool.map(fails, entries))
    print(f"alone: {failed} of {len(entries)} files fail")
    return 0 if entries and failed == 0 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
