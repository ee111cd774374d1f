#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "files/open/defaults.hpp"
#include "files/open/metadata.hpp"
#include "files/open/opening.hpp"
#include "files/open/options.hpp"
#include "formats/frequencies.hpp"
#include "operations/shared/basics.hpp"
#include "operations/shared/transform_job.hpp"

namespace bigfft::detail {
namespace {

using formats::SpectrumAttributes;

/// How many end the list without being a DFT.
std::size_t kinds_after_last_dft(const std::vector<Kind>& kinds) {
  return std::find(kinds.rbegin(), kinds.rend(), Kind::dft) - kinds.rbegin();
}

void check_transform(const FileJob& job, const FileTransform& transform) {
  refuse_if(transform.real && !transform.inverse,
            "`real` needs `inverse`; a forward transform takes real input as it is");
  refuse_if(transform.full && transform.inverse,
            "`full` is for a forward transform; leave it out with `inverse`");
  refuse_if(transform.resize && job.dims.empty(), "`resize` needs `dims`, the shape to crop or pad to");
  refuse_if(transform.resize && !job.stored_as.empty(),
            "`resize` does not apply to raw values, whose `dims` is their shape; crop them with `select`");
  refuse_if(transform.resize && job.assumed_type,
            "`resize` needs `in`; without it, `dims` alone gives the shape");
}

void check_without_dft(const FileTransform& transform) {
  const char* option = transform.full                    ? "full"
                       : transform.real                  ? "real"
                       : transform.shift.value_or(false) ? "shift"
                                                         : nullptr;
  if (option == nullptr) return;
  throw InvalidArgument(fmt::format(
      "`{}` is for axes of the kind dft, and means nothing for a cosine or sine transform; leave it out",
      option));
}

/// What a spectrum's attributes say for each of `axes`, which `transform` may repeat but not contradict.
std::vector<Kind> recorded_kinds(const SpectrumAttributes& recorded, const std::vector<int>& axes,
                                 const FileTransform& transform, const std::string& label) {
  std::vector<Kind> kinds = for_each_axis(transform.kinds, axes.size(), "kinds");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto found = std::ranges::find(recorded.axes, axes[i]);
    if (found == recorded.axes.end()) continue;
    const Kind kind = recorded.kinds.empty() ? Kind::dft : recorded.kinds[found - recorded.axes.begin()];
    if (!transform.kinds.empty() && kinds[i] != kind) {
      throw InvalidArgument(
          fmt::format("`kind` is not what made axis {} of {}; leave it out, and the file's own is undone",
                      axes[i], label));
    }
    kinds[i] = kind;
  }
  return kinds;
}

/// xarray saves a spectrum without bigfft's attributes, but its frequencies show a half or a shifted one.
void check_frequencies(const MainInput& input, const FileTransform& transform) {
  for (const int i : input.choice().axes) {
    const formats::Axis& axis = input.metadata().axes[i];
    const std::vector<double>& values = axis.coordinates;
    if (!axis.name.starts_with("freq_") || values.size() < 3 || !transform.kinds.empty()) continue;
    const bool has_both_signs = std::ranges::min(values) < 0 && std::ranges::max(values) > 0;
    if (!has_both_signs && !(transform.real && i == input.choice().axes.back())) {
      throw InvalidArgument(
          fmt::format("the frequencies along {:.40} of {} have one sign; for a half spectrum give `real`, "
                      "with the field's shape in `dims`, and for another transform give its `kind`",
                      axis.name, input.label()));
    }
    if (has_both_signs && values[0] != 0 && !transform.shift) {
      throw InvalidArgument(fmt::format(
          "the frequencies along {:.40} of {} do not start at 0; if 0 lies in the middle, give `shift`",
          axis.name, input.label()));
    }
  }
}

// These two choose the axes, and return the kind of spectrum with its default norm and shift.

SpectrumAttributes choose_forward(MainInput& input, const FileTransform& transform,
                                  std::vector<std::string>& warnings) {
  const AxisChoice& choice = input.choose(input.options());
  if (const auto axis = doubtful_axis(input.metadata(), choice.shape); axis && input.takes_default_axes()) {
    std::vector<int> others = choice.axes;
    std::erase(others, *axis);
    warnings.push_back(
        fmt::format("axis {} has length {} and is transformed too, as in NumPy; if it holds channels, `axes` "
                    "{} leaves it out",
                    *axis, choice.shape[*axis], fmt::join(others, ",")));
  }
  if (input.array() != nullptr && formats::is_spectrum(input.array()->stored()))
    warnings.push_back(
        fmt::format("{} is already a spectrum; `inverse` would give its field back", input.label()));
  return {.half = !is_complex(input.type()) && !transform.full};
}

SpectrumAttributes choose_inverse(MainInput& input, const FileTransform& transform,
                                  std::optional<SpectrumAttributes> recorded) {
  AxisOptions options = input.options();
  if (!recorded) {
    input.choose(options);
    check_frequencies(input, transform);
    return {.half = transform.real};
  }
  if (recorded->last_dft() < 0) check_without_dft(transform);
  if (transform.real && !recorded->half)
    throw InvalidArgument(
        fmt::format("`real` is for a half spectrum, but {} is a full one; leave it out", input.label()));
  const int halved = recorded->half ? recorded->axes[recorded->last_dft()] : -1;
  if (options.axes.empty() && (options.dims.empty() || options.dims.size() == recorded->axes.size()))
    options.axes = recorded->axes;
  // An inverse that leaves the halved axis out is only part of the way back, so it stays complex.
  const auto is_halved = [&](int axis) {
    return axis == halved || axis + std::ssize(input.stored_shape()) == halved;
  };
  options.half = transform.real ||
                 (recorded->half && (options.axes.empty() || std::ranges::any_of(options.axes, is_halved)));
  options.after_halved = kinds_after_last_dft(recorded->kinds);
  AxisChoice& choice =
      input.choose(options.dims.empty() && options.half ? AxisOptions{.axes = options.axes} : options);
  recorded->kinds = recorded_kinds(*recorded, choice.axes, transform, input.label());
  recorded->axes = choice.axes;
  const int last_dft = std::max(0, recorded->last_dft());
  if (options.dims.empty() && options.half) choice.lengths[last_dft] = recorded->field_shape[halved];
  if (options.half && choice.axes[last_dft] != halved) {
    throw InvalidArgument(
        fmt::format("{} is halved along axis {}, which must be the highest of a real inverse, not {}; leave "
                    "out `axes` and `dims`",
                    input.label(), halved, choice.axes[last_dft]));
  }
  recorded->half = options.half;
  return *recorded;
}

/// Completes it from the options and the chosen axes.
void settle(SpectrumAttributes& spectrum, const MainInput& input, const FileTransform& transform) {
  const AxisChoice& choice = input.choice();
  spectrum.norm = transform.norm.value_or(spectrum.norm);
  spectrum.shifted = transform.shift.value_or(spectrum.shifted);
  spectrum.axes = choice.axes;
  std::vector<double> kinds(transform.kinds.size());
  std::ranges::transform(transform.kinds, kinds.begin(), [](Kind kind) { return static_cast<int>(kind); });
  input.check_list(kinds, "kind");
  if (spectrum.kinds.empty()) spectrum.kinds = for_each_axis(transform.kinds, choice.axes.size(), "kinds");
  if (spectrum.last_dft() < 0) check_without_dft(transform);
  spectrum.half &= spectrum.last_dft() >= 0;
  spectrum.field_shape = choice.shape;
  for (std::size_t i = 0; i < choice.axes.size(); ++i)
    spectrum.field_shape[choice.axes[i]] = choice.lengths[i];
}

}  // namespace

OpenedJob open_transform(Opening opening) {
  const auto transform = std::any_cast<FileTransform>(opening.settings);
  check_transform(opening.job, transform);
  MainInput input(opening.job, opening.inputs[0],
                  {.resize = transform.resize,
                   .half = transform.real,
                   .after_halved = kinds_after_last_dft(transform.kinds)},
                  opening.warnings);
  const ChosenArray* array = input.array();
  const auto recorded = transform.inverse && array != nullptr ? array->spectrum() : std::nullopt;
  SpectrumAttributes spectrum = transform.inverse ? choose_inverse(input, transform, recorded)
                                                  : choose_forward(input, transform, opening.warnings);
  settle(spectrum, input, transform);

  OpenedJob& opened = opening.opened;
  const Shape& shape = input.choice().shape;
  const Type type =
      spectrum.last_dft() >= 0 ? type_with(!spectrum.half, is_double(input.type())) : input.type();
  opened.call =
      recipe_of(transform_job({.shape = spectrum.field_shape,
                               .type = type,
                               .axes = spectrum.axes,
                               .direction = transform.inverse ? Direction::inverse : Direction::forward,
                               .norm = spectrum.norm,
                               .resize_from = transform.resize ? shape : Shape{},
                               .kinds = spectrum.kinds},
                              spectrum.shifted))
          .call;
  opened.result.kinds = spectrum.kinds;
  opened.verifies = transform.verify;
  opening.add_input(array, opening.inputs[0], shape);

  // The metadata of a spectrum is its field's, so it only holds on the way there and straight back.
  const bool keeps_grid = transform.inverse ? recorded && recorded->axes == spectrum.axes &&
                                                  recorded->field_shape == spectrum.field_shape
                                            : array == nullptr || !formats::is_spectrum(array->stored());
  formats::Metadata metadata = keeps_grid ? input.metadata() : meaning_of(input.metadata());
  metadata.notes.clear();
  if (transform.inverse && keeps_grid && array != nullptr)
    formats::restore_coordinates(array->stored().attributes, spectrum, metadata.axes);
  // A spectrum may record only steps, and xarray places a field by its coordinates.
  for (std::size_t i = 0; transform.inverse && !metadata.is_picture && i < metadata.axes.size(); ++i) {
    formats::Axis& axis = metadata.axes[i];
    if (axis.coordinates.empty()) axis.coordinate_digits = std::numeric_limits<double>::digits;
    axis.coordinates = axis.values(spectrum.field_shape.at(i));
  }
  opening.default_output(input, transform.inverse ? "ifft" : "fft");
  opening.add_output(metadata, transform.inverse ? std::nullopt : std::optional(spectrum));
  const formats::NumberFormat& stored = opened.outputs[0]->description().number;
  if (transform.verify && stored.stored_digits < formats::number_of(type).stored_digits)
    throw InvalidArgument(fmt::format("`verify` cannot check a result that is rounded to {}", stored.name()));
  return std::move(opening).finish(input, {});
}

}  // namespace bigfft::detail
