#include "files/open/opening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "files/open/opening_line.hpp"
#include "files/open/options.hpp"
#include "files/open/output.hpp"
#include "operations/psf.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

Opening::Opening(const FileJob& given_job, const FileOperation& given_operation)
    : job(given_job),
      operation(given_operation),
      description(description_of(operation.operation.name())),
      settings(operation.operation.settings()) {
  if (!description.has_own_arrays || !job.input.empty()) inputs.push_back(located({job.input, job.dataset}));
  if (!description.has_own_arrays || !job.output.empty())
    outputs.push_back(located({job.output, job.output_dataset}));
  for (const FileArray& input : operation.inputs) inputs.push_back(located(input));
  for (const FileArray& output : operation.outputs) outputs.push_back(located(output));
  for (FileArray& output : outputs) {
    output.file = without_last_slash(output.file);
    check_dataset_name(output.dataset);
  }
  opened.writes_table = description.output == Description::Output::table;
  if (opened.writes_table) check_table_name(outputs.at(0).file);
  opened.picture = opened.writes_table ? operation.plot : job.preview;
}

void Opening::add_input(const ChosenArray* array, const FileArray& source, const Shape& shape, Use use) {
  const bool finds_holes = !job.missing && (job.holes == Holes::mean || opened.keeps_holes);
  const bool is_kernel = use == Use::kernel;
  const std::optional<double> missing = use == Use::mask ? 0 : finds_holes ? NAN : job.missing;
  opened.fills_holes.resize(opened.inputs.size());
  opened.fills_holes.push_back(use == Use::field && job.holes == Holes::mean);
  const formats::Reading reading{.shape = shape,
                                 .type = opened.job().input_array(opened.inputs.size()).type,
                                 .missing = is_kernel ? std::nullopt : missing,
                                 .is_kernel = is_kernel,
                                 .only_planning = job.dry_run};
  opened.inputs.push_back(array != nullptr ? array->input(reading, warnings) : nullptr);
  opened.input_names.push_back(source.file);
}

void Opening::add_output(const formats::Metadata& metadata,
                         const std::optional<formats::SpectrumAttributes>& spectrum) {
  const std::size_t index = opened.outputs.size();
  const Array& array = opened.job().output_array(index);
  opened.outputs.push_back(describe_output({.path = outputs.at(index).file,
                                            .name = outputs[index].dataset,
                                            .shape = array.shape,
                                            .number = formats::number_of(array.type),
                                            .metadata = metadata,
                                            .spectrum = spectrum,
                                            .has_holes = opened.keeps_holes},
                                           job.output_type, warnings));
  opened.routes.push_back({index});
}

void Opening::default_output(const MainInput& input, const std::string& suffix) {
  if (!outputs[0].file.empty() || inputs[0].file.empty()) return;
  outputs[0].file = default_output_path(inputs[0].file, suffix, input.format(),
                                        description.output == Description::Output::table);
}

OpenedJob Opening::finish(const MainInput& input, const std::vector<std::string>& choices) && {
  const Type type = opened.job().input_array().type;
  std::string summary = input.summary(type);
  for (const std::string& choice : choices) summary += ", " + choice;
  return std::move(*this).finish(input.choice(), type, summary);
}

OpenedJob Opening::finish(const AxisChoice& grid, Type type, const std::string& opening_line) && {
  refuse_if(
      job.holes == Holes::skip && !opened.keeps_holes,
      "`missing` skip is only for a Gaussian filter; fill the cells with `missing` mean, or with a number");
  opened.fills_holes.resize(opened.inputs.size());
  // It runs once, so nothing is worth keeping.
  for (Array& array : opened.call.job.arrays) array.constant = false;
  FileResult& result = opened.result;
  const auto first_file =
      std::ranges::find_if(outputs, [](const FileArray& output) { return !output.file.empty(); });
  if (first_file != outputs.end()) result.output = first_file->file;
  result.input_shape = grid.shape;
  result.axes = grid.axes;
  result.lengths = grid.lengths;
  result.input_type = type;

  std::vector<std::string>& lines = opened.opening_lines = {opening_line};
  for (const std::string& warning : warnings) {
    // Each layer of a stack gives the same ones.
    if (std::ranges::count(lines, warning_prefix + warning) == 0) lines.push_back(warning_prefix + warning);
  }

  std::string& text = opened.fingerprint;
  text = fmt::format("{}from {} missing {}", opened.job().text(), shape_text(result.input_shape),
                     job.missing.value_or(NAN));
  // Its type is all that tells one function from another.
  for (const Step& step : opened.job().steps)
    text += step.as<Map>() ? step.as<Map>()->function.target_type().name() : "";
  if (const auto* function = operation.operation.as<Operator>()) text += function->target_type().name();
  for (const auto& output : opened.outputs)
    text += fmt::format(" to {} as {}", output->description().name, output->description().number.name());
  if (job.holes == Holes::mean) text += " with means in holes";
  if (job.as_complex) text += " from pairs";
  if (!job.stored_as.empty()) text += fmt::format(" from {} at {}", job.stored_as, job.offset);
  for (const auto& array : opened.inputs) text += array ? '\n' + array->identity() : "";
  return std::move(opened);
}

OpenedJob open_job(const FileJob& job, const FileOperation& operation) try {
  Opening opening(job, operation);
  if (operation.operation.as<Optics>() != nullptr) return open_psf(std::move(opening));
  check_options(job, operation, opening.description);
  if (operation.operation.as<FileTransform>() != nullptr) return open_transform(std::move(opening));
  if (opening.description.names_arrays) return open_program(std::move(opening));
  return opening.description.has_own_arrays ? open_own_arrays(std::move(opening))
                                            : open_on_field(std::move(opening));
} catch (const std::filesystem::filesystem_error& error) {
  throw InvalidArgument(error.what());
}

}  // namespace bigfft::detail
