#include "api/program_axes.hpp"

namespace bigfft::detail {

std::vector<InputRole> ProgramAxes::roles(const std::string& text, const std::vector<std::string>& names) {
  return input_roles(text, names);
}

std::vector<std::vector<bool>> ProgramAxes::lined_up(const std::vector<FieldAxes>& fields) {
  return line_up(fields, 0);
}

}  // namespace bigfft::detail
