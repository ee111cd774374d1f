#pragma once

#include <filesystem>

#include "measure.hpp"

namespace bigfft::bench {

struct Settings {
  static constexpr Index full_size = 1024;

  std::vector<std::string> selection{};
  bool list = false;
  bool help = false;
  std::filesystem::path json{};
  std::filesystem::path scratch = ".";
  std::filesystem::path cgroup{};
  int repeats = 3;
  Index size = full_size;
  double plan_seconds = 30;
  Backend backend = gpu_count() > 0 ? Backend::cuda : Backend::cpu;

  /// A length or a budget that a case states for full size, at the size asked for.
  Index length(Index stated) const;
  Index budget(Index stated) const;
  Shape cube(Index stated_length) const { return Shape(3, length(stated_length)); }
};

/// Throws InvalidArgument.
Settings parse_settings(int argc, char** argv);

struct Case {
  std::string name;
  std::string group;
  std::string title;
  std::function<Row()> run;
};

/// Lists or runs the cases that the settings select, or else `by_default`. Returns the exit status.
int run_selected(const Settings& settings, const std::vector<Case>& cases, const std::string& by_default,
                 bool speaks = true);

/// Says so if FFTW ran out of planning time, as its plan is then slower than it could be.
std::string fftw_planning_note(const Measurement& fftw, const Settings& settings);

}  // namespace bigfft::bench
