#pragma once

#include <memory>

#include "stores/file.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// Scratch space that no folder lists, so that it goes when its process does, however that ends.
class UnnamedFile {
 public:
  /// Takes the disk space now. With no folder, it uses the system's for temporary files.
  UnnamedFile(const std::string& folder, Index bytes);

  /// One box of an array, from `offset` on, in blocks that start at the box's corner.
  std::unique_ptr<Store> store(Index offset, const Box& box, const Shape& block) const;

 private:
  File file_;
};

}  // namespace bigfft::detail
