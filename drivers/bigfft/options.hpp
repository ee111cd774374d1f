#pragma once

#include <map>
#include <string>
#include <vector>

namespace bigfft::command {

enum class Command {
  transform,
  plan,
  generate,
  convolve,
  filter,
  poisson,
  spectrum,
  deconvolve,
  correlate,
  resample,
  info
};

/// A command line that names only options of its command, each once. Its values are still text.
struct Arguments {
  Command command = Command::transform;
  std::map<std::string, std::string> values{};  ///< By name, without the dashes. Empty for a switch.

  bool has(const std::string& name) const { return values.contains(name); }
};

/// `words` leaves out the program's name. Throws InvalidArgument.
Arguments read_arguments(std::vector<std::string> words);

/// "bigfft" or "bigfft plan"
std::string name_of(Command command);
std::string help_text(Command command);

}  // namespace bigfft::command
