#include "convert.hpp"

#include <nanobind/ndarray.h>

#include <chrono>
#include <utility>

namespace bigfft::python {
namespace {

constexpr std::initializer_list<const char*> type_names{"float32", "float64", "complex64", "complex128"};
constexpr std::initializer_list<const char*> backend_names{"auto", "cuda", "cpu"};

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

nb::object pass_of(const PassReport& pass) {
  return result_class("Pass")(to_tuple(pass.axes), pass.description, pass.tiles, to_tuple(pass.tile),
                              pass.bytes, pass.seconds, pass.read_seconds, pass.compute_seconds,
                              pass.write_seconds, pass.busy_ranks, to_tuple(pass.grid), pass.peers,
                              pass.messages, pass.message_bytes);
}

std::optional<Boundary> optional_boundary_in(nb::handle from) {
  return from.attr("boundary").is_none() ? std::nullopt : std::optional(boundary_in(from));
}

}  // namespace

bool is_a(nb::handle object, const char* name) {
  return object.type().is(nb::module_::import_("bigfft._jobs").attr(name));
}

nb::object result_class(const char* name) { return nb::module_::import_("bigfft._results").attr(name); }

Type type_in(nb::handle from, const char* name) { return choose<Type>(from, name, type_names); }
Norm norm_in(nb::handle from) { return choose<Norm>(from, "norm", {"backward", "ortho", "forward"}); }
Window window_in(nb::handle from) { return choose<Window>(from, "window", {"none", "hann"}); }
Boundary boundary_in(nb::handle from) {
  return choose<Boundary>(from, "boundary", {"zero", "wrap", "reflect"});
}

std::vector<Kind> kinds_in(nb::handle from) {
  std::vector<Kind> kinds;
  for (const std::string& word : get<std::vector<std::string>>(from, "kinds"))
    kinds.push_back(
        named<Kind>(word, "kind", {"dft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"}));
  return kinds;
}

Poisson to_poisson(nb::handle poisson) {
  Poisson result{.stencil = choose<Stencil>(poisson, "stencil", {"spectral", "fd2"}),
                 .screening = get<double>(poisson, "screening")};
  for (const std::string& word : get<std::vector<std::string>>(poisson, "boundary")) {
    result.boundary.push_back(
        named<Ends>(word, "boundary",
                    {"periodic", "neumann", "dirichlet", "dirichlet-neumann", "neumann-dirichlet", "free"}));
  }
  return result;
}

Options to_options(nb::handle options) {
  return {.backend = choose<Backend>(options, "backend", backend_names),
          .gpu = get<std::optional<int>>(options, "gpu"),
          .threads = get<int>(options, "threads"),
          .device_memory = get<Index>(options, "device_memory"),
          .host_memory = get<Index>(options, "host_memory")};
}

Problem to_problem(nb::handle problem) {
  return {.shape = get<Shape>(problem, "shape"),
          .type = type_in(problem, "dtype"),
          .axes = get<std::vector<int>>(problem, "axes"),
          .direction = get<bool>(problem, "inverse") ? Direction::inverse : Direction::forward,
          .norm = norm_in(problem),
          .input_strides = get<Shape>(problem, "input_strides"),
          .output_strides = get<Shape>(problem, "output_strides"),
          .in_place = get<bool>(problem, "in_place"),
          .on_device = get<bool>(problem, "on_device"),
          .kinds = kinds_in(problem),
          .modes = get<Shape>(problem, "modes")};
}

Sequence to_sequence(nb::handle sequence) {
  return {.input_shape = get<Shape>(sequence, "input_shape"),
          .type = type_in(sequence, "dtype"),
          .axes = get<std::vector<int>>(sequence, "axes"),
          .lengths = get<Shape>(sequence, "lengths"),
          .direction = get<bool>(sequence, "inverse") ? Direction::inverse : Direction::forward,
          .norm = norm_in(sequence),
          .input_strides = get<Shape>(sequence, "input_strides"),
          .output_strides = get<Shape>(sequence, "output_strides"),
          .in_place = get<bool>(sequence, "in_place"),
          .on_device = get<bool>(sequence, "on_device"),
          .kinds = kinds_in(sequence),
          .orthogonalize = get<std::optional<bool>>(sequence, "orthogonalize")};
}

Field to_field(nb::handle field) {
  return {.shape = get<Shape>(field, "shape"),
          .type = type_in(field, "dtype"),
          .axes = get<std::vector<int>>(field, "axes"),
          .spacing = get<std::vector<double>>(field, "spacing"),
          .input_strides = get<Shape>(field, "input_strides"),
          .output_strides = get<Shape>(field, "output_strides"),
          .whole_axes = get<std::vector<int>>(field, "whole_axes"),
          .on_device = get<bool>(field, "on_device"),
          .second_strides = get<Shape>(field, "second_strides")};
}

Filter to_filter(nb::handle filter) {
  return {.gaussian = get<std::vector<double>>(filter, "sigmas"),
          .lowpass = get<std::optional<double>>(filter, "lowpass"),
          .highpass = get<std::optional<double>>(filter, "highpass"),
          .order = get<int>(filter, "order"),
          .boundary = optional_boundary_in(filter)};
}

Resampling to_resampling(nb::handle resampling) {
  return {get<Shape>(resampling, "shape"), optional_boundary_in(resampling)};
}

Operator to_operator(nb::handle operation) {
  return [operation](const SpectralTile& tile) {
    const Callback callback;
    operation.attr("on_tile")(to_python(tile));
  };
}

Operation to_operation(nb::handle operation) {
  if (is_a(operation, "Filter")) return to_filter(operation);
  if (is_a(operation, "Poisson")) return to_poisson(operation);
  if (is_a(operation, "Operator")) return to_operator(operation);
  if (is_a(operation, "Resampling")) return to_resampling(operation);
  if (is_a(operation, "Deconvolution")) {
    return Deconvolution{get<nb::bytes>(operation, "psf").data(), get<Shape>(operation, "shape"),
                         get<Index>(operation, "iterations"), boundary_in(operation),
                         get<bool>(operation, "psf_as_is")};
  }
  return Convolution{.kernel = PyLong_AsVoidPtr(operation.attr("address").ptr()),
                     .kernel_shape = get<Shape>(operation, "shape"),
                     .kernel_type = type_in(operation, "dtype"),
                     .boundary = boundary_in(operation),
                     .keep_kernel = get<bool>(operation, "keep_kernel")};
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

const char* name_of(Type type) { return type_names.begin()[static_cast<int>(type)]; }
const char* name_of(Backend backend) { return backend_names.begin()[static_cast<int>(backend)]; }

nb::object to_python(const SpectralTile& tile) {
  return result_class("Tile")(number_of(tile.data), name_of(tile.type), to_tuple(tile.box.begin),
                              to_tuple(tile.box.end), to_tuple(tile.strides), number_of(tile.stream));
}

nb::object to_python(const Memory& memory) {
  return result_class("Memory")(memory.device_bytes, memory.workspace_bytes, memory.host_bytes,
                                memory.scratch_bytes, memory.overhead_bytes);
}

nb::object to_python(const Report& report) {
  nb::list passes;
  for (const PassReport& pass : report.passes) passes.append(pass_of(pass));
  return result_class("Report")(name_of(report.backend), nb::tuple(passes), to_python(report.memory),
                                report.workspace_is_bound, report.resumed_tiles, report.seconds, report.error,
                                describe(report));
}

nb::object to_python(const PowerSpectrum& spectrum) {
  const auto array = []<class Number>(const std::vector<Number>& column) {
    return nb::cast(nb::ndarray<nb::numpy, Number>(const_cast<Number*>(column.data()), {column.size()}),
                    nb::rv_policy::copy);
  };
  const auto if_paired = [&](const std::vector<double>& column) {
    return column.empty() ? nb::none() : array(column);
  };
  return result_class("PowerSpectrum")(
      array(spectrum.frequency), array(spectrum.power), array(spectrum.total), array(spectrum.modes),
      if_paired(spectrum.total_with), if_paired(spectrum.cross), if_paired(spectrum.correlation));
}

nb::object to_python(const Peak& peak) {
  return result_class("Peak")(to_tuple(peak.shift), peak.height, peak.distinct);
}

}  // namespace bigfft::python
