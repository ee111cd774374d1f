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
typedef int bigfft_boundary;
/* A member that is left at 0 takes its operation's default. */
enum { BIGFFT_BOUNDARY_WRAP = 1, BIGFFT_BOUNDARY_REFLECT, BIGFFT_BOUNDARY_ZERO };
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

typedef struct bigfft_options {
  bigfft_backend backend;
  const int* gpu;
  int threads;
  int64_t device_memory;
  int64_t host_memory;
} bigfft_options;

/* An array on a regular grid. Lists have `rank` values, slowest axis first, unless they say otherwise. */
typedef struct bigfft_field {
  int rank;
  const int64_t* shape;
  bigfft_type type;
  int axis_count;         /* 0: all axes. */
  const int* axes;        /* A real field's spectrum is halved along the last one listed. */
  const double* spacing;  /* One for each transformed axis. A plain transform has no use for it. */
  const int64_t* strides; /* In elements. NULL strides, here and below, mean a dense array in C order. */
  bool on_device; /* The arrays will be in device memory, so the plan needs no staging and can enqueue. */
  /* For a transform or a pipeline: one for each transformed axis. */
  const bigfft_kind* kinds;
  const int64_t* modes;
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

enum {
  BIGFFT_FILTER = 1,
  BIGFFT_POISSON,
  BIGFFT_CONVOLUTION,
  BIGFFT_OPERATOR,
  BIGFFT_DECONVOLUTION,
  BIGFFT_RESAMPLING
};

/* A forward transform, a product and the inverse, fused. Only the members of its kind are read. */
typedef struct bigfft_operation {
  int kind;
  const int64_t* output_strides;
  /* BIGFFT_FILTER */
  const double* gaussian;
  const double* lowpass;
  const double* highpass;
  /* BIGFFT_CONVOLUTION. The kernel is dense, in host memory unless the field is on_device, and outlives the
   * plan. */
  const void* kernel;
  int kernel_rank;
  const int64_t* kernel_shape;
  bigfft_type kernel_type;
  bigfft_boundary boundary; /* Also of a filter, a deconvolution and a resampling. */
  /* BIGFFT_OPERATOR */
  bigfft_tile_function function;
  void* user;
  int whole_axis_count;
  const int*
      whole_axes; /* No tile is cut along these. It may be along any other, a vector's components too. */
  /* BIGFFT_CONVOLUTION. The plan transforms the kernel once, when it is made, and never reads it again. */
  bool keep_kernel;
  /* BIGFFT_POISSON. One pair of ends for all axes, or one for each transformed axis. */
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
} bigfft_operation;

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

/* `function` is called often, on the calling thread; anything but 0 cancels. */
typedef struct bigfft_monitor {
  int (*function)(int64_t bytes_done, int64_t bytes_total, void* user);
  void* user;
} bigfft_monitor;

typedef struct bigfft_shell {
  double frequency;
  double power;
  double total;
  int64_t modes;
} bigfft_shell;

typedef struct bigfft_pair {
  double total_with;
  double cross;
  double correlation;
} bigfft_pair;

typedef int bigfft_window;
enum { BIGFFT_WINDOW_NONE, BIGFFT_WINDOW_HANN };

typedef struct bigfft_shells {
  int64_t bins;
  bigfft_window window;
  const double* max_frequency;
  bool paired;
} bigfft_shells;

typedef struct bigfft_peak {
  int count; /* Of the transformed axes. */
  int64_t shift[BIGFFT_MAX_RANK];
  double height;
  int distinct; /* 0 if another value is as high to rounding. */
} bigfft_peak;

/* Filled by the library, and released with bigfft_spectrum_free. */
typedef struct bigfft_spectrum {
  int64_t count;
  bigfft_shell* shells;
  bigfft_pair* pairs; /* NULL unless the spectrum is paired. */
} bigfft_spectrum;

/* Owns the tile buffers and the one workspace. They are freed with the last of the context and its plans. */
typedef struct bigfft_context bigfft_context;
typedef struct bigfft_plan bigfft_plan;

/* Options, a transform, a monitor and an execution's report may be NULL, as may what is destroyed or freed.
 * A handle that could not be made is set to NULL. */
BIGFFT_API bigfft_status bigfft_context_create(const bigfft_options* options, bigfft_context** context);
BIGFFT_API bigfft_status bigfft_context_memory(const bigfft_context* context, bigfft_memory* memory);
BIGFFT_API void bigfft_context_destroy(bigfft_context* context);

BIGFFT_API bigfft_status bigfft_plan_transform(bigfft_context* context, const bigfft_field* field,
                                               const bigfft_transform* transform, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_plan_operation(bigfft_context* context, const bigfft_field* field,
                                               const bigfft_operation* operation, bigfft_plan** plan);
/* Shells 0 to `bins`; 0 means half the shortest transformed axis. */
BIGFFT_API bigfft_status bigfft_plan_spectrum(bigfft_context* context, const bigfft_field* field,
                                              int64_t bins, bigfft_plan** plan);
/* All arrays of these two have the field's strides. */
BIGFFT_API bigfft_status bigfft_plan_shells(bigfft_context* context, const bigfft_field* field,
                                            const bigfft_shells* shells, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_plan_correlation(bigfft_context* context, const bigfft_field* field,
                                                 bool phase, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_plan_report(const bigfft_plan* plan, bigfft_report* report);
/* The arrays that an execution takes; either may be NULL. The output of a spectrum plan has rank 0. */
BIGFFT_API bigfft_status bigfft_plan_arrays(const bigfft_plan* plan, bigfft_array* input,
                                            bigfft_array* output);
BIGFFT_API void bigfft_plan_destroy(bigfft_plan* plan);

/* Complete on return. The arrays are in pageable, pinned or device memory, and are the same or apart. */
BIGFFT_API bigfft_status bigfft_execute(const bigfft_plan* plan, const void* input, void* output,
                                        const bigfft_monitor* monitor, bigfft_report* report);
/* For a field that is on_device: queues the work on a cudaStream_t and returns. */
BIGFFT_API bigfft_status bigfft_enqueue(const bigfft_plan* plan, const void* input, void* output,
                                        void* stream);
BIGFFT_API bigfft_status bigfft_execute_spectrum(const bigfft_plan* plan, const void* input,
                                                 const bigfft_monitor* monitor, bigfft_spectrum* spectrum);
BIGFFT_API bigfft_status bigfft_execute_spectrum_pair(const bigfft_plan* plan, const void* first,
                                                      const void* second, const bigfft_monitor* monitor,
                                                      bigfft_spectrum* spectrum);
BIGFFT_API bigfft_status bigfft_execute_correlation(const bigfft_plan* plan, const void* first,
                                                    const void* second, void* output,
                                                    const bigfft_monitor* monitor, bigfft_peak* peak);
BIGFFT_API void bigfft_spectrum_free(bigfft_spectrum* spectrum);

/* What a plan would need. They allocate no buffers, and work for BIGFFT_BACKEND_CUDA with no GPU present. */
BIGFFT_API bigfft_status bigfft_estimate_transform(const bigfft_options* options, const bigfft_field* field,
                                                   const bigfft_transform* transform, bigfft_report* report);
BIGFFT_API bigfft_status bigfft_estimate_operation(const bigfft_options* options, const bigfft_field* field,
                                                   const bigfft_operation* operation, bigfft_report* report);
BIGFFT_API bigfft_status bigfft_estimate_spectrum(const bigfft_options* options, const bigfft_field* field,
                                                  int64_t bins, bigfft_report* report);

/* The nearest length at or above (below) `length` with no prime factor over 7; 0 after a failure. */
BIGFFT_API int64_t bigfft_next_fast_size(int64_t length);
BIGFFT_API int64_t bigfft_previous_fast_size(int64_t length);

/* Zeroed host memory that the GPU copies at the link's full speed. Without a GPU it is ordinary memory. */
BIGFFT_API bigfft_status bigfft_pinned_allocate(int64_t bytes, void** memory);
BIGFFT_API bigfft_status bigfft_pinned_free(void* memory);

BIGFFT_API int bigfft_gpu_count(void);
BIGFFT_API const char* bigfft_version(void);

#ifdef __cplusplus
}
#endif
