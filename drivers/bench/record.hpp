#pragma once

#include "harness.hpp"

// The results, for people and as JSON.
namespace bigfft::bench {

struct Outcome {
  const Case* of;
  std::optional<Row> row;
  std::string failure;  ///< Why there is no row.
};

void print_hardware(const Settings& settings);
void print_outcome(const Settings& settings, const Outcome& outcome);
void write_json(const Settings& settings, const std::vector<Outcome>& outcomes);

/// How a child process hands its report and its peak memory to its parent.
void save_run(const std::filesystem::path& path, const Measurement& run);
Measurement load_run(const std::filesystem::path& path);

}  // namespace bigfft::bench
