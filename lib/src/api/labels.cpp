#include "api/labels.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "files/open/defaults.hpp"
#include "files/open/metadata.hpp"
#include "files/open/regions.hpp"
#include "operations/text_values.hpp"

namespace bigfft::detail {
namespace {

constexpr const char* labelled_array = "the array";

}  // namespace

struct Labels::State {
  formats::Metadata metadata;
  Shape shape;
};

Labels::Labels(const std::vector<LabelledAxis>& axes) {
  State state;
  for (const LabelledAxis& given : axes) {
    state.metadata.axes.push_back(axis_of(given));
    state.shape.push_back(given.length);
  }
  state_ = std::make_shared<State>(std::move(state));
}

std::vector<int> Labels::default_axes() const {
  return detail::default_axes(state_->metadata, state_->shape);
}

void Labels::refuse_doubtful_axis() const {
  detail::refuse_doubtful_axis(state_->metadata, state_->shape, labelled_array);
}

int Labels::axis_named(const std::string& name) const {
  return axes_named(state_->metadata, {name}, labelled_array)[0];
}

std::optional<double> Labels::step(int axis) const { return state_->metadata.axes.at(axis).step; }

std::vector<double> Labels::spacing(const std::string& operation, const std::vector<int>& axes,
                                    bool is_asked_for) const {
  const Description::Spacing use = description_of(operation).spacing;
  if (!is_asked_for && use != Description::Spacing::file) return {};
  const Spacing found = (is_asked_for ? spacing_in : default_spacing)(state_->metadata, axes, labelled_array);
  return (use == Description::Spacing::directed ? found : found.undirected()).steps;
}

std::optional<std::vector<double>> Labels::lengths(const std::string& text,
                                                   const std::vector<int>& axes) const {
  const Measures given = parse_measures(text);
  if (given.unit.empty()) return {};
  const std::string unit = default_spacing(state_->metadata, axes, labelled_array).unit;
  if (unit.empty())
    throw InvalidArgument(
        "a length with a unit needs coordinates with `units`; or give bare numbers of cells");
  if (auto values = measures_in(given, unit)) return values;
  throw InvalidArgument(
      fmt::format("the coordinates are in {:.40}, which does not convert to {}; give bare numbers of cells",
                  unit, given.unit));
}

std::vector<double> Labels::steps_in_cells_of(const Labels& other, const std::vector<int>& axes) const {
  return relative_steps(state_->metadata, axes, other.state_->metadata.axes);
}

void Labels::require_same_region(const std::vector<std::pair<std::string, Labels>>& arrays) {
  std::vector<Region> regions;
  regions.reserve(arrays.size());
  for (const auto& [name, labels] : arrays)
    regions.push_back({name, labels.state_->metadata.axes, labels.state_->shape});
  detail::require_same_region(regions);
}

bool Labels::is_mask(const std::string& operation, const std::string& parameter) {
  return setter_named(description_of(operation).parameters, parameter, operation).is_mask;
}

bool Labels::keeps_quantity(const std::string& operation) {
  return description_of(operation).output == Description::Output::same_quantity;
}

bool Labels::gives_shifts(const std::string& operation) {
  return description_of(operation).output == Description::Output::shifts;
}

}  // namespace bigfft::detail
