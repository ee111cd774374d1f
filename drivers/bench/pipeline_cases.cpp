#include <fftw3.h>

#include <cstring>

#include "cases.hpp"
#include "forces.hpp"
#include "program.hpp"
#include "support/reference.hpp"
#include "terms.hpp"

namespace bigfft::bench {
namespace {

/// Inputs and the outputs that they must give, all of one type.
struct KnownResult {
  Type type;
  std::vector<Separable> inputs;
  std::vector<Separable> outputs;

  Index array_bytes() const { return count(inputs[0].shape()) * size_of(type); }
};

/// Lines of n points.
struct Waves {
  Index n;

  Separable::Line cos(Index k, double amplitude = 1) const { return line(k, amplitude); }
  Separable::Line sin(Index k, double amplitude = 1) const { return line(k, {0, -amplitude}); }
  Separable::Line line(Index k, Complex amplitude) const {
    Separable::Line values(n);
    for (Index at = 0; at < n; ++at) values[at] = (amplitude * root_of_unity(k * at, n)).real();
    return values;
  }
};

/// The Taylor-Green vortex of wavenumber k, and its first rate of change times `scale`.
KnownResult vortex(Index n, double scale = 1) {
  const Waves w{n};
  const Index k = n / 10;
  const double rate = scale * k / 8;
  const auto spectrum = [](const Separable::Lines& first, const Separable::Lines& second = {}) {
    return Separable::real(first, second).spectrum();
  };
  return {
      Type::complex128,
      {spectrum({w.sin(k), w.cos(k), w.cos(k)}), spectrum({w.cos(k, -1), w.sin(k), w.cos(k)}),
       spectrum({w.cos(0, 0), w.cos(0), w.cos(0)})},
      {spectrum({w.sin(2 * k, -rate), w.cos(0), w.cos(2 * k)}),
       spectrum({w.cos(0, -rate), w.sin(2 * k), w.cos(2 * k)}),
       spectrum({w.cos(2 * k, rate), w.cos(0), w.sin(2 * k)}, {w.cos(0, rate), w.cos(2 * k), w.sin(2 * k)})}};
}

KnownResult density_wave(Index n) {
  const Waves w{n};
  const Index a = n / 3;
  const Index b = n / 5;
  const Index c = n / 7;
  const double potential = -1.0 / (a * a + b * b + c * c);
  return {Type::float64,
          {Separable::real({w.cos(a), w.cos(b), w.cos(c)})},
          {Separable::real({w.sin(a, a * potential), w.cos(b), w.cos(c)}),
           Separable::real({w.cos(a), w.sin(b, b * potential), w.cos(c)}),
           Separable::real({w.cos(a), w.cos(b), w.sin(c, c * potential)})}};
}

using ManyToMany = std::function<Report(const std::vector<Input>&, const std::vector<Output>&)>;

Measurement time_known(const Settings& settings, const KnownResult& known, Place place,
                       const std::function<ManyToMany()>& make_plan) {
  std::vector<Block> blocks;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  for (const Separable& input : known.inputs) {
    inputs.emplace_back(blocks.emplace_back(known.array_bytes(), place).data());
    blocks.back().edit([&](void* array) { input.fill(array, known.type); });
  }
  while (outputs.size() < known.outputs.size()) {
    outputs.emplace_back(blocks.emplace_back(known.array_bytes(), place).data());
    blocks.back().wipe(known.array_bytes());
  }
  Measurement result{.name = "bigfft",
                     .bytes = std::ssize(blocks) * known.array_bytes(),
                     .allowed_error = is_double(known.type) ? 1e-12 : 1e-5};
  ManyToMany run;
  result.planning_seconds = seconds_of([&] { run = make_plan(); });
  result.samples = warm_samples(settings.repeats, [&] { result.report = run(inputs, outputs); });
  for (std::size_t i = 0; i < outputs.size(); ++i)
    result.error += known.outputs[i].error(blocks[inputs.size() + i].on_host().data(), known.type);
  return result;
}

Measurement time_task(const Settings& settings, const Task& task, const KnownResult& known,
                      const Options& options, Place place) {
  return time_known(settings, known, place, [&]() -> ManyToMany {
    return [plan = Context(options).plan(task)](const auto& in, const auto& out) {
      return plan.execute(in, out);
    };
  });
}

/// Nine in-place transforms with FFTW's own threads, and the same formulas in threaded loops. The result is
/// left unnormalised.
class FftwAdvection {
 public:
  FftwAdvection(Index n, int threads, double plan_seconds) : n_(n), threads_(threads) {
    for (int i = 0; i < 6; ++i)
      work_.push_back(blocks_.emplace_back(n * plane_bytes(), Place::pageable).data());
    fftw_init_threads();
    fftw_plan_with_nthreads(threads);
    fftw_set_timelimit(plan_seconds);
    const int length = static_cast<int>(n);
    inverse_ = {fftw_plan_dft_c2r_3d(length, length, length, modes(0), values(0), FFTW_MEASURE),
                fftw_destroy_plan};
    forward_ = {fftw_plan_dft_r2c_3d(length, length, length, values(0), modes(0), FFTW_MEASURE),
                fftw_destroy_plan};
    // The library plans with the same FFTW, and must neither gain nor lose by this.
    fftw_plan_with_nthreads(1);
    fftw_set_timelimit(FFTW_NO_TIMELIMIT);
    fftw_forget_wisdom();
  }

  Report operator()(const std::vector<Input>& inputs, const std::vector<Output>& outputs) const {
    const Arrays first(work_.begin(), work_.begin() + 3);
    Arrays velocity;
    for (const Input& input : inputs) velocity.push_back(const_cast<void*>(input.address));
    const auto copy_and_curl = [&, curl = flow::curl(n_)](const Tiles& in, const Tiles& out) {
      for (int i = 0; i < 3; ++i) std::memcpy(out[i].data, in[i].data, plane_bytes());
      curl(in, {out.begin() + 3, out.end()});
    };
    loop(copy_and_curl, Type::complex128, velocity, work_);
    for (int i = 0; i < 6; ++i) fftw_execute_dft_c2r(inverse_.get(), modes(i), values(i));
    loop(flow::cross_product(), Type::float64, work_, first);
    for (int i = 0; i < 3; ++i) fftw_execute_dft_r2c(forward_.get(), values(i), modes(i));
    loop(flow::projection(n_, n_), Type::complex128, first,
         {outputs[0].address, outputs[1].address, outputs[2].address});
    return {};
  }

 private:
  using Arrays = std::vector<void*>;
  using Tiles = std::vector<TileView>;

  Index plane_bytes() const { return n_ * (n_ / 2 + 1) * size_of(Type::complex128); }
  fftw_complex* modes(int array) const { return static_cast<fftw_complex*>(work_[array]); }
  double* values(int array) const { return static_cast<double*>(work_[array]); }

  void loop(const TileFunction& function, Type type, const Arrays& in, const Arrays& out) const {
    const Index row = plane_bytes() / n_ / size_of(type);
    const auto planes = [&](const Arrays& arrays, Index at) {
      Tiles tiles;
      for (void* array : arrays) {
        tiles.push_back({static_cast<char*>(array) + at * plane_bytes(),
                         type,
                         {{at, 0, 0}, {at + 1, n_, std::min(row, n_)}},
                         {n_ * row, row, 1}});
      }
      return tiles;
    };
    std::vector<std::jthread> workers;
    workers.reserve(threads_);
    for (int thread = 0; thread < threads_; ++thread) {
      workers.emplace_back([&, thread] {
        for (Index at = n_ * thread / threads_; at < n_ * (thread + 1) / threads_; ++at)
          function(planes(in, at), planes(out, at));
      });
    }
  }

  Index n_;
  int threads_;
  std::vector<Block> blocks_;
  Arrays work_;
  std::shared_ptr<fftw_plan_s> inverse_;
  std::shared_ptr<fftw_plan_s> forward_;
};

struct Counts {
  int forwards;
  int inverses;
  int fields_moved;
  double target;
};

Row beside_its_transforms(const Settings& settings, ArrayBench& arrays, const Pipeline& pipeline,
                          const KnownResult& known, const Counts& counts) {
  const Options options{.backend = settings.backend, .device_memory = settings.budget(256 * MiB)};
  const Problem problem{.shape = pipeline.grid().shape, .type = Type::float64};
  Measurement alone = arrays.transform(problem, options, Place::pinned);
  const Measurement inverse = arrays.transform(problem.inverted(), options, Place::pinned);
  for (std::size_t run = 0; run < alone.samples.size(); ++run)
    alone.samples[run] = counts.forwards * alone.samples[run] + counts.inverses * inverse.samples[run];
  alone.name = "its transforms alone";
  alone.bytes *= counts.forwards + counts.inverses;
  alone.error += inverse.error;
  alone.report = {};

  Row row{time_task(settings, pipeline, known, options, Place::pinned), alone,
          settings.backend == Backend::cuda ? counts.target : 0};
  Index moved = 0;
  for (const PassReport& pass : row.ours.report.passes) moved += pass.bytes;
  row.limits = {
      {"moved", moved, counts.fields_moved * count(pipeline.spectrum_shape()) * size_of(Type::complex128)}};
  return row;
}

Row truncated_beside_whole(const Settings& settings) {
  const Index n = settings.length(384);
  const Index modes = n * 2 / 3;
  const Options options{.backend = settings.backend, .device_memory = settings.budget(256 * MiB)};
  // The spectra are those of the coarser grid, so they stand for a weaker vortex on the finer one.
  const KnownResult truncated =
      vortex(modes, std::pow(static_cast<double>(modes) / static_cast<double>(n), 3));
  Row row{time_task(settings, flow::advection(n, modes), truncated, options, Place::pinned),
          time_task(settings, flow::advection(n, n), vortex(n), options, Place::pinned),
          settings.backend == Backend::cuda ? 0.6 : 0};
  row.baseline->name = "whole spectra";
  return row;
}

Row advection_beside_fftw(const Settings& settings) {
  constexpr int threads = 2;
  const Index n = settings.length(256);
  Row row{time_task(settings, flow::advection(n, n), vortex(n), {.backend = Backend::cpu, .threads = threads},
                    Place::pageable),
          time_known(settings, vortex(n, std::pow(n, 6)), Place::pageable,
                     [&]() -> ManyToMany { return FftwAdvection(n, threads, settings.plan_seconds); }),
          0.8};
  row.baseline->name = "FFTW and loops";
  row.note = fftw_planning_note(*row.baseline, settings);
  return row;
}

Row program_beside_callbacks(const Settings& settings, Index n, const Options& options, Place place,
                             double target) {
  Row row{time_task(settings, flow::advection_program(n, n), vortex(n), options, place),
          time_task(settings, flow::advection(n, n), vortex(n), options, place), target};
  row.baseline->name = "callbacks";
  return row;
}

Row program_beside_cufft(const Settings& settings, ArrayBench& arrays) {
  const Index n = settings.length(384);
  Program program = flow::advection_program(n, n);
  KnownResult known = vortex(n);
  known.type = Type::complex64;
  for (Program::Array& input : program.inputs) input.type = known.type;
  Task task(program);
  task.on_device = true;

  const Problem forward{.shape = Shape(3, n), .type = Type::float32};
  Problem back = forward.inverted();
  back.norm = Norm::forward;
  Measurement nine = arrays.cufft(forward, Place::device);
  const Measurement inverse = arrays.cufft(back, Place::device);
  for (std::size_t run = 0; run < nine.samples.size(); ++run)
    nine.samples[run] = 3 * nine.samples[run] + 6 * inverse.samples[run];
  nine.name = "its nine bare cuFFT transforms";
  nine.error += inverse.error;
  return {time_task(settings, task, known, {.backend = Backend::cuda}, Place::device), nine, 0.95};
}

}  // namespace

std::vector<Case> pipeline_cases(const Settings& settings, ArrayBench& arrays) {
  const Index n = settings.length(512);
  return {
      {"advection", "gpu", "The advection term of 512^3 float64, pinned, 256 MiB budget",
       [&, n] {
         return beside_its_transforms(settings, arrays, flow::advection(n, n), vortex(n), {3, 6, 24, 0.85});
       }},
      {"forces", "gpu", "Three forces from one density of 512^3 float64, pinned, 256 MiB budget",
       [&, n] {
         return beside_its_transforms(settings, arrays, forces_from_density(n), density_wave(n),
                                      {1, 3, 12, 0.9});
       }},
      {"advection-modes", "gpu",
       "The advection term of 384^3 float64 with 256^3 modes, pinned, 256 MiB budget",
       [&] { return truncated_beside_whole(settings); }},
      {"cpu-advection", "cpu", "The advection term of 256^3 float64 on two CPU cores",
       [&] { return advection_beside_fftw(settings); }},
      {"program", "programs", "The advection term of 512^3 float64 as a program, pinned, 256 MiB budget",
       [&, n] {
         const Options options{.backend = settings.backend, .device_memory = settings.budget(256 * MiB)};
         return program_beside_callbacks(settings, n, options, Place::pinned,
                                         settings.backend == Backend::cuda ? 1 : 0);
       }},
      {"fused-advection", "fused", "The advection term of 384^3 float32 as a program, on the card",
       [&] { return program_beside_cufft(settings, arrays); }},
      {"cpu-program", "cpu", "The advection term of 256^3 float64 as a program, on two CPU cores",
       [&] {
         return program_beside_callbacks(settings, settings.length(256),
                                         {.backend = Backend::cpu, .threads = 2}, Place::pageable, 1.15);
       }},
  };
}

}  // namespace bigfft::bench
