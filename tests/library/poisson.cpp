// Poisson problems with walls and in free space, against exact solutions.
#include <map>
#include <numbers>
#include <numeric>

#include "support/engines.hpp"

namespace bigfft::test {
namespace {

constexpr std::array bounded_ends{Ends::periodic, Ends::neumann, Ends::dirichlet, Ends::dirichlet_neumann,
                                  Ends::neumann_dirichlet};

Tensor solved(const Field& field, const Poisson& poisson, const Tensor& source, const Options& options) {
  Context context(options);
  const Plan plan = context.plan(field, poisson);
  INFO(describe(plan.report()));
  const Placement placement{field.on_device ? Place::device : Place::pageable};
  const Array input(field.type, source, field.input_strides, placement);
  const Array output(field.type, field.shape, field.output_strides, placement);
  plan.execute(input.data(), output.data());
  Tensor result = output.read();
  // What the plan keeps must outlast an execution, and an array may be solved where it lies.
  const Array& again = field.input_strides == field.output_strides ? input : output;
  plan.execute(input.data(), again.data());
  CHECK(relative_error(again.read(), result) <= tolerance(field.type, count(field.shape)));
  return result;
}

bool is_dirichlet(Ends ends, bool low) {
  return ends == Ends::dirichlet || ends == (low ? Ends::dirichlet_neumann : Ends::neumann_dirichlet);
}

/// The sum of two waves on 0 < x < 1 that meet the conditions and have no mean, and its second derivative.
std::pair<double, double> wave_between(Ends ends, double x) {
  const double extra = is_dirichlet(ends, true) != is_dirichlet(ends, false) ? 0.5 : 0;
  std::pair<double, double> sum;
  for (const double half_periods : {2, 4}) {
    const double k = std::numbers::pi * (half_periods + extra - (ends == Ends::dirichlet ? 1 : 0));
    const double value =
        is_dirichlet(ends, true) ? std::sin(k * x) : std::cos(k * x + (ends == Ends::periodic ? 1 : 0));
    sum = {sum.first + value, sum.second - k * k * value};
  }
  return sum;
}

/// On the unit square, with n x 2n cells.
double error_on_square(const Poisson& poisson, Index n, Backend backend) {
  const double h = 1 / static_cast<double>(n);
  const Field field{.shape = {n, 2 * n}, .type = Type::float64, .spacing = {h, h / 2}};
  const auto wave = [&](const Shape& at, int axis) {
    return wave_between(poisson.boundary[axis], (static_cast<double>(at[axis]) + 0.5) * field.spacing[axis]);
  };
  const Tensor exact(field.shape, [&](const Shape& at) { return wave(at, 0).first * wave(at, 1).first; });
  const Tensor source(field.shape, [&](const Shape& at) {
    return wave(at, 0).second * wave(at, 1).first + wave(at, 0).first * wave(at, 1).second -
           poisson.screening * poisson.screening * exact[at];
  });
  return relative_error(solved(field, poisson, source, {.backend = backend, .device_memory = 4 * MiB}),
                        exact);
}

ENGINE_TEST("between walls, the spectral stencil is exact and fd2 of second order", "[poisson]") {
  for (std::size_t i = 0; i < bounded_ends.size(); ++i) {
    Poisson poisson{{bounded_ends.at(i), bounded_ends.at((i + 1) % bounded_ends.size())},
                    Stencil::spectral,
                    i % 2 == 0 ? 0 : 3.0};
    INFO("ends " << i);
    CHECK(error_on_square(poisson, 16, backend) < 1e-13);
    poisson.stencil = Stencil::fd2;
    const double order =
        std::log2(error_on_square(poisson, 16, backend) / error_on_square(poisson, 32, backend));
    CHECK(std::abs(order - 2) < 0.05);
  }
}

ENGINE_TEST("fd2 inverts second differences, and drops the mean only if it must", "[poisson]") {
  for (int seed = 0; seed < random_cases(backend, 100); ++seed) {
    Random random(seed);
    Field field{.shape = {random.between(1, 20), random.between(1, 20), random.between(1, 20)},
                .type = random.pick({Type::float64, Type::complex128}),
                .axes = random.permutation(3)};
    field.axes.resize(random.between(1, 3));
    field.input_strides = random.strides(field.shape);
    field.output_strides = random.strides(field.shape);
    Poisson poisson{{}, Stencil::fd2, random.pick({0.0, 0.0, 0.7})};
    for (std::size_t i = 0; i < field.axes.size(); ++i) {
      field.spacing.push_back(random.real(0.5, 2));
      poisson.boundary.push_back(bounded_ends.at(random.between(0, seed % 2 == 0 ? 1 : 4)));
    }
    INFO("seed " << seed << ": " << text(field));
    const Tensor source = random.tensor(field.shape, field.type);
    const Options options =
        random_options(random, backend, count(field.shape) * 16,
                       [&](const Options& trial) { return estimate(field, poisson, trial); });
    const Tensor u = solved(field, poisson, source, options);

    const bool singular = poisson.screening == 0 && std::ranges::max(poisson.boundary) <= Ends::neumann;
    const auto mean_around = [&](const Tensor& values, const Shape& at) {
      Box batch{at, at};
      for (Index& end : batch.end) ++end;
      for (const int axis : field.axes)
        std::tie(batch.begin[axis], batch.end[axis]) = std::pair(0, field.shape[axis]);
      const Tensor part = values.part(batch);
      return std::accumulate(part.values.begin(), part.values.end(), Complex()) /
             static_cast<double>(batch.size());
    };
    std::map<Shape, Complex> means;
    const Tensor applied(field.shape, [&](const Shape& at) {
      Complex sum = -poisson.screening * poisson.screening * u[at];
      Shape batch = at;
      for (std::size_t i = 0; i < field.axes.size(); ++i) {
        const int axis = field.axes[i];
        const Index n = field.shape[axis];
        batch[axis] = 0;
        for (const Index step : {-1, 1}) {
          Shape next = at;
          next[axis] = (at[axis] + step + n) % n;
          const bool at_wall = next[axis] != at[axis] + step && poisson.boundary[i] != Ends::periodic;
          const Complex neighbour = !at_wall                                      ? u[next]
                                    : is_dirichlet(poisson.boundary[i], step < 0) ? -u[at]
                                                                                  : u[at];
          sum += (neighbour - u[at]) / (field.spacing[i] * field.spacing[i]);
        }
      }
      if (singular && batch == at) means[batch] = mean_around(source, at) + mean_around(u, at);
      return sum + means[batch];
    });
    CHECK(relative_error(applied, source) < 1e-11);
  }
}

/// The relative error of the potential of a Gaussian that lies off the box's centre, in the worst cell.
double free_space_error(const Field& field, double sigma, const Options& options) {
  const auto radius = [&](const Shape& at) {
    double sum = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      const int axis = field.axes[i];
      sum += std::pow(
          (static_cast<double>(at[axis]) - 0.47 * static_cast<double>(field.shape[axis])) * field.spacing[i],
          2);
    }
    return std::sqrt(sum);
  };
  const Complex charge = is_complex(field.type) ? Complex(1, -2) : 1;
  const Tensor source(field.shape, [&](const Shape& at) {
    return charge * std::exp(-std::pow(radius(at) / sigma, 2) / 2) /
           std::pow(2 * std::numbers::pi * sigma * sigma, 1.5);
  });
  const Tensor u = solved(field, {{Ends::free}}, source, options);
  double worst = 0;
  for_each_index(whole(field.shape), [&](const Shape& at) {
    const double r = radius(at);
    const Complex exact = -charge * std::erf(r / sigma / std::numbers::sqrt2) / (4 * std::numbers::pi * r);
    const double error = std::abs(u[at] / exact - 1.0);
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  });
  return worst;
}

ENGINE_TEST("in free space, the error falls faster than any power of the step", "[poisson]") {
  const auto error = [&](Index n) {
    const double h = 1 / static_cast<double>(n);
    return free_space_error({{n, n, n}, Type::float64, {0, 1, 2}, {h, h, h}}, 0.06,
                            {.backend = backend, .device_memory = 256 * KiB});
  };
  CHECK(error(16) < 1e-3);
  CHECK(error(24) < 1e-5);
  CHECK(error(43) < 1e-12);
}

ENGINE_TEST("free space takes unequal steps, batches and any type", "[poisson]") {
  const Options options{.backend = backend, .device_memory = 64 * MiB};
  CHECK(free_space_error({{30, 2, 59, 40}, Type::complex128, {3, 0, 2}, {1.5, 2, 1}}, 4.2, options) < 1e-8);
  CHECK(free_space_error({{31, 32, 33}, Type::float32, {0, 1, 2}, {1e-3, 1e-3, 1e-3}}, 2e-3, options) < 1e-5);
}

GPU_TEST("free space is solved on the card", "[poisson]") {
  const Field field{.shape = {31, 32, 33}, .axes = {0, 1, 2}, .spacing = {1, 1, 1}, .on_device = true};
  for (const Index budget : {256 * KiB, 64 * MiB})
    CHECK(free_space_error(field, 2, {.backend = backend, .device_memory = budget}) < 1e-5);
}

TEST_CASE("on a GPU, walls and free space move few fields", "[cpu][poisson]") {
  const auto fields_moved = [](Index n, Ends ends) {
    const Report report = estimate({.shape = {n, n, n}}, Poisson{{ends}},
                                   {.backend = Backend::cuda, .device_memory = GiB, .host_memory = 64 * GiB});
    double bytes = 0;
    for (const PassReport& pass : report.passes) bytes += static_cast<double>(pass.bytes);
    return bytes / (4 * std::pow(n, 3));
  };
  CHECK(fields_moved(1024, Ends::neumann) <= 6);
  CHECK(fields_moved(512, Ends::free) <= 16);
}

}  // namespace
}  // namespace bigfft::test
