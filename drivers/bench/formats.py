#!/usr/bin/env python3
"""Times a Gaussian filter from file to file in each format, cold and synced, and checks the results."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import mrcfile
import numpy as np
import scipy.fft
import tifffile
import zarr
from peers import ALLOWED_ERROR, Array, Separable, sync

SIGMA = 2.0
DEFLATE_LEVEL = 1  # As bigfft's.


def gaussian(frequencies: Array) -> Array:
    return np.exp(-2 * (np.pi * SIGMA * frequencies) ** 2)


def smooth_line(line: Array) -> Array:
    return np.fft.irfft(np.fft.rfft(line) * gaussian(np.fft.rfftfreq(len(line))), len(line))


def files_in(path: Path) -> list[Path]:
    return [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]


def write(path: Path, values: Array, level: int | None = None) -> None:
    """Zarr, and a TIFF whose name says so, are compressed. `level` is for that TIFF."""
    if path.suffix == ".zarr":
        zarr.create_array(path, data=values, chunks=(min(64, len(values) // 4),) * 3)
    elif "deflated" in path.name:
        tifffile.imwrite(
            path,
            values,
            compression="zlib",
            compressionargs={"level": level},
            maxworkers=len(os.sched_getaffinity(0)),
        )
    elif path.suffix == ".tif":
        tifffile.imwrite(path, values)
    elif path.suffix == ".mrc":
        mrcfile.write(path, values)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["data"] = values
    elif path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".raw":
        values.tofile(path)
    else:
        path.mkdir()
        for number, plane in enumerate(values):
            tifffile.imwrite(path / f"{number}.tif", plane)


def read(path: Path) -> Any:
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return file["data"][...]
    readers = {".zarr": zarr.load, ".tif": tifffile.imread, ".mrc": mrcfile.read, ".npy": np.load}
    return readers[path.suffix](path)


def is_deflated(path: Path) -> bool:
    with tifffile.TiffFile(path) as file:
        return bool(file.pages.first.compression == tifffile.COMPRESSION.ADOBE_DEFLATE)


def in_memory(source: Path, target: Path) -> None:
    field = read(source).astype(np.float32)
    spectrum = scipy.fft.rfftn(field, workers=-1)
    factor = gaussian(np.fft.fftfreq(len(field))).astype(np.float32)
    spectrum *= factor[:, None, None]
    spectrum *= np.outer(factor, factor[: spectrum.shape[2]])
    write(target, scipy.fft.irfftn(spectrum, field.shape, workers=-1, overwrite_x=True), DEFLATE_LEVEL)
    for file in files_in(target):
        sync(file)


@dataclass
class Side:
    """`run` filters the first 1 / `part` of each axis. `slices` replaces the length of the first."""

    name: str
    run: Callable[[Path, Path], object]
    part: int = 1
    slices: int | None = None


class Trial:
    """One side's input file and its timed runs."""

    def __init__(self, side: Side, folder: Path, length: int) -> None:
        self.side = side
        self.samples: list[float] = []
        volume = Separable(max(length, side.slices or 0), "counts")
        self.lines = [volume.lines[0][: side.slices], *volume.lines[1:, :length]]
        self.source = folder / side.name
        self.target = folder / f"out-{self.source.stem}{self.source.suffix.replace('.raw', '.h5') or '.tif'}"
        values = np.einsum("it,jt,kt->ijk", *(line.astype(np.uint16) for line in self.lines))
        self.bytes = 4 * values.size
        write(self.source, values.astype(np.float32) if self.source.stem == "plain" else values)

    def time(self) -> None:
        remove(self.target)
        for file in files_in(self.source):
            sync(file, evict=True)
        os.sync()
        # A virtual machine may have given its free pages back, and the first to touch them would pay.
        np.ones(min(4 * self.bytes, 8 << 30), np.uint8)
        start = time.perf_counter()
        self.side.run(self.source, self.target)
        self.samples.append(time.perf_counter() - start)

    def check(self) -> None:
        first, second, third = (
            np.apply_along_axis(smooth_line, 0, line[: len(line) // self.side.part]) for line in self.lines
        )
        step = max(1, len(first) // 6)
        expected = np.einsum("it,jt,kt->ijk", first[::step], second, third)
        if np.linalg.norm(read(self.target)[::step] - expected) > ALLOWED_ERROR * np.linalg.norm(expected):
            sys.exit(f"{self.side.name}: the result is wrong")
        if "deflated" in self.side.name and not is_deflated(self.target):
            sys.exit(f"{self.side.name}: the result is not deflated")


@dataclass
class Bench:
    program: str
    scratch: Path
    length: int
    repeats: int

    def command(self, *words: object) -> Callable[[Path, Path], object]:
        job = [
            self.program,
            "filter",
            "--boundary",
            "wrap",
            "--quiet",
            "--gaussian",
            str(SIGMA),
            *map(str, words),
        ]
        return lambda source, target: subprocess.run([*job, "--in", source, "--out", target], check=True)

    def compare(self, ours: Side, theirs: Side) -> tuple[float, float]:
        """The two take turns, since a disk's speed drifts."""
        folder = partial(tempfile.TemporaryDirectory, prefix="bigfft-bench-", dir=self.scratch)
        with folder() as first, folder() as second:
            trials = Trial(ours, Path(first), self.length), Trial(theirs, Path(second), self.length)
            for trial in trials * self.repeats:
                trial.time()
            for trial in trials:
                trial.check()
        return statistics.median(trials[0].samples), statistics.median(trials[1].samples)

    def plain(self, suffix: str) -> tuple[float, float]:
        raw = ("--stored-as", "float32", "--dims", f"{self.length}^3") if suffix == "raw" else ()
        return self.compare(Side(f"plain.{suffix}", self.command(*raw)), Side("plain.h5", self.command()))

    def packed(self, name: str) -> tuple[float, float]:
        return self.compare(Side(name, self.command()), Side(name, in_memory))

    def selection(self) -> tuple[float, float]:
        corner = self.command("--select", ",".join([f":{self.length // 4}"] * 3))
        return self.compare(Side("chunks.zarr", corner, part=4), Side("chunks.zarr", self.command()))

    def slices(self, shrink: int, budget: str) -> tuple[float, float]:
        """Ten times the slices, whose edges are 1 / `shrink` of the length, under one host budget."""
        run, few = self.command("--host-memory", budget), 500 * self.length // 512
        return replace(self, length=self.length // shrink).compare(
            Side("slices", run, slices=10 * few),
            Side("slices", run, slices=few),
        )


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@dataclass
class Case:
    beside: str
    target: float
    run: Callable[[Bench], tuple[float, float]]


CASES = {
    **{
        suffix: Case("contiguous HDF5", 1.15, partial(Bench.plain, suffix=suffix))
        for suffix in ("npy", "raw", "mrc", "tif")
    },
    "zarr": Case("zarr with SciPy", 0.6, partial(Bench.packed, name="chunks.zarr")),
    "deflated-tif": Case("tifffile with SciPy", 0.7, partial(Bench.packed, name="deflated.tif")),
    "select": Case("the whole volume", 0.1, Bench.selection),
    # Both in memory, both through disk, and only the larger through disk.
    "slices": Case("a tenth of the slices", 13, partial(Bench.slices, shrink=4, budget="512M")),
    "slices-disk": Case("a tenth of the slices", 13, partial(Bench.slices, shrink=2, budget="96M")),
    "slices-spill": Case("a tenth of the slices", 13, partial(Bench.slices, shrink=1, budget="512M")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the bigfft command")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--size", type=int, default=512, help="the length of each axis")
    parser.add_argument("--scratch", type=Path, default=Path(), help="where the files go")
    options = parser.parse_intermixed_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()!r}; choose from {', '.join(CASES)}")
    if options.repeats < 1 or options.size < 16:
        parser.error("--repeats must be at least 1 and --size at least 16")
    rows = []
    for name in options.cases or CASES:
        case = CASES[name]
        ours, theirs = case.run(Bench(options.program, options.scratch, options.size, options.repeats))
        print(
            f"{name:<14}{ours:8.3f} s; {ours / theirs:.2f}x {case.beside} (goal {case.target}x)", flush=True
        )
        rows.append({"case": name, "seconds": ours, "beside": case.beside, "beside_seconds": theirs})
    if options.json:
        figures = {"size": options.size, "cores": len(os.sched_getaffinity(0)), "rows": rows}
        options.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
