/* The MPI calls, for Fortran's handle of a communicator. */
#include <bigfft/mpi.h>
#ifdef BIGFFT_FILES
#include <bigfft/mpi_files.h>
#endif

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

bigfft_status bigfft_fortran_mpi_plan_task(bigfft_context* context, MPI_Fint communicator,
                                           const bigfft_task* task, const bigfft_mpi_layout* layout,
                                           bigfft_plan** plan) {
  return bigfft_mpi_plan_task(context, from(communicator), task, layout, plan);
}

bigfft_status bigfft_fortran_mpi_estimate_task(const bigfft_options* options, MPI_Fint communicator,
                                               const bigfft_task* task, const bigfft_mpi_layout* layout,
                                               bigfft_report* report) {
  return bigfft_mpi_estimate_task(options, from(communicator), task, layout, report);
}

bigfft_status bigfft_fortran_mpi_plan_pipeline(bigfft_context* context, MPI_Fint communicator,
                                               const bigfft_pipeline* pipeline,
                                               const bigfft_mpi_pipeline_layout* layout, bigfft_plan** plan) {
  return bigfft_mpi_plan_pipeline(context, from(communicator), pipeline, layout, plan);
}

#ifdef BIGFFT_FILES
bigfft_status bigfft_fortran_mpi_run_task(MPI_Fint communicator, const bigfft_task* task,
                                          const bigfft_monitor* monitor, bigfft_report* report,
                                          bigfft_result** results) {
  return bigfft_mpi_run_task(from(communicator), task, monitor, report, results);
}
#endif
