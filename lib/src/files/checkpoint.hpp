#pragma once

#include <optional>

#include "stores/file.hpp"

namespace bigfft::detail {

/// What a run writes about itself before it starts. In the checkpoint file this header is followed by a
/// page for each rank, which holds the count of its finished tiles.
struct Checkpoint {
  static constexpr int format_version = 2;

  std::uint64_t run = 0;  ///< Random.
  std::uint64_t request = 0;
  std::uint64_t schedule = 0;
  int ranks = 1;
  /// Defaults vary with the machine's load, so a resumed run takes these in their place.
  int threads = 0;
  Index device_memory = 0;
  Index host_memory = 0;
  Index output_offset = 0;
  Index partial_bytes = 0;  ///< 0 if the output is not an array.
  Index scratch_bytes = 0;
  std::filesystem::path scratch{};  ///< Empty if there is none.
  Index page_bytes = 4096;
  /// Format 1 counts the tiles of other schedules. It is read only to find the files to remove.
  int version = format_version;

  std::string text() const;
  /// Nothing for what a crash or another program left. Throws InvalidArgument for a later format.
  static std::optional<Checkpoint> parse(const std::string& text);
  static std::string read_text(const File& file);
  /// Removes the scratch file that the file names, and empties it.
  static void discard(const File& file);

  /// The size of the file, with every count.
  Index file_bytes() const;
  Index read_count(const File& file, int rank) const;
  void write_count(const File& file, int rank, Index tiles) const;

  static std::filesystem::path scratch_name(std::uint64_t run);

 private:
  Index count_offset(int rank) const;
};

/// The same in every build and on every machine.
std::uint64_t stable_hash(std::string_view text);

}  // namespace bigfft::detail
