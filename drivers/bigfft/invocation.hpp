#pragma once

#include "options.hpp"

namespace bigfft::command {

/// A command line as arguments for the library.
struct Invocation : Command {
  std::filesystem::path report{};
};

/// Throws InvalidArgument for a value that cannot be read, or if a required option is absent.
Invocation interpret(const Arguments& arguments);

}  // namespace bigfft::command
