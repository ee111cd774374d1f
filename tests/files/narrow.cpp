// Files of 8- and 16-bit integers, which the engines convert.
#include <algorithm>
#include <cmath>

#include "files/fixture.hpp"
#include "support/engines.hpp"

namespace bigfft::test {
namespace {

struct ShortIntegers {
  const char* name;
  double lowest;
  double highest;

  double nearest(double value) const { return std::clamp(std::nearbyint(value), lowest, highest); }
};

constexpr std::array<ShortIntegers, 4> all_short_integers{
    {{"uint8", 0, 255}, {"int8", -128, 127}, {"uint16", 0, 65535}, {"int16", -32768, 32767}}};

void check_rounding(const FileResult& result, const ShortIntegers& type, const Tensor& exact) {
  Tensor expected = exact;
  Index clipped = 0;
  for (Complex& value : expected.values) {
    clipped += type.nearest(value.real()) != std::nearbyint(value.real()) ? 1 : 0;
    value = type.nearest(value.real());
  }
  CHECK(distance(load_file(result.output), expected) == 0);
  CHECK(result.clipped == clipped);
}

}  // namespace

ENGINE_TEST("Integers are rounded to even, clipped and counted, and none comes of NaN", "[narrow]") {
  Folder folder;
  const Tensor values = numbers({3, 47, 101}, -70000, 140000);
  Tensor edges = values;
  auto next = edges.values.begin();
  for (const ShortIntegers& type : all_short_integers) {
    for (const double step : {-2, -1, 0, 1, 2}) {
      for (const double edge : {type.lowest, type.highest}) *next++ = 2 * edge + step;
    }
  }
  for (const double far : {0x1p23, 0x1.8p24, 0x1p33, 0x1p100}) {
    for (const double sign : {-1, 1}) *next++ = sign * far;
  }
  save("in.h5", edges);
  const auto compute = [&](const char* text, FileJob job) {
    const FileOperation operation(Program{.text = text}, {{"in.h5", "", "a"}}, {{"out.h5", "data", "b"}});
    job.force = true;
    return run(job, operation, {.backend = backend, .device_memory = 64 * KiB});
  };
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const ShortIntegers& type : all_short_integers) {
      CAPTURE(precision, type.name);
      const FileJob job{.precision = precision, .output_type = type.name};
      check_rounding(compute("b = a / 2", job), type, edges.scaled(0.5));
      CHECK_THROWS_WITH(compute("b = 1 / a", job), Says("is not finite"));
      CHECK_THROWS_WITH(compute("b = sqrt(a)", job), Says("is not finite"));
    }
  }
}

ENGINE_TEST("Jobs on files of integers give the rounded results of floats, under any budget", "[narrow]") {
  Folder folder;
  const Tensor values = numbers({20, 36, 50}, -127, 127);
  save("floats.h5", values);
  save("bytes.h5", values, H5T_STD_I8LE, chunked({7, 9, 20}, gzip));
  save("plain.h5", values, H5T_STD_I16LE);
  save("swapped.h5", values, H5T_STD_I16BE);
  save("kernel.h5", numbers({3, 3, 3}, 0, 2), H5T_STD_U8LE);
  const std::array inputs{"bytes.h5", "plain.h5", "swapped.h5"};
  const std::vector<FileOperation> operations{
      Filter{.gaussian = 0.4}, FileTransform{.inverse = true, .norm = Norm::ortho, .kinds = {Kind::dct2}},
      FileConvolution{.kernel = "kernel.h5", .boundary = Boundary::wrap}};
  std::size_t trial = 0;
  Index scratch_bytes = 0;
  for (const FileOperation& operation : operations) {
    const Tensor exact = folder.result({.input = "floats.h5", .precision = Precision::float64}, operation,
                                       {.backend = backend});
    for (const Index host : {Index{0}, 400 * KiB}) {
      for (const Index device : {Index{0}, 40 * KiB}) {
        const ShortIntegers& type = all_short_integers.at((trial + trial / 4) % 4);
        const FileJob job{
            .input = inputs.at(trial++ % 3), .precision = Precision::float64, .output_type = type.name};
        CAPTURE(operation.operation.name(), host, device, job.input, type.name);
        const FileResult result = folder.attempt(
            job, operation, {.backend = backend, .threads = 2, .device_memory = device, .host_memory = host});
        check_rounding(result, type, exact);
        scratch_bytes += result.report.memory.scratch_bytes;
      }
    }
  }
  CHECK(scratch_bytes > 0);
}

ENGINE_TEST("A line of integers that is too long for a tile comes back from its spectrum", "[narrow]") {
  Folder folder;
  const Tensor values = numbers({30000}, 0, 65535);
  save("in.h5", values, H5T_STD_U16LE);
  const Options options{.backend = backend, .threads = 2, .device_memory = 64 * KiB};
  folder.attempt({.output = "spectrum.h5"}, FileTransform{}, options);
  const Tensor back = folder.result({.input = "spectrum.h5", .output_type = "uint16"},
                                    FileTransform{.inverse = true}, options);
  CHECK(distance(back, values) == 0);
}

}  // namespace bigfft::test
