/* A complex volume in slabs over MPI ranks, transformed in place through 256 KiB of tile buffers each. */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <bigfft/mpi.h>

enum { N = 64 };

/* A failure reaches every rank, so all of them end here together. */
static void check(bigfft_status status) {
  if (status == BIGFFT_OK) return;
  fprintf(stderr, "%s\n", bigfft_error_message());
  MPI_Finalize();
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

  const bigfft_field field = {.rank = 3, .shape = (int64_t[]){N, N, N}, .type = BIGFFT_COMPLEX128};
  const bigfft_transform transform = {.norm = BIGFFT_NORM_FORWARD};
  bigfft_context* context;
  bigfft_plan* plan;
  bigfft_array mine;
  check(bigfft_mpi_context_create(MPI_COMM_WORLD, &(bigfft_options){.device_memory = 256 << 10}, &context));
  check(bigfft_mpi_plan_transform(context, MPI_COMM_WORLD, &field, &transform, NULL, &plan));
  check(bigfft_plan_arrays(plan, &mine, NULL));

  const int64_t first = mine.box.begin[0] * N * N;
  const int64_t count = mine.box.end[0] * N * N - first;
  double complex* slab = malloc(count * sizeof *slab);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t z = (first + i) / N / N;
    const int64_t y = i / N % N;
    slab[i] = cexp(2 * acos(-1) * I / N * (double)(40 * z + 3 * y + 5 * (i % N)));
  }
  check(bigfft_execute(plan, slab, slab, NULL, NULL));

  double error = 0;
  for (int64_t i = 0; i < count; ++i) error += pow(cabs(slab[i] - (first + i == (40 * N + 3) * N + 5)), 2);
  printf("planes %d to %d: error %g\n", (int)mine.box.begin[0], (int)mine.box.end[0], sqrt(error));

  free(slab);
  bigfft_plan_destroy(plan);
  bigfft_context_destroy(context);
  MPI_Finalize();
  return sqrt(error) < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
