// Arrays on the card, small arrays, flat shapes and long lines.
#include <fmt/format.h>

#include <cmath>

#include "cases.hpp"
#include "support/gpu.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace bigfft::bench {
namespace {

/// A line of one tone, whose spectrum is one spike.
Measurement long_line(const Settings& settings, ArrayBench& arrays, Index length,
                      const ArrayBench::Planner& planner) {
  const Index tone = length / 3 + 1;
  const Index bytes = length * size_of(Type::complex64);
  auto* input =
      static_cast<std::complex<float>*>(arrays.block(Place::pinned, ArrayBench::Role::input, bytes).data());
  auto* output =
      static_cast<std::complex<float>*>(arrays.block(Place::pinned, ArrayBench::Role::output, bytes).data());
  on_all_cores(length, [&](Index begin, Index end) {
    const Complex step = root_of_unity(tone, length);
    Complex value;
    for (Index at = begin; at < end; ++at, value *= step) {
      if ((at - begin) % 4096 == 0) value = root_of_unity(at * tone % length, length);
      input[at] = std::complex<float>(value);
    }
  });
  Measurement result{
      .name = "bigfft", .bytes = 2 * bytes, .allowed_error = 2 * tolerance(Type::complex64, length)};
  std::function<Report()> run;
  result.planning_seconds = seconds_of([&] { run = planner(input, output); });
  result.samples = warm_samples(settings.repeats, [&] { result.report = run(); });
  output[tone] -= static_cast<float>(length);
  std::atomic<double> squares = 0;
  on_all_cores(length, [&](Index begin, Index end) {
    double sum = 0;
    for (Index at = begin; at < end; ++at) sum += std::norm(output[at]);
    squares += sum;
  });
  result.error = std::sqrt(squares) / static_cast<double>(length);
  return result;
}

/// Uploads and downloads at once, of what a plan's passes move, with no work between.
Measurement bare_copies(const Settings& settings, ArrayBench& arrays, Index array_bytes,
                        Index moved_each_way) {
  const Index piece = std::min(array_bytes, 128 * MiB);
  auto* input = static_cast<char*>(arrays.block(Place::pinned, ArrayBench::Role::input, array_bytes).data());
  auto* output =
      static_cast<char*>(arrays.block(Place::pinned, ArrayBench::Role::output, array_bytes).data());
  const Block up(piece, Place::device);
  const Block down(piece, Place::device);
  const std::array streams{gpu::make_stream(), gpu::make_stream()};
  Measurement result{.name = "bare copies both ways", .bytes = 2 * moved_each_way};
  result.samples = warm_samples(settings.repeats, [&] {
    for (Index done = 0; done < moved_each_way; done += piece) {
      const Index at = done % (array_bytes / piece * piece);
      const Index bytes = std::min(piece, moved_each_way - done);
      gpu::queue_copy(up.data(), input + at, bytes, streams[0].get());
      gpu::queue_copy(output + at, down.data(), bytes, streams[1].get());
    }
    gpu::finish();
  });
  return result;
}

}  // namespace

std::vector<Case> shape_cases(const Settings& settings, ArrayBench& arrays) {
  std::vector<Case> cases;
  const auto options = [&settings](Index budget) {
    return Options{.backend = settings.backend, .device_memory = settings.budget(budget)};
  };
  const auto real_cube = [&](Index length) {
    return Problem{.shape = settings.cube(length), .type = Type::float32};
  };
  const auto square = [&](Index length, Type type) {
    return Problem{.shape = Shape(2, settings.length(length)), .type = type};
  };
  const auto beside_cufft = [&](const std::string& name, const std::string& what, const Problem& problem,
                                Place place, Index budget, double target) {
    const std::string title =
        fmt::format("{}, {}, {}", what, place == Place::pinned ? "pinned" : "on the card",
                    budget > 0 ? fmt::format("{} MiB budget", budget / MiB) : "default budget");
    cases.push_back({name, place == Place::device ? "card" : "shapes", title, [=, &arrays] {
                       return Row{arrays.transform(problem, options(budget), place),
                                  arrays.cufft(problem, place), target};
                     }});
  };
  const auto on_device = [](Problem problem) {
    problem.on_device = true;
    return problem;
  };
  for (const Index n : {32, 64, 128, 256, 512, 1024}) {
    const std::string what = fmt::format("{}^3 float32", n);
    beside_cufft(fmt::format("card-{}", n), what, on_device(real_cube(n)), Place::device, 0, 1.03);
    if (n >= 256)
      beside_cufft(fmt::format("card-any-{}", n), what + " without on_device", real_cube(n), Place::device, 0,
                   2.5);
    if (n <= 256)
      beside_cufft(fmt::format("small-{}", n), what, real_cube(n), Place::pinned, 0, n <= 64 ? 1.4 : 1.1);
  }
  Problem back = on_device(real_cube(512)).inverted();
  back.norm = Norm::forward;
  beside_cufft("card-inverse", "512^3 to float32, unscaled", back, Place::device, 0, 1.03);
  beside_cufft("card-square", "8192^2 complex64", on_device(square(8192, Type::complex64)), Place::device, 0,
               1.03);
  beside_cufft("card-lines", "16384 lines of 4096 complex64",
               {.shape = {settings.length(16384), settings.length(4096)}, .axes = {1}, .on_device = true},
               Place::device, 0, 1.03);
  beside_cufft("card-tight-image", "10983^2 float32", on_device(square(10983, Type::float32)), Place::device,
               GiB, 1.6);
  beside_cufft("card-tight-cube", "1024^3 float32", on_device(real_cube(1024)), Place::device, GiB, 1.6);
  beside_cufft("small-square", "8192^2 complex64", square(8192, Type::complex64), Place::pinned, 256 * MiB,
               1.35);

  const Problem cube{.shape = settings.cube(1024)};
  const auto ours = [=, &arrays](const Problem& problem) {
    return arrays.transform(problem, options(GiB), Place::pinned);
  };
  const auto the_cube = [=] {
    Measurement measurement = ours(cube);
    measurement.name = "1024^3 complex64";
    return measurement;
  };
  cases.push_back({"link", "shapes", "1024^3 complex64, pinned, 1 GiB budget", [=, &settings, &arrays] {
                     Row row{ours(cube), {}, 1.05};
                     Index moved = 0;
                     for (const PassReport& pass : row.ours.report.passes) moved += pass.link_bytes;
                     row.baseline =
                         bare_copies(settings, arrays, count(cube.shape) * size_of(cube.type), moved / 2);
                     return row;
                   }});
  const Problem flat{.shape = {settings.length(16384), settings.length(256), settings.length(256)},
                     .type = Type::float32};
  const Problem wide{.shape = Shape(2, std::llround(std::sqrt(count(cube.shape))))};
  cases.push_back({"wide", "shapes", "32768^2 complex64, pinned, 1 GiB budget", [=] {
                     return Row{ours(wide), the_cube(), 1.07, true};
                   }});
  cases.push_back({"tall", "shapes", "16384x256^2 float32, pinned, 1 GiB budget", [=] {
                     return Row{ours(flat), the_cube(), 1.07, true};
                   }});
  const auto our_line = [=, &settings, &arrays](Index length) {
    return long_line(settings, arrays, length, [&](void* input, void* output) {
      return
          [=, plan = Context(options(GiB)).plan({.shape = {length}})] { return plan.execute(input, output); };
    });
  };
  cases.push_back({"line", "shapes", "One line of 2^30 complex64, pinned, 1 GiB budget", [=] {
                     return Row{our_line(count(cube.shape)), the_cube(), 1.6};
                   }});
  cases.push_back(
      {"short-line", "shapes", "One line of 2^28 complex64, pinned, 1 GiB budget", [=, &settings, &arrays] {
         const Index length = count(cube.shape) / 4;
         Row row{our_line(length),
                 long_line(settings, arrays, length,
                           [&](void* input, void* output) {
                             return [run = plan_cufft({.shape = {length}}, input, output, false)] {
                               run();
                               return Report{};
                             };
                           }),
                 1.25};
         row.baseline->name = "cuFFT with the whole card";
         return row;
       }});
  const Index side = settings.length(256);
  beside_cufft("three-fields", "Three fields of 256^3 float32",
               {{3, side, side, side}, Type::float32, {1, 2, 3}}, Place::pinned, 128 * MiB, 1.05);
  cases.push_back(
      {"small-kernel", "shapes", "1024^3 float32 with a 33^3 kernel, pinned, 1 GiB budget", [=, &arrays] {
         Row row{arrays.convolution(cube.shape, options(GiB), Place::pinned),
                 ours({.shape = cube.shape, .type = Type::float32}), 0.9};
         row.baseline->name = "forward";
         return row;
       }});
  for (const Index n : {32, 64, 128}) {
    cases.push_back(
        {fmt::format("cpu-{}", n), "cpu-small", fmt::format("{}^3 float32 on one CPU core", n),
         [&arrays, problem = real_cube(n)] {
           return Row{arrays.transform(problem, {.backend = Backend::cpu, .threads = 1}, Place::pageable),
                      arrays.fftw(problem, 1), 1.2};
         }});
  }
  for (const auto& [odd, even] : {std::pair{125, 126}, std::pair{243, 256}}) {
    cases.push_back({fmt::format("cpu-{}", odd), "cpu-small",
                     fmt::format("{}^3 float32 on one CPU core, beside {}^3", odd, even),
                     [&arrays, first = real_cube(odd), second = real_cube(even)] {
                       const Options one_core{.backend = Backend::cpu, .threads = 1};
                       Row row{arrays.transform(first, one_core, Place::pageable),
                               arrays.transform(second, one_core, Place::pageable), 1.3, true};
                       row.baseline->name = "the even size";
                       return row;
                     }});
  }
  return cases;
}

}  // namespace bigfft::bench
