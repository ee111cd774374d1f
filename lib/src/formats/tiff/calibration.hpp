#pragma once

#include <map>

#include "formats/packing.hpp"

namespace bigfft::detail::formats::tiff {

/// What the stored numbers of one sample stand for.
struct Band {
  double scale = 1;
  double offset = 0;
  std::optional<long double> no_data{};  ///< Finite, as NaN and infinities are missing anyway.
  bool blank_is_nan = false;             ///< GDAL_NODATA is one of those.

  Packing packing(const NumberFormat& number) const;
  bool operator==(const Band&) const = default;
};

/// What the stored numbers of a page stand for.
struct Calibration {
  Band usual{};
  std::map<Index, Band> bands{};  ///< By sample, where one has its own.
  std::string unit{};
  std::map<Index, std::string> descriptions{};  ///< By sample, as GDAL has them.
  /// Completes "the file has", with the way out, if the numbers cannot be read as values.
  std::string obstacle{};

  const Band& band(Index sample) const;
  Band& own_band(Index sample) { return bands.try_emplace(sample, usual).first->second; }
  bool is_all(const Band& wanted, Index samples) const;
};

}  // namespace bigfft::detail::formats::tiff
