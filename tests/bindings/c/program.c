#include <math.h>

#include "check.h"

enum { NY = 6, NX = 8, ROW = 10 };

static bool near(double a, double b) { return fabs(a - b) < 1e-9; }

int main(void) {
  const double pi = acos(-1);
  double u[2][NY][NX];
  double offset[NY][ROW];
  double w[NY][NX];
  for (int y = 0; y < NY; ++y) {
    for (int x = 0; x < NX; ++x) {
      u[0][y][x] = sin(2 * pi * x / NX);
      u[1][y][x] = 2;
      offset[y][x] = y;
    }
  }
  const bigfft_field field = {.rank = 2,
                              .shape = (int64_t[]){NY, NX},
                              .type = BIGFFT_FLOAT64,
                              .spacing = (double[]){1, 0.5},
                              .strides = (int64_t[]){ROW, 1}};
  bigfft_task task = {
      .name = "run",
      .field = &field,
      .settings =
          SETTINGS(TEXT("program", "w = gain * ifft(1j * k[1] * fft(u[0])) + offset; z = mean(u[1]) + c"),
                   {.name = "in", .text = "u", .kernel = {.rank = 3, .shape = (int64_t[]){2, NY, NX}}},
                   TEXT("in", "offset"), TEXT("out", "w"), TEXT("set", "c=1-2j"),
                   {.name = "set", .text = "gain", .numbers = &(double){3}})};
  bigfft_context* context;
  bigfft_plan* plan;
  bigfft_result* results;
  CHECK_OK(bigfft_context_create(&(bigfft_options){.backend = BIGFFT_BACKEND_CPU}, &context));
  CHECK_OK(bigfft_plan_task(context, &task, &plan));
  for (int gain = 3; gain < 5 && failures == 0; ++gain) {
    CHECK_OK(
        bigfft_execute_arrays(plan, 2, (const void*[]){u, offset}, 1, (void*[]){w}, NULL, NULL, &results));
    CHECK(near(w[4][1], gain * pi / 2 * cos(2 * pi / NX) + 4));
    const bigfft_result* z = bigfft_result_named(results, "z");
    CHECK(z != NULL && z->is_complex && z->count == 2 && near(z->values[0], 3) && near(z->values[1], -2));
    bigfft_results_free(results);
    CHECK_OK(bigfft_plan_set_number(plan, "gain", gain + 1, 0));
  }
  CHECK_REFUSED(bigfft_plan_set_number(plan, "loss", 1, 0), "loss");
  bigfft_plan_destroy(plan);

  const bigfft_setting* mistaken = SETTINGS(TEXT("program", "w = cosine(x[0])"), TEXT("out", "w"));
  task.settings = mistaken;
  CHECK_REFUSED(bigfft_plan_task(context, &task, &plan), "line 1, column 5");
  bigfft_context_destroy(context);
  return failures;
}
