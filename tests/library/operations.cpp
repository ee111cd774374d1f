// The fused operations, against direct sums and analytic solutions.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>

#include <cstring>

#include "support/engines.hpp"

namespace bigfft::test {
namespace {

constexpr double pi = std::numbers::pi;

Type with_precision_of(Type type, bool complex) {
  if (complex) return is_double(type) ? Type::complex128 : Type::complex64;
  return is_double(type) ? Type::float64 : Type::float32;
}

/// Two transforms and a product.
double fused_tolerance(const Field& field) {
  return 2 * tolerance(field.type, transform_points(field.shape, field.axes));
}

Tensor apply(const Plan& plan, const Field& field, const Tensor& values) {
  const Array array(field.type, values);
  plan.execute(array.data(), array.data());
  return array.read();
}

/// Runs an operation with random strides, places, threads and budget.
Tensor apply_somehow(Random& random, Backend backend, Field field, const Operation& operation,
                     const Tensor& values, Type result_type) {
  const bool in_place = result_type == field.type && random.one_in(4);
  field.input_strides = random.strides(field.shape);
  field.output_strides = in_place ? field.input_strides : random.strides(field.shape);
  INFO(text(field) << (in_place ? ", in place" : ""));
  const auto estimator = [&](const Options& options) { return estimate(field, operation, options); };
  const Options options =
      random_options(random, backend, count(field.shape) * size_of(result_type), estimator);
  const Placement from = random_placement(random, backend);
  const Placement to = random_placement(random, backend);
  const Array input(field.type, values, field.input_strides, from);
  const Array output = in_place ? input : Array(result_type, field.shape, field.output_strides, to);

  Context context(options);
  const Plan plan = context.plan(field, operation);
  INFO(text(options, from, to) << "\n" << describe(plan.report()));
  plan.execute(input.data(), output.data());
  check_memory(context, estimator(options));
  const bool input_kept = in_place || input.read() == values;
  CHECK(input_kept);
  CHECK(input.gaps_intact());
  CHECK(output.gaps_intact());
  return output.read();
}

void check_product(Random& random, Backend backend, const Field& field, const Operation& operation,
                   const Tensor& gains) {
  const Tensor values = random.tensor(field.shape, field.type);
  const Tensor result = apply_somehow(random, backend, field, operation, values, field.type);
  // Rounding errors come from the whole input, however little of it the gains let through.
  const double typical_norm = values.norm() * gains.norm() / std::sqrt(count(field.shape));
  CHECK(relative_error(result, direct_product(field, gains, values), typical_norm) <= fused_tolerance(field));
}

void check_convolution(Random& random, Backend backend, const Field& field, const Shape& kernel_shape,
                       bool complex_kernel, Boundary boundary) {
  const Type kernel_type = with_precision_of(field.type, complex_kernel);
  const Tensor kernel = random.tensor(kernel_shape, kernel_type);
  const Array kernel_array(kernel_type, kernel);
  Convolution convolution{kernel_array.data(), kernel_shape, kernel_type, boundary};
  if (random.one_in(2)) {
    auto axes = listed_axes(field.axes, field.shape);
    std::sort(axes.begin(), axes.end());
    convolution.kernel_shape.clear();
    for (const int axis : axes) convolution.kernel_shape.push_back(kernel_shape[axis]);
  }
  INFO(text(field) << "; kernel " << text(convolution.kernel_shape)
                   << (complex_kernel ? ", complex" : ", real") << ", boundary "
                   << static_cast<int>(boundary));
  const Tensor values = random.tensor(field.shape, field.type);
  const Type result_type = with_precision_of(field.type, complex_kernel || is_complex(field.type));
  const Tensor result = apply_somehow(random, backend, field, convolution, values, result_type);
  CHECK(relative_error(result, direct_convolution(values, kernel, boundary), values.norm() * kernel.norm()) <=
        fused_tolerance(field));
}

/// cos(2 pi f.x + 1) for a whole number of periods along each axis.
Tensor wave(const Shape& shape, const Shape& periods) {
  return {shape, [&](const Shape& index) {
            Complex value = std::polar(1.0, 1.0);
            for (std::size_t axis = 0; axis < shape.size(); ++axis) {
              value *= root_of_unity(index[axis] * periods[axis], shape[axis]);
            }
            return value.real();
          }};
}

Tensor mix(double a, const Tensor& first, double b, const Tensor& second, double constant = 0) {
  return {first.shape, [&](const Shape& at) { return a * first[at] + b * second[at] + constant; }};
}

}  // namespace

ENGINE_TEST("Filters and Poisson act on waves as theory says, in three passes", "[operations]") {
  // The box is 10 long on each side, so the waves' frequencies are 0.3 and 0.7.
  const Field field{.shape = {20, 25, 40}, .type = Type::float64, .spacing = {0.5, 0.4, 0.25}};
  const Tensor slow = wave(field.shape, {1, -2, 2});
  const Tensor fast = wave(field.shape, {-6, 3, 2});
  const Tensor values = mix(1, slow, 1, fast, 1);
  Context context({.backend = backend, .device_memory = 96 * KiB});
  const auto error_of = [&](const Operation& operation, const Tensor& expected) {
    const Plan plan = context.plan(field, operation);
    CHECK(plan.report().passes.size() == 3);
    return relative_error(apply(plan, field, values), expected);
  };
  const auto blur = [](double frequency) { return std::exp(-2 * std::pow(pi * 0.4 * frequency, 2)); };
  const auto response = [](double frequency) { return -1 / std::pow(2 * pi * frequency, 2); };
  const double allowed = fused_tolerance(field);
  CHECK(error_of(Filter{.gaussian = 0.4}, mix(blur(0.3), slow, blur(0.7), fast, 1)) <= allowed);
  CHECK(error_of(Filter{.gaussian = 0}, values) <= allowed);
  CHECK(error_of(Filter{.lowpass = 0.3}, mix(1, slow, 0, fast, 1)) <= allowed);
  CHECK(error_of(Filter{.highpass = 0.3}, fast) <= allowed);
  CHECK(error_of(Filter{.lowpass = 0.5, .highpass = 0}, slow) <= allowed);
  CHECK(error_of(Poisson{}, mix(response(0.3), slow, response(0.7), fast)) <= allowed);
}

ENGINE_TEST("A power spectrum finds waves in their shells, in two passes", "[operations]") {
  const Field field{.shape = {32, 32, 32}, .type = Type::float32, .spacing = {0.5}};
  const Array input(field.type, mix(2, wave(field.shape, {1, -2, 2}), 4, wave(field.shape, {-6, 3, 2}), 3));
  const SpectrumPlan plan = Context({.backend = backend, .device_memory = 96 * KiB}).plan_spectrum(field);
  CHECK(plan.report().passes.size() == 2);
  std::vector<double> totals(17);
  totals[0] = 9;
  totals[3] = 2;
  totals[7] = 8;
  for (int run = 0; run < 2; ++run) {
    const PowerSpectrum spectrum = plan.execute(input.data());
    REQUIRE(spectrum.total.size() == totals.size());
    for (std::size_t shell = 0; shell < totals.size(); ++shell) {
      CHECK(std::abs(spectrum.total[shell] - totals[shell]) <= 9 * fused_tolerance(field));
      CHECK(spectrum.frequency[shell] == shell / 16.0);
    }
    CHECK(spectrum.modes[0] == 1);
    CHECK(spectrum.modes[1] == 18);
  }
}

ENGINE_TEST("Random filters and Poisson solutions match direct sums", "[operations]") {
  for (int seed = 0; seed < random_cases(backend, 120); ++seed) {
    Random random(seed);
    const Field field = random.field(random.pick({300, 6000}));
    INFO("seed " << seed << ": " << text(field));
    if (seed % 3 == 0) {
      check_product(random, backend, field, Poisson{}, gains_of(field, Poisson{}));
    } else {
      const Filter filter = random.filter();
      check_product(random, backend, field, filter, gains_of(field, filter));
    }
  }
}

ENGINE_TEST("Integers in any layout give what their values do", "[operations]") {
  for (int seed = 0; seed < 16; ++seed) {
    Random random(seed);
    const Field field = random.field(6000);
    const auto integers = static_cast<Type>(static_cast<int>(Type::uint8) + seed % 4);
    const Index size = size_of(integers);
    const Index span = Index{1} << (8 * size);
    const Index least = integers == Type::int8 || integers == Type::int16 ? -span / 2 : 0;
    const Tensor values(
        field.shape, [&](const Shape&) { return static_cast<double>(least + random.between(0, span - 1)); });
    Shape strides = random.strides(field.shape);
    if (strides.empty()) strides = dense_strides(field.shape);
    Index reach = 1;
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      reach += std::abs(strides[axis]) * field.shape[axis];
    const Block block(2 * reach * size, random.pick({Place::pageable, Place::pinned}));
    char* const first = static_cast<char*>(block.data()) + reach * size;
    for_each_index(whole(field.shape), [&](const Shape& index) {
      const auto value = static_cast<Index>(values[index].real());
      std::memcpy(first + offset_of(index, strides) * size, &value, size);
    });

    const Filter filter{.gaussian = 0.6};
    Task task(field, filter);
    task.inputs.emplace_back(strides).integers = integers;
    const Options options = random_options(random, backend, count(field.shape) * size_of(field.type),
                                           [&](const Options& trial) { return estimate(task, trial); });
    INFO("seed " << seed << ": " << text(field) << ", " << text(options));
    const Array output(field.type, field.shape, {}, random_placement(random, backend));
    Context(options).plan(task).execute(static_cast<const void*>(first), output.data());
    CHECK(relative_error(output.read(), direct_product(field, gains_of(field, filter), values),
                         values.norm()) <= 2 * tolerance(field.type, count(field.shape)));

    task.on_device = true;
    CHECK_THROWS_WITH(estimate(task, options), Says("an input of integers cannot be"));
  }
}

ENGINE_TEST("Random power spectra match direct sums", "[operations]") {
  for (int seed = 0; seed < random_cases(backend, 100); ++seed) {
    Random random(seed);
    Field field = random.field(random.pick({300, 6000}));
    field.input_strides = random.strides(field.shape);
    const Shells shells{.bins = random.one_in(2) ? 0 : random.between(1, 40)};
    const auto estimator = [&](const Options& options) { return estimate_spectrum(field, shells, options); };
    INFO("seed " << seed << ": " << text(field) << ", bins " << shells.bins);
    const Options options =
        random_options(random, backend, count(field.shape) * size_of(field.type), estimator);
    const Placement placement = random_placement(random, backend);
    INFO(text(options, placement));
    const Tensor values = random.tensor(field.shape, field.type);
    const Array input(field.type, values, field.input_strides, placement);

    Context context(options);
    const PowerSpectrum spectrum = context.plan_spectrum(field, shells).execute(input.data());
    const double typical_mode = std::pow(values.norm() / transform_points(field.shape, field.axes), 2);
    CHECK(relative_error(spectrum, direct_spectrum(field, shells, values), typical_mode) <=
          fused_tolerance(field));
    check_memory(context, estimator(options));
    const bool input_kept = input.read() == values;
    CHECK(input_kept);
  }
}

ENGINE_TEST("A field in Fortran's order needs no more memory than one in C's", "[operations]") {
  const Options options{.backend = backend, .device_memory = 16 * MiB};
  const Field rows{.shape = {512, 512, 512}};
  const Shape reversed{1, 512, Index{512} * 512};
  const Field columns{.shape = rows.shape, .input_strides = reversed, .output_strides = reversed};
  const std::vector<float> kernel(27, 1);
  for (const Operation& operation :
       std::vector<Operation>{Poisson{}, Convolution{kernel.data(), {3, 3, 3}}}) {
    CHECK(estimate(columns, operation, options).memory.host_bytes ==
          estimate(rows, operation, options).memory.host_bytes);
  }
}

ENGINE_TEST("A short innermost axis does not double a spectrum's memory", "[operations]") {
  const Field field{.shape = {8192, 8192, 2}};
  const Report report =
      estimate_spectrum(field, {}, {.backend = backend, .threads = 2, .device_memory = 16 * MiB});
  CHECK(report.memory.host_bytes < count(field.shape) * size_of(field.type) * 11 / 10);
}

ENGINE_TEST("A caller's operator changes each mode of each batch once", "[operations]") {
  for (int seed = 0; seed < random_cases(backend, 80); ++seed) {
    Random random(seed);
    const Field field = random.field(random.pick({300, 6000}));
    INFO("seed " << seed << ": " << text(field));
    // The spectrum of an array like the field is Hermitian where it has to be.
    const Problem full{
        .shape = field.shape, .type = Type::complex128, .axes = field.axes, .norm = Norm::ortho};
    const Tensor gains = direct_transform(full, random.tensor(field.shape, field.type));
    const Operator multiply = multiply_by(gains, backend);
    std::atomic<Index> modes = 0;
    std::atomic<bool> described_rightly = true;
    const Operator counting = [&](const SpectralTile& tile) {
      modes += tile.box.size();
      if (tile.type != with_precision_of(field.type, true)) described_rightly = false;
      if ((tile.stream != nullptr) != (backend == Backend::cuda)) described_rightly = false;
      multiply(tile);
    };
    check_product(random, backend, field, counting, gains);
    CHECK(modes ==
          count(Problem{.shape = field.shape, .type = field.type, .axes = field.axes}.output_shape()));
    CHECK(described_rightly);
  }
}

ENGINE_TEST("An operator's exception reaches the caller and the plan runs again", "[operations]") {
  const Field field{.shape = {20, 24, 18}};
  const Tensor values = Random(1).tensor(field.shape, field.type);
  std::atomic<bool> failing = true;
  const Operator identity = [&](const SpectralTile&) {
    if (failing) throw std::domain_error("no such mode");
  };
  const Plan plan =
      Context({.backend = backend, .threads = 3, .device_memory = 32 * KiB}).plan(field, identity);
  CHECK_THROWS_AS(apply(plan, field, values), std::domain_error);
  failing = false;
  CHECK(relative_error(apply(plan, field, values), values) <= fused_tolerance(field));
}

ENGINE_TEST("Each boundary works for even, odd and oversized kernels", "[convolution]") {
  Random random(1);
  for (const Boundary boundary : {Boundary::zero, Boundary::wrap, Boundary::reflect}) {
    check_convolution(random, backend, {.shape = {13, 16, 11}}, {3, 4, 5}, false, boundary);
    check_convolution(random, backend, {.shape = {8, 7, 9}, .type = Type::float64}, {8, 7, 9}, true,
                      boundary);
    check_convolution(random, backend, {.shape = {5, 3, 6}, .type = Type::complex64, .axes = {2, 0}},
                      {24, 1, 13}, false, boundary);
  }
}

ENGINE_TEST("Random convolutions match direct sums", "[convolution]") {
  for (int seed = 0; seed < random_cases(backend, 150); ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const bool oversized = random.one_in(3);
    const Field field = random.field(oversized ? 300 : 3000);
    Shape kernel_shape(field.shape.size(), 1);
    for (const int axis : listed_axes(field.axes, field.shape)) {
      kernel_shape[axis] = random.between(1, oversized ? 2 * field.shape[axis] + 3 : 6);
    }
    const bool complex_kernel = random.one_in(3);
    const Boundary boundary = random.pick({Boundary::zero, Boundary::wrap, Boundary::reflect});
    check_convolution(random, backend, field, kernel_shape, complex_kernel, boundary);
  }
}

ENGINE_TEST("Each execution reads the kernel afresh", "[convolution]") {
  const Field field{.shape = {20, 24, 18}};
  Random random(1);
  const Tensor values = random.tensor(field.shape, field.type);
  const Array kernel(field.type, Shape{3, 3, 3});
  kernel.write(random.tensor({3, 3, 3}, field.type));
  const Plan plan = Context({.backend = backend, .device_memory = 96 * KiB})
                        .plan(field, Convolution{kernel.data(), {3, 3, 3}});
  for (int run = 0; run < 2; ++run) {
    kernel.write(random.tensor({3, 3, 3}, field.type));
    CHECK(relative_error(apply(plan, field, values),
                         direct_convolution(values, kernel.read(), Boundary::zero)) <=
          fused_tolerance(field));
  }
}

ENGINE_TEST("A small kernel needs no spectrum of the field's size", "[convolution]") {
  const Field field{.shape = {1024, 1024, 1024}};
  const std::vector<float> kernel(33 * 33 * 33);
  const Report report = estimate(field, Convolution{kernel.data(), {33, 33, 33}},
                                 {.backend = backend, .device_memory = 256 * MiB, .host_memory = 64 * GiB});
  CHECK(report.memory.host_bytes < 1.5 * count(field.shape) * size_of(field.type));
}

}  // namespace bigfft::test
