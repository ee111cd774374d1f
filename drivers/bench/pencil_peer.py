#!/usr/bin/env python3
"""Times mpi4py-fft on the input of bigfft-bench-mpi's mpi-pencils case. Start it with the same mpirun."""

import argparse
import statistics
import sys

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT
from peers import FULL_SIZE, Array, Separable, parse_with_size

ALLOWED_ERROR = 100 * float(np.finfo(np.float64).eps)


def part(lines: Array, box: tuple[slice, ...]) -> Array:
    first, second, third = (line[where] for line, where in zip(lines, box, strict=True))
    values: Array = np.einsum("it,jt,kt->ijk", first, second, third)
    return values


def main() -> int:
    options = parse_with_size(argparse.ArgumentParser(description=__doc__, allow_abbrev=False))
    ranks = MPI.COMM_WORLD
    length = 512 * options.size // FULL_SIZE
    lines = Separable(length, "complex").lines
    # Its fastest way: measured plans, its own arrays, and no scaling.
    fft = PFFT(ranks, (length,) * 3, dtype=np.complex128, planner_effort="FFTW_MEASURE")
    values = part(lines, fft.local_slice(False))
    samples = []
    for _ in range(options.repeats + 1):
        fft.forward.input_array[...] = values
        ranks.Barrier()
        start = MPI.Wtime()
        spectrum = fft.forward(normalize=False)
        ranks.Barrier()
        samples.append(MPI.Wtime() - start)
    expected = part(np.fft.fft(lines, axis=1), fft.local_slice(True))
    errors = ranks.allgather(float(np.linalg.norm(spectrum - expected) / np.linalg.norm(expected)))
    right = all(error <= ALLOWED_ERROR for error in errors)
    if ranks.rank == 0:
        timed = samples[1:]
        print(
            f"mpi4py-fft on {ranks.size} ranks: {statistics.median(timed):.3f} s "
            f"({min(timed):.3f} to {max(timed):.3f}); error {max(errors):.1e}{'' if right else ' WRONG'}"
        )
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
