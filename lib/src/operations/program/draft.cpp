#include "operations/program/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <bigfft/errors.hpp>

namespace bigfft::detail {

using expr::Expr;

int Draft::add(Entry entry) {
  if (entries_.size() == max_entries) {
    throw InvalidArgument(fmt::format(
        "this is past the limit of {} steps (arrays, transforms and reductions); a loop counts only once",
        max_entries));
  }
  entries_.push_back(std::move(entry));
  return static_cast<int>(entries_.size()) - 1;
}

int Draft::add_once(Entry entry) {
  const std::vector<int> arrays = expr::arrays_in(entry.values);
  const expr::Formula formula(entry.values, arrays);
  terms_ += formula.terms().size() + entry.reduction.reduction.edges.terms().size();
  if (formula.terms().size() > max_terms || terms_ > max_total_terms) {
    throw InvalidArgument(
        fmt::format("this is past the limit of {} operations on real numbers for one array, or {} for all",
                    max_terms, max_total_terms));
  }
  const std::string key =
      fmt::format("{} {} of {}: {} {}", static_cast<int>(entry.kind), fmt::join(entry.array.shape, "x"),
                  fmt::join(arrays, ","), formula.text(), entry.reduction.reduction.text());
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  return known_[key] = add(std::move(entry));
}

Array Draft::array_for(const Expr& value, Domain domain) const {
  return {grid_.shape_of(domain), value.is_complex() ? complex_of(grid_.type()) : real_of(grid_.type())};
}

std::vector<Expr> Draft::using_stored(const std::vector<Expr>& values) const {
  return expr::replaced(values, [&](const expr::Node& node) {
    const auto found = stored_.find(&node);
    return found != stored_.end() ? found->second.second : nullptr;
  });
}

Expr Draft::input(const ProgramPort& port, const Shape& shape, bool is_complex) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.kind == Entry::input && entry.port.name == port.name && entry.port.layer == port.layer;
  });
  if (found != entries_.end()) return value_of(static_cast<int>(found - entries_.begin()));
  return value_of(
      add({Entry::input, {shape, is_complex ? complex_of(grid_.type()) : real_of(grid_.type())}, {}, port}));
}

Expr Draft::stored(const Expr& value, Domain domain) {
  const Array array = array_for(value, domain);
  const std::vector<Expr> values = using_stored({value});
  const std::vector<int> read = expr::arrays_in(values);
  if (read.size() == 1 && entries_[read[0]].array.shape == array.shape) {
    const auto is_part = [](const expr::NodePtr& part, expr::Op op) { return part && part->op == op; };
    if (entries_[read[0]].array.type == array.type && is_part(values[0].real_part(), expr::Op::input_real) &&
        (!value.is_complex() || is_part(values[0].imaginary_part(), expr::Op::input_imaginary)))
      return values[0];
  }
  Expr result = value_of(add_once({Entry::formula, array, values}));
  for (const auto part : {&Expr::real_part, &Expr::imaginary_part}) {
    const expr::NodePtr& node = (value.*part)();
    if (read.size() > 1 && node && !node->adapts && node->depth > 0)
      stored_.try_emplace(node.get(), node, (result.*part)());
  }
  return result;
}

Expr Draft::transformed(const Expr& value, Direction direction) {
  const bool forward = direction == Direction::forward;
  const bool has_dft = std::ranges::any_of(grid_.forward(), &Transform::is_dft);
  // Cosine and sine transforms keep the type of their values.
  const auto typed = [&](bool is_field) {
    if (!has_dft) return value;
    return is_field && !is_complex(grid_.type()) ? real(value) : value + std::complex<double>();
  };
  return value_of(add_once({forward ? Entry::forward : Entry::inverse,
                            array_for(typed(!forward), forward ? Domain::spectrum : Domain::field),
                            {stored(typed(forward), forward ? Domain::field : Domain::spectrum)}}));
}

Index Draft::reduce(const char* name, expr::Reduction::Kind kind, const std::vector<Expr>& values,
                    Domain domain, const std::vector<Expr>& edges) {
  const expr::Reduction reduction{kind, expr::Formula(std::vector<Expr>(values.size())),
                                  std::max<Index>(1, std::ssize(edges) - 1), expr::Formula(edges)};
  Shape shape = grid_.shape_of(domain);
  const bool is_extreme = kind == expr::Reduction::Kind::highest;
  // An extreme of coordinates alone need not be sought along the axes where they repeat.
  if (is_extreme && expr::arrays_in(values).empty()) {
    const expr::Formula formula(values);
    const AxisSet varies = formula.terms()[formula.results()[0].real].axes;
    for (int axis = 0; axis < std::ssize(shape); ++axis) shape[axis] = has(varies, axis) ? shape[axis] : 1;
  }
  // An extreme must equal one of the elements as they are rounded.
  const std::vector<Expr> read = using_stored(values);
  const int entry = add_once({.kind = Entry::reduce,
                              .array = {shape, real_of(grid_.type())},
                              .values = is_extreme ? read : expr::widened_by_indices(read),
                              .port = {.is_spectrum = domain == Domain::spectrum},
                              .reduction = {name, reduction, numbers_}});
  const Index first = entries_[entry].reduction.first;
  if (first == numbers_) numbers_ += reduction.sums();
  return first;
}

void Draft::output(const ProgramPort& port, const Expr& value) {
  if (outputs_.size() == max_entries)
    throw InvalidArgument(fmt::format("this is past the limit of {} outputs", max_entries));
  outputs_.emplace_back(
      port, stored(value, port.is_spectrum ? Domain::spectrum : Domain::field).real_part()->which);
}

Expr Draft::carried_number(const Expr& start) {
  DraftLoop& loop = loops_.back();
  loop.start.push_back(start);
  loop.next.emplace_back();
  return expr::number(loop.numbers.emplace_back(add_numbers(1)));
}

Expr Draft::carried(const Expr& start, Domain domain) {
  if (domain != Domain::number)
    return value_of(add({Entry::carry, array_for(start, domain), using_stored({start})}));
  const Expr first = carried_number(real(start));
  return start.is_complex() ? complex(first, carried_number(imag(start))) : first;
}

void Draft::begin_loop() { add({Entry::loop_start}); }

bool Draft::reads_carried(const Expr& value) const {
  bool reads = false;
  expr::for_each_node({&value, 1}, [&](const expr::Node& node) {
    if (node.op == expr::Op::number) reads |= std::ranges::binary_search(loops_.back().numbers, node.which);
    if (expr::reads_input(node.op)) reads |= entries_[node.which].kind == Entry::carry;
  });
  return reads;
}

void Draft::hand_on(const Expr& current, const Expr& next, Domain domain) {
  if (domain != Domain::number) {
    const Expr array = stored(current.is_complex() ? next + std::complex<double>() : next, domain);
    entries_[current.real_part()->which].next = {array};
    return;
  }
  DraftLoop& loop = loops_.back();
  const auto place =
      std::ranges::lower_bound(loop.numbers, current.real_part()->which) - loop.numbers.begin();
  loop.next[place] = real(next);
  if (current.is_complex()) loop.next[place + 1] = imag(next);
}

Expr Draft::outlasting(const Expr& value, Domain domain) {
  if (domain == Domain::number) {
    Expr kept = carried(value.is_complex() ? Expr(std::complex<double>()) : Expr(), domain);
    hand_on(kept, value, domain);
    return kept;
  }
  const Expr array = stored(value, domain);
  // A carried array itself will hold its next values.
  return reads_carried(array) ? value_of(add({Entry::formula, array_for(array, domain), {array}})) : array;
}

void Draft::end_loop(Index rounds, const Expr& count, const Expr& stop) {
  add({Entry::loop_end});
  loops_.back().loop.rounds = rounds;
  loops_.back().tests = {count, stop};
  loops_.emplace_back();
  // The loop's numbers have moved on, so a formula that reads like an earlier one may differ from it.
  known_.clear();
}

}  // namespace bigfft::detail
