#include <cmath>
#include <numbers>

#include "cases.hpp"
#include "support/reference.hpp"

namespace bigfft::bench {
namespace {

constexpr Index checked_per_axis = 128;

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

/// Two waves that are periodic and also have no slope at the walls.
ArrayBench::Job two_waves_job(Index n) {
  const auto wave = [n](const Shape& periods, bool solved) {
    Separable::Lines lines;
    double squared = 0;
    for (const Index k : periods) {
      squared += std::pow(2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n), 2);
      Separable::Line& line = lines.emplace_back(n);
      for (Index j = 0; j < n; ++j) line[j] = root_of_unity(k * (2 * j + 1), 2 * n).real();
    }
    for (Complex& value : lines[0]) value /= solved ? -squared : 1;
    return lines;
  };
  const auto both = [&](bool solved) {
    return Separable::real(wave({1, 2, 0}, solved), wave({3, n / 5, n / 3}, solved));
  };
  return {both(false), Type::float32, both(true).sampled(checked_per_axis), Type::float32};
}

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
    const ArrayBench::Job job = two_waves_job(field.shape[0]);
    return {timed("bigfft", job, options_, Place::pinned, field, Poisson{{Ends::neumann}}),
            timed("our periodic Poisson", job, options_, Place::pinned, field, Poisson{}), on_gpu(1.1)};
  }

  Row free_space() const {
    const Field field{.shape = settings_.cube(512)};
    const Index n = field.shape[0];
    const double sigma = static_cast<double>(n) / 14;
    const auto offset = [n](Index at) { return static_cast<double>(at) - 0.49 * static_cast<double>(n); };
    Separable::Line bell(n);
    for (Index j = 0; j < n; ++j)
      bell[j] = std::exp(-std::pow(offset(j) / sigma, 2) / 2) / (sigma * std::sqrt(2 * std::numbers::pi));
    const Index bytes = count(field.shape) * size_of(field.type);
    void* density = arrays_.block(Place::pinned, ArrayBench::Role::input, bytes).data();
    void* potential = arrays_.block(Place::pinned, ArrayBench::Role::output, bytes).data();
    Separable::real({bell, bell, bell}).fill(density, field.type);

    Row row{{.name = "bigfft", .bytes = 2 * bytes, .allowed_error = 1e-5}};
    Measurement& ours = row.ours;
    std::optional<Plan> plan;
    ours.planning_seconds = seconds_of([&] { plan = Context(options_).plan(field, Poisson{{Ends::free}}); });
    ours.samples = warm_samples(settings_.repeats, [&] { ours.report = plan->execute(density, potential); });
    const auto sampled = [&](const auto& value) {
      constexpr Index samples = 16;
      return Tensor(Shape(3, samples), [&](Shape at) {
        for (Index& index : at) index = index * (n - 1) / (samples - 1);
        return value(at);
      });
    };
    ours.error =
        relative_error(sampled([&](const Shape& at) {
                         return load(potential, field.type, (at[0] * n + at[1]) * n + at[2]);
                       }),
                       sampled([&](const Shape& at) {
                         const double r = std::hypot(offset(at[0]), offset(at[1]), offset(at[2]));
                         return -std::erf(r / sigma / std::numbers::sqrt2) / (4 * std::numbers::pi * r);
                       }));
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
