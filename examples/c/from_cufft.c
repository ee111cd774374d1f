/* What cuFFT and FFTW do by default: a batch of real images, in place in padded rows, unscaled both ways. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <bigfft/bigfft.h>

enum { BATCH = 6, NY = 120, NX = 250, PADDED = 2 * (NX / 2 + 1) };

static double images[BATCH][NY][PADDED];

static double pixel(int image, int y, int x) { return sin(image + 0.1 * y * x); }

static void check(bigfft_status status) {
  if (status == BIGFFT_OK) return;
  fprintf(stderr, "%s\n", bigfft_error_message());
  exit(EXIT_FAILURE);
}

int main(void) {
  const bigfft_field field = {.rank = 3,
                              .shape = (int64_t[]){BATCH, NY, NX},
                              .type = BIGFFT_FLOAT64,
                              .axis_count = 2,
                              .axes = (int[]){1, 2}};
  /* A norm names the direction that is scaled, so these two leave their own unscaled. */
  const bigfft_transform there = {.in_place = true, .norm = BIGFFT_NORM_BACKWARD};
  const bigfft_transform back = {.in_place = true, .norm = BIGFFT_NORM_FORWARD, .inverse = true};

  /* Before anything is allocated: does it fit, and if not, what would? */
  bigfft_options options = {.device_memory = 1024};
  bigfft_report report;
  if (bigfft_estimate_transform(&options, &field, &there, &report) == BIGFFT_DEVICE_BUDGET_TOO_SMALL) {
    printf("%s\n", bigfft_error_message());
    options.device_memory = 16 * bigfft_smallest_budget();
  }

  bigfft_context* context;
  bigfft_plan* forward;
  bigfft_plan* inverse;
  check(bigfft_context_create(&options, &context));
  check(bigfft_plan_transform(context, &field, &there, &forward));
  check(bigfft_plan_transform(context, &field, &back, &inverse));

  for (int row = 0; row < BATCH * NY; ++row) {
    for (int x = 0; x < NX; ++x) images[row / NY][row % NY][x] = pixel(row / NY, row % NY, x);
  }
  check(bigfft_execute(forward, images, images, NULL, NULL));
  check(bigfft_execute(inverse, images, images, NULL, NULL));
  bigfft_plan_destroy(forward);
  bigfft_plan_destroy(inverse);
  bigfft_context_destroy(context);

  double error = 0;
  for (int row = 0; row < BATCH * NY; ++row) {
    for (int x = 0; x < NX; ++x)
      error += pow(images[row / NY][row % NY][x] / (NY * NX) - pixel(row / NY, row % NY, x), 2);
  }
  printf("error %g\n", sqrt(error));
  return sqrt(error) < 1e-11 ? EXIT_SUCCESS : EXIT_FAILURE;
}
