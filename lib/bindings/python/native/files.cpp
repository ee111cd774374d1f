#include <nanobind/stl/filesystem.h>

#include <algorithm>

#include <bigfft/command.hpp>

#include "stores.hpp"

namespace bigfft::python {
namespace {

Command::Values to_values(const nb::dict& given) {
  Command::Values values;
  for (const auto [name, text] : given)
    values.emplace(nb::cast<std::string>(name), to_string(nb::cast<nb::bytes>(text)));
  return values;
}

/// Each is a name, which may be empty, and a path.
std::vector<FileArray> to_arrays(const nb::list& paths) {
  std::vector<FileArray> arrays;
  for (const nb::handle path : paths)
    arrays.push_back(
        {.file = to_string(nb::cast<nb::bytes>(path[1])), .parameter = nb::cast<std::string>(path[0])});
  return arrays;
}

/// Each is a name, a store, the type of its values and its labels.
void add_stores(std::vector<FileArray>& arrays, nb::handle given, BorrowedStores& stores) {
  for (const nb::handle entry : given) {
    const nb::object store = entry[1];
    const auto found =
        stores.try_emplace(store.ptr(), store, type_named(nb::cast<std::string>(entry[2]))).first;
    arrays.push_back({.parameter = nb::cast<std::string>(entry[0]),
                      .store = &found->second,
                      .labels = nb::cast<std::vector<LabelledAxis>>(entry[3])});
  }
}

nb::object outline_of(const Command& command, nb::handle reads) {
  BorrowedStores stores;
  FileOperation operation = command.operation;
  add_stores(operation.inputs, reads, stores);
  return to_python(without_gil([&] { return outline(command.job, operation); }));
}

/// It borrows the function.
FileJob job_of(const Command& command, nb::handle on_message) {
  FileJob job = command.job;
  job.on_message = [on_message](const std::string& message) {
    const Callback callback;
    on_message(to_message(message));
  };
  return job;
}

nb::object run_job(const Command& command, nb::handle on_message, nb::handle progress, nb::handle reads,
                   nb::handle writes) {
  BorrowedStores stores;
  FileOperation operation = command.operation;
  add_stores(operation.inputs, reads, stores);
  add_stores(operation.outputs, writes, stores);
  const FileJob job = job_of(command, on_message);
  const FileResult result =
      without_gil([&] { return run(job, operation, command.options, to_monitor(progress)); });
  return result_class("FileResult")(result.output, to_tuple(result.input_shape), to_tuple(result.axes),
                                    to_python(result.report), result.clipped);
}

/// Text from a file need not be UTF-8.
nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::list list_file(const Command& command, nb::handle on_message) {
  const FileJob job = job_of(command, on_message);
  nb::list arrays;
  for (const ArrayInfo& array : without_gil([&] { return list_arrays(job); })) {
    nb::list steps, units, names;
    for (const AxisInfo& axis : array.axes) {
      steps.append(axis.step);
      units.append(decoded(axis.unit));
      names.append(decoded(axis.name));
    }
    const bool has_steps =
        std::ranges::any_of(array.axes, [](const AxisInfo& axis) { return axis.step.has_value(); });
    arrays.append(result_class("ArrayInfo")(decoded(array.name), to_tuple(array.shape), array.type,
                                            has_steps ? nb::object(nb::tuple(steps)) : nb::none(),
                                            nb::tuple(units), nb::tuple(names)));
  }
  return arrays;
}

void generate_volume(const Command& command, nb::handle progress) {
  without_gil([&] { generate(command.volume, command.options, to_monitor(progress)); });
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("commands", [] {
    std::vector<OperationInfo> all = commands();
    all.insert(all.end(), {command_named("operator"), command_named("pipeline")});
    return to_tuple(all);
  });
  nb::class_<Command>(module, "Command")
      .def_static("named", [](const std::string& name,
                              const nb::dict& values) { return Command(name, to_values(values)); })
      .def_static("of",
                  [](const Operation& operation, const nb::list& inputs, const nb::list& outputs,
                     const nb::dict& values) {
                    return Command(FileOperation(operation, to_arrays(inputs), to_arrays(outputs)),
                                   to_values(values));
                  })
      .def("outline", outline_of, Guard())
      .def("run", run_job, nb::arg(), nb::arg().none(), nb::arg("reads") = nb::tuple(),
           nb::arg("writes") = nb::tuple(), Guard())
      .def("list_arrays", list_file, Guard())
      .def("generate", generate_volume, nb::arg().none(), Guard());
}

}  // namespace bigfft::python
