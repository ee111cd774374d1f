// Memory for new outputs. Faulting in an array's pages can take half as long as its transform, and a loop
// frees one result just before it asks for the next. So a freed block waits a moment to be used again.
#include <nanobind/ndarray.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>

#include "convert.hpp"

namespace bigfft::python {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::seconds longest_wait{1};
constexpr std::size_t huge_page = 2 << 20;

class Block {
 public:
  explicit Block(std::size_t bytes)
      : bytes_(bytes),
        mapping_(
            mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (mapping_ == MAP_FAILED)
      throw OutOfMemory("cannot allocate " + std::to_string(bytes >> 20) + " MiB for an array");
    madvise(data(), bytes, MADV_HUGEPAGE);
  }
  ~Block() { munmap(mapping_, bytes_ + huge_page); }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void* data() const {
    return static_cast<char*>(mapping_) + -reinterpret_cast<std::uintptr_t>(mapping_) % huge_page;
  }
  /// With some slack, so that a real field and its half spectrum can take turns.
  bool suits(std::size_t bytes) const { return bytes <= bytes_ && bytes_ - bytes <= bytes / 16; }
  Clock::time_point deadline() const { return deadline_; }

  /// Returns false if the memory may be missed meanwhile.
  bool begin_waiting() {
    deadline_ = Clock::now() + longest_wait;
    // malloc keeps as much.
    if (bytes_ <= 16 * huge_page) return true;
    // After this the kernel takes the pages if it runs short. Some sandboxes refuse it.
    return madvise(data(), bytes_, MADV_FREE) == 0 ||
           bytes_ <= static_cast<std::size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4);
  }

 private:
  std::size_t bytes_;
  void* mapping_;
  Clock::time_point deadline_{};
};

/// A block in use is a list of one, so that it moves to the waiting ones with no allocation that could fail.
using Blocks = std::list<Block>;

class Recycler {
 public:
  /// Never destroyed, since its thread and the last arrays may outlive the program's statics.
  static Recycler& instance() {
    static auto* const recycler = new Recycler;
    return *recycler;
  }

  /// A new block is made only once none wait, so that recycling never adds to the arrays' peak.
  Blocks take(std::size_t bytes) {
    Blocks taken;
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(waiting_, [&](const Block& block) { return block.suits(bytes); });
    if (found != waiting_.end()) {
      taken.splice(taken.end(), waiting_, found);
      return taken;
    }
    waiting_.clear();
    taken.emplace_back(bytes);
    return taken;
  }

  void give_back(Blocks blocks) noexcept {
    if (!blocks.front().begin_waiting()) return;
    const std::scoped_lock lock(mutex_);
    try {
      if (!is_watched_) std::thread([this] { free_when_due(); }).detach();
    } catch (const std::exception&) {
      return;
    }
    is_watched_ = true;
    waiting_.splice(waiting_.end(), blocks);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
  }

 private:
  Recycler() {
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] {
                     instance().waiting_.clear();
                     instance().is_watched_ = false;
                     instance().mutex_.unlock();
                   });
  }

  void free_when_due() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      const Clock::time_point deadline = waiting_.front().deadline();
      lock.unlock();
      std::this_thread::sleep_until(deadline);
      lock.lock();
      waiting_.remove_if([](const Block& block) { return block.deadline() <= Clock::now(); });
    }
    is_watched_ = false;
  }

  std::mutex mutex_;
  Blocks waiting_;  ///< Oldest first.
  bool is_watched_ = false;
};

auto recycled_bytes(std::size_t count) {
  auto* const blocks = new Blocks(Recycler::instance().take(count));
  const nb::capsule owner(blocks, [](void* kept) noexcept {
    const std::unique_ptr<Blocks> freed(static_cast<Blocks*>(kept));
    Recycler::instance().give_back(std::move(*freed));
  });
  return nb::ndarray<nb::numpy, std::uint8_t>(blocks->front().data(), {count}, owner);
}

}  // namespace

void bind_recycling(nb::module_& module) {
  module.def("recycled_bytes", recycled_bytes);
  module.def("free_recycled", [] { Recycler::instance().clear(); });
}

}  // namespace bigfft::python
