#pragma once

#include <bigfft/files.hpp>

namespace bigfft::command {

/// An exit status, and why if it is not 0.
struct Outcome {
  int status = 0;
  std::string message{};
};

/// The tasks of this job step if `srun` gave them no way to find each other, else 1.
long unrelated_copies();

/// The processes that a launcher started together, or this one alone. MPI runs only for several.
class Ranks {
 public:
  /// Throws InvalidArgument if there are several and MPI cannot join them.
  Ranks();
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  int rank() const { return rank_; }

  // All ranks must make these calls together.
  std::string broadcast(std::string text, int from) const;
  /// The outcome with the highest status.
  Outcome worst(const Outcome& own) const;
  FileResult run(const FileJob& job, const FileOperation& operation, const Options& options,
                 const Monitor& monitor = {}) const;

 private:
  bool uses_mpi_ = false;
  int rank_ = 0;
};

}  // namespace bigfft::command
