#include "files/open/regions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <bigfft/errors.hpp>

#include "formats/stored_array.hpp"
#include "support/units.hpp"

namespace bigfft::detail {
namespace {

/// A bare voxel size says nothing of a place, even if `select` has moved its origin.
bool states_place(const formats::Axis& axis) {
  if (is_batch_axis(axis)) return false;
  return !axis.coordinates.empty() ||
         (axis.step && std::abs(axis.origin / *axis.step - static_cast<double>(axis.skipped)) > 1e-6);
}

double place_at(const formats::Axis& axis, Index index) {
  return axis.coordinates.empty() ? axis.origin + static_cast<double>(index) * axis.step.value_or(0)
                                  : axis.coordinates[index];
}

void require_same_places(const Region& first, const Region& other, std::size_t i) {
  const formats::Axis& own = first.axes[i];
  const formats::Axis& given = other.axes[i];
  const std::optional<double> factor = converted(1, given.unit, own.unit);
  // One unit has many spellings, and equal steps show that these are two of them.
  if (!factor && given.unit != own.unit && !(given.step && own.has_step(*given.step, given.unit))) return;
  const Index last = first.shape[i] - 1;
  const bool are_listed = !own.coordinates.empty() && !given.coordinates.empty();
  for (Index index = 0; index <= last; index += are_listed ? 1 : last) {
    const double here = place_at(own, index), there = place_at(given, index) * factor.value_or(1);
    const double cell = std::max(std::abs(here - place_at(own, std::max<Index>(index - 1, 0))),
                                 std::abs(here - place_at(own, std::min(index + 1, last))));
    // A staggered grid is off by half a cell, as is a file that gives corners for centres.
    if (!(std::abs(there - here) > 0.75 * cell)) continue;
    throw InvalidArgument(
        fmt::format("{} and {} cover different regions: index {} of axis {} lies at {:.9g} in one and at "
                    "{:.9g}{}{:.40} in the other; put them on one grid or, to combine them as they are, "
                    "give one as bare values, from numpy.save",
                    first.label, other.label, index, i, here, there, own.unit.empty() ? "" : " ", own.unit));
  }
}

void require_same_texts(const Region& first, const Region& other, std::size_t i) {
  std::vector<std::string> own = first.axes[i].texts, given = other.axes[i].texts;
  if (own == given) return;
  std::ranges::sort(own);
  std::ranges::sort(given);
  if (own != given) return;
  throw InvalidArgument(
      fmt::format("{} and {} have the same names along axis {} in another order; reorder one of them",
                  first.label, other.label, i));
}

}  // namespace

void require_same_region(const std::vector<Region>& arrays) {
  for (std::size_t i = 0; !arrays.empty() && i < arrays[0].shape.size(); ++i) {
    const Region* placed = nullptr;
    const Region* named = nullptr;
    for (const Region& array : arrays) {
      // One that repeats along the axis has no place on it, and other shapes are refused elsewhere.
      if (array.shape.size() != arrays[0].shape.size() || array.shape[i] == 1) continue;
      if (states_place(array.axes[i])) {
        if (placed == nullptr)
          placed = &array;
        else if (placed->shape[i] == array.shape[i])
          require_same_places(*placed, array, i);
      }
      if (array.axes[i].texts.empty()) continue;
      if (named == nullptr)
        named = &array;
      else
        require_same_texts(*named, array, i);
    }
  }
}

}  // namespace bigfft::detail
