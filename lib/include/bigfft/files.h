/* The C interface of bigfft::files. Shapes and axes are the file's, slowest first. */
#pragma once

#include <bigfft/bigfft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs a task from file to file, through disk if the data exceeds "host_memory". Its settings are the
 * command's options, with files and budgets among them, and its name may also be "plan" or "generate". A
 * pipeline takes one "in" for each input and one "out" for each output, as FILE or FILE:/DATASET, and a
 * program takes them as NAME=FILE. Outputs appear whole or not at all. */
BIGFFT_API bigfft_status bigfft_run_task(const bigfft_task* task, const bigfft_monitor* monitor,
                                         bigfft_report* report, bigfft_result** results);

enum { BIGFFT_PRECISION_OF_INPUT, BIGFFT_PRECISION_SINGLE, BIGFFT_PRECISION_DOUBLE };

/* Members mean what the command's options do. */
typedef struct bigfft_file_job {
  const char* input;
  const char* dataset;
  const char* select;
  bool as_complex;
  const char* stored_as;
  int64_t offset;
  int dim_count;
  const int64_t* dims;
  int axis_count;
  const int* axes;
  int spacing_count;
  const double* spacing;
  bool spacing_from_file; /* --spacing auto */
  int precision;
  const double* missing;

  const char* output; /* NULL: beside the input, named after it and the operation. */
  const char* output_dataset;
  const char* output_type;
  const char* preview;
  bool force;

  const char* scratch;
  bool resume;
  bool dry_run;
  void (*on_message)(const char* message, void* user); /* In place of the monitor's. */
  void* user;
} bigfft_file_job;

/* Zeroed, it is the forward transform. */
typedef bigfft_operation bigfft_file_operation;

/* A shorthand for bigfft_run_task. All but `job` may be NULL. */
BIGFFT_API bigfft_status bigfft_run(const bigfft_options* options, const bigfft_file_job* job,
                                    const bigfft_file_operation* operation, const bigfft_monitor* monitor,
                                    bigfft_report* report);

/* Its pointers are valid during the call that receives it. */
typedef struct bigfft_array_info {
  const char* name;
  const char* type; /* NumPy's name for the stored values. */
  int rank;
  const int64_t* shape;
  const double* spacing; /* 0 for an axis with no step. */
  const char* const* axis_names;
  const char* const* units;
} bigfft_array_info;

/* Calls `visit` for each numeric array of the job's input. With `dataset`, `select` or `as_complex`, only for
 * the one that the job would read. */
BIGFFT_API bigfft_status bigfft_list_arrays(const bigfft_file_job* job,
                                            void (*visit)(const bigfft_array_info* array, void* user),
                                            void* user);

#ifdef __cplusplus
}
#endif
