#include "files/verify.hpp"

#include <algorithm>
#include <cfloat>
#include <numbers>
#include <random>

#include "geometry/copy.hpp"
#include "operations/shared/transform_job.hpp"
#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using namespace bigfft::test;

namespace {

/// A dense array of any type behind the interface of a file.
class MemorySource : public Source {
 public:
  MemorySource(const Shape& shape, Type type, const std::vector<std::complex<double>>& values)
      : bytes_(values.size() * size_of(type)), view_(dense_view(bytes_.data(), type, box_of(shape))) {
    with_precision(type, [&]<class Real>(Real) {
      auto* part = reinterpret_cast<Real*>(bytes_.data());
      for (const std::complex<double>& value : values) {
        *part++ = static_cast<Real>(value.real());
        if (is_complex(type)) *part++ = static_cast<Real>(value.imag());
      }
    });
  }

  Pieces read(const View& buffer) override {
    if (!contains(view_.box, buffer.box)) throw std::out_of_range("a read outside the array");
    copy(view_.part(buffer.box), buffer);
    return {buffer};
  }

 private:
  std::vector<std::byte> bytes_;
  View view_;
};

/// Two verifiers share the tiles, as ranks would.
double error_of(const Job& job, const Dataset& input, const Dataset& output) {
  MemorySource source(input.shape, input.type, input.values);
  ThreadPool pool(2);
  std::array<Verifier, 2> verifiers{Verifier(job), Verifier(job)};
  Shape tile = input.shape;
  for (Index& length : tile) length = length * 2 / 3 + 1;
  std::vector<std::byte> buffer(product(tile) * size_of(input.type));
  const Tiling tiles(box_of(input.shape), tile);
  for (Index n = tiles.count(); n-- > 0;) {
    verifiers[n % 2].add(source.read(dense_view(buffer.data(), input.type, tiles[n]))[0], pool);
  }
  std::vector<double> sums = verifiers[0].sums();
  std::ranges::transform(sums, verifiers[1].sums(), sums.begin(), std::plus<>());
  MemorySource result(output.shape, output.type, output.values);
  return verifiers[1].error(sums, result);
}

}  // namespace

TEST_CASE("verification passes every kind of right result") {
  const Sandbox box;
  box.must("bigfft generate --out real.h5 --dims 3x21x18x37 --type float64");
  box.must("bigfft generate --out complex.h5 --dims 300x7x2 --type complex128");
  box.must("bigfft --in real.h5 --axes 1,2,3 --shift --out half.h5");
  for (const std::string job :
       {"real.h5 --axes 1,2,3", "real.h5 --axes 0,2 --shift --norm ortho", "real.h5 --axes 1 --full --shift",
        "real.h5 --axes 1,2,3 --dims 30x9x40 --resize --shift --host-memory 256K", "half.h5 --inverse",
        "complex.h5 --shift", "complex.h5 --inverse --shift --norm forward", "complex.h5 --inverse --real",
        "complex.h5 --inverse --real --axes 0,1 --dims 300x13",
        "complex.h5 --inverse --dims 310x5x3 --resize --shift",
        "complex.h5 --inverse --real --axes 0 --dims 100 --resize"}) {
    CAPTURE(job);
    const Json report(box.must("bigfft --out out.h5 --force --verify --report - --in " + job).out);
    CHECK(report["/error"] > 0);
    CHECK(report["/error"] < 10 * DBL_EPSILON);
  }
}

TEST_CASE("verification passes zeros, pure waves, extreme scales and a long line with a large mean") {
  const Sandbox box;
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise;
  const auto error = [&](const Shape& shape, const std::function<double(double)>& value) {
    Dataset field{shape, Type::float64};
    for (Index i = 0; i < product(shape); ++i) field.values.emplace_back(value(static_cast<double>(i)));
    box.save("in.h5", field);
    return Json(box.must("bigfft --in in.h5 --force --verify --report -").out)["/error"];
  };
  CHECK(error({40, 50}, [](double) { return 0; }) == 0);
  CHECK(error({60, 70}, [](double i) { return std::cos(2 * std::numbers::pi * i / 7); }) < 10 * DBL_EPSILON);
  CHECK(error({40, 50}, [&](double) { return 1e200 * noise(random); }) < 10 * DBL_EPSILON);
  CHECK(error({40, 50}, [&](double) { return 1e-200 * noise(random); }) < 10 * DBL_EPSILON);
  CHECK(error({600000}, [&](double) { return 1e6 + noise(random); }) < 10 * DBL_EPSILON);
}

TEST_CASE("verification catches a wrong result") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 2x40x36x50 && bigfft --in in.h5 --axes 1,2,3");
  const Dataset input = box.load("in.h5");
  Dataset output = box.load("in.fft.h5");
  const Job job = transform_job(Problem{.shape = input.shape, .type = input.type, .axes = {1, 2, 3}});
  REQUIRE(error_of(job, input, output) < 3 * FLT_EPSILON);

  std::vector<std::complex<double>>& values = output.values;
  const Index plane = 36 * 26;
  SECTION("a lost slab") { std::fill_n(values.end() - 5 * plane, 5 * plane, 0); }
  SECTION("rows out of place") { std::rotate(values.begin(), values.begin() + 26, values.end()); }
  SECTION("a value that is not a number") { std::fill_n(values.begin(), 5 * plane, NAN); }
  SECTION("the wrong sign") {
    for (auto& value : values) value = std::conj(value);
  }
  SECTION("a scale that is slightly off") {
    for (auto& value : values) value *= 1.0002;
  }
  CHECK(error_of(job, input, output) > 100 * FLT_EPSILON);
}

TEST_CASE("verification passes denormal values, and a pure wave at any scale") {
  const Sandbox box;
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise;
  const std::vector<std::pair<Type, double>> scales{{Type::float32, 1e-44},  {Type::float32, 1e-41},
                                                    {Type::float64, 1e-322}, {Type::float64, 1e-200},
                                                    {Type::float64, 1e200},  {Type::float64, 1e304}};
  for (const auto& scale : scales) {
    for (const bool wave : {false, true}) {
      Dataset field{{60, 70}, scale.first};
      for (int i = 0; i < 60 * 70; ++i)
        field.values.emplace_back(scale.second *
                                  (wave ? std::cos(2 * std::numbers::pi * (i % 7) / 7) : noise(random)));
      box.save("in.h5", field);
      for (const std::string norm : {"backward", "forward"}) {
        CAPTURE(scale.second, wave, norm);
        CHECK(box.run("bigfft --in in.h5 --force --verify --norm " + norm).status == 0);
      }
    }
  }
}

TEST_CASE("a result that fails verification is not kept") {
  const Sandbox box;
  box.save("in.h5", {{2, 2}, Type::float32, {1, 2, 3, 4}});
  box.must(with_faults("FAULT_LOG=../calls") + "bigfft --in in.h5 && rm in.fft.h5");
  const auto after_last_write = static_cast<Index>(box.read("../calls").rfind('w')) + 2;
  const Finished spoilt =
      box.run("FAULT_COMMAND='f=in.fft.h5.bigfft-partial; truncate -s -16 $f; truncate -s +16 $f' " +
              with_fault("run", after_last_write) + "bigfft --in in.h5 --verify");
  CHECK(spoilt.status == 1);
  CHECK_THAT(spoilt.err, Says("verification failed"));
  CHECK(box.files() == std::set<std::string>{"in.h5"});
}
