#include "files/checkpoint.hpp"

#include <fmt/format.h>

#include <array>
#include <iomanip>
#include <sstream>

#include <bigfft/errors.hpp>

#include "support/numbers.hpp"

namespace bigfft::detail {
namespace {

constexpr std::string_view magic = "bigfft-checkpoint";
constexpr int format_version = 1;
constexpr Index header_bytes = 12 * KiB;
/// Ranks on different nodes never write to the same page.
constexpr Index count_pitch = 4 * KiB;

/// A rank writes two records in turn, so a write that is cut short spoils only the newer count.
struct Record {
  Index tiles = 0;
  Index complement = 0;
  Index count() const { return tiles == ~complement ? tiles : 0; }
};
using Records = std::array<Record, 2>;

Records read_records(const File& file, int rank) {
  Records records;
  file.read(header_bytes + rank * count_pitch, std::as_writable_bytes(std::span(records)));
  return records;
}

}  // namespace

std::string Checkpoint::text() const {
  std::ostringstream path;
  path << std::quoted(scratch.string());
  return fmt::format("{} {}\n{} {} {}\n{} {} {} {}\n{} {}\nend\n", magic, format_version, run, request,
                     schedule, ranks, threads, device_memory, host_memory, output_offset, path.str());
}

std::optional<Checkpoint> Checkpoint::parse(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  std::string word;
  int version = 0;
  if (!(stream >> word >> version) || word != magic) return std::nullopt;
  if (version != format_version) {
    throw InvalidArgument(fmt::format("the checkpoint has format {}, and this bigfft reads format {}",
                                      version, format_version));
  }
  Checkpoint found;
  stream >> found.run >> found.request >> found.schedule >> found.ranks >> found.threads >>
      found.device_memory >> found.host_memory >> found.output_offset >> found.scratch >> word;
  // A stale scratch file is deleted, so a damaged checkpoint must not be able to name any other file.
  const bool ours = found.scratch.empty() || found.scratch.filename() == scratch_name(found.run);
  if (!stream || word != "end" || !ours || found.ranks < 1) return std::nullopt;
  return found;
}

std::string Checkpoint::read_text(const File& file) {
  std::string text(std::min(header_bytes, file.size()), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text.substr(0, text.find('\0'));
}

Index Checkpoint::file_bytes() const { return header_bytes + ranks * count_pitch; }

Index Checkpoint::read_count(const File& file, int rank) {
  const Records records = read_records(file, rank);
  return std::max(records[0].count(), records[1].count());
}

void Checkpoint::write_count(const File& file, int rank, Index tiles) {
  const Records records = read_records(file, rank);
  const Index older = records[0].count() <= records[1].count() ? 0 : 1;
  const Record record{tiles, ~tiles};
  file.write(header_bytes + rank * count_pitch + older * Index{sizeof record},
             std::as_bytes(std::span(&record, 1)));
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
