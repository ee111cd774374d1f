#include <fmt/format.h>

#include <deque>

#include "files/open/metadata.hpp"
#include "files/open/opening.hpp"
#include "files/open/options.hpp"
#include "files/open/spectra.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

using formats::SpectrumAttributes;

void check_input(const ChosenArray& array, const Argument& argument,
                 const std::optional<SpectrumAttributes>& spectrum) {
  if (array.shape() != argument.shape) {
    throw InvalidArgument(fmt::format("{} has the shape {}, but the {} has {}", array.label(),
                                      shape_text(array.shape()), argument.name, shape_text(argument.shape)));
  }
  if (array.number().complex && !is_complex(argument.type))
    throw InvalidArgument(fmt::format("{} is complex, but the {} is real", array.label(), argument.name));
  if (!argument.is_spectrum) return require_field(array, "the " + argument.name);
  require_spectrum(array, spectrum, "the " + argument.name);
}

void check_array_count(std::size_t given, std::size_t wanted, const std::string& operation,
                       const char* kind) {
  if (given != wanted)
    throw InvalidArgument(fmt::format("the {} has {} {}, but got {}", operation, wanted, kind, given));
}

}  // namespace

OpenedJob open_own_arrays(Opening opening) {
  const FileJob& job = opening.job;
  refuse_if(!job.axes.empty() || !job.axis_names.empty() || job.precision || job.assumed_type ||
                (!job.dims.empty() && job.stored_as.empty()),
            "the operation has its own shape, type and axes, so `dims`, `precision` and `axes` do not apply");
  const Description& description = opening.description;
  Recipe recipe = description.build(description.address(opening.settings), {});
  const Call& call = opening.opened.call = std::move(recipe.call);
  check_array_count(opening.inputs.size(), call.inputs.size(), description.name, "inputs");
  check_array_count(opening.outputs.size(), call.outputs.size(), description.name, "outputs");
  const std::optional<SpectrumAttributes> spectrum = attributes_of(recipe.spectra);

  MainInput first(job, opening.inputs[0], {}, opening.warnings);
  std::deque<ChosenArray> arrays;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    ArrayQuery query = query_of(job, opening.inputs[i]);
    query.fits = [&](const Shape& shape) { return shape == call.inputs[i].shape; };
    const ChosenArray& array = arrays.emplace_back(query);
    check_input(array, call.inputs[i], spectrum);
    opening.add_input(&array, opening.inputs[i], call.inputs[i].shape);
  }
  std::vector<int> axes;
  for (int axis = 0; axis < call.job.rank(); ++axis) {
    if (has(call.job.transformed_axes(), axis)) axes.push_back(axis);
  }
  first.choose({.axes = axes.empty() ? std::vector{-1} : axes});
  for (std::size_t i = 1; i < arrays.size(); ++i) {
    if (arrays[i].shape() == first.stored_shape()) require_same_grid(first, arrays[i]);
  }

  // A spectrum has its field's metadata only if its attributes say what it is.
  const bool knows_grid = !call.inputs[0].is_spectrum || formats::is_spectrum(first.array()->stored());
  for (const Argument& output : call.outputs) {
    refuse_if(opening.outputs[opening.opened.outputs.size()].file.empty(), "an output has no file; name one");
    const bool keeps_grid =
        knows_grid && (!output.is_spectrum || spectrum) && recipe.spectra.resize_from.empty();
    opening.add_output(keeps_grid ? metadata_after(description.output, first.metadata(), axes)
                                  : meaning_of(first.metadata()),
                       output.is_spectrum ? spectrum : std::nullopt);
  }
  return std::move(opening).finish(first, {});
}

}  // namespace bigfft::detail
