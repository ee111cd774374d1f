#include <fmt/format.h>

#include <algorithm>

#include <bigfft/command.hpp>

#include "execution/gpu_choice.hpp"
#include "files/open/chosen_array.hpp"
#include "operations/description.hpp"

namespace bigfft {
namespace {

using detail::flag;
using detail::parameter;
using detail::Setter;
using Setters = std::vector<Setter>;
using ValueKind = Parameter::Kind;

/// Makes setters of one of a command's members into setters of the command.
template <class Part>
void add(Setters& all, const char* group, Part Command::*part, Setters setters) {
  for (Setter& setter : setters) {
    setter.group = group;
    setter.read = [part, read = setter.read](void* command, std::string_view text, const Setter& self) {
      read(&(static_cast<Command*>(command)->*part), text, self);
    };
    all.push_back(std::move(setter));
  }
}

/// Those with these names, in this order.
Setters only(const Setters& setters, const std::vector<std::string_view>& names) {
  Setters kept;
  for (const std::string_view name : names) kept.push_back(setter_named(setters, name, "a job"));
  return kept;
}

const std::vector<std::string> type_names{"float32", "float64", "complex64", "complex128"};

void read_axes(FileJob& job, std::string_view text) {
  job.axis_names = detail::parse_axis_names(text);
  if (job.axis_names.empty()) job.axes = detail::parse_axes(text);
}

void read_spacing(FileJob& job, std::string_view text) {
  job.spacing_from_file = detail::is_auto(text);
  if (job.spacing_from_file) return;
  detail::Measures steps = detail::parse_measures(text);
  job.spacing = std::move(steps.values);
  job.spacing_unit = std::move(steps.unit);
}

void read_missing(FileJob& job, std::string_view text) try {
  if (text.find_first_of("0123456789") != std::string_view::npos) {
    job.missing = detail::parse_number(text);
  } else {
    job.holes =
        detail::parse_choice(text, std::vector<std::string>{"mean", "skip"}) == 0 ? Holes::mean : Holes::skip;
  }
} catch (const InvalidArgument&) {
  throw InvalidArgument("expected a finite number, mean or skip");
}

/// NumPy's types may start with a shape.
void read_stored_type(FileJob& job, std::string_view text) {
  const std::size_t end = job.dims.empty() ? text.find(')') : std::string_view::npos;
  if (end != std::string_view::npos) job.dims = detail::parse_dims(text.substr(0, end + 1));
  job.stored_as = text.substr(end + 1);
  if (job.dims.empty())
    throw InvalidArgument(
        "raw values need their shape, in `dims` or before the type as in '(100,512,512)>u2'");
}

Setters input_setters() {
  return {
      parameter("in", &FileJob::input, "FILE",
                "the file to read: HDF5, netCDF, NPY, MRC, TIFF, Zarr, raw, or TIFF slices as a folder "
                "or a pattern such as 'scan/z*.tif'"),
      parameter("dataset", &FileJob::dataset, "PATH", "its dataset (default: the only one that suits)"),
      parameter("select", &FileJob::select, "INDEX", "the part to read, as NumPy indexes: 2,:,100:612"),
      parameter<FileJob>("axes", ValueKind::text, "A,B,C",
                         "the axes to transform, by number or name; -1 is the last (default: all longer "
                         "than 1, but for time, channels and a stack's images)",
                         read_axes),
      parameter("dims", &FileJob::dims, "D",
                "the shape, slowest axis first: 256^3, 256x256x128 or 256,256,128"),
      parameter<FileJob>("missing", ValueKind::text, "V",
                         "for cells that are NaN, infinite or marked as missing: mean, skip (with a Gaussian "
                         "filter) or a number",
                         read_missing),
      parameter("precision", &FileJob::precision, "NAME",
                "single or double (default: what holds the input's values)")
          .among({"single", "double"}),
      flag("as_complex", &FileJob::as_complex, "a last axis of length 2 holds real and imaginary parts"),
      parameter<FileJob>("stored_as", ValueKind::text, "T",
                         "the file is raw values of this shape and type, such as '(100,512,512)>u2'",
                         read_stored_type),
      parameter<FileJob>(
          "offset", ValueKind::text, "BYTES", "with `stored_as`: where the values start (default: 0)",
          [](FileJob& job, std::string_view text) { job.offset = detail::parse_offset(text); })};
}

Setter spacing_setter(detail::Description::Spacing spacing) {
  return parameter<FileJob>(
      "spacing", ValueKind::text, "H",
      spacing == detail::Description::Spacing::file
          ? "the grid step, or one for each axis, as in 2,1,0.5 (default: the file's, or else 1)"
          : "the grid step; one for each axis, as in 2,1,0.5; or auto, from the file (default: 1)",
      read_spacing);
}

void add_output(Setters& all, bool makes_array) {
  const char* group = "Output";
  if (makes_array) {
    add(all, group, &Command::job,
        {parameter("out", &FileJob::output, "FILE",
                   "the file to write: .h5, .nc, .npy, .mrc, .tif or .zarr (default: beside the input, named "
                   "after the operation)"),
         parameter("out_dataset", &FileJob::output_dataset, "PATH", "its dataset (default: /data)"),
         parameter("out_type", &FileJob::output_type, "T",
                   "store a field as float32, float64, or integers such as uint8, rounded and clipped"),
         parameter("preview", &FileJob::preview, "FILE", "also draw the result's central slices, as PNG")});
  } else {
    add(all, group, &Command::job,
        {parameter("out", &FileJob::output, "FILE",
                   "the CSV file to write (default: beside the input, named after the operation)")});
    add(all, group, &Command::operation,
        {parameter("plot", &FileOperation::plot, "FILE", "also draw the results, as SVG")});
  }
  add(all, group, &Command::job, {flag("force", &FileJob::force, "replace output files that exist")});
}

Setters resource_setters() {
  const auto size = [](const char* name, Index Options::*member, const char* help) {
    return parameter<Options>(
        name, ValueKind::text, "SIZE", help,
        [member](Options& options, std::string_view text) { options.*member = detail::parse_size(text); });
  };
  return {size("device_memory", &Options::device_memory,
               "cap on each GPU's tile buffers plus workspace, such as 512M or 1.5G"),
          size("host_memory", &Options::host_memory, "cap on host buffers; larger data goes through disk"),
          parameter("backend", &Options::backend, "NAME",
                    "auto (default: a GPU, unless the job is small), cuda or cpu")
              .among({"auto", "cuda", "cpu"}),
          parameter<Options>("gpu", ValueKind::text, "LIST",
                             "GPUs that share the job, such as 0,1 or all (default: one for each rank)",
                             detail::name_gpus),
          parameter("threads", &Options::threads, "N", "CPU threads (default: one for each usable core)")
              .within(1, 4096)};
}

Setters running_setters() {
  return {
      parameter("scratch", &FileJob::scratch, "DIR", "the folder for scratch files (default: the output's)"),
      flag("resume", &FileJob::resume, "insist on continuing a stopped run: refuse if the job has changed"),
      flag("restart", &FileJob::restart, "discard the progress that a stopped run saved"),
      flag("dry_run", &FileJob::dry_run, "show the plan, but compute nothing"),
      parameter("ranks", &FileJob::assumed_ranks, "N",
                "in a dry run: plan for N MPI ranks that each have these budgets")
          .within(1, 1 << 20)};
}

FileArray& array_for(FileOperation& operation, const std::string& name) {
  const auto found = std::ranges::find(operation.inputs, name, &FileArray::parameter);
  return found != operation.inputs.end() ? *found
                                         : operation.inputs.emplace_back(FileArray{.parameter = name});
}

/// On files, an array is a path and a dataset.
void add_own(Setters& all, const detail::Description& description) {
  for (const Setter& own : description.parameters) {
    if (own.arrays_only) continue;
    Setter& setter = all.emplace_back(own);
    setter.read = [&own, &description](void* target, std::string_view text, const Setter& /*self*/) {
      FileOperation& operation = static_cast<Command*>(target)->operation;
      if (own.give) {
        array_for(operation, own.name).file = text;
      } else {
        own.read(description.address(operation.operation.settings()), text, own);
      }
    };
    if (!own.give) continue;
    all.push_back(parameter<Command>((own.name + "_dataset").c_str(), ValueKind::text, "PATH",
                                     "its dataset (default: the only one that suits)",
                                     [&own](Command& command, std::string_view text) {
                                       array_for(command.operation, own.name).dataset = text;
                                     }));
  }
}

/// For an operation with arrays of its own. If they have no names, the first of each list is the job's.
Setter arrays_setter(const char* name, bool has_names, std::filesystem::path FileJob::*first,
                     std::vector<FileArray> FileOperation::*list, const char* help) {
  const auto read = [=](Command& command, std::string_view text) {
    if (has_names) {
      const auto [array, file] =
          detail::parse_named(text, "NAME=FILE or NAME=FILE:/DATASET, such as u=flow.nc:/u");
      if (file == "-") throw InvalidArgument("expected a file, and not a standard stream");
      (command.operation.*list).push_back(detail::located({file, "", array}));
    } else if ((command.job.*first).empty()) {
      command.job.*first = text;
    } else {
      (command.operation.*list).push_back({text});
    }
  };
  return parameter<Command>(name, has_names ? ValueKind::text : ValueKind::path,
                            has_names ? "NAME=FILE" : "FILE", help, read)
      .repeating();
}

void take_several_arrays(Setters& all, bool has_names) {
  const auto replace = [&](Setter setter) {
    Setter& single = *std::ranges::find(all, setter.name, &Setter::name);
    setter.group = single.group;
    single = std::move(setter);
  };
  replace(arrays_setter("in", has_names, &FileJob::input, &FileOperation::inputs,
                        "an array to read, from FILE or FILE:/DATASET in any format that bigfft reads"));
  replace(arrays_setter("out", has_names, &FileJob::output, &FileOperation::outputs,
                        "an array to write, to FILE or FILE:/DATASET: .h5, .nc, .npy, .mrc, .tif or .zarr"));
  if (has_names) std::erase_if(all, [](const Setter& setter) { return setter.name.ends_with("dataset"); });
}

/// An operation's own parameter hides a job's of the same name.
void remove_hidden(Setters& setters) {
  Setters kept;
  for (Setter& setter : setters) {
    if (std::ranges::count(kept, setter.name, &Setter::name) == 0) kept.push_back(std::move(setter));
  }
  setters = std::move(kept);
}

struct Entry {
  OperationInfo info;
  Setters setters{};
};

Entry operation_entry(const detail::Description& description) {
  Entry entry{description.info()};
  Setters& all = entry.setters;
  add_own(all, description);
  if (entry.info.uses_spacing) add(all, "", &Command::job, {spacing_setter(description.spacing)});
  if (description.name == Operation::name_of<Operator>()) {
    all.push_back(parameter<Command>(
        "whole_axes", ValueKind::text, "A,B", "no tile is cut along these axes",
        [](Command& command, std::string_view text) { command.job.whole_axes = detail::parse_axes(text); }));
  }
  Setters input = input_setters();
  input[0].required = !description.has_own_arrays;
  add(all, "Input", &Command::job, input);
  add_output(all, entry.info.makes_array);
  if (description.output_is_optional)
    std::ranges::find(all, "out", &Setter::name)->help =
        "the file to write: .h5, .nc, .npy, .mrc, .tif or .zarr (default: none)";
  add(all, "Resources", &Command::options, resource_setters());
  add(all, "Running", &Command::job, running_setters());
  remove_hidden(all);
  if (description.has_own_arrays) take_several_arrays(all, description.names_arrays);
  return entry;
}

/// It reads only the metadata of its input.
Entry psf_entry(const detail::Description& description) {
  Entry entry{description.info()};
  Setters& all = entry.setters;
  add_own(all, description);
  add(all, "Voxels", &Command::job,
      {parameter("like", &FileJob::input, "FILE", "the image that it is for, which gives the voxels")});
  add(all, "Voxels", &Command::job, only(input_setters(), {"dataset", "axes"}));
  add(all, "Voxels", &Command::job,
      {parameter("dims", &FileJob::dims, "D",
                 "its shape, such as 65x129x129 (default: odd lengths that hold most of the light, within "
                 "the image's)"),
       parameter<FileJob>("spacing", ValueKind::text, "H",
                          "the voxel size with its unit, such as 0.2um,0.1um,0.1um (default: the image's)",
                          read_spacing)});
  add_output(all, true);
  std::erase_if(all, [](const Setter& setter) { return setter.name == "out_type"; });
  add(all, "Resources", &Command::options, resource_setters());
  add(all, "Running", &Command::job, only(running_setters(), {"dry_run"}));
  return entry;
}

Entry plan_entry() {
  Entry entry{{"plan", "Show the passes and memory of a transform without running it",
               "--dims 4096^3 --device-memory 8G"}};
  Setters& all = entry.setters;
  add_own(all, detail::description_of(FileTransform::operation_name));
  std::erase_if(all, [](const Setter& setter) { return setter.name == "verify"; });
  add(all, "Input", &Command::job, input_setters());
  add(all, "Input", &Command::job,
      {parameter("type", &FileJob::assumed_type, "T",
                 "with `dims` and no file: float32 (default), float64, complex64 or complex128")
           .among(type_names)});
  add(all, "Resources", &Command::options, resource_setters());
  add(all, "Running", &Command::job, only(running_setters(), {"scratch", "ranks"}));
  return entry;
}

Entry generate_entry() {
  Entry entry{
      {"generate", "Write a test volume: three known waves plus noise", "--out volume.h5 --dims 256^3"}};
  add(entry.setters, "", &Command::volume,
      {parameter("out", &TestVolume::output, "FILE", "the file to write: .h5, .nc, .npy, .mrc, .tif or .zarr")
           .is_required(),
       parameter("dims", &TestVolume::shape, "D",
                 "the shape, slowest axis first: 256^3, 256x256x128 or 256,256,128")
           .is_required(),
       parameter("type", &TestVolume::type, "T", "float32 (default), float64, complex64 or complex128")
           .among(type_names),
       parameter<TestVolume>(
           "seed", ValueKind::integer, "N", "picks the noise (default: 0)",
           [](TestVolume& volume, std::string_view text) { volume.seed = detail::parse_seed(text); }),
       parameter("out_dataset", &TestVolume::output_dataset, "PATH", "the output's dataset (default: /data)"),
       flag("force", &TestVolume::force, "replace an output file that exists")});
  add(entry.setters, "Resources", &Command::options, only(resource_setters(), {"host_memory", "threads"}));
  return entry;
}

Entry info_entry() {
  Entry entry{{"info", "List the arrays of a file, with their shapes, types and spacing", "--in volume.h5"}};
  add(entry.setters, "", &Command::job,
      only(input_setters(), {"in", "dataset", "select", "as_complex", "dims", "stored_as", "offset"}));
  entry.setters[0].required = true;
  return entry;
}

const std::vector<Entry>& entries() {
  static const std::vector<Entry> all = [] {
    std::vector<Entry> list;
    for (const detail::Description& description : detail::descriptions())
      list.push_back(description.name == "psf" ? psf_entry(description) : operation_entry(description));
    list.insert(list.end(), {info_entry(), plan_entry(), generate_entry()});
    for (Entry& entry : list) entry.info.parameters = {entry.setters.begin(), entry.setters.end()};
    return list;
  }();
  return all;
}

const Entry& entry_named(std::string_view name) {
  const auto found = std::ranges::find(entries(), name, [](const Entry& entry) { return entry.info.name; });
  if (found == entries().end()) throw InvalidArgument(fmt::format("there is no command '{:.80}'", name));
  return *found;
}

/// Sets them in the order of the parameters, on which some depend.
void fill(Command& command, const Entry& entry, const Command::Values& values) {
  for (const auto& value : values) setter_named(entry.setters, value.first, entry.info.name);
  for (const Setter& setter : entry.setters) {
    auto [value, end] = values.equal_range(setter.name);
    if (value != end && !setter.repeats) value = std::prev(end);
    for (; value != end; ++value) setter.set(&command, value->second);
  }
  for (const Setter& setter : entry.setters) {
    if (setter.required && !values.contains(setter.name))
      throw InvalidArgument(fmt::format("`{}` is required", setter.name));
  }
}

}  // namespace

const std::vector<OperationInfo>& commands() {
  static const std::vector<OperationInfo> all = [] {
    std::vector<OperationInfo> list;
    for (const Entry& entry : entries()) {
      if (!entry.info.summary.empty()) list.push_back(entry.info);
    }
    return list;
  }();
  return all;
}

const OperationInfo& command_named(std::string_view name) { return entry_named(name).info; }

Command::Command(std::string_view name, const Values& values) {
  const Entry& entry = entry_named(name);
  if (std::ranges::count(detail::descriptions(), name, &detail::Description::name) != 0)
    operation = Operation::named(name);
  fill(*this, entry, values);
  if (name == "info" && !job.dims.empty() && job.stored_as.empty())
    throw InvalidArgument("`dims` applies to 'info' only with `stored_as`");
  if (name != "plan") return;
  job.dry_run = true;
  if (job.input.empty() && job.dims.empty()) throw InvalidArgument("`in` or `dims` is required");
  if (job.input.empty()) job.assumed_type = job.assumed_type.value_or(Type::float32);
}

Command::Command(FileOperation given, const Values& values) : operation(std::move(given)) {
  fill(*this, entry_named(operation.operation.name()), values);
}

}  // namespace bigfft
