#include "files/open/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "geometry/box.hpp"

namespace bigfft::detail {
namespace {

void check_input(const FileJob& job, bool has_other_inputs) {
  if (!job.dims.empty()) check_shape(job.dims, "shape in `dims`");
  refuse_if(job.missing && !std::isfinite(*job.missing), "`missing` must be a finite number");
  refuse_if(job.missing && job.holes != Holes::refuse,
            "a job has a number in missing or a way with holes, not both");
  refuse_if(!job.axes.empty() && !job.axis_names.empty(), "a job has axes or axis_names, not both");
  if (!job.assumed_type)
    return refuse_if(job.input.empty() && !has_other_inputs, "there is no input; name a file with `in`");
  refuse_if(!job.input.empty(), "`type` is for a plan without `in`; an input has a type of its own");
  refuse_if(!job.dry_run, "`type` is only for a plan; to compute, name a file with `in`");
  refuse_if(job.dims.empty(), "a plan needs `in`, or `dims` with `type`");
  refuse_if(!job.dataset.empty(), "`dataset` needs `in`");
  refuse_if(job.missing || job.holes != Holes::refuse, "`missing` needs `in`");
  refuse_if(!job.select.empty() || job.as_complex || !job.stored_as.empty() || job.offset != 0 ||
                job.spacing_from_file,
            "`select`, `as_complex`, `stored_as`, `offset` and `spacing` auto need `in`");
}

void check_spacing(const FileJob& job, const Description& description) {
  if (job.spacing.empty() && !job.spacing_from_file) return;
  if (description.spacing == Description::Spacing::unused)
    throw InvalidArgument(
        fmt::format("`spacing` does not affect the operation '{}'; leave it out", description.name));
  refuse_if(job.spacing_from_file && !job.spacing.empty(), "`spacing` is either auto or numbers, not both");
  const bool has_sign = description.spacing == Description::Spacing::directed;
  for (const double step : job.spacing) {
    refuse_if(!(std::isfinite(step) && (has_sign ? std::abs(step) : step) > 0),
              has_sign ? "each step in `spacing` must be finite, and not 0"
                       : "each step in `spacing` must be a finite number above 0");
  }
}

}  // namespace

void refuse_if(bool wrong, const char* message) {
  if (wrong) throw InvalidArgument(message);
}

void check_options(const FileJob& job, const FileOperation& operation, const Description& description) {
  constexpr int most_assumed_ranks = 1 << 20;
  if (job.assumed_ranks &&
      (!job.dry_run || *job.assumed_ranks < 1 || *job.assumed_ranks > most_assumed_ranks))
    throw InvalidArgument(fmt::format(
        "`ranks` applies only with `dry_run`, from 1 to {}; to run on several ranks, use mpirun or srun",
        most_assumed_ranks));
  check_input(job, description.names_arrays || (description.has_own_arrays && !operation.inputs.empty()));
  check_spacing(job, description);
  if (description.output == Description::Output::table) {
    refuse_if(!job.output_dataset.empty(),
              "`out_dataset` does not apply to a table, which is written as CSV");
    refuse_if(!job.output_type.empty(), "`out_type` does not apply to a table, which is written as CSV");
  }
  for (const auto* arrays : {&operation.inputs, &operation.outputs}) {
    for (const FileArray& array : *arrays) {
      refuse_if(array.store != nullptr && !description.names_arrays,
                "only a program takes stores beside files");
      refuse_if(array.store != nullptr && !array.file.empty(), "an array has a file or a store, not both");
    }
  }
  for (const FileArray& output : operation.outputs) {
    refuse_if(output.store != nullptr &&
                  std::ranges::count(operation.inputs, output.store, &FileArray::store) +
                          std::ranges::count(operation.outputs, output.store, &FileArray::store) >
                      1,
              "in a job on files, an output's store must be no input and no other output; give each its own");
  }
  if (description.has_own_arrays) return;
  refuse_if(!operation.outputs.empty(), "the operation has one output, which is the job's");
  for (const FileArray& input : operation.inputs) {
    if (!setter_named(description.parameters, input.parameter, description.name).give)
      throw InvalidArgument(fmt::format("`{}` is not an array", input.parameter));
  }
}

void check_dataset_name(const std::string& dataset) {
  constexpr std::size_t longest_dataset_name = 1024;
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(fmt::format(
        "`out_dataset` '{:.80}' {}; give a path such as /data or /scan/spectrum", dataset, fault));
  };
  if (dataset.ends_with('/')) refuse("does not end in a name");
  if (dataset.size() > longest_dataset_name)
    refuse(fmt::format("is over {} bytes long", longest_dataset_name));
  if (dataset.find('\0') != std::string::npos) refuse("holds a null character");
  for (const auto& part : std::filesystem::path(dataset)) {
    if (part == "." || part == "..") refuse("has '.' or '..' as a name");
  }
}

}  // namespace bigfft::detail
