/* The half spectrum of a real volume, through 1 MiB of tile buffers. */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <bigfft/bigfft.h>

enum { N = 96, HALF = N / 2 + 1 };

static float volume[N][N][N];
static float complex spectrum[N][N][HALF];

static void check(bigfft_status status) {
  if (status == BIGFFT_OK) return;
  fprintf(stderr, "%s\n", bigfft_error_message());
  exit(EXIT_FAILURE);
}

int main(void) {
  const double step = 2 * acos(-1) / N;
  for (int z = 0; z < N; ++z) {
    for (int y = 0; y < N; ++y) {
      for (int x = 0; x < N; ++x) volume[z][y][x] = (float)cos(step * (2 * z + 3 * y + 5 * x));
    }
  }

  const bigfft_options options = {.device_memory = 1 << 20};
  const bigfft_field field = {.rank = 3, .shape = (int64_t[]){N, N, N}, .type = BIGFFT_FLOAT32};
  bigfft_context* context;
  bigfft_plan* plan;
  bigfft_report report;
  check(bigfft_context_create(&options, &context));
  check(bigfft_plan_transform(context, &field, &(bigfft_transform){.norm = BIGFFT_NORM_FORWARD}, &plan));
  check(bigfft_execute(plan, volume, spectrum, NULL, &report));
  bigfft_plan_destroy(plan);
  bigfft_context_destroy(context);

  /* A cosine is half of one mode, and nothing else. */
  spectrum[2][3][5] -= 0.5F;
  float error = 0;
  for (int z = 0; z < N; ++z) {
    for (int y = 0; y < N; ++y) {
      for (int x = 0; x < HALF; ++x) error += powf(cabsf(spectrum[z][y][x]), 2);
    }
  }
  printf("%s\nerror %g\n", report.description, sqrtf(error));
  return sqrtf(error) < 1e-6 && report.tiles > report.passes ? EXIT_SUCCESS : EXIT_FAILURE;
}
