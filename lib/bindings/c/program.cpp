#include "program.hpp"

#include <fmt/format.h>

namespace bigfft::c {
namespace {

/// Unless its setting says otherwise, it is a field, or a field's spectrum.
Program::Array input_of(const Setting& setting, const std::string& name, const Grid& grid) {
  Program::Array input{name, grid.shape, grid.type, setting.name == "spectrum_in"};
  if (input.is_spectrum) {
    const Pipeline on_grid(grid);
    input.shape = on_grid.spectrum_shape();
    input.type = on_grid.spectrum_type();
  }
  if (!setting.kernel) return input;
  if (!setting.kernel->shape.empty()) input.shape = setting.kernel->shape;
  input.type = setting.kernel->type.value_or(input.type);
  return input;
}

std::vector<Port> ports_for(const std::vector<ArrayLayout>& arrays, const Shape& shape,
                            const Shape& strides) {
  std::vector<Port> ports;
  ports.reserve(arrays.size());
  for (const ArrayLayout& array : arrays)
    ports.emplace_back(!array.is_spectrum && array.box.shape() == shape ? strides : Shape());
  return ports;
}

}  // namespace

bool names_array(const Setting& setting) {
  return setting.name == "in" || setting.name == "spectrum_in" || setting.name == "out";
}

Task to_program_task(const bigfft_task& task, Program program, const std::vector<Setting>& settings) {
  const Grid grid = to_grid(task.field);
  const bigfft_field& field = *task.field;
  program.shape = grid.shape;
  program.precision = is_double(grid.type) ? Precision::float64 : Precision::float32;
  program.axes = grid.axes;
  program.spacing =
      optional_list(field.spacing, field.axis_count > 0 ? field.axis_count : field.rank, "spacing");
  if ((!grid.kinds.empty() && !program.kinds.empty()) || (!grid.modes.empty() && !program.modes.empty()))
    throw InvalidArgument("kinds and modes are in the field or among the settings, not in both");
  if (!grid.kinds.empty()) program.kinds = grid.kinds;
  if (!grid.modes.empty()) program.modes = grid.modes;
  const Grid spectra{grid.shape, grid.type, grid.axes, false, program.kinds, program.modes};

  for (const Setting& setting : settings) {
    if (!names_array(setting)) continue;
    if (!setting.text) throw InvalidArgument(fmt::format("`{}` needs the name of an array", setting.name));
    if (setting.name != "out") {
      program.inputs.push_back(input_of(setting, *setting.text, spectra));
    } else if (setting.kernel) {
      throw InvalidArgument("`out` takes only a name; the program decides the array's shape and type");
    } else {
      program.outputs.push_back(*setting.text);
    }
  }
  Task made(std::move(program));
  made.on_device = grid.on_device;
  if (field.strides == nullptr && task.output_strides == nullptr) return made;
  const PlanArrays arrays = outline(made).arrays;
  made.inputs = ports_for(arrays.inputs, grid.shape, strides_of(&field));
  made.outputs =
      ports_for(arrays.outputs, grid.shape, optional_list(task.output_strides, field.rank, "output_strides"));
  return made;
}

}  // namespace bigfft::c
