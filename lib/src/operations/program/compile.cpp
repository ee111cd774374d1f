#include "operations/program/compile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "operations/program/statements.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

using InputUses = std::map<std::string, InputUse>;

namespace {

using expr::Item;
using expr::Statement;

void find_uses(const std::vector<Statement>& statements, std::set<std::string>& assigned, InputUses& uses) {
  std::optional<std::set<std::string>> before_break;
  for (const Statement& statement : statements) {
    std::vector<const Item*> stack;
    const auto use = [&](const Item& item, bool indexed) {
      if (item.kind == Item::name && !assigned.contains(item.text))
        uses.try_emplace(item.text, InputUse{item.offset}).first->second.only_indexed &= indexed;
    };
    for (const Item& item : statement.expression) {
      for (int operand = item.operands; operand > 0; --operand)
        use(**(stack.end() - operand), item.kind == Item::subscript && operand == 2);
      stack.resize(stack.size() - item.operands);
      stack.push_back(&item);
    }
    use(*stack.back(), false);
    assigned.insert(statement.target);
    // What follows a `break` may never run, and a name then keeps the value that it was given.
    if (statement.kind == Statement::conditional_break && !before_break) before_break = assigned;
    find_uses(statement.body, assigned, uses);
  }
  if (before_break) assigned = *std::move(before_break);
}

InputUses uses_in(const std::vector<Statement>& statements) {
  std::set<std::string> assigned;
  InputUses uses;
  find_uses(statements, assigned, uses);
  return uses;
}

}  // namespace

/// Runs the statements, and starts again whenever they show that an earlier guess was too narrow.
class ProgramCompiler {
 public:
  explicit ProgramCompiler(const ProgramRequest& request)
      : request_(request), statements_(expr::parse(request.text)), uses_(uses_in(statements_)) {}

  CompiledProgram compile() && {
    constexpr int most_attempts = 16;
    check_names();
    find_shape();
    const bool wide = request_.precision
                          ? is_double(*request_.precision)
                          : std::ranges::any_of(request_.inputs, is_double, &ProgramInput::type);
    Type type = wide ? Type::float64 : Type::float32;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      try {
        return compile_on(ProgramGrid(request_, shape_, type));
      } catch (const NeedsFullSpectra&) {
        type = complex_of(type);
        kinds_.clear();
      } catch (const NeedsWiderStart&) {
        continue;
      }
    }
    expr::refuse_at(request_.text, kinds_.rbegin()->first.first,
                    "too many names change their kind in the first rounds; start each as the array or the "
                    "complex value that it becomes");
  }

 private:
  bool is_stack(const ProgramInput& input) const {
    return uses_.contains(input.name) && uses_.at(input.name).only_indexed;
  }
  Shape shape_of(const ProgramInput& input) const {
    return {input.shape.begin() + (is_stack(input) ? 1 : 0), input.shape.end()};
  }
  [[noreturn]] void refuse(const ProgramInput& input, const std::string& complaint) const {
    expr::refuse_at(request_.text, uses_.at(input.name).first_offset, complaint);
  }

  void check_names() const {
    std::set<std::string> names;
    for (const auto& [name, value] : request_.numbers) names.insert(name);
    for (const Statement& statement : statements_) {
      if (statement.kind != Statement::assignment || !names.contains(statement.target) ||
          uses_.contains(statement.target))
        continue;
      expr::refuse_at(
          request_.text, statement.offset,
          fmt::format("this replaces the value that is given for '{:.40}' before anything reads it; "
                      "leave one of them out",
                      statement.target));
    }
    for (const ProgramInput& input : request_.inputs) {
      if (!names.insert(input.name).second)
        throw InvalidArgument(fmt::format("the program is given '{}' twice", input.name));
      check_shape(input.shape, fmt::format("shape of '{}'", input.name).c_str());
      if (is_stack(input) && input.shape.size() == 1)
        refuse(input, fmt::format("'{}' has one axis, so it is no stack of fields", input.name));
    }
  }

  void find_shape() {
    shape_ = request_.shape;
    if (!shape_.empty()) check_shape(shape_);
    // Inputs that the program does not read count only if it reads none.
    for (const bool used : {true, false}) {
      for (const ProgramInput& input : request_.inputs) {
        if (input.is_spectrum || uses_.contains(input.name) != used) continue;
        const Shape own = shape_of(input);
        if (shape_.empty()) shape_ = own;
        for (std::size_t axis = 0;
             used && request_.shape.empty() && own.size() == shape_.size() && axis < own.size(); ++axis)
          shape_[axis] = shape_[axis] == 1 ? own[axis] : shape_[axis];
      }
    }
    if (!shape_.empty()) check_shape(shape_);
  }

  void check_fits(const ProgramInput& input, const ProgramGrid& grid) const {
    if (shape_.empty()) refuse(input, "no input is a field, so the program needs the shape of its fields");
    const Shape own = shape_of(input);
    const Shape whole = grid.shape_of(input.is_spectrum ? Domain::spectrum : Domain::field);
    if (std::ranges::equal(own, whole,
                           [](Index length, Index wanted) { return length == wanted || length == 1; }))
      return;
    if (input.is_spectrum && grid.halved_axis() >= 0) throw NeedsFullSpectra();
    refuse(input, fmt::format("{}'{}' is {}, but the {} are {}; inputs have one shape, or length 1 along "
                              "axes where they repeat",
                              is_stack(input) ? "each layer of " : "", input.name, shape_text(own),
                              input.is_spectrum ? "spectra" : "fields", shape_text(whole)));
  }

  StatementRunner::Names given_names(const ProgramGrid& grid, ProgramFunctions& functions,
                                     std::vector<double>& arguments, CompiledProgram& program) const {
    StatementRunner::Names names{{"pi", {.parts = {std::numbers::pi}}},
                                 {"k", {ProgramValue::coordinates, Domain::spectrum}},
                                 {"x", {ProgramValue::coordinates, Domain::field}}};
    for (const auto& [name, number] : request_.numbers) {
      const Index first = std::ssize(arguments);
      program.settings_[name] = {first, number.is_complex};
      arguments.insert(arguments.end(), {number.value.real(), number.value.imag()});
      names[name] = {.parts = {number.is_complex ? complex(expr::number(first), expr::number(first + 1))
                                                 : expr::number(first)}};
    }
    for (const ProgramInput& input : request_.inputs) {
      if (!uses_.contains(input.name)) continue;
      check_fits(input, grid);
      names[input.name] = !is_stack(input)
                              ? functions.read(input)
                              : ProgramValue{.form = ProgramValue::stack,
                                             .domain = input.is_spectrum ? Domain::spectrum : Domain::field,
                                             .input = &input};
    }
    return names;
  }

  void add_outputs(const StatementRunner& runner, Draft& draft) const {
    std::set<std::string> seen;
    for (const std::string& name : request_.outputs) {
      if (!seen.insert(name).second)
        throw InvalidArgument(fmt::format("the output '{}' is asked for twice", name));
      const auto assigned =
          std::ranges::find(runner.assigned(), name, &std::pair<std::string, std::size_t>::first);
      if (assigned == runner.assigned().end()) {
        expr::refuse_at(request_.text, request_.text.find_last_not_of(" \t\r\n") + 1,
                        fmt::format("the program ends, and has never assigned the output '{:.40}'", name));
      }
      const ProgramValue& value = runner.value_of(name, assigned->second);
      if (value.domain == Domain::number) continue;
      runner.at(assigned->second, [&] {
        const bool stacks = value.form == ProgramValue::stack;
        if (!stacks && value.form != ProgramValue::single)
          throw InvalidArgument("an output is an array, or several that stack() has joined");
        for (Index layer = 0; layer < std::ssize(value.parts); ++layer) {
          draft.output({name, stacks ? std::optional(layer) : std::nullopt,
                        stacks ? std::ssize(value.parts) : 0, value.domain == Domain::spectrum},
                       value.parts[layer]);
        }
      });
    }
  }

  CompiledProgram compile_on(const ProgramGrid& grid) {
    CompiledProgram program;
    Draft draft(grid);
    std::vector<double> arguments;
    ProgramFunctions functions(grid, draft, arguments);
    StatementRunner runner(request_.text, grid, draft, functions,
                           given_names(grid, functions, arguments, program), kinds_);
    draft.add_numbers(std::ssize(arguments));
    runner.run(statements_);
    add_outputs(runner, draft);

    std::vector<expr::Expr> results;
    for (const auto& [name, offset] : runner.assigned()) {
      const auto found = runner.names().find(name);
      if (found == runner.names().end() || found->second.domain != Domain::number) continue;
      const ProgramValue& value = found->second;
      std::vector<expr::Expr> parts;
      for (const expr::Expr& part : value.parts) parts.insert(parts.end(), {real(part), imag(part)});
      const expr::Formula formula(parts);
      runner.at(offset, [&] { functions.count_operations(std::ssize(formula.terms()) / 8); });
      program.results_.emplace_back(
          ProgramResult{name, {}, value.form != ProgramValue::single, value.is_complex(), value.is_condition},
          formula);
      results.insert(results.end(), parts.begin(), parts.end());
    }
    Draft::Finished finished = draft.finish(results);
    program.job_ = std::move(finished.job);
    program.job_.arguments = arguments;
    program.inputs_ = std::move(finished.inputs);
    program.outputs_ = std::move(finished.outputs);
    program.shape_ = shape_;
    const auto has_spectra = [](const std::vector<ProgramPort>& ports) {
      return std::ranges::any_of(ports, &ProgramPort::is_spectrum);
    };
    if (program.job_.transformed_axes() != 0 || has_spectra(program.inputs_) || has_spectra(program.outputs_))
      program.halved_axis_ = grid.halved_axis();
    if (program.halved_axis_ >= 0 && draft.gathers_lopsided_spectrum(arguments)) {
      program.warnings_.emplace_back(
          "warning: a sum or an extreme of a half spectrum takes the value at k for that at -k too, but this "
          "formula differs there; write abs(k[i]) if that is meant, or else fft(u + 0j) for fft(u)");
    }
    if (program.halved_axis_ >= 0 && draft.inverts_complex_field(arguments)) {
      program.warnings_.emplace_back(
          "warning: ifft() gives a real field here, since every fft() takes one, but its formula is that of "
          "a complex field; to get that, write fft(u + 0j) for fft(u)");
    }
    for (auto& [name, setting] : program.settings_)
      setting.is_fixed = std::ranges::count(functions.fixed_arguments(), setting.first) +
                             std::ranges::count(functions.fixed_arguments(), setting.first + 1) >
                         0;
    return program;
  }

  const ProgramRequest& request_;
  std::vector<Statement> statements_;
  InputUses uses_;
  Shape shape_;
  CarriedKinds kinds_;
};

std::map<std::string, InputUse> input_uses(const std::string& text) { return uses_in(expr::parse(text)); }

CompiledProgram::CompiledProgram(const ProgramRequest& request)
    : CompiledProgram(ProgramCompiler(request).compile()) {}

std::vector<double> CompiledProgram::numbers(const Numbers& changed) const {
  std::vector<double> numbers = job_.arguments;
  for (const auto& [name, number] : changed) {
    const std::complex<double> value = number.value;
    const auto found = settings_.find(name);
    if (found == settings_.end())
      throw InvalidArgument(fmt::format("the program was planned with no number '{}'", name));
    const auto [first, is_complex, is_fixed] = found->second;
    if (is_fixed && value != std::complex(numbers[first], numbers[first + 1]))
      throw InvalidArgument(
          fmt::format("the program's steps depend on '{}'; plan it again to change that", name));
    if (!is_complex && value.imag() != 0)
      throw InvalidArgument(fmt::format(
          "the program was planned with a real '{}'; plan it with a complex one, such as 1+0j", name));
    numbers[first] = value.real();
    numbers[first + 1] = value.imag();
  }
  for (const Loop& loop : job_.loops) check_rounds(loop.count.evaluate(numbers)[0], shape_);
  for (const Step& step : job_.steps) {
    if (const auto* reduce = step.as<Reduce>()) check_edges(reduce->reduction.edges, numbers);
  }
  numbers.resize(job_.numbers);
  return numbers;
}

std::vector<ProgramResult> CompiledProgram::results(std::span<const double> numbers) const {
  std::vector<double> last(numbers.begin(), numbers.end());
  // No execution has run the loops of a job without steps.
  for (std::size_t i = 0; job_.steps.empty() && i < job_.loops.size(); ++i) job_.loops[i].run_alone(last);
  std::vector<ProgramResult> list;
  for (const auto& [result, formula] : results_) {
    const std::vector<double> parts = formula.evaluate(last);
    list.push_back(result);
    for (std::size_t at = 0; at < parts.size(); at += 2)
      list.back().values.emplace_back(parts[at], parts[at + 1]);
  }
  return list;
}

}  // namespace bigfft::detail
