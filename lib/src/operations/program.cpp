#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "expr/syntax.hpp"
#include "operations/description.hpp"
#include "operations/program/compile.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

CompiledProgram compiled(const bigfft::Program& program) {
  ProgramRequest request{.text = program.text,
                         .numbers = program.numbers,
                         .outputs = program.outputs,
                         .shape = program.shape,
                         .axes = program.axes,
                         .spacing = program.spacing,
                         .kinds = program.kinds,
                         .modes = program.modes};
  if (program.precision)
    request.precision = program.precision == Precision::float64 ? Type::float64 : Type::float32;
  for (const bigfft::Program::Array& input : program.inputs) {
    if (is_double(input.type) && program.precision == Precision::float32) {
      throw InvalidArgument(fmt::format("the input '{:.40}' is {}, but the precision is single; convert it",
                                        input.name, name_of(input.type)));
    }
    request.inputs.push_back({input.name, input.shape, input.type, input.is_spectrum});
  }
  return CompiledProgram(request);
}

Result result_of(const ProgramResult& found) {
  if (found.is_complex)
    return found.is_list ? Result{found.name, found.values} : Result{found.name, found.values[0]};
  std::vector<double> values;
  for (const std::complex<double> value : found.values) values.push_back(value.real());
  if (found.is_list) return {found.name, values};
  return found.is_condition ? Result{found.name, values[0] != 0} : Result{found.name, values[0]};
}

/// Makes an argument a part of the caller's array of that name.
void join(Argument& argument, const ProgramPort& port, const std::vector<Argument>& named) {
  argument.name = fmt::format("array '{}'", argument.name);
  argument.named = std::ranges::find(named, port.name, &Argument::name) - named.begin();
  argument.type = named[argument.named].type;
  argument.layer = port.layer;
  argument.is_spectrum = port.is_spectrum;
}

NamedArrays named_arrays(const bigfft::Program& program, const CompiledProgram& code) {
  NamedArrays named;
  for (const bigfft::Program::Array& input : program.inputs)
    named.inputs.push_back({input.name, input.shape, input.type, {}, input.is_spectrum});
  for (std::size_t i = 0; i < code.outputs().size(); ++i) {
    const ProgramPort& port = code.outputs()[i];
    if (port.layer.value_or(0) > 0) continue;
    const Array& array = code.job().output_array(i);
    Shape shape = array.shape;
    if (port.layer) shape.insert(shape.begin(), port.layers);
    named.outputs.push_back({port.name, shape, array.type, {}, port.is_spectrum});
  }
  return named;
}

Recipe program_recipe(const bigfft::Program& program, const Subject& /*subject*/) {
  const auto code = std::make_shared<const CompiledProgram>(compiled(program));
  Recipe recipe = recipe_of(code->job());
  Call& call = recipe.call;
  const NamedArrays& named = call.named.emplace(named_arrays(program, *code));
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    Argument& input = call.inputs[i];
    join(input, code->inputs()[i], named.inputs);
    input.is_whole_on_every_rank = !input.is_spectrum && input.shape != code->shape();
  }
  for (std::size_t i = 0; i < call.outputs.size(); ++i)
    join(call.outputs[i], code->outputs()[i], named.outputs);
  call.own_numbers = [code](const Numbers& changed) { return code->numbers(changed); };
  call.conclude = [code](const Job& /*job*/, const std::vector<double>& numbers, Report& report) {
    for (const ProgramResult& found : code->results(numbers)) report.results.push_back(result_of(found));
    report.messages.insert(report.messages.end(), code->warnings().begin(), code->warnings().end());
  };
  recipe.spectra = {.shape = code->shape(),
                    .type = code->halved_axis() >= 0 ? Type::float64 : Type::complex128,
                    .axes = program.axes,
                    .kinds = program.kinds,
                    .modes = program.modes};
  return recipe;
}

void take_text(bigfft::Program& program, std::string_view text) {
  if (!program.text.empty())
    throw InvalidArgument("there is a program already; give its text or its file, not both");
  program.text = text;
}

/// One byte past the limit is enough to have it refused.
void read_text(bigfft::Program& program, std::string_view path) {
  std::ifstream file{std::string(path), std::ios::binary};
  std::string text(expr::max_program_bytes + 1, '\0');
  if (!file || file.read(text.data(), std::ssize(text)).bad())
    throw InvalidArgument("cannot read it: " + std::generic_category().message(errno));
  text.resize(file.gcount());
  take_text(program, text);
}

void read_number(bigfft::Program& program, std::string_view text) {
  const auto [name, value] = parse_named(text, "NAME=NUMBER, such as dt=0.01");
  if (!program.numbers.emplace(name, parse_complex(value)).second)
    throw InvalidArgument("that name has a value already");
}

}  // namespace

Description describe_program() {
  using Settings = bigfft::Program;
  using enum Parameter::Kind;
  return described(
      program_recipe,
      {.summary = "Run your own formulas, transforms and loops as one job",
       .example = "'w = ifft(1j * k[0] * fft(u)); top = max(w)' --in u=flow.nc:/u --out w=slope.h5",
       .parameters = {parameter<Settings>("program", text, "'TEXT'",
                                          "the program, in a small subset of Python with NumPy's meanings",
                                          take_text)
                          .is_positional(),
                      parameter<Settings>("file", path, "FILE", "read the program from this file", read_text),
                      parameter<Settings>("set", text, "NAME=V",
                                          "a number for the program, such as dt=0.01 or z=1+2j", read_number)
                          .repeating(),
                      parameter(
                          "kind", &Settings::kinds, "K",
                          "what fft() is: dft (default), dct1 to dct4 or dst1 to dst4, or one for each axis")
                          .among(kind_names)
                          .for_each_axis(),
                      parameter("modes", &Settings::modes, "M",
                                "how many of the lowest modes fft() keeps along each axis")
                          .for_each_axis()},
       .spacing = Description::Spacing::directed,
       .has_own_arrays = true,
       .names_arrays = true});
}

}  // namespace bigfft::detail
