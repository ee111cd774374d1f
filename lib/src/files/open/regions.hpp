#pragma once

#include "formats/metadata.hpp"

namespace bigfft::detail {

/// Where an array lies.
struct Region {
  std::string label{};
  std::vector<formats::Axis> axes{};
  Shape shape{};
};

/// For arrays that are combined cell by cell, and whose axes line up. Throws InvalidArgument if two of them
/// give a cell different places, or have the same names in another order. Times and channels may differ.
void require_same_region(const std::vector<Region>& arrays);

}  // namespace bigfft::detail
