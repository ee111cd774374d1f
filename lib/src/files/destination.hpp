#pragma once

#include <optional>

#include "files/output_lock.hpp"

namespace bigfft::detail {

std::filesystem::path folder_of(const std::filesystem::path& file);

/// The file that a write to `path` reaches. It need not exist. Throws InvalidArgument for a loop of links.
std::filesystem::path link_target(std::filesystem::path path);

/// Throws InvalidArgument unless a job may write `path`: its folder exists, it is none of `inputs` under
/// any name, it is not named like a run's own files, and it is absent or, with `force`, a regular file. An
/// output that is a folder may also replace a Zarr store.
void check_destination(const std::filesystem::path& path, bool force, const std::vector<std::string>& inputs,
                       bool is_folder = false);
/// Refuses a picture that is the output, or lies in a folder that the output replaces.
void check_is_apart(const std::filesystem::path& picture, const std::filesystem::path& output);

/// The sole right to make one output file. It is written under another name and appears whole or not at all.
/// Anyone may delete its files and another run may take their names, so it knows them by their inodes.
class Destination {
 public:
  /// Throws InvalidArgument if another run is writing the same output. Links are followed.
  Destination(const std::filesystem::path& output, bool force);
  /// Removes what is left, unless `keep` was called.
  ~Destination();

  static std::filesystem::path partial_path(const std::filesystem::path& output);
  /// Holds an output that is a folder or repacked. Each run has its own in there, so one that has lost its
  /// files cannot write among another's.
  static std::filesystem::path folder_path(const std::filesystem::path& output, std::uint64_t run);
  static std::filesystem::path checkpoint_path(const std::filesystem::path& output);

  const std::filesystem::path& output() const { return output_; }
  const File& checkpoint() const { return lock_.checkpoint(); }
  /// Whether another run has inherited the files, as it can where locks do not reach it.
  bool taken_over() const { return !lock_.is_held() && checkpoint().has_its_name(); }
  /// Throws IoError if the files have been deleted, replaced or taken over.
  void require_own_files() const;

  /// Makes an empty partial file, in place of any that an earlier run left.
  const File& create_partial();
  /// Makes the folder of `run` the output, in place of the partial file. Creates it if it is not there.
  const std::filesystem::path& use_folder(std::uint64_t run);
  /// Makes an empty file in the folder of `run` the output, in place of the partial file.
  const File& create_repacked(std::uint64_t run);
  /// Makes the partial file from what `produce` appends.
  using Append = std::function<void(std::string_view)>;
  void write(const std::function<void(const Append&)>& produce);

  /// Whether the partial file and the checkpoint stay for a later run, unless this one commits.
  void keep(bool kept) { kept_ = kept; }
  /// Syncs the partial file and gives it the output's name. `done` runs next, before the checkpoint goes.
  void commit(const std::function<void()>& done = [] {});

 private:
  [[noreturn]] void fail_as_lost() const;
  void make_folder(std::uint64_t run);
  void commit_file(const File& file);
  void commit_folder();
  void remove_folder() const;

  std::filesystem::path output_;
  bool force_;
  OutputLock lock_;
  std::optional<File> partial_;
  std::optional<File> repacked_;
  std::filesystem::path folder_;
  bool kept_ = false;
};

}  // namespace bigfft::detail
