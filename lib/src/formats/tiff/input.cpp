#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "formats/tiff/array.hpp"
#include "formats/tiff/slices.hpp"
#include "formats/tiff/tiff.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

/// An axis of the files, with what the first of them, `slice`, knows of it.
Axis axis_of_files(const Axis& named, const Slices& slices, const Series& slice) {
  const bool is_unnamed = role_of(named) == AxisRole::unknown;
  Axis axis = named;
  if (slice.across_files && slices.axes.size() == 1 &&
      (is_unnamed || named.name == slice.across_files->name)) {
    axis = *slice.across_files;
  } else if (slice.depth.step && slice.pages.size() == 1 && (is_unnamed || named.name == "z")) {
    axis = slice.depth;
  }
  if (!slices.are_consecutive) axis = {.name = axis.name, .role = axis.role};
  if (!axis.name.empty() && std::ranges::count(slice.axes, axis.name, &Axis::name) != 0)
    axis = {.role = axis.name == "z" ? AxisRole::image : role_of(axis)};
  return axis;
}

std::unique_ptr<ArrayFile> open_slices(const std::filesystem::path& input) {
  const Slices slices = slices_of(input);
  Series stack;
  Shape slice_shape;
  for (const std::string& file : slices.files) {
    std::vector<Series> found = series_of(read_contents(file));
    if (found.size() > 1)
      throw InvalidArgument(fmt::format("{} holds several arrays, so it cannot be a slice", file));
    const Series& slice = found[0];
    if (stack.pages.empty()) {
      stack = slice;
      stack.appearance.labels.clear();
      slice_shape = slice.shape;
      stack.shape.insert(stack.shape.begin(), slices.shape.begin(), slices.shape.end());
      for (std::size_t i = slices.axes.size(); i-- > 0;)
        stack.axes.insert(stack.axes.begin(), axis_of_files(slices.axes[i], slices, slice));
    } else if (slice.shape == slice_shape) {
      stack.pages.insert(stack.pages.end(), slice.pages.begin(), slice.pages.end());
      stack.files.insert(stack.files.end(), slice.files.begin(), slice.files.end());
    } else {
      throw InvalidArgument(fmt::format("the slices of {} differ: {} is {}, but {} is {}", input.string(),
                                        file, shape_text(slice.shape), slices.files[0],
                                        shape_text(slice_shape)));
    }
  }
  const auto array = std::make_shared<PageArray>(input, std::move(stack));
  array->remarks = slices.warnings;
  return file_of({calibrated(array)}, input);
}

}  // namespace

std::unique_ptr<ArrayFile> open(const std::filesystem::path& path) {
  if (is_pattern(path) || std::filesystem::is_directory(path)) return open_slices(path);
  const Contents contents = read_contents(path);
  std::vector<Series> found = series_of(contents);
  if (found[0].is_part_of_set) {
    throw InvalidArgument(fmt::format(
        "{} is one file of an OME-TIFF set; name its folder to read the files as a stack", path.string()));
  }
  std::vector<std::shared_ptr<const StoredArray>> arrays;
  const auto add = [&](Series series, const std::string& name) {
    const auto array = std::make_shared<PageArray>(path, std::move(series));
    array->name = '/' + name;
    arrays.push_back(calibrated(array));
  };
  // A loop that writes one page at a time makes as many arrays, though it usually means a stack.
  if (auto stack = found.size() > 1 ? all_pages(contents) : std::nullopt) add(*std::move(stack), "pages");
  for (std::size_t i = 0; i < found.size(); ++i)
    add(std::move(found[i]), found.size() > 1 ? std::to_string(i) : "");
  return file_of(std::move(arrays), path);
}

}  // namespace bigfft::detail::formats::tiff
