#include "files/resume/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "support/numbers.hpp"

namespace bigfft::detail {
namespace {

constexpr std::string_view magic = "bigfft-checkpoint";
constexpr Index least_header_bytes = 12 * KiB;
constexpr Index most_header_bytes = MiB;

/// A rank writes two records in turn, so a write that is cut short spoils only the newer count. The
/// seal also tells apart what a stray rank of an earlier run writes.
struct Record {
  Index tiles = 0;
  std::uint64_t seal = 0;
  static Record of(Index tiles, std::uint64_t run) {
    return {tiles, static_cast<std::uint64_t>(tiles) ^ run};
  }
  Index count(std::uint64_t run) const { return seal == of(tiles, run).seal ? tiles : 0; }
};
using Records = std::array<Record, 2>;

Records read_records(const File& file, Index offset) {
  Records records;
  file.read(offset, std::as_writable_bytes(std::span(records)));
  return records;
}

/// Every format starts with these.
struct FirstWords {
  int version = 0;
  std::uint64_t run = 0;
};

FirstWords read_first_words(std::istream& stream) {
  stream.imbue(std::locale::classic());
  std::string word;
  FirstWords opening;
  return stream >> word >> opening.version >> opening.run && word == magic ? opening : FirstWords();
}

}  // namespace

std::string Checkpoint::text() const {
  std::ostringstream path;
  path << std::quoted(scratch.string());
  return fmt::format("{} {}\n{} {} {}\n{} {} {} {} {:d}\n{} {} {} {}\n{} {}\nend\n", magic, format_version,
                     run, request, schedule, ranks, threads, device_memory, host_memory, wants_resume,
                     page_bytes, state_size, scratch_bytes, path.str(), offsets.size(),
                     fmt::join(offsets, " "));
}

std::optional<Checkpoint> Checkpoint::parse(const std::string& text) {
  std::istringstream stream(text);
  const FirstWords opening = read_first_words(stream);
  if (opening.version != format_version) return std::nullopt;
  Checkpoint found{.run = opening.run};
  std::size_t outputs = 0;
  stream >> found.request >> found.schedule >> found.ranks >> found.threads >> found.device_memory >>
      found.host_memory >> found.wants_resume >> found.page_bytes >> found.state_size >>
      found.scratch_bytes >> found.scratch >> outputs;
  while (stream && found.offsets.size() < outputs) stream >> found.offsets.emplace_back();
  std::string word;
  // A stale scratch file is deleted, so a damaged checkpoint must not be able to name any other file.
  const bool ours = found.scratch.empty() || found.scratch.filename() == scratch_name(found.run);
  const bool has_pages = found.ranks >= 1 && found.page_bytes >= 4 * KiB && found.page_bytes <= MiB &&
                         found.state_size >= 0 && found.state_size <= GiB;
  if (!(stream >> word) || word != "end" || !ours || !has_pages) return std::nullopt;
  return found;
}

std::string Checkpoint::read_text(const File& file) {
  std::string text;
  const Index end = std::min(most_header_bytes, file.size());
  for (Index at = 0; at < end && text.find('\0') == std::string::npos; at += least_header_bytes) {
    text.resize(std::min(end, at + least_header_bytes));
    file.read(at, std::as_writable_bytes(std::span(text).subspan(at)));
  }
  return text.substr(0, text.find('\0'));
}

bool Checkpoint::may_hold_progress(const File& file) {
  if (file.size() == 0) return false;
  const std::optional<Checkpoint> found = parse(read_text(file));
  if (!found || file.size() != found->file_bytes()) return true;
  for (int rank = 0; rank < found->ranks; ++rank) {
    if (found->read_count(file, rank) > 0) return true;
  }
  return false;
}

void Checkpoint::discard(const File& file, const std::filesystem::path& scratch_folder) {
  if (file.size() == 0) return;
  std::istringstream stream(read_text(file));
  const std::optional<Checkpoint> earlier = parse(stream.str());
  std::error_code ignored;
  std::filesystem::remove(
      earlier ? earlier->scratch : scratch_folder / scratch_name(read_first_words(stream).run), ignored);
  file.truncate(0);
  file.sync();
}

// Ranks on different nodes never write to the same page.
Index Checkpoint::count_offset(int rank) const {
  return round_up(std::max(least_header_bytes, std::ssize(text()) + 1), page_bytes) + rank * page_bytes;
}

Index Checkpoint::state_offset(int slot) const {
  const Index bytes = state_size > 0 ? (1 + state_size) * Index{sizeof(double)} : 0;
  return count_offset(ranks) + slot * round_up(bytes, page_bytes);
}

Index Checkpoint::file_bytes() const { return state_offset(2); }

Index Checkpoint::read_count(const File& file, int rank) const {
  const Records records = read_records(file, count_offset(rank));
  return std::max(records[0].count(run), records[1].count(run));
}

void Checkpoint::write_count(const File& file, int rank, Index tiles) const {
  const Records records = read_records(file, count_offset(rank));
  const Index older = records[0].count(run) <= records[1].count(run) ? 0 : 1;
  const Record record = Record::of(tiles, run);
  file.write(count_offset(rank) + older * Index{sizeof record}, std::as_bytes(std::span(&record, 1)));
  file.sync();
}

std::string Checkpoint::read_state(const File& file, int slot) const {
  if (state_size == 0) return {};
  std::uint64_t seal = 0;
  std::string bytes(state_size * sizeof(double), '\0');
  file.read(state_offset(slot), std::as_writable_bytes(std::span(&seal, 1)));
  file.read(state_offset(slot) + Index{sizeof seal}, std::as_writable_bytes(std::span(bytes)));
  return seal == (stable_hash(bytes) ^ run) ? bytes : std::string();
}

int Checkpoint::latest_slot(const File& file) const {
  const auto first_number = [&](int slot) {
    double number = 0;
    read_state(file, slot).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  };
  return first_number(0) > first_number(1) ? 0 : 1;
}

std::string Checkpoint::read_state(const File& file) const { return read_state(file, latest_slot(file)); }

void Checkpoint::write_state(const File& file, std::span<const double> state) {
  const std::string_view bytes(reinterpret_cast<const char*>(state.data()), state.size_bytes());
  const std::uint64_t seal = stable_hash(bytes) ^ run;
  const int slot = 1 - (written_slot ? *written_slot : latest_slot(file));
  const Index offset = state_offset(slot);
  file.write(offset, std::as_bytes(std::span(&seal, 1)));
  file.write(offset + Index{sizeof seal}, std::as_bytes(state));
  file.sync();
  written_slot = slot;
}

std::filesystem::path Checkpoint::scratch_name(std::uint64_t run) {
  return fmt::format("{:016x}.bigfft-scratch", run);
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace bigfft::detail
