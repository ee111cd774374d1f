#pragma once

#include <bigfft/bigfft.hpp>

namespace bigfft::test {

using Complex = std::complex<double>;

constexpr Index KiB = Index{1} << 10;
constexpr Index MiB = Index{1} << 20;
constexpr Index GiB = Index{1} << 30;

Box whole(const Shape& shape);
Index count(const Shape& shape);
Shape dense_strides(const Shape& shape);
Index offset_of(const Shape& index, const Shape& strides);
/// Visits the indices of a box in C order.
void for_each_index(const Box& box, const std::function<void(const Shape&)>& visit);
/// The axes as a problem or field means them: none negative, and all of them for an empty list.
std::vector<int> listed_axes(const std::vector<int>& axes, const Shape& shape);

Complex load(const void* array, Type type, Index offset);
/// A real type takes the real part.
void store(void* array, Type type, Index offset, Complex value);

/// A small array of any type, held as double-precision complex values in C order.
struct Tensor {
  Shape shape;
  Shape strides;
  std::vector<Complex> values;

  explicit Tensor(const Shape& extents);
  Tensor(const Shape& extents, const std::function<Complex(const Shape&)>& value_at);

  Complex operator[](const Shape& index) const { return values[offset_of(index, strides)]; }
  Tensor part(const Box& box) const;
  Tensor scaled(Complex factor) const;
  double norm() const;
  bool operator==(const Tensor&) const = default;
};

/// In the L2 norm; infinite if the shapes differ.
double distance(const Tensor& actual, const Tensor& expected);
/// The distance over the norm of `expected`, or over `least_norm` if that is larger.
double relative_error(const Tensor& actual, const Tensor& expected, double least_norm = 0);
/// The relative L2 error allowed for one transform of `points` points.
double tolerance(Type type, Index points);

}  // namespace bigfft::test
