#include <fmt/format.h>

#include <set>
#include <utility>

#include "formats/tiff/dialects.hpp"
#include "formats/tiff/xml.hpp"
#include "support/text.hpp"

// OME's XML gives the shape of each image, and which page holds each of its planes.
namespace bigfft::detail::formats::tiff {
namespace {

Index count_in(pugi::xml_node element, const std::string& key, Index absent) {
  return to_number<Index>(element.attribute(key.c_str()).value()).value_or(absent);
}

Axis axis_in(pugi::xml_node pixels, char letter) {
  Axis axis{.name = lower_case({letter})};
  const std::string key = letter == 'T' ? "TimeIncrement" : std::string("PhysicalSize") + letter;
  set_step(axis, to_number<double>(pixels.attribute(key.c_str()).value()).value_or(0), 0,
           pixels.attribute((key + "Unit").c_str()).as_string(letter == 'T' ? "s" : "micrometer"));
  return axis;
}

Series ome_page(const Contents& contents, pugi::xml_node pixels, const Page& page) {
  Series series = page_series(contents, page);
  for (Axis& axis : series.axes) {
    const Axis described = axis_in(pixels, axis.name == "x" ? 'X' : 'Y');
    if (axis.name != "s" && described.step) axis = described;
  }
  series.depth = axis_in(pixels, 'Z');
  return series;
}

/// Z, C or T.
struct Dimension {
  char letter = 0;
  Index length = 1;
  Index stride = 1;  ///< In planes.
};

/// The planes of an image, which are numbered with the first dimension fastest.
struct Planes {
  std::vector<Dimension> dimensions;
  Index count = 1;

  Planes(const std::string& path, pugi::xml_node pixels, Index samples) {
    const std::string order = pixels.attribute("DimensionOrder").value();
    if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT")))
      refuse_damaged(path, "its OME description has no order of dimensions");
    for (const char letter : order.substr(2)) {
      const Index size = count_in(pixels, std::string("Size") + letter, 1) / (letter == 'C' ? samples : 1);
      dimensions.push_back({letter, std::max<Index>(1, size), count});
      count = saturated_size({dimensions.back().length}, count);
    }
    if (count > INT32_MAX) refuse_damaged(path, "its OME description has too many planes");
  }

  /// By plane, the pages that these TiffData elements name.
  std::map<Index, Index> pages_in(const std::vector<pugi::xml_node>& elements, const Contents& contents,
                                  bool is_whole) const {
    const Index pages = std::ssize(contents.pages);
    std::map<Index, Index> found;
    Index placed = 0;
    for (const pugi::xml_node data : elements) {
      Index plane = 0;
      for (const Dimension& along : dimensions)
        plane += along.stride *
                 std::clamp<Index>(count_in(data, std::string("First") + along.letter, 0), 0, along.length);
      const Index page = count_in(data, "IFD", 0);
      Index run =
          count_in(data, "PlaneCount", count_in(data, "NumPlanes", data.attribute("IFD").empty() ? 0 : 1));
      run = std::min(run != 0 ? run : is_whole ? count : pages, count - plane);
      if (page < 0 || run > pages - page || (placed += std::max<Index>(0, run)) > std::min(count, pages))
        refuse_damaged(contents.path, "its OME description does not fit its pages");
      for (Index i = 0; i < run; ++i) found[plane + i] = page + i;
    }
    return found;
  }
};

Appearance appearance_in(pugi::xml_node pixels) {
  Appearance appearance;
  for (const pugi::xml_node element : children_of(pixels, "Channel")) {
    Channel& channel = appearance.channels.emplace_back(Channel{element.attribute("Name").value()});
    // Red, green, blue and alpha, as one number that may be signed.
    const std::optional<Index> colour = to_number<Index>(element.attribute("Color").value());
    if (!colour) continue;
    channel.table = ramp_to(static_cast<std::uint32_t>(*colour) >> 8);
    appearance.mode = Appearance::Mode::composite;
  }
  return appearance;
}

Series image_series(const Contents& contents, pugi::xml_node pixels, Index next_page) {
  const std::vector<pugi::xml_node> data = children_of(pixels, "TiffData");
  const Index pages = std::ssize(contents.pages);
  const Index first = data.empty() ? next_page : count_in(data[0], "IFD", 0);
  if (first < 0 || first >= pages)
    refuse_damaged(contents.path, "its OME description names a page that it lacks");
  Series series = ome_page(contents, pixels, contents.pages[first]);
  const Planes planes(contents.path, pixels, contents.pages[first].image.samples);
  if (planes.count > pages - (data.empty() ? first : 0))
    refuse_damaged(contents.path, fmt::format("it has {} pages, too few for its OME description", pages));
  for (const Dimension& along : planes.dimensions)
    series.prepend(along.length, axis_in(pixels, along.letter));
  if (data.empty()) series.pages = take_pages(contents, first, planes.count);
  for (const auto& [plane, page] : planes.pages_in(data, contents, true))
    series.pages.push_back(contents.pages[page]);
  if (std::ssize(series.pages) != planes.count)
    refuse_damaged(contents.path, "its OME description has planes that no page holds");
  if (contents.pages[first].image.samples == 1) series.appearance = appearance_in(pixels);
  return series;
}

/// What this file holds of an image that is spread over several. `own` are the TiffData elements for it.
Series part_of_set(const Contents& contents, pugi::xml_node pixels, const std::vector<pugi::xml_node>& own) {
  Series plain = ome_page(contents, pixels, contents.pages[0]);
  plain.is_part_of_set = true;
  Series part = plain;
  plain.prepend(std::ssize(contents.pages), {});
  plain.pages = contents.pages;

  const Planes planes(contents.path, pixels, contents.pages[0].image.samples);
  const std::map<Index, Index> pages = planes.pages_in(own, contents, false);
  std::vector<Axis> across_files;
  Index held = 1;
  for (const Dimension& along : planes.dimensions) {
    std::set<Index> indices;
    for (const auto& [plane, page] : pages) indices.insert(plane / along.stride % along.length);
    held *= std::ssize(indices);
    part.prepend(std::ssize(indices), axis_in(pixels, along.letter));
    if (indices.size() == 1 && along.length > 1) across_files.push_back(axis_in(pixels, along.letter));
  }
  if (pages.size() != contents.pages.size() || held != std::ssize(pages)) return plain;
  for (const auto& [plane, page] : pages) part.pages.push_back(contents.pages[page]);
  if (across_files.size() == 1) part.across_files = across_files[0];
  return part;
}

}  // namespace

bool is_ome(std::string_view description) {
  if (description.starts_with("\xef\xbb\xbf")) description.remove_prefix(3);
  const auto has = [&](std::string_view text) { return description.find(text) != std::string_view::npos; };
  return trimmed(description).starts_with('<') && (has("<OME") || has(":OME"));
}

std::vector<Series> ome_series(const Contents& contents) {
  if (!is_ome(contents.descriptions.at(0))) return {};
  const pugi::xml_document document =
      parse_xml(contents.descriptions.at(0), contents.path, std::ssize(contents.pages));
  const pugi::xml_node root = document.document_element();
  std::vector<pugi::xml_node> images;
  for (const pugi::xml_node image : children_of(root, "Image"))
    std::ranges::copy(children_of(image, "Pixels"), std::back_inserter(images));

  const std::string own_name = std::filesystem::path(contents.path).filename();
  const std::string_view own_id = root.attribute("UUID").value();
  std::set<std::string_view> files;
  std::vector<pugi::xml_node> own;
  for (const pugi::xml_node pixels : images) {
    for (const pugi::xml_node data : children_of(pixels, "TiffData")) {
      for (const pugi::xml_node file : children_of(data, "UUID")) {
        const std::string_view name = file.attribute("FileName").value();
        files.insert(name);
        const bool is_own = own_id.empty() ? name == own_name : trimmed(file.child_value()) == own_id;
        if (is_own && (own.empty() || own[0].parent() == pixels)) own.push_back(data);
      }
    }
  }
  if (files.size() > 1) return {part_of_set(contents, own.empty() ? images[0] : own[0].parent(), own)};

  std::vector<Series> found;
  Index used = 0;
  for (const pugi::xml_node pixels : images) {
    used += std::ssize(found.emplace_back(image_series(contents, pixels, used)).pages);
    if (used > std::ssize(contents.pages))
      refuse_damaged(contents.path, "its OME description does not fit its pages");
  }
  return found;
}

}  // namespace bigfft::detail::formats::tiff
