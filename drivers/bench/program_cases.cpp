#include <numbers>

#include "cases.hpp"
#include "support/reference.hpp"

namespace bigfft::bench {
namespace {

constexpr int split_steps = 100;
constexpr double time_step = 0.01;

/// A plane wave of amplitude 2 at a time. Split steps follow it exactly.
Separable plane_wave(Index n, double time) {
  const Index mode = n / 5;
  const double k = 2 * std::numbers::pi * static_cast<double>(mode) / static_cast<double>(n);
  const double frequency = 3 * k * k / 2 + 4;
  Separable::Line line(n);
  for (Index at = 0; at < n; ++at)
    line[at] = root_of_unity(mode * at, n) * std::polar(1.0, -frequency * time / 3);
  return Separable({n, n, n}, Type::complex64).mapped([&](const Separable::Line&) { return line; });
}

/// One timed run, as it takes seconds. Volumes are counted over all steps.
Row split_step_row(const Settings& settings, ArrayBench& arrays, const Options& options, Index most_volumes) {
  const Index n = settings.length(512);
  const Index volume = n * n * n * size_of(Type::complex64);
  const Program program{.text =
                            "for _ in range(steps):\n"
                            "  psi = ifft(exp(-0.5j * dt * abs(k)**2) * fft(psi))\n"
                            "  psi = psi * exp(-1j * dt * abs(psi)**2)",
                        .inputs = {{"psi", {n, n, n}, Type::complex64}},
                        .outputs = {"psi"},
                        .numbers = {{"dt", time_step}, {"steps", split_steps}}};
  void* const start = arrays.block(Place::pinned, ArrayBench::Role::input, volume).data();
  void* const end = arrays.block(Place::pinned, ArrayBench::Role::output, volume).data();
  plane_wave(n, 0).fill(start, Type::complex64);

  // A step that is left out gives an error of 0.06.
  Measurement run{.name = "bigfft", .bytes = 2 * volume, .allowed_error = 1e-3};
  std::optional<Plan> plan;
  run.planning_seconds = seconds_of([&] { plan = Context(options).plan(program); });
  plan->with({{"steps", 2}}).execute(start, end);
  run.samples = {seconds_of([&] { run.report = plan->execute(start, end); })};
  run.error = plane_wave(n, split_steps * time_step).error(end, Type::complex64);

  Index linked = 0;
  for (const PassReport& pass : run.report.passes) linked += pass.link_bytes;
  return {.ours = run, .limits = {{"over the link", linked, most_volumes * volume}}};
}

}  // namespace

std::vector<Case> program_cases(const Settings& settings, ArrayBench& arrays) {
  return {
      {"split-steps", "programs", "100 split steps of 512^3 complex64, pinned, 256 MiB budget",
       [&] {
         const Options options{.backend = settings.backend, .device_memory = settings.budget(256 * MiB)};
         return split_step_row(settings, arrays, options, 410);
       }},
      {"split-steps-fit", "programs", "100 split steps of 512^3 complex64, pinned, default budget",
       [&] { return split_step_row(settings, arrays, {.backend = settings.backend}, 2); }},
  };
}

}  // namespace bigfft::bench
