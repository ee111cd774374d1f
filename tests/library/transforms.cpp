// Small transforms against direct sums.
#include "support/engines.hpp"

namespace bigfft::test {
namespace {

struct Arrangement {
  Placement input{};
  Placement output{};
  bool same_array = false;
};

Tensor run_in_place(const Plan& plan, const Problem& problem, const Tensor& values, Placement placement) {
  const SharedArrays arrays = arrays_in_place(problem, placement);
  arrays.input.write(values);
  plan.execute(arrays.input.data(), arrays.output.data());
  CHECK(arrays.larger.gaps_intact());
  return arrays.output.read();
}

Tensor run_apart(const Plan& plan, const Problem& problem, const Tensor& values, Arrangement arrangement) {
  const Array input(problem.input_type(), values, problem.input_strides, arrangement.input);
  const Array output(problem.output_type(), problem.output_shape(), problem.output_strides,
                     arrangement.output);
  plan.execute(input.data(), output.data());
  const bool input_kept = problem.overwrite_input || input.read() == values;
  CHECK(input_kept);
  CHECK(input.gaps_intact());
  CHECK(output.gaps_intact());
  return output.read();
}

/// Random values are not Hermitian, so every inverse real transform here is also held to NumPy's treatment
/// of such input.
class Trial {
 public:
  explicit Trial(const Problem& problem)
      : problem_(problem),
        values_(Random(count(problem.shape)).tensor(problem.input_shape(), problem.input_type())),
        expected_(direct_transform(problem, values_)) {}

  void check(const Plan& plan, Arrangement arrangement = {}) const {
    INFO(text(problem_) << (arrangement.same_array ? ", on one array\n" : "\n") << describe(plan.report()));
    const Tensor result = problem_.in_place || arrangement.same_array
                              ? run_in_place(plan, problem_, values_, arrangement.input)
                              : run_apart(plan, problem_, values_, arrangement);
    CHECK(relative_error(result, expected_) <=
          tolerance(problem_.type, transform_points(problem_.shape, problem_.axes)));
  }

  Report check(const Options& options, Arrangement arrangement = {}) const {
    INFO(text(problem_) << "; " << text(options, arrangement.input, arrangement.output));
    Context context(options);
    const Plan plan = context.plan(problem_);
    check(plan, arrangement);
    check_memory(context, estimate(problem_, options));
    return plan.report();
  }

 private:
  Problem problem_;
  Tensor values_;
  Tensor expected_;
};

auto estimator_of(const Problem& problem) {
  return [problem](const Options& options) { return estimate(problem, options); };
}

void make_in_place(Problem& problem) {
  problem.in_place = true;
  problem.resize_from = {};
  if (is_complex(problem.type)) return;
  const int innermost = static_cast<int>(problem.shape.size()) - 1;
  problem.axes = listed_axes(problem.axes, problem.shape);
  if (std::erase(problem.axes, innermost) == 0) problem.axes.pop_back();
  problem.axes.push_back(innermost);
}

/// Returns whether the problem is to run on one array.
bool draw_layout(Random& random, Problem& problem) {
  const bool can_share = is_complex(problem.type) && problem.resize_from.empty();
  if (can_share && random.one_in(5)) {
    problem.input_strides = problem.output_strides = random.strides(problem.shape);
    return true;
  }
  if (random.one_in(5)) {
    make_in_place(problem);
    return true;
  }
  problem.input_strides = random.strides(problem.input_shape());
  problem.output_strides = random.strides(problem.output_shape());
  problem.overwrite_input = !is_complex(problem.output_type()) && random.one_in(3);
  return false;
}

}  // namespace

TEST_CASE("The reference gives NumPy's values", "[cpu][transforms]") {
  const auto line = [](const std::vector<Complex>& values) {
    return Tensor({std::ssize(values)}, [&](const Shape& index) { return values[index[0]]; });
  };
  const Problem real{.shape = {4}, .type = Type::float64};
  CHECK(relative_error(direct_transform(real, line({1, 2, 3, 4})), line({10, {-2, 2}, -2})) < 1e-15);
  CHECK(relative_error(direct_transform(real.inverted(), line({{10, 7}, {-2, 2}, {-2, 5}})),
                       line({1, 2, 3, 4})) < 1e-15);
  const Tensor ramp = line({1, 2, 3});
  const Tensor kernel = line({1, 10, 100, 1000});
  CHECK(relative_error(direct_convolution(ramp, kernel, Boundary::zero), line({12, 123, 1230})) == 0);
  CHECK(relative_error(direct_convolution(ramp, kernel, Boundary::wrap), line({2312, 3123, 1231})) == 0);
  CHECK(relative_error(direct_convolution(ramp, kernel, Boundary::reflect), line({2112, 1123, 1233})) == 0);
}

ENGINE_TEST("Every type, direction and norm matches direct sums", "[transforms]") {
  Context context({.backend = backend, .device_memory = 64 * KiB});
  for (const Type type : all_types) {
    for (const Direction direction : both_directions) {
      for (const Norm norm : {Norm::backward, Norm::ortho, Norm::forward}) {
        const Problem problem{.shape = {20, 21, 24}, .type = type, .direction = direction, .norm = norm};
        Trial(problem).check(context.plan(problem));
      }
    }
  }
}

ENGINE_TEST("Any length works: one, two, odd, prime", "[transforms]") {
  Context context({.backend = backend, .device_memory = 4 * MiB});
  for (const Shape& shape :
       std::vector<Shape>{{1}, {2}, {1009}, {1, 1, 1}, {5, 1}, {1, 6}, {3, 2}, {131, 17}, {7, 13, 11}}) {
    for (const Type type : {Type::float32, Type::complex128}) {
      for (const Direction direction : both_directions) {
        const Problem problem{.shape = shape, .type = type, .direction = direction};
        Trial(problem).check(context.plan(problem));
      }
    }
  }
}

TEST_CASE("Short lines are right for each mix of factors, and for any number of neighbours",
          "[cpu][transforms]") {
  if (!is_present(Backend::cpu, "short lines")) return;
  Context context({.backend = Backend::cpu, .threads = 1});
  Random random(0);
  std::vector<Index> lengths{63,  64,  75,  90,   98,   125,  128,  147, 210,
                             243, 256, 512, 1024, 1125, 1215, 2048, 2187};
  for (Index length = 1; length <= 50; ++length) lengths.push_back(length);
  for (const Index length : lengths) {
    for (const Type type : all_types) {
      for (const int axis : {0, 1}) {
        Problem problem{.shape = {length, length},
                        .type = type,
                        .axes = {axis},
                        .direction = random.pick({Direction::forward, Direction::inverse})};
        problem.shape[1 - axis] = length > 256 ? 1 : random.between(1, 19);
        if (random.one_in(3)) (problem.resize_from = problem.shape)[axis] = random.between(1, 2 * length);
        Trial(problem).check(context.plan(problem));
      }
    }
  }
}

TEST_CASE("On the CPU a line has the same bits whichever lines share its batch", "[cpu][transforms]") {
  if (!is_present(Backend::cpu, "same bits")) return;
  Context context({.backend = Backend::cpu, .threads = 1});
  // So many that some go to each width of vector, and some are left over.
  constexpr Index lines = 31;
  for (const Index length : {35, 45, 48, 2205}) {
    const std::vector<float> input = [&] {
      std::vector<float> values(lines * length);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i % 1009));
      values[length + 1] = std::numeric_limits<float>::quiet_NaN();
      return values;
    }();
    const Index modes = length / 2 + 1;
    std::vector<std::complex<float>> together(lines * modes);
    std::vector<std::complex<float>> alone(modes);
    context.plan(Problem{.shape = {lines, length}, .type = Type::float32, .axes = {1}})
        .execute(input.data(), together.data());
    Plan single = context.plan(Problem{.shape = {1, length}, .type = Type::float32, .axes = {1}});
    for (Index line = 0; line < lines; ++line) {
      single.execute(&input[line * length], alone.data());
      CHECK(std::equal(alone.begin(), alone.end(), &together[line * modes]) == (line != 1));
    }
  }
}

TEST_CASE("On the CPU the budget and the threads change no bit of a transform", "[cpu][transforms]") {
  if (!is_present(Backend::cpu, "same bits")) return;
  for (const Type type : all_types) {
    const Problem problem{.shape = {20, 64, is_double(type) ? 35 : 36}, .type = type, .norm = Norm::ortho};
    const Tensor values = Random(0).tensor(problem.shape, type);
    const auto under = [&](Index budget, int threads) {
      Context context({.backend = Backend::cpu, .threads = threads, .device_memory = budget});
      return run_apart(context.plan(problem), problem, values, {});
    };
    const bool same = under(16 * MiB, 1) == under(200 * KiB, 2);
    CHECK(same);
  }
}

ENGINE_TEST("The last axis listed is the one that is halved", "[transforms]") {
  Context context({.backend = backend, .device_memory = 32 * KiB});
  for (const auto& axes : std::vector<std::vector<int>>{{0}, {2}, {3, 0}, {0, 2}, {2, 1, 0}, {-1, 0, 2}}) {
    const Problem problem{.shape = {8, 3, 15, 12}, .type = Type::float64, .axes = axes};
    Shape half = problem.shape;
    half[axes.back()] = half[axes.back()] / 2 + 1;
    CHECK(problem.output_shape() == half);
    CHECK(problem.inverted().input_shape() == half);
    CHECK(problem.inverted().output_shape() == problem.shape);
    Trial(problem).check(context.plan(problem));
    Trial(problem.inverted()).check(context.plan(problem.inverted()));
  }
}

ENGINE_TEST("A real transform runs in place on padded rows", "[transforms]") {
  for (const Index length : {20, 21}) {
    for (const Index budget : {16 * KiB, 4 * MiB}) {
      const Problem problem{.shape = {24, 18, length}, .type = Type::float32, .in_place = true};
      Trial(problem).check({.backend = backend, .device_memory = budget});
      Trial(problem.inverted()).check({.backend = backend, .device_memory = budget});
    }
  }
}

ENGINE_TEST("What is cropped away costs nothing", "[transforms]") {
  const Options options{.backend = backend, .device_memory = 32 * KiB};
  for (const Direction direction : both_directions) {
    Problem problem{.shape = {20, 18, 16}, .type = Type::float32, .direction = direction};
    const Report plain = estimate(problem, options);
    problem.resize_from = {50, 60, 70};
    const Report cropped = Trial(problem).check(options);
    CHECK(cropped.memory.host_bytes == plain.memory.host_bytes);
    CHECK(cropped.passes.front().bytes == plain.passes.front().bytes);
  }
}

ENGINE_TEST("Any split gives the same answer", "[transforms]") {
  const Problem real{.shape = {30, 32, 36}, .type = Type::float64};
  for (const Problem& problem : {Problem{.shape = real.shape}, real, real.inverted()}) {
    const Trial trial(problem);
    const Index smallest = smallest_budget({.backend = backend, .threads = 2}, estimator_of(problem));
    const auto passes_under = [&](Index budget) {
      return trial.check({.backend = backend, .threads = 2, .device_memory = budget}).passes.size();
    };
    CHECK(passes_under(smallest) == 3);
    for (Index budget = 3 * smallest; budget < 200 * KiB; budget *= 3) CHECK(passes_under(budget) >= 2);
    CHECK(passes_under(200 * KiB) == 2);
    CHECK(passes_under(16 * MiB) <= 2);
  }
}

ENGINE_TEST("Random transforms match direct sums within their budgets", "[properties]") {
  for (int seed = 0; seed < random_cases(backend, 500); ++seed) {
    Random random(seed);
    Problem problem = random.problem(random.pick({200, 4000, 4000, 30000}));
    const bool same_array = draw_layout(random, problem);
    INFO("seed " << seed << ": " << text(problem));
    const Index bytes = count(problem.shape) * size_of(problem.type);
    const Options options = random_options(random, backend, bytes, estimator_of(problem));
    Trial(problem).check(options,
                         {random_placement(random, backend), random_placement(random, backend), same_array});
  }
}

GPU_TEST("One plan serves every mix of pageable, pinned and device arrays", "[places]") {
  const Problem real{.shape = {24, 20, 30}, .type = Type::float32};
  const Problem strided{
      .shape = real.shape, .input_strides = {-1, 25, 500}, .output_strides = {1300, -62, 2}};
  for (const Problem& problem : {Problem{.shape = real.shape}, real, real.inverted(), strided}) {
    const Trial trial(problem);
    for (const Index budget : {32 * KiB, 96 * KiB, 4 * MiB}) {
      const Options options{.backend = backend, .device_memory = budget};
      const Plan plan = Context(options).plan(problem);
      for (const Place from : all_places) {
        for (const Place to : all_places) {
          for (const bool shifted : {false, true}) {
            INFO(text(options, {from, shifted}, {to, shifted}));
            trial.check(plan, {{from, shifted}, {to, shifted}});
          }
        }
        const bool can_share = is_complex(problem.type) && problem.input_strides == problem.output_strides;
        INFO(text(options, {from}, {from}));
        if (can_share) trial.check(plan, {.input = {from}, .same_array = true});
      }
    }
  }
}

}  // namespace bigfft::test
