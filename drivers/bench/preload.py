#!/usr/bin/env python3
"""Times an unchanged FFTW program with and without libbigfft_fftw preloaded. Planning is not timed."""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", type=Path, help="bigfft-bench-fftw, with the library in ../lib beside it")
    parser.add_argument("cases", nargs="+", choices=["estimated", "measured", "line"])
    parser.add_argument("--size", type=int, default=512, help="the side of the real cube")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs, of which the median counts")
    options = parser.parse_args()
    program = options.program.resolve()
    preload = {"LD_PRELOAD": str(program.parent.parent / "lib" / "libbigfft_fftw.so.3")}
    cores = len(os.sched_getaffinity(0))

    def times(*words: object, **variables: str) -> list[float]:
        command = [str(word) for word in (program, *words, options.repeats)]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        if done.returncode != 0 or "served 0" in done.stderr or "preloaded" in done.stderr:
            sys.exit(done.stderr)
        return [float(line) for line in done.stdout.split()]

    for case in options.cases:
        if case == "line":
            # Counting would slow so short an execution down. The two sides take turns.
            runs = [times("line", 64, "estimate", 1, **side) for _ in range(3) for side in (preload, {})]
            ours, theirs = (1e9 * min(map(statistics.median, runs[side::2])) for side in (0, 1))
            print(f"64 points, declined: {ours:.1f} ns, {ours / theirs:.2f}x FFTW ({theirs:.1f} ns)")
            continue
        cube = ("cube", options.size)
        ours = statistics.median(times(*cube, "estimate", cores, BIGFFT_FFTW_VERBOSE="1", **preload))
        theirs = statistics.median(times(*cube, case.removesuffix("d"), cores))
        print(
            f"real {options.size}^3: {ours:.4f} s, {ours / theirs:.2f}x {case} FFTW "
            f"on {cores} cores ({theirs:.4f} s)",
            flush=True,
        )


if __name__ == "__main__":
    main()
