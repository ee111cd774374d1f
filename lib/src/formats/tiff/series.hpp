#pragma once

#include "formats/tiff/contents.hpp"

// How the pages of a file make arrays. The rules are tifffile's.
namespace bigfft::detail::formats::tiff {

/// An array of like pages. Its shape ends in theirs, but for axes of length 1.
struct Series {
  Shape shape{};
  std::vector<Axis> axes{};
  std::vector<Page> pages{};  ///< In C order.
  /// The step from page to page, if the file gives one and the shape has no axis for it.
  Axis depth{};
  /// The description covers other files too, so these are only the pages that this one has.
  bool is_part_of_set = false;
  std::optional<Axis> across_files{};  ///< Of such a set, if its files differ along one axis.
  std::vector<std::string> files{};    ///< All that were read, side-cars included.
  std::optional<GeoTags> geo{};
  bool is_picture = true;
  Appearance appearance{};

  /// Adds an axis before the others, unless it has length 1.
  void prepend(Index length, const Axis& axis);
};

/// Which axes of a shape are those of a page. An axis of length 1 may have none, which is -1.
struct PageAxes {
  int outer = 0;  ///< The number of axes before them.
  int sample = -1;
  int y = -1;
  int x = -1;

  /// The rows and columns of a box.
  Box area_of(const Box& box) const;
  /// Its range of samples.
  Box samples_of(const Box& box) const;
};
std::optional<PageAxes> find_page_axes(const Shape& shape, const Image& image);

/// The shape and axes of a page, with the steps that the tags give, and no pages yet.
Series page_series(const Contents& contents, const Page& page);

/// Does nothing unless the numbers make a grid.
void set_step(Axis& axis, double step, double origin, const std::string& unit);
/// The step for a resolution tag's value, or 0.
double step_at(double resolution);
/// Whether these dots per inch are a setting of printers and screens, which says nothing of the sample.
bool is_print_resolution(double dots);

/// `count` pages from `first` on. If that is the last and is plain, the others may follow its values with no
/// directories, as ImageJ writes a stack over 4 GiB.
std::vector<Page> take_pages(const Contents& contents, std::size_t first, Index count);

/// From whatever describes the pages, or else one for each kind of page.
std::vector<Series> series_of(const Contents& contents);

/// The pages as a plain stack, whatever describes them. Nothing if they differ.
std::optional<Series> all_pages(const Contents& contents);

}  // namespace bigfft::detail::formats::tiff
