#include "operations/program/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

using expr::Expr;
using Gathering = expr::Reduction::Kind;

const std::map<std::string, Expr (*)(const Expr&)>& functions_of_one() {
  static const std::map<std::string, Expr (*)(const Expr&)> functions{
      {"abs", expr::abs},   {"sqrt", expr::sqrt}, {"exp", expr::exp},   {"log", expr::log},
      {"sin", expr::sin},   {"cos", expr::cos},   {"tanh", expr::tanh}, {"real", expr::real},
      {"imag", expr::imag}, {"conj", expr::conj}};
  return functions;
}

/// 0 if there is no such function.
std::size_t operands_wanted(const std::string& name) {
  static const std::map<std::string, std::size_t> others{
      {"where", 3},  {"minimum", 2},  {"maximum", 2},   {"fft", 1},  {"ifft", 1},
      {"noise", 1},  {"sum", 1},      {"mean", 1},      {"min", 1},  {"max", 1},
      {"shells", 2}, {"linspace", 3}, {"geomspace", 3}, {"stack", 1}};
  return others.contains(name) ? others.at(name) : functions_of_one().count(name);
}

void require(bool holds, const std::string& complaint) {
  if (!holds) throw InvalidArgument(complaint);
}

void require_real(const std::vector<ProgramValue>& operands, const std::string& user) {
  require(std::ranges::none_of(operands, &ProgramValue::is_complex),
          fmt::format("{} takes real values, and this one is complex; use abs() or real()", user));
}

void require_operand(const ProgramValue& value) {
  require(value.form != ProgramValue::coordinates, value.domain == Domain::field
                                                       ? "x needs an axis, as in x[0]"
                                                       : "k needs an axis, as in k[0], or abs(k)");
  require(value.form != ProgramValue::stack, "a stack takes no arithmetic; work on its layers, as in u[0]");
  require(value.form != ProgramValue::brackets,
          "a list in brackets can only be indexed, or given to stack() or shells(), or to a sum or an "
          "extreme if it holds numbers");
}

bool is_real_number(const ProgramValue& value) {
  return value.form == ProgramValue::single && value.domain == Domain::number && !value.is_complex();
}

Domain common_domain(const std::vector<ProgramValue>& values) {
  Domain domain = Domain::number;
  for (const ProgramValue& value : values) {
    require(domain == Domain::number || value.domain == Domain::number || value.domain == domain,
            "a field and a spectrum do not mix; transform one with fft() or ifft() (k goes with spectra, x "
            "with fields)");
    domain = std::max(domain, value.domain);
  }
  return domain;
}

/// Those of the result, if these arrays or numbers meet.
std::vector<Spans> broadcast(const std::vector<ProgramValue>& values) {
  std::vector<Spans> all;
  for (const ProgramValue& value : values) {
    if (all.empty()) all = value.spans;
    for (std::size_t axis = 0; !value.spans.empty() && axis < all[0].size(); ++axis) {
      const Expr& own = value.spans[0][axis];
      Expr& any = all[0][axis];
      if (own.constant() != 0 && own.real_part() != any.real_part())
        any = own.constant() == 1 ? own : where(any, any, own);
    }
  }
  return all;
}

/// In halves, so that a long list makes no long chain.
Expr combined(std::span<const Expr> parts, Expr (*combine)(const Expr&, const Expr&)) {
  const std::size_t half = parts.size() / 2;
  return half == 0 ? parts[0]
                   : combine(combined(parts.first(half), combine), combined(parts.subspan(half), combine));
}

bool is_known(const expr::Formula& formula, std::span<const double> arguments) {
  return std::ranges::all_of(formula.numbers(), [&](Index number) { return number < std::ssize(arguments); });
}

}  // namespace

void check_edges(const expr::Formula& edges, std::span<const double> arguments) {
  if (!is_known(edges, arguments)) return;
  const std::vector<double> values = edges.evaluate(arguments);
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(values[i - 1] < values[i]))
      throw InvalidArgument(
          fmt::format("the edges of shells must rise, but {} follows {}", values[i], values[i - 1]));
  }
}

void check_rounds(double rounds, const Shape& shape) {
  const Index most = std::min(Loop::max_rounds, max_elements / product(shape));
  require(rounds >= 1 && rounds <= static_cast<double>(most) && rounds == std::floor(rounds),
          fmt::format("this loop can have 1 to {} rounds, not {}", most, rounds));
}

Spans spans_where(const Expr& condition, Spans chosen, const Spans& otherwise) {
  for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
    if (!chosen[axis].constant() || chosen[axis].constant() != otherwise[axis].constant())
      chosen[axis] = where(condition, chosen[axis], otherwise[axis]);
  }
  return chosen;
}

bool ProgramValue::is_complex() const { return std::ranges::any_of(parts, &Expr::is_complex); }

bool ProgramFunctions::is_function(const std::string& name) { return operands_wanted(name) > 0; }

void ProgramFunctions::count_operations(Index count) {
  if ((operations_ += count) > max_operations)
    throw InvalidArgument(fmt::format("this is past the limit of {} operations", max_operations));
}

void ProgramFunctions::require_shape() const {
  require(!grid_.shape_of(Domain::field).empty(),
          "the program has no input array, so it needs the shape of its fields");
}

ProgramValue ProgramFunctions::array(Domain domain, const Expr& value, AxisSet spanned) const {
  require_shape();
  Spans spans;
  for (int axis = 0; axis < std::ssize(grid_.shape_of(Domain::field)); ++axis)
    spans.emplace_back(has(spanned, axis) ? 1 : 0);
  return {.domain = domain, .parts = {value}, .spans = {spans}};
}

AxisSet ProgramFunctions::transformed_axes() const {
  AxisSet axes = 0;
  for (const int axis : grid_.axes()) axes |= only(axis);
  return axes;
}

ProgramValue ProgramFunctions::read(const ProgramInput& input, std::optional<Index> layer) {
  const Shape shape(input.shape.begin() + (layer ? 1 : 0), input.shape.end());
  const Domain domain = input.is_spectrum ? Domain::spectrum : Domain::field;
  Value value = array(domain, draft_.input({input.name, layer, layer ? input.shape[0] : 0, input.is_spectrum},
                                           shape, is_complex(input.type)));
  const Shape whole = grid_.shape_of(domain);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != whole[axis]) value.spans[0][axis] = 0;
  }
  return value;
}

ProgramValue ProgramFunctions::spelled_out(Value value) {
  for (Index layer = 0; value.input != nullptr && layer < value.input->shape[0]; ++layer) {
    const Value part = read(*value.input, layer);
    value.parts.push_back(part.parts[0]);
    value.spans.push_back(part.spans[0]);
  }
  value.input = nullptr;
  return value;
}

ProgramValue ProgramFunctions::elementwise(const std::vector<Value>& operands,
                                           const std::function<Expr(const Parts&)>& function) {
  std::ranges::for_each(operands, require_operand);
  Value result{.domain = common_domain(operands), .spans = broadcast(operands)};
  std::size_t count = 1;
  for (const Value& operand : operands) {
    if (operand.form != Value::list) continue;
    require(result.domain == Domain::number, "a list of numbers does not mix with an array");
    if (result.form == Value::list && count != operand.parts.size())
      throw InvalidArgument(
          fmt::format("lists of {} and {} numbers do not combine", count, operand.parts.size()));
    result.form = Value::list;
    count = operand.parts.size();
  }
  count_operations(static_cast<Index>(count) * (std::ranges::any_of(operands, &Value::is_complex) ? 8 : 1));
  for (std::size_t i = 0; i < count; ++i) {
    Parts parts;
    for (const Value& operand : operands) parts.push_back(operand.parts[operand.form == Value::list ? i : 0]);
    if (result.parts.emplace_back(function(parts)).depth() > max_chain)
      throw InvalidArgument(fmt::format(
          "this is past the limit of {} operations that each need the last; use a loop", max_chain));
  }
  return result;
}

ProgramValue ProgramFunctions::sign(const std::string& sign, const std::vector<Value>& operands) {
  const bool of_conditions = std::ranges::all_of(operands, &Value::is_condition);
  const bool is_logic = sign == "&" || sign == "|" || sign == "~";
  const bool orders = sign[0] == '<' || sign[0] == '>';
  require(!is_logic || of_conditions, sign +
                                          " takes conditions, each in its own brackets, as in (a > 0) & (b > "
                                          "0); for a mask, write (mask != 0)");
  require(!of_conditions || (sign != "+" && sign != "-"),
          "conditions combine with &, | and ~; to count with one, multiply it by 1");
  if (orders) require_real(operands, sign);
  Value result = elementwise(operands, [&](const Parts& parts) {
    const Expr& a = parts.front();
    const Expr& b = parts.back();
    if (parts.size() == 1) return sign == "-" ? -a : sign == "~" ? ~a : a;
    if (orders) return sign == "<" ? a < b : sign == ">" ? a > b : sign == "<=" ? a <= b : a >= b;
    if (sign.ends_with('=')) return sign == "==" ? equal(a, b) : ~equal(a, b);
    if (is_logic) return sign == "&" ? a & b : a | b;
    if (sign == "**") return pow(a, b);
    return sign == "+" ? a + b : sign == "-" ? a - b : sign == "*" ? a * b : a / b;
  });
  result.is_condition = is_logic || orders || sign.ends_with('=') || (sign == "*" && of_conditions);
  return result;
}

ProgramValue ProgramFunctions::call(const std::string& name, const std::vector<Value>& operands) {
  const std::size_t wanted = operands_wanted(name);
  const bool is_extreme = name == "min" || name == "max";
  require(wanted > 0, fmt::format("there is no function '{:.40}'; there are abs sqrt exp log sin cos tanh "
                                  "real imag conj where minimum maximum "
                                  "fft ifft noise sum mean min max shells linspace geomspace stack",
                                  name));
  require(operands.size() == wanted,
          fmt::format("{}() takes {} value{}, not {}{}", name, wanted, wanted > 1 ? "s" : "", operands.size(),
                      is_extreme ? "; minimum() and maximum() compare two" : ""));
  const Value& first = operands[0];
  if (name == "abs" && first.form == Value::coordinates && first.domain == Domain::spectrum) {
    require_shape();
    count_operations(32);
    return array(Domain::spectrum, grid_.wavenumber_magnitude(), transformed_axes());
  }
  if (functions_of_one().contains(name))
    return elementwise(operands, [&](const Parts& parts) { return functions_of_one().at(name)(parts[0]); });
  if (name == "where") {
    Value chosen =
        elementwise(operands, [](const Parts& parts) { return where(parts[0], parts[1], parts[2]); });
    chosen.is_condition = operands[1].is_condition && operands[2].is_condition;
    return chosen;
  }
  if (name == "minimum" || name == "maximum") {
    require_real(operands, name + "()");
    return elementwise(operands, [&](const Parts& parts) {
      return (name == "minimum" ? expr::minimum : expr::maximum)(parts[0], parts[1]);
    });
  }
  if (name == "fft" || name == "ifft")
    return transform(first, name == "fft" ? Direction::forward : Direction::inverse);
  if (name == "shells") return shells(first, operands[1]);
  if (name.ends_with("space")) return spaced(name, operands);
  if (name == "noise") {
    require(is_real_number(first), "a seed is one real number");
    count_operations(32);
    return array(Domain::field, noise(expr::offset_in(grid_.shape_of(Domain::field)), first.parts[0]));
  }
  if (name == "stack") {
    require(first.form == Value::brackets && first.domain != Domain::number,
            "stack() takes a list of arrays, as in stack([a, b])");
    Value stack = first;
    stack.form = Value::stack;
    // Its layers have one type.
    for (Expr& layer : stack.parts) layer = first.is_complex() ? layer + std::complex<double>() : layer;
    return stack;
  }
  if (is_extreme) require_real(operands, name + "()");
  return reduce(name, first);
}

ProgramValue ProgramFunctions::transform(const Value& value, Direction direction) {
  require_operand(value);
  const bool forward = direction == Direction::forward;
  const char* const wanted = forward ? "fft() takes a field" : "ifft() takes a spectrum";
  require(value.domain != Domain::number, fmt::format("{}, and this is a number", wanted));
  require(value.domain == (forward ? Domain::field : Domain::spectrum),
          fmt::format("{}, and this is a {}", wanted, forward ? "spectrum" : "field"));
  if (forward && value.is_complex() && grid_.halved_axis() >= 0) throw NeedsFullSpectra();
  Value result = array(forward ? Domain::spectrum : Domain::field,
                       draft_.transformed(value.parts[0], direction), transformed_axes());
  result.spans = broadcast({result, value});
  return result;
}

ProgramFunctions::Parts ProgramFunctions::summands(const Expr& value, Domain domain) const {
  const Expr wide = widened(value);
  if (domain == Domain::spectrum && grid_.halved_axis() >= 0) return {real(wide) * grid_.modes()};
  return value.is_complex() ? Parts{real(wide), imag(wide)} : Parts{wide};
}

ProgramValue ProgramFunctions::reduce(const std::string& name, const Value& value) {
  if (value.form != Value::brackets || value.domain != Domain::number) require_operand(value);
  const bool sums = name == "sum" || name == "mean";
  Expr result;
  auto count = static_cast<double>(value.parts.size());
  if (value.domain == Domain::number) {
    count_operations(std::ssize(value.parts));
    result = combined(value.parts, sums ? expr::operator+ : name == "min" ? expr::minimum : expr::maximum);
  } else if (!sums) {
    const double side = name == "max" ? 1 : -1;
    result = side * expr::number(draft_.reduce("search for an extreme", Gathering::highest,
                                               {side * widened(value.parts[0])}, value.domain));
  } else {
    const Shape shape = grid_.shape_of(value.domain);
    count = value.domain == Domain::spectrum ? grid_.all_modes() : static_cast<double>(product(shape));
    // As in NumPy, a value that repeats along an axis counts once in a sum.
    Expr counts = 1;
    for (int axis = 0; name == "sum" && axis < std::ssize(shape); ++axis) {
      if (shape[axis] > 1) counts = counts & where(value.spans[0][axis], 1, equal(expr::index(axis), 0));
    }
    const Parts columns = summands(where(counts, value.parts[0], 0), value.domain);
    const Index first = draft_.reduce("sum", Gathering::sum, columns, value.domain);
    result =
        columns.size() == 1 ? expr::number(first) : complex(expr::number(first), expr::number(first + 1));
  }
  return {.parts = {name == "mean" ? result / count : result}, .is_condition = !sums && value.is_condition};
}

ProgramValue ProgramFunctions::shells(const Value& value, const Value& edges) {
  require_operand(value);
  require(value.form == Value::single && value.domain != Domain::field,
          "shells() takes a spectrum, or a number for all its modes");
  require((edges.form == Value::list || edges.form == Value::brackets) && edges.domain == Domain::number &&
              !edges.is_complex() && edges.parts.size() > 1,
          "the edges of shells are a list of two or more real numbers, such as linspace(0, 3, 31)");
  check_edges(expr::Formula(edges.parts), arguments_);
  Parts results = summands(array(Domain::spectrum, value.parts[0]).parts[0], Domain::spectrum);
  const Index columns = std::ssize(results);
  results.insert(results.begin(), {grid_.wavenumber_magnitude(), grid_.modes()});
  const Index first = draft_.reduce("sum in shells", Gathering::bins, results, Domain::spectrum, edges.parts);
  count_operations(std::ssize(edges.parts));
  Value totals{Value::list};
  for (Index at = first; totals.parts.size() + 1 < edges.parts.size(); at += columns)
    totals.parts.push_back(columns == 1 ? expr::number(at) : complex(expr::number(at), expr::number(at + 1)));
  return totals;
}

ProgramValue ProgramFunctions::spaced(const std::string& name, const std::vector<Value>& operands) {
  require(is_real_number(operands[0]) && is_real_number(operands[1]),
          name + "() starts and ends at real numbers");
  const Index count = whole_number(operands[2], "the length of a list");
  require(count >= 1 && count <= max_list,
          fmt::format("a list has 1 to {} numbers, not {}", max_list, count));
  count_operations(2 * count);
  const Expr& first = operands[0].parts[0];
  const Expr& last = operands[1].parts[0];
  const bool is_linear = name == "linspace";
  require(is_linear || (first.constant() != 0 && last.constant() != 0),
          "geomspace() cannot start or end at 0");
  // The operations are NumPy's, so that a mode on a shell's edge falls on the same side.
  const Expr sign = where(first < 0, -1, 1);
  const Expr start = is_linear ? first : log10(sign * first);
  const Expr step = ((is_linear ? last : log10(sign * last)) - start) / static_cast<double>(count - 1);
  Value list{.form = Value::list, .parts = {first}};
  for (Index i = 1; i < count; ++i) {
    const Expr place = static_cast<double>(i) * step + start;
    list.parts.push_back(i + 1 == count ? last : is_linear ? place : sign * pow(10, place));
  }
  return list;
}

ProgramValue ProgramFunctions::listed(const std::vector<Value>& elements) const {
  require(!elements.empty() && std::ssize(elements) <= max_list,
          fmt::format("a list has 1 to {} values", max_list));
  Value list{.form = Value::brackets, .domain = common_domain(elements), .is_condition = true};
  for (const Value& element : elements) {
    require(element.form == Value::single, "a list holds single numbers or arrays");
    list.parts.push_back(element.parts[0]);
    if (list.domain != Domain::number)
      list.spans.push_back(broadcast({array(list.domain, 0, 0), element})[0]);
    list.is_condition &= element.is_condition;
  }
  return list;
}

ProgramValue ProgramFunctions::subscript(const Value& whole, const Value& index) {
  require(whole.form != Value::single,
          whole.domain == Domain::number
              ? "a number has no index"
              : "only a stack has layers, and an input is one only if the program does nothing but index it");
  const bool of_axes = whole.form == Value::coordinates;
  if (of_axes) require_shape();
  const Index count = of_axes                  ? std::ssize(grid_.axes())
                      : whole.input != nullptr ? whole.input->shape[0]
                                               : std::ssize(whole.parts);
  const Index given = whole_number(index, "an index");
  require(given >= -count && given < count, fmt::format("the index {} is not among the {} {}", given, count,
                                                        of_axes ? "transformed axes" : "that there are"));
  const Index place = given < 0 ? given + count : given;
  if (whole.input != nullptr) return read(*whole.input, place);
  count_operations(of_axes ? 8 : 1);
  if (of_axes)
    return array(whole.domain,
                 whole.domain == Domain::field ? grid_.position(place) : grid_.wavenumber(place),
                 only(grid_.axes()[place]));
  Value part{Value::single, whole.domain, {whole.parts[place]}, whole.is_condition};
  if (whole.domain != Domain::number) part.spans = {whole.spans[place]};
  return part;
}

Index ProgramFunctions::whole_number(const Value& value, const char* what, bool may_change) {
  require(is_real_number(value), fmt::format("{} is one real number", what));
  const expr::Formula formula(value.parts);
  count_operations(std::ssize(formula.terms()) / 4);
  require(is_known(formula, arguments_),
          fmt::format("{} must be known before any work, so it cannot follow from an array or a loop", what));
  const double number = formula.evaluate(arguments_)[0];
  require(number == std::floor(number) && std::abs(number) < 1e18,
          fmt::format("{} must be a whole number, not {}", what, number));
  if (!may_change) fixed_.insert(fixed_.end(), formula.numbers().begin(), formula.numbers().end());
  return static_cast<Index>(number);
}

}  // namespace bigfft::detail
