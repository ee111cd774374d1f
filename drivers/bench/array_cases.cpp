#include <algorithm>
#include <cmath>

#include "cases.hpp"
#include "support/random.hpp"

namespace bigfft::bench {
namespace {

/// The rows for arrays in memory. What several rows need is measured once.
class ArrayRows {
 public:
  ArrayRows(const Settings& settings, ArrayBench& arrays) : settings_(settings), arrays_(arrays) {}

  Row beside_in_core(Place place, Index budget, double target) {
    return {ours(cube_, place, budget), in_core(cube_.shape, place), on_gpu(target)};
  }

  Row square() {
    const Problem problem{.shape = Shape(2, std::llround(std::sqrt(count(cube_.shape))))};
    return {ours(problem), in_core(problem.shape, Place::pinned), on_gpu(1.6)};
  }

  Row per_byte(const Problem& problem) { return {ours(problem), first_row(), on_gpu(1.25), true}; }

  Row small_budget() { return {ours(cube_, Place::pinned, 128 * MiB), first_row(), on_gpu(1.15)}; }

  Row host_share() { return {ours(cube_), gpu_alone(), on_gpu(0.88)}; }

  Row named_twice() {
    Options twice = options(GiB / 2);
    twice.threads = 1;
    if (twice.backend == Backend::cuda) twice.gpus = {0, 0};
    return {arrays_.transform(cube_, twice, Place::pinned), gpu_alone(), on_gpu(1.05)};
  }

  Row beyond_card() {
    const Measurement baseline = first_row();
    return {arrays_.transform_in_place({.shape = settings_.cube(2304)}, options(0)), baseline, on_gpu(1.3),
            true};
  }

  Row filter() {
    Measurement both = named("forward plus inverse", ours(real_));
    const Measurement inverse = ours(real_.inverted());
    for (std::size_t run = 0; run < both.samples.size(); ++run) both.samples[run] += inverse.samples[run];
    both.bytes += inverse.bytes;
    both.error += inverse.error;
    both.report = {};
    return {arrays_.gaussian_filter(real_.shape, options(GiB)), both, on_gpu(0.8)};
  }

  Row filter_of_counts() {
    const auto from = [&](bool uint16) {
      return arrays_.gaussian_filter(real_.shape, options(GiB), Place::pageable, uint16);
    };
    return {from(true), named("the same of float32", from(false)), on_gpu(0.95)};
  }

  Row spectrum() {
    return {arrays_.power_spectrum(real_.shape, options(GiB)), named("forward", ours(real_)), on_gpu(1)};
  }

  Row convolution() { return {arrays_.convolution(real_.shape, options(GiB), Place::pageable)}; }

  Row on_cpu(Index length, int threads) {
    const Problem problem{.shape = settings_.cube(length)};
    Row row{arrays_.transform(problem, {.backend = Backend::cpu, .threads = threads}, Place::pageable),
            arrays_.fftw(problem, threads), 1.1};
    row.note = fftw_planning_note(*row.baseline, settings_);
    return row;
  }

 private:
  static Measurement named(const std::string& name, Measurement measurement) {
    measurement.name = name;
    return measurement;
  }

  double on_gpu(double target) const { return settings_.backend == Backend::cuda ? target : 0; }

  Options options(Index budget) const {
    return {.backend = settings_.backend, .device_memory = settings_.budget(budget)};
  }

  Measurement once(const std::string& key, const std::function<Measurement()>& measure) {
    if (!measured_.contains(key)) measured_.emplace(key, measure());
    return measured_.at(key);
  }

  Measurement ours(const Problem& problem, Place place = Place::pinned, Index budget = GiB) {
    return once(text(problem) + name_of(place) + std::to_string(budget),
                [&] { return arrays_.transform(problem, options(budget), place); });
  }

  /// One thread leaves no core to help it.
  Measurement gpu_alone() {
    Options alone = options(GiB);
    alone.threads = 1;
    return named("one GPU alone, 1 GiB budget",
                 once("alone", [&] { return arrays_.transform(cube_, alone, Place::pinned); }));
  }

  Measurement first_row() { return named("the pinned case", ours(cube_)); }

  Measurement in_core(const Shape& shape, Place place) {
    if (settings_.backend == Backend::cpu)
      return once(text(shape), [&] { return arrays_.fftw({.shape = shape}, core_count()); });
    return once(text(shape) + name_of(place), [&] {
      const Measurement plain = arrays_.cufft({.shape = shape}, place);
      return place != Place::pageable ? plain
                                      : std::ranges::min(plain, arrays_.cufft_registering({.shape = shape}),
                                                         {}, &Measurement::seconds);
    });
  }

  const Settings& settings_;
  ArrayBench& arrays_;
  const Problem cube_{.shape = settings_.cube(1024)};
  const Problem real_{.shape = cube_.shape, .type = Type::float32};
  std::map<std::string, Measurement> measured_;
};

}  // namespace

std::vector<Case> array_cases(const Settings& settings, ArrayBench& arrays) {
  const auto rows = std::make_shared<ArrayRows>(settings, arrays);
  const auto per_byte = [&](Index length, Type type, Direction direction = Direction::forward) {
    return [rows, problem = Problem{.shape = settings.cube(length), .type = type, .direction = direction}] {
      return rows->per_byte(problem);
    };
  };
  return {
      {"pinned", "gpu", "1024^3 complex64, pinned, 1 GiB budget",
       [=] { return rows->beside_in_core(Place::pinned, GiB, 0.98); }},
      {"pageable", "gpu", "1024^3 complex64, pageable, 1 GiB budget",
       [=] { return rows->beside_in_core(Place::pageable, GiB, 1.15); }},
      {"host-share", "gpu", "1024^3 complex64, pinned, 1 GiB budget, with the host's cores",
       [=] { return rows->host_share(); }},
      {"named-twice", "gpu", "1024^3 complex64, pinned, on the card named twice with 512 MiB each",
       [=] { return rows->named_twice(); }},
      {"budget-128m", "gpu", "1024^3 complex64, pinned, 128 MiB budget",
       [=] { return rows->small_budget(); }},
      {"budget-6g", "gpu", "1024^3 complex64, pinned, 6 GiB budget",
       [=] { return rows->beside_in_core(Place::pinned, 6 * GiB, 1.1); }},
      {"whole-card", "gpu", "1024^3 complex64, pinned, default budget",
       [=] { return rows->beside_in_core(Place::pinned, 0, 1); }},
      {"square", "gpu", "32768^2 complex64, pinned, 1 GiB budget", [=] { return rows->square(); }},
      {"r2c", "gpu", "1024^3 real to complex, pinned, 1 GiB budget", per_byte(1024, Type::float32)},
      {"c2r", "gpu", "1024^3 complex to real, pinned, 1 GiB budget",
       per_byte(1024, Type::float32, Direction::inverse)},
      {"smooth", "gpu", "1000^3 complex64, pinned, 1 GiB budget", per_byte(1000, Type::complex64)},
      {"prime", "gpu", "1021^3 complex64, pinned, 1 GiB budget", per_byte(1021, Type::complex64)},
      {"double", "gpu", "1024^3 complex128, pinned, 1 GiB budget", per_byte(1024, Type::complex128)},
      {"filter", "gpu", "Gaussian filter of 1024^3 float32, pinned, 1 GiB budget",
       [=] { return rows->filter(); }},
      {"uint16", "gpu", "Gaussian filter of 1024^3 uint16, pageable, 1 GiB budget",
       [=] { return rows->filter_of_counts(); }},
      {"spectrum", "gpu", "Power spectrum of 1024^3 float32, pinned, 1 GiB budget",
       [=] { return rows->spectrum(); }},
      {"convolve", "gpu", "1024^3 float32 with a 33^3 kernel, pageable, 1 GiB budget",
       [=] { return rows->convolution(); }},
      {"beyond-card", "huge", "2304^3 complex64 (91 GiB), pinned, in place, default budget",
       [=] { return rows->beyond_card(); }},
      {"cpu-two-cores", "cpu", "512^3 complex64 on two CPU cores", [=] { return rows->on_cpu(512, 2); }},
      {"cpu-all-cores", "cpu", "1024^3 complex64 on all CPU cores",
       [=] { return rows->on_cpu(1024, core_count()); }},
  };
}

}  // namespace bigfft::bench
