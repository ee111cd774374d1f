#pragma once

#include <bigfft/types.hpp>

namespace bigfft::fftw {

/// What the environment asks for.
struct Settings {
  Options options{};
  Index min_size = Index{1} << 20;
  /// 1 counts the executions. 2 also says why a large plan is left to FFTW.
  int verbosity = 0;
  /// False if a variable could not be read.
  bool usable = true;
};

/// Names each variable that it cannot read on standard error.
Settings read_settings();

/// Says on standard error why FFTW will do all the work.
void report_unusable(const std::string& reason);

}  // namespace bigfft::fftw
