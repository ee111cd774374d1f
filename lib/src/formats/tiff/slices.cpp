#include "formats/tiff/slices.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <set>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/tiff/tiff.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_matching(const fs::path& pattern) {
  // The name of a folder that exists is no pattern, whatever its letters.
  const std::string folder = folder_of_pattern(pattern), text = pattern;
  const std::size_t literal = text.starts_with(folder) ? folder.size() : 0;
  std::string escaped;
  for (const char letter : text.substr(0, literal))
    escaped += letter == '/' ? std::string("/") : std::string{'\\', letter};
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  glob((escaped + text.substr(literal)).c_str(), GLOB_NOSORT, nullptr, &found);
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

/// A file's name, as the numbers in it and the text around them.
struct SliceName {
  std::vector<std::pair<std::string, long double>> counters{};  ///< Each number, with the text before it.
  std::string ending{};
  std::string path{};

  explicit SliceName(const std::string& file) : path(file) {
    const std::string name = lower_case(fs::path(file).replace_extension());
    constexpr const char* digits = "0123456789";
    std::size_t at = 0;
    for (std::size_t start = 0; (start = name.find_first_of(digits, at)) != std::string::npos;) {
      const std::size_t end = std::min(name.find_first_not_of(digits, start), name.size());
      counters.emplace_back(name.substr(at, start - at),
                            to_number<long double>(name.substr(start, end - start)).value_or(0));
      at = end;
    }
    ending = name.substr(at);
  }

  std::string without_numbers() const {
    std::string text;
    for (const auto& counter : counters) text += counter.first + '0';
    return text + ending;
  }
  bool operator<(const SliceName& other) const {
    return std::tie(counters, ending, path) < std::tie(other.counters, other.ending, other.path);
  }
};

/// The axis that the word before a number stands for. Some words are clear only beside another counter.
Axis axis_after(std::string text, bool is_alone) {
  text.erase(text.find_last_not_of("_-= ") + 1);
  const std::string word = text.substr(text.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
  const auto is_one_of = [&](std::string_view words) {
    return std::ranges::count(split(words, ' '), word) != 0;
  };
  if (is_one_of("t tp tm time timepoint frame") || (!is_alone && word == "stack")) return {.name = "t"};
  if (is_one_of("c ch chn chan channel band") || (!is_alone && is_one_of("w b"))) return {.name = "c"};
  if (is_one_of("z zs") || (!is_alone && is_one_of("slice plane"))) return {.name = "z"};
  if (is_one_of("pos position series tile") || (!is_alone && is_one_of("s p m xy")))
    return {.role = AxisRole::image};
  return {};
}

bool is_labelled(const Axis& axis) { return role_of(axis) != AxisRole::unknown; }

/// Works out the axes of files that are sorted by name.
class Arrangement {
 public:
  Arrangement(const fs::path& input, std::vector<SliceName> names)
      : input_(input), names_(std::move(names)) {}

  Slices result() && {
    for (const SliceName& name : names_) slices_.files.push_back(name.path);
    if (!are_named_alike() || !find_axes()) {
      slices_.shape = {std::ssize(names_)};
      slices_.axes = {Axis()};
    }
    return std::move(slices_);
  }

 private:
  [[noreturn]] void refuse(const std::string& fault) const {
    throw InvalidArgument(fmt::format(
        "{} is no stack of slices: {}; put that right, or choose the files with a pattern such as `in` '{}'",
        input_.string(), fault, (folder_of_pattern(input_) / "z*.tif").string()));
  }

  /// Always false.
  bool object(const std::string& fault) {
    if (!is_pattern(input_)) refuse(fault);
    slices_.are_consecutive = false;
    slices_.warnings.push_back(
        fmt::format("{}, but the pattern chooses them, so they are stacked as they are", fault));
    return false;
  }

  std::string name(std::size_t i) const { return fs::path(names_[i].path).filename(); }

  bool are_named_alike() {
    std::map<std::string, std::vector<std::size_t>> kinds;
    for (std::size_t i = 0; i < names_.size(); ++i) kinds[names_[i].without_numbers()].push_back(i);
    if (kinds.size() == 1) return true;
    const auto [rare, usual] =
        std::ranges::minmax_element(kinds, {}, [](const auto& kind) { return kind.second.size(); });
    return object(fmt::format("{} is named unlike {}", name(rare->second[0]), name(usual->second[0])));
  }

  /// A counter that tells more files apart than those before it is an axis. Others, such as a time stamp,
  /// only follow along.
  bool find_axes() {
    std::vector<bool> starts_group(names_.size());
    starts_group[0] = true;
    Index groups = 1;
    std::vector<std::size_t> counting;
    std::vector<std::set<long double>> values(names_[0].counters.size());
    for (std::size_t place = 0; place < values.size(); ++place) {
      for (std::size_t i = 0; i < names_.size(); ++i) {
        values[place].insert(names_[i].counters[place].second);
        if (i > 0 && names_[i].counters[place] != names_[i - 1].counters[place]) starts_group[i] = true;
      }
      const Index before = std::exchange(groups, std::ranges::count(starts_group, true));
      const Index length = std::ssize(values[place]);
      const bool repeats = length > 1 && length < groups && is_labelled(axis_after(label(place), true));
      if (groups > before || repeats) counting.push_back(place);
    }
    if (const auto twin = std::ranges::find(starts_group, false); twin != starts_group.end()) {
      const auto i = static_cast<std::size_t>(twin - starts_group.begin());
      refuse(fmt::format("{} and {} have the same numbers", name(i - 1), name(i)));
    }
    for (const std::size_t place : counting) {
      slices_.shape.push_back(std::ssize(values[place]));
      slices_.axes.push_back(axis_after(label(place), counting.size() == 1));
    }
    if (counting.size() > 1 && !is_grid()) return false;
    for (const std::size_t place : counting) check_steps(place, {values[place].begin(), values[place].end()});
    return !counting.empty();
  }

  bool is_grid() {
    const std::string start =
        fmt::format("the names from {} to {} count along several axes", name(0), name(names_.size() - 1));
    const bool is_full = saturated_size(slices_.shape, 1) == std::ssize(names_);
    // Dates and decimals have several numbers too.
    if (std::ranges::none_of(slices_.axes, is_labelled)) return object(start + " that they do not name");
    if (!std::ranges::all_of(slices_.axes, is_labelled))
      refuse(start + ", not all of which they call t, z or c");
    if (!is_full)
      refuse(fmt::format("{}, but {} files do not fill {}", start, names_.size(), shape_text(slices_.shape)));
    return true;
  }

  void check_steps(std::size_t place, const std::vector<long double>& values) {
    long double step = values[1] - values[0];
    for (std::size_t i = 1; i < values.size(); ++i) step = std::min(step, values[i] - values[i - 1]);
    slices_.are_consecutive &= step == 1;
    const auto gap =
        std::ranges::adjacent_find(values, [&](long double a, long double b) { return b - a != step; });
    if (gap == values.end()) return;
    const auto first_with = [&](long double value) {
      const auto has_it = [&](const SliceName& each) { return each.counters[place].second == value; };
      return name(std::ranges::find_if(names_, has_it) - names_.begin());
    };
    object(fmt::format("there is a gap in the numbers between {} and {}", first_with(gap[0]),
                       first_with(gap[1])));
  }

  const std::string& label(std::size_t place) const { return names_[0].counters[place].first; }

  const fs::path& input_;
  std::vector<SliceName> names_;
  Slices slices_;
};

}  // namespace

Slices slices_of(const fs::path& folder_or_pattern) {
  std::vector<std::string> files;
  if (is_pattern(folder_or_pattern)) {
    files = files_matching(folder_or_pattern);
  } else {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_or_pattern))
      files.push_back(entry.path());
  }
  std::vector<SliceName> names;
  for (const std::string& file : files) {
    if (is_slice(file) && !fs::is_directory(file)) names.emplace_back(file);
  }
  if (names.empty()) {
    throw InvalidArgument(
        fmt::format("there is no file {}, and as a pattern it matches no .tif or .tiff slices",
                    folder_or_pattern.string()));
  }
  std::sort(names.begin(), names.end());
  return Arrangement(folder_or_pattern, std::move(names)).result();
}

}  // namespace bigfft::detail::formats::tiff
