#pragma once

#include <bigfft/export.h>

#include "operations/program/line_up.hpp"

namespace bigfft::detail {

/// For the Python package, whose arrays in memory line up as a job's files do.
struct BIGFFT_API ProgramAxes {
  static std::vector<InputRole> roles(const std::string& text, const std::vector<std::string>& names);
  static std::vector<std::vector<bool>> lined_up(const std::vector<FieldAxes>& fields);
};

}  // namespace bigfft::detail
