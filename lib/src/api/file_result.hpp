#pragma once

#include <bigfft/files.hpp>

namespace bigfft::detail {

inline FileResult with_results_as_structs(FileResult result, const FileOperation& operation) {
  // The names of a program's results are the user's, and may be the same by chance.
  if (operation.operation.as<bigfft::Program>() != nullptr) return result;
  result.spectrum = PowerSpectrum::from(result.report.results);
  result.peak = Peak::from(result.report.results);
  return result;
}

}  // namespace bigfft::detail
