#include "array_bench.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "support/gpu.hpp"
#include "support/reference.hpp"

namespace bigfft::bench {
namespace {

/// Along each axis, for about two million checked elements.
Index samples_for(const Shape& shape) { return shape.size() == 3 ? 128 : 1448; }

/// Keeps CUDA's start-up out of the planning time.
void start_engine(const Options& options) {
  if (options.backend == Backend::cuda) gpu::free_bytes();
}

template <class... What>
auto library_planner(const Options& options, const What&... what) {
  start_engine(options);
  return [=](void* input, void* output) {
    return [=, plan = Context(options).plan(what...)] { return plan.execute(input, output); };
  };
}

auto without_report(const Transform& transform) {
  return [transform] {
    transform();
    return Report{};
  };
}

Tensor as_tensor(const Separable::Line& line) {
  return {{std::ssize(line)}, [&](const Shape& index) { return line[index[0]]; }};
}

/// The shell totals of a real cube.
Tensor shell_totals(const Separable& field) {
  const Separable spectrum = field.spectrum();
  const Index length = field.shape()[0];
  const Index bins = length / 2;
  Tensor totals({bins + 1});
  std::mutex mutex;
  on_all_cores(length, [&](Index begin, Index end) {
    std::vector<double> sums(totals.values.size());
    for_each_index({{begin, 0, 0}, {end, length, length / 2 + 1}}, [&](const Shape& index) {
      Index squared = 0;
      for (const Index at : index) squared += std::min(at, length - at) * std::min(at, length - at);
      const Index shell = std::llround(std::sqrt(squared) * (2 * bins) / length);
      const int copies = index[2] == 0 || 2 * index[2] == length ? 1 : 2;
      if (shell < std::ssize(sums)) sums[shell] += copies * std::norm(spectrum[index]);
    });
    const std::lock_guard lock(mutex);
    for (std::size_t shell = 0; shell < sums.size(); ++shell) totals.values[shell] += sums[shell];
  });
  return totals.scaled(std::pow(length, -6));
}

}  // namespace

ArrayBench::Job ArrayBench::job_of(const Problem& problem) {
  const Separable field(problem.shape, problem.type);
  const Index samples = samples_for(problem.shape);
  if (problem.direction == Direction::inverse) {
    return {field.spectrum().mapped([&](Separable::Line line) {
              for (Complex& value : line)
                value /= problem.norm == Norm::forward ? static_cast<double>(problem.shape[0]) : 1;
              return line;
            }),
            problem.input_type(), field.sampled(samples), problem.type};
  }
  return {field, problem.type, field.spectrum(problem.axes, samples), problem.output_type()};
}

const Block& ArrayBench::block(Place place, Role role, Index bytes) {
  Block& held = blocks_[{place, role}];
  if (place == Place::device ? held.bytes() != bytes : held.bytes() < bytes) {
    held = {};
    held = Block(bytes, place);
  }
  return held;
}

Measurement ArrayBench::measure(const std::string& name, const Job& job, Place place,
                                const Planner& planner) {
  const Index input_bytes = count(job.input.shape()) * size_of(job.input_type);
  const Index output_bytes = count(job.output.shape()) * size_of(job.output_type);
  const Block& input = block(place, Role::input, input_bytes);
  const Block& output = block(place, Role::output, output_bytes);
  Measurement result{.name = name, .bytes = input_bytes + output_bytes};
  std::function<Report()> run;
  result.planning_seconds = seconds_of([&] { run = planner(input.data(), output.data()); });
  const auto fill = [&] { input.edit([&](void* array) { job.input.fill(array, job.input_type); }); };
  const auto run_and_wait = [&](Index calls) {
    for (Index call = 0; call < calls; ++call) result.report = run();
    if (place == Place::device) gpu::finish();
  };
  fill();
  output.wipe(output_bytes);
  run_and_wait(1);
  // Checked now, as cuFFT's real inverse destroys its input.
  result.error = job.output.error(output.on_host().data(), job.output_type);
  // Small arrays are timed over many calls.
  const Index calls =
      std::clamp<Index>((place == Place::device ? 4 * GiB : 256 * MiB) / result.bytes, 1, 1000);
  for (int repeat = 0; repeat < settings_.repeats; ++repeat)
    result.samples.push_back(seconds_of([&] { run_and_wait(calls); }) / static_cast<double>(calls));
  result.allowed_error = 2 * tolerance(job.output_type, count(job.input.shape()));
  return result;
}

Measurement ArrayBench::transform(const Problem& problem, const Options& options, Place place) {
  if (!problem.on_device) return measure("bigfft", job_of(problem), place, library_planner(options, problem));
  Report report;
  Measurement result = measure("bigfft", job_of(problem), place, [&](void* input, void* output) {
    const Plan plan = Context(options).plan(problem);
    report = plan.report();
    return without_report([=] { plan.enqueue(input, output, nullptr); });
  });
  result.report = report;
  return result;
}

Measurement ArrayBench::transform_in_place(const Problem& problem, const Options& options) {
  release_arrays();
  start_engine(options);
  const Job job = job_of(problem);
  const Block array(count(problem.shape) * size_of(problem.type), Place::pinned);
  Measurement result{.name = "bigfft", .bytes = 2 * array.bytes()};
  std::optional<Plan> plan;
  result.planning_seconds = seconds_of([&] { plan = Context(options).plan(problem); });
  for (int run = 0; run < settings_.repeats; ++run) {
    job.input.fill(array.data(), problem.type);
    result.samples.push_back(seconds_of([&] { result.report = plan->execute(array.data(), array.data()); }));
  }
  result.error = job.output.error(array.data(), problem.type);
  result.allowed_error = tolerance(problem.type, count(problem.shape));
  return result;
}

Measurement ArrayBench::cufft(const Problem& problem, Place place) {
  return measure("cuFFT with the whole card", job_of(problem), place, [&](void* input, void* output) {
    return without_report(plan_cufft(problem, input, output, place == Place::device));
  });
}

Measurement ArrayBench::cufft_registering(const Problem& problem) {
  return measure(
      "cuFFT after cudaHostRegister", job_of(problem), Place::pageable, [&](void* input, void* output) {
        return without_report([=, run = plan_cufft(problem, input, output, false)] {
          const auto from = gpu::pin(input, count(problem.input_shape()) * size_of(problem.input_type()));
          const auto to = gpu::pin(output, count(problem.output_shape()) * size_of(problem.output_type()));
          run();
        });
      });
}

Measurement ArrayBench::fftw(const Problem& problem, int threads) {
  return measure("FFTW", job_of(problem), Place::pageable, [&](void* input, void* output) {
    return without_report(plan_fftw(problem, input, output, threads, settings_.plan_seconds));
  });
}

Measurement ArrayBench::gaussian_filter(const Shape& shape, const Options& options, Place place,
                                        bool from_uint16) {
  const Filter filter{.gaussian = 2};
  const Field line_field{.shape = {shape[0]}};
  const Tensor gains = gains_of(line_field, filter);
  const Separable input(shape, Separable::Values::counts);
  const Separable output = input.mapped(
      [&](const auto& line) { return direct_product(line_field, gains, as_tensor(line)).values; });
  const Job job{input, Type::float32, output.sampled(samples_for(shape)), Type::float32};
  Task task(Field{.shape = shape}, filter);
  if (!from_uint16) return measure("bigfft", job, place, library_planner(options, task));
  task.inputs.emplace_back().integers = Type::uint16;
  const Block counts(count(shape) * size_of(Type::uint16), place);
  auto* values = static_cast<float*>(block(place, Role::input, 2 * counts.bytes()).data());
  input.fill(values, Type::float32);
  on_all_cores(count(shape), [&](Index begin, Index end) {
    std::transform(values + begin, values + end, static_cast<std::uint16_t*>(counts.data()) + begin,
                   [](float value) { return static_cast<std::uint16_t>(value); });
  });
  return measure("bigfft", job, place, [&](void* /*values*/, void* result) {
    return library_planner(options, task)(counts.data(), result);
  });
}

Measurement ArrayBench::power_spectrum(const Shape& shape, const Options& options, Place place) {
  start_engine(options);
  const Separable input(shape, Type::float32);
  Measurement result{.name = "bigfft", .bytes = count(shape) * size_of(Type::float32)};
  const Block& held = block(place, Role::input, result.bytes);
  held.edit([&](void* values) { input.fill(values, Type::float32); });
  void* array = held.data();
  std::optional<SpectrumPlan> plan;
  result.planning_seconds = seconds_of(
      [&] { plan = Context(options).plan_spectrum({.shape = shape, .on_device = place == Place::device}); });
  PowerSpectrum spectrum;
  result.samples = warm_samples(settings_.repeats, [&] { spectrum = plan->execute(array); });
  result.report = plan->report();
  result.error =
      relative_error(as_tensor({spectrum.total.begin(), spectrum.total.end()}), shell_totals(input));
  result.allowed_error = 2 * tolerance(Type::float32, count(shape));
  return result;
}

Measurement ArrayBench::convolution(const Shape& shape, const Options& options, Place place) {
  // An outer product has a separable answer. The library sees only a dense kernel.
  constexpr Index width = 33;
  const Tensor taps({width}, [](const Shape& at) { return static_cast<double>(at[0] * 3 % 7 - 2); });
  std::vector<float> kernel;
  for_each_index(whole(Shape(3, width)), [&](const Shape& at) {
    kernel.push_back(static_cast<float>((taps[{at[0]}] * taps[{at[1]}] * taps[{at[2]}]).real()));
  });
  const Separable input(shape, Type::float32);
  const Separable output = input.mapped(
      [&](const auto& line) { return direct_convolution(as_tensor(line), taps, Boundary::zero).values; });

  if (place == Place::pageable) release_arrays();
  const ResidentWatch watch;
  Measurement result =
      measure("bigfft", {input, Type::float32, output.sampled(samples_for(shape)), Type::float32}, place,
              library_planner(options, Field{.shape = shape}, Convolution{kernel.data(), Shape(3, width)}));
  result.peak_bytes = watch.peak();
  return result;
}

}  // namespace bigfft::bench
