#pragma once

#include "stores/store.hpp"

namespace bigfft::detail {

/// An array in this process's memory. Tiles are worked on where they lie, so buffers are not used.
class MemoryStore : public Store {
 public:
  explicit MemoryStore(Pieces array) : array_(std::move(array)) {}

  Pieces read(const View& buffer) override { return parts_in(array_, buffer.box); }
  Pieces prepare(const View& buffer) override { return parts_in(array_, buffer.box); }
  void write(const Pieces& /*pieces*/) override {}

 private:
  Pieces array_;
};

}  // namespace bigfft::detail
