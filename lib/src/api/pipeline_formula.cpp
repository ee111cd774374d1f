#include "api/pipeline_formula.hpp"

#include <fmt/format.h>

#include <numbers>
#include <set>

#include <bigfft/errors.hpp>

#include "expr/syntax.hpp"
#include "operations/program/statements.hpp"

namespace bigfft::detail {
namespace {

/// A pipeline has its own steps for transforms, and no results for sums to go to.
void require_elementwise(const std::vector<expr::Statement>& statements) {
  static const std::set<std::string> others{"fft", "ifft", "sum", "mean", "min", "max", "shells", "stack"};
  if (statements.size() != 1) throw InvalidArgument("a formula is one expression");
  for (const expr::Item& item : statements[0].expression) {
    if (item.kind == expr::Item::call && others.contains(item.text))
      throw InvalidArgument(fmt::format("a formula works element by element, so it has no {}()", item.text));
  }
}

}  // namespace

PipelineValue formula_on(const Grid& grid, std::string_view text,
                         const std::map<std::string, PipelineValue>& arrays) {
  const std::string program = fmt::format("formula = {}", text);
  const std::vector<expr::Statement> statements = expr::parse(program);
  require_elementwise(statements);

  StatementRunner::Names names{{"pi", {.parts = {std::numbers::pi}}},
                               {"k", {ProgramValue::coordinates, Domain::spectrum}},
                               {"x", {ProgramValue::coordinates, Domain::field}}};
  for (const auto& [name, value] : arrays) {
    names[name] = {.domain = value.is_spectrum ? Domain::spectrum : Domain::field,
                   .parts = {value.element},
                   .is_condition = value.is_condition};
  }
  const ProgramRequest request{
      .axes = grid.axes, .spacing = grid.spacing, .kinds = grid.kinds, .modes = grid.modes};
  const ProgramGrid coordinates(request, grid.shape, grid.type);
  const std::vector<double> no_numbers;
  Draft draft(coordinates);
  ProgramFunctions functions(coordinates, draft, no_numbers);
  CarriedKinds kinds;
  StatementRunner runner(program, coordinates, draft, functions, std::move(names), kinds);
  runner.run(statements);

  const ProgramValue& value = runner.value_of("formula", 0);
  if (value.form != ProgramValue::single || value.domain == Domain::number)
    throw InvalidArgument(fmt::format("the formula '{:.80}' is no field and no spectrum", text));
  return {value.parts[0], value.domain == Domain::spectrum, value.is_condition};
}

void check_formula_size(const PipelineValue& value, const std::string& step) {
  std::size_t terms = 0;
  expr::for_each_node({&value.element, 1}, [&](const expr::Node& /*node*/) { ++terms; });
  if (terms > Draft::max_terms) {
    throw InvalidArgument(
        fmt::format("{} takes a formula that is past the limit of {} operations on real numbers", step,
                    Draft::max_terms));
  }
}

}  // namespace bigfft::detail
