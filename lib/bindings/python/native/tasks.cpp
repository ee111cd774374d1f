// Operations and tasks. They borrow the functions and kernels that they are given, which `_jobs.py` keeps.
#include <algorithm>

#include "api/program_axes.hpp"
#include "convert.hpp"

namespace bigfft::python {
namespace {

Direction direction_in(nb::handle job) {
  return get<bool>(job, "inverse") ? Direction::inverse : Direction::forward;
}

Operation problem_of(nb::handle job, bool in_place) {
  return Problem{.shape = get<Shape>(job, "shape"),
                 .type = type_in(job),
                 .axes = get<std::vector<int>>(job, "axes"),
                 .direction = direction_in(job),
                 .norm = norm_in(job),
                 .in_place = in_place,
                 .kinds = kinds_in(job),
                 .modes = get<Shape>(job, "modes")};
}

Operation sequence_of(nb::handle job, bool in_place) {
  return Sequence{.input_shape = get<Shape>(job, "shape"),
                  .type = type_in(job),
                  .axes = get<std::vector<int>>(job, "axes"),
                  .lengths = get<Shape>(job, "lengths"),
                  .direction = direction_in(job),
                  .norm = norm_in(job),
                  .in_place = in_place,
                  .kinds = kinds_in(job),
                  .orthogonalize = get<std::optional<bool>>(job, "orthogonalize")};
}

Operation program_of(nb::handle job) {
  Program program{.text = get<std::string>(job, "text"),
                  .outputs = get<std::vector<std::string>>(job, "outputs"),
                  .numbers = numbers_of(job.attr("numbers")),
                  .axes = get<std::vector<int>>(job, "axes"),
                  .spacing = get<std::vector<double>>(job, "spacing"),
                  .kinds = kinds_in(job),
                  .modes = get<Shape>(job, "modes"),
                  .shape = get<Shape>(job, "shape")};
  for (const nb::handle array : job.attr("inputs")) {
    program.inputs.push_back({get<std::string>(array, "name"), get<Shape>(array, "shape"), type_in(array),
                              get<bool>(array, "is_spectrum")});
  }
  if (const auto is_wide = get<std::optional<bool>>(job, "is_double"))
    program.precision = *is_wide ? Precision::float64 : Precision::float32;
  return program;
}

Operation operator_of(nb::handle on_tile) {
  return Operator([on_tile](const SpectralTile& tile) {
    const Callback callback;
    on_tile(to_python(tile));
  });
}

void give_kernel(Operation& operation, nb::handle kernel) {
  const nb::object values = kernel.attr("values");
  const void* address = nb::isinstance<nb::bytes>(values) ? nb::borrow<nb::bytes>(values).data()
                                                          : to_address(nb::cast<std::uintptr_t>(values));
  operation.give(get<std::string>(kernel, "parameter"),
                 {address, get<Shape>(kernel, "shape"), type_in(kernel)});
}

std::vector<Port> ports_in(nb::handle placement, const char* name) {
  std::vector<Port> ports;
  for (const auto& [strides, chunks] :
       get<std::vector<std::pair<Shape, std::optional<Shape>>>>(placement, name))
    ports.emplace_back(strides).chunks = chunks;
  return ports;
}

Task task_of(const Operation& operation, nb::handle placement, nb::handle field) {
  Task task(Field(), operation);
  task.inputs = ports_in(placement, "inputs");
  for (const auto& [input, name] :
       get<std::vector<std::pair<std::size_t, std::string>>>(placement, "integers")) {
    task.inputs.at(input).integers = integers_named(name);
  }
  task.outputs = ports_in(placement, "outputs");
  if (const auto output = get<std::optional<std::size_t>>(placement, "first_store_is_output"))
    task.outputs.at(*output).is_first_input = true;
  task.on_device = get<bool>(placement, "on_device");
  if (field.is_none()) return task;
  task.field = {.shape = get<Shape>(field, "shape"),
                .type = type_in(field),
                .axes = get<std::vector<int>>(field, "axes"),
                .spacing = get<std::vector<double>>(field, "spacing"),
                .whole_axes = get<std::vector<int>>(field, "whole_axes"),
                .on_device = task.on_device};
  return task;
}

/// A pipeline whose arrays go by numbers, in the order in which they are made.
struct NumberedPipeline {
  Pipeline steps;
  std::vector<Pipeline::Array> arrays;

  NumberedPipeline(nb::handle grid, const std::vector<double>& spacing)
      : steps({.shape = get<Shape>(grid, "shape"),
               .type = type_in(grid),
               .axes = get<std::vector<int>>(grid, "axes"),
               .kinds = kinds_in(grid),
               .modes = get<Shape>(grid, "modes"),
               .spacing = spacing}) {}

  void input(bool spectrum) { arrays.push_back(steps.input(spectrum)); }
  void forward(std::size_t array) { arrays.push_back(steps.forward(arrays.at(array))); }
  void inverse(std::size_t array) { arrays.push_back(steps.inverse(arrays.at(array))); }
  void output(std::size_t array) { steps.output(arrays.at(array)); }

  /// Returns whether it is a spectrum.
  bool formula(const std::string& text, const std::vector<std::pair<std::string, std::size_t>>& numbers) {
    std::map<std::string, Pipeline::Array> named;
    for (const auto& [name, number] : numbers) named[name] = arrays.at(number);
    return arrays.emplace_back(steps.formula(text, named)).is_spectrum();
  }

  void map(nb::handle on_tiles, const std::vector<std::size_t>& numbers, int outputs,
           const std::vector<int>& whole_axes, const std::string& name) {
    const auto function = [on_tiles](const std::vector<TileView>& in, const std::vector<TileView>& out) {
      const Callback callback;
      on_tiles(to_tuple(in), to_tuple(out));
    };
    std::vector<Pipeline::Array> from;
    from.reserve(numbers.size());
    for (const std::size_t number : numbers) from.push_back(arrays.at(number));
    for (const Pipeline::Array& result : steps.map(function, from, {outputs, whole_axes, name}))
      arrays.push_back(result);
  }
};

}  // namespace

void bind_tasks(nb::module_& module) {
  module.def("operations", [] { return to_tuple(operations()); });
  nb::class_<detail::InputRole>(module, "InputRole")
      .def_ro("gives_shape", &detail::InputRole::gives_shape)
      .def_ro("is_stack", &detail::InputRole::is_stack);
  nb::class_<detail::FieldAxes>(module, "FieldAxes")
      .def("__init__",
           [](detail::FieldAxes* self, const std::string& label, const std::vector<std::string>& names) {
             new (self) detail::FieldAxes{label, names};
           });
  module.def("input_roles", detail::ProgramAxes::roles);
  module.def("line_up", detail::ProgramAxes::lined_up);
  nb::class_<Operation>(module, "Operation")
      .def_static("named", [](const std::string& name) { return Operation::named(name); })
      .def_static("problem", problem_of)
      .def_static("sequence", sequence_of)
      .def_static("program", program_of)
      .def_static("operator", operator_of, nb::arg().none())
      .def("set",
           [](Operation& self, const std::string& name, const std::string& text) { self.set(name, text); })
      .def("give_field", [](Operation& self, const std::string& name) { self.give(name); })
      .def("give_kernel", give_kernel);
  nb::class_<NumberedPipeline>(module, "Pipeline")
      .def(nb::init<nb::handle, const std::vector<double>&>())
      .def("input", &NumberedPipeline::input)
      .def("forward", &NumberedPipeline::forward)
      .def("inverse", &NumberedPipeline::inverse)
      .def("formula", &NumberedPipeline::formula)
      .def("map", &NumberedPipeline::map)
      .def("output", &NumberedPipeline::output)
      .def("spectrum_shape",
           [](const NumberedPipeline& self) { return to_tuple(self.steps.spectrum_shape()); })
      .def("operation", [](const NumberedPipeline& self) { return Operation(self.steps); });
  nb::class_<Task>(module, "Task")
      .def_static("of", task_of, nb::arg(), nb::arg(), nb::arg().none())
      .def(
          "outline", [](const Task& self) { return to_python(outline(self)); }, Guard())
      .def(
          "estimate",
          [](const Task& self, nb::handle given) {
            const Options options = to_options(given);
            return to_python(without_gil([&] { return estimate(self, options); }));
          },
          Guard());
}

}  // namespace bigfft::python
