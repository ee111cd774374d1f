#include "files/open/opening.hpp"

#include <fmt/format.h>

#include "files/open/opening_line.hpp"
#include "files/open/options.hpp"
#include "files/open/output.hpp"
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
  opened.picture = description.output == Description::Output::table ? operation.plot : job.preview;
}

void Opening::add_input(const ChosenArray* array, const FileArray& source, const Shape& shape,
                        bool is_kernel) {
  const formats::Reading reading{.shape = shape,
                                 .type = opened.job().input_array(opened.inputs.size()).type,
                                 .missing = is_kernel ? std::nullopt : job.missing,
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
                                            .spectrum = spectrum},
                                           job.output_type, warnings));
}

void Opening::default_output(const MainInput& input, const std::string& suffix) {
  if (!outputs[0].file.empty() || inputs[0].file.empty()) return;
  outputs[0].file = default_output_path(inputs[0].file, suffix, input.format(),
                                        description.output == Description::Output::table);
}

OpenedJob Opening::finish(const MainInput& input, const std::vector<std::string>& choices) && {
  // It runs once, so nothing is worth keeping.
  for (Array& array : opened.call.job.arrays) array.constant = false;
  const Type type = opened.job().input_array().type;
  FileResult& result = opened.result;
  result.output = outputs.at(0).file;
  result.input_shape = input.choice().shape;
  result.axes = input.choice().axes;
  result.lengths = input.choice().lengths;
  result.input_type = type;

  std::string summary = input.summary(type);
  for (const std::string& choice : choices) summary += ", " + choice;
  opened.opening_lines = {summary};
  for (const std::string& warning : warnings) opened.opening_lines.push_back(warning_prefix + warning);

  std::string& text = opened.fingerprint;
  text = fmt::format("{}from {} missing {}", opened.job().text(), shape_text(result.input_shape),
                     job.missing.value_or(NAN));
  // Its type is all that tells one function from another.
  for (const Step& step : opened.job().steps)
    text += step.as<Map>() ? step.as<Map>()->function.target_type().name() : "";
  if (const auto* function = operation.operation.as<Operator>()) text += function->target_type().name();
  for (const auto& output : opened.outputs)
    text += fmt::format(" to {} as {}", output->description().name, output->description().number.name());
  if (job.as_complex) text += " from pairs";
  if (!job.stored_as.empty()) text += fmt::format(" from {} at {}", job.stored_as, job.offset);
  for (const auto& array : opened.inputs) text += array ? '\n' + array->identity() : "";
  return std::move(opened);
}

OpenedJob open_job(const FileJob& job, const FileOperation& operation) try {
  Opening opening(job, operation);
  check_options(job, operation, opening.description);
  if (operation.operation.as<FileTransform>() != nullptr) return open_transform(std::move(opening));
  return opening.description.has_own_arrays ? open_own_arrays(std::move(opening))
                                            : open_on_field(std::move(opening));
} catch (const std::filesystem::filesystem_error& error) {
  throw InvalidArgument(error.what());
}

}  // namespace bigfft::detail
