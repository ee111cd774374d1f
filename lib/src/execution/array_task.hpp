#pragma once

#include <bigfft/bigfft.hpp>

#include "geometry/view.hpp"
#include "schedule/steps.hpp"

namespace bigfft::detail {

/// A checked request on the caller's arrays: its steps, and their layouts without addresses.
struct ArrayTask {
  Problem problem;
  Steps steps;
  View input{};
  View output{};                 ///< Unused if the result is sums.
  View kernel{};                 ///< Has its address, if the caller has given one.
  std::vector<int> caller_axes;  ///< The caller's number for each axis here.

  explicit ArrayTask(const Problem& transform);
  ArrayTask(const Field& field, const Operation& operation);
  ArrayTask(const Field& field, const Shells& shells);

  /// Reorders the axes from the largest stride to the smallest, since tiles are cut to suit C order.
  void follow_memory_order();
  bool may_destroy_input() const;
  /// The kernel, checked; none if the steps have none.
  Pieces checked_kernel() const;
  /// In place, one array holds real and complex values, so the caller's pointer may have either type.
  std::optional<Type> declared_type(std::optional<Type> pointer_type, const View& layout) const;

 private:
  void set_field(const Field& field);
};

}  // namespace bigfft::detail
