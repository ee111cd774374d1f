#include "files/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include <bigfft/errors.hpp>

#include "support/numbers.hpp"

namespace bigfft::detail {
namespace {

constexpr std::string_view magic = "bigfft-checkpoint";
constexpr Index header_bytes = 12 * KiB;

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

}  // namespace

std::string Checkpoint::text() const {
  std::ostringstream path;
  path << std::quoted(scratch.string());
  return fmt::format("{} {}\n{} {} {}\n{} {} {} {}\n{} {} {} {}\nend\n{}\n", magic, format_version, run,
                     request, schedule, ranks, threads, device_memory, host_memory, output_offset,
                     partial_bytes, scratch_bytes, path.str(), page_bytes);
}

std::optional<Checkpoint> Checkpoint::parse(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  std::string word;
  int version = 0;
  if (!(stream >> word >> version) || word != magic) return std::nullopt;
  if (version < 1 || version > format_version) {
    throw InvalidArgument(fmt::format("the checkpoint has format {}, and this bigfft reads format {}",
                                      version, format_version));
  }
  Checkpoint found{.version = version};
  stream >> found.run >> found.request >> found.schedule >> found.ranks >> found.threads >>
      found.device_memory >> found.host_memory >> found.output_offset >> found.partial_bytes >>
      found.scratch_bytes >> found.scratch >> word;
  // A stale scratch file is deleted, so a damaged checkpoint must not be able to name any other file.
  const bool ours = found.scratch.empty() || found.scratch.filename() == scratch_name(found.run);
  if (!stream || word != "end" || !ours || found.ranks < 1) return std::nullopt;
  if (Index page = 0; stream >> page) found.page_bytes = std::clamp(page, 4 * KiB, MiB);
  return found;
}

std::string Checkpoint::read_text(const File& file) {
  std::string text(std::min(header_bytes, file.size()), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text.substr(0, text.find('\0'));
}

void Checkpoint::discard(const File& file) {
  std::error_code ignored;
  try {
    if (const auto earlier = parse(read_text(file))) std::filesystem::remove(earlier->scratch, ignored);
  } catch (const InvalidArgument&) {
    // A later format cannot be read, but it can be replaced.
  }
  file.truncate(0);
  file.sync();
}

// Ranks on different nodes never write to the same page.
Index Checkpoint::count_offset(int rank) const {
  return round_up(header_bytes, page_bytes) + rank * page_bytes;
}

Index Checkpoint::file_bytes() const { return count_offset(ranks); }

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

std::filesystem::path Checkpoint::scratch_name(std::uint64_t run) {
  return fmt::format("{:016x}.bigfft-scratch", run);
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace bigfft::detail
