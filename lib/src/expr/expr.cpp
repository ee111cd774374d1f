#include "expr/expr.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "expr/block_loops.hpp"

namespace bigfft::detail::expr {
namespace {

NodePtr constant_node(double value) { return std::make_shared<Node>(Node{.value = value}); }
NodePtr or_zero(const NodePtr& part) { return part ? part : constant_node(0); }
bool is_constant(const NodePtr& node, double value) {
  return node->op == Op::constant && node->value == value;
}

NodePtr converted(const NodePtr& node, bool is_double) {
  if (!node || node->is_double == is_double) return node;
  if (node->op == Op::convert && !is_double) return node->operands[0];
  return std::make_shared<Node>(Node{Op::convert, is_double, false, node->depth + 1, 0, 0, {node}});
}

NodePtr operation(Op op, NodePtr a, NodePtr b = {}, NodePtr c = {}) {
  Node node{.op = op, .is_double = false, .operands = {std::move(a), std::move(b), std::move(c)}};
  const std::span operands = std::span(node.operands).first(operand_count(op));
  std::array<double, 3> values{};
  bool folds = true;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    operands[i] = or_zero(operands[i]);
    node.adapts &= operands[i]->adapts;
    node.is_double |= operands[i]->is_double && !operands[i]->adapts;
    folds &= operands[i]->op == Op::constant;
    values[i] = operands[i]->value;
  }
  if (folds) return constant_node(apply_to_numbers(op, values));
  node.is_double |= node.adapts;
  for (NodePtr& operand : operands) {
    operand = converted(operand, node.is_double);
    node.depth = std::max(node.depth, operand->depth + 1);
  }
  return std::make_shared<Node>(std::move(node));
}

NodePtr negative(const NodePtr& a) {
  if (!a) return a;
  return a->op == Op::negate ? a->operands[0] : operation(Op::negate, a);
}

NodePtr plus(const NodePtr& a, const NodePtr& b) {
  if (!a || is_constant(a, 0)) return b ? b : a;
  if (!b || is_constant(b, 0)) return a;
  if (b->op == Op::negate) return operation(Op::subtract, a, b->operands[0]);
  return a->op == Op::negate ? operation(Op::subtract, b, a->operands[0]) : operation(Op::add, a, b);
}

NodePtr minus(const NodePtr& a, const NodePtr& b) { return plus(a, negative(b)); }

bool is_sum_of_squares(const Node& node) {
  constexpr int shallow = 16;
  const auto& [a, b, c] = node.operands;
  if (node.op == Op::multiply) return a == b;
  return node.op == Op::add && node.depth < shallow && is_sum_of_squares(*a) && is_sum_of_squares(*b);
}

NodePtr times(const NodePtr& a, const NodePtr& b) {
  if (!a || !b) return nullptr;
  if (is_constant(a, 1) || is_constant(a, -1)) return a->value > 0 ? b : negative(b);
  if (is_constant(b, 1) || is_constant(b, -1)) return times(b, a);
  // The square of a magnitude needs no root.
  if (a == b && a->op == Op::sqrt && is_sum_of_squares(*a->operands[0])) return a->operands[0];
  if (a == b && a->op == Op::abs) return times(a->operands[0], a->operands[0]);
  if (a == b && a->op == Op::hypot)
    return plus(times(a->operands[0], a->operands[0]), times(a->operands[1], a->operands[1]));
  return operation(Op::multiply, a, b);
}

NodePtr over(const NodePtr& a, const NodePtr& b) {
  return !a || (b && is_constant(b, 1)) ? a : operation(Op::divide, a, b);
}

Expr real_value(NodePtr node) { return {std::move(node), nullptr, false}; }
Expr of_reals(Op op, const Expr& a, const Expr& b = {}) {
  return real_value(operation(op, a.real_part(), operand_count(op) > 1 ? b.real_part() : nullptr));
}
Expr leaf(Op op, Index which) { return real_value(std::make_shared<Node>(Node{.op = op, .which = which})); }

Expr hyperbolic_cosine(const Expr& a) { return (exp(a) + exp(-a)) * 0.5; }

Expr whole_power(const Expr& base, int exponent) {
  if (exponent < 0) return 1 / whole_power(base, -exponent);
  if (exponent <= 1) return exponent == 1 ? base : Expr(1);
  const Expr root = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

}  // namespace

const char* name_of(Op op) {
  constexpr std::array names{"constant", "number", "index",      "real",  "imaginary", "convert",
                             "negate",   "abs",    "sqrt",       "exp",   "log",       "log10",
                             "sin",      "cos",    "tanh",       "erf",   "add",       "subtract",
                             "multiply", "divide", "pow",        "hypot", "atan2",     "minimum",
                             "maximum",  "less",   "less_equal", "equal", "noise",     "select"};
  static_assert(names.size() == static_cast<std::size_t>(Op::select) + 1);
  return names[static_cast<std::size_t>(op)];
}

Expr::Expr(double value) : real_(constant_node(value)) {}

Expr::Expr(std::complex<double> value)
    : Expr(value.real() != 0 ? constant_node(value.real()) : nullptr,
           value.imag() != 0 ? constant_node(value.imag()) : nullptr, true) {}

Expr::Expr(NodePtr real, NodePtr imaginary, bool is_complex)
    : real_(is_complex ? std::move(real) : or_zero(real)),
      imaginary_(is_complex ? std::move(imaginary) : nullptr),
      is_complex_(is_complex) {}

std::optional<double> Expr::constant() const {
  return !is_complex_ && real_->op == Op::constant ? std::optional(real_->value) : std::nullopt;
}

int Expr::depth() const { return std::max(real_ ? real_->depth : 0, imaginary_ ? imaginary_->depth : 0); }

Expr input(int array, Type type) {
  const auto part = [&](Op op) {
    return std::make_shared<Node>(
        Node{.op = op, .is_double = is_double(type), .adapts = false, .which = array});
  };
  return {part(Op::input_real), part(Op::input_imaginary), is_complex(type)};
}

Expr number(Index which) { return leaf(Op::number, which); }
Expr index(int axis) { return leaf(Op::index, axis); }

Expr offset_in(const Shape& shape) {
  Expr offset;
  Index stride = product(shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    stride /= shape[axis];
    if (shape[axis] > 1) offset = offset + index(axis) * static_cast<double>(stride);
  }
  return offset;
}

Expr noise(const Expr& counter, const Expr& seed) { return of_reals(Op::noise, counter, seed); }

Expr complex(const Expr& real, const Expr& imaginary) {
  return {real.real_part(), imaginary.real_part(), true};
}

Expr widened(const Expr& a) {
  return {converted(a.real_part(), true), converted(a.imaginary_part(), true), a.is_complex()};
}

Expr stored_as(const Expr& a, Type type) {
  return {converted(or_zero(a.real_part()), is_double(type)),
          converted(or_zero(a.imaginary_part()), is_double(type)), is_complex(type)};
}

Expr operator-(const Expr& a) {
  return {negative(a.real_part()), negative(a.imaginary_part()), a.is_complex()};
}

Expr operator+(const Expr& a, const Expr& b) {
  return {plus(a.real_part(), b.real_part()), plus(a.imaginary_part(), b.imaginary_part()),
          a.is_complex() || b.is_complex()};
}

Expr operator-(const Expr& a, const Expr& b) { return a + -b; }

Expr operator*(const Expr& a, const Expr& b) {
  return {minus(times(a.real_part(), b.real_part()), times(a.imaginary_part(), b.imaginary_part())),
          plus(times(a.real_part(), b.imaginary_part()), times(a.imaginary_part(), b.real_part())),
          a.is_complex() || b.is_complex()};
}

Expr operator/(const Expr& a, const Expr& b) {
  if (!b.imaginary_part()) {
    return {over(a.real_part(), b.real_part()), over(a.imaginary_part(), b.real_part()),
            a.is_complex() || b.is_complex()};
  }
  if (!b.real_part()) return a * std::complex<double>(0, -1) / imag(b);
  // Scaled, so that the divisor's square cannot overflow.
  const Expr unit = b / maximum(abs(real(b)), abs(imag(b)));
  return a * conj(unit) / real(b * conj(unit));
}

Expr pow(const Expr& base, const Expr& exponent) {
  constexpr double most_multiplied = 64;
  const std::optional<double> known = exponent.constant();
  if (known && std::abs(*known) <= most_multiplied && *known == std::floor(*known) && !base.constant())
    return whole_power(base, static_cast<int>(*known));
  if (known == 0.5) return sqrt(base);
  if (!base.is_complex() && !exponent.is_complex()) return of_reals(Op::power, base, exponent);
  const Expr of_zero = where(real(exponent) > 0, 0, where(equal(exponent, 0), 1, NAN));
  return where(equal(base, 0), of_zero, exp(exponent * log(base + std::complex<double>())));
}

Expr real(const Expr& a) { return real_value(a.real_part()); }
Expr imag(const Expr& a) { return real_value(a.imaginary_part()); }
Expr conj(const Expr& a) { return {a.real_part(), negative(a.imaginary_part()), a.is_complex()}; }

Expr abs(const Expr& a) {
  if (a.real_part() && a.imaginary_part()) return of_reals(Op::hypot, real(a), imag(a));
  return of_reals(Op::abs, a.real_part() ? real(a) : imag(a));
}

Expr sqrt(const Expr& a) {
  if (!a.is_complex()) return of_reals(Op::sqrt, a);
  const Expr larger = sqrt(abs(real(a)) * 0.5 + abs(a) * 0.5);
  const Expr smaller = where(equal(larger, 0), 0, imag(a) * 0.5 / larger);
  return where(real(a) < 0, complex(abs(smaller), where(imag(a) < 0, -larger, larger)),
               complex(larger, smaller));
}

Expr exp(const Expr& a) {
  const Expr magnitude = of_reals(Op::exp, real(a));
  return a.is_complex() ? magnitude * complex(cos(imag(a)), sin(imag(a))) : magnitude;
}

Expr log(const Expr& a) {
  return a.is_complex() ? complex(log(abs(a)), of_reals(Op::atan2, imag(a), real(a))) : of_reals(Op::log, a);
}

Expr sin(const Expr& a) {
  if (!a.is_complex()) return of_reals(Op::sin, a);
  return hyperbolic_cosine(imag(a)) * complex(sin(real(a)), cos(real(a)) * tanh(imag(a)));
}

Expr cos(const Expr& a) {
  if (!a.is_complex()) return of_reals(Op::cos, a);
  return hyperbolic_cosine(imag(a)) * complex(cos(real(a)), -sin(real(a)) * tanh(imag(a)));
}

Expr tanh(const Expr& a) {
  if (!a.is_complex()) return of_reals(Op::tanh, a);
  const Expr slope = tanh(real(a));
  const Expr cosine = cos(imag(a));
  const Expr sine = sin(imag(a));
  return complex(slope * cosine, sine) / complex(cosine, slope * sine);
}

Expr equal(const Expr& a, const Expr& b) {
  return of_reals(Op::equal, real(a), real(b)) & of_reals(Op::equal, imag(a), imag(b));
}

Expr where(const Expr& condition, const Expr& chosen, const Expr& otherwise) {
  const std::optional<double> known = condition.constant();
  const NodePtr test = (condition.is_complex() ? ~equal(condition, 0) : condition).real_part();
  const auto part = [&](const NodePtr& a, const NodePtr& b) {
    if (a == b || known) return known == 0 ? b : a;
    return operation(Op::select, test, a, b);
  };
  return {part(chosen.real_part(), otherwise.real_part()),
          part(chosen.imaginary_part(), otherwise.imaginary_part()),
          chosen.is_complex() || otherwise.is_complex()};
}

Expr erf(const Expr& a) { return of_reals(Op::erf, a); }
Expr log10(const Expr& a) { return of_reals(Op::log10, a); }
Expr minimum(const Expr& a, const Expr& b) { return of_reals(Op::minimum, a, b); }
Expr maximum(const Expr& a, const Expr& b) { return of_reals(Op::maximum, a, b); }
Expr operator<(const Expr& a, const Expr& b) { return of_reals(Op::less, a, b); }
Expr operator<=(const Expr& a, const Expr& b) { return of_reals(Op::less_equal, a, b); }

void for_each_node(std::span<const Expr> values, const std::function<void(const Node&)>& visit) {
  std::unordered_set<const Node*> seen;
  const auto walk = [&](const auto& self, const NodePtr& node) -> void {
    if (!node || !seen.insert(node.get()).second) return;
    for (const NodePtr& operand : node->operands) self(self, operand);
    visit(*node);
  };
  for (const Expr& value : values) {
    walk(walk, value.real_part());
    walk(walk, value.imaginary_part());
  }
}

std::vector<int> arrays_in(std::span<const Expr> values) {
  std::vector<int> arrays;
  for_each_node(values, [&](const Node& node) {
    if (reads_input(node.op) && std::ranges::count(arrays, node.which) == 0)
      arrays.push_back(static_cast<int>(node.which));
  });
  return arrays;
}

std::vector<Expr> replaced(std::span<const Expr> values,
                           const std::function<NodePtr(const Node&)>& replacement) {
  std::unordered_map<const Node*, NodePtr> made;
  const auto remake = [&](const auto& self, const NodePtr& node) -> NodePtr {
    if (!node) return node;
    if (const auto known = made.find(node.get()); known != made.end()) return known->second;
    NodePtr result = replacement(*node);
    if (!result) {
      Node copy = *node;
      for (NodePtr& operand : copy.operands) operand = self(self, operand);
      result = copy.operands == node->operands ? node : std::make_shared<Node>(std::move(copy));
    }
    return made[node.get()] = result;
  };
  std::vector<Expr> results;
  for (const Expr& value : values)
    results.emplace_back(remake(remake, value.real_part()), remake(remake, value.imaginary_part()),
                         value.is_complex());
  return results;
}

std::vector<Expr> widened_by_indices(std::span<const Expr> values) {
  std::unordered_map<const Node*, NodePtr> wide;
  const auto is_wide = [&](const NodePtr& node) { return wide.contains(node.get()); };
  const auto newest = [&](const NodePtr& node) { return is_wide(node) ? wide.at(node.get()) : node; };
  const auto unrounded = [&](const NodePtr& node) {
    return node && node->op == Op::convert && !is_wide(node) ? node->operands[0] : newest(node);
  };
  for_each_node(values, [&](const Node& node) {
    const auto& [a, b, c] = node.operands;
    if (node.op != Op::index && std::ranges::none_of(node.operands, is_wide)) return;
    if (node.adapts) {
      Node fixed = node;
      fixed.adapts = false;
      wide[&node] = std::make_shared<Node>(std::move(fixed));
    } else if (node.op == Op::convert) {
      wide[&node] = newest(a);
    } else if (node.op == Op::select && (is_wide(b) || is_wide(c))) {
      wide[&node] = operation(node.op, a, unrounded(b), unrounded(c));
    } else if (node.op == Op::negate || (node.op >= Op::add && node.op <= Op::divide)) {
      wide[&node] = operation(node.op, unrounded(a), unrounded(b));
    }
  });
  std::vector<Expr> results;
  for (const Expr& value : values)
    results.emplace_back(newest(value.real_part()), newest(value.imaginary_part()), value.is_complex());
  return results;
}

}  // namespace bigfft::detail::expr
