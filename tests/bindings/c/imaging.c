#include <math.h>

#include "check.h"

enum { N = 8 };

static bool near(double a, double b) { return fabs(a - b) < 1e-9; }

int main(void) {
  bigfft_context* context = NULL;
  bigfft_plan* plan = NULL;
  CHECK_OK(bigfft_context_create(NULL, &context));
  const bigfft_field field = {.rank = 1, .shape = (int64_t[]){N}, .type = BIGFFT_FLOAT64};
  const double first[N] = {1, 2, 3, 9, 5, 6, 7, 8};
  const double second[N] = {3, 9, 5, 6, 7, 8, 1, 2};
  double out[2 * N];

  /* After one iteration, the first value tells what lay before it. Unset, the boundary is reflect. */
  const bigfft_boundary boundaries[] = {0, BIGFFT_BOUNDARY_REFLECT, BIGFFT_BOUNDARY_WRAP,
                                        BIGFFT_BOUNDARY_ZERO};
  const double expected[] = {1.25, 1.25, 3, 7.0 / 6};
  for (int i = 0; i < 4; ++i) {
    const bigfft_operation deconvolution = {.kind = BIGFFT_DECONVOLUTION,
                                            .kernel = (double[]){1, 2, 1},
                                            .kernel_rank = 1,
                                            .kernel_shape = (int64_t[]){3},
                                            .iterations = 1,
                                            .boundary = boundaries[i]};
    CHECK_OK(bigfft_plan_operation(context, &field, &deconvolution, &plan));
    CHECK_OK(bigfft_execute(plan, first, out, NULL, NULL));
    CHECK(near(out[0], expected[i]));
    bigfft_plan_destroy(plan);
  }

  const bigfft_operation finer = {
      .kind = BIGFFT_RESAMPLING, .resampled_rank = 1, .resampled_shape = (int64_t[]){16}};
  CHECK_OK(bigfft_plan_operation(context, &field, &finer, &plan));
  CHECK_OK(bigfft_execute(plan, first, out, NULL, NULL));
  for (int i = 0; i < 2 * N; i += 2) CHECK(near(out[i], first[i / 2]));
  bigfft_plan_destroy(plan);

  bigfft_peak peak;
  CHECK_OK(bigfft_plan_correlation(context, &field, true, &plan));
  CHECK_OK(bigfft_execute_correlation(plan, first, second, out, NULL, &peak));
  CHECK(peak.count == 1 && peak.shift[0] == 2 && near(peak.height, 1) && peak.distinct);
  CHECK_REFUSED(bigfft_execute(plan, first, out, NULL, NULL), "2 inputs, but got 1");
  bigfft_plan_destroy(plan);

  bigfft_spectrum spectrum;
  CHECK_OK(bigfft_plan_shells(context, &field, &(bigfft_shells){.paired = true}, &plan));
  CHECK_OK(bigfft_execute_spectrum_pair(plan, first, second, NULL, &spectrum));
  CHECK(spectrum.count == 5 && near(spectrum.pairs[1].correlation, 0) &&
        near(spectrum.pairs[2].correlation, -1));
  bigfft_spectrum_free(&spectrum);
  bigfft_plan_destroy(plan);
  bigfft_context_destroy(context);
  return failures;
}
