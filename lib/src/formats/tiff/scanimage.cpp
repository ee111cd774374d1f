#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/tiff/dialects.hpp"

// ScanImage writes a page for each channel of each frame, and its settings into the Software tag.
namespace bigfft::detail::formats::tiff {
namespace {

/// Lines such as "SI.hChannels.channelSave = [1;2]".
struct ScanSettings {
  std::string lines;  ///< Each after a line break.

  std::string_view text(const std::string& key) const {
    const std::string label = "\nSI." + key + " = ";
    const std::size_t at = lines.find(label);
    if (at == std::string::npos) return {};
    const std::string_view rest = std::string_view(lines).substr(at + label.size());
    return trimmed(rest.substr(0, rest.find('\n')));
  }
  bool is_on(const std::string& key) const { return text(key) == "true" || text(key) == "1"; }
  Index count(const std::string& key, Index absent = 1) const {
    const Index number = to_number<int>(text(key)).value_or(0);
    return number > 0 ? number : absent;
  }
  Index list_length(const std::string& key) const {
    std::string list(text(key));
    std::ranges::replace_if(
        list, [](char letter) { return letter < '0' || letter > '9'; }, ' ');
    return std::ranges::count_if(split(list, ' '), [](std::string_view word) { return !word.empty(); });
  }
  /// Later versions have both what was asked for and what the scanner made of it.
  std::string stack_key(const std::string& actual, const std::string& asked) const {
    return "hStackManager." + (text("hStackManager." + actual).empty() ? asked : actual);
  }
};

[[noreturn]] void refuse_scan(const Contents& contents, const std::string& what) {
  throw InvalidArgument(fmt::format(
      "{} is a ScanImage file {}, which bigfft does not read; save it as a hyperstack from ImageJ",
      contents.path, what));
}

Axis scan_depth(const ScanSettings& settings) {
  Axis depth{.name = "z"};
  if (settings.text("hStackManager.stackDefinition") == "'arbitrary'" ||
      settings.is_on("hFastZ.useArbitraryZs"))
    return depth;
  const auto step =
      to_number<double>(settings.text(settings.stack_key("actualStackZStepSize", "stackZStepSize")));
  set_step(depth, std::abs(step.value_or(0)), 0, "micrometer");
  return depth;
}

}  // namespace

std::vector<Series> scanimage_series(const Contents& contents) {
  const Index pages = std::ssize(contents.pages);
  if (!contents.software.starts_with("SI.")) {
    const std::string& description = contents.descriptions.at(0);
    if (pages > 1 &&
        (description.starts_with("state.") || description.find("scanimage.SI") != std::string::npos))
      refuse_scan(contents, "from before version 2016");
    return {};
  }
  const ScanSettings settings{'\n' + contents.software};
  if (settings.is_on("hRoiManager.mroiEnable")) refuse_scan(contents, "with several regions on a page");
  const Index channels = settings.list_length("hChannels.channelSave");
  if (channels == 0) refuse_scan(contents, "that does not list its channels");

  const bool is_stack =
      settings.text("hStackManager.enable").empty() || settings.is_on("hStackManager.enable");
  const Index slices = is_stack ? settings.count(settings.stack_key("actualNumSlices", "numSlices")) : 1;
  Index repeats = 1, flyback = 0;
  if (slices > 1) {
    repeats = std::max<Index>(
        1, settings.count("hStackManager.framesPerSlice") / settings.count("hScan2D.logAverageFactor"));
    // These frames are taken while the focus returns to the top.
    if (settings.is_on("hFastZ.enable") && settings.is_on("hFastZ.discardFlybackFrames"))
      flyback = settings.count("hFastZ.numDiscardFlybackFrames", 0);
  }
  const Index kept = saturated_size({slices, repeats, channels}, 1);
  const Index period = kept + flyback * channels;
  if (pages % period != 0 && pages % period < kept)
    refuse_scan(contents, fmt::format("whose {} pages are no whole volumes of {}", pages, period));
  const Index volumes = (pages + period - 1) / period;

  Series series = page_series(contents, contents.pages[0]);
  series.prepend(channels, {.name = "c"});
  series.prepend(repeats, volumes > 1 ? Axis{.role = AxisRole::image} : Axis{.name = "t"});
  series.prepend(slices, scan_depth(settings));
  series.prepend(volumes, {.name = "t"});
  for (Index page = 0; page < pages; ++page) {
    if (page % period < kept) series.pages.push_back(contents.pages[page]);
  }
  return {series};
}

}  // namespace bigfft::detail::formats::tiff
