#pragma once

#include "operations/program/compile.hpp"

namespace bigfft::detail {

/// What a value varies over.
enum class Domain { number, field, spectrum };

/// The shapes, transforms and coordinates that all of a program's arrays share. Only what needs the
/// transformed axes checks them, so a program that transforms nothing may have any number.
class ProgramGrid {
 public:
  /// With a real `type`, spectra are half.
  ProgramGrid(const ProgramRequest& request, Shape shape, Type type);

  Type type() const { return field_.type; }
  Shape shape_of(Domain domain) const;
  std::vector<Transform> forward() const;
  /// -1 if there is none.
  int halved_axis() const;
  std::vector<int> axes() const;

  /// These two take a place among the transformed axes.
  expr::Expr position(std::size_t place) const;
  expr::Expr wavenumber(std::size_t place) const;
  expr::Expr wavenumber_magnitude() const;
  /// How many modes of the full spectrum an element stands for, and the sum of that.
  expr::Expr modes() const;
  double all_modes() const;

 private:
  /// Negative along falling coordinates, so that a derivative has their sign.
  double directed_step(std::size_t place) const;

  const ProgramRequest& request_;
  Field field_;
};

}  // namespace bigfft::detail
