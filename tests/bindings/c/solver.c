#include <math.h>

#include "check.h"

enum { ROWS = 6, COLUMNS = 10 };
static const int64_t shape[] = {ROWS, COLUMNS};
static const double pi = 3.141592653589793;
static double wave[ROWS][COLUMNS];
static double result[ROWS][COLUMNS];

static void test_kinds_and_modes(bigfft_context* context) {
  const bigfft_field field = {.rank = 2,
                              .shape = shape,
                              .type = BIGFFT_FLOAT64,
                              .kinds = (const bigfft_kind[]){BIGFFT_DST2, BIGFFT_DCT2},
                              .modes = (const int64_t[]){2, 4}};
  bigfft_plan* plan = NULL;
  double modes[2][4];
  CHECK_OK(bigfft_plan_transform(context, &field, NULL, &plan));
  CHECK_OK(bigfft_execute(plan, wave, modes, NULL, NULL));
  for (int i = 0; i < 8; ++i) CHECK(fabs(modes[i / 4][i % 4] - (i == 3 ? ROWS * COLUMNS : 0)) < 1e-12);
  bigfft_plan_destroy(plan);
  CHECK_REFUSED(bigfft_plan_spectrum(context, &field, 0, &plan),
                "only for a transform, a pipeline or a program");
}

static void test_walls(bigfft_context* context) {
  const bigfft_field field = {.rank = 2, .shape = shape, .type = BIGFFT_FLOAT64};
  bigfft_operation poisson = {.kind = BIGFFT_POISSON,
                              .end_count = 2,
                              .ends = (const bigfft_ends[]){BIGFFT_ENDS_DIRICHLET, BIGFFT_ENDS_NEUMANN},
                              .stencil = BIGFFT_STENCIL_FD2,
                              .screening = 0.5};
  const double factor = 2 * cos(pi / ROWS) + 2 * cos(3 * pi / COLUMNS) - 4.25;
  bigfft_plan* plan = NULL;
  CHECK_OK(bigfft_plan_operation(context, &field, &poisson, &plan));
  CHECK_OK(bigfft_execute(plan, wave, result, NULL, NULL));
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLUMNS; ++j) CHECK(fabs(factor * result[i][j] - wave[i][j]) < 1e-13);
  }
  bigfft_plan_destroy(plan);
  poisson.ends = (const bigfft_ends[]){0, 6};
  CHECK_REFUSED(bigfft_plan_operation(context, &field, &poisson, &plan), "one of ends");
}

int main(void) {
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLUMNS; ++j)
      wave[i][j] = sin(pi * (i + 0.5) / ROWS) * cos(3 * pi * (j + 0.5) / COLUMNS);
  }
  bigfft_context* context = NULL;
  CHECK_OK(bigfft_context_create(&(bigfft_options){.backend = BIGFFT_BACKEND_CPU}, &context));
  test_kinds_and_modes(context);
  test_walls(context);
  bigfft_context_destroy(context);
  return failures != 0;
}
