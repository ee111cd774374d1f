#include "ranks.hpp"

#include <fmt/format.h>

#include <cstdlib>

#ifdef BIGFFT_WITH_MPI
#include <bigfft/mpi_files.hpp>
#endif

namespace bigfft::command {
namespace {

/// The first of these variables that is set.
std::optional<long> first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return std::nullopt;
}

bool has_launcher() {
  return first_variable({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_PORT"}).has_value();
}

/// How many ranks the launcher is known to have started: 1 with no launcher, and 0 if it does not say. A
/// batch job's own variables do not count, as its script may well run one process.
long launched_ranks() {
  if (!has_launcher()) return 1;
  if (const auto count = first_variable({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}))
    return *count;
  const long rank = first_variable({"PMIX_RANK", "PMI_RANK", "PMI_ID"}).value_or(0);
  return rank > 0 ? rank + 1 : 0;
}

}  // namespace

long unrelated_copies() { return has_launcher() ? 1 : first_variable({"SLURM_STEP_NUM_TASKS"}).value_or(1); }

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
