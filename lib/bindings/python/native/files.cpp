#include <nanobind/stl/filesystem.h>

#include <algorithm>

#include <bigfft/files.hpp>

#include "convert.hpp"

namespace bigfft::python {
namespace {

using Path = std::filesystem::path;

FileJob to_job(nb::handle job, nb::handle on_message) {
  FileJob result{.input = get<Path>(job, "input"),
                 .dataset = get<std::string>(job, "dataset"),
                 .output = get<Path>(job, "out"),
                 .output_dataset = get<std::string>(job, "out_dataset"),
                 .force = get<bool>(job, "force"),
                 .dims = get<Shape>(job, "dims"),
                 .axes = get<std::vector<int>>(job, "axes"),
                 .spacing = get<std::vector<double>>(job, "spacing"),
                 .missing = get<std::optional<double>>(job, "missing"),
                 .scratch = get<Path>(job, "scratch"),
                 .resume = get<bool>(job, "resume"),
                 .preview = get<Path>(job, "preview"),
                 .dry_run = get<bool>(job, "dry_run"),
                 .select = get<std::string>(job, "select"),
                 .as_complex = get<bool>(job, "as_complex"),
                 .stored_as = get<std::string>(job, "stored_as"),
                 .offset = get<Index>(job, "offset"),
                 .spacing_from_file = get<bool>(job, "spacing_from_file"),
                 .output_type = get<std::string>(job, "out_type"),
                 .restart = get<bool>(job, "restart"),
                 .axis_names = get<std::vector<std::string>>(job, "axis_names")};
  result.whole_axes = get<std::vector<int>>(job, "whole_axes");
  if (!job.attr("precision").is_none())
    result.precision = choose<Precision>(job, "precision", {"single", "double"});
  result.on_message = [on_message](const std::string& message) {
    const Callback callback;
    on_message(nb::bytes(message.data(), message.size()));
  };
  return result;
}

FileTransform to_transform(nb::handle transform) {
  FileTransform result{.inverse = get<bool>(transform, "inverse"),
                       .real = get<bool>(transform, "real"),
                       .full = get<bool>(transform, "full"),
                       .resize = get<bool>(transform, "resize"),
                       .shift = get<std::optional<bool>>(transform, "shift"),
                       .verify = get<bool>(transform, "verify"),
                       .kinds = kinds_in(transform)};
  if (!transform.attr("norm").is_none()) result.norm = norm_in(transform);
  return result;
}

FileOperation to_file_operation(nb::handle operation) {
  if (is_a(operation, "FileTransform")) return to_transform(operation);
  if (is_a(operation, "Filter")) return to_filter(operation);
  if (is_a(operation, "Poisson")) return to_poisson(operation);
  if (is_a(operation, "Operator")) return to_operator(operation);
  if (is_a(operation, "FileSpectrum")) {
    return FileSpectrum{get<Index>(operation, "bins"), get<Path>(operation, "plot"),
                        window_in(operation),          get<std::optional<double>>(operation, "max_frequency"),
                        get<Path>(operation, "other"), get<std::string>(operation, "other_dataset")};
  }
  if (is_a(operation, "Resampling")) return to_resampling(operation);
  if (is_a(operation, "FileCorrelation")) {
    return FileCorrelation{get<Path>(operation, "other"), get<std::string>(operation, "other_dataset"),
                           get<bool>(operation, "phase")};
  }
  if (is_a(operation, "FileDeconvolution")) {
    return FileDeconvolution{get<Path>(operation, "psf"), get<std::string>(operation, "psf_dataset"),
                             get<Index>(operation, "iterations"), boundary_in(operation),
                             get<bool>(operation, "psf_as_is")};
  }
  return FileConvolution{.kernel = get<Path>(operation, "kernel"),
                         .kernel_dataset = get<std::string>(operation, "kernel_dataset"),
                         .boundary = boundary_in(operation)};
}

nb::object run_job(nb::handle given_job, nb::handle given_operation, nb::handle given_options,
                   nb::handle on_message, nb::handle progress) {
  const FileJob job = to_job(given_job, on_message);
  const FileOperation operation = to_file_operation(given_operation);
  const Options options = to_options(given_options);
  const FileResult result = without_gil([&] { return run(job, operation, options, to_monitor(progress)); });
  const nb::object spectrum = result.spectrum.modes.empty() ? nb::none() : to_python(result.spectrum);
  return result_class("FileResult")(result.output, to_tuple(result.input_shape), to_tuple(result.axes),
                                    to_python(result.report), spectrum, result.clipped,
                                    result.peak.shift.empty() ? nb::none() : to_python(result.peak));
}

/// Text from a file need not be UTF-8.
nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::list list_file(nb::handle given_job, nb::handle on_message) {
  const FileJob job = to_job(given_job, on_message);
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

void generate_volume(nb::handle given_volume, nb::handle given_options, nb::handle progress) {
  const TestVolume volume{.output = get<Path>(given_volume, "out"),
                          .output_dataset = get<std::string>(given_volume, "out_dataset"),
                          .force = get<bool>(given_volume, "force"),
                          .shape = get<Shape>(given_volume, "shape"),
                          .type = type_in(given_volume, "dtype"),
                          .seed = get<std::uint64_t>(given_volume, "seed")};
  const Options options = to_options(given_options);
  without_gil([&] { generate(volume, options, to_monitor(progress)); });
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("run", run_job, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), Guard());
  module.def("list_arrays", list_file, Guard());
  module.def("generate", generate_volume, nb::arg(), nb::arg(), nb::arg().none(), Guard());
}

}  // namespace bigfft::python
