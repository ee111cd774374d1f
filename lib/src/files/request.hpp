#pragma once

#include <bigfft/files.hpp>

#include "formats/output_array.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// A file job with every default filled in and every option checked against its input.
struct Request {
  Job job;
  std::vector<std::unique_ptr<InputArray>> inputs;  ///< For each of the job's; null for an assumed type.
  FileResult result;                                ///< Complete but for its report and spectrum.

  std::unique_ptr<formats::OutputArray> output;  ///< Null unless the result is an array.
  Index writer_bytes = 0;                        ///< For each thread that writes it.
  /// Equal for two requests only if they write the same file from the same input.
  std::string fingerprint;
  /// Whether the output is a spectrum, and whether it is shifted: what a preview needs to know.
  bool output_is_spectrum = false;
  bool output_is_shifted = false;

  std::string summary;  ///< For the opening line: the dataset, its shape and type, the axes and `choices`.
  std::vector<std::string> choices;   ///< What the defaults chose, in short phrases: "edges reflect".
  std::vector<std::string> warnings;  ///< `resolve` starts each with "warning: ".
};

/// Reads only metadata and a PSF, and writes nothing. Throws InvalidArgument.
Request resolve(const FileJob& job, const FileOperation& operation);

}  // namespace bigfft::detail
