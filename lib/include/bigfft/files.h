/* The C interface of bigfft::files. Members mean what the command's options of the same names do. */
#pragma once

#include <bigfft/bigfft.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BIGFFT_PRECISION_OF_INPUT, BIGFFT_PRECISION_SINGLE, BIGFFT_PRECISION_DOUBLE };

/* The kinds of operation that files have besides those of bigfft_operation. */
enum { BIGFFT_FILE_TRANSFORM = 0, BIGFFT_FILE_SPECTRUM = 100, BIGFFT_FILE_CORRELATION };

typedef struct bigfft_file_job {
  const char* input;
  const char* dataset;
  const char* output; /* NULL: beside the input, named after it and the operation. */
  const char* output_dataset;
  bool force;
  int dim_count;
  const int64_t* dims;
  int axis_count;
  const int* axes;
  int spacing_count;
  const double* spacing;
  int precision;
  const double* missing;
  const char* scratch;
  bool resume;
  const char* preview;
  bool dry_run;
  /* Receives the opening line and any warnings. */
  void (*on_message)(const char* message, void* user);
  void* user;
  const char* select;
  bool as_complex;
  const char* stored_as;
  int64_t offset;
  bool spacing_from_file; /* --spacing auto */
  const char* output_type;
} bigfft_file_job;

/* Only the members of its kind are read. Zeroed, it is the forward transform. */
typedef struct bigfft_file_operation {
  int kind;
  /* BIGFFT_FILE_TRANSFORM. For an inverse, a NULL shift or norm means what the file's attributes say. */
  bool inverse;
  bool real;
  bool full;
  bool resize;
  bool verify;
  const bool* shift;
  const bigfft_norm* norm;
  /* BIGFFT_FILTER */
  const double* gaussian;
  const double* lowpass;
  const double* highpass;
  /* BIGFFT_CONVOLUTION */
  const char* kernel;
  const char* kernel_dataset;
  bigfft_boundary boundary; /* Also of a filter, a deconvolution and a resampling. */
  /* BIGFFT_OPERATOR */
  bigfft_tile_function function;
  void* user;
  /* BIGFFT_FILE_SPECTRUM, which writes CSV to the job's output. */
  int64_t bins;
  const char* plot;
  /* BIGFFT_FILE_TRANSFORM. One kind for all axes, or one for each transformed axis, ascending. */
  int kind_count;
  const bigfft_kind* kinds;
  /* BIGFFT_POISSON. The same for the ends. */
  int end_count;
  const bigfft_ends* ends;
  bigfft_stencil stencil;
  double screening;
  /* BIGFFT_FILTER */
  int sigma_count;
  const double* sigmas;
  int order;
  /* Another way to give `boundary`, which it overrides. */
  const bigfft_boundary* extension;
  /* BIGFFT_DECONVOLUTION. The PSF is given as a kernel is. */
  int64_t iterations;
  /* BIGFFT_RESAMPLING */
  int resampled_rank;
  const int64_t* resampled_shape;
  /* BIGFFT_FILE_SPECTRUM */
  bigfft_window window;
  const double* max_frequency;
  /* BIGFFT_FILE_SPECTRUM and BIGFFT_FILE_CORRELATION */
  const char* with;
  const char* with_dataset;
  /* BIGFFT_FILE_CORRELATION */
  bool phase;
  bigfft_peak* peak; /* Filled by the run, unless it is NULL. */
} bigfft_file_operation;

/* Runs an operation from file to file, through disk if the data exceeds `host_memory`. The output
 * appears whole or not at all. All but `job` may be NULL. */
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

/* A test volume: a few known waves plus noise. */
typedef struct bigfft_test_volume {
  const char* output;
  const char* output_dataset;
  bool force;
  int rank;
  const int64_t* shape;
  bigfft_type type;
  uint64_t seed;
} bigfft_test_volume;

BIGFFT_API bigfft_status bigfft_generate(const bigfft_options* options, const bigfft_test_volume* volume,
                                         const bigfft_monitor* monitor);

#ifdef __cplusplus
}
#endif
