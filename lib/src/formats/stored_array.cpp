#include "formats/stored_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/input_array.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

class DescribedFile : public ArrayFile {
 public:
  DescribedFile(std::vector<std::shared_ptr<const StoredArray>> arrays, std::filesystem::path path,
                std::vector<Entry> others)
      : arrays_(std::move(arrays)), path_(std::move(path)), others_(std::move(others)) {}

  std::vector<Entry> entries() const override {
    std::vector<Entry> entries;
    entries.reserve(arrays_.size() + others_.size());
    for (const auto& array : arrays_)
      entries.push_back(entry_of(array->name, array->shape, array->number.name()));
    entries.insert(entries.end(), others_.begin(), others_.end());
    return entries;
  }

  std::shared_ptr<const StoredArray> open(const std::string& name) const override {
    for (const auto& array : arrays_) {
      if (array->name == name) return array;
    }
    throw InvalidArgument(fmt::format("there is no numeric array {} in {}", name, path_.string()));
  }

 private:
  std::vector<std::shared_ptr<const StoredArray>> arrays_;
  std::filesystem::path path_;
  std::vector<Entry> others_;
};

}  // namespace

bool StoredArray::holds_pairs() const {
  const char* flag = "__complex__";
  const std::string word = lower_case(text_in(attributes, flag));
  const bool denied = word == "0" || word == "false" || numbers_in(attributes, flag) == std::vector{0.0L};
  return attributes.contains(flag) && !denied && !number.complex && shape.size() > 1 && shape.back() == 2;
}

Entry entry_of(const std::string& name, const Shape& shape, const std::string& type, bool is_numeric,
               const Attributes& attributes) {
  const bool is_array = is_numeric && !shape.empty() && std::ranges::count(shape, 0) == 0;
  Entry entry{is_array ? Entry::Kind::array : Entry::Kind::other, name,
              fmt::format("{} {}", shape.empty() ? "scalar" : shape_text(shape), type), shape};
  for (const char* role : {"coordinates", "bounds", "climatology"}) {
    const std::string names = text_in(attributes, role);
    for (const std::string_view other : split(names, ' '))
      entry.companions.push_back(std::filesystem::path(name).replace_filename(other));
  }
  return entry;
}

std::unique_ptr<ArrayFile> file_of(std::vector<std::shared_ptr<const StoredArray>> arrays,
                                   const std::filesystem::path& path, std::vector<Entry> others) {
  return std::make_unique<DescribedFile>(std::move(arrays), path, std::move(others));
}

bool is_batch_axis(const Axis& axis) {
  const AxisRole role = role_of(axis);
  return role != AxisRole::unknown && role != AxisRole::space;
}

namespace {

/// For an axis that lists only its first coordinates. False if those and the last one have no common step.
bool keep_only_step(Axis& axis, Index length, double last) {
  axis.coordinates = {};
  const double step = (last - axis.origin) / static_cast<double>(length - 1);
  const bool is_even = axis.step && std::abs(step / *axis.step - 1) < 1e-6;
  axis.step = is_even ? std::optional(step) : std::nullopt;
  return is_even;
}

}  // namespace

void read_coordinates(const std::shared_ptr<const StoredArray>& array, Index length, Axis& axis) {
  if (array->shape != Shape{length}) return;
  // What the axis runs along holds even if its values cannot be used.
  const Axis labelled{
      .name = axis.name, .unit = text_in(array->attributes, "units"), .notes = notes_in(array->attributes)};
  if (axis.role == AxisRole::unknown && is_batch_axis(labelled)) axis.role = role_of(labelled);
  if (length < 1 || array->number.complex) return;
  std::vector<double> values(std::min(length, most_coordinates));
  double last = 0;
  std::vector<std::string> ignored;
  axis.has_unusable_coordinates = true;
  try {
    const auto input = make_input_array(
        array, {.region = box_of(array->shape), .shape = array->shape, .type = Type::float64}, ignored);
    // They are read outside the budget.
    if (length > most_coordinates && input->reader_bytes() > 32 * most_coordinates) return;
    const auto source = input->open(1);
    const auto read = [&](double* into, Index begin, Index end) {
      source->read(dense_view(reinterpret_cast<std::byte*>(into), Type::float64, Box{{begin}, {end}}));
    };
    read(values.data(), 0, std::ssize(values));
    if (length > most_coordinates) read(&last, length - 1, length);
  } catch (const InvalidArgument&) {
    return;  // The array's own values may be sound, and most jobs need no more.
  }
  axis.coordinates = std::move(values);
  axis.coordinate_digits = array->packing(ignored).rescales() ? 24 : array->number.stored_digits;
  axis.notes = labelled.notes;
  axis.unit = labelled.unit;
  axis.fit_step();
  axis.has_unusable_coordinates = length > most_coordinates && !keep_only_step(axis, length, last);
}

}  // namespace bigfft::detail::formats
