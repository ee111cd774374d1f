#include "expr/block_code.hpp"

#include <algorithm>
#include <limits>

namespace bigfft::detail::expr {
namespace {

using Terms = std::vector<Formula::Term>;

std::optional<BlockCode::Product> product_of_inputs(const Formula& formula) {
  const Terms& terms = formula.terms();
  if (terms.size() != 10 || !reads_input(terms[0].op)) return std::nullopt;
  const Type type = terms[0].is_double ? Type::complex128 : Type::complex64;
  const auto first = static_cast<int>(terms[0].which);
  const auto second = static_cast<int>(terms[1].which);
  std::vector<int> places(std::max(first, second) + 1);
  std::ranges::generate(places, [place = 0]() mutable { return place++; });
  for (const Factor factor : {Factor::complex, Factor::conjugate}) {
    const Expr other = factor == Factor::complex ? input(second, type) : conj(input(second, type));
    if (Formula({input(first, type) * other}, places).text() == formula.text())
      return BlockCode::Product{product_loop(factor, is_double(type)), first, second};
  }
  return std::nullopt;
}

/// If the result is a complex input times a real term: that product and that term.
std::optional<std::pair<BlockCode::Product, int>> scaled_input(const Formula& formula) {
  const Terms& terms = formula.terms();
  const auto [real, imaginary] = formula.results()[0];
  if (imaginary < 0) return std::nullopt;
  const auto unconverted = [&](int at) -> const Formula::Term& {
    return terms[terms[at].op == Op::convert ? terms[at].operands[0] : at];
  };
  const Formula::Term& first = unconverted(real);
  const Formula::Term& second = unconverted(imaginary);
  if (first.op != Op::multiply || second.op != Op::multiply) return std::nullopt;
  for (const int side : {0, 1}) {
    const Formula::Term& x = unconverted(first.operands[side]);
    const Formula::Term& y = unconverted(second.operands[side]);
    const int factor = first.operands[1 - side];
    if (x.op != Op::input_real || y.op != Op::input_imaginary || x.which != y.which ||
        second.operands[1 - side] != factor || x.is_double != terms[real].is_double ||
        (x.is_double && !first.is_double))
      continue;
    const ProductLoop loop =
        product_loop(first.is_double ? Factor::double_precision : Factor::same_precision, x.is_double);
    return std::pair(BlockCode::Product{loop, x.which, -1, first.is_double ? 8 : 4}, factor);
  }
  return std::nullopt;
}

/// Writes the instructions for some results, and gives a register that is no longer needed to the next term.
class CodeWriter {
 public:
  CodeWriter(BlockCode& code, const Terms& terms, int row_axis)
      : code_(code),
        terms_(terms),
        row_axis_(row_axis),
        last_use_(terms.size(), -1),
        own_(terms.size(), -1),
        spread_(terms.size(), -1) {}

  void write(const std::vector<Formula::Result>& results) && {
    for (const auto [real, imaginary] : results) {
      last_use_[real] = kept;
      if (imaginary >= 0) last_use_[imaginary] = kept;
    }
    for (int at = static_cast<int>(terms_.size()) - 1; at >= 0; --at) {
      for (const int operand : operands_of(at)) {
        if (operand >= 0 && last_use_[at] >= 0)
          last_use_[operand] = level_of(operand) == level_of(at) ? std::max(at, last_use_[operand]) : kept;
      }
    }
    for (int at = 0; at < std::ssize(terms_); ++at) {
      if (last_use_[at] < 0 || level_of(at) == BlockCode::uniform || own_[at] >= 0) continue;
      reads_input(terms_[at].op) ? load(at) : compute(at);
    }
    for (const auto [real, imaginary] : results) {
      code_.results.push_back({register_of(real, BlockCode::element),
                               imaginary < 0 ? -1 : register_of(imaginary, BlockCode::element)});
    }
  }

 private:
  using Level = BlockCode::Level;
  static constexpr int kept = std::numeric_limits<int>::max();

  Level level_of(int at) const {
    const Formula::Term& term = terms_[at];
    if (term.reads_arrays) return BlockCode::element;
    if (!has(term.axes, row_axis_)) return term.axes == 0 ? BlockCode::uniform : BlockCode::row;
    return term.axes == only(row_axis_) ? BlockCode::column : BlockCode::element;
  }

  /// A selection makes its own comparison, and then has four.
  std::array<int, 4> operands_of(int at) const {
    const auto [a, b, c] = terms_[at].operands;
    if (terms_[at].op == Op::select && terms_[a].op >= Op::less && terms_[a].op <= Op::equal)
      return {terms_[a].operands[0], terms_[a].operands[1], b, c};
    return {a, b, c, -1};
  }

  int take_register(Level level) {
    std::vector<int>& free = free_[level];
    if (free.empty()) return code_.registers++;
    const int taken = free.back();
    free.pop_back();
    return taken;
  }

  /// Where an instruction of the level `user` finds a term.
  int register_of(int at, Level user) {
    const bool is_double = terms_[at].is_double;
    if (level_of(at) == BlockCode::uniform && own_[at] < 0) {
      own_[at] = take_register(BlockCode::uniform);
      code_.instructions[BlockCode::uniform].push_back(
          {.result = own_[at], .which = at, .is_double = is_double});
    }
    if (level_of(at) != BlockCode::row || user == BlockCode::row) return own_[at];
    if (spread_[at] < 0) {
      spread_[at] = take_register(user);
      code_.instructions[user].push_back({.load = load_loop(is_double),
                                          .result = spread_[at],
                                          .operands = {own_[at]},
                                          .is_double = is_double});
    }
    return spread_[at];
  }

  void compute(int at) {
    const Formula::Term& term = terms_[at];
    const Level level = level_of(at);
    const std::array<int, 4> operands = operands_of(at);
    BlockCode::Instruction instruction{.op = term.op, .which = term.which};
    if (term.op != Op::index)
      instruction.loop = operands[3] >= 0 ? choosing_loop(terms_[term.operands[0]].op, term.is_double)
                                          : block_loop(term.op, term.is_double);
    for (std::size_t i = 0; i < operands.size() && operands[i] >= 0; ++i)
      instruction.operands[i] = register_of(operands[i], level);
    instruction.result = own_[at] = take_register(level);
    code_.instructions[level].push_back(instruction);
    for (const int operand : operands) {
      if (operand < 0 || last_use_[operand] != at) continue;
      free_[level].push_back(own_[operand]);
      last_use_[operand] = -1;
    }
  }

  /// Both parts of an input come in one loop.
  void load(int at) {
    const Formula::Term& term = terms_[at];
    BlockCode::Instruction instruction{.op = term.op,
                                       .load = load_loop(term.is_double),
                                       .which = term.which,
                                       .is_double = term.is_double,
                                       .is_result = last_use_[at] == kept};
    instruction.result = own_[at] = take_register(BlockCode::element);
    for (int other = at + 1; other < std::ssize(terms_); ++other) {
      const Op op = terms_[other].op;
      if (!reads_input(op) || terms_[other].which != term.which) continue;
      instruction.op = Op::input_real;
      instruction.imaginary = own_[other] = take_register(BlockCode::element);
      if (op == Op::input_real) std::swap(instruction.result, instruction.imaginary);
    }
    code_.instructions[BlockCode::element].push_back(instruction);
  }

  BlockCode& code_;
  const Terms& terms_;
  int row_axis_;
  std::vector<int> last_use_;  ///< For each term, like the next two; -1 if nothing needs it.
  std::vector<int> own_;
  std::vector<int> spread_;
  std::array<std::vector<int>, 4> free_;  ///< For each level.
};

}  // namespace

BlockCode::BlockCode(const Formula& formula, int row_axis, bool contiguous) {
  std::vector<Formula::Result> wanted = formula.results();
  if (contiguous && wanted.size() == 1) {
    product = product_of_inputs(formula);
    if (product) return;
    if (const auto scaled = scaled_input(formula)) {
      product = scaled->first;
      wanted = {{scaled->second}};
    }
  }
  CodeWriter(*this, formula.terms(), row_axis).write(wanted);
}

}  // namespace bigfft::detail::expr
