#include "engines/cuda/lines/line_formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "expr/cuda/kernel_terms.hpp"

namespace bigfft::detail::lines {
namespace {

using Term = expr::Formula::Term;

/// The terms of a kind that results or other kinds of term use.
template <class IsOfKind>
std::vector<bool> used_outside(const expr::Formula& formula, const IsOfKind& is_of_kind) {
  const std::vector<Term>& terms = formula.terms();
  std::vector<bool> is_used(terms.size());
  const auto use = [&](int at) {
    if (at >= 0 && is_of_kind(terms[at])) is_used[at] = true;
  };
  for (const Term& term : terms) {
    if (!is_of_kind(term)) std::ranges::for_each(term.operands, use);
  }
  for (const auto [real, imaginary] : formula.results()) {
    use(real);
    use(imaginary);
  }
  return is_used;
}

}  // namespace

LineFormula::LineFormula(const LineWork& work, int step, const std::vector<int>& other_axes, Index table_room,
                         Shared& shared)
    : formula_(*formula_of(work.steps[step])), has_bins_(sums_in_bins(work.steps[step])) {
  if (work.steps[step].as<Reduce>() != nullptr) reduction_ = shared.reductions++;
  const Index length = work.views[domain_of(work.steps[step])].box.extent(work.axis);
  const auto is_of_axis = [&](const Term& term) {
    return !term.reads_arrays && term.axes == only(work.axis);
  };
  const std::vector<bool> is_argument =
      used_outside(formula_, [](const Term& term) { return term.is_uniform(); });
  const std::vector<bool> is_table = used_outside(formula_, is_of_axis);
  const Index tables = std::ranges::count(is_table, true);
  has_tables_ = tables > 0 && shared.table_bytes + tables * length * 8 <= table_room;

  std::string uniform;
  std::string fill;
  for (int at = 0; at < std::ssize(formula_.terms()); ++at) {
    const Term& term = formula_.terms()[at];
    if (term.is_uniform() && !is_argument[at]) continue;
    const auto defined_as = [&](const std::string& value) {
      return fmt::format("  const {} t{} = {};\n", expr::cuda_type(term), at, value);
    };
    std::string text;
    if (term.is_uniform() || term.op == expr::Op::index) {
      std::string value = fmt::format("p.numbers[{}]", shared.numbers.size());
      shared.numbers.push_back({step, at});
      const auto loop = std::ranges::find(other_axes, term.which) - other_axes.begin();
      if (!term.is_uniform() && term.which == work.axis) {
        value += " + i";
      } else if (!term.is_uniform()) {
        value += fmt::format(" + at[{}] * p.numbers[{}]", loop, shared.numbers.size());
        shared.numbers.push_back({step, at, true});
      }
      text = defined_as(value);
    } else if (term.op == expr::Op::divide) {
      text = defined_as(fmt::format("quotient(t{}, t{})", term.operands[0], term.operands[1]));
    } else {
      text = expr::reads_input(term.op)
                 ? defined_as(fmt::format("x{}.{}", term.which,
                                          term.op == expr::Op::input_real ? "real" : "imaginary"))
                 : expr::term_source(formula_, at);
    }
    if (!has_tables_ || !is_of_axis(term)) {
      (term.is_uniform()                                ? uniform
       : term.reads_arrays || has(term.axes, work.axis) ? for_element_
                                                        : for_line_) += text;
      continue;
    }
    fill += text;
    if (!is_table[at]) continue;
    const std::string entry =
        fmt::format("(({}*)((char*)shared + TABLES_AT + {}))[i]", expr::cuda_type(term), shared.table_bytes);
    shared.table_bytes += length * 8;
    fill += fmt::format("  {} = t{};\n", entry, at);
    for_element_ += defined_as(entry);
  }
  for_line_ = uniform + for_line_;
  if (has_tables_)
    shared.fill_tables +=
        fmt::format("#pragma unroll 1\nfor (int i = threadIdx.x; i < {}; i += THREADS) {{\n{}{}}}\n", length,
                    uniform, fill);
}

std::vector<std::vector<Value>> LineFormula::evaluate(ThreadCode& code, const std::vector<Input>& inputs,
                                                      const std::vector<Places>& wanted) const {
  const std::vector<Places> only_first(wanted.size(), Places(wanted[0].size(), 0));
  std::vector<std::vector<Value>> values(inputs.size());
  std::vector<bool> is_read(inputs.size());
  for (const Term& term : formula_.terms()) {
    if (expr::reads_input(term.op)) is_read[term.which] = true;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_read[i]) values[i] = inputs[i].source(inputs[i].is_broadcast ? only_first : wanted);
  }
  if (has_tables_) code.await_tables();

  std::vector<std::vector<Value>> results(reduction_ < 0 ? formula_.results().size() : 0);
  const std::string gatherer = fmt::format("gatherer{}", reduction_);
  std::string body = has_bins_ ? fmt::format("sums{}::Run run{{{}}};\n", reduction_, gatherer) : "";
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    const Places& places = wanted[slot];
    const std::string condition = code.condition_text(places);
    body += fmt::format("{{\n  const int i = {} ? {} : 0;\n", condition, code.index_text(places));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_read[i])
        body += fmt::format("  const Complex x{} = {};\n", i, ThreadCode::text_of(values[i][slot]));
    }
    body += for_element_;
    std::vector<int> gathered;
    for (std::size_t i = 0; i < formula_.results().size(); ++i) {
      const auto assigned = [&](int term) {
        if (term < 0) return Number();
        const Number number = code.declare();
        body += fmt::format("  v{} = t{};\n", number.variable, term);
        return number;
      };
      const auto [real, imaginary] = formula_.results()[i];
      if (reduction_ >= 0) {
        gathered.push_back(real);
      } else {
        results[i].push_back({assigned(real), assigned(imaginary)});
      }
    }
    if (reduction_ >= 0) {
      body += fmt::format(
          "  const double results[] = {{t{}}};\n  if (active && {}) {}.add(p.sums[{}], results);\n",
          fmt::join(gathered, ", t"), condition, has_bins_ ? "run" : gatherer, reduction_);
    }
    body += "}\n";
  }
  if (has_bins_) body += fmt::format("run.finish(p.sums[{}]);\n", reduction_);
  code.write("{\n" + for_line_ + body + "}");
  return results;
}

}  // namespace bigfft::detail::lines
