// Cosine and sine transforms and truncated spectra, against direct sums.
#include <numbers>

#include "support/engines.hpp"

namespace bigfft::test {
namespace {

constexpr std::array trig_kinds{Kind::dct1, Kind::dct2, Kind::dct3, Kind::dct4,
                                Kind::dst1, Kind::dst2, Kind::dst3, Kind::dst4};

/// What point j adds to mode k in SciPy's definitions, unscaled.
double trig_weight(Kind kind, Index n, Index k, Index j, bool orthogonal) {
  const auto wave = [](Index half_turns, Index length) { return root_of_unity(half_turns, 2 * length); };
  const auto end = [&](bool at_end) { return !at_end ? 2 : orthogonal ? std::numbers::sqrt2 : 1; };
  const auto first = [&](bool at_end) { return at_end && orthogonal ? 1 / std::numbers::sqrt2 : 1; };
  switch (kind) {
    case Kind::dct1:
      return end(j % (n - 1) == 0) * first(k % (n - 1) == 0) * wave(k * j, n - 1).real();
    case Kind::dct2:
      return 2 * first(k == 0) * wave(k * (2 * j + 1), 2 * n).real();
    case Kind::dct3:
      return end(j == 0) * wave((2 * k + 1) * j, 2 * n).real();
    case Kind::dct4:
      return 2 * wave((2 * k + 1) * (2 * j + 1), 4 * n).real();
    case Kind::dst1:
      return 2 * wave((k + 1) * (j + 1), n + 1).imag();
    case Kind::dst2:
      return 2 * first(k == n - 1) * wave((k + 1) * (2 * j + 1), 2 * n).imag();
    case Kind::dst3:
      return end(j == n - 1) * wave((2 * k + 1) * (j + 1), 2 * n).imag();
    default:
      return 2 * wave((2 * k + 1) * (2 * j + 1), 4 * n).imag();
  }
}

Tensor along_axis(const Tensor& input, int axis, Index results,
                  const std::function<Complex(Index, Index)>& weight) {
  const Tensor matrix({results, input.shape[axis]}, [&](const Shape& at) { return weight(at[0], at[1]); });
  Shape shape = input.shape;
  shape[axis] = results;
  return {shape, [&](Shape at) {
            const Index row = std::exchange(at[axis], 0) * input.shape[axis];
            const Index start = offset_of(at, input.strides);
            Complex sum = 0;
            for (Index j = 0; j < input.shape[axis]; ++j)
              sum += matrix.values[row + j] * input.values[start + j * input.strides[axis]];
            return sum;
          }};
}

/// The forward transform of a problem that has a kind for each axis.
Tensor direct_kinds(const Problem& problem, Tensor values) {
  const std::vector<int> axes = listed_axes(problem.axes, problem.shape);
  bool real = !is_complex(problem.type);
  for (std::size_t i = axes.size(); i-- > 0;) {
    const Kind kind = problem.kinds[i];
    const Index n = problem.shape[axes[i]];
    const Index m = problem.modes.empty() ? n : problem.modes[i];
    const bool halved = kind == Kind::dft && std::exchange(real, false);
    const Index period = kind == Kind::dft    ? n
                         : kind == Kind::dct1 ? 2 * n - 2
                         : kind == Kind::dst1 ? 2 * n + 2
                                              : 2 * n;
    const double scale = std::pow(period, -0.5 * static_cast<int>(problem.norm));
    values = along_axis(values, axes[i], halved ? m / 2 + 1 : m, [&](Index k, Index j) -> Complex {
      if (j >= n) return 0;
      if (kind != Kind::dft) return scale * trig_weight(kind, n, k, j, problem.norm == Norm::ortho);
      return scale * std::conj(root_of_unity((halved || 2 * k < m ? k : n + k - m) * j, n));
    });
  }
  return values;
}

Tensor run_kinds(const Problem& problem, const Tensor& values, const Options& options,
                 Placement placement = {}) {
  Context context(options);
  const Plan plan = context.plan(problem);
  check_memory(context, estimate(problem, options));
  const Array input(problem.input_type(), values, problem.input_strides, placement);
  const Array output = problem.in_place ? input
                                        : Array(problem.output_type(), problem.output_shape(),
                                                problem.output_strides, placement);
  plan.execute(input.data(), output.data());
  CHECK(output.gaps_intact());
  CHECK(context.memory().device_bytes <= context.options().device_memory);
  return output.read();
}

double kinds_tolerance(const Problem& problem) {
  return 3 * tolerance(problem.type, 8 * count(problem.shape));
}

ENGINE_TEST("each cosine and sine transform is SciPy's, and its inverse undoes it", "[kinds]") {
  Random random(1);
  for (const Kind kind : trig_kinds) {
    for (const Index n : {1, 2, 7, 20}) {
      if (kind == Kind::dct1 && n == 1) continue;
      for (const Type type : {Type::float32, Type::complex128}) {
        for (const int axis : {0, 1}) {
          // Each cuFFT plan takes long to make.
          if (backend == Backend::cuda && (n == 2 || (n + axis) % 2 == (is_complex(type) ? 1 : 0))) continue;
          Problem problem{.shape = {37, 37},
                          .type = type,
                          .axes = {axis},
                          .norm = static_cast<Norm>((n + axis) % 3),
                          .in_place = n == 7,
                          .kinds = {kind}};
          problem.shape[axis] = n;
          INFO(text(problem) << ", kind " << static_cast<int>(kind));
          const Options options{.backend = backend, .device_memory = 4 * MiB};
          const Tensor values = random.tensor(problem.shape, type);
          const Tensor spectrum = run_kinds(problem, values, options);
          CHECK(problem.output_type() == type);
          CHECK(relative_error(spectrum, direct_kinds(problem, values)) <= kinds_tolerance(problem));
          CHECK(relative_error(run_kinds(problem.inverted(), spectrum, options), values) <=
                kinds_tolerance(problem));
        }
      }
    }
  }
}

ENGINE_TEST("kinds and modes mix across axes, in any layout and budget", "[kinds]") {
  for (int seed = 0; seed < random_cases(backend, 300); ++seed) {
    Random random(seed);
    const Field field = random.field(4000);
    Problem problem{field.shape, field.type, field.axes, Direction::forward,
                    random.pick({Norm::backward, Norm::ortho, Norm::forward})};
    const bool truncates = random.one_in(2);
    for (const int axis : listed_axes(field.axes, field.shape)) {
      const Index n = field.shape[axis];
      problem.kinds.push_back(random.one_in(3) ? Kind::dft : trig_kinds.at(random.between(n > 1 ? 0 : 1, 7)));
      if (truncates) problem.modes.push_back(random.between(1, n));
    }
    if (std::ranges::max(field.shape) > 300) continue;
    problem.input_strides = random.strides(problem.input_shape());
    problem.output_strides = random.strides(problem.output_shape());
    problem.on_device = backend == Backend::cuda && seed % 3 == 0;
    INFO("seed " << seed << ": " << text(problem));
    const auto run = [&](const Problem& each, const Tensor& values) {
      if (each.on_device)
        return run_kinds(each, values, {.backend = backend, .device_memory = 4 * MiB}, {Place::device});
      const Options options = random_options(random, backend, count(each.shape) * size_of(each.type),
                                             [&](const Options& trial) { return estimate(each, trial); });
      return run_kinds(each, values, options, random_placement(random, backend));
    };
    const Tensor values = random.tensor(problem.shape, problem.type);
    const Tensor expected = direct_kinds(problem, values);
    Problem all = problem;
    all.modes.clear();
    const double typical = direct_kinds(all, values).norm();
    CHECK(relative_error(run(problem, values), expected, typical) <= kinds_tolerance(problem));

    // The inverse is the field that has these modes and no others. An even count of a real field's modes is
    // not Hermitian.
    if (!is_complex(problem.type) && std::ranges::any_of(problem.modes, [](Index m) { return m % 2 == 0; }))
      continue;
    const Tensor back = run(problem.inverted(), expected);
    CHECK(relative_error(direct_kinds(problem, back), expected, typical) <= kinds_tolerance(problem));
    const Tensor whole_spectrum = direct_kinds(all, back);
    CHECK(std::abs(whole_spectrum.norm() - expected.norm()) <= typical * kinds_tolerance(problem));
  }
}

TEST_CASE("a long cosine or sine transform takes memory for a few lines", "[cpu][kinds]") {
  constexpr Index n = 1 << 19;
  const Tensor point({n}, [](const Shape& at) { return at[0] == 1234 ? 1 : 0; });
  for (const Kind kind : {Kind::dct2, Kind::dst3}) {
    const Problem problem{.shape = {n}, .type = Type::float32, .kinds = {kind}};
    const Tensor expected({n}, [&](const Shape& at) { return trig_weight(kind, n, at[0], 1234, false); });
    const Options options{
        .backend = Backend::cpu, .threads = 1, .host_memory = 6 * n * size_of(problem.type)};
    CHECK(relative_error(run_kinds(problem, point, options), expected) <= kinds_tolerance(problem));
  }
}

ENGINE_TEST("a cosine transform crops and pads its input", "[kinds]") {
  const Problem problem{
      .shape = {9, 40}, .type = Type::float64, .resize_from = {14, 31}, .kinds = {Kind::dst3, Kind::dct2}};
  const Tensor values = Random(2).tensor(problem.resize_from, problem.type);
  CHECK(relative_error(run_kinds(problem, values, {.backend = backend}), direct_kinds(problem, values)) <=
        kinds_tolerance(problem));
}

ENGINE_TEST("a pipeline has kinds and modes", "[kinds]") {
  const Problem problem{.shape = {18, 20, 24},
                        .type = Type::float64,
                        .kinds = {Kind::dft, Kind::dft, Kind::dct2},
                        .modes = {11, 13, 16}};
  Pipeline steps(
      {.shape = problem.shape, .type = problem.type, .kinds = problem.kinds, .modes = problem.modes});
  REQUIRE(steps.spectrum_shape() == Shape{11, 7, 16});
  steps.output(steps.forward(steps.inverse(steps.input(true))));
  const Tensor spectrum = direct_kinds(problem, Random(3).tensor(problem.shape, problem.type));
  const Array input(steps.spectrum_type(), spectrum);
  const Array output(steps.spectrum_type(), spectrum.shape);
  Context({.backend = backend, .device_memory = 64 * KiB})
      .plan(steps)
      .execute({input.data()}, {output.data()});
  CHECK(relative_error(output.read(), spectrum) <= kinds_tolerance(problem));
}

ENGINE_TEST("kinds and modes that make no sense are refused", "[kinds]") {
  const auto refusal = [&](const Problem& problem) -> std::string {
    try {
      estimate(problem, {.backend = backend});
    } catch (const InvalidArgument& error) {
      return error.what();
    }
    return "";
  };
  CHECK(
      refusal({.shape = {4, 4, 4}, .kinds = {Kind::dct2, Kind::dft}}).starts_with("there are 2 kinds for 3"));
  CHECK(refusal({.shape = {4, 1}, .kinds = {Kind::dct1}}) ==
        "a dct1 needs at least 2 points, but axis 1 has 1");
  CHECK(refusal({.shape = {4, 4}, .modes = {4}}).starts_with("there are 1 counts of modes for 2"));
  CHECK(refusal({.shape = {4, 4}, .modes = {4, 5}}).starts_with("cannot keep 5 modes along axis 1"));
  CHECK(refusal({.shape = {4, 4}, .modes = {0, 4}}).starts_with("cannot keep 0 modes along axis 0"));
}

}  // namespace
}  // namespace bigfft::test
