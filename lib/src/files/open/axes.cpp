#include "files/open/axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include <bigfft/errors.hpp>

#include "files/open/defaults.hpp"
#include "geometry/box.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

using Axes = std::vector<int>;
constexpr std::size_t most_axes = 3;

Axes run_of(std::size_t first, std::size_t count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), static_cast<int>(first));
  return axes;
}

Shape lengths_along(const Shape& shape, const Axes& axes) {
  Shape lengths;
  for (const int axis : axes) lengths.push_back(shape[axis]);
  return lengths;
}

Axes long_axes(const Shape& shape) {
  return default_axes({.axes = std::vector<formats::Axis>(shape.size())}, shape);
}

Axes given_axes(const Axes& given, const Shape& shape) {
  try {
    Axes axes = checked_axes(given, shape);
    std::ranges::sort(axes);
    return axes;
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("`axes` {}: {}", fmt::join(given, ","), error.what()));
  }
}

/// For `dims` that name every axis of the array: the ones to transform. A fourth axis of length 1, as `h5ls`
/// prints for a single channel, is left out.
Axes axes_within(const Shape& dims, const AxisOptions& options) {
  if (!options.axes.empty()) return given_axes(options.axes, dims);
  return dims.size() > most_axes ? long_axes(dims) : run_of(0, dims.size());
}

/// The halved one's position among `count` transformed axes. Too long a list of kinds is refused later.
std::size_t halved_among(std::size_t count, const AxisOptions& options) {
  return count - 1 - std::min(options.after_halved, count - 1);
}

Shape halved(Shape lengths, const Axes& axes, const AxisOptions& options) {
  Index& length = lengths[axes[halved_among(axes.size(), options)]];
  if (options.half) length = length / 2 + 1;
  return lengths;
}

/// Every way in which `dims` names some axes of `shape`, as they are.
std::vector<AxisChoice> matches(const Shape& shape, const AxisOptions& options) {
  const Shape& dims = options.dims;
  if (!options.axes.empty() && options.axes.size() == dims.size()) {
    const Axes axes = given_axes(options.axes, shape);
    if (lengths_along(shape, axes) == halved(dims, run_of(0, dims.size()), options))
      return {{shape, axes, dims}};
    return {};
  }
  std::vector<AxisChoice> found;
  if (dims.size() > shape.size() || (!options.axes.empty() && dims.size() != shape.size())) return found;
  const Axes within = axes_within(dims, options);
  const Shape stored = halved(dims, within, options);
  for (std::size_t first = 0; first + dims.size() <= shape.size(); ++first) {
    if (lengths_along(shape, run_of(first, dims.size())) != stored) continue;
    found.push_back({shape, within, lengths_along(dims, within)});
    for (int& axis : found.back().axes) axis += static_cast<int>(first);
  }
  return found;
}

bool takes_shape_from_dims(const Shape& shape, const AxisOptions& options) {
  return long_axes(shape).size() == 1 && options.axes.size() <= options.dims.size() &&
         std::ranges::max(shape) == product(stored_dims(options));
}

/// Also for axes that lie outside the shape, which then simply does not match.
template <class Test>
bool holds(const Test& test) {
  try {
    return test();
  } catch (const InvalidArgument&) {
    return false;
  }
}

bool matches_as_it_is(const Shape& shape, const AxisOptions& options) {
  return holds([&] { return !matches(shape, options).empty(); });
}

AxisChoice choose_by_dims(const Shape& shape, const AxisOptions& options, const std::string& label) {
  const bool flat =
      !matches_as_it_is(shape, options) && holds([&] { return takes_shape_from_dims(shape, options); });
  const std::vector<AxisChoice> found = matches(flat ? stored_dims(options) : shape, options);
  if (found.size() == 1) return found.front();
  const std::string dims =
      fmt::format("`dims` {}{}", shape_text(options.dims),
                  options.half ? " (a real shape, whose last length n is stored as n / 2 + 1)" : "");
  if (found.empty()) {
    throw InvalidArgument(fmt::format(
        "{} does not match {}{}, whose shape is {}; correct it, leave it out, or add `resize` to crop or pad",
        dims, options.axes.empty() ? "" : fmt::format("`axes` {} of ", fmt::join(options.axes, ",")), label,
        shape_text(shape)));
  }
  throw InvalidArgument(fmt::format(
      "{} matches {}, whose shape is {}, in several places; choose with `axes` {} or `axes` {}", dims, label,
      shape_text(shape), fmt::join(found.front().axes, ","), fmt::join(found.back().axes, ",")));
}

/// `dims` may be the lengths of the default axes, or the whole shape if that has too many to transform.
AxisOptions with_default_axes(const Shape& shape, const AxisOptions& options) {
  const std::size_t count = options.dims.size();
  if (!options.axes.empty() || (count != options.defaults.size() && count <= most_axes)) return options;
  AxisOptions chosen = options;
  chosen.axes = options.defaults;
  return matches_as_it_is(shape, chosen) ? chosen : options;
}

AxisChoice choose_without_dims(const Shape& shape, const AxisOptions& options) {
  AxisChoice choice{shape, !options.axes.empty()      ? given_axes(options.axes, shape)
                           : options.defaults.empty() ? long_axes(shape)
                                                      : options.defaults};
  choice.lengths = lengths_along(shape, choice.axes);
  Index& length = choice.lengths[halved_among(choice.axes.size(), options)];
  if (options.half) length = 2 * (length - 1);
  return choice;
}

AxisChoice choose_resized(const Shape& shape, const AxisOptions& options, const std::string& label) {
  const Shape& dims = options.dims;
  if (options.axes.empty() && dims.size() == shape.size()) {
    Axes axes = run_of(0, shape.size());
    if (axes.size() > most_axes) {
      Shape larger(shape.size());
      std::ranges::transform(shape, dims, larger.begin(), std::ranges::max);
      axes = long_axes(larger);
    }
    return {shape, axes, lengths_along(dims, axes)};
  }
  AxisChoice choice = choose_without_dims(shape, options);
  if (choice.axes.size() != dims.size()) {
    throw InvalidArgument(
        fmt::format("`dims` {} does not give one length for each of the axes {} of {}, whose shape is {}; "
                    "say with `axes` which "
                    "ones `resize` applies to",
                    shape_text(dims), fmt::join(choice.axes, ","), label, shape_text(shape)));
  }
  choice.lengths = dims;
  return choice;
}

}  // namespace

Shape stored_dims(const AxisOptions& options) {
  return halved(options.dims, axes_within(options.dims, options), options);
}

bool fits_dims(const Shape& shape, const AxisOptions& options) {
  if (options.resize) return holds([&] { return !choose_resized(shape, options, "").axes.empty(); });
  return matches_as_it_is(shape, options) || holds([&] { return takes_shape_from_dims(shape, options); });
}

AxisChoice choose_axes(const Shape& shape, const AxisOptions& options, const std::string& label) {
  AxisChoice choice = options.dims.empty() ? choose_without_dims(shape, options)
                      : options.resize     ? choose_resized(shape, options, label)
                                           : choose_by_dims(shape, with_default_axes(shape, options), label);
  if (choice.axes.size() > most_axes) {
    throw InvalidArgument(fmt::format(
        "{} has the shape {}, and {} of its axes would be transformed; name at most 3 with `axes` or `dims`",
        label, shape_text(choice.shape), choice.axes.size()));
  }
  if (const std::size_t at = halved_among(choice.axes.size(), options); choice.lengths[at] == 0) {
    throw InvalidArgument(fmt::format(
        "`real` needs `dims` here: axis {} of {} has length 1, so 2 (m - 1) is 0", choice.axes[at], label));
  }
  return choice;
}

}  // namespace bigfft::detail
