#pragma once

#include <bigfft/files.hpp>

#include "formats/output_array.hpp"
#include "job/call.hpp"

namespace bigfft::detail {

/// A job on files with every default filled in, and every option checked against its inputs.
struct OpenedJob {
  Call call;
  std::vector<std::unique_ptr<InputArray>> inputs;  ///< For each of the job's; null for an assumed type.
  std::vector<std::string> input_names;             ///< Their files, as they were given.
  std::vector<std::unique_ptr<formats::OutputArray>> outputs;  ///< None if the results are a table.
  std::filesystem::path picture;                               ///< The preview or the plot.
  bool verifies = false;
  FileResult result;  ///< Complete but for its report.

  /// Equal for two jobs only if they write the same from the same inputs, as far as it can see into a
  /// function.
  std::string fingerprint;
  std::vector<std::string> opening_lines;  ///< What was chosen, and then any warnings.

  const Job& job() const { return call.job; }
  /// For each thread that writes this output.
  Index writer_bytes(std::size_t output) const {
    return outputs[output]->writer_bytes(job().output_array(output).type);
  }
};

/// Reads only metadata and small kernels, and writes nothing. Throws InvalidArgument.
OpenedJob open_job(const FileJob& job, const FileOperation& operation);

}  // namespace bigfft::detail
