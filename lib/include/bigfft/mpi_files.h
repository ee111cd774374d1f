#pragma once

#include <bigfft/files.h>
#include <bigfft/mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* bigfft_run_task and bigfft_run over all ranks, each reading and writing its own part of the same files.
 * Only rank 0 gets messages. */
BIGFFT_API bigfft_status bigfft_mpi_run_task(MPI_Comm communicator, const bigfft_task* task,
                                             const bigfft_monitor* monitor, bigfft_report* report,
                                             bigfft_result** results);
BIGFFT_API bigfft_status bigfft_mpi_run(MPI_Comm communicator, const bigfft_options* options,
                                        const bigfft_file_job* job, const bigfft_file_operation* operation,
                                        const bigfft_monitor* monitor, bigfft_report* report);

#ifdef __cplusplus
}
#endif
