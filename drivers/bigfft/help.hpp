#pragma once

#include <string>

namespace bigfft::command {

/// A command's example and options, in groups. That of the transform starts with the list of commands.
std::string help_text(const std::string& command);

}  // namespace bigfft::command
