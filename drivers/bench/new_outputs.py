#!/usr/bin/env python3
"""Times `bigfft.fftn` with a new output: beside one that is given, and on the CPU beside MKL.

A loop frees each result and asks for the next, so bigfft can use its memory again. The rows that end in
`-first` prevent that, and show what a program's first call pays.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from peers import ALLOWED_ERROR, Array, Separable, Trial, parse_with_size, through_tensor

import bigfft

THREADS = len(os.sched_getaffinity(0))
Transform = Callable[[Array], Array]
Sides = tuple[Transform, Transform]


def beside_given(length: int, **resources: Any) -> Sides:
    ours = partial(bigfft.fftn, context=bigfft.Context(**resources))
    return ours, partial(ours, out=np.empty((length,) * 3, np.complex64))


def on_gpu(length: int) -> Sides:
    if bigfft.gpu_count() == 0:
        raise ImportError("there is no GPU")
    return beside_given(length, backend="cuda", device_memory=max(length**3, 1 << 24))


def beside_mkl(_length: int) -> Sides:
    import torch

    if not torch.backends.mkl.is_available():
        raise ImportError("this PyTorch has no MKL")
    torch.set_num_threads(THREADS)
    return partial(bigfft.fftn, backend="cpu"), partial(through_tensor, torch.fft.fftn)


# Each row has what divides --size, its two sides, the name of the second, and the goal for their ratio.
ROWS: dict[str, tuple[int, Callable[[int], Sides], str, float | None]] = {
    "gpu": (1, on_gpu, "a given output", 1.15),
    "gpu-first": (1, on_gpu, "a given output", None),
    "cpu": (1, partial(beside_given, backend="cpu"), "a given output", 1.15),
    "cpu-first": (1, partial(beside_given, backend="cpu"), "a given output", None),
    "mkl": (1, beside_mkl, "MKL", 0.45),
    "small": (8, partial(beside_given, backend="cpu"), "a given output", 1.15),
    "small-mkl": (8, beside_mkl, "MKL", 1.2),
}


def run_row(name: str, options: argparse.Namespace) -> bool:
    divisor, make_sides, other, goal = ROWS[name]
    length = options.size // divisor
    trial = Trial(length, THREADS, options.repeats * divisor**2, 0, Path())
    sides = make_sides(length)
    volume = Separable(length, "complex")
    x = volume.array()
    seconds, errors = [], []
    for side in sides:
        side(x)
        # Freed memory is kept for a second.
        waits = name.endswith("-first") and side is sides[0]
        samples, result = trial.time(partial(side, x), partial(time.sleep, 1.5) if waits else None)
        seconds.append(statistics.median(samples))
        errors.append(volume.error(result, np.fft.fft))
        del result
    right = max(errors) <= ALLOWED_ERROR
    print(
        f"{name:<10}{length}^3 {seconds[0] * 1e3:10.3f} ms, {seconds[0] / seconds[1]:.2f}x {other}"
        f"{f' (goal {goal})' if goal else ''}; error {max(errors):.1e}{'' if right else ' WRONG'}",
        flush=True,
    )
    return right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)} (default: all)")
    options = parse_with_size(parser)
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}; choose from {', '.join(ROWS)}")
    right = True
    for name in options.rows or ROWS:
        try:
            right &= run_row(name, options)
        except ImportError as missing:
            print(f"{name:<10}skipped: {missing}", flush=True)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
