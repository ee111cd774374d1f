#include "support/tensor.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace bigfft::test {

Box whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }

Index count(const Shape& shape) { return whole(shape).size(); }

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1}, std::multiplies{});
  return strides;
}

Index offset_of(const Shape& index, const Shape& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), Index{0});
}

void for_each_index(const Box& box, const std::function<void(const Shape&)>& visit) {
  Shape index = box.begin;
  for (Index left = box.size(); left > 0; --left) {
    visit(index);
    for (auto axis = index.size(); axis-- > 0 && ++index[axis] == box.end[axis];)
      index[axis] = box.begin[axis];
  }
}

std::vector<int> listed_axes(const std::vector<int>& axes, const Shape& shape) {
  std::vector<int> listed = axes;
  if (listed.empty()) {
    listed.resize(shape.size());
    std::iota(listed.begin(), listed.end(), 0);
  }
  for (int& axis : listed) axis += axis < 0 ? static_cast<int>(shape.size()) : 0;
  return listed;
}

Complex load(const void* array, Type type, Index offset) {
  const auto part = [&](Index at) -> double {
    return is_double(type) ? static_cast<const double*>(array)[at] : static_cast<const float*>(array)[at];
  };
  return is_complex(type) ? Complex(part(2 * offset), part(2 * offset + 1)) : Complex(part(offset));
}

void store(void* array, Type type, Index offset, Complex value) {
  const auto set_part = [&](Index at, double part) {
    if (is_double(type)) {
      static_cast<double*>(array)[at] = part;
    } else {
      static_cast<float*>(array)[at] = static_cast<float>(part);
    }
  };
  set_part(is_complex(type) ? 2 * offset : offset, value.real());
  if (is_complex(type)) set_part(2 * offset + 1, value.imag());
}

Tensor::Tensor(const Shape& extents)
    : shape(extents), strides(dense_strides(extents)), values(count(extents)) {}

Tensor::Tensor(const Shape& extents, const std::function<Complex(const Shape&)>& value_at) : Tensor(extents) {
  auto next = values.begin();
  for_each_index(whole(shape), [&](const Shape& index) { *next++ = value_at(index); });
}

Tensor Tensor::part(const Box& box) const {
  const Index corner = offset_of(box.begin, strides);
  return {box.shape(), [&](const Shape& index) { return values[corner + offset_of(index, strides)]; }};
}

Tensor Tensor::scaled(Complex factor) const {
  Tensor result = *this;
  for (Complex& value : result.values) value *= factor;
  return result;
}

double Tensor::norm() const {
  long double sum = 0;
  for (const Complex value : values) sum += std::norm(value);
  return std::sqrt(static_cast<double>(sum));
}

double distance(const Tensor& actual, const Tensor& expected) {
  if (actual.shape != expected.shape) return INFINITY;
  Tensor difference = actual;
  for (std::size_t at = 0; at < actual.values.size(); ++at) difference.values[at] -= expected.values[at];
  return difference.norm();
}

double relative_error(const Tensor& actual, const Tensor& expected, double least_norm) {
  return distance(actual, expected) / std::max({expected.norm(), least_norm, DBL_MIN});
}

double tolerance(Type type, Index points) {
  const double epsilon = is_double(type) ? DBL_EPSILON : FLT_EPSILON;
  return 5 * epsilon * std::sqrt(std::log2(std::max<Index>(points, 2)));
}

}  // namespace bigfft::test
