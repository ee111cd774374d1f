#include "invocation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "values.hpp"

namespace bigfft::command {
namespace {

constexpr Index most_threads = 4096;
constexpr Index most_ranks = 1 << 20;

auto integer_in(Index least, Index most) {
  return [=](std::string_view text) { return parse_integer(text, least, most); };
}

template <class Enum, std::size_t count>
auto one_of(const std::array<const char*, count>& names) {
  return [&names](std::string_view text) { return static_cast<Enum>(parse_choice(text, names)); };
}

template <class Enum, std::size_t count>
auto list_of(const std::array<const char*, count>& names) {
  return [&names](std::string_view text) {
    std::vector<Enum> list;
    for (const std::size_t choice : parse_choices(text, names)) list.push_back(static_cast<Enum>(choice));
    return list;
  };
}

/// Sets `target` if the option is there.
template <class Target, class Parser = std::identity>
void read(const Arguments& arguments, const std::string& name, Target& target, const Parser& parse = {}) {
  if (!arguments.has(name)) return;
  const std::string& text = arguments.values.at(name);
  try {
    target = parse(text);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("--{} {}: {}", name, text, error.what()));
  }
}

void require_one(const Arguments& arguments, const std::vector<std::string>& names) {
  if (std::ranges::any_of(names, [&](const std::string& name) { return arguments.has(name); })) return;
  throw InvalidArgument(fmt::format("--{} is required; see '{} --help'", fmt::join(names, " or --"),
                                    name_of(arguments.command)));
}

Options options_of(const Arguments& arguments) {
  Options options;
  read(arguments, "backend", options.backend, one_of<Backend>(backend_names));
  read(arguments, "gpu", options.gpu, integer_in(0, 1023));
  read(arguments, "threads", options.threads, integer_in(1, most_threads));
  read(arguments, "device-memory", options.device_memory, parse_size);
  read(arguments, "host-memory", options.host_memory, parse_size);
  return options;
}

TestVolume volume_of(const Arguments& arguments) {
  require_one(arguments, {"out"});
  require_one(arguments, {"dims"});
  TestVolume volume{.force = arguments.has("force")};
  read(arguments, "out", volume.output);
  read(arguments, "out-dataset", volume.output_dataset);
  read(arguments, "dims", volume.shape, parse_dims);
  read(arguments, "type", volume.type, one_of<Type>(type_names));
  read(arguments, "seed", volume.seed, parse_seed);
  return volume;
}

/// `plan` reads its shape and type from a file, or is told them.
std::optional<Type> assumed_type_of(const Arguments& arguments) {
  if (arguments.has("in")) {
    if (!arguments.has("type")) return std::nullopt;
    throw InvalidArgument(
        "--type does not apply with --in, whose dataset has a type; --precision changes it");
  }
  require_one(arguments, {"in", "dims"});
  if (arguments.has("dataset")) throw InvalidArgument("--dataset applies only with --in");
  Type type = Type::float32;
  read(arguments, "type", type, one_of<Type>(type_names));
  return type;
}

FileJob job_of(const Arguments& arguments) {
  const bool plans = arguments.command == Command::plan;
  if (!plans) require_one(arguments, {"in"});
  FileJob job{.force = arguments.has("force"),
              .resume = arguments.has("resume"),
              .dry_run = plans || arguments.has("dry-run"),
              .assumed_type = plans ? assumed_type_of(arguments) : std::nullopt,
              .as_complex = arguments.has("as-complex"),
              .restart = arguments.has("restart")};
  read(arguments, "in", job.input);
  read(arguments, "dataset", job.dataset);
  read(arguments, "out", job.output);
  read(arguments, "out-dataset", job.output_dataset);
  if (arguments.command != Command::resample) read(arguments, "dims", job.dims, parse_dims);
  read(arguments, "axes", job.axis_names, parse_axis_names);
  if (job.axis_names.empty()) read(arguments, "axes", job.axes, parse_axes);
  read(arguments, "spacing", job.spacing_from_file, is_auto);
  if (!job.spacing_from_file) read(arguments, "spacing", job.spacing, parse_numbers);
  read(arguments, "select", job.select);
  read(arguments, "stored-as", job.stored_as);
  // NumPy's types may start with a shape, which serves where --dims is the new one.
  if (const std::size_t end = job.stored_as.find(')'); end != std::string::npos && job.dims.empty()) {
    read(arguments, "stored-as", job.dims,
         [&](std::string_view text) { return parse_dims(text.substr(0, end + 1)); });
    job.stored_as.erase(0, end + 1);
  } else if (arguments.command == Command::resample && arguments.has("stored-as")) {
    throw InvalidArgument(
        "--dims is the new shape, so --stored-as needs the file's before its type, as in '(100,512,512)>u2'");
  }
  read(arguments, "offset", job.offset, parse_offset);
  read(arguments, "out-type", job.output_type);
  read(arguments, "precision", job.precision, one_of<Precision>(precision_names));
  read(arguments, "missing", job.missing, parse_number);
  read(arguments, "scratch", job.scratch);
  read(arguments, "ranks", job.assumed_ranks, integer_in(1, most_ranks));
  if (job.assumed_ranks && !job.dry_run)
    throw InvalidArgument("--ranks applies only with --dry-run; to run on several ranks, use mpirun or srun");
  read(arguments, "preview", job.preview);
  if (arguments.command == Command::info && arguments.has("dims") && !arguments.has("stored-as"))
    throw InvalidArgument("--dims applies to 'bigfft info' only with --stored-as");
  return job;
}

FileTransform transform_of(const Arguments& arguments) {
  FileTransform transform{.inverse = arguments.has("inverse"),
                          .real = arguments.has("real"),
                          .full = arguments.has("full"),
                          .resize = arguments.has("resize"),
                          .verify = arguments.has("verify")};
  if (arguments.has("shift")) transform.shift = true;
  read(arguments, "norm", transform.norm, one_of<Norm>(norm_names));
  read(arguments, "kind", transform.kinds, list_of<Kind>(kind_names));
  return transform;
}

FileConvolution convolution_of(const Arguments& arguments) {
  require_one(arguments, {"kernel"});
  FileConvolution convolution;
  read(arguments, "kernel", convolution.kernel);
  read(arguments, "kernel-dataset", convolution.kernel_dataset);
  read(arguments, "boundary", convolution.boundary, one_of<Boundary>(boundary_names));
  return convolution;
}

Filter filter_of(const Arguments& arguments) {
  require_one(arguments, {"gaussian", "lowpass", "highpass"});
  Filter filter;
  read(arguments, "gaussian", filter.sigmas, parse_numbers);
  read(arguments, "order", filter.order, integer_in(1, 1000));
  read(arguments, "boundary", filter.boundary, one_of<Boundary>(boundary_names));
  read(arguments, "lowpass", filter.lowpass, parse_number);
  read(arguments, "highpass", filter.highpass, parse_number);
  return filter;
}

Poisson poisson_of(const Arguments& arguments) {
  Poisson poisson;
  read(arguments, "boundary", poisson.boundary, list_of<Ends>(ends_names));
  read(arguments, "stencil", poisson.stencil, one_of<Stencil>(stencil_names));
  read(arguments, "screening", poisson.screening, parse_number);
  return poisson;
}

FileSpectrum spectrum_of(const Arguments& arguments) {
  FileSpectrum spectrum;
  read(arguments, "bins", spectrum.bins, integer_in(1, std::numeric_limits<int>::max()));
  read(arguments, "plot", spectrum.plot);
  read(arguments, "window", spectrum.window, one_of<Window>(window_names));
  read(arguments, "max-frequency", spectrum.max_frequency, parse_number);
  read(arguments, "with", spectrum.with);
  read(arguments, "with-dataset", spectrum.with_dataset);
  return spectrum;
}

FileDeconvolution deconvolution_of(const Arguments& arguments) {
  require_one(arguments, {"psf"});
  require_one(arguments, {"iterations"});
  FileDeconvolution deconvolution{.psf_as_is = arguments.has("psf-as-is")};
  read(arguments, "psf", deconvolution.psf);
  read(arguments, "psf-dataset", deconvolution.psf_dataset);
  read(arguments, "iterations", deconvolution.iterations, integer_in(1, Deconvolution::max_iterations));
  read(arguments, "boundary", deconvolution.boundary, one_of<Boundary>(boundary_names));
  return deconvolution;
}

FileCorrelation correlation_of(const Arguments& arguments) {
  FileCorrelation correlation{.phase = arguments.has("phase")};
  read(arguments, "with", correlation.with);
  read(arguments, "with-dataset", correlation.with_dataset);
  return correlation;
}

Resampling resampling_of(const Arguments& arguments) {
  require_one(arguments, {"dims"});
  Resampling resampling;
  read(arguments, "dims", resampling.shape, parse_dims);
  read(arguments, "boundary", resampling.boundary, one_of<Boundary>(boundary_names));
  return resampling;
}

FileOperation operation_of(const Arguments& arguments) {
  if (arguments.command == Command::convolve) return convolution_of(arguments);
  if (arguments.command == Command::filter) return filter_of(arguments);
  if (arguments.command == Command::poisson) return poisson_of(arguments);
  if (arguments.command == Command::spectrum) return spectrum_of(arguments);
  if (arguments.command == Command::deconvolve) return deconvolution_of(arguments);
  if (arguments.command == Command::correlate) return correlation_of(arguments);
  if (arguments.command == Command::resample) return resampling_of(arguments);
  return transform_of(arguments);
}

}  // namespace

Invocation interpret(const Arguments& arguments) {
  Invocation invocation{.options = options_of(arguments)};
  if (arguments.command == Command::generate) {
    invocation.volume = volume_of(arguments);
  } else {
    invocation.job = job_of(arguments);
    invocation.operation = operation_of(arguments);
    read(arguments, "report", invocation.report);
  }
  if (invocation.job.output == "-" || invocation.volume.output == "-") {
    throw InvalidArgument("--out cannot be standard output; name a file");
  }
  return invocation;
}

}  // namespace bigfft::command
