// Whole jobs on arrays on the card, beside cuFFT with kernels around it.
#include <dlfcn.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "card_peers.hpp"
#include "cases.hpp"
#include "support/gpu.hpp"
#include "support/imaging.hpp"

namespace bigfft::bench {
namespace {

constexpr double filter_sigma = 2;
constexpr Index deconvolution_rounds = 10;

/// cuFFT's two transforms of a real field, with its spectrum between them.
struct RoundTrip {
  RoundTrip(const Problem& problem, void* input, void* output)
      : size(count(problem.output_shape())),
        spectrum(size * size_of(problem.output_type()), Place::device),
        forward(plan_cufft(problem, input, spectrum.data(), true)),
        inverse(plan_cufft(problem.inverted(), spectrum.data(), output, true)) {}

  Index size;
  Block spectrum;
  Transform forward;
  Transform inverse;
};

Transform plan_product(const Field& field, double sigma, void* input, void* output) {
  const Shape& shape = field.shape;
  const peers::HalfSpectrum half{shape.size() == 3 ? shape[0] : 1, shape.end()[-2], shape.back(),
                                 is_double(field.type)};
  const RoundTrip trip({shape, field.type}, input, output);
  const Block gains(trip.size * size_of(field.type), Place::device);
  peers::fill_gains(half, sigma, gains.data());
  return [=] {
    trip.forward();
    peers::multiply_by_gains(half, trip.spectrum.data(), gains.data());
    trip.inverse();
  };
}

Transform plan_doubled_grid(int n, void* input, void* output) {
  const peers::Padding padding{n, 2 * n, 0};
  const Shape shape(3, padding.side);
  const Block padded(count(shape) * size_of(Type::float32), Place::device);
  const RoundTrip trip({shape, Type::float32}, padded.data(), padded.data());
  const Block gains(trip.size * size_of(Type::float32), Place::device);
  peers::fill_green(padding.side, padded.data());
  trip.forward();
  peers::take_real_parts(trip.size, trip.spectrum.data(), gains.data());
  return [=] {
    peers::pad(padding, input, padded.data());
    trip.forward();
    peers::multiply_by_gains({shape[0], shape[1], shape[2], false}, trip.spectrum.data(), gains.data());
    trip.inverse();
    peers::crop(padding, padded.data(), peers::Crop::value, nullptr, output);
  };
}

/// Richardson and Lucy's rounds, with zeros beyond the edges.
Transform plan_deconvolution_loop(int n, int taps, std::vector<float> psf, void* image, void* estimate) {
  const auto side = static_cast<int>(next_fast_size(n + taps / 2));
  const Shape shape(3, side);
  const Index bytes = count(Shape(3, n)) * size_of(Type::float32);
  const Block padded(count(shape) * size_of(Type::float32), Place::device);
  const Block ratio(bytes, Place::device);
  const Block ones(bytes, Place::device);
  ones.edit([&](void* values) { std::fill_n(static_cast<float*>(values), count(Shape(3, n)), 1.0F); });
  const RoundTrip trip({shape, Type::float32}, padded.data(), padded.data());
  const Block factors(trip.spectrum.bytes(), Place::device);
  double total = 0;
  for (const float value : psf) total += value;
  for (float& value : psf) value = static_cast<float>(value / total / static_cast<double>(count(shape)));
  gpu::copy(ratio.data(), psf.data(), std::ssize(psf) * size_of(Type::float32));
  peers::pad({taps, side, 0}, ratio.data(), padded.data());
  trip.forward();
  gpu::copy(factors.data(), trip.spectrum.data(), factors.bytes());

  const auto blur = [=](const void* values, bool transposed) {
    peers::pad({n, side, transposed ? taps / 2 : 0}, values, padded.data());
    trip.forward();
    peers::multiply_by_spectrum(trip.size, trip.spectrum.data(), factors.data(), transposed);
    trip.inverse();
  };
  return [=] {
    for (Index round = 0; round < deconvolution_rounds; ++round) {
      const void* current = round == 0 ? ones.data() : estimate;
      blur(current, false);
      peers::crop({n, side, taps / 2}, padded.data(), peers::Crop::ratio, image, ratio.data());
      blur(ratio.data(), true);
      peers::crop({n, side, 0}, padded.data(), peers::Crop::product, current, estimate);
    }
  };
}

/// With the functions of vkfft_peer.c.
Transform plan_vkfft(const Problem& problem, void* input, void* output) {
  void* module = dlopen("libbigfft_vkfft_peer.so", RTLD_NOW);
  if (module == nullptr) throw Error("VkFFT is missing: install libvkfft-dev, and build again");
  const auto plan =
      reinterpret_cast<void* (*)(const Index*, bool, void*, void*)>(dlsym(module, "vkfft_plan"));
  const auto run = reinterpret_cast<bool (*)(void*)>(dlsym(module, "vkfft_run"));
  void* made = plan(problem.shape.data(), !problem.kinds.empty(), input, output);
  if (made == nullptr) throw Error("VkFFT cannot plan this");
  const std::shared_ptr<void> peer(made, reinterpret_cast<void (*)(void*)>(dlsym(module, "vkfft_destroy")));
  return [=] {
    if (!run(peer.get())) throw Error("VkFFT cannot run this");
  };
}

class CardRows {
 public:
  CardRows(const Settings& settings, ArrayBench& arrays) : settings_(settings), arrays_(arrays) {}

  /// A Gaussian filter or, if `sigma` is 0, Poisson's equation.
  Row product(const Field& field, double sigma, double target) const {
    const ArrayBench::Job job = two_waves_job(field.shape, field.type, [&](double squared) {
      return sigma > 0 ? std::exp(-2 * std::pow(std::numbers::pi * sigma, 2) * squared)
                       : poisson_gain(squared);
    });
    return {ours(job, {field, sigma > 0 ? Operation(Filter{.gaussian = sigma}) : Poisson{}}),
            peer("cuFFT, a multiply, cuFFT", job,
                 [&](void* in, void* out) { return plan_product(field, sigma, in, out); }),
            target};
  }

  Row transform(Problem problem, double target) const {
    problem.on_device = true;
    Problem unscaled = problem;
    if (problem.direction == Direction::inverse) unscaled.norm = Norm::forward;
    return {arrays_.transform(problem, options_, Place::device), arrays_.cufft(unscaled, Place::device),
            target};
  }

  Row cosines() const {
    const Problem real{cube_.shape, cube_.type};
    return {
        ours(cosine_job(real.shape), Problem{.shape = real.shape, .type = real.type, .kinds = {Kind::dct2}}),
        arrays_.cufft(real, Place::device), 1.25};
  }

  Row beside_vkfft(const Problem& problem) const {
    const ArrayBench::Job job =
        problem.kinds.empty() ? ArrayBench::job_of(problem) : cosine_job(problem.shape);
    return {ours(job, problem),
            peer("VkFFT", job, [&](void* in, void* out) { return plan_vkfft(problem, in, out); })};
  }

  Row walls() const {
    const ArrayBench::Job job = two_waves_job(cube_.shape, cube_.type, poisson_gain);
    Row row{ours(job, {cube_, Poisson{{Ends::neumann}}}), ours(job, {cube_, Poisson{}}), 1.25};
    row.baseline->name = "our periodic Poisson";
    return row;
  }

  Row free_space() const {
    const Cloud cloud{cube_.shape[0]};
    const ArrayBench::Job job{cloud.density(), cube_.type, cloud.density().sampled(2), cube_.type};
    const auto checked = [&](Measurement run) {
      const Block& potential = arrays_.block(Place::device, ArrayBench::Role::output, run.bytes / 2);
      run.error = cloud.error_of(potential.on_host().data());
      run.allowed_error = 1e-4;
      return run;
    };
    return {checked(ours(job, {cube_, Poisson{{Ends::free}}})),
            checked(peer(
                "cuFFT on the doubled grid", job,
                [&](void* in, void* out) { return plan_doubled_grid(static_cast<int>(cloud.n), in, out); })),
            0.4};
  }

  /// If the image and the PSF are outer products, so is every estimate.
  Row deconvolution(Index stated_taps) const {
    const Index n = cube_.shape[0];
    const Index taps = settings_.length(stated_taps) | 1;
    const Tensor image({n}, [](const Shape& at) { return static_cast<double>(1 + at[0] * at[0] % 13); });
    const Tensor line(
        {taps}, [&](const Shape& at) { return 1 / static_cast<double>(1 + std::abs(at[0] - taps / 3)); });
    const auto cube_of = [](const Tensor& values) {
      return Separable::real(Separable::Lines(3, values.values));
    };
    std::vector<float> psf(count(Shape(3, taps)));
    cube_of(line).fill(psf.data(), cube_.type);
    const ArrayBench::Job job{
        cube_of(image), cube_.type,
        cube_of(direct_deconvolution(image, line, deconvolution_rounds, Boundary::zero)).sampled(128),
        cube_.type};
    Row row{ours(job, {cube_, Deconvolution{psf.data(), Shape(3, taps), deconvolution_rounds, Boundary::zero,
                                            true}}),
            peer("a loop around cuFFT", job,
                 [&](void* in, void* out) {
                   return plan_deconvolution_loop(static_cast<int>(n), static_cast<int>(taps), psf, in, out);
                 }),
            0.5};
    row.ours.allowed_error = row.baseline->allowed_error = 2e-5;
    return row;
  }

  Row spectrum() const {
    return {arrays_.power_spectrum(cube_.shape, options_, Place::device),
            arrays_.cufft({cube_.shape, cube_.type}, Place::device), 1};
  }

 private:
  Measurement ours(const ArrayBench::Job& job, Task task) const {
    task.on_device = true;
    return arrays_.measure("bigfft", job, Place::device, [&](void* input, void* output) {
      return [=, plan = Context(options_).plan(task), waits = outline(task).must_wait] {
        if (waits) return plan.execute(input, output);
        plan.enqueue(input, output, nullptr);
        return Report{};
      };
    });
  }

  Measurement peer(const std::string& name, const ArrayBench::Job& job,
                   const std::function<Transform(void*, void*)>& planner) const {
    return arrays_.measure(name, job, Place::device, [&](void* input, void* output) {
      return [run = planner(input, output)] {
        run();
        return Report{};
      };
    });
  }

  const Settings& settings_;
  ArrayBench& arrays_;
  Options options_{.backend = Backend::cuda};
  Field cube_{.shape = settings_.cube(512)};
};

}  // namespace

std::vector<Case> card_cases(const Settings& settings, ArrayBench& arrays) {
  const CardRows rows(settings, arrays);
  std::vector<Case> cases;
  const auto add = [&](const std::string& name, const std::string& what, const std::function<Row()>& run) {
    cases.push_back({"fused-" + name, "fused", what + ", on the card", run});
  };
  const Shape slab{settings.length(200), settings.length(1000), settings.length(1200)};
  const auto add_products = [&](const std::string& name, const std::string& what, const Field& field,
                                double target) {
    add("filter-" + name, "Gaussian filter of " + what,
        [=] { return rows.product(field, filter_sigma, target); });
    add("poisson-" + name, "Periodic Poisson of " + what, [=] { return rows.product(field, 0, target); });
  };
  for (const Index n : {256, 384, 512, 1024})
    add_products(std::to_string(n), fmt::format("{}^3 float32", n), {settings.cube(n)},
                 n >= 512 ? 0.75 : 0.85);
  add_products("double", "512^3 float64", {settings.cube(512), Type::float64}, 0.75);
  add_products("slab", "200x1000x1200 float32", {slab}, 0.85);
  add_products("square", "8192^2 float32", {Shape(2, settings.length(8192))}, 0.85);
  for (const Index n : {256, 512}) {
    add(fmt::format("inverse-{}", n), fmt::format("{}^3 to float32, with its scale", n),
        [=, cube = settings.cube(n)] {
          return rows.transform(Problem{cube, Type::float32}.inverted(), 1.03);
        });
  }
  add("slab", "200x1000x1200 float32", [=] { return rows.transform({slab, Type::float32}, 0.8); });
  add("dct", "DCT-II of 512^3 float32", [=] { return rows.cosines(); });
  add("walls", "Poisson between Neumann walls, 512^3 float32", [=] { return rows.walls(); });
  add("free-space", "Poisson in free space, 512^3 float32", [=] { return rows.free_space(); });
  for (const Index taps : {17, 65}) {
    add(fmt::format("deconvolve-{}", taps),
        fmt::format("10 iterations on 512^3 float32 with a {}^3 PSF", taps),
        [=] { return rows.deconvolution(taps); });
  }
  add("spectrum", "Power spectrum of 512^3 float32", [=] { return rows.spectrum(); });

  const auto add_vkfft = [&](const std::string& name, const std::string& what, const Problem& problem) {
    cases.push_back({"vkfft-" + name, "vkfft", what + " float32, on the card",
                     [=] { return rows.beside_vkfft(problem); }});
  };
  for (const Index n : {256, 512, 1024})
    add_vkfft(std::to_string(n), fmt::format("{}^3", n), {settings.cube(n), Type::float32});
  add_vkfft("slab", "200x1000x1200", {slab, Type::float32});
  add_vkfft("dct", "DCT-II of 512^3",
            {.shape = settings.cube(512), .type = Type::float32, .kinds = {Kind::dct2}});
  return cases;
}

}  // namespace bigfft::bench
