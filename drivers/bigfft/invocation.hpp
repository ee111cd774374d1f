#pragma once

#include <bigfft/files.hpp>

#include "options.hpp"

namespace bigfft::command {

/// A command line as arguments for the library.
struct Invocation {
  Options options{};
  TestVolume volume{};  ///< For `generate`. The others take a job and an operation.
  FileJob job{};
  FileOperation operation{};
  std::filesystem::path report{};
};

/// Throws InvalidArgument for a value that cannot be read, or if a required option is absent.
Invocation interpret(const Arguments& arguments);

}  // namespace bigfft::command
