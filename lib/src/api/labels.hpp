#pragma once

#include <bigfft/export.h>

#include <memory>
#include <optional>
#include <string>

#include <bigfft/files.hpp>

// For the Python package: an array in memory whose axes are labelled gets the defaults that a file would.
namespace bigfft::detail {

/// Refusals are InvalidArgument.
class BIGFFT_API Labels {
 public:
  explicit Labels(const std::vector<LabelledAxis>& axes);

  std::vector<int> default_axes() const;
  /// Refuses an array with a short axis that may as well be channels as space.
  void refuse_doubtful_axis() const;
  int axis_named(const std::string& name) const;
  /// Negative if the coordinates fall. Nothing unless they are evenly spaced.
  std::optional<double> step(int axis) const;
  /// The steps along `axes` that an operation takes by default, or if they are asked for. Empty means cells.
  std::vector<double> spacing(const std::string& operation, const std::vector<int>& axes,
                              bool is_asked_for) const;
  /// Lengths such as "1um,200nm" in the unit of those steps. Nothing if they are bare numbers.
  std::optional<std::vector<double>> lengths(const std::string& text, const std::vector<int>& axes) const;
  /// For each axis, its step in cells of another array, which has all the axes or only `axes`.
  std::vector<double> steps_in_cells_of(const Labels& other, const std::vector<int>& axes) const;

  /// Refuses arrays that cover different regions. Each has its name, and their axes line up.
  static void require_same_region(const std::vector<std::pair<std::string, Labels>>& arrays);
  /// Whether that parameter's array must cover the input's region.
  static bool is_mask(const std::string& operation, const std::string& parameter);
  /// Whether the operation's output has its input's units and names.
  static bool keeps_quantity(const std::string& operation);
  /// Whether its output's indices are shifts, not places.
  static bool gives_shifts(const std::string& operation);

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace bigfft::detail
