#include "files/open/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "files/open/held_array.hpp"
#include "files/open/metadata.hpp"
#include "formats/bytes.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Whether it has the transformed axes, or all of the field's with a length of 1 along the batches.
bool suits(Shape kernel, const AxisChoice& field) {
  if (kernel.size() != field.shape.size()) return kernel.size() == field.axes.size();
  for (const int axis : field.axes) kernel[axis] = 1;
  return product(kernel) == 1;
}

/// A file may have further axes of length 1, such as a hyperstack's one channel.
std::vector<int> axes_of_kernel(const Shape& shape, const formats::Metadata& metadata,
                                const AxisChoice& field) {
  std::vector<int> all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (suits(shape, field)) return all;
  std::vector<int> kept = all;
  std::erase_if(kept, [&](int axis) {
    return shape[axis] == 1 && (shape.size() != field.shape.size() ||
                                role_of(metadata.axes.at(axis)) != formats::AxisRole::unknown);
  });
  return kept.size() == field.axes.size() ? kept : all;
}

/// A comma may also be part of a file's name, or of a dataset's.
std::vector<FileArray> listed_files(const FileArray& source) {
  const auto is_there = [](const FileArray& array) {
    std::error_code absent;
    return std::filesystem::exists(array.file, absent);
  };
  std::vector<FileArray> list;
  for (const std::string_view name : formats::split(source.file.native(), ','))
    list.push_back(located({formats::trimmed(name), source.dataset}));
  const bool is_list = list.size() > 1 && !is_there(source) &&
                       (std::ranges::all_of(list, is_there) || !is_there(located(source)));
  if (!is_list) return {located(source)};
  if (std::ranges::any_of(list, [](const FileArray& array) { return array.file.empty(); }))
    throw InvalidArgument(fmt::format("`{}` has a comma with no file beside it", source.parameter));
  return list;
}

/// The input's channels in its file, and those of them that `select` takes.
struct InputChannels {
  Index stored = 1;
  Index first = 0;
  Index count = 1;
  /// Where their axis lies in a kernel, by the kernel's number of axes.
  std::map<std::size_t, int> places{};
};

InputChannels channels_of_input(const MainInput& input) {
  const AxisChoice& field = input.choice();
  const ChosenArray* array = input.array();
  const bool is_as_stored = array != nullptr && array->shape() == field.shape;
  const Shape& shape = is_as_stored ? array->stored().shape : field.shape;
  const formats::Selection part = is_as_stored ? array->selection() : formats::parse_selection("", shape);
  const std::optional<int> batch = channel_axis_of(input);
  std::optional<int> axis = batch ? std::optional(part.kept_axes[*batch]) : std::nullopt;

  // An axis of which `select` takes one index is no batch any more.
  std::vector<int> unlabelled;
  const std::vector<formats::Axis> axes = is_as_stored ? array->stored_axes() : std::vector<formats::Axis>();
  for (int i = 0; i < std::ssize(axes); ++i) {
    if (shape[i] == 1 || part.box.extent(i) > 1) continue;
    if (i == formats::channel_axis({.axes = axes})) axis = i;
    if (role_of(axes[i]) == formats::AxisRole::unknown) unlabelled.push_back(i);
  }
  if (!axis && unlabelled.size() == 1) axis = unlabelled[0];
  if (!axis) return {};

  InputChannels channels{shape[*axis], part.box.begin[*axis], part.box.extent(*axis)};
  channels.places[shape.size()] = *axis;
  channels.places[field.axes.size() + 1] =
      static_cast<int>(std::ranges::count_if(field.axes, [&](int i) { return part.kept_axes[i] < axis; }));
  if (const auto kept = std::ranges::find(part.kept_axes, *axis); kept != part.kept_axes.end())
    channels.places[field.shape.size()] = static_cast<int>(kept - part.kept_axes.begin());
  return channels;
}

/// By its label, or else by lying where the input's channels do.
std::optional<int> channels_of_kernel(const ChosenArray& kernel, const MainInput& input,
                                      const InputChannels& channels) {
  const Shape shape = kernel.shape();
  const std::vector<formats::Axis> axes = axes_beside(input, kernel);
  if (shape.size() <= input.choice().axes.size()) return {};
  if (const auto labelled = formats::channel_axis({.axes = axes}); labelled && shape[*labelled] > 1)
    return labelled;
  if (!channels.places.contains(shape.size())) return {};
  const int place = channels.places.at(shape.size());
  const bool fits = role_of(axes[place]) == formats::AxisRole::unknown && shape[place] > 1 &&
                    (shape[place] == channels.count || shape[place] == channels.stored);
  return fits ? std::optional(place) : std::nullopt;
}

}  // namespace

std::optional<int> channel_axis_of(const MainInput& input) {
  const AxisChoice& field = input.choice();
  const auto is_batch = [&](int axis) {
    return field.shape[axis] > 1 && std::ranges::count(field.axes, axis) == 0;
  };
  if (const auto labelled = formats::channel_axis(input.metadata()))
    return is_batch(*labelled) ? labelled : std::nullopt;
  std::vector<int> unlabelled;
  for (int axis = 0; axis < std::ssize(field.shape); ++axis) {
    if (is_batch(axis) && role_of(input.metadata().axes[axis]) == formats::AxisRole::unknown)
      unlabelled.push_back(axis);
  }
  return unlabelled.size() == 1 ? std::optional(unlabelled[0]) : std::nullopt;
}

KernelFile::KernelFile(const Setter& parameter, const FileArray& source, const MainInput& input,
                       std::vector<std::string>& warnings) {
  const bool is_whole = parameter.most_values > 0;
  std::vector<ArrayQuery> queries;
  for (const FileArray& file : is_whole ? listed_files(source) : std::vector{located(source)})
    queries.push_back({file.file, file.dataset, '`' + parameter.name + "_dataset`"});
  Index count = std::ssize(queries);
  const InputChannels channels = is_whole ? channels_of_input(input) : InputChannels();
  std::optional<int> own_channels;
  if (is_whole && count == 1) {
    const ChosenArray all(queries[0]);
    own_channels = channels_of_kernel(all, input, channels);
    if (own_channels) count = all.shape()[*own_channels];
  }
  if (count > 1 && count != channels.count && count != channels.stored) {
    throw InvalidArgument(
        fmt::format("`{}` has {} PSFs, but {} has {} channel{}; give one, or one for each channel",
                    parameter.name, count, input.label(), channels.count, channels.count == 1 ? "" : "s"));
  }
  const Index first = count == channels.stored ? channels.first : 0;
  count = std::min(count, channels.count);
  if (count > 1) channel_axis_ = channel_axis_of(input);
  for (Index channel = first; channel < first + count; ++channel) {
    ArrayQuery query = queries[own_channels ? 0 : channel];
    for (int axis = 0; own_channels && axis <= *own_channels; ++axis)
      query.select += axis < *own_channels ? ":," : std::to_string(channel);
    kernels_.emplace_back(parameter, query, input, parameter.most_values / count, warnings);
  }
}

KernelFile::Kernel::Kernel(const Setter& parameter, const ArrayQuery& query, const MainInput& input,
                           Index most_values, std::vector<std::string>& warnings)
    : array(query) {
  const formats::Metadata metadata{.axes = axes_beside(input, array)};
  const AxisChoice& field = input.choice();
  std::vector<formats::Axis> grid;
  for (const int axis : axes_of_kernel(array.shape(), metadata, field)) {
    shape.push_back(array.shape()[axis]);
    grid.push_back(metadata.axes.at(axis));
  }
  input.blame_labels_unless(suits(shape, field),
                            fmt::format("the shape {} of {}", shape_text(array.shape()), array.label()));
  if (suits(shape, field)) require_same_order(input.metadata(), field.axes, grid, array.label());
  if (parameter.most_values == 0) {
    // Of one that does not suit, the recipe says what it needs.
    if (suits(shape, field)) require_same_steps(input.metadata(), field.axes, grid, shape, array.label());
    return;
  }
  if (!suits(shape, field)) {
    throw InvalidArgument(
        fmt::format("{} has the shape {}, which does not fit the field {}: it needs one axis for each of the "
                    "{} transformed axes, "
                    "and length 1 along any other but that of the channels",
                    array.label(), shape_text(array.shape()), shape_text(field.shape), field.axes.size()));
  }
  steps = relative_steps(input.metadata(), field.axes, grid);
  if (array.number().complex)
    throw InvalidArgument(fmt::format("`{}` must be real, and {} is complex", parameter.name, array.label()));
  if (product(shape) > most_values) {
    throw InvalidArgument(fmt::format("`{}` may have {} values, and {} has {}; crop it to where it has light",
                                      parameter.name, most_values, array.label(), product(shape)));
  }
  // A dry run reads it too, as its values can change the plan.
  file = array.input({.shape = shape, .type = Type::float64, .is_kernel = true}, warnings);
  values.resize(product(shape));
  file->open(1)->read(dense_view(reinterpret_cast<std::byte*>(values.data()), Type::float64, box_of(shape)));
}

Operand KernelFile::operand(Type field_type) const {
  if (is_read_whole()) return {kernels_[0].values.data(), kernels_[0].shape};
  return {nullptr, kernels_[0].shape, type_with(array().number().complex, is_double(field_type))};
}

void KernelFile::describe_in(Subject& subject) const {
  subject.kernel_steps = kernels_[0].steps;
  if (!channel_axis_) return;
  subject.channel_axis = *channel_axis_;
  for (const Kernel& kernel : kernels_)
    subject.channel_kernels.push_back({kernel.values.data(), kernel.shape, kernel.steps});
}

std::unique_ptr<InputArray> KernelFile::stand_in(const Array& made) {
  std::vector<std::unique_ptr<InputArray>> files;
  Index measured = 0;
  for (Kernel& kernel : kernels_) {
    files.push_back(std::move(kernel.file));
    measured += std::ssize(kernel.values);
  }
  // Preparing them takes three copies.
  return held_array(made, std::move(files), 3 * std::max(measured, product(made.shape)));
}

}  // namespace bigfft::detail
