#include "support/separable.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <span>

#include "support/block.hpp"

namespace bigfft::test {
namespace {

/// The benchmarks' Python script repeats this formula to get the same inputs.
std::uint64_t scrambled(std::uint64_t key) {
  for (int round = 0; round < 3; ++round) key = (key ^ (key >> 29)) * 0x9e3779b97f4a7c15 + 1;
  return key >> 32;
}

Complex draw(std::uint64_t key, Separable::Values values) {
  const std::uint64_t bits = scrambled(key);
  const auto odd = [](std::uint64_t from) { return 2.0 * static_cast<double>(from % 32) - 31; };
  if (values == Separable::Values::counts) return std::abs(odd(bits));
  return {odd(bits), values == Separable::Values::complex ? odd(bits >> 8) : 0};
}

/// Both ends, and one index from each of the equal stretches between them.
Shape spread(Index length, Index samples) {
  samples = std::min(samples, length);
  Shape indices(samples);
  for (Index at = 1; at < samples; ++at) {
    const Index begin = length * at / samples;
    indices[at] = begin + static_cast<Index>(scrambled(at)) % (length * (at + 1) / samples - begin);
  }
  indices.back() = length - 1;
  return indices;
}

template <class Body>
decltype(auto) with_element(Type type, Body body) {
  if (is_complex(type)) return is_double(type) ? body(Complex{}) : body(std::complex<float>{});
  return is_double(type) ? body(double{}) : body(float{});
}

}  // namespace

Separable::Separable(const Shape& shape, Values values, std::uint64_t seed)
    : real_(values != Values::complex) {
  for (std::uint64_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<Factors> factors(shape[axis]);
    std::uint64_t key = (seed << 48) + (axis << 40);
    for (Factors& pair : factors) pair = {draw(key++, values), draw(key++, values)};
    axes_.push_back({std::move(factors), spread(shape[axis], all)});
  }
}

Separable::Separable(const Shape& shape, Type type, std::uint64_t seed)
    : Separable(shape, is_complex(type) ? Values::complex : Values::real, seed) {}

Separable Separable::real(const Lines& first, const Lines& second) {
  Shape shape;
  for (const Line& line : first) shape.push_back(std::ssize(line));
  Separable result(shape, Values::real);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (Index at = 0; at < shape[axis]; ++at)
      result.axes_[axis].factors[at] = {first[axis][at], second.empty() ? 0 : second[axis][at]};
  }
  return result;
}

/// Summing in runs of sqrt(n) needs few sines, and keeps the rounding error low.
Separable::Factors Separable::direct_sum(const std::vector<Factors>& line, Index mode) {
  const Index length = std::ssize(line);
  const auto root = [&](Index at) {
    return std::polar(1.0, -2 * std::numbers::pi * (at * mode % length) / length);
  };
  Line within_run(std::lround(std::sqrt(length)));
  for (Index at = 0; at < std::ssize(within_run); ++at) within_run[at] = root(at);
  Factors sum{};
  for (Index start = 0; start < length; start += std::ssize(within_run)) {
    Factors run{};
    for (Index at = 0; at < std::min(std::ssize(within_run), length - start); ++at) {
      for (int term = 0; term < terms; ++term) run[term] += line[start + at][term] * within_run[at];
    }
    const Complex turn = root(start);
    for (int term = 0; term < terms; ++term) sum[term] += run[term] * turn;
  }
  return sum;
}

Separable Separable::spectrum(const std::vector<int>& axes, Index samples) const {
  Separable result = *this;
  result.real_ = false;
  const auto listed = listed_axes(axes, shape());
  for (const int axis : listed) {
    const auto& line = axes_[axis].factors;
    Axis& modes = result.axes_[axis];
    if (real_ && axis == listed.back()) modes.factors.resize(line.size() / 2 + 1);
    modes.known = spread(std::ssize(modes.factors), samples);
    on_all_cores(std::ssize(modes.known), [&](Index begin, Index end) {
      for (Index at = begin; at < end; ++at)
        modes.factors[modes.known[at]] = direct_sum(line, modes.known[at]);
    });
  }
  return result;
}

Separable Separable::mapped(const std::function<Line(const Line&)>& map) const {
  Separable result = *this;
  for (Axis& axis : result.axes_) {
    for (int term = 0; term < terms; ++term) {
      Line line;
      for (const Factors& pair : axis.factors) line.push_back(pair[term]);
      line = map(line);
      for (std::size_t at = 0; at < line.size(); ++at) axis.factors[at][term] = line[at];
    }
  }
  return result;
}

Separable Separable::sampled(Index samples) const {
  Separable result = *this;
  for (Axis& axis : result.axes_) {
    Shape kept = spread(std::ssize(axis.known), samples);
    for (Index& index : kept) index = axis.known[index];
    axis.known = kept;
  }
  return result;
}

Shape Separable::shape() const {
  Shape lengths;
  for (const Axis& axis : axes_) lengths.push_back(std::ssize(axis.factors));
  return lengths;
}

Complex Separable::operator[](const Shape& index) const {
  Factors product{1, 1};
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    for (int term = 0; term < terms; ++term) product[term] *= axes_[axis].factors[index[axis]][term];
  }
  return product[0] + product[1];
}

template <class Visit>
Complex Separable::sum_over(const Box& box, const Shape& strides, Visit visit) const {
  const int last = static_cast<int>(axes_.size()) - 1;
  std::vector<std::span<const Index>> inside;
  Index rows = 1;
  for (int axis = 0; axis <= last; ++axis) {
    const Shape& indices = known(axis);
    inside.emplace_back(std::lower_bound(indices.begin(), indices.end(), box.begin[axis]),
                        std::lower_bound(indices.begin(), indices.end(), box.end[axis]));
    if (axis < last) rows *= std::ssize(inside[axis]);
  }
  const auto sum_row = [&](Index row) {
    Factors outer{1, 1};
    Index offset = -offset_of(box.begin, strides);
    for (int axis = last - 1; axis >= 0; row /= std::ssize(inside[axis--])) {
      const Index index = inside[axis][row % std::ssize(inside[axis])];
      offset += index * strides[axis];
      for (int term = 0; term < terms; ++term) outer[term] *= axes_[axis].factors[index][term];
    }
    const Factors* inner = axes_[last].factors.data();
    const Index stride = strides[last];
    Complex sum = 0;
    for (const Index at : inside[last]) {
      sum += visit(offset + at * stride, outer[0] * inner[at][0] + outer[1] * inner[at][1]);
    }
    return sum;
  };
  Complex total = 0;
  std::mutex mutex;
  on_all_cores(rows, [&](Index begin, Index end) {
    Complex sum = 0;
    for (Index row = begin; row < end; ++row) sum += sum_row(row);
    const std::lock_guard lock(mutex);
    total += sum;
  });
  return total;
}

void Separable::fill(void* array, Type type, const std::optional<Box>& box) const {
  const Box part = box.value_or(whole(shape()));
  with_element(type, [&]<class T>(T) {
    sum_over(part, dense_strides(part.shape()),
             [elements = static_cast<T*>(array)](Index offset, Complex value) {
               if constexpr (std::is_floating_point_v<T>) {
                 elements[offset] = static_cast<T>(value.real());
               } else {
                 elements[offset] = T(value);
               }
               return 0.0;
             });
  });
}

double Separable::error(const void* array, Type type, const std::optional<Box>& box, Shape strides) const {
  const Box part = box.value_or(whole(shape()));
  if (strides.empty()) strides = dense_strides(part.shape());
  // The real part adds up the squared errors, and the imaginary part the squared values.
  const Complex squares = with_element(type, [&]<class T>(T) {
    return sum_over(part, strides, [elements = static_cast<const T*>(array)](Index offset, Complex value) {
      return Complex(std::norm(Complex(elements[offset]) - value), std::norm(value));
    });
  });
  return squares == 0.0 ? 0 : std::sqrt(squares.real() / squares.imag());
}

}  // namespace bigfft::test
