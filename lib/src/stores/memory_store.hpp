#pragma once

#include "stores/store.hpp"

namespace bigfft::detail {

/// An array in this process's memory. Tiles are worked on where they lie, so buffers are not used.
class MemoryStore : public Store {
 public:
  explicit MemoryStore(View array) : array_(std::move(array)) {}

  Pieces read(const View& buffer) override { return {array_.part(buffer.box)}; }
  Pieces prepare(const View& buffer) override { return {array_.part(buffer.box)}; }
  void write(const Pieces& /*pieces*/) override {}

 private:
  View array_;
};

}  // namespace bigfft::detail
