#include "files/open/spectra.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "operations/shared/basics.hpp"

namespace bigfft::detail {
namespace {

using formats::SpectrumAttributes;

bool are_alike(SpectrumAttributes a, SpectrumAttributes b) {
  for (SpectrumAttributes* spectrum : {&a, &b}) spectrum->kinds.resize(spectrum->axes.size(), Kind::dft);
  return a.field_shape == b.field_shape && a.axes == b.axes && a.half == b.half && a.shifted == b.shifted &&
         a.norm == b.norm && a.kinds == b.kinds;
}

}  // namespace

std::optional<SpectrumAttributes> attributes_of(const Problem& spectra) {
  if (spectra.shape.empty() || !spectra.modes.empty()) return {};
  const std::vector<int> axes = checked_axes(spectra.axes, spectra.shape);
  std::vector<Transform> transforms = forward_transforms(spectra.shape, spectra.type, axes, spectra.kinds);
  std::ranges::sort(transforms, {}, &Transform::axis);
  SpectrumAttributes attributes{.field_shape = spectra.shape, .norm = spectra.norm};
  for (const Transform& transform : transforms) {
    if (attributes.half && transform.is_dft()) return {};
    attributes.half |= transform.real;
    attributes.axes.push_back(transform.axis);
    attributes.kinds.push_back(transform.kind);
  }
  return attributes;
}

void require_spectrum(const ChosenArray& array, const std::optional<SpectrumAttributes>& wanted,
                      const std::string& taker) {
  if (const auto recorded = array.spectrum(); recorded && !(wanted && are_alike(*recorded, *wanted))) {
    throw InvalidArgument(fmt::format("{} is a spectrum with other axes, kinds, norm or shift than {} has",
                                      array.label(), taker));
  }
}

}  // namespace bigfft::detail
