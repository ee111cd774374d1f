#include <fmt/format.h>

#include <bigfft/bigfft.hpp>

#include "engines/gpus.hpp"
#include "geometry/box.hpp"
#include "geometry/fast_size.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

namespace bigfft {
namespace {

std::string ranks_text(const PassReport& pass) {
  std::string text = fmt::format("  {} busy rank{}", pass.busy_ranks, pass.busy_ranks == 1 ? "" : "s");
  if (!pass.grid.empty()) text += fmt::format(" in a grid of {}", detail::shape_text(pass.grid));
  if (pass.messages == 0) return text + '\n';
  return text + fmt::format("; the busiest exchanges {} with {} other{} in {} message{}\n",
                            detail::bytes_text(pass.message_bytes), pass.peers, pass.peers == 1 ? "" : "s",
                            pass.messages, pass.messages == 1 ? "" : "s");
}

std::string engines_text(const PassReport& pass) {
  std::string text;
  for (const EngineReport& engine : pass.engines)
    text += fmt::format("{}{} on {}", text.empty() ? "  tiles: " : ", ", engine.tiles, engine.name);
  return text + '\n';
}

}  // namespace

ArrayStore::~ArrayStore() = default;

void ArrayStore::read(const Box& /*box*/, void* /*values*/) {
  throw InvalidArgument("the store cannot be read");
}

void ArrayStore::write(const Box& /*box*/, const void* /*values*/) {
  throw InvalidArgument("the store cannot be written");
}

std::string describe(const Report& report) {
  using detail::bytes_text;
  std::string text = fmt::format("back end: {}{}\n", detail::name_of(report.backend),
                                 report.ranks > 1 ? fmt::format(", {} ranks", report.ranks) : "");
  for (std::size_t i = 0; i < report.passes.size(); ++i) {
    const PassReport& pass = report.passes[i];
    text += fmt::format("pass {}: {}\n  {} tile{} of {}, {} moved", i + 1, pass.description, pass.tiles,
                        pass.tiles == 1 ? "" : "s", detail::shape_text(pass.tile), bytes_text(pass.bytes));
    if (pass.seconds > 0) {
      text += fmt::format(" in {:.3g} s (busy: read {:.3g}, compute {:.3g}, write {:.3g})", pass.seconds,
                          pass.read_seconds, pass.compute_seconds, pass.write_seconds);
    }
    text += '\n';
    if (pass.engines.size() > 1) text += engines_text(pass);
    if (report.ranks > 1) text += ranks_text(pass);
  }
  const Memory& memory = report.memory;
  text += fmt::format("device memory: {}, of which workspace {}{}\n", bytes_text(memory.device_bytes),
                      bytes_text(memory.workspace_bytes),
                      report.workspace_is_bound ? " (an upper bound, as there is no GPU to ask)" : "");
  return text + fmt::format("host memory: {}\ndisk scratch: {}\n", bytes_text(memory.host_bytes),
                            bytes_text(memory.scratch_bytes));
}

Index next_fast_size(Index length) {
  detail::check_shape({length}, "length");
  return detail::fast_size_above(length);
}

Index previous_fast_size(Index length) {
  detail::check_shape({length}, "length");
  return detail::fast_size_below(length);
}

int gpu_count() { return detail::count_gpus(); }

std::shared_ptr<void> allocate_pinned(Index bytes) {
  if (bytes < 1) throw InvalidArgument(fmt::format("cannot allocate {} bytes", bytes));
  detail::ThreadPool threads(bytes > 64 * detail::MiB ? detail::usable_cores() : 1);
  const detail::Buffer memory = detail::allocate_host(bytes, threads);
  return gpu_count() > 0 ? detail::pinned(memory, bytes) : memory;
}

const char* version() { return BIGFFT_VERSION; }

}  // namespace bigfft
