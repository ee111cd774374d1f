#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/tiff/dialects.hpp"
#include "formats/tiff/tags.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

// MetaMorph's STK, Zeiss's LSM and Olympus's FluoView, which describe their stacks in binary tags.
namespace bigfft::detail::formats::tiff {
namespace {

[[noreturn]] void refuse_dialect(const Contents& contents, const char* what) {
  throw InvalidArgument(fmt::format(
      "{} is {}, which bigfft does not read; convert it to OME-TIFF with Bio-Formats", contents.path, what));
}

double fraction_at(const RawFile& file, Index offset) {
  const double denominator = file.number<std::uint32_t>(offset + 4);
  return denominator == 0 ? 0 : file.number<std::int32_t>(offset) / denominator;
}

/// The settings are pairs of a key and a value, or the offset of one.
void apply_stk_settings(const TagTable& tags, Series& series) {
  constexpr std::uint32_t is_calibrated = 3, x_step = 4, y_step = 5, unit_name = 6;
  const RawFile& file = tags.file();
  const Tag* list = tags.find(stk_settings_tag);
  std::map<std::uint32_t, Index> settings;
  for (Index i = 0; list != nullptr && list->count > 1 && i < std::min<Index>(list->count, 256); ++i)
    settings[file.number<std::uint32_t>(list->offset + 8 * i)] =
        file.number<std::uint32_t>(list->offset + 8 * i + 4);
  if (settings[is_calibrated] == 0 || settings[x_step] == 0 || settings[y_step] == 0 ||
      settings[unit_name] == 0)
    return;
  const Index letters = std::min<Index>(file.number<std::uint32_t>(settings[unit_name]), 80);
  const std::string unit = standard_unit(std::string(trimmed(file.bytes(settings[unit_name] + 4, letters))));
  for (Axis& axis : series.axes) {
    if (axis.name != "s" && !unit.empty())
      set_step(axis, fraction_at(file, settings[axis.name == "x" ? x_step : y_step]), 0, unit);
  }
}

/// Its entry has a name of 16 bytes, a length, an origin, a step, and a unit of 64 bytes.
Axis fluoview_axis(const RawFile& file, Index entry) {
  const auto text = [&](Index at, Index bytes) {
    const std::string padded = file.bytes(entry + at, bytes);
    return std::string(trimmed(padded.substr(0, padded.find('\0'))));
  };
  const std::string name = lower_case(text(0, 16));
  if (name == "ch" || name == "wavelength") return {.name = "c"};
  if (name != "x" && name != "y" && name != "z" && name != "t" && name != "time")
    return {.role = AxisRole::image};
  Axis axis{.name = name.substr(0, 1)};
  if (const std::string unit = standard_unit(text(36, 64)); !unit.empty())
    set_step(axis, std::abs(file.number<double>(entry + 28)), 0, unit);
  return axis;
}

}  // namespace

std::vector<Series> stk_series(const Contents& contents) {
  if (!contents.is_stk) return {};
  const RawFile file(contents.path);
  const TagTable tags(file, contents.pages[0].directory);
  const Tag& planes = *tags.find(stk_planes_tag);
  if (planes.count == 0) tags.refuse(stk_planes_tag);
  if (planes.count < std::ssize(contents.pages)) return {};
  if (planes.count > std::ssize(contents.pages) && !contents.pages[0].offset)
    refuse_dialect(contents, "a compressed MetaMorph STK stack");

  Series series = page_series(contents, contents.pages[0]);
  series.pages = take_pages(contents, 0, planes.count);
  apply_stk_settings(tags, series);
  if (planes.count == 1) return {series};
  // Each plane has 24 bytes: its distance from the last as a fraction, and then when it was made.
  Axis axis;
  if (const double distance = fraction_at(file, planes.offset); distance != 0) {
    axis.name = "z";
    set_step(axis, std::abs(distance), 0, "micrometer");
  } else if (file.bytes(planes.offset + 8, 8) != file.bytes(planes.offset + 32, 8)) {
    axis.name = "t";
  }
  series.prepend(planes.count, axis);
  return {series};
}

std::vector<Series> lsm_series(const Contents& contents) {
  if (!contents.is_lsm) return {};
  const RawFile file(contents.path);
  const Index start = TagTable(file, contents.pages[0].directory).find(lsm_tag)->offset;
  // Its offsets wrap around.
  if (file.size() > UINT32_MAX) refuse_dialect(contents, "a Zeiss LSM file of over 4 GiB");
  const Index slices = file.number<std::uint32_t>(start + 16),
              frames = file.number<std::uint32_t>(start + 24);
  constexpr int stack = 0, planes_in_time = 3, stacks_in_time = 6;
  const int scan = file.number<std::uint16_t>(start + 88);
  if ((scan != stack && scan != planes_in_time && scan != stacks_in_time) ||
      saturated_size({slices, frames}, 1) != std::ssize(contents.pages))
    refuse_dialect(contents, "a Zeiss LSM scan of lines, tiles or several positions");

  const auto in_space = [&](const char* name, Index at) {
    Axis axis{.name = name};
    set_step(axis, file.number<double>(start + at) * 1e6, 0, "micrometer");
    return axis;
  };
  Series series = page_series(contents, contents.pages[0]);
  for (Axis& axis : series.axes)
    axis = axis.name == "x" ? in_space("x", 40) : axis.name == "y" ? in_space("y", 48) : Axis{.name = "c"};
  Axis time{.name = "t"};
  set_step(time, file.number<double>(start + 112), 0, "s");
  series.prepend(slices, in_space("z", 56));
  series.prepend(frames, time);
  series.pages = contents.pages;
  return {series};
}

std::vector<Series> fluoview_series(const Contents& contents) {
  if (!contents.is_fluoview) return {};
  const RawFile file(contents.path);
  const TagTable tags(file, contents.pages[0].directory);
  const Tag& header = *tags.find(fluoview_tag);
  // The axes run from the fastest to the slowest.
  constexpr Index first_axis = 284, axis_bytes = 100, axis_count = 10;
  if (header.bytes < first_axis + axis_count * axis_bytes) tags.refuse(fluoview_tag);
  const auto entry = [&](Index axis) { return header.offset + first_axis + axis * axis_bytes; };

  Series series = page_series(contents, contents.pages[0]);
  for (Axis& axis : series.axes) {
    if (axis.name != "s") axis = fluoview_axis(file, entry(axis.name == "x" ? 0 : 1));
  }
  Shape lengths;
  for (Index axis = 2; axis < axis_count; ++axis) {
    lengths.push_back(std::max(1, file.number<std::int32_t>(entry(axis) + 16)));
    series.prepend(lengths.back(), fluoview_axis(file, entry(axis)));
  }
  if (saturated_size(lengths, 1) != std::ssize(contents.pages))
    refuse_dialect(contents, "a FluoView stack with more or fewer pages than its header says");
  series.pages = contents.pages;
  return {series};
}

void refuse_ndtiff(const Contents& contents) {
  constexpr std::uint32_t mark = 483729;
  if (contents.pages.size() > 1 && RawFile(contents.path).number<std::uint32_t>(8) == mark)
    refuse_dialect(contents, "a Micro-Manager NDTiff file");
}

}  // namespace bigfft::detail::formats::tiff
