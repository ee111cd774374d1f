#pragma once

#include <string>
#include <vector>

// How a program's inputs lie on one grid, when some have fewer axes. Refusals are InvalidArgument.
namespace bigfft::detail {

struct InputRole {
  bool gives_shape = false;  ///< The program reads it, or reads none of these inputs.
  bool is_stack = false;     ///< The program only ever indexes it.
};

/// One for each name.
std::vector<InputRole> input_roles(const std::string& text, const std::vector<std::string>& names);

/// A field, or one layer of a stack.
struct FieldAxes {
  std::string label{};
  std::vector<std::string> names{};  ///< One for each axis, empty if it has none.
};

/// For each field and each of the grid's axes, whether the field has that axis. A field lies along the axes
/// of its names if the grid has them all, as in xarray, and else along the last ones, as in NumPy.
std::vector<std::vector<bool>> line_up(const std::vector<FieldAxes>& fields, std::size_t least_rank);

}  // namespace bigfft::detail
