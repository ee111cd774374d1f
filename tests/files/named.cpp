// Operations by name, and operations with several arrays on files.
#include <algorithm>

#include <bigfft/command.hpp>

#include "fixture.hpp"
#include "support/catch.hpp"
#include "support/reference.hpp"

namespace bigfft::test {
namespace {

Pipeline there_and_back(const Shape& shape) {
  Pipeline steps({.shape = shape, .type = Type::float32});
  const Pipeline::Array spectrum = steps.forward(steps.input());
  steps.output(spectrum);
  steps.output(steps.inverse(steps.forward(steps.input())));
  return steps;
}

TEST_CASE_METHOD(Folder, "A command by names does what the structs do", "[named]") {
  save("in.h5", numbers({6, 8, 10}));
  const Tensor expected = result({.spacing = {2, 1, 0.5}}, Poisson{{Ends::neumann}, Stencil::fd2, 0.7});
  const Command command("poisson", {{"in", "in.h5:/data"},
                                    {"out", "named.h5:/u"},
                                    {"spacing", "2,1,0.5"},
                                    {"boundary", "neumann"},
                                    {"stencil", "fd2"},
                                    {"screening", "0.7"}});
  run(command.job, command.operation, command.options);
  CHECK(load_file("named.h5", "u") == expected);

  CHECK_THROWS_WITH(Command("poison", {}), Says("no command 'poison'"));
  CHECK_THROWS_WITH(Command("poisson", {{"sigma", "1"}}), Says("no parameter 'sigma'") && Says("screening"));
  CHECK_THROWS_WITH(Command("poisson", {{"screening", "much"}}), Says("`screening` much: expected"));
  CHECK_THROWS_WITH(Command("convolve", {{"in", "in.h5"}}), Says("`kernel` is required"));
}

TEST_CASE("Every operation that can be named has a plan, an estimate and a command", "[named]") {
  const Field field{.shape = {6, 8}};
  const std::vector<float> kernel(9, 1);
  for (const OperationInfo& info : operations()) {
    INFO(info.name);
    Operation operation = Operation::named(info.name);
    for (const Parameter& parameter : info.parameters) {
      if (parameter.kind == Parameter::Kind::kernel) {
        operation.give(parameter.name, {kernel.data(), {3, 3}});
      } else if (parameter.kind == Parameter::Kind::field) {
        operation.give(parameter.name, {});
      } else if (parameter.required || parameter.name == "gaussian" || parameter.name == "iterations") {
        operation.set(parameter.name, parameter.per_axis ? "3,4" : "2");
      }
    }
    const Plan plan = Context().plan(field, operation);
    CHECK(plan.arrays().outputs.size() == (info.makes_array ? 1 : 0));
    CHECK(estimate(field, operation).passes.size() == plan.report().passes.size());
    CHECK(std::ranges::count(commands(), info.name, &OperationInfo::name) == 1);
  }
}

TEST_CASE_METHOD(Folder, "A pipeline's spectrum in a file inverts, and its outputs share a file", "[named]") {
  const Shape shape{12, 10, 9};
  const Tensor first = numbers(shape), second = numbers(shape, 0, 7);
  save("a.h5", first);
  save("b.h5", second, H5T_NATIVE_INT16);
  run({}, {there_and_back(shape), {{"a.h5"}, {"b.h5:/data"}}, {{"both.h5:/k"}, {"both.h5:/b"}}},
      {.device_memory = 16 << 10});
  CHECK(relative_error(load_file("both.h5", "b"), second) < 1e-5);
  CHECK(relative_error(result({.input = "both.h5:/k"}, FileTransform{.inverse = true}), first) < 1e-5);
}

TEST_CASE_METHOD(Folder, "Files that do not fit a pipeline are refused before any work", "[named]") {
  const Shape shape{4, 6};
  save("a.h5", numbers(shape));
  save("small.h5", numbers({4, 5}));
  run({.input = "a.h5", .output = "shifted.h5"}, FileTransform{.shift = true});
  const auto attempt = [&](const Pipeline& steps, std::vector<FileArray> inputs,
                           std::vector<FileArray> outputs) {
    run({}, {steps, std::move(inputs), std::move(outputs)});
  };
  const Pipeline steps = there_and_back(shape);
  CHECK_THROWS_WITH(attempt(steps, {{"a.h5"}}, {{"x.h5"}, {"y.h5"}}), Says("has 2 inputs, but got 1"));
  CHECK_THROWS_WITH(attempt(steps, {{"a.h5"}, {"small.h5"}}, {{"x.h5"}, {"y.h5"}}),
                    Says("small.h5") && Says("input 2"));
  CHECK_THROWS_AS(attempt(steps, {{"a.h5"}, {"a.h5"}}, {{"x.h5"}, {"./x.h5"}}), InvalidArgument);
  Pipeline back({.shape = shape, .type = Type::float32});
  back.output(back.inverse(back.input(true)));
  CHECK_THROWS_WITH(attempt(back, {{"shifted.h5"}}, {{"x.h5"}}), Says("norm or shift"));
  CHECK(!std::filesystem::exists("x.h5"));
}

}  // namespace
}  // namespace bigfft::test
