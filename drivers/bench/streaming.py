#!/usr/bin/env python3
"""Times a curl and a movie's deconvolution on files, beside the separate commands that they replace."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from peers import sync

CURL = """
ku = fft(u); kv = fft(v); kw = fft(w)
a = ifft(1j * (k[1] * kw - k[2] * kv))
b = ifft(1j * (k[2] * ku - k[0] * kw))
c = ifft(1j * (k[0] * kv - k[1] * ku))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the bigfft command: a name on the PATH, or an absolute path")
    parser.add_argument("case", choices=["curl", "movie"])
    parser.add_argument("--side", type=int, default=512, help="of the curl's fields; a frame has half of it")
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--backend", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--scratch", type=Path, default=Path(), help="where the files go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bigfft-bench-", dir=options.scratch) as folder:
        getattr(Bench(options, Path(folder)), options.case)()


class Bench:
    """Inputs are cached, the two sides take turns, and the command syncs what it writes."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def run(self, budget: int, *words: object) -> None:
        resources = ["--host-memory", budget, "--backend", self.options.backend, "--force", "--quiet"]
        subprocess.run(
            list(map(str, [self.options.program, *words, *resources])), check=True, cwd=self.folder
        )

    def save(self, name: str, values: np.typing.ArrayLike) -> None:
        with h5py.File(self.folder / name, "w") as file:
            file["data"] = np.asarray(values, np.float32)
        sync(self.folder / name)

    def check(self, name: str, index: int, expected: np.typing.ArrayLike) -> None:
        with h5py.File(self.folder / name) as file:
            error = np.linalg.norm(file["data"][index] - expected) / np.linalg.norm(expected)
        if not error <= 1e-3:
            sys.exit(f"{name}: the result is wrong by {error:.1e}")

    def compare(self, ours: Callable[[], None], theirs: Callable[[], None], beside: str) -> None:
        samples: list[list[float]] = [[], []]
        for _ in range(self.options.repeats):
            for run, times in zip((ours, theirs), samples, strict=True):
                start = time.perf_counter()
                run()
                times.append(time.perf_counter() - start)
        one, many = (f"{statistics.median(t):.2f} s ({min(t):.2f} to {max(t):.2f})" for t in samples)
        ratio = statistics.median(samples[0]) / statistics.median(samples[1])
        print(f"{self.options.case}: {one}, {ratio:.2f}x {beside}, {many}")

    def curl(self) -> None:
        """The fields are those of the ABC flow, whose curl is the flow itself times its wavenumber."""
        side = self.options.side
        budget, wavenumber = 2 * side**3, 2 * np.pi * (side // 8) / side
        p, q, r = np.ix_(*[wavenumber * np.arange(side)] * 3)
        fields = {"u": np.sin(r) + np.cos(q), "v": np.sin(p) + np.cos(r), "w": np.sin(q) + np.cos(p)}
        fields = {name: np.broadcast_to(field, (side,) * 3) for name, field in fields.items()}
        for name, field in fields.items():
            self.save(f"{name}.h5", field)
        ports = [f"--in={name}={name}.h5" for name in "uvw"] + [f"--out={name}={name}.h5" for name in "abc"]

        def transforms() -> None:
            for name in fields:
                self.run(budget, "--in", f"{name}.h5", "--out", f"k{name}.h5")
                self.run(budget, "--in", f"k{name}.h5", "--inverse", "--out", f"back{name}.h5")

        self.compare(lambda: self.run(budget, "run", CURL, *ports), transforms, "its six transforms")
        for name, field in zip("abc", fields.values(), strict=True):
            self.check(f"{name}.h5", 3, wavenumber * field[3])

    def movie(self) -> None:
        """The budget has room for the arrays of one frame, and not for those of two."""
        side, frames = self.options.side // 2, self.options.frames
        budget = 32 * side**3
        frame = np.random.default_rng(1).poisson(40, (side,) * 3).astype(np.float32)
        self.save("movie.h5", [np.roll(frame, index, 0) for index in range(frames)])
        self.save("psf.h5", np.exp(-sum(offset**2 for offset in np.ix_(*[np.arange(-8.0, 9)] * 3)) / 8))
        job = "deconvolve", "--in", "movie.h5", "--psf", "psf.h5", "--iterations", 10

        def each_frame() -> None:
            for index in range(frames):
                self.run(budget, *job, "--select", index, "--out", f"frame{index}.h5")

        self.compare(
            lambda: self.run(budget, *job, "--axes", "1,2,3", "--out", "sharp.h5"),
            each_frame,
            "a run for each frame",
        )
        with h5py.File(self.folder / f"frame{frames - 1}.h5") as file:
            self.check("sharp.h5", frames - 1, file["data"][...])


if __name__ == "__main__":
    main()
