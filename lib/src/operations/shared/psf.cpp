#include "operations/shared/psf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include <bigfft/errors.hpp>

#include "operations/shared/hot_pixels.hpp"
#include "operations/shared/pedestal.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Values within this share of the peak count as equal.
constexpr double peak_rounding = 1e-6;

using Line = std::vector<double>;

Index modulo(Index index, Index period) { return (index % period + period) % period; }

/// Replaces each line along `axis` by the `length` values that `make` writes over zeros.
void remake_lines(Psf& psf, int axis, Index length, const std::function<void(const Line&, Line&)>& make) {
  Shape shape = psf.shape;
  shape[axis] = length;
  Psf made(shape);
  const Index stride = psf.stride(axis);
  Line from(psf.shape[axis]);
  Line to(length);
  for (Index line = 0; line < std::ssize(made.values) / length; ++line) {
    const auto at = [&](const Line& values, Index i) {
      return (line / stride * std::ssize(values) + i) * stride + line % stride;
    };
    for (Index i = 0; i < std::ssize(from); ++i) from[i] = psf.values[at(from, i)];
    std::ranges::fill(to, 0);
    make(from, to);
    for (Index i = 0; i < length; ++i) made.values[at(to, i)] = to[i];
  }
  psf = std::move(made);
}

/// Whether it is the same when turned end for end along all axes, as a centred ring or line is.
bool is_balanced(const Psf& psf) {
  const double tolerance = peak_rounding * std::abs(std::ranges::max(psf.values));
  return std::equal(psf.values.begin(), psf.values.end(), psf.values.rbegin(),
                    [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

/// Whether the light of a peak near one end of the line continues at the other.
bool crosses_the_ends(Line line, Index peak) {
  const Index n = std::ssize(line);
  if (n < 3) return false;
  const double least = std::ranges::min(line);
  for (double& value : line) value -= least;
  if (peak == 0) return 2 * line.back() >= line[1];
  const double at_ends = std::min(line.front(), line.back());
  return 3 * std::min(peak, n - peak) <= n && at_ends > 2 * line[n / 2] && at_ends > 0.01 * line[peak];
}

/// Rolls index 0 to the centre along the axes that are in FFT order, and returns whether any is.
bool undo_fft_order(Psf& psf) {
  const Shape peak = psf.peak();
  const bool balanced = is_balanced(psf);
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(peak); ++axis) {
    if (balanced && psf.shape[axis] % 2 == 1) continue;
    if (crosses_the_ends(psf.line(peak, axis), peak[axis])) axes.push_back(axis);
  }
  for (const int axis : axes) {
    const Index n = psf.shape[axis];
    remake_lines(psf, axis, n, [&](const Line& from, Line& to) {
      std::ranges::rotate_copy(from, from.end() - (n - 1) / 2, to.begin());
    });
  }
  return !axes.empty();
}

/// Pads with zeros and crops zeros, so that no light is lost.
void centre_on(Psf& psf, const Shape& index) {
  const Box lit = psf.lit_box();
  for (int axis = 0; axis < std::ssize(index); ++axis) {
    const Index reach = std::max(index[axis] - lit.begin[axis], lit.end[axis] - 1 - index[axis]);
    remake_lines(psf, axis, 2 * reach + 1, [&](const Line& from, Line& to) {
      for (Index i = lit.begin[axis]; i < lit.end[axis]; ++i) to[i - index[axis] + reach] = from[i];
    });
  }
}

/// A cubic through the square roots, which are smoother than the values and give no negative lobes.
double interpolated(const Line& line, double position) {
  const auto cell = static_cast<Index>(std::floor(position));
  const auto root = [&](Index step) {
    return std::sqrt(std::max(0.0, line[std::clamp<Index>(cell + step, 0, std::ssize(line) - 1)]));
  };
  const double t = position - static_cast<double>(cell);
  const double before = root(-1);
  const double left = root(0);
  const double right = root(1);
  const double after = root(2);
  const double square = 2 * before - 5 * left + 4 * right - after;
  const double cube = 3 * (left - right) + after - before;
  const double value = std::max(0.0, left + t / 2 * (right - before + t * (square + t * cube)));
  return value * value;
}

void resample_axis(Psf& psf, int axis, double step) {
  const Index centre = psf.centre()[axis];
  const auto last = static_cast<double>(psf.shape[axis] - 1);
  const double cells = (last - static_cast<double>(centre) + 0.5) / step;
  const auto reach = static_cast<Index>(std::min(cells, static_cast<double>(Psf::max_values)));
  remake_lines(psf, axis, 2 * reach + 1, [&](const Line& from, Line& to) {
    for (Index i = 0; i < std::ssize(to); ++i) {
      const double position = static_cast<double>(centre) + static_cast<double>(i - reach) * step;
      if (position >= -0.5) to[i] = interpolated(from, position);
    }
  });
}

/// Returns whether any axis needed it.
bool resample_psf(Psf& psf, const std::vector<double>& steps) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(steps); ++axis) {
    if (steps[axis] != 1 && psf.shape[axis] > 1) axes.push_back(axis);
  }
  // What shrinks comes first, so nothing on the way is larger than both ends.
  std::ranges::stable_sort(axes, std::greater<>(), [&](int axis) { return steps[axis]; });
  for (const int axis : axes) resample_axis(psf, axis, steps[axis]);
  if (!axes.empty() && psf.values.size() == 1) {
    throw InvalidArgument(
        "the whole PSF is smaller than one voxel of the image, so it blurs nothing; correct the voxel size "
        "of "
        "either file, or take the PSF as it is with `psf_as_is`");
  }
  return !axes.empty();
}

}  // namespace

Psf::Psf(Shape lengths) : shape(std::move(lengths)) {
  if (std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>()) > max_values) {
    throw InvalidArgument(fmt::format(
        "a PSF may have {} values, also once it is centred and on the image's voxels, and this one "
        "would be {}; crop it around its peak, and check its voxel size",
        max_values, shape_text(shape)));
  }
  values.resize(product(shape));
}

Index Psf::offset_of(const Shape& index) const {
  return std::inner_product(index.begin(), index.end(), dense_strides(shape, 1).begin(), Index{0});
}

Shape Psf::centre() const {
  Shape index = shape;
  for (Index& length : index) length = (length - 1) / 2;
  return index;
}

Shape Psf::peak() const {
  const double highest = std::ranges::max(values);
  const Tiling cells(box_of(shape), Shape(shape.size(), 1));
  const Shape middle = centre();
  std::pair<Index, Shape> best{max_values * max_values, middle};
  for (Index offset = 0; offset < cells.count(); ++offset) {
    if (values[offset] < highest - peak_rounding * std::abs(highest)) continue;
    Shape index = cells[offset].begin;
    Index squared = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      squared += (index[axis] - middle[axis]) * (index[axis] - middle[axis]);
    if (squared < best.first) best = {squared, std::move(index)};
  }
  return best.second;
}

std::vector<double> Psf::line(Shape index, int axis) const {
  index[axis] = 0;
  std::vector<double> along;
  for_each_in(with_range(box_at(index, Shape(shape.size(), 1)), axis, 0, shape[axis]),
              [&](Index offset) { along.push_back(values[offset]); });
  return along;
}

Box Psf::lit_box() const {
  Box box = box_of(shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto is_dark = [&](Index plane) {
      bool dark = true;
      for_each_in(with_range(box, axis, plane, plane + 1),
                  [&](Index offset) { dark &= values[offset] == 0; });
      return dark;
    };
    while (box.extent(axis) > 0 && is_dark(box.begin[axis])) ++box.begin[axis];
    if (box.extent(axis) == 0) return box_of(shape);
    while (is_dark(box.end[axis] - 1)) --box.end[axis];
  }
  return box;
}

std::shared_ptr<const void> Psf::values_as(Type type) const {
  return with_precision(type, [&]<class Real>(Real) {
    const auto rounded = std::make_shared<std::vector<Real>>(values.size());
    std::ranges::transform(values, rounded->begin(), [](double value) { return static_cast<Real>(value); });
    return std::shared_ptr<const void>(rounded, rounded->data());
  });
}

Psf stacked(std::vector<Psf> psfs, int axis) {
  Shape shape = psfs[0].shape;
  for (const Psf& psf : psfs) shape = bounding(std::move(shape), psf.shape);
  shape[axis] = std::ssize(psfs);
  Psf all(shape);
  for (Index i = 0; i < shape[axis]; ++i) {
    const Psf psf = std::move(psfs[i]);
    Shape corner = all.centre();
    std::ranges::transform(corner, psf.centre(), corner.begin(), std::minus<>());
    corner[axis] = i;
    auto value = psf.values.begin();
    all.for_each_in(box_at(corner, psf.shape), [&](Index offset) { all.values[offset] = *value++; });
  }
  return all;
}

std::vector<Psf> unstacked(const Psf& all, int axis) {
  std::vector<Psf> psfs;
  for (Index i = 0; i < all.shape[axis]; ++i) {
    const Box box = with_range(box_of(all.shape), axis, i, i + 1);
    auto value = psfs.emplace_back(box.shape()).values.begin();
    all.for_each_in(box, [&](Index offset) { *value++ = all.values[offset]; });
  }
  return psfs;
}

std::vector<std::string> prepare_psf(Psf& psf, const std::vector<double>& steps) {
  std::vector<std::string> changes;
  // The user's PSF lacks the axes that stand for the image's batches.
  const auto along_own_axes = [measured = psf.shape](const Shape& numbers) {
    Shape own;
    for (std::size_t axis = 0; axis < numbers.size(); ++axis) {
      if (measured[axis] > 1) own.push_back(numbers[axis]);
    }
    return own;
  };
  if (const int count = remove_hot_pixels(psf); count > 0)
    changes.push_back(fmt::format("less {} hot pixel{}", count, count == 1 ? "" : "s"));
  if (undo_fft_order(psf)) changes.emplace_back("rolled out of FFT order");
  // Removing noise evens out neighbours, so the peak is found first.
  const Shape peak = is_balanced(psf) ? psf.centre() : psf.peak();
  const std::optional<Pedestal> pedestal = find_pedestal(psf);
  if (pedestal) {
    take_off(*pedestal, psf);
    changes.push_back(
        fmt::format("less a pedestal of {:.4g} with noise of {:.2g}", pedestal->level, pedestal->noise));
  }
  const bool moves = peak != psf.centre();
  if (moves)
    changes.push_back(fmt::format("centred on its peak at [{}]", fmt::join(along_own_axes(peak), ", ")));
  if (moves || pedestal) centre_on(psf, peak);
  if (resample_psf(psf, steps))
    changes.push_back(
        fmt::format("resampled to {} of the image's voxels", shape_text(along_own_axes(psf.shape))));
  return changes;
}

bool is_lopsided(const Psf& psf, int axis, double tolerance) {
  const Index stride = psf.stride(axis);
  const Index centre = psf.centre()[axis];
  double sum = 0;
  double difference = 0;
  for (Index offset = 0; offset < std::ssize(psf.values); ++offset) {
    const Index index = offset / stride % psf.shape[axis];
    const double mirrored = index > 2 * centre ? 0 : psf.values[offset + 2 * (centre - index) * stride];
    sum += psf.values[offset];
    difference += std::abs(psf.values[offset] - mirrored);
  }
  return difference > tolerance * sum;
}

void wrap_around(Psf& psf, int axis, Index period) {
  const Index shift = (period - 1) / 2 - psf.centre()[axis];
  remake_lines(psf, axis, period, [&](const Line& from, Line& to) {
    for (Index i = 0; i < std::ssize(from); ++i) to[modulo(i + shift, period)] += from[i];
  });
}

}  // namespace bigfft::detail
