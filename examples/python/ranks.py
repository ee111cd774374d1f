"""Solves Poisson's equation across ranks: mpirun -n 4 python -m mpi4py ranks.py"""

import numpy as np
from mpi4py import MPI

import bigfft.mpi

comm, n = MPI.COMM_WORLD, 64
context = bigfft.mpi.context(comm, device_memory="1M")
solve = bigfft.mpi.PoissonPlan(comm, (n, n, n), np.float64, spacing=2 * np.pi / n, context=context)

# Each rank makes only its own part of the field.
z, y, x = (2 * np.pi / n * index for index in np.ogrid[solve.input_slices])
source = np.sin(z) * np.sin(2 * y) * np.cos(3 * x)
np.testing.assert_allclose(solve(source), -source / 14, atol=1e-13)

forward = bigfft.mpi.Plan(comm, (n, n, n), np.float64, transposed=True, context=context, norm="forward")
peak = comm.allreduce(np.abs(forward(source)).max(initial=0), MPI.MAX)
if comm.rank == 0:
    print(f"{forward.report}the largest mode is {peak:.3f}")
