#include <bigfft/files.h>
#include <bigfft/pipeline.h>
#include <math.h>

#include "check.h"

static void count(const char* message, void* messages) { *(int*)messages += strlen(message) > 0; }

static int count_lines(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) return 0;
  int lines = 0;
  for (int next = fgetc(file); next != EOF; next = fgetc(file)) lines += next == '\n';
  fclose(file);
  return lines;
}

static void check_part(const bigfft_array_info* array, void* calls) {
  ++*(int*)calls;
  CHECK(array->rank == 2 && array->shape[0] == 36 && array->shape[1] == 40);
  CHECK(strcmp(array->type, "int16") == 0 && array->spacing[0] == 0);
}

static bigfft_status run(const char* name, const bigfft_setting* settings) {
  return bigfft_run_task(&(bigfft_task){.name = name, .settings = settings}, NULL, NULL, NULL);
}

/* The power of a file that lies in its shells. */
static double power_of(const char* file) {
  bigfft_result* results;
  const bigfft_task task = {.name = "spectrum",
                            .settings = SETTINGS(TEXT("in", file), TEXT("out", "power.csv"), FLAG("force"))};
  CHECK_OK(bigfft_run_task(&task, NULL, NULL, &results));
  const bigfft_result* total = bigfft_result_named(results, "total");
  double sum = 0;
  for (int64_t j = 0; total != NULL && j < total->count; ++j) sum += total->values[j];
  bigfft_results_free(results);
  return sum;
}

static void test_tasks(void) {
  int messages = 0;
  bigfft_result* results;
  const bigfft_task task = {
      .name = "correlate",
      .settings = SETTINGS(TEXT("in", "volume.h5"), TEXT("with", "volume.h5:/data"),
                           TEXT("--host-memory", "64M"), FLAG("restart"), FLAG("force"))};
  CHECK_OK(bigfft_run_task(&task, &(bigfft_monitor){.on_message = count, .user = &messages}, NULL, &results));
  const bigfft_result* shift = bigfft_result_named(results, "shift");
  CHECK(shift != NULL && shift->count == 3 && shift->values[2] == 0 && messages > 0);
  bigfft_results_free(results);

  CHECK_OK(run("spectrum", SETTINGS(TEXT("in", "volume.h5"), TEXT("bins", "7"), FLAG("force"))));
  CHECK(count_lines("volume.spectrum.csv") == 1 + 8);
  CHECK_OK(run("plan", SETTINGS(TEXT("dims", "64^3"))));
  CHECK_REFUSED(run("filter", SETTINGS(TEXT("in", "volume.h5"), TEXT("sigma", "2"))), "no parameter 'sigma'");
  CHECK_REFUSED(run("filter", SETTINGS(TEXT("in", "volume.h5"), FLAG("out"))), "`out` needs a value");
  CHECK_REFUSED(run("convolve", SETTINGS({.name = "kernel", .kernel = {.values = &messages}})), "is a path");
  CHECK_REFUSED(run("info", NULL), "bigfft_list_arrays");
  CHECK_REFUSED(bigfft_run_task(&(bigfft_task){.field = &(bigfft_field){0}}, NULL, NULL, NULL), "for arrays");
}

/* Two fields go there and back, and change places. */
static void test_a_pipeline(void) {
  CHECK_OK(run("filter", SETTINGS(TEXT("in", "volume.h5"), TEXT("out", "smooth.h5"), TEXT("gaussian", "3"),
                                  FLAG("force"))));
  bigfft_pipeline* steps;
  bigfft_pipeline_array* arrays[2];
  CHECK_OK(bigfft_pipeline_create(
      &(bigfft_field){.rank = 3, .shape = (int64_t[]){40, 36, 50}, .type = BIGFFT_FLOAT32}, &steps));
  for (int i = 0; i < 2; ++i) CHECK_OK(bigfft_pipeline_input(steps, false, NULL, &arrays[i]));
  for (int i = 1; i >= 0; --i) {
    CHECK_OK(bigfft_pipeline_forward(steps, arrays[i], &arrays[i]));
    CHECK_OK(bigfft_pipeline_inverse(steps, arrays[i], &arrays[i]));
    CHECK_OK(bigfft_pipeline_output(steps, arrays[i], NULL));
  }
  const bigfft_task task = {
      .pipeline = steps,
      .settings = SETTINGS(TEXT("in", "volume.h5"), TEXT("in", "smooth.h5"), TEXT("out", "first.npy"),
                           TEXT("out", "second.npy"), FLAG("force"))};
  CHECK_OK(bigfft_run_task(&task, NULL, NULL, NULL));
  bigfft_pipeline_destroy(steps);
  CHECK(fabs(power_of("first.npy") / power_of("smooth.h5") - 1) < 1e-4);
  CHECK(fabs(power_of("second.npy") / power_of("volume.h5") - 1) < 1e-4);
  CHECK(power_of("first.npy") < 0.9 * power_of("second.npy"));
}

int main(void) {
  const bigfft_options options = {.device_memory = 128 << 10};
  CHECK_OK(run("generate", SETTINGS(TEXT("out", "volume.h5"), TEXT("dims", "40x36x50"), FLAG("force"))));
  test_tasks();
  test_a_pipeline();

  int messages = 0;
  bigfft_report report;
  bigfft_file_job job = {.input = "volume.h5",
                         .force = true,
                         .precision = BIGFFT_PRECISION_DOUBLE,
                         .on_message = count,
                         .user = &messages};
  CHECK_OK(bigfft_run(&options, &job, &(bigfft_file_operation){.verify = true}, NULL, &report));
  CHECK(report.error >= 0 && report.error < 1e-13 && messages == 1);

  CHECK_OK(bigfft_run(&options, &job, &(bigfft_file_operation){.kind = BIGFFT_POISSON}, NULL, NULL));
  CHECK_OK(bigfft_run(&options, &job,
                      &(bigfft_file_operation){.kind = BIGFFT_FILTER, .gaussian = &(double){2}}, NULL, NULL));
  CHECK_OK(bigfft_run(&options, &job,
                      &(bigfft_file_operation){.kind = BIGFFT_CONVOLUTION, .kernel = "volume.h5"}, NULL,
                      NULL));

  const bigfft_file_job part = {
      .input = "volume.h5", .output = "part.npy", .force = true, .select = "3,:,10:", .output_type = "int16"};
  CHECK_OK(bigfft_run(&options, &part, &(bigfft_file_operation){.kind = BIGFFT_POISSON}, NULL, NULL));
  const bigfft_file_job raw = {
      .input = "part.npy", .dim_count = 2, .dims = (int64_t[]){36, 40}, .stored_as = "i2", .offset = 4096};
  int calls = 0;
  CHECK_OK(bigfft_list_arrays(&(bigfft_file_job){.input = "part.npy"}, check_part, &calls));
  CHECK_OK(bigfft_list_arrays(&raw, check_part, &calls));
  CHECK(calls == 2);
  CHECK_REFUSED(bigfft_list_arrays(&raw, NULL, NULL), "visit");

  job.force = false;
  CHECK_REFUSED(bigfft_run(NULL, &job, NULL, NULL, NULL), "volume.fft.h5");
  CHECK_REFUSED(bigfft_run(NULL, NULL, NULL, NULL, NULL), "job");
  CHECK_REFUSED(bigfft_run(NULL, &(bigfft_file_job){0}, NULL, NULL, NULL), "input");
  CHECK_REFUSED(bigfft_run(NULL, &(bigfft_file_job){.input = "absent.h5"}, NULL, NULL, NULL), "absent.h5");
  CHECK_REFUSED(bigfft_run(NULL, &job, &(bigfft_file_operation){.kind = BIGFFT_CONVOLUTION}, NULL, NULL),
                "kernel");
  CHECK_REFUSED(bigfft_run(NULL, &job, &(bigfft_file_operation){.gaussian = &(double){2}}, NULL, NULL),
                "transform has no parameter 'gaussian'");
  job.axes = (int[]){0};
  CHECK_REFUSED(bigfft_run(NULL, &job, NULL, NULL, NULL), "axes is set");
  return failures;
}
