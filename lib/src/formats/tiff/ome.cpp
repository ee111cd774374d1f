#include <fmt/format.h>
#include <utility>

#include <set>

#include "formats/bytes.hpp"
#include "formats/tiff/series.hpp"
#include "support/text.hpp"

// OME's XML gives the shape of each image, and which page holds each of its planes.
namespace bigfft::detail::formats::tiff {
namespace {

/// A start tag. Only plain attributes are needed, so this is no full parser.
struct Element {
  std::string_view name;  ///< Without its namespace.
  std::string_view tag;

  std::string text(const std::string& key, const std::string& absent = "") const {
    const std::string start = key + '=';
    for (std::size_t at = 0; (at = tag.find(start, at + 1)) != std::string_view::npos;) {
      const std::string_view rest = tag.substr(at + start.size());
      if (trimmed(tag.substr(at - 1, 1)).empty() && !rest.empty())
        return std::string(rest.substr(1, rest.find(rest[0], 1) - 1));
    }
    return absent;
  }
  Index count(const std::string& key, Index absent) const {
    return to_number<Index>(text(key)).value_or(absent);
  }
};

/// Each Pixels element, followed by its TiffData and UUID elements.
std::vector<std::vector<Element>> images_in(std::string_view xml) {
  std::vector<std::vector<Element>> images;
  for (std::size_t at = 0; (at = xml.find('<', at)) != std::string_view::npos;) {
    const std::string_view tag = xml.substr(at + 1, xml.find('>', at) - at - 1);
    at += tag.size() + 1;
    std::string_view name = tag.substr(0, tag.find_first_of(" \t\r\n/"));
    name.remove_prefix(name.find(':') + 1);
    if (name == "Pixels") images.emplace_back();
    if (!images.empty() && (name == "Pixels" || name == "TiffData" || name == "UUID"))
      images.back().push_back({name, tag});
  }
  return images;
}

Axis axis_in(const Element& pixels, char letter) {
  Axis axis{.name = lower_case({letter})};
  const std::string key = letter == 'T' ? "TimeIncrement" : std::string("PhysicalSize") + letter;
  if (const auto step = to_number<double>(pixels.text(key)); step && std::isnormal(*step)) {
    axis.step = step;
    axis.unit = pixels.text(key + "Unit", letter == 'T' ? "s" : "micrometer");
    if (axis.unit == "&#181;m" || axis.unit == "&#xB5;m") axis.unit = "micrometer";
  }
  return axis;
}

Series image_series(const std::string& path, const Contents& contents, const std::vector<Element>& elements,
                    bool is_part_of_set, Index next_page) {
  const Element& pixels = elements[0];
  const Index pages = std::ssize(contents.pages);
  const Index first = is_part_of_set ? 0 : elements.size() > 1 ? elements[1].count("IFD", 0) : next_page;
  if (first < 0 || first >= pages) refuse_damaged(path, "its OME description names a page that it lacks");
  const Image& image = contents.pages[first].image;
  Series series = page_series(contents, image);
  for (Axis& axis : series.axes) {
    const Axis described = axis_in(pixels, axis.name == "x" ? 'X' : 'Y');
    if (axis.name != "s" && described.step) axis = described;
  }
  series.depth = axis_in(pixels, 'Z');
  series.is_part_of_set = is_part_of_set;
  if (is_part_of_set) {
    series.prepend(pages, {});
    series.pages = contents.pages;
    return series;
  }

  const std::string order = pixels.text("DimensionOrder");
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")))
    refuse_damaged(path, "its OME description has no order of dimensions");
  std::map<char, Index> strides;
  Index planes = 1;
  for (const char letter : order.substr(2)) {
    const Index length = std::max<Index>(
        1, pixels.count(std::string("Size") + letter, 1) / (letter == 'C' ? image.samples : 1));
    if (length > pages / planes)
      refuse_damaged(path, fmt::format("it has {} pages, too few for its OME description", pages));
    strides[letter] = std::exchange(planes, planes * length);
    series.prepend(length, axis_in(pixels, letter));
  }

  series.pages.resize(planes);
  Index placed = 0;
  const auto place = [&](Index plane, Index page, Index count) {
    count = std::min(count, planes - plane);
    if (page < 0 || count > pages - page || (placed += std::max<Index>(0, count)) > planes)
      refuse_damaged(path, "its OME description does not fit its pages");
    if (count > 0) std::copy_n(contents.pages.begin() + page, count, series.pages.begin() + plane);
  };
  for (const Element& data : elements) {
    if (data.name != "TiffData") continue;
    Index plane = 0;
    for (const auto& [letter, stride] : strides)
      plane += stride * std::clamp<Index>(data.count(std::string("First") + letter, 0), 0, planes);
    const Index count = data.count("PlaneCount", data.count("NumPlanes", data.text("IFD").empty() ? 0 : 1));
    place(plane, data.count("IFD", 0), count == 0 ? planes : count);
  }
  if (elements.size() == 1) place(0, first, planes);
  if (std::ranges::count(series.pages, 0U, &Page::directory) != 0)
    refuse_damaged(path, "its OME description has planes that no page holds");
  return series;
}

}  // namespace

std::vector<Series> ome_series(const std::string& path, const Contents& contents) {
  const std::string& xml = contents.descriptions.at(0);
  if (xml.find("OME>") == std::string::npos) return {};
  const std::vector<std::vector<Element>> images = images_in(xml);
  std::set<std::string> files;
  for (const auto& elements : images) {
    for (const Element& element : elements) {
      if (element.name == "UUID") files.insert(element.text("FileName"));
    }
  }
  if (files.size() > 1) return {image_series(path, contents, images[0], true, 0)};
  std::vector<Series> found;
  Index used = 0;
  for (const auto& elements : images) {
    used += std::ssize(found.emplace_back(image_series(path, contents, elements, false, used)).pages);
    if (used > std::ssize(contents.pages)) refuse_damaged(path, "its OME description does not fit its pages");
  }
  return found;
}

}  // namespace bigfft::detail::formats::tiff
