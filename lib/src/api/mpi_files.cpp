#include <bigfft/mpi_files.hpp>

#include "api/file_result.hpp"
#include "files/run.hpp"
#include "mpi/mpi_team.hpp"

namespace bigfft::mpi {

FileResult run(MPI_Comm communicator, const FileJob& job, const FileOperation& operation,
               const Options& options, const Monitor& monitor) {
  detail::MpiTeam team(communicator);
  return detail::with_results_as_structs(detail::run_on_files(team, job, operation, options, monitor),
                                         operation);
}

}  // namespace bigfft::mpi
