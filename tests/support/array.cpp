#include "support/array.hpp"

#include <algorithm>
#include <cstring>

#include "support/gpu.hpp"

namespace bigfft::test {
namespace {

constexpr Index margin = 256;

void multiply_on_cpu(const SpectralTile& tile, const Complex* factors, const Shape& factor_strides) {
  for_each_index(whole(tile.box.shape()), [&](const Shape& index) {
    const Index offset = offset_of(index, tile.strides);
    const Complex factor = factors[offset_of(index, factor_strides)];
    store(tile.data, tile.type, offset, load(tile.data, tile.type, offset) * factor);
  });
}

void multiply_on_gpu(const SpectralTile& tile, const Complex* factors, const Shape& factor_strides) {
  gpu::Product product{
      tile.data, is_double(tile.type), factors, static_cast<int>(tile.strides.size()), {}, {}, {}};
  for (int axis = 0; axis < product.rank; ++axis) {
    product.shape[axis] = tile.box.extent(axis);
    product.data_strides[axis] = tile.strides[axis];
    product.factor_strides[axis] = factor_strides[axis];
  }
  gpu::queue_product(product, tile.stream);
}

}  // namespace

Array::Array(Type type, const Shape& shape, const Shape& strides, Placement placement)
    : type_(type), shape_(shape), strides_(strides.empty() ? dense_strides(shape) : strides) {
  Index before = 0;
  Index after = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides_[axis] < 0 ? before : after) += std::abs(strides_[axis]) * std::max<Index>(shape[axis] - 1, 0);
  }
  const Index real_size = is_double(type) ? sizeof(double) : sizeof(float);
  origin_ = margin + before * size_of(type) + (placement.shifted ? real_size : 0);
  block_ = Block(origin_ + after * size_of(type) + margin, placement.place);
  block_.wipe(block_.bytes());
}

Array::Array(Type type, const Tensor& values, const Shape& strides, Placement placement)
    : Array(type, values.shape, strides, placement) {
  write(values);
}

Array Array::viewed_as(Type type, const Shape& shape, const Shape& strides) const {
  Array view = *this;
  view.type_ = type;
  view.shape_ = shape;
  view.strides_ = strides.empty() ? dense_strides(shape) : strides;
  return view;
}

void Array::write(const Tensor& values) const {
  block_.edit([&](void* bytes) {
    for_each_index(whole(shape_), [&](const Shape& index) {
      store(static_cast<char*>(bytes) + origin_, type_, offset_of(index, strides_), values[index]);
    });
  });
}

Tensor Array::read() const {
  const Block host = block_.on_host();
  const char* origin = static_cast<char*>(host.data()) + origin_;
  return {shape_, [&](const Shape& index) { return load(origin, type_, offset_of(index, strides_)); }};
}

bool Array::gaps_intact() const {
  const Block host = block_.on_host();
  const auto* first = static_cast<unsigned char*>(host.data());
  std::vector<unsigned char> bytes(first, first + host.bytes());
  for_each_index(whole(shape_), [&](const Shape& index) {
    std::memset(&bytes[origin_ + offset_of(index, strides_) * size_of(type_)], Block::blank, size_of(type_));
  });
  return std::count(bytes.begin(), bytes.end(), Block::blank) == std::ssize(bytes);
}

SharedArrays arrays_in_place(const Problem& problem, Placement placement) {
  if (is_complex(problem.type)) {
    const Array array(problem.type, problem.shape, problem.input_strides, placement);
    return {array, array, array};
  }
  Shape half = problem.shape;
  half.back() = half.back() / 2 + 1;
  Shape padded = half;
  padded.back() *= 2;
  const Array spectrum(is_double(problem.type) ? Type::complex128 : Type::complex64, half, {}, placement);
  const Array field = spectrum.viewed_as(problem.type, problem.shape, dense_strides(padded));
  if (problem.direction == Direction::forward) return {field, spectrum, spectrum};
  return {spectrum, field, spectrum};
}

Operator multiply_by(const Tensor& gains, Backend backend) {
  const bool on_gpu = backend == Backend::cuda;
  const Array table(Type::complex128, gains, {}, {on_gpu ? Place::device : Place::pageable});
  return [table, on_gpu, strides = gains.strides](const SpectralTile& tile) {
    const Complex* factors = static_cast<const Complex*>(table.data()) + offset_of(tile.box.begin, strides);
    (on_gpu ? multiply_on_gpu : multiply_on_cpu)(tile, factors, strides);
  };
}

}  // namespace bigfft::test
