#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include <bigfft/command.hpp>

#include "cases.hpp"

namespace bigfft::bench {
namespace {

/// Beads in a haze, as a widefield microscope records them. Its mirror images fill a volume of any size, and
/// with mirrored edges that volume's result is the mirror images of its own.
class Phantom {
 public:
  explicit Phantom(const Settings& settings)
      : side_(std::min<Index>(64, settings.length(512))),
        taps_{side_ / 2 + 1, side_ / 2 + 1, side_ / 2 + 1},
        truth_(count(shape()), 20),
        image_(truth_.size()),
        psf_(count(taps_)) {
    const std::filesystem::path file = settings.scratch / "bigfft-bench-psf.npy";
    const Command psf("psf", {{"na", "1.2"},
                              {"wavelength", "520nm"},
                              {"index", "1.33"},
                              {"out", file.string()},
                              {"dims", fmt::format("{}^3", taps_[0])},
                              {"spacing", "0.2um,0.1um,0.1um"},
                              {"force", "true"}});
    run(psf.job, psf.operation, small_);
    const auto bytes = static_cast<std::streamsize>(psf_.size() * sizeof(float));
    std::ifstream(file, std::ios::binary)
        .seekg(-bytes, std::ios::end)
        .read(reinterpret_cast<char*>(psf_.data()), bytes);
    std::filesystem::remove(file);

    std::mt19937 random(1);
    for (float& light : truth_) light += random() % 1000 == 0 ? 2e5F : 0;
    Context context(small_);
    context.plan(Field{shape()}, Filter{.gaussian = {0.5, 1, 1}, .boundary = Boundary::reflect})
        .execute(truth_.data(), truth_.data());
    context
        .plan(Field{shape()},
              Convolution{.kernel = psf_.data(), .kernel_shape = taps_, .boundary = Boundary::reflect})
        .execute(truth_.data(), image_.data());
    for (float& light : image_)
      light = static_cast<float>(std::poisson_distribution<int>(std::max(1.0F, light))(random));
  }

  Index side() const { return side_; }
  Deconvolution by(Restoration method, Index iterations) const {
    return {.psf = psf_.data(), .psf_shape = taps_, .iterations = iterations, .method = method};
  }
  std::vector<float> restored(const Deconvolution& deconvolution) const {
    std::vector<float> result(image_.size());
    Context(small_).plan(Field{shape()}, deconvolution).execute(image_.data(), result.data());
    return result;
  }
  double error_of(const Deconvolution& deconvolution) const {
    return distance(restored(deconvolution).data(), side_, truth_);
  }

  void fill(float* volume, Index n) const {
    on_all_cores(n * n, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const float* source = &image_[(mirrored(row / n) * side_ + mirrored(row % n)) * side_];
        for (Index x = 0; x < n; ++x) volume[row * n + x] = source[mirrored(x)];
      }
    });
  }

  /// The relative L2 distance of a volume's last corner from the mirror images of `wanted`.
  double distance(const float* volume, Index n, const std::vector<float>& wanted) const {
    double off = 0;
    double all = 0;
    for (Index i = 0; i < std::ssize(wanted); ++i) {
      const Index z = n - 1 - i / side_ / side_, y = n - 1 - i / side_ % side_, x = n - 1 - i % side_;
      const double value = wanted[(mirrored(z) * side_ + mirrored(y)) * side_ + mirrored(x)];
      off += std::pow(volume[(z * n + y) * n + x] - value, 2);
      all += value * value;
    }
    return std::sqrt(off / all);
  }

 private:
  Shape shape() const { return Shape(3, side_); }
  Index mirrored(Index index) const {
    return index / side_ % 2 == 0 ? index % side_ : side_ - 1 - index % side_;
  }

  Options small_{.backend = Backend::cpu};
  Index side_;
  Shape taps_;
  std::vector<float> truth_;
  std::vector<float> image_;
  std::vector<float> psf_;
};

struct Race {
  Restoration method;
  Index plain_iterations;
  double target;
};
constexpr Race accelerated{Restoration::accelerated, 50, 0.5};
constexpr Race wiener_butterworth{Restoration::wb, 30, 0.2};

/// The method runs for as many iterations as it needs to come as close to the truth as the plain ones do.
Row beside_plain_iterations(const Settings& settings, const Race& race, Index stated_length,
                            const Options& options, Place place) {
  const Phantom phantom(settings);
  const Deconvolution plain = phantom.by(Restoration::rl, race.plain_iterations);
  const double goal = phantom.error_of(plain);
  Deconvolution quick = phantom.by(race.method, 1);
  while (quick.iterations < plain.iterations && phantom.error_of(quick) > goal) ++quick.iterations;

  const Index n = std::max<Index>(1, settings.length(stated_length) / phantom.side()) * phantom.side();
  const Index bytes = n * n * n * size_of(Type::float32);
  const Block input(bytes, place);
  const Block output(bytes, place);
  input.edit([&](void* values) { phantom.fill(static_cast<float*>(values), n); });
  const auto timed = [&](const char* name, const Deconvolution& deconvolution) {
    Measurement result{.name = fmt::format("{}, {} iterations", name, deconvolution.iterations),
                       .bytes = 2 * bytes,
                       .allowed_error = 1e-2};
    std::optional<Plan> plan;
    result.planning_seconds = seconds_of([&] {
      plan = Context(options).plan(Field{.shape = Shape(3, n), .on_device = place == Place::device},
                                   deconvolution);
    });
    const auto execute = [&] { result.report = plan->execute(input.data(), output.data()); };
    // Only in a short run does the first touch of memory show, so a long first one counts.
    if (const double first = seconds_of(execute); first > 5) result.samples.push_back(first);
    while (std::ssize(result.samples) < settings.repeats) result.samples.push_back(seconds_of(execute));
    result.error = phantom.distance(static_cast<const float*>(output.on_host().data()), n,
                                    phantom.restored(deconvolution));
    return result;
  };
  return {.ours = timed("bigfft", quick),
          .baseline = timed("plain", plain),
          .target = race.target,
          .note = fmt::format("{:.3f} from the truth in {} iterations, and {:.3f} in the plain ones",
                              phantom.error_of(quick), quick.iterations, goal)};
}

}  // namespace

std::vector<Case> deconvolution_cases(const Settings& settings, ArrayBench& arrays) {
  const auto racing = [&](Race race, Index length, const Options& options, Place place) {
    return [=, &settings, &arrays] {
      arrays.release_arrays();
      return beside_plain_iterations(settings, race, length, options, place);
    };
  };
  const Options whole{.backend = settings.backend};
  const Options tiled{.backend = settings.backend, .device_memory = settings.budget(GiB)};
  const Options two_cores{.backend = Backend::cpu, .threads = 2};
  const Place on_card = settings.backend == Backend::cuda ? Place::device : Place::pageable;
  return {
      {"accelerated-card", "restoration",
       "Accelerated, to the error of 50 plain iterations: 512^3 with a 33^3 widefield PSF, on the card",
       racing(accelerated, 512, whole, on_card)},
      {"accelerated", "restoration", "The same on 1024^3, pinned, 1 GiB budget",
       racing(accelerated, 1024, tiled, Place::pinned)},
      {"wb-card", "restoration",
       "Wiener-Butterworth, to the error of 30 plain iterations: 512^3, on the card",
       racing(wiener_butterworth, 512, whole, on_card)},
      {"wb", "restoration", "The same on 1024^3, pinned, 1 GiB budget",
       racing(wiener_butterworth, 1024, tiled, Place::pinned)},
      {"cpu-accelerated", "cpu", "Accelerated, to the error of 50 plain iterations: 128^3, on two CPU cores",
       racing(accelerated, 128, two_cores, Place::pageable)},
      {"cpu-wb", "cpu", "Wiener-Butterworth, to the error of 30 plain iterations: 128^3, on two CPU cores",
       racing(wiener_butterworth, 128, two_cores, Place::pageable)}};
}

}  // namespace bigfft::bench
