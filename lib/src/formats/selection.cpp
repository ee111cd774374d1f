#include "formats/selection.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "geometry/box.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

/// One term for each axis.
std::vector<std::string_view> terms_of(std::string_view text, std::size_t rank) {
  text = trimmed(text);
  if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')')))
    text = text.substr(1, text.size() - 2);
  std::vector<std::string_view> terms = split(text, ',');
  std::ranges::transform(terms, terms.begin(), trimmed);
  if (terms.back().empty()) terms.pop_back();
  const auto is_ellipsis = [](std::string_view term) { return term == "..." || term == "\u2026"; };
  if (std::ranges::count_if(terms, is_ellipsis) > 1) throw InvalidArgument("'...' can stand only once");
  auto rest = std::ranges::find_if(terms, is_ellipsis);
  if (rest != terms.end()) rest = terms.erase(rest);
  if (terms.size() > rank)
    throw InvalidArgument(fmt::format("it has {} indices for {} axes", terms.size(), rank));
  terms.insert(rest, rank - terms.size(), ":");
  return terms;
}

Index index_in(std::string_view text) {
  if (const auto index = to_number<Index>(text)) return *index;
  throw InvalidArgument(
      fmt::format("'{:.40}' is not a whole number; write indices as NumPy does, such as 2,:,100:612", text));
}

std::pair<Index, Index> slice_of(std::string_view term, Index length) {
  const std::vector<std::string_view> parts = split(term, ':');
  if (parts.size() > 3 || (parts.size() == 3 && !trimmed(parts[2]).empty() && index_in(parts[2]) != 1))
    throw InvalidArgument(fmt::format("'{:.40}' is not a slice with step 1", term));
  const auto edge = [&](std::string_view text, Index absent) {
    const Index index = trimmed(text).empty() ? absent : index_in(text);
    return std::clamp<Index>(index < 0 ? index + length : index, 0, length);
  };
  return {edge(parts[0], 0), edge(parts[1], length)};
}

Selection selection_of(std::string_view text, const Shape& shape) {
  Selection selection{box_of(shape)};
  const std::vector<std::string_view> terms = terms_of(text, shape.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Index& begin = selection.box.begin[axis];
    Index& end = selection.box.end[axis];
    if (terms[axis].find(':') != std::string_view::npos) {
      std::tie(begin, end) = slice_of(terms[axis], shape[axis]);
      if (begin >= end) throw InvalidArgument(fmt::format("{} leaves nothing of axis {}", terms[axis], axis));
      selection.kept_axes.push_back(axis);
      continue;
    }
    const Index index = index_in(terms[axis]);
    if (index < -shape[axis] || index >= shape[axis])
      throw InvalidArgument(fmt::format("the index {} is out of range for axis {}", index, axis));
    begin = index < 0 ? index + shape[axis] : index;
    end = begin + 1;
  }
  if (selection.kept_axes.empty()) throw InvalidArgument("it leaves a single number, and no axis");
  return selection;
}

}  // namespace

Shape Selection::shape() const {
  Shape shape;
  for (const int axis : kept_axes) shape.push_back(box.extent(axis));
  return shape;
}

Metadata Selection::applied_to(Metadata metadata) const {
  const std::optional<int> channels = channel_axis(metadata);
  metadata.appearance.keep(box, channels);
  if (channels && std::ranges::count(kept_axes, *channels) == 0 && !metadata.axes[*channels].texts.empty())
    metadata.notes.emplace("long_name",
                           Attribute{.texts = {metadata.axes[*channels].texts[box.begin[*channels]]}});
  std::vector<Axis> kept;
  for (const int i : kept_axes) {
    Axis& axis = kept.emplace_back(std::move(metadata.axes[i]));
    axis.skipped += box.begin[i];
    axis.origin += static_cast<double>(box.begin[i]) * axis.step.value_or(0);
    if (!axis.texts.empty())
      axis.texts = {axis.texts.begin() + box.begin[i], axis.texts.begin() + box.end[i]};
    if (axis.coordinates.empty()) continue;
    axis.coordinates = {axis.coordinates.begin() + box.begin[i], axis.coordinates.begin() + box.end[i]};
    axis.fit_step();
  }
  metadata.axes = std::move(kept);
  return metadata;
}

Selection parse_selection(std::string_view text, const Shape& shape) {
  try {
    return selection_of(text, shape);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(
        fmt::format("`select` {:.200} of the shape {}: {}", text, shape_text(shape), error.what()));
  }
}

}  // namespace bigfft::detail::formats
