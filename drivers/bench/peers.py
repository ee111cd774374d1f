#!/usr/bin/env python3
"""Times the Python alternatives to bigfft on the inputs of bigfft-bench, and checks their results.

Each peer runs in a process of its own, so that thread pools and peak memory do not mix.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Result = dict[str, Any]
FULL_SIZE = 1024
ALLOWED_ERROR = 100 * float(np.finfo(np.float32).eps)


class Separable:
    """The sum of two outer products of lines, with the values of tests/support/separable.cpp."""

    def __init__(self, length: int, values: str) -> None:
        keys = np.arange(2 * length, dtype=np.uint64) + (
            np.arange(3, dtype=np.uint64)[:, None] << np.uint64(40)
        )
        for _ in range(3):
            keys = (keys ^ (keys >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        bits = (keys >> np.uint64(32)).astype(np.int64).reshape(3, length, 2)
        real, imaginary = 2.0 * (bits % 32) - 31, 2.0 * ((bits >> 8) % 32) - 31
        self.lines: Array = {"complex": real + 1j * imaginary, "real": real, "counts": abs(real)}[values]

    def array(self) -> Array:
        first, second, third = self.lines.astype(np.complex64 if np.iscomplexobj(self.lines) else np.float32)
        planes = np.einsum("jt,kt->tjk", second, third)
        volume: Array = first @ planes.reshape(2, -1)
        return volume.reshape(len(first), *planes.shape[1:])

    def error(self, result: Any, line_map: Callable[[Array], Array]) -> float:
        """The relative L2 error of a few planes of a result that applies `line_map` along each axis."""
        first, second, third = np.apply_along_axis(line_map, 1, self.lines)
        planes = np.linspace(0, len(first) - 1, 6, dtype=int)
        actual = np.stack([result[plane] for plane in planes])
        expected = np.einsum("it,jt,kt->ijk", first[planes], second, third[: actual.shape[2]])
        return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


@dataclass
class Trial:
    length: int
    threads: int
    repeats: int
    budget: int
    scratch: Path

    def time(
        self, run: Callable[[], Any], prepare: Callable[[], None] | None = None
    ) -> tuple[list[float], Any]:
        """Returns the timed runs and the last result. Without `prepare`, an untimed run comes first."""
        samples, result = [], None
        for _ in range(self.repeats + (prepare is None)):
            result = None
            if prepare:
                prepare()
            start = time.perf_counter()
            result = run()
            samples.append(time.perf_counter() - start)
        return samples[-self.repeats :], result

    def transform(self, run: Callable[[Array], Array]) -> Result:
        volume = Separable(self.length, "complex")
        samples, result = self.time(partial(run, volume.array()))
        return {"samples": samples, "error": volume.error(result, np.fft.fft)}


@contextmanager
def resident_watch() -> Iterator[list[int]]:
    readings: list[int] = []
    done = threading.Event()

    def poll() -> None:
        while not readings or not done.wait(0.01):
            readings.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"))

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        yield readings
    finally:
        done.set()
        poller.join()


def through_tensor(function: Callable[[Any], Any], x: Array) -> Any:
    import torch

    return function(torch.from_numpy(x)).numpy()


def with_mkl(trial: Trial) -> Result:
    import torch

    if not torch.backends.mkl.is_available():
        raise ImportError("this PyTorch has no MKL")
    torch.set_num_threads(trial.threads)
    out = torch.empty((trial.length,) * 3, dtype=torch.complex64)
    # Given an output, PyTorch may transform elsewhere and copy, so the faster way counts.
    ways = [partial(torch.fft.fftn, out=out), torch.fft.fftn]
    results = [trial.transform(partial(through_tensor, way)) for way in ways]
    return min(results, key=lambda result: statistics.median(result["samples"]))


def with_scipy(trial: Trial) -> Result:
    import scipy.fft

    # SciPy takes no output, but works in place if it may overwrite its input.
    volume = Separable(trial.length, "complex")
    values = volume.array()
    x = values.copy()
    run = partial(scipy.fft.fftn, x, workers=trial.threads, overwrite_x=True)
    samples, result = trial.time(run, partial(np.copyto, x, values))
    return {"samples": samples, "error": volume.error(result, np.fft.fft)}


def with_scipy_dct(trial: Trial) -> Result:
    import scipy.fft

    volume = Separable(trial.length, "real")
    samples, result = trial.time(partial(scipy.fft.dctn, volume.array(), workers=trial.threads))
    return {"samples": samples, "error": volume.error(result, scipy.fft.dct)}


def with_cupy(trial: Trial) -> Result:
    import cupy

    n = trial.length
    out = np.empty((n, n, n), np.complex64)
    # A slab, its transform and cuFFT's workspace share the budget.
    step = max(1, trial.budget // (4 * out[0].nbytes))

    def loop(x: Array) -> Array:
        for at in range(0, n, step):
            cupy.fft.fft2(cupy.asarray(x[at : at + step])).get(out=out[at : at + step])
        for at in range(0, n, step):
            out[:, at : at + step] = cupy.fft.fft(cupy.asarray(out[:, at : at + step]), axis=0).get()
        return out

    return trial.transform(loop)


def with_bigfft(trial: Trial) -> Result:
    import bigfft

    out = np.empty((trial.length,) * 3, np.complex64)
    return trial.transform(partial(bigfft.fftn, out=out, device_memory=trial.budget))


def with_device_arrays(trial: Trial) -> Result:
    """bigfft and cupy.fft on one CuPy array. Each call is waited for, so Python's share counts in full."""
    import cupy

    import bigfft

    volume, calls = Separable(trial.length, "real"), 200
    x, stream = cupy.asarray(volume.array()), cupy.cuda.get_current_stream()

    def timed(rfftn: Callable[[Any], Any]) -> tuple[list[float], float]:
        def run() -> Any:
            for _ in range(calls):
                result = rfftn(x)
                stream.synchronize()
            return result

        samples, result = trial.time(run)
        return [sample / calls for sample in samples], volume.error(result.get(), np.fft.fft)

    (theirs, their_error), (ours, error) = timed(cupy.fft.rfftn), timed(bigfft.rfftn)
    return {"samples": ours, "error": max(error, their_error), "cupy_seconds": statistics.median(theirs)}


def with_fftconvolve(trial: Trial) -> Result:
    import scipy.fft
    import scipy.signal

    taps = (np.arange(33) * 3 % 7 - 2).astype(np.float32)
    volume = Separable(trial.length, "real")
    run = partial(scipy.signal.fftconvolve, volume.array(), np.einsum("i,j,k", taps, taps, taps), mode="same")
    with resident_watch() as readings, scipy.fft.set_workers(trial.threads):
        samples, result = trial.time(run)
    error = volume.error(result, partial(np.convolve, v=taps, mode="same"))
    return {"samples": samples, "error": error, "peak_bytes": max(readings)}


def richardson_lucy(image: Any, psf: Any, iterations: int, convolve: Callable[..., Any]) -> Any:
    estimate, mirrored = 0 * image + image.mean(), psf[(slice(None, None, -1),) * psf.ndim]
    for _ in range(iterations):
        estimate *= convolve(image / (convolve(estimate, psf, mode="same") + 1e-12), mirrored, mode="same")
    return estimate


def deconvolution(trial: Trial, taps: int, run: Callable[[Array, Array], Array]) -> Result:
    """On the outer products of imaging_cases.cpp."""
    line, blur = 1.0 + np.arange(trial.length) ** 2 % 13, 1 / (1 + abs(np.arange(taps) - taps // 3))
    blur /= blur.sum()
    image, psf = (np.einsum("i,j,k", *[values.astype(np.float32)] * 3) for values in (line, blur))
    with resident_watch() as readings:
        samples, result = trial.time(partial(run, image, psf))
    sharp = richardson_lucy(line, blur, 10, np.convolve)
    expected = np.einsum("i,j,k", sharp[::16], sharp, sharp)
    error = float(np.linalg.norm(result[::16] - expected) / np.linalg.norm(expected))
    return {"samples": samples, "error": error, "peak_bytes": max(readings)}


def with_cupy_deconvolution(trial: Trial) -> Result:
    import cupy
    from cupyx.scipy.signal import fftconvolve

    def run(image: Array, psf: Array) -> Any:
        return richardson_lucy(cupy.asarray(image), cupy.asarray(psf), 10, fftconvolve).get()

    return deconvolution(trial, trial.length // 16 + 1, run)


def with_skimage(trial: Trial) -> Result:
    import scipy.fft
    import skimage.restoration

    with scipy.fft.set_workers(trial.threads):
        run = partial(skimage.restoration.richardson_lucy, num_iter=10, clip=False)
        return deconvolution(trial, trial.length // 8 + 1, run)


def with_skimage_registration(trial: Trial) -> Result:
    """On the outer products of imaging_cases.cpp. The error is the shift's, in cells."""
    import scipy.fft
    from skimage.registration import phase_cross_correlation

    shift, waves = 3.37, np.arange(512)
    k = 3 * (1000 * np.sqrt(waves + 0.5) % 1)
    lines = [np.cos(np.outer(np.arange(trial.length) + s, k) + waves**2).sum(1) / 16 for s in (0, shift)]
    a, b = (np.einsum("i,j,k", *[line.astype(np.float32)] * 3) for line in lines)
    with scipy.fft.set_workers(trial.threads):
        run = partial(phase_cross_correlation, a, b, upsample_factor=20, disambiguate=True)
        samples, result = trial.time(run)
    # On an outer product it may prefer a sliver of overlap a whole length away. That is not counted.
    error = (result[0] - shift + trial.length / 2) % trial.length - trial.length / 2
    return {"samples": samples, "error": float(abs(error).max()), "allowed_error": 0.5}


def sync(path: Path, evict: bool = False) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        if evict:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def with_h5py(trial: Trial, gzip: bool) -> Result:
    import h5py
    import scipy.fft

    volume = Separable(trial.length, "counts" if gzip else "real")
    storage = {"dtype": "u2", "chunks": (min(64, trial.length),) * 3, "compression": "gzip"} if gzip else {}
    with tempfile.TemporaryDirectory(prefix="bigfft-bench-", dir=trial.scratch) as folder:
        source, target = Path(folder, "volume.h5"), Path(folder, "spectrum.h5")
        with h5py.File(source, "w") as file:
            file.create_dataset("data", data=volume.array(), **storage)

        def prepare() -> None:
            target.unlink(missing_ok=True)
            sync(source, evict=True)

        def run() -> None:
            with h5py.File(source) as inward, h5py.File(target, "w") as outward:
                field = inward["data"][...].astype(np.float32, copy=False)
                outward["data"] = scipy.fft.rfftn(field, workers=trial.threads)
            sync(target)

        samples, _ = trial.time(run, prepare)
        with h5py.File(target) as file:
            return {"samples": samples, "error": volume.error(file["data"], np.fft.fft)}


@dataclass
class Peer:
    title: str
    cases: list[str]  # The rows of bigfft-bench that do the same job.
    run: Callable[[Trial], Result]
    length: int = FULL_SIZE
    threads: int = len(os.sched_getaffinity(0))


PEERS = {
    "mkl": Peer("MKL", ["pageable", "cpu-all-cores"], with_mkl),
    "scipy": Peer("SciPy", ["pageable", "cpu-all-cores"], with_scipy),
    "cupy": Peer("CuPy slab loop", ["pageable"], with_cupy),
    "bigfft": Peer("bigfft from Python", ["pageable"], with_bigfft),
    "device-arrays": Peer("bigfft on a CuPy array", [], with_device_arrays, 256),
    "fftconvolve": Peer("SciPy fftconvolve", ["convolve"], with_fftconvolve),
    "cupy-deconvolve": Peer("CuPy loop", ["deconvolve-card"], with_cupy_deconvolution, 512),
    "skimage": Peer("scikit-image", ["cpu-deconvolve"], with_skimage, 256, 2),
    "skimage-register": Peer("scikit-image", ["cpu-register"], with_skimage_registration, 256, 2),
    "h5py": Peer("h5py with SciPy", ["file"], partial(with_h5py, gzip=False)),
    "h5py-gzip": Peer("h5py with SciPy", ["gzip"], partial(with_h5py, gzip=True), 512, 2),
    "mkl-two-cores": Peer("MKL", ["cpu-two-cores"], with_mkl, 512, 2),
    "scipy-two-cores": Peer("SciPy", ["cpu-two-cores"], with_scipy, 512, 2),
    "scipy-dct": Peer("SciPy", ["cpu-dct"], with_scipy_dct, 512, 2),
}


def measure(name: str, options: argparse.Namespace) -> Result:
    peer = PEERS[name]
    budget = (1 << 30) * options.size**3 // FULL_SIZE**3
    trial = Trial(
        peer.length * options.size // FULL_SIZE, peer.threads, options.repeats, budget, options.scratch
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        result = process.submit(peer.run, trial).result()
    return result | {
        "peer": name,
        "name": peer.title,
        "cases": peer.cases,
        "threads": peer.threads,
        "seconds": statistics.median(result["samples"]),
        "right": result["error"] <= result.get("allowed_error", ALLOWED_ERROR),
    }


def summary(result: Result, ours: dict[str, float]) -> str:
    parts = [f"{result['seconds']:8.3f} s"]
    parts += [
        f"{result['seconds'] / ours[case]:.2f}x the {case} case" for case in result["cases"] if case in ours
    ]
    if "cupy_seconds" in result:
        ratio = result["seconds"] / result["cupy_seconds"]
        parts.append(f"{result['seconds'] * 1e6:.0f} us, {ratio:.2f}x cupy.fft")
    if "peak_bytes" in result:
        parts.append(f"peak {result['peak_bytes'] >> 20} MiB")
    return "; ".join([*parts, f"error {result['error']:.1e}{'' if result['right'] else ' WRONG'}"])


def parse_with_size(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds --repeats and --size to the parser's options, and parses them all."""
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--size", type=int, default=FULL_SIZE, help="as for bigfft-bench")
    options = parser.parse_args()
    if options.repeats < 1 or options.size < 64:
        parser.error("--repeats must be at least 1 and --size at least 64")
    return options


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("peers", nargs="*", metavar="PEER", help=f"of {', '.join(PEERS)} (default: all)")
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument(
        "--beside", type=Path, action="append", default=[], help="bigfft-bench's JSON, for ratios"
    )
    parser.add_argument("--scratch", type=Path, default=Path(), help="where the h5py peers keep their files")
    options = parse_with_size(parser)
    if unknown := set(options.peers) - set(PEERS):
        parser.error(f"there is no peer {unknown.pop()!r}; choose from {', '.join(PEERS)}")
    return options


def main() -> int:
    options = parse_options()
    runs = [json.loads(path.read_text()) for path in options.beside]
    rows = [row for run in runs if run["size"] == options.size for row in run["rows"]]
    ours = {row["case"]: row["ours"]["seconds"] for row in rows if "ours" in row}
    results = []
    for name in options.peers or PEERS:
        try:
            results.append(measure(name, options))
            print(f"{name:<16}{summary(results[-1], ours)}", flush=True)
        except ImportError as missing:
            print(f"{name:<16}skipped: {missing}", flush=True)
        if options.json:
            options.json.write_text(json.dumps({"size": options.size, "peers": results}, indent=1) + "\n")
    return 0 if all(result["right"] for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
