#include "files/request_kinds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "recipes/parts.hpp"

namespace bigfft::detail {

std::size_t kinds_after_last_dft(const std::vector<Kind>& kinds) {
  return std::find(kinds.rbegin(), kinds.rend(), Kind::dft) - kinds.rbegin();
}

void check_ascending(const std::vector<int>& given_axes, const Shape& shape, const char* option) {
  if (given_axes.empty() || std::ranges::is_sorted(checked_axes(given_axes, shape))) return;
  throw InvalidArgument(
      fmt::format("{} is ambiguous: it could follow --axes {} or the array's own order; list the axes in "
                  "ascending order, as "
                  "the array has them",
                  option, fmt::join(given_axes, ",")));
}

std::vector<Kind> recorded_kinds(const formats::SpectrumAttributes& recorded, const std::vector<int>& axes,
                                 const FileTransform& transform, const std::string& label) {
  std::vector<Kind> kinds = for_each_axis(transform.kinds, axes.size(), "kinds");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto found = std::ranges::find(recorded.axes, axes[i]);
    if (found == recorded.axes.end()) continue;
    const Kind kind = recorded.kinds.empty() ? Kind::dft : recorded.kinds[found - recorded.axes.begin()];
    if (!transform.kinds.empty() && kinds[i] != kind) {
      throw InvalidArgument(
          fmt::format("--kind is not what made axis {} of {}; leave it out, and the file's own is undone",
                      axes[i], label));
    }
    kinds[i] = kind;
  }
  return kinds;
}

void check_without_dft(const FileTransform& transform) {
  const char* option = transform.full                    ? "--full"
                       : transform.real                  ? "--real"
                       : transform.shift.value_or(false) ? "--shift"
                                                         : nullptr;
  if (option == nullptr) return;
  throw InvalidArgument(fmt::format(
      "{} is for axes of the kind dft, and means nothing for a cosine or sine transform; leave it out",
      option));
}

}  // namespace bigfft::detail
