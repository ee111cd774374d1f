#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include <cstring>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/tiff/array.hpp"
#include "formats/tiff/tiff.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

namespace fs = std::filesystem;

/// With each run of digits padded, so that 2 comes before 10 however many zeros lead.
std::string sorting_key(const std::string& name, std::size_t digits) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    if (end == at) {
      key += name[at++];
    } else if (const std::size_t start = std::exchange(at, end); digits > 0) {
      key += fmt::format("{:0>{}}", name.substr(start, end - start), digits);
    }
  }
  return lower_case(key);
}

std::vector<std::string> slices_in(const fs::path& folder) {
  std::vector<std::pair<std::string, std::string>> keyed;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_slice(entry.path())) keyed.emplace_back(sorting_key(entry.path().stem(), 24), entry.path());
  }
  std::ranges::sort(keyed);
  std::vector<std::string> files;
  files.reserve(keyed.size());
  for (auto& slice : keyed) files.push_back(std::move(slice.second));
  return files;
}

std::vector<double> numbers_in_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isdigit(letter) == 0; }, ' ');
  std::vector<double> numbers;
  for (const std::string_view digits : split(name, ' ')) {
    if (const auto number = to_number<double>(digits)) numbers.push_back(*number);
  }
  return numbers;
}

/// A stray or lost slice shifts all that follow, and cannot be seen in the result.
std::vector<std::string> remarks_on(const std::vector<std::string>& files) {
  const auto stem = [&](std::size_t i) { return fs::path(files[i]).stem().string(); };
  // In sorted names, the slice's number is the first in which the two ends differ.
  const std::vector<double> first = numbers_in_name(stem(0)), last = numbers_in_name(stem(files.size() - 1));
  const auto place = static_cast<std::size_t>(std::ranges::mismatch(first, last).in1 - first.begin());
  const auto number_of_slice = [&](std::size_t i) {
    const std::vector<double> numbers = numbers_in_name(stem(i));
    return place < numbers.size() ? numbers[place] : 0;
  };
  for (std::size_t i = 1; i < files.size(); ++i) {
    if (sorting_key(stem(i), 0) != sorting_key(stem(0), 0))
      return {fmt::format("{} is named unlike {}, but is taken as a slice too", files[i], files[0])};
    const double step = number_of_slice(i) - number_of_slice(i - 1);
    if (step == 0) {
      return {fmt::format(
          "the names count along several axes, as in {} and {}, but all the slices make one stack",
          stem(i - 1), stem(i))};
    }
    if (step != number_of_slice(1) - number_of_slice(0))
      return {fmt::format("the slices are numbered unevenly, up to {}; one may be missing", files[i])};
  }
  return {};
}

std::unique_ptr<ArrayFile> open_folder(const fs::path& folder) {
  const std::vector<std::string> files = slices_in(folder);
  Contents tags;
  Series stack;
  for (std::size_t i = 0; i < files.size(); ++i) {
    Contents contents = read_contents(files[i]);
    std::vector<Series> found = series_of(files[i], contents);
    if (found.size() > 1)
      throw InvalidArgument(fmt::format("{} holds several arrays, so it cannot be a slice", files[i]));
    Series& slice = found[0];
    const auto mark = [](const Contents& each) {
      return each.no_data && std::isfinite(*each.no_data) ? each.no_data : std::nullopt;
    };
    if (i > 0 && mark(contents) != mark(tags)) {
      throw InvalidArgument(fmt::format("the slices of {} differ: {} has another GDAL_NODATA than {}",
                                        folder.string(), files[i], files[0]));
    }
    if (i == 0) {
      tags = std::move(contents);
      stack = {.shape = slice.shape, .axes = slice.axes, .depth = slice.depth};
    }
    if (slice.shape != stack.shape) {
      throw InvalidArgument(fmt::format("the slices of {} differ: {} is {}, but {} is {}", folder.string(),
                                        files[i], shape_text(slice.shape), files[0],
                                        shape_text(stack.shape)));
    }
    for (Page& page : slice.pages) page.file = i;
    stack.pages.insert(stack.pages.end(), slice.pages.begin(), slice.pages.end());
  }
  stack.shape.insert(stack.shape.begin(), std::ssize(files));
  stack.axes.insert(stack.axes.begin(), stack.pages.size() == files.size() ? stack.depth : Axis());
  const auto array = std::make_shared<PageArray>(folder, std::move(stack), files, tags);
  array->remarks = remarks_on(files);
  return file_of({array}, folder);
}

}  // namespace

std::unique_ptr<ArrayFile> open(const fs::path& path) {
  if (fs::is_directory(path)) return open_folder(path);
  const Contents contents = read_contents(path);
  std::vector<Series> found = series_of(path, contents);
  if (found[0].is_part_of_set) {
    throw InvalidArgument(fmt::format(
        "{} is one file of an OME-TIFF set; name its folder to read the files as a stack", path.string()));
  }
  std::vector<std::shared_ptr<const StoredArray>> arrays;
  const auto add = [&](Series series, const std::string& name) {
    const auto array =
        std::make_shared<PageArray>(path, std::move(series), std::vector{path.string()}, contents);
    array->name = '/' + name;
    arrays.push_back(array);
  };
  // A loop that writes one page at a time makes as many arrays, though it usually means a stack.
  if (auto stack = found.size() > 1 ? all_pages(contents) : std::nullopt) add(*std::move(stack), "pages");
  for (std::size_t i = 0; i < found.size(); ++i)
    add(std::move(found[i]), found.size() > 1 ? std::to_string(i) : "");
  return file_of(std::move(arrays), path);
}

}  // namespace bigfft::detail::formats::tiff
