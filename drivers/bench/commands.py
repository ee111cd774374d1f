#!/usr/bin/env python3
"""Times whole runs of the command: a small job, a cached one on two cores, integers and odd shapes."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.fft
from peers import ALLOWED_ERROR, sync

Shape = tuple[int, ...]
CUBE = (640, 640, 640)
# Each holds about as much as the cube, 1 GiB of float32: the shape, its transformed axes, MiB of host, ranks.
ODD_SHAPES: dict[str, tuple[Shape, int, int, int]] = {
    "colour-image": ((9216, 9408, 3), 2, 16384, 1),
    "vector-field": ((448, 448, 432, 3), 3, 16384, 1),
    "long-first-axis": ((16384000, 4, 4), 3, 512, 1),
    "tall-image": ((4096000, 64), 2, 16384, 1),
    "three-ranks": ((4096000, 8, 8), 3, 16384, 3),
}


@dataclass
class Bench:
    program: str
    folder: Path
    repeats: int
    planes: int

    def time(self, shape: Shape, axes: int, runs: list[Callable[[], object]]) -> list[float]:
        """The runs take turns, with the input cached. It is an outer product, whose spectrum is one too."""
        random = np.random.default_rng(1)
        lines = [random.integers(1, 8, n) * random.choice([-1.0, 1.0], n) for n in shape]
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["data"] = outer([line.astype(np.float32) for line in lines])
        sync(self.folder / "in.h5")
        spectra = [*map(np.fft.fft, lines[: axes - 1]), np.fft.rfft(lines[axes - 1]), *lines[axes:]]
        step = shape[0] // 7
        expected = outer([spectra[0][::step], *spectra[1:]])
        samples: list[list[float]] = [[] for _ in runs]
        for _ in range(self.repeats):
            for run, times in zip(runs, samples, strict=True):
                start = time.perf_counter()
                run()
                times.append(time.perf_counter() - start)
                with h5py.File(self.folder / "out.h5") as file:
                    error = np.linalg.norm(file["data"][::step] - expected) / np.linalg.norm(expected)
                if not error <= ALLOWED_ERROR:
                    sys.exit(f"{shape}: the result is wrong by {error:.1e}")
                (self.folder / "out.h5").unlink()
        return [statistics.median(times) for times in samples]

    def command(self, *words: object, ranks: int = 1) -> None:
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
        files = ["--in", "in.h5", "--out", "out.h5", "--report", "report.json", "--force", "--quiet"]
        subprocess.run([*launcher, self.program, *map(str, words), *files], cwd=self.folder, check=True)

    def report(self) -> Any:
        return json.loads((self.folder / "report.json").read_text())

    def with_h5py(self) -> None:
        with h5py.File(self.folder / "in.h5") as source, h5py.File(self.folder / "out.h5", "w") as target:
            target["data"] = scipy.fft.rfftn(source["data"][...], workers=2)
        sync(self.folder / "out.h5")


def outer(lines: list[Any]) -> Any:
    return lines[0] if len(lines) == 1 else np.multiply.outer(lines[0], outer(lines[1:]))


def start_up(bench: Bench) -> str:
    backends = ["auto", "cpu", "cuda"]
    auto, cpu, cuda = bench.time((256,) * 3, 3, [partial(bench.command, "--backend", b) for b in backends])
    return f"{auto:.3f} s, {auto / min(cpu, cuda):.2f}x the faster of cpu ({cpu:.3f} s), cuda ({cuda:.3f} s)"


def cached(bench: Bench) -> str:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    ours, theirs = bench.time((512,) * 3, 3, [partial(bench.command, "--backend", "cpu"), bench.with_h5py])
    os.sched_setaffinity(0, cores)
    return f"{ours:.2f} s, {ours / theirs:.2f}x h5py with SciPy ({theirs:.2f} s)"


def odd_shape(name: str, bench: Bench) -> str:
    shape, axes, budget, ranks = ODD_SHAPES[name]
    run = partial(bench.command, "--host-memory", f"{budget}M", ranks=ranks)
    (ours,) = bench.time(shape, axes, [partial(run, "--axes", ",".join(map(str, range(axes))))])
    passes = len(bench.report()["passes"])
    (cube,) = bench.time(CUBE, 3, [run])
    cube_passes = len(bench.report()["passes"])
    return f"{ours:.2f} s in {passes} passes, {ours / cube:.2f}x a cube ({cube:.2f} s in {cube_passes})"


def integers(bench: Bench) -> str:
    """A Gaussian of a plane wave along the rows, which it only damps."""
    length, sigma, frequency = 1024, 2, 1 / 32
    wave = 30000 * np.cos(2 * np.pi * frequency * np.arange(length))
    expected = 30000 + wave * np.exp(-2 * (np.pi * sigma * frequency) ** 2)
    medians = []
    for dtype in "uint16", "float32":
        with h5py.File(bench.folder / "in.h5", "w") as file:
            file["data"] = np.tile(np.rint(30000 + wave).astype(dtype), (bench.planes, length, 1))
        sync(bench.folder / "in.h5")
        samples = []
        for _ in range(bench.repeats):
            bench.command("filter", "--gaussian", sigma, "--out-type", dtype)
            samples.append(sum(one["seconds"] for one in bench.report()["passes"]))
            with h5py.File(bench.folder / "out.h5") as file:
                if not np.abs(file["data"][::61] - expected).max() <= 1:
                    sys.exit(f"the filter of {dtype} is wrong")
            (bench.folder / "out.h5").unlink()
        medians.append(statistics.median(samples))
    return f"{medians[0]:.2f} s in passes, {medians[0] / medians[1]:.2f}x float32 ({medians[1]:.2f} s)"


def main() -> None:
    cases = {"start-up": start_up, "cached": cached, "uint16": integers}
    cases |= {name: partial(odd_shape, name) for name in ODD_SHAPES}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the bigfft command: a name on the PATH, or an absolute path")
    parser.add_argument("cases", nargs="+", choices=list(cases))
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--planes", type=int, default=1024, help="of 1024 x 1024 values, for uint16")
    parser.add_argument("--scratch", type=Path, default=Path(), help="where the files go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bigfft-bench-", dir=options.scratch) as folder:
        bench = Bench(options.program, Path(folder), options.repeats, options.planes)
        for name in options.cases:
            print(f"{name:<16}{cases[name](bench)}", flush=True)


if __name__ == "__main__":
    main()
