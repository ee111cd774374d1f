#pragma once

#include <array>
#include <complex>
#include <functional>
#include <memory>
#include <span>

#include "geometry/box.hpp"

// Values that are computed element by element, written as mathematics.
namespace bigfft::detail::expr {

/// All operations are on real numbers. A comparison gives 0 or 1.
enum class Op : std::uint8_t {
  // No operand.
  constant,
  number,
  index,
  input_real,
  input_imaginary,
  // One operand.
  convert,
  negate,
  abs,
  sqrt,
  exp,
  log,
  log10,
  sin,
  cos,
  tanh,
  erf,
  // Two operands.
  add,
  subtract,
  multiply,
  divide,
  power,
  hypot,
  atan2,
  minimum,
  maximum,
  less,
  less_equal,
  equal,
  noise,
  // Three operands.
  select,
};

constexpr int operand_count(Op op) {
  return op < Op::convert ? 0 : op < Op::add ? 1 : op < Op::select ? 2 : 3;
}
constexpr bool reads_input(Op op) { return op == Op::input_real || op == Op::input_imaginary; }
const char* name_of(Op op);

struct Node;
using NodePtr = std::shared_ptr<const Node>;

/// Operands have the precision of their node, unless it converts them.
struct Node {
  Op op = Op::constant;
  bool is_double = true;
  /// It follows from no array. It is then computed in double precision, and rounded where it meets an array.
  bool adapts = true;
  int depth = 0;
  double value = 0;  ///< Of a constant.
  Index which = 0;   ///< The number, the axis or the array.
  std::array<NodePtr, 3> operands{};
};

/// A real or complex value at each index of a grid. What is constant is worked out at once.
class Expr {
 public:
  Expr(double value = 0);
  Expr(std::complex<double> value);
  /// A null part is zero by construction, and costs nothing in a product.
  Expr(NodePtr real, NodePtr imaginary, bool is_complex);

  bool is_complex() const { return is_complex_; }
  const NodePtr& real_part() const { return real_; }
  const NodePtr& imaginary_part() const { return imaginary_; }
  /// If it is a real constant.
  std::optional<double> constant() const;
  /// The longest chain of operations in it.
  int depth() const;

 private:
  NodePtr real_;
  NodePtr imaginary_;
  bool is_complex_ = false;
};

/// An array's element. Along an axis of length 1, one element stands for every index.
Expr input(int array, Type type);
/// One of the numbers that come with each execution.
Expr number(Index which);
/// The index in the whole array, whichever tile it is in.
Expr index(int axis);
/// The place in C order, in an array of this shape.
Expr offset_in(const Shape& shape);
/// A unit normal value that depends on these two alone. `counter` is a whole number from 0 to 2^52.
Expr noise(const Expr& counter, const Expr& seed);

Expr complex(const Expr& real, const Expr& imaginary);
/// What follows from this is computed in double precision too.
Expr widened(const Expr& a);
/// As an array of this type holds it. A real one drops the imaginary part.
Expr stored_as(const Expr& a, Type type);

// These mean what they do in NumPy.
Expr operator-(const Expr& a);
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr pow(const Expr& base, const Expr& exponent);
Expr real(const Expr& a);
Expr imag(const Expr& a);
Expr conj(const Expr& a);
Expr abs(const Expr& a);
Expr sqrt(const Expr& a);
Expr exp(const Expr& a);
Expr log(const Expr& a);
Expr sin(const Expr& a);
Expr cos(const Expr& a);
Expr tanh(const Expr& a);
Expr equal(const Expr& a, const Expr& b);
Expr where(const Expr& condition, const Expr& chosen, const Expr& otherwise);

// These take real values.
Expr erf(const Expr& a);
Expr log10(const Expr& a);
Expr minimum(const Expr& a, const Expr& b);
Expr maximum(const Expr& a, const Expr& b);
Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
inline Expr operator>(const Expr& a, const Expr& b) { return b < a; }
inline Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }

// These take conditions, which are 0 or 1.
inline Expr operator&(const Expr& a, const Expr& b) { return a * b; }
inline Expr operator|(const Expr& a, const Expr& b) { return maximum(a, b); }
inline Expr operator~(const Expr& a) { return 1 - a; }

/// Calls `visit` once for each node, after its operands.
void for_each_node(std::span<const Expr> values, const std::function<void(const Node&)>& visit);
/// The arrays that they read, in the order of their first uses.
std::vector<int> arrays_in(std::span<const Expr> values);
/// The same values, with each node for which `replacement` gives another of its precision replaced by that.
std::vector<Expr> replaced(std::span<const Expr> values,
                           const std::function<NodePtr(const Node&)>& replacement);
/// The same values, with their last arithmetic in double precision where it depends on an index. What a
/// function or a comparison takes stays rounded, and so still equals what an array would hold.
std::vector<Expr> widened_by_indices(std::span<const Expr> values);

}  // namespace bigfft::detail::expr
