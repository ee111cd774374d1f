#include <bigfft/files.h>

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

int main(void) {
  const bigfft_options options = {.device_memory = 128 << 10};
  bigfft_test_volume volume = {.output = "volume.h5",
                               .force = true,
                               .rank = 3,
                               .shape = (int64_t[]){40, 36, 50},
                               .type = BIGFFT_FLOAT32};
  CHECK_OK(bigfft_generate(NULL, &volume, NULL));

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
  remove("volume.spectrum.csv");
  CHECK_OK(bigfft_run(&options, &job, &(bigfft_file_operation){.kind = BIGFFT_FILE_SPECTRUM, .bins = 7}, NULL,
                      NULL));
  CHECK(count_lines("volume.spectrum.csv") == 1 + 8);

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
                "kind");
  const bigfft_file_operation kindless[] = {{.sigma_count = 1, .sigmas = (double[]){2}},
                                            {.iterations = 3},
                                            {.resampled_rank = 3, .resampled_shape = (int64_t[]){4, 4, 4}},
                                            {.phase = true}};
  for (int i = 0; i < 4; ++i) CHECK_REFUSED(bigfft_run(NULL, &job, &kindless[i], NULL, NULL), "set its kind");
  job.axes = (int[]){0};
  CHECK_REFUSED(bigfft_run(NULL, &job, NULL, NULL, NULL), "axes is set");
  CHECK_REFUSED(bigfft_generate(NULL, NULL, NULL), "volume");
  return failures;
}
