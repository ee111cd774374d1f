#pragma once

#include "expr/block_loops.hpp"
#include "expr/formula.hpp"

namespace bigfft::detail::expr {

/// A formula as instructions on registers, each of which holds a block of values.
struct BlockCode {
  /// How often a term is computed: for each call, each stretch of columns, each row, or each element.
  enum Level { uniform, column, row, element };

  /// Without a loop it fills its result: with a uniform term, with indices, with an input, or along each row
  /// with that row's value of its operand.
  struct Instruction {
    Op op = Op::constant;
    BlockLoop loop = nullptr;
    TransferLoop load = nullptr;
    int result = -1;
    std::array<int, 4> operands{};
    int imaginary = -1;  ///< For an input: where that part goes.
    Index which = 0;     ///< The term, the axis or the input.
    bool is_double = true;
    bool is_result = false;  ///< For an input: whether it is stored as it is.
  };

  /// The one result is an input times a factor: another input, or else the real values in `results[0]`.
  struct Product {
    ProductLoop loop = nullptr;
    Index input = 0;
    Index other_input = -1;
    Index factor_size = 0;
  };

  std::array<std::vector<Instruction>, 4> instructions;  ///< For each level.
  std::vector<Formula::Result> results;                  ///< As registers.
  std::optional<Product> product;
  int registers = 0;

  /// Rows run along `row_axis`. It can end in a `product` only if they are `contiguous` in all arrays.
  BlockCode(const Formula& formula, int row_axis, bool contiguous);
};

}  // namespace bigfft::detail::expr
