#include "expr/cuda/kernel_terms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "expr/cuda/kernel_parts.hpp"

namespace bigfft::detail::expr {
namespace {

Index near_bins(const Reduction& reduction, Index near_totals) {
  return std::max<Index>(1, near_totals / reduction.columns());
}

/// The states that fit in 24 KiB, which is half of the shared memory that every card gives a block.
Index most_slots(const Reduction& reduction) { return std::max<Index>(1, 3072 / reduction.sums()); }

}  // namespace

bool has_noise(const Formula& formula) {
  return std::ranges::count(formula.terms(), Op::noise, &Formula::Term::op) != 0;
}

std::string term_source(const Formula& formula, int at) {
  const Formula::Term& term = formula.terms()[at];
  const auto [a, b, c] = term.operands;
  const auto infix = [&, a = a, b = b](const char* sign) { return fmt::format("t{} {} t{}", a, sign, b); };
  const auto value = [&, a = a, b = b, c = c]() -> std::string {
    switch (term.op) {
      case Op::index:
        return "index";
      case Op::input_real:
        return fmt::format("loaded.real{}", term.which);
      case Op::input_imaginary:
        return fmt::format("loaded.imaginary{}", term.which);
      case Op::convert:
        return fmt::format("t{}", a);
      case Op::negate:
        return fmt::format("-t{}", a);
      case Op::abs:
        return fmt::format("fabs(t{})", a);
      case Op::add:
        return infix("+");
      case Op::subtract:
        return infix("-");
      case Op::multiply:
        return infix("*");
      case Op::divide:
        return infix("/");
      case Op::less:
        return infix("<");
      case Op::less_equal:
        return infix("<=");
      case Op::equal:
        return infix("==");
      case Op::select:
        return fmt::format("t{} != 0 ? t{} : t{}", a, b, c);
      default:
        return fmt::format("{}(t{})", name_of(term.op),
                           fmt::join(std::span(term.operands).first(operand_count(term.op)), ", t"));
    }
  };
  return fmt::format("  const {} t{} = {};\n", cuda_type(term), at, value());
}

std::string gatherer_source(const Reduction& reduction, Index near_totals) {
  std::string text = fmt::format("constexpr int COLUMNS = {};{}", reduction.columns(), parts::rounding_error);
  const Reduction::Kind kind = reduction.kind;
  if (kind == Reduction::Kind::bins)
    return fmt::format("{}constexpr int NEAR_BINS = {};{}", text, near_bins(reduction, near_totals),
                       parts::bin_gatherer);
  text += kind == Reduction::Kind::sum    ? parts::sum
          : kind == Reduction::Kind::peak ? parts::peak
                                          : parts::highest;
  return fmt::format("{}constexpr int STATE = {}, MOST_SLOTS = {};{}", text, reduction.sums(),
                     most_slots(reduction), parts::state_gatherer);
}

Index gatherer_shared_bytes(const Reduction& reduction, Index near_totals, Index threads) {
  return aligned(reduction.kind == Reduction::Kind::bins
                     ? near_bins(reduction, near_totals) * (16 * reduction.columns() + 4)
                     : std::min(threads, most_slots(reduction)) * reduction.sums() * 8);
}

}  // namespace bigfft::detail::expr
