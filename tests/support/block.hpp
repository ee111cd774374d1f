#pragma once

#include <array>

#include "support/tensor.hpp"

namespace bigfft::test {

/// The cores that this process may run on.
int core_count();
/// Cuts 0 to `size` into ranges, and calls body(begin, end) for each on a thread of its own.
void on_all_cores(Index size, const std::function<void(Index, Index)>& body);

enum class Place { pageable, pinned, device };
inline constexpr std::array all_places{Place::pageable, Place::pinned, Place::device};
const char* name_of(Place place);

/// Raw memory in any place. Copies share it.
class Block {
 public:
  /// Bytes of this value make a NaN, so a result that was never written fails every check.
  static constexpr int blank = 0xff;

  Block() = default;
  Block(Index bytes, Place place);

  void* data() const { return memory_.get(); }
  Index bytes() const { return bytes_; }
  /// Makes the first `bytes` blank. On the device this is only queued.
  void wipe(Index bytes) const;
  /// The contents in host memory: the block itself, or a copy if it is on the device.
  Block on_host() const;
  void edit(const std::function<void(void*)>& change) const;

 private:
  std::shared_ptr<void> memory_;
  Index bytes_ = 0;
  Place place_ = Place::pageable;
};

}  // namespace bigfft::test
