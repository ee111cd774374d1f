/* Pipelines in C: transforms and the caller's functions on several arrays of one grid, planned as a whole. */
#pragma once

#include <bigfft/bigfft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A field or a spectrum. It may be used any number of times, and goes with its pipeline. */
typedef struct bigfft_pipeline_array bigfft_pipeline_array;

typedef struct bigfft_tile {
  void* data; /* The element at the start of the box; device memory on the GPU. */
  bigfft_array array;
} bigfft_tile;

/* One tile of each of a map's arrays, all on the same box. On the GPU, work is queued on `stream`. */
typedef struct bigfft_tiles {
  int input_count;
  const bigfft_tile* inputs;
  int output_count;
  const bigfft_tile* outputs;
  void* stream;
} bigfft_tiles;

/* The arrays, in and out, are all fields or all spectra. */
typedef struct bigfft_map {
  /* Fills the outputs and leaves the inputs alone; anything but 0 cancels. It sees each element once in an
   * execution. The library's threads call it, on the CPU several at once. */
  int (*function)(const bigfft_tiles* tiles, void* user);
  void* user;
  int input_count;
  bigfft_pipeline_array* const* inputs;
  int output_count; /* 0 for a function that only looks. */
  int whole_axis_count;
  const int* whole_axes; /* No tile is cut along these. It may be along any other. */
  const char* name;      /* For reports and errors. */
} bigfft_map;

/* The field's strides are the default for each input and output that is a field. */
BIGFFT_API bigfft_status bigfft_pipeline_create(const bigfft_field* field, bigfft_pipeline** pipeline);
/* A plan keeps the steps that the pipeline had, and may outlive it. */
BIGFFT_API void bigfft_pipeline_destroy(bigfft_pipeline* pipeline);

/* The next argument of an execution: a field, or its spectrum. */
BIGFFT_API bigfft_status bigfft_pipeline_input(bigfft_pipeline* pipeline, bool spectrum,
                                               const int64_t* strides, bigfft_pipeline_array** array);
BIGFFT_API bigfft_status bigfft_pipeline_forward(bigfft_pipeline* pipeline,
                                                 const bigfft_pipeline_array* field,
                                                 bigfft_pipeline_array** spectrum);
/* Divides by the number of points. */
BIGFFT_API bigfft_status bigfft_pipeline_inverse(bigfft_pipeline* pipeline,
                                                 const bigfft_pipeline_array* spectrum,
                                                 bigfft_pipeline_array** field);
/* `outputs` has room for the map's `output_count`. */
BIGFFT_API bigfft_status bigfft_pipeline_map(bigfft_pipeline* pipeline, const bigfft_map* map,
                                             bigfft_pipeline_array** outputs);
/* The next result of an execution. */
BIGFFT_API bigfft_status bigfft_pipeline_output(bigfft_pipeline* pipeline, const bigfft_pipeline_array* array,
                                                const int64_t* strides);

/* Shorthands for a task with a pipeline, for bigfft_execute_arrays and for bigfft_enqueue_arrays. */
BIGFFT_API bigfft_status bigfft_plan_pipeline(bigfft_context* context, const bigfft_pipeline* pipeline,
                                              bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_estimate_pipeline(const bigfft_options* options,
                                                  const bigfft_pipeline* pipeline, bigfft_report* report);
BIGFFT_API bigfft_status bigfft_execute_pipeline(const bigfft_plan* plan, int input_count,
                                                 const void* const* inputs, int output_count,
                                                 void* const* outputs, const bigfft_monitor* monitor,
                                                 bigfft_report* report);
BIGFFT_API bigfft_status bigfft_enqueue_pipeline(const bigfft_plan* plan, int input_count,
                                                 const void* const* inputs, int output_count,
                                                 void* const* outputs, void* stream);

#ifdef __cplusplus
}
#endif
