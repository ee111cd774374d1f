#include "support/imaging.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "support/reference.hpp"

namespace bigfft::test {
namespace {

/// Returns the sum of what is left.
double drop_negatives(Tensor& tensor) {
  for (Complex& value : tensor.values) value = std::max(0.0, value.real());
  return std::accumulate(tensor.values.begin(), tensor.values.end(), Complex()).real();
}

/// What cell `j` of `from` gives to cell `i` of `to`, through the cosine series.
double cosine_weight(Index i, Index to, Index j, Index from) {
  double sum = 1;
  for (Index k = 1; k < std::min(from, to); ++k)
    sum += 2 * std::cos(std::numbers::pi * k * (i + 0.5) / to) *
           std::cos(std::numbers::pi * k * (j + 0.5) / from);
  return sum / from;
}

/// Each value goes back to the cells from which `direct_convolution` gathers it.
Tensor direct_transpose(const Tensor& values, const Tensor& kernel, Boundary boundary) {
  Tensor sums(values.shape);
  for_each_index(whole(values.shape), [&](const Shape& index) {
    for_each_index(whole(kernel.shape), [&](const Shape& tap) {
      Index offset = 0;
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        const Index n = values.shape[axis];
        const Index unbounded = index[axis] + (kernel.shape[axis] - 1) / 2 - tap[axis];
        if (boundary == Boundary::zero && (unbounded < 0 || unbounded >= n)) return;
        const Index period = boundary == Boundary::reflect ? 2 * n : n;
        const Index cell = (unbounded % period + period) % period;
        offset += std::min(cell, 2 * n - 1 - cell) * values.strides[axis];
      }
      sums.values[offset] += values[index] * kernel[tap];
    });
  });
  return sums;
}

}  // namespace

Tensor direct_deconvolution(Tensor image, Tensor psf, Index iterations, Boundary boundary) {
  const double mean = drop_negatives(image) / count(image.shape);
  const double sum = drop_negatives(psf);
  psf = psf.scaled(1 / sum);
  Tensor weights(image.shape, [](const Shape&) { return 1; });
  if (boundary != Boundary::zero) weights = direct_transpose(weights, psf, boundary);
  Tensor estimate(image.shape, [&](const Shape&) { return mean; });
  for (Index round = 0; round < iterations; ++round) {
    const Tensor blurred = direct_convolution(estimate, psf, boundary);
    const Tensor ratio(image.shape,
                       [&](const Shape& at) { return blurred[at] == 0.0 ? 0 : image[at] / blurred[at]; });
    const Tensor factor = direct_transpose(ratio, psf, boundary);
    estimate = {image.shape, [&](const Shape& at) { return estimate[at] * factor[at] / weights[at]; }};
  }
  return estimate;
}

Tensor direct_correlation(const Field& field, const Tensor& first, const Tensor& second, bool phase) {
  const Problem forward{field.shape, Type::complex128, field.axes};
  const Tensor a = direct_transform(forward, first);
  const Tensor b = direct_transform(forward, second);
  return direct_transform(forward.inverted(), {field.shape, [&](const Shape& at) {
                                                 const Complex product = a[at] * std::conj(b[at]);
                                                 return phase ? product / std::abs(product) : product;
                                               }});
}

Tensor direct_resampling(Tensor values, const Shape& shape, Boundary boundary) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index from = values.shape[axis];
    const Index to = shape[axis];
    if (from == to) continue;
    const Tensor weights({to, from}, [&](const Shape& at) {
      if (boundary == Boundary::reflect) return cosine_weight(at[0], to, at[1], from);
      const double angle =
          2 * std::numbers::pi * (static_cast<double>(at[0]) / to - static_cast<double>(at[1]) / from);
      double sum = 1;
      for (Index k = 1; 2 * k <= std::min(from, to); ++k)
        sum += (2 * k == from ? 1 : 2) * std::cos(k * angle);
      return sum / from;
    });
    Shape resized = values.shape;
    resized[axis] = to;
    values = {resized, [&](Shape at) {
                const Index row = at[axis];
                Complex sum = 0;
                for (at[axis] = 0; at[axis] < from; ++at[axis])
                  sum += weights.values[row * from + at[axis]] * values[at];
                return sum;
              }};
  }
  return values;
}

Tensor direct_filter(const Field& field, const Filter& filter, const Tensor& values) {
  const std::vector<int> axes = listed_axes(field.axes, field.shape);
  Field period = field;
  for (const int axis : axes) period.shape[axis] *= filter.boundary == Boundary::reflect ? 2 : 1;
  const Tensor extended(period.shape, [&](Shape at) {
    for (const int axis : axes) at[axis] = std::min(at[axis], 2 * field.shape[axis] - 1 - at[axis]);
    return values[at];
  });
  const Tensor plain = gains_of(period, Filter{.lowpass = filter.lowpass, .highpass = filter.highpass});
  const Tensor gains(period.shape, [&](const Shape& at) {
    Complex gain = filter.order > 0 ? 1 : plain[at];
    for (std::size_t i = 0; i < filter.gaussian.size(); ++i) {
      Shape along(at.size());
      along[axes[i]] = at[axes[i]];
      gain *= std::exp(-2 * std::pow(std::numbers::pi * filter.gaussian[i], 2) *
                       frequency_squared(period, along));
    }
    const auto low = [&](double edge) {
      return 1 / (1 + std::pow(frequency_squared(period, at) / (edge * edge), filter.order));
    };
    if (filter.order > 0 && filter.lowpass) gain *= low(*filter.lowpass);
    if (filter.order > 0 && filter.highpass) gain *= 1 - low(*filter.highpass);
    return gain;
  });
  return direct_product(period, gains, extended).part(whole(field.shape));
}

Blurred Blurred::draw(Random& random, Index elements) {
  Field field = random.field(elements);
  field.type = is_double(field.type) ? Type::float64 : Type::float32;
  Shape taps(field.shape.size(), 1);
  for (const int axis : listed_axes(field.axes, field.shape)) taps[axis] = random.between(1, 4);
  const auto counts = [&](const Shape&) { return static_cast<double>(random.between(-3, 60)); };
  Blurred drawn{field,
                {field.shape, counts},
                {taps, counts},
                random.pick({Boundary::zero, Boundary::wrap, Boundary::reflect})};
  // With light at its centre, the estimate reaches every pixel that is not dark.
  for (Index& length : taps) length = (length - 1) / 2;
  drawn.psf.values[offset_of(taps, drawn.psf.strides)] = 200;
  drawn.image.values[0] = 60;  // So that not even a tiny one is signed data.
  return drawn;
}

}  // namespace bigfft::test
