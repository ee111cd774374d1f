#pragma once

#include "formats/output_array.hpp"

// Which files a run writes, and whether it may. Faults are InvalidArgument.
namespace bigfft::detail {

/// A file or a Zarr store that a run writes.
struct Target {
  std::filesystem::path given{};   ///< As the user named it.
  std::filesystem::path path{};    ///< With links followed.
  formats::OutputArrays arrays{};  ///< None in a side file.

  bool is_folder() const { return !arrays.empty() && arrays[0]->is_folder(); }
  bool is_repacked() const { return !arrays.empty() && arrays[0]->is_repacked(); }
  /// Whether its arrays go into a Zarr store that exists, where otherwise it is replaced whole.
  bool joins_store() const;
};

/// Gathers the arrays that name one file, and adds the side files. Refuses outputs that collide.
std::vector<Target> targets_of(const formats::OutputArrays& arrays,
                               const std::vector<std::filesystem::path>& side_files);

/// Refuses a target that is one of the files `inputs`, or whose writing would lose anything but what `force`
/// allows: the arrays of the same names or, if they have no chosen names, the whole file.
void check_target(const Target& target, bool force, const std::vector<std::string>& inputs);

}  // namespace bigfft::detail
