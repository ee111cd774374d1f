// Programs that mix files and stores. tests/formats/test_programs.py has the command.
#include "fixture.hpp"
#include "support/catch.hpp"
#include "support/dense_store.hpp"
#include "support/known_program.hpp"

namespace bigfft::test {

TEST_CASE_METHOD(Folder, "A program reads and writes stores beside files", "[programs]") {
  KnownProgram known;
  save("u.h5", known.u, H5T_NATIVE_DOUBLE);
  known.program.inputs = {{"ramp", known.ramp.shape, Type::float32}};
  DenseStore ramp(Type::float32, known.ramp), v(Type::float64, Tensor(known.stack), {1, 3, 5, 11});
  FileOperation operation(known.program, {{"u.h5", "", "u"}, {.parameter = "ramp", .store = &ramp}});
  const std::vector<ArrayLayout> outputs = outline({}, operation).arrays.outputs;
  REQUIRE(outputs.size() == 1);
  CHECK(outputs[0].box.shape() == known.stack);
  CHECK(outputs[0].type == Type::float64);
  CHECK_THROWS_WITH(run({}, operation), Catch::Contains("no file and no store"));

  operation.outputs = {{.parameter = "v", .store = &v}};
  const bool writes_file = GENERATE(false, true);
  if (writes_file) operation.outputs.push_back({"slope.h5", "", "slope"});
  CHECK(run({}, operation).report.results.get<double>("power") == Approx(0.5));
  CHECK(relative_error(v.tensor, known.v(3)) < 1e-12);
  if (writes_file)
    CHECK(load_file("slope.h5").norm() == Approx(known.v(1).part({{0, 0, 0, 0}, {1, 9, 10, 11}}).norm()));
  CHECK_THROWS_WITH(run({.resume = true}, operation), Catch::Contains("every output in a file"));
  operation.outputs[0].store = &ramp;
  CHECK_THROWS_WITH(run({}, operation), Catch::Contains("give each its own"));
}

TEST_CASE_METHOD(Folder, "A program that writes to a store goes through disk", "[programs]") {
  const Tensor values = numbers({64, 60, 70});
  save("in.h5", values);
  DenseStore back(Type::float32, Tensor(values.shape));
  FileOperation operation(Program{.text = "a = ifft(fft(u)); b = 2 * a"}, {{"in.h5", "", "u"}},
                          {{.parameter = "a", .store = &back}, {"b.h5", "", "b"}});
  CHECK(run({}, operation, {.threads = 1, .host_memory = 900 * KiB}).report.memory.scratch_bytes > 0);
  CHECK(relative_error(back.tensor, values) < 1e-5);
  CHECK(relative_error(load_file("b.h5"), values.scaled(2)) < 1e-5);
}

}  // namespace bigfft::test
