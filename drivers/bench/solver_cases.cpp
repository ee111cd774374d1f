#include <cmath>
#include <numbers>

#include "cases.hpp"
#include "support/reference.hpp"

namespace bigfft::bench {
namespace {

constexpr Index checked_per_axis = 128;

double cloud_width(Index n) { return static_cast<double>(n) / 14; }
double from_cloud(Index at, Index n) { return static_cast<double>(at) - 0.49 * static_cast<double>(n); }

}  // namespace

ArrayBench::Job cosine_job(const Shape& shape) {
  const Separable input(shape, Type::float32);
  const Separable output = input.mapped([](const Separable::Line& line) {
    const Index n = std::ssize(line);
    Separable::Line modes(n);
    for (Index k = 0; k < n; ++k) {
      for (Index j = 0; j < n; ++j) modes[k] += 2 * root_of_unity(k * (2 * j + 1), 4 * n).real() * line[j];
    }
    return modes;
  });
  return {input, Type::float32, output.sampled(checked_per_axis), Type::float32};
}

ArrayBench::Job two_waves_job(const Shape& shape, Type type, const std::function<double(double)>& gain) {
  const auto wave = [&](bool second, bool solved) {
    Separable::Lines lines;
    double squared = 0;
    for (const Index n : shape) {
      const Index k = (second ? Shape{3, n / 5, n / 7} : Shape{1, 2, 0})[lines.size()];
      squared += std::pow(static_cast<double>(k) / static_cast<double>(n), 2);
      Separable::Line& line = lines.emplace_back(n);
      for (Index j = 0; j < n; ++j) line[j] = root_of_unity(k * (2 * j + 1), 2 * n).real();
    }
    for (Complex& value : lines[0]) value *= solved ? gain(squared) : 1;
    return lines;
  };
  const auto both = [&](bool solved) { return Separable::real(wave(false, solved), wave(true, solved)); };
  return {both(false), type, both(true).sampled(checked_per_axis), type};
}

double poisson_gain(double squared_frequency) {
  return -1 / (4 * std::numbers::pi * std::numbers::pi * squared_frequency);
}

Separable Cloud::density() const {
  const double sigma = cloud_width(n);
  Separable::Line bell(n);
  for (Index j = 0; j < n; ++j)
    bell[j] =
        std::exp(-std::pow(from_cloud(j, n) / sigma, 2) / 2) / (sigma * std::sqrt(2 * std::numbers::pi));
  return Separable::real({bell, bell, bell});
}

double Cloud::error_of(const void* potential) const {
  const auto sampled = [&](const auto& value) {
    constexpr Index samples = 16;
    return Tensor(Shape(3, samples), [&](Shape at) {
      for (Index& index : at) index = index * (n - 1) / (samples - 1);
      return value(at);
    });
  };
  return relative_error(
      sampled(
          [&](const Shape& at) { return load(potential, Type::float32, (at[0] * n + at[1]) * n + at[2]); }),
      sampled([&](const Shape& at) {
        const double r = std::hypot(from_cloud(at[0], n), from_cloud(at[1], n), from_cloud(at[2], n));
        return -std::erf(r / cloud_width(n) / std::numbers::sqrt2) / (4 * std::numbers::pi * r);
      }));
}

namespace {

class SolverRows {
 public:
  SolverRows(const Settings& settings, ArrayBench& arrays) : settings_(settings), arrays_(arrays) {}

  Row cosines() const {
    const Shape shape = settings_.cube(1024);
    Measurement real = arrays_.transform({.shape = shape, .type = Type::float32}, options_, Place::pinned);
    real.name = "our real DFT";
    return {timed("bigfft", cosine_job(shape), options_, Place::pinned, cosine_problem(shape)), real,
            on_gpu(1.1)};
  }

  Row cosines_on_cpu() const {
    constexpr int threads = 2;
    const Problem problem = cosine_problem(settings_.cube(512));
    const ArrayBench::Job job = cosine_job(problem.shape);
    const auto fftw = [&](void* input, void* output) {
      return [run = plan_fftw(problem, input, output, threads, settings_.plan_seconds)] {
        run();
        return Report{};
      };
    };
    Row row{timed("bigfft", job, {.backend = Backend::cpu, .threads = threads}, Place::pageable, problem),
            arrays_.measure("FFTW", job, Place::pageable, fftw), 0.9};
    row.note = fftw_planning_note(*row.baseline, settings_);
    return row;
  }

  Row walls() const {
    const Field field{.shape = settings_.cube(1024)};
    const ArrayBench::Job job = two_waves_job(field.shape, field.type, poisson_gain);
    return {timed("bigfft", job, options_, Place::pinned, field, Poisson{{Ends::neumann}}),
            timed("our periodic Poisson", job, options_, Place::pinned, field, Poisson{}), on_gpu(1.1)};
  }

  Row free_space() const {
    const Field field{.shape = settings_.cube(512)};
    const Cloud cloud{field.shape[0]};
    const Index bytes = count(field.shape) * size_of(field.type);
    void* density = arrays_.block(Place::pinned, ArrayBench::Role::input, bytes).data();
    void* potential = arrays_.block(Place::pinned, ArrayBench::Role::output, bytes).data();
    cloud.density().fill(density, field.type);

    Row row{{.name = "bigfft", .bytes = 2 * bytes, .allowed_error = 1e-5}};
    Measurement& ours = row.ours;
    std::optional<Plan> plan;
    ours.planning_seconds = seconds_of([&] { plan = Context(options_).plan(field, Poisson{{Ends::free}}); });
    ours.samples = warm_samples(settings_.repeats, [&] { ours.report = plan->execute(density, potential); });
    ours.error = cloud.error_of(potential);
    Index moved = 0;
    for (const PassReport& pass : ours.report.passes) moved += pass.bytes;
    // Small grids are padded to more than twice their length.
    if (settings_.size >= Settings::full_size) row.limits = {{"moved in an execution", moved, 15 * bytes}};
    return row;
  }

 private:
  static Problem cosine_problem(const Shape& shape) {
    return {.shape = shape, .type = Type::float32, .kinds = {Kind::dct2}};
  }
  double on_gpu(double target) const { return settings_.backend == Backend::cuda ? target : 0; }

  template <class... What>
  Measurement timed(const std::string& name, const ArrayBench::Job& job, const Options& options, Place place,
                    const What&... what) const {
    return arrays_.measure(name, job, place, [&](void* input, void* output) {
      return [=, plan = Context(options).plan(what...)] { return plan.execute(input, output); };
    });
  }

  const Settings& settings_;
  ArrayBench& arrays_;
  Options options_{.backend = settings_.backend, .device_memory = settings_.budget(GiB)};
};

}  // namespace

std::vector<Case> solver_cases(const Settings& settings, ArrayBench& arrays) {
  const SolverRows rows(settings, arrays);
  return {
      {"dct", "gpu", "DCT-II of 1024^3 float32, pinned, 1 GiB budget", [=] { return rows.cosines(); }},
      {"walls", "gpu", "Poisson between Neumann walls, 1024^3 float32, pinned, 1 GiB budget",
       [=] { return rows.walls(); }},
      {"free-space", "gpu", "Poisson in free space, 512^3 float32, pinned, 1 GiB budget",
       [=] { return rows.free_space(); }},
      {"cpu-dct", "cpu", "DCT-II of 512^3 float32 on two CPU cores", [=] { return rows.cosines_on_cpu(); }},
  };
}

}  // namespace bigfft::bench
