#include "task.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "operations/description.hpp"
#include "program.hpp"

namespace bigfft::c {
namespace {

Setting to_setting(const bigfft_setting& given) {
  Setting setting{given.name};
  setting.name.erase(0, setting.name.find_first_not_of('-'));
  std::ranges::replace(setting.name, '-', '_');

  const bigfft_kernel& kernel = given.kernel;
  const bool has_kernel = kernel.values || kernel.rank || kernel.shape || kernel.type;
  const bool has_numbers = given.numbers || given.count;
  // In these, the text is a name in a program, and the rest is what has that name.
  const bool is_named = has_numbers ? setting.name == "set" : names_array(setting);
  if ((has_numbers && has_kernel) || (given.text != nullptr && (has_numbers || has_kernel) && !is_named))
    throw InvalidArgument(fmt::format("`{}` has more than one of text, numbers and kernel", setting.name));
  if (given.text != nullptr) setting.text = given.text;
  if (has_numbers)
    setting.text =
        (setting.text ? *setting.text + '=' : "") +
        fmt::to_string(fmt::join(list(given.numbers, given.count == 0 ? 1 : given.count, given.name), ","));
  if (has_kernel) {
    setting.kernel = Operand{kernel.values, list(kernel.shape, kernel.rank, "the kernel's shape")};
    if (kernel.type != 0) setting.kernel->type = to_type(kernel.type, "the kernel's type");
  }
  return setting;
}

/// The list as it was parsed, since its text has many forms.
std::string reversed_text(const detail::Setter& setter, const void* settings) {
  std::vector<std::string> items;
  for (const double value : setter.values(settings))
    items.push_back(setter.choices.empty() ? fmt::to_string(value)
                                           : setter.choices.at(static_cast<std::size_t>(value)));
  return fmt::to_string(fmt::join(items.rbegin(), items.rend(), ","));
}

void apply_setting(Operation& operation, const Setting& setting, bool reversed) {
  const detail::Description& description = detail::description_of(operation.name());
  const detail::Setter& setter = detail::setter_named(description.parameters, setting.name, operation.name());
  if (setting.kernel && setter.kind == Parameter::Kind::field)
    throw InvalidArgument(fmt::format(
        "`{}` takes no kernel; give it no value, and pass its array to the execution", setter.name));
  if (setting.kernel || (setter.kind == Parameter::Kind::field && !setting.text)) {
    operation.give(setter.name, setting.kernel.value_or(Operand()));
    return;
  }
  operation.set(setter.name, text_for(setting, setter));
  if (reversed && setter.per_axis)
    operation.set(setter.name, reversed_text(setter, description.address(operation.settings())));
}

Problem to_problem(const bigfft_task& task) {
  if (task.output_strides)
    throw InvalidArgument("a transform has no output_strides; set its spectrum_strides");
  const Grid grid = to_grid(task.field);
  const bigfft_transform given = or_default(task.transform);
  const Shape spectrum_strides = optional_list(given.spectrum_strides, task.field->rank, "spectrum_strides");
  return {.shape = grid.shape,
          .type = grid.type,
          .axes = grid.axes,
          .direction = given.inverse ? Direction::inverse : Direction::forward,
          .norm = enumerator(given.norm, Norm::forward, "norm"),
          .input_strides = given.inverse ? spectrum_strides : strides_of(task.field),
          .output_strides = given.inverse ? strides_of(task.field) : spectrum_strides,
          .resize_from = optional_list(given.resize_from, task.field->rank, "resize_from"),
          .in_place = given.in_place,
          .overwrite_input = given.overwrite_input,
          .on_device = grid.on_device,
          .kinds = grid.kinds,
          .modes = grid.modes};
}

Field to_field(const bigfft_task& task) {
  const Grid grid = to_grid(task.field);
  const bigfft_field& field = *task.field;
  if (!grid.kinds.empty() || !grid.modes.empty())
    throw InvalidArgument("a field's kinds and modes are only for a transform, a pipeline or a program");
  return {.shape = grid.shape,
          .type = grid.type,
          .axes = grid.axes,
          .spacing =
              optional_list(field.spacing, field.axis_count > 0 ? field.axis_count : field.rank, "spacing"),
          .input_strides = strides_of(&field),
          .output_strides = optional_list(task.output_strides, field.rank, "output_strides"),
          .whole_axes = list(task.whole_axes, task.whole_axis_count, "whole_axes"),
          .on_device = grid.on_device,
          .second_strides = strides_of(&field)};
}

}  // namespace

std::vector<Setting> settings_in(const bigfft_task& task) {
  std::vector<Setting> settings;
  for (const bigfft_setting* given = task.settings; given != nullptr && given->name != nullptr; ++given)
    settings.push_back(to_setting(*given));
  return settings;
}

std::string text_for(const Setting& setting, const Parameter& parameter) {
  if (setting.text) return *setting.text;
  if (parameter.kind != Parameter::Kind::flag)
    throw InvalidArgument(fmt::format("`{}` needs a value", setting.name));
  return "true";
}

const bigfft_task& checked_task(const bigfft_task* task) {
  const bigfft_task& given = required(task, "task");
  const std::initializer_list<bool> choices{given.name != nullptr, given.transform != nullptr,
                                            given.pipeline != nullptr, given.function != nullptr};
  if (std::ranges::count(choices, true) > 1)
    throw InvalidArgument("a task has only one of a name, a transform, a pipeline and a function");
  if (!given.function && (given.user || given.whole_axis_count || given.whole_axes))
    throw InvalidArgument("user and whole_axes are only for an operator's function");
  return given;
}

Operator to_operator(const bigfft_task& task) {
  return [function = task.function, user = task.user](const SpectralTile& tile) {
    const bigfft_array array = from(ArrayLayout{tile.type, tile.box, tile.strides});
    if (function(tile.data, &array, tile.stream, user) != 0)
      throw Cancelled("the operator cancelled the run");
  };
}

Task to_task(const bigfft_task* task) {
  const bigfft_task& given = checked_task(task);
  const std::vector<Setting> settings = settings_in(given);
  if (given.name == nullptr) {
    if (!settings.empty())
      throw InvalidArgument("on arrays, only an operation that is chosen by name has settings");
    if (given.function) return {to_field(given), to_operator(given)};
    if (!given.pipeline) return to_problem(given);
    if (given.field || given.output_strides)
      throw InvalidArgument("a pipeline has a field and strides of its own");
    return {given.pipeline->pipeline, given.pipeline->strides};
  }
  if (std::string_view(given.name) == FileTransform::operation_name)
    throw InvalidArgument("the name 'transform' is for files; for arrays, use bigfft_plan_transform");
  Operation operation = Operation::named(given.name);
  if (given.output_strides && detail::description_of(given.name).output == detail::Description::Output::table)
    throw InvalidArgument(fmt::format("{} has no output array, and so no output_strides", given.name));
  const auto* program = operation.as<Program>();
  for (const Setting& setting : settings) {
    if (program == nullptr || !names_array(setting)) apply_setting(operation, setting, given.reversed_lists);
  }
  if (program != nullptr) return to_program_task(given, *program, settings);
  return {to_field(given), operation};
}

}  // namespace bigfft::c
