#include "convert.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <utility>

namespace bigfft::python {
namespace {

// In the order of the enumerators.
constexpr std::array type_names{"float32", "float64", "complex64", "complex128",
                                "uint8",   "int8",    "uint16",    "int16"};
constexpr std::span working_type_names = std::span(type_names).first<4>();
constexpr std::array backend_names{"auto", "cuda", "cpu"};
constexpr std::array norm_names{"backward", "ortho", "forward"};
constexpr std::array kind_names{"dft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"};
constexpr std::array parameter_kinds{"flag",  "integer", "integers", "number", "numbers", "word",
                                     "words", "text",    "path",     "field",  "kernel"};

template <class Enum>
Enum named(const std::string& given, const char* name, std::span<const char* const> choices) {
  const auto found = std::find(choices.begin(), choices.end(), given);
  if (found != choices.end()) return static_cast<Enum>(found - choices.begin());
  std::string message = std::string(name) + " is '" + given + "', but must be one of:";
  for (const char* choice : choices) message.append(" ").append(choice);
  throw InvalidArgument(message);
}

template <class Enum>
Enum choose(nb::handle from, const char* name, std::span<const char* const> choices) {
  return named<Enum>(get<std::string>(from, name), name, choices);
}

const char* type_name(Type type) { return type_names.at(static_cast<std::size_t>(type)); }
std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

nb::object pass_of(const PassReport& pass) {
  nb::list engines;
  for (const EngineReport& engine : pass.engines)
    engines.append(result_class("Engine")(engine.name, engine.tiles, engine.seconds));
  return result_class("Pass")(
      to_tuple(pass.axes), pass.description, pass.tiles, to_tuple(pass.tile), pass.bytes, pass.seconds,
      pass.read_seconds, pass.compute_seconds, pass.write_seconds, pass.busy_ranks, to_tuple(pass.grid),
      pass.peers, pass.messages, pass.message_bytes, pass.link_bytes, pass.disk_bytes, nb::tuple(engines));
}

template <class Number>
nb::object value_of(Number number) {
  return nb::cast(number);
}

template <class Number>
nb::object value_of(const std::vector<Number>& column) {
  return nb::cast(nb::ndarray<nb::numpy, Number>(const_cast<Number*>(column.data()), {column.size()}),
                  nb::rv_policy::copy);
}

}  // namespace

nb::object result_class(const char* name) { return nb::module_::import_("bigfft._results").attr(name); }

Numbers numbers_of(nb::handle given) {
  Numbers numbers;
  for (const nb::handle entry : given) {
    const auto value = nb::cast<std::complex<double>>(entry[1]);
    numbers[nb::cast<std::string>(entry[0])] = nb::cast<bool>(entry[2]) ? ProgramNumber(value) : value.real();
  }
  return numbers;
}

Type type_named(const std::string& name) { return named<Type>(name, "dtype", working_type_names); }
Type integers_named(const std::string& name) { return named<Type>(name, "dtype", type_names); }
Type type_in(nb::handle from) { return choose<Type>(from, "dtype", working_type_names); }
Norm norm_in(nb::handle from) { return choose<Norm>(from, "norm", norm_names); }

std::vector<Kind> kinds_in(nb::handle from) {
  std::vector<Kind> kinds;
  for (const std::string& word : get<std::vector<std::string>>(from, "kinds"))
    kinds.push_back(named<Kind>(word, "kind", kind_names));
  return kinds;
}

Options to_options(nb::handle options) {
  const nb::object gpu = options.attr("gpu");
  std::vector<int> gpus;
  if (nb::isinstance<nb::str>(gpu)) gpus = {all_gpus};
  if (nb::isinstance<nb::tuple>(gpu)) gpus = get<std::vector<int>>(options, "gpu");
  return {.backend = choose<Backend>(options, "backend", backend_names),
          .gpu = gpus.empty() ? get<std::optional<int>>(options, "gpu") : std::nullopt,
          .threads = get<int>(options, "threads"),
          .device_memory = get<Index>(options, "device_memory"),
          .host_memory = get<Index>(options, "host_memory"),
          .scratch = to_string(get<nb::bytes>(options, "scratch")),
          .gpus = gpus};
}

Monitor to_monitor(nb::handle progress) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread costs milliseconds, so not every call does.
  return [progress, due = Clock::time_point{}, finished = false](const Progress& now) mutable {
    const bool was_finished = std::exchange(finished, now.bytes_done == now.bytes_total);
    if (Clock::now() < due && finished == was_finished) return;
    const Callback callback;
    leave_if_dismissed();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(now.bytes_done, now.bytes_total);
    due = Clock::now() + std::chrono::milliseconds(50);
  };
}

const char* name_of(Backend backend) { return backend_names.at(static_cast<std::size_t>(backend)); }

nb::object to_message(const std::string& message) {
  // It may quote a path that is not UTF-8.
  const nb::object text = nb::steal(PyUnicode_DecodeFSDefault(message.c_str()));
  return nb::module_::import_("bigfft._spellings").attr("respelt")(text);
}

nb::object to_python(const SpectralTile& tile) {
  return result_class("Tile")(number_of(tile.data), type_name(tile.type), to_tuple(tile.box.begin),
                              to_tuple(tile.box.end), to_tuple(tile.strides), number_of(tile.stream));
}

nb::object to_python(const Memory& memory) {
  return result_class("Memory")(memory.device_bytes, memory.workspace_bytes, memory.host_bytes,
                                memory.scratch_bytes, memory.overhead_bytes);
}

nb::object to_python(const Results& results) {
  nb::dict values;
  for (const Result& result : results) {
    const nb::object found = std::visit([](const auto& value) { return value_of(value); }, result.value);
    values[result.name.c_str()] = result.rows > 0 ? found.attr("reshape")(result.rows, -1) : found;
  }
  return values;
}

nb::object to_python(const Report& report) {
  nb::list passes;
  for (const PassReport& pass : report.passes) passes.append(pass_of(pass));
  return result_class("Report")(name_of(report.backend), nb::tuple(passes), to_python(report.memory),
                                report.workspace_is_bound, report.resumed_tiles, report.seconds, report.error,
                                describe(report), to_python(report.results), to_tuple(report.messages));
}

nb::object to_python(const ArrayLayout& array) {
  return result_class("Part")(type_name(array.type), to_tuple(array.box.begin), to_tuple(array.box.shape()),
                              to_tuple(array.strides), array.name, array.is_spectrum);
}

nb::object to_python(const Outline& outline) {
  return result_class("Outline")(to_tuple(outline.arrays.inputs), to_tuple(outline.arrays.outputs),
                                 outline.must_wait);
}

nb::object to_python(const OperationInfo& operation) {
  nb::list parameters;
  for (const Parameter& parameter : operation.parameters) {
    parameters.append(nb::make_tuple(parameter.name,
                                     parameter_kinds.at(static_cast<std::size_t>(parameter.kind)),
                                     parameter.help, to_tuple(parameter.choices), parameter.required,
                                     parameter.per_axis, parameter.read_once, parameter.placeholder));
  }
  return nb::make_tuple(operation.name, operation.summary, parameters, operation.uses_spacing,
                        operation.makes_array);
}

}  // namespace bigfft::python
