#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Several renames that happen together or not at all. A journal beside each output lists them meanwhile, so
// that after a kill the next run on any of those outputs can undo them.
namespace bigfft::detail {

/// Puts a finished file or folder in place.
struct Move {
  std::filesystem::path output{};
  std::string suffix{};           ///< Added to the output's name, it names the finished copy.
  std::filesystem::path inner{};  ///< The part of that copy that moves into the output. Empty for all.
  std::string identity{};         ///< Of what moves. `move_together` fills it in.

  std::filesystem::path from() const;
  std::filesystem::path to() const;
};

/// Throws IoError, and then has moved nothing. The caller holds the outputs' locks.
void move_together(std::vector<Move> moves);

/// Undoes the moves that a killed run left half done at this output, whose lock the caller holds.
void settle_moves(const std::filesystem::path& output);

}  // namespace bigfft::detail
