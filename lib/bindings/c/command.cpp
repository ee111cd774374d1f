#include "command.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bigfft::c {

Command to_command(const bigfft_task* task, const bigfft_monitor* monitor) {
  const bigfft_task& given = checked_task(task);
  if (given.field || given.transform || given.output_strides || given.reversed_lists)
    throw InvalidArgument(
        "a field, a transform and strides are for arrays; on files, use the command's options");
  FileOperation operation;
  if (given.pipeline) operation = FileOperation(given.pipeline->pipeline);
  if (given.function) operation = FileOperation(to_operator(given));
  const std::string name = given.name != nullptr ? given.name : operation.operation.name();
  if (name == "info") throw InvalidArgument("'info' is no job; use bigfft_list_arrays");

  const std::vector<Parameter>& parameters = command_named(name).parameters;
  Command::Values values;
  for (const Setting& setting : settings_in(given)) {
    if (setting.kernel)
      throw InvalidArgument(fmt::format("on files, `{}` is a path and no array in memory", setting.name));
    // Command refuses an unknown name, and lists the known ones.
    const auto parameter = std::ranges::find(parameters, setting.name, &Parameter::name);
    values.emplace(setting.name, parameter == parameters.end() ? "" : text_for(setting, *parameter));
  }

  Command command = given.name != nullptr ? Command(name, values) : Command(operation, values);
  if (given.whole_axes || given.whole_axis_count)
    command.job.whole_axes = list(given.whole_axes, given.whole_axis_count, "whole_axes");
  if (const bigfft_monitor listener = or_default(monitor); listener.on_message != nullptr)
    command.job.on_message = [listener](const std::string& text) {
      listener.on_message(text.c_str(), listener.user);
    };
  return command;
}

}  // namespace bigfft::c
