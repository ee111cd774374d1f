// Deconvolution, correlation, resampling, and the options of filters and spectra.
#include "support/imaging.hpp"

#include <algorithm>
#include <array>

#include "support/engines.hpp"

namespace bigfft::test {
namespace {

/// With random strides, places, threads and budget.
Tensor run_somehow(Random& random, Backend backend, Field field, const Operation& operation,
                   const Tensor& values, const Shape& shape) {
  const bool in_place = shape == field.shape && random.one_in(4);
  field.input_strides = random.strides(field.shape);
  field.output_strides = in_place ? field.input_strides : random.strides(shape);
  const auto estimator = [&](const Options& options) { return estimate(field, operation, options); };
  const Options options =
      random_options(random, backend, count(field.shape) * size_of(field.type), estimator);
  const Array input(field.type, values, field.input_strides, random_placement(random, backend));
  const Array output =
      in_place ? input : Array(field.type, shape, field.output_strides, random_placement(random, backend));
  Context context(options);
  const Plan plan = context.plan(field, operation);
  check_memory(context, estimator(options));
  plan.execute(input.data(), output.data());
  const bool input_kept = in_place || input.read() == values;
  CHECK(input_kept);
  CHECK(output.gaps_intact());
  UNSCOPED_INFO(text(field) << "; " << text(options) << "\n" << describe(plan.report()));
  return output.read();
}

double round_trip_tolerance(const Field& field) { return 3 * tolerance(field.type, 8 * count(field.shape)); }

Tensor rolled(const Tensor& values, const Shape& shift) {
  return {values.shape, [&](Shape at) {
            for (std::size_t axis = 0; axis < at.size(); ++axis)
              at[axis] = (at[axis] - shift[axis] + values.shape[axis]) % values.shape[axis];
            return values[at];
          }};
}

}  // namespace

ENGINE_TEST("Deconvolution follows its definition under any budget", "[imaging]") {
  for (int seed = 0; seed < random_cases(backend, 120); ++seed) {
    Random random(seed);
    const auto [field, image, psf, boundary] = Blurred::draw(random, random.pick({100, 3000}));
    const Array taps(field.type, psf);
    const Index iterations = random.between(1, 4);
    INFO("seed " << seed << ", PSF " << text(psf.shape) << ", boundary " << static_cast<int>(boundary));
    const Tensor result =
        run_somehow(random, backend, field, Deconvolution{taps.data(), psf.shape, iterations, boundary, true},
                    image, field.shape);
    CHECK(relative_error(result, direct_deconvolution(image, psf, iterations, boundary)) <=
          (is_double(field.type) ? 1e-11 : 1e-5));
  }
}

ENGINE_TEST("The quicker deconvolutions give the same under any budget as on the CPU with room",
            "[imaging]") {
  for (int seed = 0; seed < random_cases(backend, 30); ++seed) {
    Random random(seed);
    const auto [field, image, psf, boundary] = Blurred::draw(random, random.pick({100, 3000}));
    const Array taps(field.type, psf);
    const Restoration method = random.pick({Restoration::accelerated, Restoration::wb, Restoration::wiener});
    const Deconvolution deconvolution{taps.data(), psf.shape, method == Restoration::wiener ? 0 : 3,
                                      boundary,    true,      method};
    INFO("seed " << seed << ", method " << static_cast<int>(method) << ", boundary "
                 << static_cast<int>(boundary));
    const Array expected(field.type, field.shape);
    Context({.backend = Backend::cpu})
        .plan(field, deconvolution)
        .execute(Array(field.type, image).data(), expected.data());
    CHECK(relative_error(run_somehow(random, backend, field, deconvolution, image, field.shape),
                         expected.read()) <= (is_double(field.type) ? 1e-10 : 1e-4));
  }
}

ENGINE_TEST("Pixels that a one-sided PSF leaves unlit do not spoil a deconvolution", "[imaging]") {
  const Field field{{40, 36}, GENERATE(Type::float32, Type::float64)};
  Random random(2);
  const Tensor image(field.shape, [&](const Shape&) { return std::round(random.real(20, 60)); });
  const Tensor streak({3, 9}, [](const Shape& at) { return at[0] == 1 && at[1] > 4 ? 1 : 0; });
  const Tensor shift({4, 3}, [](const Shape& at) { return at == Shape{0, 2} ? 1 : 0; });
  for (const Tensor& psf : {streak, shift}) {
    const Array taps(field.type, psf);
    const Tensor expected = direct_deconvolution(image, psf, 5, Boundary::zero);
    for (int repeat = 0; repeat < 4; ++repeat) {
      const Tensor result =
          run_somehow(random, backend, field, Deconvolution{taps.data(), psf.shape, 5, Boundary::zero, true},
                      image, field.shape);
      CHECK(relative_error(result, expected) <= (is_double(field.type) ? 1e-11 : 1e-5));
    }
  }
}

ENGINE_TEST("Mirrored edges take the true transpose of a lopsided PSF of any length", "[imaging]") {
  const Field field{{3, 5, 14}, Type::float64, {1, 2}};
  const Shape shape = GENERATE(Shape{1, 9, 6}, Shape{1, 10, 1}, Shape{1, 11, 3}, Shape{1, 34, 29});
  const bool symmetric_rows = GENERATE(false, true);
  Random random(3);
  const Tensor image(field.shape, [&](const Shape&) { return random.real(20, 60); });
  const Tensor psf(shape, [&](const Shape& at) { return 1 + at[1] + (symmetric_rows ? 0 : at[2] * at[2]); });
  const Array taps(field.type, psf);
  const Tensor result =
      run_somehow(random, backend, field, Deconvolution{taps.data(), shape, 3, Boundary::reflect, true},
                  image, field.shape);
  CHECK(relative_error(result, direct_deconvolution(image, psf, 3, Boundary::reflect)) <= 1e-11);
}

ENGINE_TEST("Scaling a batch scales its deconvolution, over the range of the type", "[imaging]") {
  const Field field{{3, 120, 101}, GENERATE(Type::float32, Type::float64), {1, 2}};
  const double most = is_double(field.type) ? 1e305 : 1e35;
  const std::array scales{1 / most, most, 1.0};
  Random random(4);
  // The right third is dark.
  const Tensor plain({1, 120, 101}, [&](const Shape& at) { return at[2] > 66 ? 0 : random.real(20, 60); });
  const Tensor exact(field.shape, [&](const Shape& at) { return scales[at[0]] * plain[{0, at[1], at[2]}]; });
  const Tensor image = Array(field.type, exact).read();
  for (const double last : {1.0, 1.5}) {
    const Tensor psf({1, 3, 3}, [&](const Shape& at) {
      return at[1] == 1 && at[2] == 1 ? 4 : at[2] == 2 ? last : 1;
    });
    const Array taps(field.type, psf);
    const Tensor expected = direct_deconvolution(plain, psf, 4, Boundary::reflect);
    for (int repeat = 0; repeat < 3; ++repeat) {
      const Tensor result =
          run_somehow(random, backend, field, Deconvolution{taps.data(), psf.shape, 4}, image, field.shape);
      for (Index batch = 0; batch < 3; ++batch) {
        const Tensor unscaled = result.part({{batch, 0, 0}, {batch + 1, 120, 101}}).scaled(1 / scales[batch]);
        CHECK(relative_error(unscaled, expected) <= (is_double(field.type) ? 1e-11 : 1e-5));
      }
    }
  }
}

ENGINE_TEST("Signed data is refused wherever it lies, before anything is written", "[imaging]") {
  const std::array<float, 3> psf{1, 2, 1};
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    Field field{{30, 20}, Type::float32, {1}};
    field.input_strides = field.output_strides = random.strides(field.shape);
    const Plan plan = Context({.backend = backend}).plan(field, Deconvolution{psf.data(), {3}, 2});
    const auto array_with = [&](double low) {
      return Array(field.type, Tensor(field.shape, [&](const Shape& at) { return at[0] < 15 ? 100 : low; }),
                   field.input_strides, random_placement(random, backend));
    };
    const Array signed_data = array_with(-91);
    const Tensor before = signed_data.read();
    CHECK_THROWS_WITH(plan.execute(signed_data.data(), signed_data.data()), Says("negative"));
    CHECK((signed_data.read() == before));
    const Array noisy = array_with(-89);
    CHECK_NOTHROW(plan.execute(noisy.data(), noisy.data()));
  }
}

ENGINE_TEST("A plan keeps its own, prepared copy of a measured PSF", "[imaging]") {
  const Field field{{30, 28}, Type::float64};
  const auto spot = [](const Shape& shape, const Shape& peak, double pedestal) {
    return Tensor(shape, [&](const Shape& at) {
      return pedestal + std::exp(-(std::pow(at[0] - peak[0], 2) + std::pow(at[1] - peak[1], 2)) / 2);
    });
  };
  Random random(5);
  const Tensor image(field.shape, [&](const Shape&) { return random.real(20, 60); });
  const Plan plan =
      Context({.backend = backend})
          .plan(field, Deconvolution{Array(field.type, spot({20, 22}, {12, 8}, 0.1)).data(), {20, 22}, 3});
  const Array values(field.type, image);
  plan.execute(values.data(), values.data());
  CHECK(relative_error(values.read(),
                       direct_deconvolution(image, spot({13, 13}, {6, 6}, 0), 3, Boundary::reflect)) <= 1e-6);
}

ENGINE_TEST("A blurred, noisy phantom comes back closer to the truth", "[imaging]") {
  const Field field{{96, 80}, Type::float32};
  const Tensor truth(field.shape, [](const Shape& at) {
    return at[1] > 60 ? 0 : at[0] % 12 < 3 && at[1] % 10 < 3 ? 1000 : 50;
  });
  const Tensor psf({8, 7}, [](const Shape& at) {
    return std::exp(-(std::pow(at[0] - 3, 2) + std::pow(at[1] - 3, 2)) / 4.5) / 14;
  });
  Random random(1);
  Tensor image = direct_convolution(truth, psf, Boundary::reflect);
  for (Complex& value : image.values)
    value = std::round(value.real() + std::sqrt(value.real()) * random.real(-1.7, 1.7));
  const Array input(field.type, image);
  const Array taps(field.type, psf);
  constexpr Index iterations = 30;
  const Deconvolution deconvolution{taps.data(), psf.shape, iterations, Boundary::reflect, true};
  const Tensor expected = direct_deconvolution(image, psf, iterations, Boundary::reflect);
  CHECK(distance(expected, truth) < 0.7 * distance(image, truth));
  for (const Index budget : {backend == Backend::cpu ? 16 * KiB : 40 * KiB, 64 * KiB, 16 * MiB}) {
    const Array output(field.type, field.shape);
    std::vector<Progress> seen;
    const Plan plan = Context({.backend = backend, .device_memory = budget}).plan(field, deconvolution);
    plan.execute(input.data(), output.data(), [&](const Progress& progress) { seen.push_back(progress); });
    CHECK(relative_error(output.read(), expected) <= 1e-4);
    CHECK(std::ranges::is_sorted(seen, {}, &Progress::iteration));
    CHECK(std::ranges::is_sorted(seen, {}, &Progress::bytes_done));
    CHECK(seen.back().iteration == iterations - 1);
    CHECK(seen.back().iterations == iterations);
    CHECK(seen.back().bytes_done == seen.back().bytes_total);
  }
}

TEST_CASE("A deconvolution's schedule does not grow with its iterations", "[cpu][imaging]") {
  const auto planned = [](Index length, Index iterations, Index budget) {
    return estimate({Shape(3, length)}, Deconvolution{nullptr, {33, 33, 33}, iterations},
                    {.backend = Backend::cuda, .device_memory = budget, .host_memory = 64 * GiB});
  };
  const Report large = planned(1024, 10, GiB);
  INFO(describe(large));
  CHECK(planned(1024, Deconvolution::max_iterations, GiB).passes.size() <= large.passes.size() + 1);
  Index bytes = 0;
  for (const PassReport& pass : large.passes) bytes += pass.bytes;
  CHECK(bytes <= 10 * 9 * 4 * GiB);
  for (const PassReport& pass : planned(512, 10, 70 * GiB).passes) {
    if (pass.description.starts_with("10 times"))
      CHECK_THAT(pass.description, Says("times: device ->") && !Says("host"));
  }
}

ENGINE_TEST("A correlation follows its definition, and its peak is the shift", "[imaging]") {
  for (int seed = 0; seed < random_cases(backend, 120); ++seed) {
    Random random(seed);
    Field field = random.field(random.pick({100, 3000}));
    const Correlation correlation{random.one_in(2)};
    std::vector<int> axes = listed_axes(field.axes, field.shape);
    std::ranges::sort(axes);
    Shape roll(field.shape.size());
    Shape shift;
    for (const int axis : axes)
      roll[axis] =
          shift.emplace_back(mode_number(random.between(0, field.shape[axis] - 1), field.shape[axis]));
    const Tensor second = random.tensor(field.shape, field.type);
    const Tensor first = rolled(second, roll);
    for (Shape* strides : {&field.input_strides, &field.second_strides, &field.output_strides})
      *strides = random.strides(field.shape);
    const auto estimator = [&](const Options& options) {
      return estimate_correlation(field, correlation, options);
    };
    const Options options =
        random_options(random, backend, count(field.shape) * size_of(field.type), estimator);
    const Array a(field.type, first, field.input_strides, random_placement(random, backend));
    const Array b(field.type, second, field.second_strides, random_placement(random, backend));
    const Array output(field.type, field.shape, field.output_strides, random_placement(random, backend));
    const CorrelationPlan plan = Context(options).plan_correlation(field, correlation);
    INFO("seed " << seed << ": " << text(field) << "\n" << describe(plan.report()));
    const Peak peak = plan.execute(a.data(), b.data(), output.data());
    const Tensor result = output.read();
    // A phase is only as exact as its mode is large.
    CHECK(relative_error(result, direct_correlation(field, first, second, correlation.phase)) <=
          round_trip_tolerance(field) * (correlation.phase ? 100 : 1));
    CHECK(peak.shift == shift);
    CHECK((peak.distinct || correlation.phase));
    const double highest =
        std::abs(std::ranges::max(result.values, {}, [](Complex value) { return std::abs(value); }));
    CHECK(std::abs(peak.height / highest - 1) < (field.type == Type::complex64 ? 1e-7 : 1e-12));
  }
}

ENGINE_TEST("A correlation finds its shift however far the means dwarf the features", "[imaging]") {
  const Type type = GENERATE(Type::float32, Type::complex64, Type::float64);
  const Tensor blob({GENERATE(1, 2), 301, 200}, [](const Shape& at) {
    return std::round(1e4 + 30 * std::exp(-(std::pow(at[1] - 90, 2) + std::pow(at[2] - 70, 2)) / 400));
  });
  const Field field{blob.shape, type, {1, 2}};
  const Array a(type, rolled(blob, {0, 7, 4}));
  const Array b(type, blob);
  const Array output(type, blob.shape);
  const CorrelationPlan plan =
      Context({.backend = backend, .device_memory = 256 * KiB}).plan_correlation(field);
  const Peak peak = plan.execute(a.data(), b.data(), output.data());
  CHECK(peak.distinct == (blob.shape[0] == 1));
  CHECK(peak.shift == Shape{7, 4});
  double energy = 0;
  for (const Complex value : blob.values) energy += std::norm(value) / static_cast<double>(blob.shape[0]);
  CHECK(std::abs(peak.height / energy - 1) < 1e-7);
  CHECK(std::abs(output.read()[{0, 7, 4}] / energy - 1.0) < 1e-7);

  const Array flat(type, Tensor(blob.shape, [](const Shape&) { return 1e4; }));
  if (!is_double(type)) CHECK(!plan.execute(a.data(), flat.data(), output.data()).distinct);
}

ENGINE_TEST("The phase correlation of zeros is zeros, with no shift", "[imaging]") {
  const Field field{{12, 10}};
  const Array zeros(field.type, Tensor(field.shape));
  const Array output(field.type, field.shape);
  const Peak peak = Context({.backend = backend})
                        .plan_correlation(field, {true})
                        .execute(zeros.data(), zeros.data(), output.data());
  CHECK(output.read().norm() == 0);
  CHECK(peak.shift == Shape{0, 0});
}

ENGINE_TEST("Resampling evaluates the interpolant", "[imaging]") {
  for (int seed = 0; seed < random_cases(backend, 200); ++seed) {
    Random random(seed);
    Field field = random.field(random.pick({30, 1500}));
    Shape shape = field.shape;
    for (const int axis : listed_axes(field.axes, field.shape))
      shape[axis] = random.between(1, std::min<Index>(100, 2 * shape[axis] + 1));
    if (random.one_in(2)) field.axes.clear();
    INFO("seed " << seed << ", to " << text(shape));
    const Tensor values = random.tensor(field.shape, field.type);
    const Boundary boundary = random.pick({Boundary::wrap, Boundary::reflect});
    const Tensor result = run_somehow(random, backend, field, Resampling{shape, boundary}, values, shape);
    CHECK(distance(result, direct_resampling(values, shape, boundary)) <=
          (is_double(field.type) ? 1e-12 : 2e-6) * std::sqrt(count(shape)));
  }
}

ENGINE_TEST("Filters reflect, take a sigma for each axis, and have soft edges", "[imaging]") {
  for (int seed = 0; seed < random_cases(backend, 120); ++seed) {
    Random random(seed);
    const Field field = random.field(random.pick({50, 600}));
    Filter filter = random.filter();
    filter.boundary = random.pick({Boundary::wrap, Boundary::reflect});
    if (filter.gaussian.empty()) filter.order = random.pick({0, 1, 2, 7});
    if (!filter.gaussian.empty()) filter.gaussian.resize(listed_axes(field.axes, field.shape).size());
    for (double& sigma : filter.gaussian) sigma = random.pick({0.0, 0.4, 1.3});
    INFO("seed " << seed);
    const Tensor values = random.tensor(field.shape, field.type);
    const Tensor result = run_somehow(random, backend, field, filter, values, field.shape);
    CHECK(distance(result, direct_filter(field, filter, values)) <=
          round_trip_tolerance(field) * values.norm());
  }
}

ENGINE_TEST("A paired spectrum has the sums of two windowed fields", "[imaging]") {
  for (int seed = 0; seed < random_cases(backend, 80); ++seed) {
    Random random(seed);
    Field field = random.field(random.pick({100, 2000}));
    const Shells shells{random.pick({0, 5, 900}), random.pick({Window::none, Window::hann}), {}, true};
    Tensor window(field.shape, [](const Shape&) { return 1; });
    for (const int axis : listed_axes(field.axes, field.shape)) {
      if (shells.window == Window::none || field.shape[axis] == 1) continue;
      window = {field.shape, [&](const Shape& at) {
                  return window[at] * (1 - root_of_unity(at[axis], field.shape[axis]).real());
                }};
    }
    window = window.scaled(std::sqrt(count(field.shape)) / window.norm());
    const Tensor x = random.tensor(field.shape, field.type);
    const Tensor y = random.tensor(field.shape, field.type);
    const auto totals = [&](double of_x, double of_y) {
      return direct_spectrum(
                 field, shells,
                 {field.shape, [&](const Shape& at) { return window[at] * (of_x * x[at] + of_y * y[at]); }})
          .total;
    };
    field.input_strides = random.strides(field.shape);
    field.second_strides = random.strides(field.shape);
    const Options options =
        random_options(random, backend, count(field.shape) * size_of(field.type),
                       [&](const Options& trial) { estimate_spectrum(field, shells, trial); });
    const PowerSpectrum found = Context(options)
                                    .plan_spectrum(field, shells)
                                    .execute_pair(Array(field.type, x, field.input_strides).data(),
                                                  Array(field.type, y, field.second_strides).data());
    INFO("seed " << seed << ": " << text(field));
    const std::array expected{totals(1, 0), totals(0, 1), totals(1, 1)};
    double error = 0;
    for (std::size_t shell = 0; shell < expected[0].size(); ++shell) {
      const double first = expected[0][shell];
      const double second = expected[1][shell];
      const double cross = (expected[2][shell] - first - second) / 2;
      error += std::abs(found.total.at(shell) - first) + std::abs(found.total_with.at(shell) - second) +
               std::abs(found.cross.at(shell) - cross) +
               std::abs(found.correlation.at(shell) * std::sqrt(first * second) - cross);
    }
    CHECK(error <=
          4 * round_trip_tolerance(field) * count(field.shape) / transform_points(field.shape, field.axes));
  }
}

ENGINE_TEST("A maximum frequency sets the width of the shells", "[imaging]") {
  const Field field{{40}, Type::complex128, {}, {0.5}};
  const Array wave(field.type,
                   Tensor(field.shape, [](const Shape& at) { return root_of_unity(3 * at[0], 40); }));
  const PowerSpectrum found = Context({.backend = backend})
                                  .plan_spectrum(field, {.bins = 4, .max_frequency = 0.2})
                                  .execute(wave.data());
  CHECK(std::abs(found.frequency.at(4) - 0.2) < 1e-15);
  CHECK(std::abs(found.total.at(3) - 1) < 1e-14);
  CHECK(found.modes == std::vector<Index>{1, 2, 2, 2, 2});
}

ENGINE_TEST("Imaging operations that make no sense are refused with the cause", "[imaging]") {
  Context context({.backend = backend});
  const auto refused = [&](const char* cause, const Operation& operation, const Field& field = {{8, 9}}) {
    CHECK_THROWS_AS(context.plan(field, operation), InvalidArgument);
    CHECK_THROWS_WITH(context.plan(field, operation), Says(cause));
  };
  const std::array<float, 6> psf{1, -1, 0, 0, -2, NAN};
  const std::complex<float> not_real = 1;
  refused("sum is zero", Deconvolution{&psf[0], {1, 2}, 1});
  refused("sum is zero", Deconvolution{&psf[2], {1, 2}, 1});
  refused("without its negative values", Deconvolution{&psf[4], {1, 1}, 1});
  refused("NaN", Deconvolution{&psf[5], {1, 1}, 1});
  refused("PSF is a null pointer", Deconvolution{nullptr, {1, 1}, 1});
  refused("PSF is complex", Deconvolution{&not_real, {1, 1}, 1});
  refused("one axis for each", Deconvolution{&psf[0], {1}, 1});
  const std::array<float, 2> two_planes{1, 1};
  refused("list it in the axes", Deconvolution{two_planes.data(), {2, 1}, 1}, {{1, 9}, Type::float32, {1}});
  refused("crop it", Deconvolution{psf.data(), {20000, 20000}, 1});
  refused("in 0 iterations", Deconvolution{&psf[0], {1, 1}});
  refused("1 to 1000000", Deconvolution{&psf[0], {1, 1}, INT64_MAX});
  refused("complex", Deconvolution{&psf[0], {1, 1}, 1}, {{8, 9}, Type::complex64});
  refused("a length for each axis", Resampling{{4}});
  refused("only the listed axes", Resampling{{4, 4}}, {{8, 9}, Type::float32, {0}});
  refused("resampled shape", Resampling{{4, 0}});
  refused("wrap or reflect", Resampling{{4, 4}, Boundary::zero});
  refused("3 sigmas", Filter{.gaussian = {1, 2, 3}});
  refused("not a gaussian", Filter{.gaussian = 1, .order = 2});
  refused("wrap or reflect", Filter{.gaussian = 1, .boundary = Boundary::zero});
  CHECK_THROWS_WITH(context.plan_spectrum({{8, 9}}, {.max_frequency = 0}), Says("maximum frequency"));
  CHECK_THROWS_WITH(context.plan_spectrum({{1}}, {.paired = true}).execute(psf.data()), Says("2 inputs"));
}

}  // namespace bigfft::test
