#!/usr/bin/env python3
"""Times rfftn from an h5py dataset to a Zarr array, beside the command on the same files."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import zarr
from peers import ALLOWED_ERROR, sync

import bigfft


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the bigfft command: a name on the PATH, or an absolute path")
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--host-memory", default="256M")
    parser.add_argument("--backend", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--scratch", type=Path, default=Path(), help="where the files go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bigfft-bench-", dir=options.scratch) as folder:
        compare(options, Path(folder) / "in.h5", Path(folder) / "out.zarr")


def compare(options: argparse.Namespace, source: Path, target: Path) -> None:
    """The input is cached, and is an outer product, whose spectrum is one too. Both sides sync."""
    z, y, x = np.random.default_rng(1).standard_normal((3, options.side)).astype(np.float32)
    with h5py.File(source, "w") as file:
        file["data"] = z[:, None, None] * y[:, None] * x
    sync(source)
    step = options.side // 7
    expected = np.fft.fft(z)[::step, None, None] * np.fft.fft(y)[:, None] * np.fft.rfft(x)

    def command() -> None:
        resources = ["--host-memory", options.host_memory, "--backend", options.backend]
        subprocess.run([options.program, "--in", source, "--out", target, "--quiet", *resources], check=True)

    # Python's output gets the chunks and the compression that the command chooses.
    command()
    like = zarr.open_array(target)
    layout = {name: getattr(like, name) for name in ("shape", "dtype", "chunks", "compressors")}

    def python() -> None:
        out = zarr.create_array(target, zarr_format=like.metadata.zarr_format, **layout)
        with h5py.File(source) as file:
            bigfft.rfftn(
                file["data"],
                out=out,
                host_memory=options.host_memory,
                backend=options.backend,
                scratch=source.parent,
            )
        bigfft.clear_cache()
        subprocess.run(["sync", "--file-system", target], check=True)

    samples: list[list[float]] = [[], []]
    for _ in range(options.repeats):
        for run, times in zip((python, command), samples, strict=True):
            shutil.rmtree(target)
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
            error = np.linalg.norm(zarr.open_array(target)[::step] - expected) / np.linalg.norm(expected)
            if not error <= ALLOWED_ERROR:
                sys.exit(f"{run.__name__}: the result is wrong by {error:.1e}")
    ours, theirs = map(statistics.median, samples)
    print(f"h5py to Zarr: {ours:.2f} s, {ours / theirs:.2f}x the command ({theirs:.2f} s)")


if __name__ == "__main__":
    main()
