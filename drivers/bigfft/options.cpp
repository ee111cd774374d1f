#include "options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>

#include <bigfft/errors.hpp>

namespace bigfft::command {
namespace {

namespace po = boost::program_options;

struct CommandEntry {
  const char* word;
  const char* usage;
  const char* summary;
};

/// In the order of `Command`.
constexpr std::array<CommandEntry, 11> commands{{
    {"", "--in FILE", "Fourier transform of an array in a file, however large, forward or inverse"},
    {"plan", "(--dims D [--type T] | --in FILE)",
     "Show the passes and memory of a transform without running it"},
    {"generate", "--out FILE --dims D", "Write a test volume: three known waves plus noise"},
    {"convolve", "--in FILE --kernel FILE", "Convolve with a kernel, centred and cut to the input's shape"},
    {"filter", "--in FILE (--gaussian SIGMA | [--lowpass F] [--highpass F])",
     "Apply a Gaussian, low-pass, high-pass or band filter"},
    {"poisson", "--in FILE", "Solve laplacian(u) = input: periodic, between walls or in free space"},
    {"spectrum", "--in FILE", "Write the power spectrum in shells of frequency, as CSV"},
    {"deconvolve", "--in FILE --psf FILE --iterations N", "Undo a known blur, by Richardson-Lucy"},
    {"correlate", "--in FILE [--with FILE]", "Correlate two arrays, and find the shift between them"},
    {"resample", "--in FILE --dims D", "Interpolate to a finer or a coarser grid"},
    {"info", "--in FILE", "List the arrays of a file, with their shapes, types and spacing"},
}};

// Sets of commands, with a bit for each.
constexpr unsigned only(Command command) { return 1U << static_cast<int>(command); }
constexpr unsigned transform = only(Command::transform);
constexpr unsigned plan = only(Command::plan);
constexpr unsigned generate = only(Command::generate);
constexpr unsigned convolve = only(Command::convolve);
constexpr unsigned filter = only(Command::filter);
constexpr unsigned poisson = only(Command::poisson);
constexpr unsigned spectrum = only(Command::spectrum);
constexpr unsigned deconvolve = only(Command::deconvolve);
constexpr unsigned correlate = only(Command::correlate);
constexpr unsigned resample = only(Command::resample);
constexpr unsigned info = only(Command::info);
constexpr unsigned array_jobs = transform | convolve | filter | poisson | deconvolve | correlate | resample;
constexpr unsigned jobs = array_jobs | spectrum;
constexpr unsigned all = jobs | plan | generate;

struct OptionEntry {
  const char* name;
  const char* value;  ///< Null for a switch.
  unsigned commands;
  const char* help;
};

/// An option that means different things to different commands has an entry for each meaning.
const std::vector<OptionEntry> options{
    {"in", "FILE", jobs | plan | info,
     "the file to read: HDF5, netCDF, NPY, MRC, TIFF, Zarr, raw, or TIFF slices as a folder or a "
     "pattern such as 'scan/z*.tif'"},
    {"dataset", "PATH", jobs | plan, "its dataset (default: the only one that suits)"},
    {"dataset", "PATH", info, "list only this dataset"},
    {"select", "INDEX", jobs | plan | info, "the part to read, as NumPy indexes: 2,:,100:612"},
    {"as-complex", nullptr, jobs | plan | info, "a last axis of length 2 holds real and imaginary parts"},
    {"stored-as", "T", (jobs & ~resample) | plan | info,
     "the file is raw values of this type, such as '>u2', in the shape --dims"},
    {"stored-as", "T", resample, "the file is raw values of this shape and type, such as '(100,512,512)>u2'"},
    {"offset", "BYTES", jobs | plan | info, "with --stored-as: where the values start (default: 0)"},
    {"dims", "D", info, "with --stored-as: the shape, slowest axis first"},
    {"out", "FILE", array_jobs,
     "the file to write: .npy, .mrc, .tif, .zarr, .nc, or else HDF5 (default: beside the input, named after "
     "the operation)"},
    {"out", "FILE", spectrum, "the CSV file to write (default: <stem>.spectrum.csv beside the input)"},
    {"out", "FILE", generate, "the file to write: .npy, .mrc, .tif, .zarr, .nc, or else HDF5"},
    {"out-dataset", "PATH", array_jobs | generate, "its dataset (default: /data)"},
    {"out-type", "T", array_jobs,
     "store a field as float32, float64, or integers such as uint8, rounded and clipped"},
    {"force", nullptr, jobs | generate, "replace output files that exist"},
    {"dims", "D", resample, "the new shape, slowest axis first; or the new lengths along --axes"},
    {"dims", "D", (jobs & ~resample) | plan,
     "the shape to transform, slowest axis first: 256^3, 256x256x128 or 256,256,128"},
    {"dims", "D", generate, "the shape, slowest axis first: 256^3, 256x256x128 or 256,256,128"},
    {"type", "T", plan | generate, "float32 (default), float64, complex64 or complex128"},
    {"seed", "N", generate, "picks the noise (default: 0)"},
    {"axes", "A,B,C", jobs | plan,
     "the axes to transform, by number or name; -1 is the last (default: all longer than 1, but for time, "
     "channels and a stack's images)"},
    {"resize", nullptr, transform | plan, "crop or zero-pad the transformed axes to --dims"},
    {"inverse", nullptr, transform | plan, "from a spectrum back to its field"},
    {"real", nullptr, transform | plan, "with --inverse: the input is a half spectrum from another program"},
    {"full", nullptr, transform | plan, "give real input its full spectrum, not the half"},
    {"shift", nullptr, transform | plan, "the spectrum has zero frequency in the middle"},
    {"norm", "NAME", transform | plan, "backward (default), ortho or forward, as in NumPy"},
    {"kind", "K", transform | plan, "dft (default), dct1 to dct4 or dst1 to dst4, or one for each axis"},
    {"boundary", "NAME", poisson,
     "periodic (default), neumann, dirichlet, dirichlet-neumann or neumann-dirichlet, or one for each axis; "
     "or free"},
    {"stencil", "NAME", poisson, "spectral (default), or fd2 for second differences"},
    {"screening", "K", poisson, "solve (laplacian - K^2) u = input"},
    {"kernel", "FILE", convolve, "the file with the kernel"},
    {"kernel-dataset", "PATH", convolve, "its dataset (default: the only one that suits)"},
    {"boundary", "NAME", convolve, "extends the input: zero (default), wrap or reflect"},
    {"gaussian", "SIGMA", filter,
     "smooth with a Gaussian of this width, in cells or the units of --spacing; or one for each axis, as in "
     "4,1,1"},
    {"lowpass", "F", filter, "keep frequencies up to F, in cycles per cell or per unit of --spacing"},
    {"highpass", "F", filter, "keep frequencies above F; with --lowpass, a band"},
    {"order", "N", filter, "give --lowpass and --highpass soft Butterworth edges of this order"},
    {"boundary", "NAME", filter | resample,
     "extends the input: wrap or reflect (default: reflect for TIFF and OME-Zarr, else wrap)"},
    {"psf", "FILE", deconvolve, "the file with the point spread function, as it was measured"},
    {"psf-dataset", "PATH", deconvolve, "its dataset (default: the only one that suits)"},
    {"psf-as-is", nullptr, deconvolve, "do not take its pedestal off, centre it or resample it"},
    {"iterations", "N", deconvolve, "more are sharper, and noisier; 10 to 50 is usual"},
    {"boundary", "NAME", deconvolve, "extends the input: reflect (default), zero or wrap"},
    {"with", "FILE", correlate, "the array to line up with the input (default: the input itself)"},
    {"with", "FILE", spectrum, "a second array, for the cross-spectrum and the Fourier shell correlation"},
    {"with-dataset", "PATH", correlate | spectrum, "its dataset (default: the only one that suits)"},
    {"phase", nullptr, correlate, "give every mode the same weight, for a sharp peak"},
    {"window", "NAME", spectrum, "none (default), or hann for data that is not periodic"},
    {"max-frequency", "F", spectrum, "the last shell's frequency (default: Nyquist)"},
    {"bins", "N", spectrum, "the last shell (default: half the shortest transformed axis)"},
    {"plot", "FILE", spectrum, "also draw the spectrum or, with --with, the shell correlation, as SVG"},
    {"spacing", "H", filter,
     "the grid step; one for each axis, as in 2,1,0.5; or auto, from the file (default: 1)"},
    {"spacing", "H", poisson | spectrum,
     "the grid step, or one for each axis, as in 2,1,0.5 (default: the file's, or else 1)"},
    {"precision", "NAME", jobs | plan, "single or double (default: what holds the input's values)"},
    {"missing", "V", jobs | plan, "the value to use for cells that are NaN, infinite or marked as missing"},
    {"backend", "NAME", jobs | plan, "auto (default: a GPU, unless the job is small), cuda or cpu"},
    {"gpu", "N", jobs | plan, "which GPU, from 0 (default: MPI ranks take them in turn)"},
    {"threads", "N", all, "CPU threads (default: one for each usable core)"},
    {"device-memory", "SIZE", jobs | plan, "cap on tile buffers plus workspace, such as 512M or 1.5G"},
    {"host-memory", "SIZE", jobs | plan, "cap on host buffers; larger data goes through disk"},
    {"host-memory", "SIZE", generate, "cap on buffers, such as 16M"},
    {"ranks", "N", jobs, "with --dry-run: plan for N MPI ranks that each have these budgets"},
    {"ranks", "N", plan, "plan for N MPI ranks that each have these budgets"},
    {"scratch", "DIR", jobs | plan, "the folder for scratch files (default: the output's)"},
    {"resume", nullptr, jobs, "insist on continuing a stopped run: refuse if the job has changed"},
    {"restart", nullptr, jobs, "discard the progress that a stopped run saved"},
    {"verify", nullptr, transform, "check sampled outputs against direct sums"},
    {"preview", "FILE", array_jobs, "also draw the result's central slices, as PNG"},
    {"dry-run", nullptr, jobs, "show the plan and write the report, but compute nothing"},
    {"report", "FILE", jobs | plan, "write passes, memory and times as JSON; - is standard output"},
    {"report", "FILE", info, "write the list as JSON; - is standard output"},
    {"quiet", nullptr, all | info, "say nothing but errors"},
    {"help", nullptr, all | info, "show this text"},
    {"version", nullptr, all | info, "show the version"},
};

const CommandEntry& entry_of(Command command) { return commands.at(static_cast<std::size_t>(command)); }

std::optional<Command> command_named(const std::string& word) {
  const auto found = std::ranges::find(commands.begin() + 1, commands.end(), word, &CommandEntry::word);
  if (found == commands.end()) return std::nullopt;
  return static_cast<Command>(found - commands.begin());
}

po::options_description description_of(Command command) {
  po::options_description description("Options", 100, 60);
  for (const OptionEntry& option : options) {
    if ((option.commands & only(command)) == 0) continue;
    if (option.value == nullptr) {
      description.add_options()(option.name, option.help);
    } else {
      description.add_options()(option.name, po::value<std::string>()->value_name(option.value), option.help);
    }
  }
  return description;
}

std::string why_stray(const std::string& word) {
  if (command_named(word)) return fmt::format("the command comes first: bigfft {} ...", word);
  if (word.starts_with('-'))
    return fmt::format("unexpected '{}': options are whole words after two dashes", word);
  return fmt::format("unexpected '{}': it is neither a command nor the value of an option", word);
}

std::string why_unknown(const std::string& name, Command command) {
  unsigned takers = 0;
  std::vector<std::string> longer;
  for (const OptionEntry& option : options) {
    if (option.name == name) takers |= option.commands;
    if ((option.commands & only(command)) != 0 && std::string_view(option.name).starts_with(name)) {
      longer.push_back(fmt::format("--{}", option.name));
    }
  }
  if (takers == 0 && longer.empty()) return fmt::format("there is no option --{}", name);
  if (takers == 0)
    return fmt::format("there is no option --{}: write {} in full", name, fmt::join(longer, " or "));
  std::vector<std::string> names;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    if ((takers >> index & 1) != 0) names.push_back(name_of(static_cast<Command>(index)));
  }
  return fmt::format("--{} does not apply to '{}', only to '{}'", name, name_of(command),
                     fmt::join(names, "', '"));
}

/// Throws po::error.
void read_options(const std::vector<std::string>& words, Arguments& arguments) {
  using namespace po::command_line_style;
  if (std::ranges::count(words, "--") != 0) throw po::error(why_stray("--"));
  // With no short options, a value may be a negative number.
  const po::options_description description = description_of(arguments.command);
  const po::parsed_options parsed = po::command_line_parser(words)
                                        .options(description)
                                        .style(allow_long | long_allow_adjacent | long_allow_next)
                                        .allow_unregistered()
                                        .run();
  for (const po::option& option : parsed.options) {
    const std::string& name = option.string_key;
    if (name.empty()) throw po::error(why_stray(option.original_tokens.at(0)));
    if (option.unregistered) throw po::error(why_unknown(name, arguments.command));
    const std::string value = option.value.empty() ? "" : option.value[0];
    if (!option.value.empty() && (value.empty() || value.starts_with("--"))) {
      throw po::error(fmt::format("--{} needs a value, and '{}' is not one", name, value));
    }
    if (!arguments.values.emplace(name, value).second)
      throw po::error(fmt::format("--{} is given twice", name));
  }
}

}  // namespace

Arguments read_arguments(std::vector<std::string> words) {
  Arguments arguments;
  if (const auto command = words.empty() ? std::nullopt : command_named(words[0])) {
    arguments.command = *command;
    words.erase(words.begin());
  }
  try {
    read_options(words, arguments);
  } catch (const po::error& error) {
    throw InvalidArgument(fmt::format("{}; see '{} --help'", error.what(), name_of(arguments.command)));
  }
  return arguments;
}

std::string name_of(Command command) {
  return command == Command::transform ? "bigfft" : fmt::format("bigfft {}", entry_of(command).word);
}

std::string help_text(Command command) {
  std::ostringstream text;
  text << fmt::format("Usage: {} {} [options]\n\n{}.\n\n", name_of(command), entry_of(command).usage,
                      entry_of(command).summary)
       << description_of(command);
  if (command == Command::transform) {
    text << "\nOther commands, each with its own --help:\n";
    for (const CommandEntry& other : commands) {
      if (*other.word != '\0') text << fmt::format("  bigfft {:<15}{}\n", other.word, other.summary);
    }
  }
  text << "\nExit status: 0 done, 2 refused, 1 failed, 128 + the signal's number if stopped.\n";
  return text.str();
}

}  // namespace bigfft::command
