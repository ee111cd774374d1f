#pragma once

#include "expr/expr.hpp"

// The interpreter's vector loops. A value gets the same bits wherever it lies in a block, and on every CPU.
namespace bigfft::detail::expr {

/// The result does not overlap an operand.
using BlockLoop = void (*)(void* result, const void* a, const void* b, const void* c, const void* d,
                           Index count);
/// For an operation with operands, and a result of this precision.
BlockLoop block_loop(Op op, bool is_double);
/// For a selection and the comparison that is its condition: `a` and `b` are compared, to choose `c` or `d`.
BlockLoop choosing_loop(Op comparison, bool is_double);
double apply_to_numbers(Op op, const std::array<double, 3>& operands);

/// Some rows of an array. In a block they follow each other, with real and imaginary parts apart.
struct BlockRows {
  std::byte* data = nullptr;
  Index row_stride = 0;
  Index stride = 0;
  Index rows = 1;
  Index columns = 1;
};
/// With a null `imaginary`, only the real number at each address is moved.
using TransferLoop = void (*)(const BlockRows& rows, void* real, void* imaginary);
TransferLoop load_loop(bool is_double);
TransferLoop store_loop(bool is_double);

/// Most formulas end by multiplying a complex input by a factor, which these do from array to array. The rows
/// are contiguous, and `to` may be `from`.
enum class Factor { same_precision, double_precision, complex, conjugate };
using ProductLoop = void (*)(const BlockRows& to, const BlockRows& from, const BlockRows& factors);
ProductLoop product_loop(Factor factor, bool is_double);

/// Adds to a total, and what rounding loses to its error.
void add_block(const double* values, Index count, double& total, double& error);

}  // namespace bigfft::detail::expr
