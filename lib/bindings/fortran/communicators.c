/* The MPI calls, for Fortran's handle of a communicator. */
#include <bigfft/mpi.h>

/* MPI aborts on a handle that it cannot convert; the library refuses MPI_COMM_NULL in words. */
static MPI_Comm from(MPI_Fint handle) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  MPI_Comm communicator = started && !ended ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
  return communicator ? communicator : MPI_COMM_NULL;
}

bigfft_status bigfft_fortran_mpi_context_create(MPI_Fint communicator, const bigfft_options* options,
                                                bigfft_context** context) {
  return bigfft_mpi_context_create(from(communicator), options, context);
}

bigfft_status bigfft_fortran_mpi_plan_transform(bigfft_context* context, MPI_Fint communicator,
                                                const bigfft_field* field, const bigfft_transform* transform,
                                                const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return bigfft_mpi_plan_transform(context, from(communicator), field, transform, layout, plan);
}

bigfft_status bigfft_fortran_mpi_plan_operation(bigfft_context* context, MPI_Fint communicator,
                                                const bigfft_field* field, const bigfft_operation* operation,
                                                const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return bigfft_mpi_plan_operation(context, from(communicator), field, operation, layout, plan);
}

bigfft_status bigfft_fortran_mpi_plan_shells(bigfft_context* context, MPI_Fint communicator,
                                             const bigfft_field* field, const bigfft_shells* shells,
                                             const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return bigfft_mpi_plan_shells(context, from(communicator), field, shells, layout, plan);
}

bigfft_status bigfft_fortran_mpi_plan_correlation(bigfft_context* context, MPI_Fint communicator,
                                                  const bigfft_field* field, bool phase,
                                                  const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return bigfft_mpi_plan_correlation(context, from(communicator), field, phase, layout, plan);
}

bigfft_status bigfft_fortran_mpi_plan_pipeline(bigfft_context* context, MPI_Fint communicator,
                                               const bigfft_pipeline* pipeline,
                                               const bigfft_mpi_pipeline_layout* layout, bigfft_plan** plan) {
  return bigfft_mpi_plan_pipeline(context, from(communicator), pipeline, layout, plan);
}
