#include <algorithm>
#include <numeric>
#include <random>

#include "engines/cuda/layout.hpp"
#include "execution/array_layouts.hpp"
#include "execution/executor.hpp"
#include "operations/shared/transform_job.hpp"
#include "operations/task.hpp"
#include "schedule/fuse.hpp"
#include "schedule/planner.hpp"
#include "stores/memory_store.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

namespace {

class RandomJobs {
 public:
  explicit RandomJobs(unsigned seed) : random_(seed) {}

  Index between(Index low, Index high) { return low + static_cast<Index>(random_() % (high - low + 1)); }

  /// A transform, a filter, a convolution or a power spectrum.
  Call call() {
    Field field{.shape = Shape(between(1, 4)), .type = static_cast<Type>(between(0, 3))};
    for (Index& length : field.shape) length = between(1, field.shape.size() > 3 ? 12 : 40);
    field.axes.resize(field.shape.size());
    std::iota(field.axes.begin(), field.axes.end(), 0);
    std::shuffle(field.axes.begin(), field.axes.end(), random_);
    field.axes.resize(std::min<std::size_t>(field.axes.size(), between(1, 5) > 2 ? 3 : between(1, 2)));
    const Index kind = between(0, 4);
    if (kind < 2) return call_of(Problem{field.shape, field.type, field.axes, static_cast<Direction>(kind)});
    if (kind == 2) return call_of({field, Filter{.gaussian = 0.5}});
    if (kind == 3) return call_of({field, Shells{}});
    Convolution convolution{nullptr, Shape(field.axes.size()), field.type,
                            static_cast<Boundary>(between(0, 2))};
    for (Index& length : convolution.kernel_shape) length = between(1, 9);
    return call_of({field, convolution});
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

/// The tiles of all ranks must hold each element of what the pass writes once.
void check_cover(const Schedule& schedule, const Pass& pass) {
  // In parts, each rank makes its own copy of what serves all batches.
  for (std::size_t axis = 0; axis < schedule.part.size(); ++axis) {
    if (schedule.part[axis] != unlimited && pass.domain[axis] == 1) return;
  }
  const int array = pass.ports.back().array;
  const Shape& shape = pass.job.arrays[array].shape;
  std::vector<std::byte> counts(product(shape));
  const View all{counts.data(), Type::float32, box_of(shape), dense_strides(shape, 1)};
  for (int rank = 0; rank < pass.shares.ranks(); ++rank) {
    const Tiling tiles(pass.shares[rank], pass.tile);
    for (Index i = 0; i < tiles.count(); ++i) {
      const View tile = all.part(pass.box_in(array, tiles[i]));
      LoopNest(tile.box.shape(), tile.strides, tile.strides).for_each_outside(0, [&](Index offset, Index) {
        tile.data[offset] = static_cast<std::byte>(static_cast<int>(tile.data[offset]) + 1);
      });
    }
  }
  CHECK(std::ranges::count(counts, std::byte{1}) == product(shape));
}

Options budgets(const EngineModel& model, Index device, Index host = unlimited) {
  return {model.backend, {}, 3, device, host};
}

Schedule plan_call(Call call, Index budget, const EngineModel& model = cuda_model_without_gpu()) {
  const ArrayLayouts layouts(call);
  return plan_job(call.job, layouts.setting(), model, budgets(model, budget));
}

Index smallest_device_budget(const Call& call, const EngineModel& model) {
  try {
    plan_call(call, 1, model);
  } catch (const BudgetTooSmall& error) {
    return error.smallest();
  }
  return 1;
}

Setting files_of(const Job& job, const Shape& grain = {}) {
  Setting setting{std::vector(job.inputs.size(), Endpoint{true}),
                  std::vector(job.outputs.size(), Endpoint{true})};
  setting.inputs[0].grain = grain;
  setting.scratch = Scratch::shared;
  return setting;
}

Schedule plan_files(const Job& job, Index host_memory, const Shape& grain = {}) {
  const EngineModel model = cuda_model_without_gpu();
  return plan_job(job, files_of(job, grain), model, budgets(model, GiB, host_memory));
}

}  // namespace

TEST_CASE("Schedules on arrays cover each element once, within the budget") {
  RandomJobs jobs(1);
  for (const EngineModel& model : models()) {
    for (int trial = 0; trial < trials(300); ++trial) {
      CAPTURE(trial, model.backend);
      const Call call = jobs.call();
      const Index budget = smallest_device_budget(call, model) << jobs.between(0, 9);
      const Schedule schedule = plan_call(call, budget, model);
      CHECK(schedule.device_bytes <= budget);
      for (const Pass& pass : schedule.passes) {
        CHECK(schedule.card_bytes + pass.bytes() <= schedule.device_bytes);
        check_cover(schedule, pass);
      }
    }
  }
}

TEST_CASE(
    "Schedules on files cover each element once, within the budgets that refusals name, and spare their "
    "sources") {
  RandomJobs jobs(2);
  for (const EngineModel& model : models()) {
    for (int trial = 0; trial < trials(100); ++trial) {
      CAPTURE(trial, model.backend);
      const Job job = jobs.call().job;
      Shape grain;
      for (const Index length : job.input_array().shape)
        grain.push_back(trial % 2 == 0 ? 1 : jobs.between(1, length));
      Setting setting = files_of(job, grain);
      setting.ranks = static_cast<int>(jobs.between(1, 5));
      setting.reserved = [](Index host) { return host / 16; };
      Options options = budgets(model, trial % 3 == 0 ? 1 : MiB, KiB << jobs.between(0, 10));
      for (const Budget budget : {Budget::device, Budget::host}) {
        try {
          plan_job(job, setting, model, options);
        } catch (const BudgetTooSmall& error) {
          if (error.budget() == budget)
            (budget == Budget::host ? options.host_memory : options.device_memory) = error.smallest();
        }
      }
      const Schedule schedule = plan_job(job, setting, model, options);
      CHECK(schedule.device_bytes <= options.device_memory);
      CHECK(schedule.arena_bytes + schedule.reserved_bytes +
                engine_host_bytes(options, schedule.device_bytes) <=
            options.host_memory);
      for (const Pass& pass : schedule.passes) check_cover(schedule, pass);
      for (const Home& home : schedule.homes) {
        if (home.scratch_block.empty()) continue;
        CHECK(home.offset + product(home.shape) * size_of(home.type) <= schedule.scratch_bytes);
        for (const Home& other : schedule.homes) {
          if (&other != &home && other.first_pass <= home.last_pass && home.first_pass <= other.last_pass)
            CHECK(other.offset != home.offset);
        }
      }
    }
  }
}

TEST_CASE("The budget that a refusal names works on several ranks") {
  const Job job = transform_job(Problem{.shape = {1, 65}, .direction = Direction::inverse});
  const EngineModel model = cuda_model_without_gpu();
  Setting setting = files_of(job);
  setting.ranks = 3;
  try {
    plan_job(job, setting, model, budgets(model, 1));
    FAIL("a budget of one byte was accepted");
  } catch (const BudgetTooSmall& error) {
    CHECK(plan_job(job, setting, model, budgets(model, error.smallest())).device_bytes <= error.smallest());
  }
}

TEST_CASE("The number of passes follows what fits") {
  const Field field{.shape = {512, 512, 512}};
  const auto passes = [&](const Call& call, Index budget) { return plan_call(call, budget).passes.size(); };
  const Index planes_fit = 16 * MiB;
  const Index only_lines_fit = 512 * KiB;
  CHECK(passes(call_of(Problem{field.shape}), planes_fit) == 2);
  CHECK(passes(call_of(Problem{field.shape}), only_lines_fit) == 3);
  CHECK(passes(call_of({field, Poisson{}}), planes_fit) == 3);
  CHECK(passes(call_of({field, Poisson{}}), only_lines_fit) == 5);
  CHECK(passes(call_of({field, Shells{}}), planes_fit) == 2);
  CHECK(passes(call_of({field, Shells{}}), only_lines_fit) == 3);
}

TEST_CASE("A plan that the FFT library refuses only drops that choice") {
  Index widest = Index{1} << GENERATE(32, 24);
  const EngineModel model = cuda_model([&](const FftShape& shape) {
    for (const auto& [type, embedding, stride, distance] : {shape.from, shape.to}) {
      if (std::max(shape.batch * distance, product({embedding.begin(), embedding.end()}) * stride) > widest)
        throw Error("refused");
    }
    return Index{0};
  });
  Call call = call_of(Problem{.shape = {1637, 1637, 1637}});
  Setting setting = ArrayLayouts(call).setting();
  setting.device_arrays = setting.inputs[0].aligned_on_device = setting.outputs[0].aligned_on_device = true;
  for (const Pass& pass : plan_job(call.job, setting, model, budgets(model, 100 * GiB)).passes)
    CHECK(product(pass.shape_in(0, pass.tile)) > widest / 64);
  widest = 0;
  CHECK_THROWS_WITH(plan_job(call.job, setting, model, budgets(model, 100 * GiB)),
                    "cuFFT cannot plan lines of 1637 values");
}

TEST_CASE("A real output holds all but a sliver of the intermediate") {
  const Call call = call_of(Problem{{512, 512, 512}, Type::float32, {}, Direction::inverse});
  CHECK(plan_call(call, 32 * MiB).arena_bytes <= call.job.output_array().bytes() / 200);
}

TEST_CASE("A padded transform keeps its intermediate in the output") {
  for (const Type type : {Type::float32, Type::complex64}) {
    const Call call =
        call_of(Problem{.shape = {256, 256, 256}, .type = type, .resize_from = {250, 240, 230}});
    for (const EngineModel& model : models()) CHECK(plan_call(call, 4 * MiB, model).arena_bytes == 0);
  }
}

TEST_CASE("Data that does not fit in RAM takes two sweeps, and chunks too awkward for them a third") {
  const Job job = transform_job(Problem{{4096, 4096, 4096}, Type::float32});

  const Schedule in_memory = plan_files(job, 300 * GiB);
  CHECK(!in_memory.resumable);
  CHECK(in_memory.scratch_bytes == 0);

  const Schedule on_disk = plan_files(job, 16 * GiB, {64, 64, 64});
  REQUIRE(on_disk.passes.size() == 2);
  CHECK(on_disk.passes[0].tile[0] % 64 == 0);
  CHECK(on_disk.scratch_bytes == job.output_array().bytes());

  const Schedule unpacked = plan_files(job, GiB, {4096, 4096, 4});
  CHECK(unpacked.passes.size() == 3);
}

TEST_CASE("A file job keeps its intermediate on the card, unless every pass must be able to resume") {
  const Job job = transform_job(Problem{{1024, 1024, 1024}});
  const EngineModel model = cuda_model_without_gpu();
  Setting setting = files_of(job);
  const Schedule on_card = plan_job(job, setting, model, budgets(model, 70 * GiB, 2 * GiB));
  CHECK(on_card.card_bytes == 8 * GiB);
  CHECK(on_card.scratch_bytes == 0);
  CHECK(on_card.resumable);
  setting.wants_resume = true;
  CHECK(plan_job(job, setting, model, budgets(model, 70 * GiB, 2 * GiB)).scratch_bytes == 8 * GiB);
  CHECK(plan_job(job, setting, model, budgets(model, 70 * GiB, 20 * GiB)).card_bytes == 8 * GiB);
}

#ifdef BIGFFT_HAS_CPU_ENGINE
// The GPU's order of passes and its homes on the card, run where there is no GPU.
TEST_CASE("A schedule with the GPU's choices gives the answer of a plain one") {
  RandomJobs jobs(3);
  Resources resources({.backend = Backend::cpu, .threads = 2});
  Team alone;
  EngineModel like_gpu = resources.model();
  like_gpu.has_card = true;
  like_gpu.tuning = {.lanes = 2, .good_tile = KiB, .good_tiles = 8};
  like_gpu.rates = {.read = {1e3, 1e-3}, .write = {1e3, 2e-3}, .step_bytes_per_second = 1e4};
  int partly_on_card = 0;
  for (int trial = 0; trial < trials(200); ++trial) {
    CAPTURE(trial);
    const Call call = jobs.call();
    const Job& job = call.job;
    if (!is_double(job.input_array().type)) continue;
    std::vector<std::vector<double>> inputs;
    for (const int input : job.inputs) {
      for (double& value : inputs.emplace_back(job.arrays[input].bytes() / sizeof(double)))
        value = static_cast<double>(jobs.between(-9, 9));
    }
    const auto run = [&](const EngineModel& model, Index budget) {
      Schedule schedule = plan_call(call, budget, model);
      for (const Home& home : schedule.homes)
        partly_on_card += home.device_part.size() > 0 && home.device_part.shape() != home.shape;
      std::vector<double> result(job.outputs.empty() ? job.sums()
                                                     : job.output_array().bytes() / sizeof(double));
      std::list<MemoryStore> stores;
      const auto ends = [&](std::vector<double>& memory, const Array& array) {
        MemoryStore& store = stores.emplace_back(
            Pieces{dense_view(reinterpret_cast<std::byte*>(memory.data()), array.type, box_of(array.shape))});
        return StoreRef{&store, &store};
      };
      Execution execution;
      for (std::size_t i = 0; i < inputs.size(); ++i)
        execution.inputs.push_back(ends(inputs[i], job.input_array(i)));
      if (job.outputs.empty()) {
        execution.sums = result;
      } else {
        execution.outputs.push_back(ends(result, job.output_array()));
      }
      Executor(resources, alone, std::move(schedule)).run(execution);
      return result;
    };
    const std::vector<double> expected = run(resources.model(), GiB);
    const std::vector<double> actual = run(like_gpu, smallest_device_budget(call, like_gpu) +
                                                         job.input_array().bytes() * jobs.between(1, 8) / 4);
    const double error =
        std::inner_product(actual.begin(), actual.end(), expected.begin(), 0.0, std::plus<>(),
                           [](double a, double b) { return (a - b) * (a - b); });
    CHECK(error <= 1e-28 * std::inner_product(expected.begin(), expected.end(), expected.begin(), 1.0));
  }
  CHECK(partly_on_card >= 5);
}
#endif

TEST_CASE("No candidate copies an input that nothing reads") {
  Job job = call_of(Problem{.shape = {40, 30}}).job;
  job.input({{40, 30}, Type::complex64, "unused"});
  for (const Candidate& candidate : candidates_for(job, files_of(job), cuda_model_without_gpu())) {
    const Schedule schedule = candidate.schedule(files_of(job));
    CHECK(schedule.last_reader[schedule.inputs[1]] < 0);
  }
}

TEST_CASE("A tile without a halo stays within its array") {
  const Convolution convolution{nullptr, {1, 3, 2}, Type::float32, Boundary::wrap};
  const std::vector<Job> jobs = in_blocks(call_of({Field{.shape = {52187, 3, 4}}, convolution}).job);
  REQUIRE(!jobs.empty());
  for (const Job& job : jobs) {
    const Pass pass = fuse(job, {.groups = {job.transformed_axes()}}).passes.at(0);
    for (const detail::Port& port : pass.ports)
      CHECK(pass.box_in(port.array, box_of(pass.domain)).end[0] <= pass.job.arrays[port.array].shape[0]);
  }
}

TEST_CASE("No budget makes a write for each value of a long prime axis unnoticed") {
  const Job job = call_of(Problem{.shape = {200003, 4, 4}, .type = Type::float32}).job;
  const EngineModel model = models().back();
  for (Index budget = 24 * MiB; budget <= 192 * MiB; budget += budget / 4) {
    try {
      const Schedule schedule = plan_job(job, files_of(job), model, budgets(model, GiB, budget));
      CAPTURE(budget);
      CHECK((schedule.disk_calls < 10000 || schedule.is_slower_than_any_disk()));
    } catch (const BudgetTooSmall& error) {
      CHECK(error.recommended() > budget);
    }
  }
}
