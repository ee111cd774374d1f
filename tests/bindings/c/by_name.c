#include <math.h>

#include "check.h"

enum { NY = 6, NX = 8 };

static const bigfft_field field = {.rank = 2, .shape = (int64_t[]){NY, NX}, .type = BIGFFT_FLOAT64};
static bigfft_context* context;
static double image[NY][NX];
static double result[NY][NX];

static bool near(double a, double b) { return fabs(a - b) < 1e-9; }

static bigfft_status apply(const char* name, const bigfft_setting* settings) {
  bigfft_plan* plan;
  bigfft_status status =
      bigfft_plan_task(context, &(bigfft_task){.name = name, .settings = settings, .field = &field}, &plan);
  if (status == BIGFFT_OK) status = bigfft_execute(plan, image, result, NULL, NULL);
  bigfft_plan_destroy(plan);
  return status;
}

static void test_values(void) {
  double mean = 0;
  for (int x = 0; x < NX; ++x) mean += image[2][x] / NX;
  CHECK_OK(apply("filter", SETTINGS(TEXT("gaussian", "0,100"))));
  CHECK(near(result[2][5], mean));
  CHECK_OK(apply("filter", SETTINGS(TEXT("gaussian", "1"),
                                    {.name = "gaussian", .count = 2, .numbers = (double[]){0, 100}})));
  CHECK(near(result[2][5], mean));

  /* A PSF that only moves the image is centred, and so does nothing, unless it is taken as it is. */
  const bigfft_setting psf = {
      .name = "psf", .kernel = {.values = (double[]){0, 0, 1}, .rank = 2, .shape = (int64_t[]){1, 3}}};
  CHECK_OK(apply("deconvolve", SETTINGS(psf, TEXT("iterations", "1"), TEXT("boundary", "wrap"))));
  CHECK(near(result[2][5], image[2][5]));
  CHECK_OK(apply("deconvolve",
                 SETTINGS(psf, TEXT("iterations", "1"), TEXT("boundary", "wrap"), FLAG("psf-as-is"))));
  CHECK(near(result[2][5], image[2][6]));
}

static void count_warnings(const char* message, void* count) {
  *(int*)count += strstr(message, "warning:") == message;
}

static void test_results(void) {
  double moved[NY][NX];
  for (int i = 0; i < NY * NX; ++i) moved[i / NX][i % NX] = image[(i / NX + 1) % NY][(i + 3) % NX];
  const bigfft_task task = {
      .name = "correlate", .settings = SETTINGS(FLAG("with"), FLAG("phase")), .field = &field};
  bigfft_plan* plan;
  bigfft_report estimated;
  bigfft_report report;
  bigfft_result* results;
  CHECK_OK(bigfft_estimate_task(&(bigfft_options){.backend = BIGFFT_BACKEND_CPU}, &task, &estimated));
  CHECK_OK(bigfft_plan_task(context, &task, &plan));
  CHECK_OK(bigfft_execute_arrays(plan, 2, (const void*[]){image, moved}, 1, (void*[]){result}, NULL, &report,
                                 &results));
  const bigfft_result* shift = bigfft_result_named(results, "shift");
  CHECK(shift != NULL && shift->per_axis && shift->count == 2 && shift->values[0] == 1 &&
        shift->values[1] == 3);
  CHECK(bigfft_result_named(results, "nonsense") == NULL && estimated.passes == report.passes);
  bigfft_results_free(results);

  int warnings = 0;
  const double flat[NY][NX] = {{0}};
  CHECK_OK(bigfft_execute_arrays(plan, 2, (const void*[]){image, flat}, 1, (void*[]){result},
                                 &(bigfft_monitor){.on_message = count_warnings, .user = &warnings}, NULL,
                                 NULL));
  CHECK(warnings == 1);
  CHECK_REFUSED(bigfft_execute_arrays(plan, 1, (const void*[]){image}, 0, NULL, NULL, NULL, &results),
                "2 inputs");
  CHECK(results == NULL);
  bigfft_plan_destroy(plan);
}

static void test_scratch(void) {
  const bigfft_field volume = {.rank = 3, .shape = (int64_t[]){512, 512, 512}, .type = BIGFFT_FLOAT32};
  const bigfft_task task = {.name = "spectrum", .field = &volume};
  bigfft_options options = {.backend = BIGFFT_BACKEND_CPU, .host_memory = 64 << 20};
  bigfft_report report;
  CHECK(bigfft_estimate_task(&options, &task, &report) == BIGFFT_HOST_BUDGET_TOO_SMALL);
  options.scratch = ".";
  CHECK_OK(bigfft_estimate_task(&options, &task, &report));
  CHECK(report.memory.scratch_bytes > 0 && report.memory.host_bytes <= options.host_memory);
}

static void test_refusals(void) {
  CHECK_REFUSED(apply("sharpen", NULL), "no operation 'sharpen'");
  CHECK_REFUSED(apply("transform", NULL), "bigfft_plan_transform");
  CHECK_REFUSED(apply("filter", SETTINGS(TEXT("sigma", "1"))), "no parameter 'sigma', only gaussian");
  CHECK_REFUSED(apply("filter", SETTINGS(FLAG("gaussian"))), "needs a value");
  CHECK_REFUSED(apply("filter", SETTINGS(TEXT("gaussian", "wide"))), "expected a finite number");
  CHECK_REFUSED(apply("filter", SETTINGS({.name = "gaussian", .count = 2})), "null pointer");
  CHECK_REFUSED(apply("filter", SETTINGS({.name = "gaussian", .text = "1", .numbers = &(double){1}})),
                "more than one");
  CHECK_REFUSED(apply("filter", SETTINGS({.name = "gaussian", .kernel = {.values = image}})), "not an array");
  CHECK_REFUSED(apply("correlate", SETTINGS({.name = "with", .kernel = {.values = image}})), "execution");
  CHECK_REFUSED(apply("convolve", SETTINGS(TEXT("kernel", "kernel.npy"))), "is an array");
  CHECK_REFUSED(apply("convolve", NULL), "kernel");
  CHECK_REFUSED(apply(NULL, SETTINGS(FLAG("inverse"))), "chosen by name");
  bigfft_report report;
  const bigfft_task table = {.name = "spectrum", .field = &field, .output_strides = (int64_t[]){NX, 1}};
  CHECK_REFUSED(bigfft_estimate_task(NULL, &table, &report), "no output array");
  CHECK_REFUSED(bigfft_estimate_task(NULL, &(bigfft_task){.name = "poisson"}, &report), "field");
  CHECK_REFUSED(bigfft_estimate_task(
                    NULL, &(bigfft_task){.name = "poisson", .transform = &(bigfft_transform){0}}, &report),
                "only one of");
}

int main(void) {
  for (int i = 0; i < NY * NX; ++i) image[i / NX][i % NX] = 1 + i * i % 23;
  CHECK_OK(bigfft_context_create(&(bigfft_options){.backend = BIGFFT_BACKEND_CPU}, &context));
  test_values();
  test_results();
  test_scratch();
  test_refusals();
  bigfft_context_destroy(context);
  return failures;
}
