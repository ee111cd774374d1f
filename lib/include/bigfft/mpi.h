/* The C interface of bigfft::mpi. Every call that takes a communicator is collective, as is executing the
 * plans made here, and a failure on one rank is returned on all. Plans are run and destroyed as in bigfft.h.
 */
#pragma once

#include <mpi.h>

#include <bigfft/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The part of the global arrays that this rank holds, in host or device memory. Zeroed or NULL, it means
 * slabs along the first axis. bigfft_plan_input and bigfft_plan_output give the boxes that a plan uses. */
typedef struct bigfft_mpi_layout {
  const bigfft_box* input;
  const bigfft_box* output;
  bool transposed; /* A spectrum's default is slabs along the second axis, which saves an exchange. */
} bigfft_mpi_layout;

/* The share of `rank` when a shape of `dimensions` lengths is cut along `axis` as evenly as it can be. */
BIGFFT_API bigfft_status bigfft_mpi_slab(int dimensions, const int64_t* shape, int rank, int ranks, int axis,
                                         bigfft_box* box);

/* The share of `rank` in pencils that are whole along `axis`. The first other axis is cut into `rows`, and
 * the second into `ranks / rows`, along which ranks follow each other. With 0 rows the grid is the squarest.
 */
BIGFFT_API bigfft_status bigfft_mpi_pencil(int dimensions, const int64_t* shape, int rank, int ranks,
                                           int axis, int rows, bigfft_box* box);

/* A context whose defaults are this rank's part of the node's GPUs, cores and memory. */
BIGFFT_API bigfft_status bigfft_mpi_context_create(MPI_Comm communicator, const bigfft_options* options,
                                                   bigfft_context** context);

/* The field is the global array, but strides and padded rows are those of this rank's own parts. Every rank
 * gives a whole kernel, and gets all the results. */
BIGFFT_API bigfft_status bigfft_mpi_plan_task(bigfft_context* context, MPI_Comm communicator,
                                              const bigfft_task* task, const bigfft_mpi_layout* layout,
                                              bigfft_plan** plan);
/* What that plan would need on the rank that needs the most, in a context made from these options. */
BIGFFT_API bigfft_status bigfft_mpi_estimate_task(const bigfft_options* options, MPI_Comm communicator,
                                                  const bigfft_task* task, const bigfft_mpi_layout* layout,
                                                  bigfft_report* report);

/* The part that this rank holds of every field of a pipeline, and of every spectrum. Defaults are as above.
 */
typedef struct bigfft_mpi_pipeline_layout {
  const bigfft_box* field;
  const bigfft_box* spectrum;
  bool transposed;
} bigfft_mpi_pipeline_layout;

/* A map's function gets global boxes, and any rank may get any box. */
BIGFFT_API bigfft_status bigfft_mpi_plan_pipeline(bigfft_context* context, MPI_Comm communicator,
                                                  const bigfft_pipeline* pipeline,
                                                  const bigfft_mpi_pipeline_layout* layout,
                                                  bigfft_plan** plan);

/* Shorthands, as in bigfft.h. */
BIGFFT_API bigfft_status bigfft_mpi_plan_transform(bigfft_context* context, MPI_Comm communicator,
                                                   const bigfft_field* field,
                                                   const bigfft_transform* transform,
                                                   const bigfft_mpi_layout* layout, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_mpi_plan_operation(bigfft_context* context, MPI_Comm communicator,
                                                   const bigfft_field* field,
                                                   const bigfft_operation* operation,
                                                   const bigfft_mpi_layout* layout, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_mpi_plan_spectrum(bigfft_context* context, MPI_Comm communicator,
                                                  const bigfft_field* field, int64_t bins,
                                                  const bigfft_mpi_layout* layout, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_mpi_plan_shells(bigfft_context* context, MPI_Comm communicator,
                                                const bigfft_field* field, const bigfft_shells* shells,
                                                const bigfft_mpi_layout* layout, bigfft_plan** plan);
BIGFFT_API bigfft_status bigfft_mpi_plan_correlation(bigfft_context* context, MPI_Comm communicator,
                                                     const bigfft_field* field, bool phase,
                                                     const bigfft_mpi_layout* layout, bigfft_plan** plan);

#ifdef __cplusplus
}
#endif
