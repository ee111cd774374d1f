#pragma once

#include <bigfft/files.hpp>

namespace bigfft::detail {

inline FileResult with_results_as_structs(FileResult result) {
  result.spectrum = PowerSpectrum::from(result.report.results);
  result.peak = Peak::from(result.report.results);
  return result;
}

}  // namespace bigfft::detail
