#include <algorithm>
#include <cmath>

#include "cases.hpp"
#include "support/imaging.hpp"

namespace bigfft::bench {
namespace {

constexpr Index rounds = 10;

/// peers.py repeats these two.
Tensor image_line(Index n) {
  return {{n}, [](const Shape& at) { return static_cast<double>(1 + at[0] * at[0] % 13); }};
}
Tensor psf_line(Index taps) {
  return {{taps}, [&](const Shape& at) { return 1.0 / static_cast<double>(1 + std::abs(at[0] - taps / 3)); }};
}

Separable cube_of(const Tensor& line) { return Separable::real(Separable::Lines(3, line.values)); }

/// If the image and the PSF are outer products, so is every estimate. Zeros beyond the edges are what
/// scikit-image has.
Measurement time_deconvolution(const Settings& settings, Index stated_length, const Options& options,
                               Place place) {
  const Index n = settings.length(stated_length);
  const Index taps = settings.length(32) + 1;
  const Index bytes = n * n * n * size_of(Type::float32);
  std::vector<float> psf(taps * taps * taps);
  cube_of(psf_line(taps)).fill(psf.data(), Type::float32);
  const ResidentWatch watch;
  const Block input(bytes, place);
  const Block output(bytes, place);
  cube_of(image_line(n)).fill(input.data(), Type::float32);
  Measurement result{.name = "bigfft", .bytes = 2 * bytes, .allowed_error = 2e-5};
  std::optional<Plan> plan;
  result.planning_seconds = seconds_of([&] {
    plan = Context(options).plan(Field{Shape(3, n)},
                                 Deconvolution{psf.data(), Shape(3, taps), rounds, Boundary::zero, true});
  });
  result.samples =
      warm_samples(settings.repeats, [&] { result.report = plan->execute(input.data(), output.data()); });
  result.peak_bytes = watch.peak();
  result.error = cube_of(direct_deconvolution(image_line(n), psf_line(taps), rounds, Boundary::zero))
                     .sampled(128)
                     .error(output.data(), Type::float32);
  return result;
}

Row deconvolution_beside_transform(const Settings& settings, ArrayBench& arrays, const Options& options) {
  Measurement forward = arrays.transform({settings.cube(1024), Type::float32}, options, Place::pinned);
  forward.name = "a forward transform for each iteration";
  for (double& sample : forward.samples) sample *= rounds;
  Row row{time_deconvolution(settings, 1024, options, Place::pinned), forward,
          settings.backend == Backend::cuda ? 2.5 : 0};
  Index moved = 0;
  for (const PassReport& pass : row.ours.report.passes) moved += pass.bytes;
  row.limits = {{"moved in an iteration", moved / rounds, 9 * row.ours.bytes / 2}};
  return row;
}

Measurement time_phase_correlation(const Settings& settings, const Options& options) {
  const Problem problem{settings.cube(1024), Type::float32};
  // The spectrum of a falling line has no small modes, whose phases would be lost to rounding.
  const Index n = problem.shape[0];
  constexpr Index shift = 5;
  const auto falling = [&](Index from, double ratio) {
    return cube_of({{n}, [&](const Shape& at) {
                      return (at[0] - from + n) % n < 8 ? std::pow(ratio, (at[0] - from + n) % n) : 0;
                    }});
  };
  const Index bytes = count(problem.shape) * size_of(Type::float32);
  const std::array blocks{Block(bytes, Place::pinned), Block(bytes, Place::pinned),
                          Block(bytes, Place::pinned)};
  falling(shift, 0.5).fill(blocks[0].data(), Type::float32);
  falling(0, 0.5).fill(blocks[1].data(), Type::float32);
  Measurement ours{.name = "bigfft", .bytes = 3 * bytes, .allowed_error = 2e-5};
  std::optional<CorrelationPlan> plan;
  ours.planning_seconds =
      seconds_of([&] { plan = Context(options).plan_correlation({problem.shape}, {.phase = true}); });
  Peak peak;
  ours.samples = warm_samples(
      settings.repeats, [&] { peak = plan->execute(blocks[0].data(), blocks[1].data(), blocks[2].data()); });
  ours.report = plan->report();
  ours.error =
      peak.shift == Shape(3, shift) ? falling(shift, 0).error(blocks[2].data(), Type::float32) : INFINITY;
  return ours;
}

Row correlation_beside_transforms(const Settings& settings, ArrayBench& arrays, const Options& options) {
  const Problem problem{settings.cube(1024), Type::float32};
  Measurement three = arrays.transform(problem, options, Place::pinned);
  const Measurement inverse = arrays.transform(problem.inverted(), options, Place::pinned);
  for (std::size_t run = 0; run < three.samples.size(); ++run)
    three.samples[run] = 2 * three.samples[run] + inverse.samples[run];
  three.name = "its three transforms";
  three.error += inverse.error;
  three.report = {};
  return {time_phase_correlation(settings, options), three, settings.backend == Backend::cuda ? 0.85 : 0};
}

/// Part of a line that is not periodic, from any place. peers.py repeats it.
Tensor scene_line(Index n, double from) {
  return {{n}, [&](const Shape& at) {
            double sum = 0;
            for (int wave = 0; wave < 512; ++wave) {
              const double k = 3 * std::fmod(1000 * std::sqrt(wave + 0.5), 1);
              sum += std::cos(k * (static_cast<double>(at[0]) + from) + wave * wave) / 16;
            }
            return sum;
          }};
}

/// The error is the shift's, in cells. Like scikit-image, it moves nothing.
Measurement time_registration(const Settings& settings, Index stated_length, const Options& options,
                              Place place) {
  constexpr double shift = 3.37;
  const Index n = settings.length(stated_length);
  const Index bytes = n * n * n * size_of(Type::float32);
  const std::array blocks{Block(bytes, place), Block(bytes, place)};
  cube_of(scene_line(n, 0)).fill(blocks[0].data(), Type::float32);
  cube_of(scene_line(n, shift)).fill(blocks[1].data(), Type::float32);
  Measurement result{.name = "bigfft", .bytes = 2 * bytes, .allowed_error = 0.025};
  std::optional<Plan> plan;
  result.planning_seconds = seconds_of([&] {
    plan = Context(options).plan(Field{Shape(3, n)}, Registration{.paired = true, .shifts_only = true});
  });
  const std::vector<Input> inputs{blocks[0].data(), blocks[1].data()};
  result.samples = warm_samples(settings.repeats, [&] { result.report = plan->execute(inputs, {}); });
  const Shifts found = Shifts::from(result.report.results);
  for (const double part : found.shifts.at(0)) result.error = std::max(result.error, std::abs(part - shift));
  return result;
}

Row registration_beside_correlation(const Settings& settings, const Options& options) {
  Measurement correlation = time_phase_correlation(settings, options);
  correlation.name = "our phase correlation";
  return {time_registration(settings, 1024, options, Place::pinned), correlation,
          settings.backend == Backend::cuda ? 2.5 : 0};
}

}  // namespace

std::vector<Case> imaging_cases(const Settings& settings, ArrayBench& arrays) {
  const Options tiled{.backend = settings.backend, .device_memory = settings.budget(GiB)};
  return {
      {"deconvolve", "gpu", "10 iterations on 1024^3 float32 with a 33^3 PSF, pinned, 1 GiB budget",
       [&, tiled] { return deconvolution_beside_transform(settings, arrays, tiled); }},
      {"deconvolve-card", "gpu", "The same on 512^3, pageable, default budget",
       [&] {
         return Row{time_deconvolution(settings, 512, {.backend = settings.backend}, Place::pageable)};
       }},
      {"correlate", "gpu", "Phase correlation of two 1024^3 float32, pinned, 1 GiB budget",
       [&, tiled] { return correlation_beside_transforms(settings, arrays, tiled); }},
      {"register", "gpu", "Registration of two 1024^3 float32, pinned, 1 GiB budget",
       [&, tiled] { return registration_beside_correlation(settings, tiled); }},
      {"cpu-register", "cpu", "Registration of two 256^3 float32, on two CPU cores",
       [&] {
         return Row{
             time_registration(settings, 256, {.backend = Backend::cpu, .threads = 2}, Place::pageable)};
       }},
      {"cpu-deconvolve", "cpu", "10 iterations on 256^3 float32 with a 33^3 PSF, on two CPU cores",
       [&] {
         arrays.release_arrays();
         return Row{
             time_deconvolution(settings, 256, {.backend = Backend::cpu, .threads = 2}, Place::pageable)};
       }},
  };
}

}  // namespace bigfft::bench
