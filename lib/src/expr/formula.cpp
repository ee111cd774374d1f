#include "expr/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "expr/block_loops.hpp"

namespace bigfft::detail::expr {

Formula::Formula(const std::vector<Expr>& values, const std::vector<int>& arrays) {
  Data data;
  std::map<std::tuple<Op, bool, std::array<int, 3>, std::uint64_t, Index>, int> known;
  const auto place_of = [&](const Term& term) {
    const auto [at, is_new] = known.try_emplace(
        {term.op, term.is_double, term.operands, std::bit_cast<std::uint64_t>(term.value), term.which},
        static_cast<int>(data.terms.size()));
    if (is_new) data.terms.push_back(term);
    if (is_new && term.op == Op::number) data.numbers.push_back(term.which);
    return at->second;
  };
  std::unordered_map<const Node*, int> places;
  for_each_node(values, [&](const Node& node) {
    Term term{.op = node.op, .is_double = node.is_double, .value = node.value, .which = node.which};
    term.reads_arrays = reads_input(node.op);
    if (term.reads_arrays) term.which = std::ranges::find(arrays, node.which) - arrays.begin();
    if (node.op == Op::index) term.axes = only(static_cast<int>(node.which));
    for (int i = 0; i < operand_count(node.op); ++i) {
      const Term& operand = data.terms[term.operands[i] = places.at(node.operands[i].get())];
      term.axes |= operand.axes;
      term.reads_arrays |= operand.reads_arrays;
    }
    places[&node] = place_of(term);
  });
  const auto part = [&](const NodePtr& node) { return node ? places.at(node.get()) : place_of({}); };
  for (const Expr& value : values)
    data.results.push_back({part(value.real_part()), value.is_complex() ? part(value.imaginary_part()) : -1});
  data_ = std::make_shared<Data>(std::move(data));
}

std::vector<double> Formula::uniform_values(std::span<const double> numbers) const {
  std::vector<double> values(terms().size());
  for (std::size_t at = 0; at < values.size(); ++at) {
    const Term& term = terms()[at];
    if (!term.is_uniform()) continue;
    std::array<double, 3> operands{};
    for (int i = 0; i < operand_count(term.op); ++i) operands[i] = values[term.operands[i]];
    double value = term.op == Op::convert ? operands[0] : term.value;
    if (term.op == Op::number && term.which < std::ssize(numbers)) value = numbers[term.which];
    if (term.op > Op::convert) value = apply_to_numbers(term.op, operands);
    values[at] = term.is_double ? value : static_cast<float>(value);
  }
  return values;
}

std::vector<double> Formula::evaluate(std::span<const double> numbers) const {
  const std::vector<double> values = uniform_values(numbers);
  std::vector<double> list;
  list.reserve(results().size());
  for (const Result& result : results()) list.push_back(values[result.real]);
  return list;
}

Formula Formula::with_axes(const std::vector<int>& new_axes) const {
  Data data = *data_;
  for (Term& term : data.terms) {
    if (term.op == Op::index) term.which = new_axes[term.which];
    AxisSet axes = 0;
    for (const int axis : listed(term.axes)) axes |= only(new_axes[axis]);
    term.axes = axes;
  }
  Formula result;
  result.data_ = std::make_shared<Data>(std::move(data));
  return result;
}

std::string Formula::text() const {
  const auto name = [&](int at) {
    const Term& term = terms()[at];
    if (term.op == Op::constant) return fmt::format("{}", term.value);
    return operand_count(term.op) == 0 ? fmt::format("{}[{}]", name_of(term.op), term.which)
                                       : fmt::format("t{}", at);
  };
  std::string text;
  for (int at = 0; at < std::ssize(terms()); ++at) {
    const Term& term = terms()[at];
    if (operand_count(term.op) == 0) continue;
    text += fmt::format("t{} = {}{}(", at, name_of(term.op), term.is_double ? "" : "32");
    for (int i = 0; i < operand_count(term.op); ++i)
      text += name(term.operands[i]) + (i + 1 < operand_count(term.op) ? ", " : "); ");
  }
  text += "gives";
  for (const auto [real, imaginary] : results())
    text += imaginary < 0 ? " " + name(real) : fmt::format(" ({}, {})", name(real), name(imaginary));
  return text;
}

}  // namespace bigfft::detail::expr
