/* The C interface. Members mean what those of the C++ structs do, and a zeroed struct holds the defaults.
 * An optional value or list is a pointer, NULL for none. Calls copy what they are given, except a kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <bigfft/export.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BIGFFT_MAX_RANK = 8 };

typedef int bigfft_status;
enum {
  BIGFFT_OK,
  BIGFFT_INVALID_ARGUMENT,
  BIGFFT_DEVICE_BUDGET_TOO_SMALL,
  BIGFFT_HOST_BUDGET_TOO_SMALL,
  BIGFFT_OUT_OF_MEMORY,
  BIGFFT_IO_ERROR,
  BIGFFT_CANCELLED,
  BIGFFT_FAILED /* In CUDA, FFTW or MPI. */
};

/* The cause of this thread's last failure and the way out. Valid until its next failure. */
BIGFFT_API const char* bigfft_error_message(void);
/* After a budget was too small on this thread, the smallest that works, in bytes. */
BIGFFT_API int64_t bigfft_smallest_budget(void);
/* For wrappers of this interface: records a failure for the two calls above, and returns `status`. */
BIGFFT_API bigfft_status bigfft_set_error(bigfft_status status, const char* message, int64_t smallest_budget);

typedef int bigfft_type;
enum { BIGFFT_FLOAT32 = 1, BIGFFT_FLOAT64, BIGFFT_COMPLEX64, BIGFFT_COMPLEX128 }; /* There is no default. */
typedef int bigfft_norm;
enum { BIGFFT_NORM_BACKWARD, BIGFFT_NORM_ORTHO, BIGFFT_NORM_FORWARD };
typedef int bigfft_backend;
enum { BIGFFT_BACKEND_AUTO, BIGFFT_BACKEND_CUDA, BIGFFT_BACKEND_CPU };
typedef int bigfft_kind;
enum {
  BIGFFT_DFT,
  BIGFFT_DCT1,
  BIGFFT_DCT2,
  BIGFFT_DCT3,
  BIGFFT_DCT4,
  BIGFFT_DST1,
  BIGFFT_DST2,
  BIGFFT_DST3,
  BIGFFT_DST4
};

typedef struct bigfft_options {
  bigfft_backend backend;
  const int* gpu;
  int threads;
  int64_t device_memory;
  int64_t host_memory;
  const char* scratch; /* A folder. With it, a job that does not fit `host_memory` goes through disk. */
  const char* gpus;    /* In place of `gpu`: several that share each job, as "0,1" or "all". */
} bigfft_options;

/* An array on a regular grid. Lists have `rank` values, slowest axis first, unless they say otherwise. */
typedef struct bigfft_field {
  int rank;
  const int64_t* shape;
  bigfft_type type;
  int axis_count;  /* 0: all axes. */
  const int* axes; /* A real field's spectrum is halved along the last one listed. */
  /* These three have one value for each transformed axis. */
  const double* spacing;    /* A plain transform has no use for it. */
  const bigfft_kind* kinds; /* For a transform, a pipeline or a program, like `modes`. */
  const int64_t* modes;
  const int64_t* strides; /* In elements. NULL strides, here and below, mean a dense array in C order. */
  bool on_device; /* The arrays will be in device memory, so the plan needs no staging and can enqueue. */
} bigfft_field;

/* How to get from a field to its spectrum, or back. The field is described alike in both directions. */
typedef struct bigfft_transform {
  bool inverse;
  bigfft_norm norm;
  const int64_t* spectrum_strides;
  const int64_t* resize_from; /* The input's own shape, if it is to be cropped or padded. */
  bool in_place;              /* A real field then has padded rows of 2 (n / 2 + 1) values. */
  bool overwrite_input;
} bigfft_transform;

/* The indices begin[a] <= i < end[a] along each axis a. */
typedef struct bigfft_box {
  int64_t begin[BIGFFT_MAX_RANK];
  int64_t end[BIGFFT_MAX_RANK];
} bigfft_box;

/* How a box of an array lies in memory. Strides are in elements. */
typedef struct bigfft_array {
  bigfft_type type;
  int rank;
  bigfft_box box;
  int64_t strides[BIGFFT_MAX_RANK];
} bigfft_array;

/* Changes a tile of the unnormalised spectrum in place; anything but 0 cancels. The library's threads call
 * it, on the CPU several at once. On the GPU, `data` is device memory and work is queued on `stream`. */
typedef int (*bigfft_tile_function)(void* data, const bigfft_array* tile, void* stream, void* user);

/* Dense, in host memory unless the field is on_device. A convolution's must outlive the plan. */
typedef struct bigfft_kernel {
  const void* values;
  int rank;
  const int64_t* shape;
  bigfft_type type; /* 0: the field's. */
} bigfft_kernel;

/* A parameter, named as the command's option is, with its value in one of three forms. With no value it sets
 * a flag, or says that executions will pass a second field, such as "with".
 *
 * A program is the operation "run". Its "program" is the text, and each "in", "spectrum_in" and "out" has the
 * name of the next array that an execution takes. An input is like the field, or its spectrum, unless
 * `kernel` gives it a shape or a type. A "set" is the text "dt=0.01", or the text "dt" with one number. */
typedef struct bigfft_setting {
  const char* name;
  const char* text; /* As the command takes it: "20", "4,1,1", "reflect". */
  int count;        /* Of the numbers; 0 means 1. */
  const double* numbers;
  bigfft_kernel kernel;
} bigfft_setting;

typedef struct bigfft_pipeline bigfft_pipeline;

/* What to compute, on arrays or on files. */
typedef struct bigfft_task {
  /* At most one of these four. With none, the task is a forward transform. */
  const char* name;                  /* One of the command's operations, such as "filter". */
  const bigfft_transform* transform; /* For arrays. */
  const bigfft_pipeline* pipeline;
  bigfft_tile_function function;
  /* For the function. No tile is cut along `whole_axes`; it may be along any other. */
  void* user;
  int whole_axis_count;
  const int* whole_axes;

  const bigfft_setting* settings; /* Ends at one without a name. The later of two with one name counts, unless
                                     they add up, as a program's do. */

  /* For arrays. Every input has the field's strides. A pipeline has a field of its own. */
  const bigfft_field* field;
  const int64_t* output_strides;
  bool reversed_lists; /* A setting with a value for each axis has them in the opposite order to the field. */
} bigfft_task;

/* A number or a list that a job finds, such as a peak's "shift". True and false are 1 and 0. */
typedef struct bigfft_result {
  const char* name;
  int64_t count;
  const double* values;
  bool per_axis;   /* There is one value for each transformed axis, ascending. */
  bool is_complex; /* The values are pairs of real and imaginary parts, and `count` counts both. */
  int64_t rows; /* Above 0, the values are this many lists of one length, such as a shift for each batch. */
} bigfft_result;

typedef struct bigfft_memory {
  int64_t device_bytes;
  int64_t workspace_bytes;
  int64_t host_bytes;
  int64_t scratch_bytes;
  int64_t overhead_bytes;
} bigfft_memory;

typedef struct bigfft_report {
  bigfft_backend backend;
  int ranks;
  int passes;
  int64_t tiles; /* Over all passes. */
  int64_t resumed_tiles;
  bigfft_memory memory;
  bool workspace_is_bound;
  double seconds;
  double error;           /* Of the verified samples; -1 if there were none. */
  char description[2048]; /* The schedule as lines of text. */
} bigfft_report;

/* Both are called on the calling thread, and either may be NULL. */
typedef struct bigfft_monitor {
  int (*function)(int64_t bytes_done, int64_t bytes_total, void* user); /* Often; anything but 0 cancels. */
  void* user;
  void (*on_message)(const char* message, void* user); /* A warning starts with "warning:". */
} bigfft_monitor;

/* Owns the tile buffers and the one workspace. They are freed with the last of the context and its plans. */
typedef struct bigfft_context bigfft_context;
typedef struct bigfft_plan bigfft_plan;

/* Options, a monitor, and an execution's report and results may be NULL, as may what is destroyed or freed.
 * What could not be made is set to NULL. */
BIGFFT_API bigfft_status bigfft_context_create(const bigfft_options* options, bigfft_context** context);
BIGFFT_API bigfft_status bigfft_context_memory(const bigfft_context* context, bigfft_memory* memory);
BIGFFT_API void bigfft_context_destroy(bigfft_context* context);

BIGFFT_API bigfft_status bigfft_plan_task(bigfft_context* context, const bigfft_task* task,
                                          bigfft_plan** plan);
/* What that plan would need. Allocates no buffers, and works for BIGFFT_BACKEND_CUDA with no GPU present. */
BIGFFT_API bigfft_status bigfft_estimate_task(const bigfft_options* options, const bigfft_task* task,
                                              bigfft_report* report);
BIGFFT_API bigfft_status bigfft_plan_report(const bigfft_plan* plan, bigfft_report* report);
/* The array that an execution takes as its input or output with this index, from 0. */
BIGFFT_API bigfft_status bigfft_plan_input(const bigfft_plan* plan, int index, bigfft_array* input);
BIGFFT_API bigfft_status bigfft_plan_output(const bigfft_plan* plan, int index, bigfft_array* output);
/* Gives one of a program's numbers a new value for later executions. Nothing is planned or compiled. No other
 * thread may be using the plan. */
BIGFFT_API bigfft_status bigfft_plan_set_number(bigfft_plan* plan, const char* name, double real,
                                                double imaginary);
BIGFFT_API void bigfft_plan_destroy(bigfft_plan* plan);

/* Complete on return. The arrays are in pageable, pinned or device memory. An output may be one of the
 * inputs; otherwise it overlaps no array. The results are a list that ends at one without a name. */
BIGFFT_API bigfft_status bigfft_execute_arrays(const bigfft_plan* plan, int input_count,
                                               const void* const* inputs, int output_count,
                                               void* const* outputs, const bigfft_monitor* monitor,
                                               bigfft_report* report, bigfft_result** results);
/* For a field that is on_device: queues the work on a cudaStream_t and returns. */
BIGFFT_API bigfft_status bigfft_enqueue_arrays(const bigfft_plan* plan, int input_count,
                                               const void* const* inputs, int output_count,
                                               void* const* outputs, void* stream);
/* NULL if there is none of that name. */
BIGFFT_API const bigfft_result* bigfft_result_named(const bigfft_result* results, const char* name);
BIGFFT_API void bigfft_results_free(bigfft_result* results);

/* The nearest length at or above (below) `length` with no prime factor over 7; 0 after a failure. */
BIGFFT_API int64_t bigfft_next_fast_size(int64_t length);
BIGFFT_API int64_t bigfft_previous_fast_size(int64_t length);

/* Zeroed host memory that the GPU copies at the link's full speed. Without a GPU it is ordinary memory. */
BIGFFT_API bigfft_status bigfft_pinned_allocate(int64_t bytes, void** memory);
BIGFFT_API bigfft_status bigfft_pinned_free(void* memory);

BIGFFT_API int bigfft_gpu_count(void);
BIGFFT_API const char* bigfft_version(void);

/* The rest are shorthands for the calls above. */

/* A NULL transform is the forward one. */
BIGFFT_API bigfft_status bigfft_plan_transform(bigfft_context* context, const bigfft_field* field,
                                               const bigfft_transform* transform, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_estimate_transform(const bigfft_options* options, const bigfft_field* field,
                                                   const bigfft_transform* transform, bigfft_report* report);
/* For the first input and output; either may be NULL. One that the plan lacks has rank 0. */
BIGFFT_API bigfft_status bigfft_plan_arrays(const bigfft_plan* plan, bigfft_array* input,
                                            bigfft_array* output);
BIGFFT_API bigfft_status bigfft_execute(const bigfft_plan* plan, const void* input, void* output,
                                        const bigfft_monitor* monitor, bigfft_report* report);
BIGFFT_API bigfft_status bigfft_enqueue(const bigfft_plan* plan, const void* input, void* output,
                                        void* stream);

enum {
  BIGFFT_FILTER = 1,
  BIGFFT_POISSON,
  BIGFFT_CONVOLUTION,
  BIGFFT_OPERATOR,
  BIGFFT_DECONVOLUTION,
  BIGFFT_RESAMPLING
};
typedef int bigfft_boundary;
enum {
  BIGFFT_BOUNDARY_ZERO = 1,
  BIGFFT_BOUNDARY_WRAP,
  BIGFFT_BOUNDARY_REFLECT
}; /* 0: the operation's default. */
typedef int bigfft_ends;
enum {
  BIGFFT_ENDS_PERIODIC,
  BIGFFT_ENDS_NEUMANN,
  BIGFFT_ENDS_DIRICHLET,
  BIGFFT_ENDS_DIRICHLET_NEUMANN,
  BIGFFT_ENDS_NEUMANN_DIRICHLET,
  BIGFFT_ENDS_FREE
};
typedef int bigfft_stencil;
enum { BIGFFT_STENCIL_SPECTRAL, BIGFFT_STENCIL_FD2 };

/* A member that is set, and that its kind does not read, is refused. */
typedef struct bigfft_operation {
  int kind;
  bigfft_boundary boundary;
  const int64_t* output_strides;
  /* BIGFFT_FILTER */
  int gaussian_count; /* 0 means 1. */
  const double* gaussian;
  const double* lowpass;
  const double* highpass;
  int order;
  /* BIGFFT_POISSON. One pair of ends for all axes, or one for each transformed axis. */
  int end_count;
  const bigfft_ends* ends;
  bigfft_stencil stencil;
  double screening;
  /* BIGFFT_CONVOLUTION and BIGFFT_DECONVOLUTION. As in a bigfft_kernel; on files, `kernel` is a path. */
  const void* kernel;
  int kernel_rank;
  const int64_t* kernel_shape;
  bigfft_type kernel_type;
  bool keep_kernel; /* The plan transforms the kernel once, when it is made, and never reads it again. */
  int64_t iterations;
  /* BIGFFT_RESAMPLING */
  int resampled_rank;
  const int64_t* resampled_shape;
  /* BIGFFT_OPERATOR. As in a bigfft_task. */
  bigfft_tile_function function;
  void* user;
  int whole_axis_count;
  const int* whole_axes;
  /* No kind, on files: a transform. For an inverse, a NULL shift or norm means what the file says. */
  bool inverse, real, full, resize, verify;
  const bool* shift;
  const bigfft_norm* norm;
} bigfft_operation;

BIGFFT_API bigfft_status bigfft_plan_operation(bigfft_context* context, const bigfft_field* field,
                                               const bigfft_operation* operation, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_estimate_operation(const bigfft_options* options, const bigfft_field* field,
                                                   const bigfft_operation* operation, bigfft_report* report);

typedef int bigfft_window;
enum { BIGFFT_WINDOW_NONE, BIGFFT_WINDOW_HANN };

typedef struct bigfft_shells {
  int64_t bins; /* The last shell; 0 means half the shortest transformed axis. */
  bigfft_window window;
  const double* max_frequency;
  bool paired;
} bigfft_shells;

typedef struct bigfft_shell {
  double frequency, power, total;
  int64_t modes;
} bigfft_shell;

typedef struct bigfft_pair {
  double total_with, cross, correlation;
} bigfft_pair;

/* Filled by the library, and released with bigfft_spectrum_free. */
typedef struct bigfft_spectrum {
  int64_t count;
  bigfft_shell* shells;
  bigfft_pair* pairs; /* NULL unless the spectrum is paired. */
} bigfft_spectrum;

BIGFFT_API bigfft_status bigfft_plan_spectrum(bigfft_context* context, const bigfft_field* field,
                                              int64_t bins, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_plan_shells(bigfft_context* context, const bigfft_field* field,
                                            const bigfft_shells* shells, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_estimate_spectrum(const bigfft_options* options, const bigfft_field* field,
                                                  int64_t bins, bigfft_report* report);
BIGFFT_API bigfft_status bigfft_execute_spectrum(const bigfft_plan* plan, const void* input,
                                                 const bigfft_monitor* monitor, bigfft_spectrum* spectrum);
BIGFFT_API bigfft_status bigfft_execute_spectrum_pair(const bigfft_plan* plan, const void* first,
                                                      const void* second, const bigfft_monitor* monitor,
                                                      bigfft_spectrum* spectrum);
BIGFFT_API void bigfft_spectrum_free(bigfft_spectrum* spectrum);

typedef struct bigfft_peak {
  int count; /* Of the transformed axes. */
  int64_t shift[BIGFFT_MAX_RANK];
  double height;
  int distinct; /* 0 if another value is as high to rounding. */
} bigfft_peak;

/* The output has the field's strides too. */
BIGFFT_API bigfft_status bigfft_plan_correlation(bigfft_context* context, const bigfft_field* field,
                                                 bool phase, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_execute_correlation(const bigfft_plan* plan, const void* first,
                                                    const void* second, void* output,
                                                    const bigfft_monitor* monitor, bigfft_peak* peak);

#ifdef __cplusplus
}
#endif
