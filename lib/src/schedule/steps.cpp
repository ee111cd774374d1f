#include "schedule/steps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace bigfft::detail {
namespace {

Box after_steps(Box box, const std::vector<AxisStep>& steps) {
  for (const AxisStep& step : steps) box = with_range(std::move(box), step.axis, 0, step.after.to);
  return box;
}

void describe_steps(std::vector<std::string>& words, const std::vector<AxisStep>& steps, const char* name) {
  if (steps.empty()) return;
  std::vector<std::string> axes;
  axes.reserve(steps.size());
  for (const AxisStep& step : steps)
    axes.push_back(fmt::format("{}{}", step.axis, step.real ? " (real)" : ""));
  words.push_back(
      fmt::format("{} along {} {}", name, steps.size() > 1 ? "axes" : "axis", fmt::join(axes, ", ")));
}

}  // namespace

Index Steps::sums() const { return has_output() ? 0 : std::get<Binning>(middle).sums(); }

std::vector<int> Steps::axes() const {
  std::vector<int> result;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (transforms(axis)) result.push_back(axis);
  }
  return result;
}

bool Steps::transforms(int axis) const {
  const auto along = [axis](const AxisStep& step) { return step.axis == axis; };
  return std::ranges::any_of(forward, along) || std::ranges::any_of(inverse, along);
}

Shape Steps::crop_input(Shape input) {
  for (AxisStep& step : forward.empty() ? inverse : forward) {
    AxisMap& map = step.before;
    if (map.offset == 0 && map.from > map.to) input[step.axis] = map.from = map.to;
  }
  return input;
}

Type Steps::output_type() const {
  if (!inverse.empty() && inverse.back().real) return real_of(input_type);
  return forward.empty() ? input_type : complex_of(input_type);
}

Box Steps::spectrum_box(Box input) const { return after_steps(std::move(input), forward); }

Box Steps::output_box(const Box& input) const { return after_steps(spectrum_box(input), inverse); }

Box Steps::kernel_box(Box input) const {
  const Shape& shape = std::get<Product>(middle).kernel_shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (transforms(axis) || shape[axis] == 1) input = with_range(std::move(input), axis, 0, shape[axis]);
  }
  return input;
}

Steps Steps::kernel_steps() const {
  Steps result{.input_type = input_type, .forward = forward};
  for (AxisStep& step : result.forward) {
    step.before = {.from = std::get<Product>(middle).kernel_shape[step.axis], .to = step.length};
  }
  return result;
}

std::string Steps::describe() const {
  constexpr std::array middles{"", "gain", "product with the kernel", "operator", "sum in shells"};
  std::vector<std::string> words;
  describe_steps(words, forward, "FFT");
  if (has_middle()) words.emplace_back(middles.at(middle.index()));
  describe_steps(words, inverse, "inverse FFT");
  return words.empty() ? "unpack" : fmt::format("{}", fmt::join(words, "; "));
}

}  // namespace bigfft::detail
