#include "formats/tiff/calibration.hpp"

#include <algorithm>
#include <limits>

namespace bigfft::detail::formats::tiff {

Packing Band::packing(const NumberFormat& number) const {
  Packing packing{.scalar = number.scalar, .scale = scale, .offset = offset};
  if (!no_data) return packing;
  const auto add = [&](long double value) { packing.add_mark(number, value, "its GDAL_NODATA"); };
  constexpr long double most_single = std::numeric_limits<float>::max();
  constexpr long double most_double = std::numeric_limits<double>::max();
  const long double most = number.scalar == Scalar::f32 ? most_single : most_double;
  if (std::abs(*no_data) <= most) add(*no_data);
  if (is_integer(number.scalar)) return packing;
  // The mark is text. It may have too few digits for the end of a type's range, or for a widened float.
  for (const long double end : {most_single, most_double}) {
    if (end <= most && std::abs(std::abs(*no_data) / end - 1) < 0.01) add(std::copysign(end, *no_data));
  }
  if (std::abs(*no_data) <= most_single && static_cast<float>(*no_data) != 0)
    add(static_cast<float>(*no_data));
  return packing;
}

const Band& Calibration::band(Index sample) const {
  const auto found = bands.find(sample);
  return found == bands.end() ? usual : found->second;
}

bool Calibration::is_all(const Band& wanted, Index samples) const {
  return (std::ssize(bands) == samples || usual == wanted) &&
         std::ranges::all_of(bands, [&](const auto& own) { return own.second == wanted; });
}

}  // namespace bigfft::detail::formats::tiff
