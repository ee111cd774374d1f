#include <algorithm>
#include <numeric>
#include <random>

#include "engines/cuda/layout.hpp"
#include "execution/array_task.hpp"
#include "execution/device_runner.hpp"
#include "schedule/host_schedule.hpp"
#include "schedule/recipes.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

namespace {

class RandomJobs {
 public:
  explicit RandomJobs(unsigned seed) : random_(seed) {}

  Index between(Index low, Index high) { return low + static_cast<Index>(random_() % (high - low + 1)); }

  /// A transform, a filter, a convolution or a power spectrum.
  ArrayTask task() {
    Field field{.shape = Shape(between(1, 4)), .type = static_cast<Type>(between(0, 3))};
    for (Index& length : field.shape) length = between(1, field.shape.size() > 3 ? 12 : 40);
    field.axes.resize(field.shape.size());
    std::iota(field.axes.begin(), field.axes.end(), 0);
    std::shuffle(field.axes.begin(), field.axes.end(), random_);
    field.axes.resize(std::min<std::size_t>(field.axes.size(), between(1, 5) > 2 ? 3 : between(1, 2)));
    const Index kind = between(0, 4);
    if (kind < 2)
      return ArrayTask(Problem{field.shape, field.type, field.axes, static_cast<Direction>(kind)});
    if (kind == 2) return {field, Filter{.gaussian = 0.5}};
    if (kind == 3) return {field, Shells{}};
    Convolution convolution{nullptr, Shape(field.axes.size()), field.type,
                            static_cast<Boundary>(between(0, 2))};
    for (Index& length : convolution.kernel_shape) length = between(1, 9);
    return {field, convolution};
  }

 private:
  std::mt19937 random_;
};

std::vector<EngineModel> models() {
  std::vector<EngineModel> result{cuda_model_without_gpu()};
#ifdef BIGFFT_HAS_CPU_ENGINE
  result.push_back(make_cpu_engine(3)->model());
#endif
  return result;
}

/// Tiles must be whole along the pass's axes, and hold each element of its source once.
void check_cover(const Pass& pass, const std::vector<Box>& shares) {
  std::vector<std::byte> counts(product(pass.shape));
  const View all{counts.data(), Type::float32, box_of(pass.shape), dense_strides(pass.shape, 1)};
  bool whole = true;
  for (const Box& share : shares) {
    const Tiling tiles(share, pass.tile);
    for (Index i = 0; i < tiles.count(); ++i) {
      const View tile = all.part(tiles[i]);
      for (const int axis : pass.steps.axes()) whole &= tile.box.extent(axis) == pass.shape[axis];
      LoopNest(tile.box.shape(), tile.strides, tile.strides).for_each_outside(0, [&](Index offset, Index) {
        tile.data[offset] = static_cast<std::byte>(static_cast<int>(tile.data[offset]) + 1);
      });
    }
  }
  CHECK(whole);
  CHECK(std::ranges::count(counts, std::byte{1}) == product(pass.shape));
}

HostSchedule plan_files(const Steps& steps, const Shape& shape, Index host_memory, const Shape& grain = {}) {
  const HostProblem problem{
      .steps = steps, .shape = shape, .input_grain = grain, .reserved = [](Index) { return 0; }};
  return plan_host(problem, cuda_model_without_gpu(), {Backend::cuda, {}, 4, GiB, host_memory});
}

}  // namespace

TEST_CASE("Device schedules cover each element once, within the budget") {
  RandomJobs jobs(1);
  for (const EngineModel& model : models()) {
    for (int trial = 0; trial < 300; ++trial) {
      CAPTURE(trial, model.backend);
      const ArrayTask task = jobs.task();
      const Shape& shape = task.input.box.end;
      const Index budget = smallest_device_budget(task.steps, shape, model) << jobs.between(0, 9);
      const DeviceSchedule schedule =
          plan_device(task.steps, shape, model, budget, {false, task.output.strides});
      CHECK(schedule.device_bytes <= budget);
      for (const Pass& pass : schedule.passes) {
        CHECK(schedule.resident_bytes + pass.bytes() <= schedule.device_bytes);
        check_cover(pass, {box_of(pass.shape)});
      }
    }
  }
}

TEST_CASE("Host schedules cover each element once, within the budget, and never overwrite a source on disk") {
  RandomJobs jobs(2);
  for (const EngineModel& model : models()) {
    for (int trial = 0; trial < 150; ++trial) {
      CAPTURE(trial, model.backend);
      const ArrayTask task = jobs.task();
      HostProblem problem{
          .steps = task.steps, .shape = task.input.box.end, .ranks = static_cast<int>(jobs.between(1, 5))};
      problem.reserved = [](Index host) { return host / 16; };
      for (const Index length : problem.shape)
        problem.input_grain.push_back(trial % 2 == 0 ? 1 : jobs.between(1, length));
      Options options{model.backend, {}, 3, MiB, KiB << jobs.between(0, 10)};
      try {
        plan_host(problem, model, options);
      } catch (const BudgetTooSmall& error) {
        REQUIRE(error.budget() == Budget::host);
        options.host_memory = error.smallest();
      }
      const HostSchedule schedule = plan_host(problem, model, options);
      CHECK(schedule.arena_bytes + schedule.reserved_bytes +
                engine_host_bytes(options, schedule.device_bytes) <=
            options.host_memory);
      for (const HostPass& outer : schedule.passes) {
        check_cover(outer.pass, outer.shares);
        if (!schedule.on_disk || !is_between_passes(outer.pass.destination)) continue;
        CHECK(outer.scratch_offset + outer.pass.bytes_written(box_of(outer.pass.shape)) <=
              schedule.scratch_bytes);
        for (const int writer : {outer.source_pass, outer.kernel_pass}) {
          if (writer >= 0) CHECK(schedule.passes[writer].scratch_offset != outer.scratch_offset);
        }
      }
    }
  }
}

TEST_CASE("The number of passes follows what fits") {
  const Field field{.shape = {512, 512, 512}};
  const auto passes = [&](const Steps& steps, Index budget) {
    return plan_device(steps, field.shape, cuda_model_without_gpu(), budget).passes.size();
  };
  const Index planes_fit = 16 * MiB;
  const Index only_lines_fit = 512 * KiB;
  CHECK(passes(transform_steps({field.shape}), planes_fit) == 2);
  CHECK(passes(transform_steps({field.shape}), only_lines_fit) == 3);
  CHECK(passes(operation_steps(field, Poisson{}), planes_fit) == 3);
  CHECK(passes(operation_steps(field, Poisson{}), only_lines_fit) == 5);
  CHECK(passes(spectrum_steps(field, {}), planes_fit) == 2);
  CHECK(passes(spectrum_steps(field, {}), only_lines_fit) == 3);
}

TEST_CASE("A real output holds all but a sliver of the intermediate") {
  const ArrayTask task(Problem{{512, 512, 512}, Type::float32, {}, Direction::inverse});
  const DeviceSchedule schedule = plan_device(task.steps, task.input.box.end, cuda_model_without_gpu(),
                                              32 * MiB, {false, task.output.strides});
  CHECK(schedule.side_bytes <= task.output.bytes() / 200);
}

TEST_CASE("A padded transform keeps its intermediate in the output") {
  for (const Type type : {Type::float32, Type::complex64}) {
    const ArrayTask task(Problem{.shape = {256, 256, 256}, .type = type, .resize_from = {250, 240, 230}});
    for (const EngineModel& model : models())
      CHECK(plan_device(task.steps, task.input.box.end, model, 4 * MiB, {false, task.output.strides})
                .side_bytes == 0);
  }
}

TEST_CASE("Data that does not fit in RAM takes two sweeps, and chunks too awkward for them a third") {
  const Shape shape{4096, 4096, 4096};
  const Steps steps = transform_steps({shape, Type::float32});
  const Index spectrum_bytes = Index{4096} * 4096 * 2049 * 8;

  const HostSchedule in_memory = plan_files(steps, shape, 300 * GiB);
  CHECK(!in_memory.on_disk);
  CHECK(in_memory.scratch_bytes == 0);

  const HostSchedule on_disk = plan_files(steps, shape, 16 * GiB, {64, 64, 64});
  REQUIRE(on_disk.passes.size() == 2);
  CHECK(on_disk.passes[0].pass.tile[0] % 64 == 0);
  CHECK(on_disk.scratch_bytes == spectrum_bytes);

  const HostSchedule unpacked = plan_files(steps, shape, GiB, {4096, 64, 1});
  REQUIRE(unpacked.passes.size() == 3);
  CHECK(unpacked.passes[0].pass.steps.axes().empty());
}

TEST_CASE("A tight host budget goes to longer runs before it goes to more lanes") {
  const Shape shape{200000, 3, 3};
  const Pass pencils = plan_files(transform_steps({shape}), shape, 8 * MiB).passes.back().pass;
  CHECK(pencils.tile == Shape{200000, 1, 3});
  CHECK(pencils.lanes == 1);
}

#ifdef BIGFFT_HAS_CPU_ENGINE
// The GPU's order of passes and its resident part of the intermediate, run where there is no GPU.
TEST_CASE("A schedule with the GPU's choices gives the answer of a plain one") {
  RandomJobs jobs(3);
  Workshop workshop({.backend = Backend::cpu, .threads = 2});
  EngineModel like_gpu = workshop.model();
  like_gpu.keeps_intermediate = like_gpu.pencils_first = true;
  like_gpu.tuning = {.lanes = 2, .good_tile = KiB, .fewest_units = 8};
  int partly_resident = 0;
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const ArrayTask task = jobs.task();
    if (!is_double(task.input.type)) continue;
    const auto values = [&](const View& layout) {
      std::vector<double> result(layout.bytes() / sizeof(double));
      for (double& value : result) value = static_cast<double>(jobs.between(-9, 9));
      return result;
    };
    const auto at = [](View layout, std::vector<double>& memory) {
      layout.data = reinterpret_cast<std::byte*>(memory.data());
      return layout.strides.empty() ? Pieces() : Pieces{layout};
    };
    std::vector<double> input = values(task.input);
    std::vector<double> kernel = values(task.kernel);
    const auto run = [&](const EngineModel& model, Index budget) {
      const DeviceSchedule schedule =
          plan_device(task.steps, task.input.box.end, model, budget, {false, task.output.strides});
      const Intermediate& store = schedule.intermediate;
      if (store.resident > 0 && store.resident < store.shape[store.resident_axis]) ++partly_resident;
      workshop.reserve(schedule.device_bytes, 0, schedule.side_bytes);
      std::vector<double> result(task.steps.has_output() ? task.output.bytes() / sizeof(double)
                                                         : task.steps.sums());
      std::vector<PassReport> reports = schedule.report();
      const Tile tile{task.input.box, at(task.input, input), at(task.kernel, kernel),
                      at(task.output, result)};
      DeviceRunner(workshop, schedule).run({tile, workshop.host_arena(), result, reports, {}});
      return result;
    };
    const std::vector<double> expected = run(workshop.model(), GiB);
    const Index budget = smallest_device_budget(task.steps, task.input.box.end, like_gpu) +
                         task.input.bytes() * jobs.between(1, 8) / 4;
    const std::vector<double> actual = run(like_gpu, budget);
    const double error =
        std::inner_product(actual.begin(), actual.end(), expected.begin(), 0.0, std::plus<>(),
                           [](double a, double b) { return (a - b) * (a - b); });
    CHECK(error <= 1e-28 * std::inner_product(expected.begin(), expected.end(), expected.begin(), 1.0));
  }
  CHECK(partly_resident >= 5);
}
#endif
