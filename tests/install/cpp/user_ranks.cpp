#include <bigfft/mpi_files.hpp>

// Transforms the file that it is given, on all ranks, and checks the result against direct sums.
int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const bigfft::FileResult result =
      bigfft::mpi::run(MPI_COMM_WORLD, {.input = argv[1], .force = true},
                       bigfft::FileTransform{.verify = true}, {.device_memory = 256 << 10});
  MPI_Finalize();
  return result.report.ranks == 2 && result.report.error.value_or(1) < 1e-5 ? 0 : 1;
}
