#include "files/commit/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>

#include <bigfft/errors.hpp>

#include "files/commit/paths.hpp"
#include "stores/file.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;
using Moves = std::vector<Move>;

/// Where the old output waits, on a file system that cannot swap two names.
fs::path aside_of(const Move& move) { return move.from() += ".bigfft-old"; }

void rename_for(const Move& move, const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw IoError(fmt::format("cannot give {} its name: {}", move.to().string(), error.message()));
}

bool swap_names(const Move& move) {
  return ::renameat2(AT_FDCWD, move.from().c_str(), AT_FDCWD, move.to().c_str(), RENAME_EXCHANGE) == 0;
}

/// The old output is kept until the last move, which need not be undone. A folder cannot be renamed over.
void make_move(const Move& move, bool is_last) {
  const bool keeps_old = is_taken(move.to()) && (!is_last || fs::is_directory(move.from()));
  if (keeps_old && swap_names(move)) return;
  if (keeps_old) rename_for(move, move.to(), aside_of(move));
  rename_for(move, move.from(), move.to());
}

void restore_aside(const Move& move) {
  if (!is_taken(move.to()) && is_taken(aside_of(move))) rename_for(move, aside_of(move), move.to());
}

void undo_move(const Move& move) {
  if (identity_of(move.to()) == move.identity) {
    if (!is_taken(move.from())) {
      rename_for(move, move.to(), move.from());
    } else if (!swap_names(move)) {
      rename_for(move, move.from(), aside_of(move));
      rename_for(move, move.to(), move.from());
    }
  }
  restore_aside(move);
  if (identity_of(move.from()) == move.identity) return;
  // The new output was deleted by hand. What lies in its old place is the old one, and must not be resumed.
  if (!is_taken(move.to()) && is_taken(move.from())) rename_for(move, move.from(), move.to());
  std::error_code ignored;
  fs::remove(partial_path(move.output), ignored);
}

void sync_folders(const Moves& moves, bool of_journals) {
  std::set<fs::path> folders;
  for (const Move& move : moves) folders.insert(folder_of(of_journals ? move.output : move.to()));
  for (const fs::path& folder : folders) {
    try {
      File(folder, File::Mode::read).sync();
    } catch (const IoError&) {
      // Some file systems cannot sync a folder.
    }
  }
}

/// Paths are relative to the journal, so they hold where another host mounts the disk elsewhere.
void write_journal(const fs::path& output, const Moves& moves) {
  std::ostringstream text;
  for (const Move& move : moves) {
    text << resolved(move.output).lexically_relative(resolved(folder_of(output))) << ' '
         << std::quoted(move.suffix) << ' ' << move.inner << ' ' << move.identity << '\n';
  }
  const std::string whole = text.str() + "end\n";
  write_whole_file(journal_path(output), std::as_bytes(std::span(whole)));
}

/// Empty unless it is whole, and names nothing but outputs and their runs' own files.
Moves read_journal(const fs::path& output) {
  std::ifstream text(journal_path(output));
  const auto leads_out = [](const fs::path& path) {
    return path.is_absolute() || std::ranges::count(path, "..") > 0;
  };
  Moves moves;
  for (Move move; text >> move.output && move.output != "end"; moves.push_back(move)) {
    text >> std::quoted(move.suffix) >> move.inner >> move.identity;
    if (!move.suffix.starts_with(own_suffix) || leads_out(move.suffix) || leads_out(move.inner)) return {};
    move.output = (resolved(folder_of(output)) / move.output).lexically_normal();
  }
  return text && text.get() == '\n' ? moves : Moves();
}

std::set<fs::path> outputs_of(const Moves& moves) {
  std::set<fs::path> outputs;
  for (const Move& move : moves) outputs.insert(move.output);
  return outputs;
}

/// The last move decides. If it was made, the old outputs go; if not, they all come back.
void conclude(const Moves& moves, bool was_made) {
  std::error_code ignored;
  if (!was_made) std::for_each(moves.rbegin(), moves.rend(), undo_move);
  sync_folders(moves, false);
  for (const Move& move : was_made ? moves : Moves()) {
    // Without its partial file, no run resumes from the old output that a swap has left in the new one's
    // place.
    fs::remove(partial_path(move.output), ignored);
    fs::remove_all(aside_of(move), ignored);
    fs::remove_all(move.from(), ignored);
  }
  for (const fs::path& output : outputs_of(moves)) fs::remove(journal_path(output), ignored);
}

}  // namespace

fs::path Move::from() const {
  return inner.empty() ? fs::path(output) += suffix : (fs::path(output) += suffix) / inner;
}

fs::path Move::to() const { return inner.empty() ? output : output / inner; }

void move_together(Moves moves) {
  for (Move& move : moves) move.identity = identity_of(move.from());
  const bool is_one_rename =
      moves.size() == 1 && !(fs::is_directory(moves[0].from()) && is_taken(moves[0].to()));
  try {
    if (!is_one_rename) {
      for (const fs::path& output : outputs_of(moves)) write_journal(output, moves);
      sync_folders(moves, true);
    }
    for (const Move& move : moves) make_move(move, &move == &moves.back());
  } catch (const IoError&) {
    conclude(moves, false);
    throw;
  }
  conclude(moves, true);
}

void settle_moves(const fs::path& output) {
  if (!is_taken(journal_path(output))) return;
  const Moves moves = read_journal(output);
  // All journals are written before the first move, and none is removed before the outcome is settled.
  const auto has_the_same = [&](const fs::path& other) {
    return std::ranges::equal(read_journal(other), moves, {}, &Move::identity, &Move::identity);
  };
  if (!moves.empty() && std::ranges::all_of(outputs_of(moves), has_the_same))
    conclude(moves, identity_of(moves.back().to()) == moves.back().identity);
  for (const Move& move : moves) {
    if (move.output == resolved(output)) restore_aside(move);
  }
  std::error_code error;
  fs::remove(journal_path(output), error);
  if (error)
    throw IoError(fmt::format("cannot remove {}: {}", journal_path(output).string(), error.message()));
}

}  // namespace bigfft::detail
