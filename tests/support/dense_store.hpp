#pragma once

#include "support/tensor.hpp"

namespace bigfft::test {

/// A tensor behind the interface of a store.
struct DenseStore : ArrayStore {
  DenseStore(Type of, Tensor start, Shape in_chunks = {})
      : type(of), tensor(std::move(start)), chunk(std::move(in_chunks)) {}

  Shape chunks() const override { return chunk; }
  void read(const Box& box, void* values) override {
    Index at = 0;
    for_each_index(box, [&](const Shape& index) { store(values, type, at++, tensor[index]); });
  }
  void write(const Box& box, const void* values) override {
    Index at = 0;
    for_each_index(box, [&](const Shape& index) {
      tensor.values[offset_of(index, tensor.strides)] = load(values, type, at++);
    });
  }

  Type type;
  Tensor tensor;
  Shape chunk;
};

}  // namespace bigfft::test
