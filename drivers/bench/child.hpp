#pragma once

#include "harness.hpp"

// File jobs run in a process of their own, so that its memory is theirs alone and can be limited.
namespace bigfft::bench {

struct ChildJob {
  std::filesystem::path input{};
  std::filesystem::path output{};
  Options options{};
  bool verify = false;
  /// The limit of the child's cgroup; 0 for none.
  Index memory_limit = 0;
  /// The cgroup in which to make the child's. Without one, the child sees faked cgroup files.
  std::filesystem::path parent_cgroup{};
};

/// Runs a program found on the PATH, and throws unless it succeeds.
void run_program(std::vector<std::string> words);

/// One sample, from the start of the process to its end, with the report and the peak memory.
Measurement run_in_child(const ChildJob& job);

/// The first argument that `run_in_child` gives this program, and what the program then does with the rest.
constexpr std::string_view child_flag = "--child";
void serve_as_child(const std::vector<std::string>& words);

}  // namespace bigfft::bench
