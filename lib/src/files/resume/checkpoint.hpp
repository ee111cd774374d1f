#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stores/file.hpp"

namespace bigfft::detail {

/// What a run writes about itself before it starts. In the checkpoint file this header is followed by a
/// page for each rank, which holds the count of its finished tiles, and then by the run's state.
struct Checkpoint {
  static constexpr int format_version = 4;

  std::uint64_t run = 0;  ///< Random.
  std::uint64_t request = 0;
  std::uint64_t schedule = 0;
  int ranks = 1;
  /// Defaults vary with the machine's load, so a resumed run takes these in their place.
  int threads = 0;
  Index device_memory = 0;
  Index host_memory = 0;
  bool wants_resume = false;  ///< As the planner was told, which a resumed run must tell it again.
  Index scratch_bytes = 0;
  std::filesystem::path scratch{};  ///< Empty if there is none.
  Index page_bytes = 4096;
  Index state_size = 0;          ///< In doubles.
  std::vector<Index> offsets{};  ///< Of each output's values, in its partial file.
  /// Which of the two states this process wrote last. It is not stored.
  std::optional<int> written_slot{};

  std::string text() const;
  /// Nothing for what a crash or another program left, or for another format.
  static std::optional<Checkpoint> parse(const std::string& text);
  static std::string read_text(const File& file);
  /// Whether the file may record any finished tile. One that cannot be read may.
  static bool may_hold_progress(const File& file);
  /// Empties the file, and removes its run's scratch file, which is where it says or in `scratch_folder`.
  static void discard(const File& file, const std::filesystem::path& scratch_folder);

  /// The size of the file, with every count and the state.
  Index file_bytes() const;
  Index read_count(const File& file, int rank) const;
  void write_count(const File& file, int rank, Index tiles) const;
  /// The bytes of the latest whole one, if there is any.
  std::string read_state(const File& file) const;
  void write_state(const File& file, std::span<const double> state);

  static std::filesystem::path scratch_name(std::uint64_t run);

 private:
  Index count_offset(int rank) const;
  /// Two states are written in turn, as counts are. Each starts with its seal.
  Index state_offset(int slot) const;
  /// Empty unless the slot holds a whole state of this run.
  std::string read_state(const File& file, int slot) const;
  int latest_slot(const File& file) const;
};

/// The same in every build and on every machine.
std::uint64_t stable_hash(std::string_view text);

}  // namespace bigfft::detail
