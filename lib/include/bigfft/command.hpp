#pragma once

#include <map>

#include <bigfft/files.hpp>

// Jobs on files by the names and texts of the command line. Every front end reaches files this way.
namespace bigfft {

/// "transform", each of `operations()`, "plan", "generate" and "info", with all the parameters that they
/// take.
BIGFFT_API const std::vector<OperationInfo>& commands();
/// Also knows "operator" and "pipeline". Throws InvalidArgument for any other name.
BIGFFT_API const OperationInfo& command_named(std::string_view name);

/// Pass its parts to `run` or, for "info", to `list_arrays` or, for "generate", to `generate`.
struct BIGFFT_API Command {
  /// The text of each parameter that is given, as for `Operation::set`. One that `repeats` takes all its
  /// values, in order. Of any other's, the last counts.
  using Values = std::multimap<std::string, std::string>;

  Command() = default;
  /// Throws InvalidArgument for an unknown name, a bad value, or a required parameter that is missing.
  Command(std::string_view name, const Values& values);
  /// For an operation that no text can give: a function or a pipeline.
  Command(FileOperation given, const Values& values);

  FileJob job{};
  FileOperation operation{};
  Options options{};
  TestVolume volume{};
};

}  // namespace bigfft
