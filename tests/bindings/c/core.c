#include <complex.h>
#include <math.h>

#include "check.h"

enum { NY = 48, NX = 60, HALF = NX / 2 + 1, KY = 3, KX = 5 };

static const int64_t shape[] = {NY, NX};
static const bigfft_field field = {.rank = 2, .shape = shape, .type = BIGFFT_FLOAT64};
static const bigfft_options options = {.backend = BIGFFT_BACKEND_CPU, .device_memory = 16 << 10};
static bigfft_context* context;
static double wave[NY][NX];
static double result[NY][NX];
static double complex spectrum[NY][HALF];

static double wave_at(int y, int x) { return cos(2 * acos(-1) * (1.0 * KY * y / NY + 1.0 * KX * x / NX)); }

/* Whether the operation multiplies the wave by `factor` and moves it by `shift` along x. */
static bool yields(const bigfft_field* grid, bigfft_operation operation, double factor, int shift) {
  bigfft_plan* plan;
  CHECK_OK(bigfft_plan_operation(context, grid, &operation, &plan));
  CHECK_OK(bigfft_execute(plan, wave, result, NULL, NULL));
  bigfft_plan_destroy(plan);
  double error = 0;
  for (int i = 0; i < NY * NX; ++i)
    error += fabs(result[i / NX][i % NX] - factor * wave_at(i / NX, i % NX - shift));
  return error < 1e-9;
}

static int scale_by_kx(void* data, const bigfft_array* tile, void* stream, void* user) {
  for (int64_t y = 0; y < tile->box.end[0] - tile->box.begin[0]; ++y) {
    for (int64_t x = 0; x < tile->box.end[1] - tile->box.begin[1]; ++x) {
      ((double complex*)data)[y * tile->strides[0] + x * tile->strides[1]] *=
          (double)(tile->box.begin[1] + x);
    }
  }
  return stream != NULL || tile->type != BIGFFT_COMPLEX128 || user != NULL;
}

static int cancel(int64_t done, int64_t total, void* calls) {
  ++*(int*)calls;
  return done <= total;
}

static void test_transforms(void) {
  bigfft_plan* forward;
  bigfft_plan* inverse;
  bigfft_report estimated;
  bigfft_report report;
  bigfft_memory memory;
  bigfft_array output;
  CHECK_OK(bigfft_estimate_transform(&options, &field, NULL, &estimated));
  CHECK_OK(bigfft_plan_transform(context, &field, NULL, &forward));
  CHECK_OK(bigfft_context_memory(context, &memory));
  CHECK(memory.device_bytes == estimated.memory.device_bytes && memory.device_bytes <= options.device_memory);
  CHECK_OK(bigfft_plan_arrays(forward, NULL, &output));
  CHECK(output.type == BIGFFT_COMPLEX128 && output.box.end[1] == HALF && output.strides[0] == HALF);
  CHECK_OK(bigfft_execute(forward, wave, spectrum, NULL, &report));
  CHECK(cabs(spectrum[KY][KX] - 0.5 * NY * NX) < 1e-9 && report.tiles > report.passes && report.seconds > 0);

  /* Back, into a transposed array. */
  bigfft_field transposed = field;
  transposed.strides = (int64_t[]){1, NY};
  static double columns[NX][NY];
  CHECK_OK(bigfft_plan_transform(context, &transposed, &(bigfft_transform){.inverse = true}, &inverse));
  CHECK_OK(bigfft_execute(inverse, spectrum, columns, NULL, NULL));
  CHECK(fabs(columns[7][2] - wave[2][7]) < 1e-12);

  /* The same field serves both directions. */
  static double complex modes[HALF][NY];
  bigfft_transform there = {.spectrum_strides = (int64_t[]){1, NY}};
  for (int direction = 0; direction < 2; ++direction, there.inverse = true) {
    bigfft_plan* plan;
    CHECK_OK(bigfft_plan_transform(context, &transposed, &there, &plan));
    CHECK_OK(there.inverse ? bigfft_execute(plan, modes, columns, NULL, NULL)
                           : bigfft_execute(plan, columns, modes, NULL, NULL));
    bigfft_plan_destroy(plan);
  }
  CHECK(cabs(modes[KX][KY] - 0.5 * NY * NX) < 1e-9 && fabs(columns[7][2] - wave[2][7]) < 1e-12);

  int calls = 0;
  CHECK_FAILS(
      bigfft_execute(forward, wave, spectrum, &(bigfft_monitor){.function = cancel, .user = &calls}, NULL),
      BIGFFT_CANCELLED, "monitor");
  CHECK(calls == 1);
  CHECK_REFUSED(bigfft_execute(forward, NULL, spectrum, NULL, NULL), "null");
  CHECK_REFUSED(bigfft_execute(forward, wave, NULL, NULL, NULL), "null");
  CHECK_REFUSED(bigfft_execute_spectrum(forward, wave, NULL, &(bigfft_spectrum){0}), "1 outputs, but got 0");
  bigfft_plan_destroy(forward);
  bigfft_plan_destroy(inverse);
}

static void test_operations(void) {
  const double pi = acos(-1);
  bigfft_field spaced = field;
  spaced.spacing = (double[]){1.0 / NY, 0.5 / NX};
  const double f2 = KY * KY + 4 * KX * KX;
  CHECK(yields(&spaced, (bigfft_operation){.kind = BIGFFT_POISSON}, -1 / (4 * pi * pi * f2), 0));
  CHECK(yields(&spaced, (bigfft_operation){.kind = BIGFFT_FILTER, .gaussian = &(double){0.01}},
               exp(-2e-4 * pi * pi * f2), 0));
  CHECK(
      yields(&spaced,
             (bigfft_operation){.kind = BIGFFT_FILTER, .gaussian_count = 2, .gaussian = (double[]){0.01, 0}},
             exp(-2e-4 * pi * pi * KY * KY), 0));
  CHECK(yields(&field, (bigfft_operation){.kind = BIGFFT_FILTER, .lowpass = &(double){0.05}}, 0, 0));
  CHECK(yields(&field, (bigfft_operation){.kind = BIGFFT_FILTER, .highpass = &(double){0.05}}, 1, 0));
  CHECK(yields(&field, (bigfft_operation){.kind = BIGFFT_OPERATOR, .function = scale_by_kx}, KX, 0));
  const bigfft_operation shift = {.kind = BIGFFT_CONVOLUTION,
                                  .kernel = (double[]){0, 0, 2},
                                  .kernel_rank = 2,
                                  .kernel_shape = (int64_t[]){1, 3},
                                  .kernel_type = BIGFFT_FLOAT64,
                                  .boundary = BIGFFT_BOUNDARY_WRAP};
  CHECK(yields(&field, shift, 2, 1));

  bigfft_plan* plan;
  const bigfft_operation failing = {.kind = BIGFFT_OPERATOR, .function = scale_by_kx, .user = wave};
  CHECK_OK(bigfft_plan_operation(context, &field, &failing, &plan));
  CHECK_FAILS(bigfft_execute(plan, wave, result, NULL, NULL), BIGFFT_CANCELLED, "operator");
  bigfft_plan_destroy(plan);

  bigfft_report report;
  CHECK_OK(bigfft_estimate_operation(&options, &field, &shift, &report));
  CHECK(report.passes > 1 && report.backend == BIGFFT_BACKEND_CPU && strlen(report.description) > 0);
}

static void test_spectrum(void) {
  bigfft_plan* plan;
  bigfft_spectrum found;
  bigfft_report planned;
  bigfft_report estimated;
  CHECK_OK(bigfft_plan_spectrum(context, &field, 10, &plan));
  CHECK_OK(bigfft_execute_spectrum(plan, wave, NULL, &found));
  CHECK(found.count == 11 && fabs(found.shells[2].total - 0.5) < 1e-12 && found.shells[0].modes > 0);
  CHECK_OK(bigfft_plan_report(plan, &planned));
  CHECK_OK(bigfft_estimate_spectrum(&options, &field, 10, &estimated));
  CHECK(planned.tiles == estimated.tiles);
  bigfft_spectrum_free(&found);
  CHECK_REFUSED(bigfft_execute_spectrum(plan, wave, NULL, NULL), "spectrum is a null pointer");
  CHECK_REFUSED(bigfft_execute(plan, wave, result, NULL, NULL), "0 outputs, but got 1");
  bigfft_plan_destroy(plan);
}

static void test_refusals(void) {
  bigfft_plan* plan = (bigfft_plan*)wave;
  bigfft_context* other;
  bigfft_report report;
  CHECK_REFUSED(bigfft_plan_transform(NULL, &field, NULL, &plan), "context");
  CHECK(plan == NULL);
  CHECK_REFUSED(bigfft_plan_transform(context, NULL, NULL, &plan), "field");
  CHECK_REFUSED(bigfft_plan_transform(context, &field, NULL, NULL), "null");
  CHECK_REFUSED(bigfft_plan_transform(context, &(bigfft_field){.rank = 2, .shape = shape}, NULL, &plan),
                "type");
  CHECK_REFUSED(bigfft_plan_transform(context, &(bigfft_field){.rank = 2, .type = 1}, NULL, &plan), "shape");
  CHECK_REFUSED(bigfft_plan_transform(context, &(bigfft_field){.rank = -1, .shape = shape}, NULL, &plan),
                "axes");
  CHECK_REFUSED(bigfft_plan_transform(context, &field, &(bigfft_transform){.norm = 3}, &plan), "norm");
  CHECK_REFUSED(bigfft_plan_operation(context, &field, NULL, &plan), "operation");
  CHECK_REFUSED(bigfft_plan_operation(context, &field, &(bigfft_operation){0}, &plan), "kind");
  CHECK_REFUSED(bigfft_plan_operation(context, &field, &(bigfft_operation){.kind = BIGFFT_OPERATOR}, &plan),
                "function");
  const struct {
    bigfft_operation operation;
    const char* member;
  } strays[] = {
      {{.kind = BIGFFT_POISSON, .gaussian = &(double){1}}, "gaussian"},
      {{.kind = BIGFFT_FILTER, .screening = 1}, "screening"},
      {{.kind = BIGFFT_FILTER, .end_count = 1, .ends = (bigfft_ends[]){BIGFFT_ENDS_PERIODIC}}, "ends"},
      {{.kind = BIGFFT_FILTER, .kernel = wave}, "kernel"},
      {{.kind = BIGFFT_FILTER, .inverse = true}, "inverse"},
      {{.kind = BIGFFT_FILTER, .function = scale_by_kx}, "function"},
      {{.kind = BIGFFT_POISSON, .whole_axis_count = 1, .whole_axes = (int[]){0}}, "whole_axes"},
      {{.kind = BIGFFT_OPERATOR, .function = scale_by_kx, .iterations = 2}, "settings"}};
  for (size_t i = 0; i < sizeof strays / sizeof *strays; ++i)
    CHECK_REFUSED(bigfft_plan_operation(context, &field, &strays[i].operation, &plan), strays[i].member);
  CHECK_REFUSED(bigfft_context_create(&(bigfft_options){.backend = 7}, &other), "backend");
  CHECK_REFUSED(bigfft_execute(NULL, wave, result, NULL, NULL), "plan");
  CHECK_REFUSED(bigfft_plan_report(NULL, &report), "plan");
  CHECK_REFUSED(bigfft_estimate_transform(NULL, &field, NULL, NULL), "report");
  bigfft_plan_destroy(NULL);
  bigfft_context_destroy(NULL);
  bigfft_spectrum_free(NULL);

  bigfft_options small = {.backend = BIGFFT_BACKEND_CPU, .device_memory = 100};
  CHECK(bigfft_estimate_transform(&small, &field, NULL, &report) == BIGFFT_DEVICE_BUDGET_TOO_SMALL);
  small.device_memory = bigfft_smallest_budget();
  CHECK_OK(bigfft_estimate_transform(&small, &field, NULL, &report));
}

static void test_helpers(void) {
  CHECK(bigfft_next_fast_size(10983) == 11025 && bigfft_previous_fast_size(10983) == 10976);
  CHECK(strchr(bigfft_version(), '.') != NULL && bigfft_gpu_count() >= 0);
  void* memory;
  CHECK_OK(bigfft_pinned_allocate(1 << 20, &memory));
  CHECK(((char*)memory)[(1 << 20) - 1] == 0);
  CHECK_OK(bigfft_pinned_free(memory));
  CHECK_REFUSED(bigfft_pinned_free(memory), "freed before");
  CHECK(bigfft_pinned_allocate(-1, &memory) == BIGFFT_INVALID_ARGUMENT && memory == NULL);
}

int main(void) {
  for (int i = 0; i < NY * NX; ++i) wave[i / NX][i % NX] = wave_at(i / NX, i % NX);
  CHECK_OK(bigfft_context_create(&options, &context));
  test_transforms();
  test_operations();
  test_spectrum();
  test_refusals();
  test_helpers();
  bigfft_context_destroy(context);
  return failures;
}
