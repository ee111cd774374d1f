// The solver of main.cpp, with each rank holding a slab of the spectra.
//
//     mpirun -n 4 navier_stokes_mpi
#include <bigfft/mpi.hpp>
#include <iostream>

#include "terms.hpp"
#include "vortex.hpp"

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const auto sum_over_ranks = [](double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
  };
  bool right = false;
  try {
    bigfft::Context context(bigfft::mpi::share_node(MPI_COMM_WORLD));
    const bigfft::mpi::PipelinePlan plan(
        context, MPI_COMM_WORLD, flow::right_hand_side(flow::points, flow::kept_modes, flow::viscosity),
        {.transposed = true});
    right = flow::follow_vortices({plan.spectrum_box(),
                                   [&](const auto& in, const auto& out) { plan.execute(in, out); },
                                   sum_over_ranks, rank == 0});
  } catch (const bigfft::Error& error) {
    if (rank == 0) std::cerr << error.what() << '\n';
  }
  MPI_Finalize();
  return right ? 0 : 1;
}
