#include "files/open/chosen_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace bigfft::detail {
namespace {

using formats::Entry;
using formats::Selection;
using Entries = std::vector<Entry>;

bool is_wide(const Entry& entry) {
  return std::ranges::count_if(entry.shape, [](Index length) { return length > 1; }) >= 2;
}

std::string listing(Entries entries) {
  constexpr std::size_t most_lines = 30;
  std::ranges::stable_sort(entries, {},
                           [](const Entry& entry) { return std::pair(entry.kind, !is_wide(entry)); });
  std::string lines;
  for (std::size_t i = 0; i < std::min(entries.size(), most_lines); ++i) {
    lines += fmt::format("\n  {}  {}", entries[i].name, entries[i].description);
  }
  if (entries.size() > most_lines) lines += fmt::format("\n  and {} more", entries.size() - most_lines);
  return lines;
}

Selection selection_for(const Shape& shape, const std::string& select, bool as_complex,
                        const std::string& label) {
  Selection selection = formats::parse_selection(select, shape);
  if (!as_complex) return selection;
  const int last = static_cast<int>(shape.size()) - 1;
  if (selection.kept_axes.size() < 2 || selection.kept_axes.back() != last ||
      selection.box.extent(last) != 2) {
    throw InvalidArgument(fmt::format(
        "`as_complex` needs a last axis of length 2, after at least one other, but {} has the shape {}",
        label, shape_text(selection.shape())));
  }
  selection.kept_axes.pop_back();
  return selection;
}

/// An entry that cannot be read might pass any test, so it stays in the running.
template <class Test>
Entries candidates(Entries entries, const Test& test) {
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.kind != Entry::Kind::unreadable && (!entry.is_array() || !test(entry));
  });
  return entries;
}

bool fits_query(const Entry& entry, const ArrayQuery& query) {
  try {
    return !query.fits || query.fits(selection_for(entry.shape, query.select, query.as_complex, "").shape());
  } catch (const InvalidArgument&) {
    return false;
  }
}

std::string choose_entry(const Entries& entries, const ArrayQuery& query) {
  const Entries arrays = candidates(entries, [](const Entry&) { return true; });
  if (arrays.empty()) {
    throw InvalidArgument(fmt::format("{} holds no numeric array with at least one element{}{}",
                                      query.file.string(),
                                      entries.empty() ? "" : ", only:", listing(entries)));
  }
  const Entries wide = candidates(arrays, is_wide);
  std::set<std::string> companions;
  for (const Entry& entry : entries) companions.insert(entry.companions.begin(), entry.companions.end());
  const Entries main = candidates(wide.empty() ? arrays : wide, [&](const Entry& entry) {
    return entry.kind == Entry::Kind::array && !companions.contains(entry.name);
  });
  const Entries fitting = candidates(arrays, [&](const Entry& entry) { return fits_query(entry, query); });
  for (const Entries* choice : {&arrays, &wide, &main, &fitting}) {
    if (choice->size() == 1) return choice->front().name;
  }
  throw InvalidArgument(fmt::format("{} holds several arrays; choose one with {}:{}", query.file.string(),
                                    query.parameter, listing(arrays)));
}

auto open_named(const formats::ArrayFile& file, const ArrayQuery& query) {
  try {
    return file.open(query.name.starts_with('/') ? query.name : '/' + query.name);
  } catch (const InvalidArgument& error) {
    const Entries entries = file.entries();
    if (entries.empty()) throw;
    if (entries.size() == 1 && entries[0].name == "/")
      throw InvalidArgument(
          fmt::format("{}, which is one array; leave out {}", error.what(), query.parameter));
    throw InvalidArgument(fmt::format("{}; {} can name:{}", error.what(), query.parameter, listing(entries)));
  }
}

auto open_only(const formats::ArrayFile& file, const ArrayQuery& query) {
  const Entries entries = file.entries();
  const std::string name = choose_entry(entries, query);
  const auto broken = std::ranges::find(entries, Entry::Kind::broken_link, &Entry::kind);
  if (broken == entries.end()) return file.open(name);
  throw InvalidArgument(fmt::format("the array that is meant may be {} in {}, {}; mend that, or give {} {}",
                                    broken->name, query.file.string(), broken->description, query.parameter,
                                    name));
}

}  // namespace

FileArray located(FileArray array) {
  const std::string text = array.file;
  const std::size_t colon = text.rfind(":/");
  std::error_code ignored;
  // A folder's name may end in a colon, and a URL is reported whole.
  if (colon == std::string::npos || text.substr(colon).starts_with("://") ||
      std::filesystem::is_directory(text.substr(0, colon + 1), ignored))
    return array;
  if (!array.dataset.empty()) {
    throw InvalidArgument(
        fmt::format("{} names an array already; leave out the dataset {}", text, array.dataset));
  }
  array.file = text.substr(0, colon);
  array.dataset = text.substr(colon + 1);
  return array;
}

ArrayQuery query_of(const FileJob& job, const FileArray& source) {
  ArrayQuery query{
      .file = source.file, .name = source.dataset, .select = job.select, .as_complex = job.as_complex};
  if (!source.parameter.empty()) query.parameter = '`' + source.parameter + "_dataset`";
  if (!job.stored_as.empty()) query.raw = {job.stored_as, job.dims, job.offset};
  if (!query.raw && job.offset != 0)
    throw InvalidArgument("`offset` is for raw values; give `stored_as` too");
  return query;
}

const formats::Format* format_of(const ArrayQuery& query) {
  return query.raw ? nullptr : &formats::format_of(query.file);
}

std::unique_ptr<formats::ArrayFile> open_array_file(const ArrayQuery& query) {
  return query.raw ? formats::raw::open(query.file, *query.raw) : format_of(query)->open(query.file);
}

ChosenArray::ChosenArray(const formats::ArrayFile& file, const ArrayQuery& query)
    : stored_(query.name.empty() ? open_only(file, query) : open_named(file, query)), select_(query.select) {
  Shape shape = stored_->shape;
  check_shape(shape, ("array " + stored_->label()).c_str());
  if (query.as_complex && stored_->number.complex)
    throw InvalidArgument(fmt::format("{} is complex already; leave out `as_complex`", stored_->label()));
  const bool implied = !query.as_complex && stored_->holds_pairs();
  pairs_ = implied || query.as_complex;
  if (implied) shape.pop_back();
  selection_ = selection_for(shape, select_, query.as_complex, label());
  if (!implied) return;
  selection_.box.begin.push_back(0);
  selection_.box.end.push_back(2);
}

std::string ChosenArray::label() const {
  return select_.empty() ? stored_->label() : fmt::format("the part {} of {}", select_, stored_->label());
}

ChosenArray ChosenArray::layer(int along, Index index) const {
  ChosenArray part = *this;
  const int axis = selection_.kept_axes.at(along);
  const Index begin = selection_.box.begin[axis] + index;
  part.selection_.box = with_range(selection_.box, axis, begin, begin + 1);
  part.selection_.kept_axes.erase(part.selection_.kept_axes.begin() + along);
  return part;
}

formats::NumberFormat ChosenArray::number() const {
  formats::NumberFormat number = stored_->number;
  number.complex |= pairs_;
  return number;
}

formats::Metadata ChosenArray::metadata(std::vector<std::string>& warnings) const {
  try {
    return metadata();
  } catch (const InvalidArgument& error) {
    warnings.push_back(fmt::format("ignored the metadata of {}: {}", stored_->label(), error.what()));
    return {.axes = std::vector<formats::Axis>(shape().size())};
  }
}

std::vector<formats::Axis> ChosenArray::stored_axes() const try {
  return stored_->metadata().axes;
} catch (const InvalidArgument&) {
  return {};
}

std::optional<formats::SpectrumAttributes> ChosenArray::spectrum() const {
  auto spectrum = formats::read_spectrum_attributes(*stored_);
  if (!spectrum) return {};
  Shape field_shape = shape();
  for (int& axis : spectrum->axes) {
    const auto kept = std::ranges::find(selection_.kept_axes, axis);
    if (kept == selection_.kept_axes.end() || selection_.box.extent(axis) != stored_->shape[axis]) {
      throw InvalidArgument(fmt::format(
          "`select` cuts axis {} of the spectrum {}, which an inverse needs whole", axis, stored_->label()));
    }
    const Index length = spectrum->field_shape[axis];
    axis = static_cast<int>(kept - selection_.kept_axes.begin());
    field_shape[axis] = length;
  }
  spectrum->field_shape = field_shape;
  return spectrum;
}

std::unique_ptr<InputArray> ChosenArray::input(formats::Reading reading,
                                               std::vector<std::string>& warnings) const {
  reading.region = selection_.box;
  reading.pairs = pairs_;
  return formats::make_input_array(stored_, reading, warnings);
}

void require_field(const ChosenArray& array, const std::string& taker) {
  if (!formats::is_spectrum(array.stored())) return;
  throw InvalidArgument(
      fmt::format("{} is a spectrum that bigfft wrote, and {} takes a field; give the original, or transform "
                  "back with `inverse`",
                  array.label(), taker));
}

}  // namespace bigfft::detail
