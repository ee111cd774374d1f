#include "ranks.hpp"

#include <fmt/format.h>

#include <cstdlib>

#ifdef BIGFFT_WITH_MPI
#include <bigfft/mpi_files.hpp>
#endif

namespace bigfft::command {
namespace {

/// How many ranks the launcher started: 1 with no launcher, and 0 if it does not say. A batch job's own
/// variables do not count, as its script may well run one process.
long launched_ranks() {
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (count == nullptr) {
    if (std::getenv("PMIX_RANK") == nullptr && std::getenv("PMI_RANK") == nullptr) return 1;
    count = std::getenv("PMI_SIZE");
  }
  if (count == nullptr) count = std::getenv("SLURM_STEP_NUM_TASKS");
  return count == nullptr ? 0 : std::strtol(count, nullptr, 10);
}

}  // namespace

#ifdef BIGFFT_WITH_MPI

Ranks::Ranks() {
  const long launched = launched_ranks();
  if (launched == 1) return;
  int provided = 0;
  int joined = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &joined);
  uses_mpi_ = true;
  if (joined >= launched) return;
  MPI_Finalize();
  throw InvalidArgument(
      fmt::format("the launcher started {} ranks, but MPI joined {}; use the launcher of the MPI that bigfft "
                  "was built with",
                  launched, joined));
}

Ranks::~Ranks() {
  if (uses_mpi_) MPI_Finalize();
}

std::string Ranks::broadcast(std::string text, int from) const {
  if (!uses_mpi_) return text;
  int size = static_cast<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, from, MPI_COMM_WORLD);
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, from, MPI_COMM_WORLD);
  return text;
}

Outcome Ranks::worst(const Outcome& own) const {
  if (!uses_mpi_) return own;
  struct {
    int status;
    int rank;
  } highest{own.status, rank_};
  MPI_Allreduce(MPI_IN_PLACE, &highest, 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD);
  const std::string origin = highest.rank == 0 ? "" : fmt::format("rank {}: ", highest.rank);
  return {highest.status, origin + broadcast(own.message, highest.rank)};
}

FileResult Ranks::run(const FileJob& job, const FileOperation& operation, const Options& options,
                      const Monitor& monitor) const {
  if (uses_mpi_) return mpi::run(MPI_COMM_WORLD, job, operation, options, monitor);
  return bigfft::run(job, operation, options, monitor);
}

#else

Ranks::Ranks() : uses_mpi_(launched_ranks() != 1) {
  if (uses_mpi_) throw InvalidArgument("this bigfft was built without MPI; run it without a launcher");
}

Ranks::~Ranks() = default;

std::string Ranks::broadcast(std::string text, int /*from*/) const { return text; }

Outcome Ranks::worst(const Outcome& own) const { return own; }

FileResult Ranks::run(const FileJob& job, const FileOperation& operation, const Options& options,
                      const Monitor& monitor) const {
  return bigfft::run(job, operation, options, monitor);
}

#endif

}  // namespace bigfft::command
