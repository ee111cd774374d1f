/* One density gives three forces, in one plan that moves the data as few times as it can. */
#include <bigfft/pipeline.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 64 };

static double density[N][N][N];
static double forces[3][N][N][N];

static void check(bigfft_status status) {
  if (status == BIGFFT_OK) return;
  fprintf(stderr, "%s\n", bigfft_error_message());
  exit(1);
}

static double complex* at(const bigfft_tile* tile, const int64_t* index) {
  double complex* value = tile->data;
  for (int axis = 0; axis < 3; ++axis)
    value += (index[axis] - tile->array.box.begin[axis]) * tile->array.strides[axis];
  return value;
}

/* Minus the gradient of the potential whose Laplacian is the density, in a box of side 2 pi. */
static int gravity(const bigfft_tiles* tiles, void* user) {
  (void)user;
  const bigfft_box* box = &tiles->inputs[0].array.box;
  int64_t i[3];
  for (i[0] = box->begin[0]; i[0] < box->end[0]; ++i[0]) {
    for (i[1] = box->begin[1]; i[1] < box->end[1]; ++i[1]) {
      for (i[2] = box->begin[2]; i[2] < box->end[2]; ++i[2]) {
        double k[3];
        for (int axis = 0; axis < 3; ++axis) k[axis] = (double)(i[axis] <= N / 2 ? i[axis] : i[axis] - N);
        const double complex potential =
            -*at(&tiles->inputs[0], i) / fmax(k[0] * k[0] + k[1] * k[1] + k[2] * k[2], 1);
        for (int axis = 0; axis < 3; ++axis) *at(&tiles->outputs[axis], i) = -I * k[axis] * potential;
      }
    }
  }
  return 0;
}

int main(void) {
  const bigfft_field field = {.rank = 3, .shape = (int64_t[]){N, N, N}, .type = BIGFFT_FLOAT64};
  bigfft_pipeline* steps;
  bigfft_pipeline_array* array;
  bigfft_pipeline_array* parts[3];
  check(bigfft_pipeline_create(&field, &steps));
  check(bigfft_pipeline_input(steps, false, NULL, &array));
  check(bigfft_pipeline_forward(steps, array, &array));
  const bigfft_map map = {
      .function = gravity, .input_count = 1, .inputs = &array, .output_count = 3, .name = "gravity"};
  check(bigfft_pipeline_map(steps, &map, parts));
  for (int axis = 0; axis < 3; ++axis) {
    check(bigfft_pipeline_inverse(steps, parts[axis], &array));
    check(bigfft_pipeline_output(steps, array, NULL));
  }

  /* On the GPU, the function would get device memory and launch a kernel on the tiles' stream. */
  bigfft_context* context;
  bigfft_plan* plan;
  check(bigfft_context_create(&(bigfft_options){.backend = BIGFFT_BACKEND_CPU, .device_memory = 1 << 20},
                              &context));
  check(bigfft_plan_pipeline(context, steps, &plan));
  bigfft_pipeline_destroy(steps);

  const double step = 2 * acos(-1) / N;
  for (int i = 0; i < N * N * N; ++i) density[i / N / N][i / N % N][i % N] = cos(2 * step * (i % N));
  bigfft_report report;
  check(bigfft_execute_pipeline(plan, 1, (const void*[]){density}, 3,
                                (void*[]){forces[0], forces[1], forces[2]}, NULL, &report));
  bigfft_plan_destroy(plan);
  bigfft_context_destroy(context);

  const double error = fabs(forces[2][1][2][3] + sin(2 * step * 3) / 2);
  printf("%sthe force is off by %.1e\n", report.description, error);
  return error < 1e-12 ? 0 : 1;
}
