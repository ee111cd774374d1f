#include "support/arena.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include <bigfft/errors.hpp>

#include "support/machine.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

Buffer map_host(Index bytes) {
  constexpr Index huge_page = 2 * MiB;
  // Linux would grant too much and kill the process when it touches the pages.
  const bool hopeless = bytes > 4 * huge_page && bytes > available_host_memory();
  void* mapping =
      hopeless ? MAP_FAILED
               : mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {
    throw OutOfMemory(fmt::format("cannot allocate {} of host memory ({} available); lower the host budget",
                                  bytes_text(bytes),
                                  bytes_text(std::min(available_host_memory(), mappable_bytes()))));
  }
  auto* data = static_cast<std::byte*>(mapping) + -reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
  Buffer buffer(data, [mapping, bytes](std::byte*) { munmap(mapping, bytes + huge_page); });
  madvise(data, bytes, MADV_HUGEPAGE);
  return buffer;
}

Buffer allocate_host(Index bytes, ThreadPool& pool) {
  constexpr Index page = 4 * KiB;
  constexpr Index stretch = 8 * MiB;
  Buffer buffer = map_host(bytes);
  std::byte* data = buffer.get();
  pool.for_each(ceil_div(bytes, stretch), [&](Index part) {
    for (Index at = part * stretch; at < std::min(bytes, (part + 1) * stretch); at += page) data[at] = {};
  });
  return buffer;
}

Index Arena::outgrown_bytes(Index bytes) const {
  Index held = bytes > size_ && buffer_.use_count() > 1 ? size_ : 0;
  for (const auto& [memory, size] : outgrown_) held += memory.expired() ? 0 : size;
  return held;
}

void Arena::reserve(Index bytes) {
  if (bytes <= size_) return;
  if (buffer_.use_count() > 1) {
    outgrown_.emplace_back(std::exchange(buffer_, allocate_(bytes)), size_);
    size_ = bytes;
    return;
  }
  const Index old_size = std::exchange(size_, 0);
  buffer_.reset();
  try {
    buffer_ = allocate_(bytes);
    size_ = bytes;
  } catch (const OutOfMemory&) {
    if (old_size > 0) buffer_ = allocate_(old_size);
    size_ = old_size;
    throw;
  }
}

}  // namespace bigfft::detail
