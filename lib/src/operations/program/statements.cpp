#include "operations/program/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bigfft::detail {
namespace {

using expr::Expr;
using expr::Item;
using expr::Statement;

std::set<std::string> names_changed_by(const Statement& loop) {
  std::set<std::string> names{loop.target};
  for (const Statement& statement : loop.body) {
    if (statement.kind == Statement::assignment) names.insert(statement.target);
  }
  return names;
}

/// Those that a round reads, or may leave by a `break`, before it assigns them.
std::set<std::string> names_carried_by(const Statement& loop) {
  std::set<std::string> waiting = names_changed_by(loop);
  std::set<std::string> carried;
  waiting.erase(loop.target);
  for (const Statement& statement : loop.body) {
    for (const Item& item : statement.expression) {
      if (item.kind == Item::name && waiting.contains(item.text)) carried.insert(item.text);
    }
    if (statement.kind == Statement::conditional_break) carried.merge(waiting);
    waiting.erase(statement.target);
  }
  return carried;
}

/// Whether an index depends on the loop's counter, as in `k[i]`.
bool indexes_by_counter(const Statement& loop) {
  std::set<std::string> counting{loop.target};
  for (const Statement& statement : loop.body) {
    std::vector<bool> stack;
    for (const Item& item : statement.expression) {
      if (item.kind == Item::subscript && stack.back()) return true;
      const bool counts = item.kind == Item::name
                              ? counting.contains(item.text)
                              : std::count(stack.end() - item.operands, stack.end(), true) > 0;
      stack.resize(stack.size() - item.operands);
      stack.push_back(counts);
    }
    if (stack.back()) counting.insert(statement.target);
  }
  return false;
}

/// `value` as one of a kind that can hold `other` too, if there is such a kind.
std::optional<ProgramValue> holding_both(ProgramValue value, const ProgramValue& other) {
  const auto is_number = [](const ProgramValue& each) {
    return each.form == ProgramValue::single && each.domain == Domain::number;
  };
  if (is_number(value) && (other.form == ProgramValue::single || other.form == ProgramValue::list)) {
    value.form = other.form;
    value.domain = other.domain;
    value.parts.resize(other.parts.size(), Expr(value.parts[0]));
    for (const Spans& spans : other.spans) value.spans.emplace_back(spans.size());
  }
  const bool spreads =
      is_number(other) && (value.form == ProgramValue::single || value.form == ProgramValue::list);
  if (!spreads &&
      (value.form != other.form || value.domain != other.domain || value.parts.size() != other.parts.size()))
    return std::nullopt;
  const bool is_complex = value.is_complex() || other.is_complex();
  for (Expr& part : value.parts) part = is_complex ? part + std::complex<double>() : part;
  value.is_condition &= other.is_condition;
  return value;
}

bool is_same_kind(const ProgramValue& a, const ProgramValue& b) {
  return a.form == b.form && a.domain == b.domain && a.is_complex() == b.is_complex() &&
         a.is_condition == b.is_condition;
}

bool has_same_spans(const ProgramValue& a, const ProgramValue& b) {
  return std::ranges::equal(a.spans, b.spans, [](const Spans& own, const Spans& other) {
    return std::ranges::equal(own, other, [](const Expr& x, const Expr& y) {
      return x.constant() ? x.constant() == y.constant() : x.real_part() == y.real_part();
    });
  });
}

}  // namespace

StatementRunner::StatementRunner(std::string_view text, const ProgramGrid& grid, Draft& draft,
                                 ProgramFunctions& functions, Names names, CarriedKinds& kinds)
    : text_(text),
      grid_(grid),
      draft_(draft),
      functions_(functions),
      names_(std::move(names)),
      kinds_(kinds) {}

const ProgramValue& StatementRunner::value_of(const std::string& name, std::size_t offset) const {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  expr::refuse_at(
      text_, offset,
      fmt::format(
          "'{:.40}' {}", name,
          left_open_.contains(name)
              ? "has no value if its loop breaks off at once; assign it one of the same kind before the loop"
          : ProgramFunctions::is_function(name)
              ? "is a function, and needs its brackets"
              : "is not an input, a number that was set, or a name that was assigned above"));
}

ProgramValue StatementRunner::evaluate(const std::vector<Item>& expression) {
  std::vector<Value> stack;
  for (const Item& item : expression) {
    const std::vector<Value> operands(std::make_move_iterator(stack.end() - item.operands),
                                      std::make_move_iterator(stack.end()));
    stack.resize(stack.size() - item.operands);
    const Value* named = item.kind == Item::name ? &value_of(item.text, item.offset) : nullptr;
    stack.push_back(at(item.offset, [&]() -> Value {
      if (named != nullptr) {
        functions_.count_operations(std::ssize(named->parts) / 8);
        return *named;
      }
      if (item.kind == Item::number) return {.parts = {item.value}};
      if (item.kind == Item::imaginary) return {.parts = {std::complex(0.0, item.value)}};
      if (item.kind == Item::sign) return functions_.sign(item.text, operands);
      if (item.kind == Item::call) return functions_.call(item.text, operands);
      return item.kind == Item::list ? functions_.listed(operands)
                                     : functions_.subscript(operands[0], operands[1]);
    }));
  }
  return stack.back();
}

void StatementRunner::assign(const Statement& assignment) {
  Value value = evaluate(assignment.expression);
  names_[assignment.target] = at(assignment.offset, [&] { return functions_.spelled_out(std::move(value)); });
  auto found = std::ranges::find(assigned_, assignment.target, &std::pair<std::string, std::size_t>::first);
  if (found != assigned_.end()) {
    found->second = assignment.offset;
    return;
  }
  constexpr std::size_t max_names = 1024;
  if (assigned_.size() == max_names)
    expr::refuse_at(text_, assignment.offset, fmt::format("this is past the limit of {} names", max_names));
  assigned_.emplace_back(assignment.target, assignment.offset);
}

void StatementRunner::run(const std::vector<Statement>& statements) {
  for (const Statement& statement : statements) {
    if (statement.kind != Statement::loop) {
      assign(statement);
    } else {
      indexes_by_counter(statement) ? write_out(statement) : run_loop(statement);
    }
  }
}

void StatementRunner::write_out(const Statement& loop) {
  const Value count = evaluate(loop.expression);
  const Index rounds =
      at(loop.offset, [&] { return functions_.whole_number(count, "the number of rounds"); });
  for (Index round = 0; round < rounds; ++round) {
    names_[loop.target] = {.parts = {static_cast<double>(round)}};
    for (const Statement& statement : loop.body) {
      if (statement.kind != Statement::assignment)
        expr::refuse_at(text_, statement.offset, "a loop whose counter is an index cannot break off");
      at(statement.offset, [&] { functions_.count_operations(std::ssize(statement.expression)); });
      assign(statement);
    }
  }
}

void StatementRunner::keep_names(const Statement& loop) {
  for (const Statement& statement : loop.body) {
    if (!names_.contains(statement.target)) continue;
    assign({Statement::assignment, statement.offset, statement.target, {{Item::name, statement.target}}});
  }
}

bool StatementRunner::spans_vary(const Statement& loop, const std::string& name) const {
  const auto kind = kinds_.find({loop.offset, name});
  return kind != kinds_.end() && kind->second.spans_vary;
}

StatementRunner::Names StatementRunner::carry_names(const Statement& loop) {
  Names carried;
  for (const std::string& name : names_carried_by(loop)) {
    if (!names_.contains(name) || names_[name].form == Value::coordinates) continue;
    Value value = functions_.spelled_out(names_[name]);
    const auto kind = kinds_.find({loop.offset, name});
    value = holding_both(value, kind != kinds_.end() ? kind->second.widest : value).value_or(value);
    functions_.count_operations(std::ssize(value.parts));
    for (Expr& part : value.parts) part = draft_.carried(part, value.domain);
    for (Spans& spans : value.spans) {
      for (Expr& span : spans) {
        if (spans_vary(loop, name)) span = draft_.carried(span, Domain::number);
      }
    }
    carried[name] = names_[name] = value;
  }
  return carried;
}

// Every round runs to its end, and then takes back what it did after a `break`.
void StatementRunner::take_exits(const std::vector<Exit>& exits, const std::set<std::string>& changed) {
  for (auto exit = exits.rbegin(); exit != exits.rend(); ++exit) {
    for (const std::string& name : changed) {
      const auto early = exit->names.find(name);
      const auto late = names_.find(name);
      if (late == names_.end()) continue;
      std::optional<Value> there;
      if (early != exit->names.end()) there = holding_both(early->second, late->second);
      if (!there) {
        names_.erase(late);
        left_open_.insert(name);
        continue;
      }
      functions_.count_operations(std::ssize(there->parts));
      late->second = holding_both(late->second, *there).value();
      for (std::size_t i = 0; i < there->parts.size(); ++i)
        late->second.parts[i] = where(exit->condition.parts[0], there->parts[i], late->second.parts[i]);
      for (std::size_t i = 0; i < there->spans.size(); ++i)
        late->second.spans[i] = spans_where(exit->condition.parts[0], there->spans[i], late->second.spans[i]);
    }
  }
}

void StatementRunner::hand_on(const Statement& loop, const Names& carried) {
  bool has_grown = false;
  for (const auto& [name, current] : carried) {
    const auto last = names_.find(name);
    const std::optional<Value> both =
        last != names_.end() ? holding_both(current, functions_.spelled_out(last->second)) : std::nullopt;
    if (!both) {
      throw InvalidArgument(
          fmt::format("'{:.40}' is another kind of value after a round than before it; a field cannot become "
                      "a spectrum, nor a list change its length",
                      name));
    }
    const Value next = holding_both(functions_.spelled_out(last->second), *both).value();
    const bool varied = spans_vary(loop, name);
    const bool varies = varied || !has_same_spans(*both, next);
    if (is_same_kind(*both, current) && varies == varied) continue;
    kinds_[{loop.offset, name}] = {*both, varies};
    has_grown = true;
  }
  if (has_grown) throw NeedsWiderStart();
  for (const auto& [name, current] : carried) {
    const Value next = holding_both(functions_.spelled_out(names_[name]), current).value();
    for (std::size_t i = 0; i < next.parts.size(); ++i)
      draft_.hand_on(current.parts[i], next.parts[i], next.domain);
    for (std::size_t i = 0; i < next.spans.size() && spans_vary(loop, name); ++i) {
      for (std::size_t axis = 0; axis < next.spans[i].size(); ++axis)
        draft_.hand_on(current.spans[i][axis], next.spans[i][axis], Domain::number);
    }
  }
}

void StatementRunner::run_loop(const Statement& loop) {
  const Value count = evaluate(loop.expression);
  Index rounds = 0;
  Names carried;
  Expr counter;
  at(loop.offset, [&] {
    rounds = functions_.whole_number(count, "the number of rounds", true);
    if (rounds <= 0) return void(functions_.whole_number(count, "the number of rounds"));
    check_rounds(static_cast<double>(rounds), grid_.shape_of(Domain::field));
    carried = carry_names(loop);
    counter = draft_.carried(0, Domain::number);
    draft_.hand_on(counter, counter + 1, Domain::number);
    draft_.begin_loop();
  });
  if (rounds <= 0) return keep_names(loop);

  names_[loop.target] = {.parts = {counter}};
  const std::set<std::string> changed = names_changed_by(loop);
  std::vector<Exit> exits;
  Expr stop;
  for (const Statement& statement : loop.body) {
    if (statement.kind == Statement::assignment) {
      assign(statement);
      continue;
    }
    Exit& exit = exits.emplace_back(Exit{evaluate(statement.expression), {}});
    constexpr std::size_t max_breaks = 16;
    if (exits.size() > max_breaks)
      expr::refuse_at(text_, statement.offset,
                      fmt::format("this is past the limit of {} breaks in a loop", max_breaks));
    if (exit.condition.form != Value::single || exit.condition.domain != Domain::number)
      expr::refuse_at(text_, statement.offset,
                      "'if' takes one number, as in 'if max(abs(change)) < 1e-6: break'");
    stop = stop | ~equal(exit.condition.parts[0], 0);
    for (const std::string& name : changed) {
      if (names_.contains(name)) exit.names[name] = names_[name];
    }
  }

  at(loop.offset, [&] {
    take_exits(exits, changed);
    hand_on(loop, carried);
    std::vector<std::pair<Expr*, Domain>> passing;
    for (const std::string& name : changed) {
      const auto found = names_.find(name);
      for (std::size_t i = 0; found != names_.end() && i < found->second.parts.size(); ++i) {
        Expr& part = found->second.parts[i];
        if (carried.contains(name) || draft_.reads_carried(part))
          passing.emplace_back(&part, found->second.domain);
        if (found->second.spans.empty()) continue;
        for (Expr& span : found->second.spans[i]) {
          if (draft_.reads_carried(span)) passing.emplace_back(&span, Domain::number);
        }
      }
    }
    for (const auto& [part, domain] : passing) *part = draft_.outlasting(*part, domain);
    draft_.end_loop(rounds, count.parts[0], stop);
  });
}

}  // namespace bigfft::detail
