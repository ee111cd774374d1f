#include "support/block.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "support/gpu.hpp"

namespace bigfft::test {
namespace {

/// Large arrays ask for huge pages, as NumPy's do.
std::shared_ptr<void> allocate_pageable(Index bytes) {
  const bool large = bytes >= 4 * MiB;
  void* address = nullptr;
  if (posix_memalign(&address, large ? 2 * MiB : 64, bytes) != 0) throw std::bad_alloc();
  if (large) madvise(address, bytes, MADV_HUGEPAGE);
  return {address, std::free};
}

std::shared_ptr<void> allocate(Index bytes, Place place) {
  if (place == Place::device) return gpu::allocate(bytes);
  return place == Place::pinned ? allocate_pinned(bytes) : allocate_pageable(bytes);
}

}  // namespace

int core_count() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

void on_all_cores(Index size, const std::function<void(Index, Index)>& body) {
  const Index parts = std::clamp<Index>(size, 1, core_count());
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) {
    threads.emplace_back(body, size * part / parts, size * (part + 1) / parts);
  }
  body(0, size / parts);
}

const char* name_of(Place place) {
  return std::array{"pageable", "pinned", "device"}.at(static_cast<int>(place));
}

Block::Block(Index bytes, Place place)
    : memory_(allocate(std::max<Index>(bytes, 1), place)), bytes_(bytes), place_(place) {}

void Block::wipe(Index bytes) const {
  if (place_ == Place::device) return gpu::queue_fill(data(), blank, bytes);
  on_all_cores(bytes / MiB + 1, [&](Index begin, Index end) {
    std::memset(static_cast<char*>(data()) + begin * MiB, blank, std::min(end * MiB, bytes) - begin * MiB);
  });
}

Block Block::on_host() const {
  if (place_ != Place::device) return *this;
  Block copy(bytes_, Place::pageable);
  // One thread would take these page faults during the copy.
  copy.wipe(bytes_);
  gpu::copy(copy.data(), data(), bytes_);
  return copy;
}

void Block::edit(const std::function<void(void*)>& change) const {
  const Block host = on_host();
  change(host.data());
  if (place_ == Place::device) gpu::copy(data(), host.data(), bytes_);
}

}  // namespace bigfft::test
