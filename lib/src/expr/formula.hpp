#pragma once

#include "expr/expr.hpp"

namespace bigfft::detail::expr {

/// Some values as one list of operations, in which what they have in common is computed once. Copies share
/// it.
class Formula {
 public:
  /// Its operands are the places of earlier terms.
  struct Term {
    Op op = Op::constant;
    bool is_double = true;
    std::array<int, 3> operands{-1, -1, -1};
    double value = 0;
    Index which = 0;   ///< For an input, its place among the formula's own.
    AxisSet axes = 0;  ///< Those on whose indices it depends.
    bool reads_arrays = false;

    /// The same at every index.
    bool is_uniform() const { return axes == 0 && !reads_arrays; }
  };
  struct Result {
    int real = -1;
    int imaginary = -1;  ///< -1 if it is real.
  };

  Formula() : Formula(std::vector<Expr>()) {}
  /// `arrays` has all that the values read, in the order of the formula's inputs.
  explicit Formula(const std::vector<Expr>& values, const std::vector<int>& arrays = {});

  const std::vector<Term>& terms() const { return data_->terms; }
  const std::vector<Result>& results() const { return data_->results; }
  /// Those that it reads.
  const std::vector<Index>& numbers() const { return data_->numbers; }

  /// For each term, its value if it is uniform. A number that `numbers` lacks counts as 0.
  std::vector<double> uniform_values(std::span<const double> numbers) const;
  /// The real parts of its results, if those are uniform.
  std::vector<double> evaluate(std::span<const double> numbers) const;

  /// The same with `new_axes[a]` in place of each axis a.
  Formula with_axes(const std::vector<int>& new_axes) const;
  /// Equal for two formulas only if they compute the same.
  std::string text() const;

 private:
  struct Data {
    std::vector<Term> terms;
    std::vector<Result> results;
    std::vector<Index> numbers;
  };
  std::shared_ptr<const Data> data_;
};

}  // namespace bigfft::detail::expr
