#include "engines/cpu/middle.hpp"

#include "engines/pointwise.hpp"

namespace bigfft::detail {
namespace {

/// Calls body(values, f2, modes) for each row along the last axis, with the other axes' part of |f|^2 and
/// their factor in the number of modes.
template <class Real, class Body>
void for_each_row(const View& view, const std::vector<FrequencyAxis>& frequencies, const Body& body,
                  std::size_t axis = 0, Index offset = 0, double f2 = 0, int modes = 1) {
  if (axis + 1 == frequencies.size()) return body(reinterpret_cast<Real*>(view.data + offset), f2, modes);
  for (Index k = view.box.begin[axis]; k < view.box.end[axis]; ++k, offset += view.strides[axis]) {
    for_each_row<Real>(view, frequencies, body, axis + 1, offset, f2 + frequencies[axis].squared(k),
                       modes * frequencies[axis].modes(k));
  }
}

template <class Real>
void multiply_by_gain(const Gain& gain, const std::vector<FrequencyAxis>& frequencies, const View& spectrum) {
  // A Gaussian is a product over the axes, which saves an exponential for each value.
  const bool separable = gain.kind == Gain::Kind::gaussian;
  // Its far tail would give subnormal numbers, on which the inverse transform crawls.
  constexpr double negligible = std::is_same_v<Real, float> ? 1e-20 : 1e-100;
  const std::size_t last = frequencies.size() - 1;
  constexpr Index stretch = 1024;
  for (Index first = spectrum.box.begin[last]; first < spectrum.box.end[last]; first += stretch) {
    const Index count = std::min(stretch, spectrum.box.end[last] - first);
    std::array<double, stretch> table{};
    for (Index i = 0; i < count; ++i) {
      const double f2 = frequencies[last].squared(first + i);
      table[i] = separable ? gain.at(f2) : f2;
    }
    const View part = spectrum.part(with_range(spectrum.box, static_cast<int>(last), first, first + count));
    for_each_row<Real>(part, frequencies, [&](Real* row, double f2, int) {
      const double row_gain = separable ? gain.at(f2) : 0;
      for (Index i = 0; i < count; ++i) {
        double factor = separable ? row_gain * table[i] : gain.at(f2 + table[i]);
        if (separable && factor < negligible) factor = 0;
        row[2 * i] = static_cast<Real>(row[2 * i] * factor);
        row[2 * i + 1] = static_cast<Real>(row[2 * i + 1] * factor);
      }
    });
  }
}

template <class Real>
void multiply_by_kernel(const View& kernel, const View& spectrum) {
  const LoopNest nest(spectrum.box.shape(), broadcast_strides(kernel), spectrum.strides);
  const LoopNest::Loop row = nest.loops[0];
  nest.for_each_outside(1, [&](Index kernel_offset, Index offset) {
    for (Index i = 0; i < row.count; ++i) {
      const auto* factor = reinterpret_cast<const Real*>(kernel.data + kernel_offset + i * row.from_stride);
      auto* value = reinterpret_cast<Real*>(spectrum.data + offset + i * row.to_stride);
      const Real real = value[0] * factor[0] - value[1] * factor[1];
      value[1] = value[0] * factor[1] + value[1] * factor[0];
      value[0] = real;
    }
  });
}

template <class Real>
void sum_in_shells(const Binning& binning, const std::vector<FrequencyAxis>& frequencies,
                   const View& spectrum, double* sums) {
  const FrequencyAxis along = frequencies.back();
  const Index first = spectrum.box.begin.back();
  const Index count = spectrum.box.end.back() - first;
  for_each_row<Real>(spectrum, frequencies, [&](const Real* row, double f2, int row_modes) {
    for (Index i = 0; i < count; ++i) {
      const Index shell = binning.shell(f2 + along.squared(first + i));
      if (shell > binning.bins) continue;
      const double real = row[2 * i];
      const double imaginary = row[2 * i + 1];
      const int modes = row_modes * along.modes(first + i);
      const double power = modes * (real * real + imaginary * imaginary);
      sums[binning.errors_at() + shell] += rounding_error(sums[shell], power);
      sums[shell] += power;
      sums[binning.modes_at() + shell] += modes;
    }
  });
}

}  // namespace

void apply_middle(const Steps& steps, const View& spectrum, const View& kernel, double* sums) {
  with_precision(spectrum.type, [&](auto real) {
    using Real = decltype(real);
    if (const auto* gain = std::get_if<Gain>(&steps.middle)) {
      multiply_by_gain<Real>(*gain, steps.frequencies, spectrum);
    } else if (const auto* binning = std::get_if<Binning>(&steps.middle)) {
      sum_in_shells<Real>(*binning, steps.frequencies, spectrum, sums);
    } else if (const auto* callback = std::get_if<Operator>(&steps.middle)) {
      (*callback)(spectral_tile(spectrum, nullptr));
    } else if (steps.has_kernel()) {
      multiply_by_kernel<Real>(kernel, spectrum);
    }
  });
}

}  // namespace bigfft::detail
