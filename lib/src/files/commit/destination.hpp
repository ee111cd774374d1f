#pragma once

#include <optional>

#include "files/commit/journal.hpp"
#include "files/commit/output_lock.hpp"
#include "files/commit/targets.hpp"

namespace bigfft::detail {

/// The sole right to make one target, which is written under other names until it is whole. Anyone may delete
/// those files and another run may take their names, so it knows them by their inodes.
class Destination {
 public:
  /// Settles a commit that a killed run left. Throws InvalidArgument if another run is writing the target.
  Destination(Target target, const OnMessage& on_message);
  /// Removes the run's files, unless they are kept. An earlier run's are kept until `keep` says otherwise.
  ~Destination();

  const Target& target() const { return target_; }
  const OutputLock& lock() const { return lock_; }
  const File& checkpoint() const { return lock_.checkpoint(); }
  /// 0 if there is no partial file that can be written.
  Index partial_bytes() const { return partial_ ? partial_->size() : 0; }
  /// Whether another run has inherited the files, as it can where locks do not reach it.
  bool taken_over() const { return !lock_.is_held() && checkpoint().has_its_name(); }
  /// Throws IoError if the files have been deleted, replaced or taken over.
  void require_own_files() const;

  /// Makes an empty partial file, in place of whatever an earlier run left.
  const File& create_partial();
  /// Makes the folder of `run` the output, in place of the partial file. Creates it if it is not there.
  const std::filesystem::path& use_folder(std::uint64_t run);
  /// Makes an empty file in the folder of `run` the output, in place of the partial file.
  const File& create_repacked(std::uint64_t run);

  /// Whether the files stay for a later run.
  void keep(bool kept) { kept_ = kept; }
  void sync() const;
  /// Ends the writing of the finished file. After a failure, what it holds cannot be trusted.
  void close();
  /// Checks the target again, and returns the moves that would put it in place.
  std::vector<Move> prepare_moves(bool force);
  /// After moves that failed: lets a later run write the partial file, whatever permissions it was given.
  void allow_writing() const;

 private:
  void make_run_folder(std::uint64_t run);

  Target target_;
  OutputLock lock_;
  std::optional<File> partial_;
  std::optional<File> repacked_;
  std::filesystem::path folder_;
  bool kept_ = false;
};

}  // namespace bigfft::detail
