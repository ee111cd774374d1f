#pragma once

#include "support/block.hpp"

namespace bigfft::test {

struct Placement {
  Place place = Place::pageable;
  /// Starts one real number past an aligned address, the least that the element type allows.
  bool shifted = false;
};

/// A caller's array, with blank margins and gaps that show stray writes.
class Array {
 public:
  /// Empty strides mean dense.
  Array(Type type, const Shape& shape, const Shape& strides = {}, Placement placement = {});
  Array(Type type, const Tensor& values, const Shape& strides = {}, Placement placement = {});

  /// Another array that starts at the same address.
  Array viewed_as(Type type, const Shape& shape, const Shape& strides = {}) const;

  void* data() const { return static_cast<char*>(block_.data()) + origin_; }
  void write(const Tensor& values) const;
  Tensor read() const;
  /// Whether every byte outside the elements is still blank.
  bool gaps_intact() const;

 private:
  Type type_;
  Shape shape_;
  Shape strides_;
  Index origin_ = 0;
  Block block_;
};

/// The input and output of a problem that runs in place, over the same memory.
struct SharedArrays {
  Array input;
  Array output;
  Array larger;
};
SharedArrays arrays_in_place(const Problem& problem, Placement placement = {});

/// An operator that multiplies each tile by its part of `gains`, which covers the full spectrum.
Operator multiply_by(const Tensor& gains, Backend backend);

}  // namespace bigfft::test
