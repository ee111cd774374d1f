#pragma once

#include <algorithm>

#include <bigfft/command.hpp>

namespace bigfft::command {

/// A command line that names only options of its command, each once unless it repeats. Its values are still
/// text.
struct Arguments {
  std::string command = FileTransform::operation_name;
  Command::Values values{};  ///< By the parameter's name. A switch has "true".

  bool has(const std::string& name) const { return values.contains(name); }
};

/// `words` leaves out the program's name. Throws InvalidArgument.
Arguments read_arguments(std::vector<std::string> words);

/// The library's parameters of a command, and those of the program itself.
std::vector<Parameter> parameters_of(const OperationInfo& command);

/// "bigfft" or "bigfft plan"
std::string invocation_of(const std::string& command);
/// "--out-dataset"
std::string option_of(std::string parameter);
/// A text of the library's, with the parameters in it spelt as options.
std::string with_options(std::string text);

/// The word for a type or a back end, as the option `parameter` takes it.
template <class Enum>
std::string choice_text(std::string_view parameter, Enum value) {
  const std::vector<Parameter>& all = command_named("plan").parameters;
  return std::ranges::find(all, parameter, &Parameter::name)->choices.at(static_cast<std::size_t>(value));
}

}  // namespace bigfft::command
