#pragma once

#include <algorithm>

#include <bigfft/files.hpp>

#include "formats/output_array.hpp"
#include "job/call.hpp"

namespace bigfft::detail {

/// Where one of a job's outputs goes.
struct OutputRoute {
  std::optional<std::size_t> file{};  ///< Among the arrays in files. The layers of a stack share one.
  ArrayStore* store = nullptr;
};

/// A job on files with every default filled in, and every option checked against its inputs.
struct OpenedJob {
  Call call;
  std::vector<std::unique_ptr<InputArray>> inputs;  ///< For each of the job's; null for an assumed type.
  std::vector<std::string> input_names;             ///< Their files, as they were given.
  std::vector<std::unique_ptr<formats::OutputArray>> outputs;  ///< The arrays that it writes to files.
  std::vector<OutputRoute> routes;                             ///< For each of the job's outputs.
  bool writes_table = false;
  std::filesystem::path picture;  ///< The preview or the plot.
  std::optional<Job> pictured;    ///< What the preview takes its axes from, if not from the job.
  bool reads_stores = false;
  /// Then a value that is not finite need not have overflowed.
  bool runs_users_formulas = false;
  bool keeps_holes = false;  ///< Missing cells are NaN in its inputs and its outputs.
  /// For each input, whether its missing cells are NaN, and are yet to get the mean of the others.
  std::vector<bool> fills_holes;
  bool verifies = false;
  FileResult result;  ///< Complete but for its report.

  /// Equal for two jobs only if they write the same from the same inputs, as far as it can see into a
  /// function.
  std::string fingerprint;
  std::vector<std::string> opening_lines;  ///< What was chosen, and then any warnings.

  const Job& job() const { return call.job; }
  bool writes_files() const { return writes_table || !outputs.empty(); }
  /// Progress is saved beside the outputs, and a store may not hold what an earlier run wrote to it.
  bool can_resume() const {
    return writes_files() &&
           std::ranges::all_of(routes, [](const OutputRoute& route) { return route.file.has_value(); });
  }
  /// For each thread that writes this one of `outputs`.
  Index writer_bytes(std::size_t file) const {
    const auto route = std::ranges::find(routes, std::optional(file), &OutputRoute::file);
    return outputs[file]->writer_bytes(job().output_array(route - routes.begin()).type);
  }
};

/// Reads only metadata and small kernels, and writes nothing. Throws InvalidArgument.
OpenedJob open_job(const FileJob& job, const FileOperation& operation);

}  // namespace bigfft::detail
