#pragma once

#include "stores/file.hpp"

namespace bigfft::detail {

std::filesystem::path folder_of(const std::filesystem::path& file);

/// Throws InvalidArgument unless a job may write `path`: its folder exists, it is none of `inputs` under
/// any name, and it is either absent or, with `force`, a regular file.
void check_destination(const std::filesystem::path& path, bool force, const std::vector<std::string>& inputs);

/// Throws IoError, with the bytes needed, if `folder` lacks room or `largest_file` passes the size limit.
void check_room(const std::filesystem::path& folder, Index bytes, Index largest_file);

/// The sole right to make one output file. It is written under another name and appears whole or not at all.
class Destination {
 public:
  /// Throws InvalidArgument if another run is writing the same output.
  Destination(const std::filesystem::path& output, bool force);
  /// Removes what is left, unless `keep` was called.
  ~Destination();

  static std::filesystem::path partial_path(const std::filesystem::path& output);
  static std::filesystem::path checkpoint_path(const std::filesystem::path& output);

  /// The file to write. An earlier run may have left one.
  const std::filesystem::path& partial() const { return partial_; }
  /// Holds the lock; its contents are the checkpoint's.
  const File& checkpoint() const { return checkpoint_; }

  /// Whether the partial file and the checkpoint stay for a later run, unless this one commits.
  void keep(bool kept) { kept_ = kept; }
  /// Syncs the partial file and gives it the output's name. `done` runs next, before the checkpoint goes.
  void commit(const std::function<void()>& done = [] {});
  /// Makes the partial file from what `produce` appends.
  using Append = std::function<void(std::string_view)>;
  void write(const std::function<void(const Append&)>& produce) const;

 private:
  std::filesystem::path output_;
  std::filesystem::path partial_;
  bool force_;
  File checkpoint_;
  bool kept_ = false;
  bool committed_ = false;
};

}  // namespace bigfft::detail
