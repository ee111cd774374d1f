#!/usr/bin/env python3
"""Times a program from Python, and checks its results against NumPy's.

turbulence: beside NumPy with SciPy's FFT, with each one's peak memory.
first-call: the first call of a process with the kernel cache empty and then filled, beside later calls.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from peers import Array, Result, resident_watch, sync

import bigfft

TURBULENCE = """
A = fft(u[0]); B = fft(u[1]); C = fft(u[2])
a = ifft(1j * (k[1] * C - k[2] * B))
b = ifft(1j * (k[2] * A - k[0] * C))
c = ifft(1j * (k[0] * B - k[1] * A))
vorticity = stack([a, b, c])
helicity = a * u[0] + b * u[1] + c * u[2]
enstrophy = mean(a**2 + b**2 + c**2) / 2
energy = shells(abs(A)**2 + abs(B)**2 + abs(C)**2, linspace(0.01, 3, 21))
"""
ARRAYS = "vorticity", "helicity"
NUMBERS = "enstrophy", "energy"
MIB = 2**20


def velocity(side: int) -> Array:
    return np.random.default_rng(1).standard_normal((3, side, side, side))


def by_numpy(u: Array, threads: int) -> Result:
    n = u.shape[-1]
    k = np.ix_(*(2 * np.pi * f(n) for f in (np.fft.fftfreq, np.fft.fftfreq, np.fft.rfftfreq)))
    spectra = [scipy.fft.rfftn(component, workers=threads) for component in u]
    vorticity = np.empty_like(u)
    for axis, i, j in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        curl = 1j * (k[i] * spectra[j] - k[j] * spectra[i])
        vorticity[axis] = scipy.fft.irfftn(curl, u.shape[1:], workers=threads)
    power: Any = sum(abs(spectrum) ** 2 for spectrum in spectra)
    power[..., 1 : (n + 1) // 2] *= 2
    magnitude = np.sqrt(k[0] ** 2 + k[1] ** 2 + k[2] ** 2)
    return {
        "vorticity": vorticity,
        "helicity": sum(a * b for a, b in zip(u, vorticity, strict=True)),
        "enstrophy": sum((a**2).mean() for a in vorticity) / 2,
        "energy": np.histogram(magnitude, 20, (0.01, 3), weights=power)[0],
    }


def by_bigfft(u: Array, options: argparse.Namespace) -> Result:
    outputs = [*ARRAYS, *NUMBERS]
    return bigfft.run(TURBULENCE, {"u": u}, outputs, backend=options.backend, threads=options.threads)


def through_files(folder: Path, options: argparse.Namespace) -> Result:
    paths = {name: str(folder / f"{name}.npy") for name in ARRAYS}
    for path in paths.values():
        Path(path).unlink(missing_ok=True)
    results = bigfft.run(
        TURBULENCE,
        {"u": str(folder / "u.npy")},
        {**paths, **dict.fromkeys(NUMBERS)},
        backend=options.backend,
        threads=options.threads,
        host_memory=options.host_memory,
    )
    return results | {name: np.load(path, mmap_mode="r") for name, path in paths.items()}


def digest(results: Result) -> list[Array]:
    """Few enough values to send between processes."""
    return [np.array(results[name][..., ::37, ::5, :]) for name in ARRAYS] + [
        np.array(results[name]) for name in NUMBERS
    ]


def measure(run: Callable[[], Result], calls: int) -> Result:
    seconds = []
    results: Result = {}
    with resident_watch() as readings:
        for _ in range(calls):
            results.clear()
            start = time.perf_counter()
            results = run()
            seconds.append(time.perf_counter() - start)
    return {"seconds": seconds, "peak": max(readings), "digest": digest(results)}


def measure_way(way: str, folder: Path, options: argparse.Namespace) -> Result:
    if way == "bigfft, file to file":
        return measure(partial(through_files, folder, options), options.repeats)
    u = np.load(folder / "u.npy")
    run = partial(by_numpy, u, options.threads) if way == "NumPy" else partial(by_bigfft, u, options)
    return measure(run, options.repeats)


def measure_first_calls(cache: Path, options: argparse.Namespace) -> Result:
    os.environ["XDG_CACHE_HOME"] = str(cache)
    # The driver's own cache would hide part of the cost.
    os.environ["CUDA_CACHE_PATH"] = str(cache / "driver")
    u = velocity(options.side)
    # Any job pays for starting the GPU and cuFFT, so that is left out.
    bigfft.irfftn(bigfft.rfftn(u[0], backend=options.backend), backend=options.backend)
    return measure(partial(by_bigfft, u, options), 1 + options.repeats)


def in_new_process(work: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def check(name: str, got: list[Array], expected: list[Array]) -> None:
    error = np.max([np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(got, expected, strict=True)])
    if not error <= 1e-12:
        sys.exit(f"{name}: the result is wrong by {error:.1e}")


def turbulence(folder: Path, options: argparse.Namespace) -> None:
    np.save(folder / "u.npy", velocity(options.side))
    sync(folder / "u.npy")
    print(f"The input and the outputs are {7 * 8 * options.side**3 / MIB:.0f} MiB.")
    theirs: Result = {}
    for way in "NumPy", "bigfft, in memory", "bigfft, file to file":
        run = in_new_process(measure_way, way, folder, options)
        theirs = theirs or run
        check(way, run["digest"], theirs["digest"])
        seconds = statistics.median(run["seconds"])
        print(
            f"{way:<22}{seconds:.2f} s ({seconds / statistics.median(theirs['seconds']):.2f}x), "
            f"peak {run['peak'] / MIB:.0f} MiB ({run['peak'] / theirs['peak']:.2f}x)"
        )


def first_call(folder: Path, options: argparse.Namespace) -> None:
    expected = digest(by_numpy(velocity(options.side), options.threads))
    for cache in "empty", "filled":
        run = in_new_process(measure_first_calls, folder.resolve(), options)
        check(cache, run["digest"], expected)
        first, later = run["seconds"][0], statistics.median(run["seconds"][1:])
        kernels = len(list(folder.glob("bigfft/*")))
        print(f"Cache {cache}: first call {first:.3f} s, later calls {later:.3f} s, {kernels} files cached")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("case", choices=["turbulence", "first-call"])
    parser.add_argument("--side", type=int, default=256)
    parser.add_argument("--backend", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--host-memory", default="256M", help="the budget from file to file")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--scratch", type=Path, default=Path(), help="where the files go")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bigfft-bench-", dir=options.scratch) as folder:
        (turbulence if options.case == "turbulence" else first_call)(Path(folder), options)


if __name__ == "__main__":
    main()
