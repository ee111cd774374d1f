// Several engines on one pass. CPU engines stand in for GPUs.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>

#include "execution/array_plan.hpp"
#include "operations/task.hpp"
#include "schedule/planner.hpp"
#include "stores/memory_store.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

#ifdef BIGFFT_HAS_CPU_ENGINE
namespace {

/// A CPU engine that plans like a GPU behind a slow link, and counts its tiles.
class PretendGpu : public Engine {
 public:
  std::atomic<Index> tiles = 0;
  std::atomic<Index> fails_after = unlimited;  ///< So many tiles.
  const void* own_array = nullptr;             ///< Counts as device memory.

  EngineModel model() override {
    EngineModel model = cpu_->model();
    model.has_card = true;
    model.tuning = {.lanes = 2, .good_tile = 8 * KiB, .good_tiles = 8};
    model.rates = {.read = {2e7}, .write = {2e7}, .step_bytes_per_second = 1e9};
    return model;
  }
  std::unique_ptr<detail::Program> compile(const Pass& pass) override {
    return std::make_unique<Counted>(*this, cpu_->compile(pass));
  }
  Buffer allocate_tiles(Index bytes) override { return cpu_->allocate_tiles(bytes); }
  ThreadPool& lane_threads() override { return cpu_->lane_threads(); }
  ThreadPool& host_threads() override { return cpu_->host_threads(); }
  Place locate(const std::byte* first, const std::byte* /*last*/) override {
    return first == own_array ? Place::device : Place::pageable;
  }

 private:
  class Counted : public detail::Program {
   public:
    Counted(PretendGpu& gpu, std::unique_ptr<detail::Program> program)
        : gpu_(gpu), program_(std::move(program)) {}
    void begin(std::byte* memory, std::span<double> numbers) override { program_->begin(memory, numbers); }
    StageTimes process(int lane, const Tile& tile) override {
      if (gpu_.tiles >= gpu_.fails_after) throw Error("this GPU has failed");
      ++gpu_.tiles;
      return program_->process(lane, tile);
    }
    void end() override { program_->end(); }
    void warm_up() override { program_->warm_up(); }

   private:
    PretendGpu& gpu_;
    std::unique_ptr<detail::Program> program_;
  };

  std::unique_ptr<Engine> cpu_ = make_cpu_engine(2);
};

/// With one thread, no core is left to help the GPUs.
struct PretendHost {
  PretendHost(int count, int threads, Index device_memory = 96 * KiB, Index host_memory = 64 * MiB) {
    Options options{Backend::cuda, {}, threads, device_memory, host_memory, "."};
    std::vector<std::unique_ptr<Engine>> engines;
    for (int number = 0; number < count; ++number) {
      auto gpu = std::make_unique<PretendGpu>();
      gpus.push_back(gpu.get());
      engines.push_back(std::move(gpu));
      options.gpus.push_back(number);
    }
    resources = std::make_shared<Resources>(options, std::move(engines));
  }

  std::vector<PretendGpu*> gpus;
  std::shared_ptr<Resources> resources;
};

using Doubles = std::vector<double>;

Doubles random_doubles(Index bytes) {
  std::mt19937 random(1);
  Doubles values(bytes / sizeof(double));
  for (double& value : values) value = static_cast<double>(random() % 19) - 9;
  return values;
}

bool are_close(const Doubles& found, const Doubles& wanted) {
  const double error = std::inner_product(found.begin(), found.end(), wanted.begin(), 0.0, std::plus<>(),
                                          [](double a, double b) { return (a - b) * (a - b); });
  return error < 1e-27 * std::inner_product(wanted.begin(), wanted.end(), wanted.begin(), 0.0);
}

/// The output of a plan with one input, or its sums if it has no output.
Doubles result_of(ArrayPlan& plan) {
  const Job& job = plan.call().job;
  const Doubles values = random_doubles(job.input_array().bytes());
  Doubles result(job.outputs.empty() ? 0 : job.output_array().bytes() / sizeof(double));
  Doubles numbers = plan.call().numbers();
  const Input input = static_cast<const void*>(values.data());
  const Output output = static_cast<void*>(result.data());
  plan.execute({&input, 1}, {&output, job.outputs.size()}, {}, numbers);
  if (!job.outputs.empty()) return result;
  const Reduce& reduce = *job.reductions().at(0);
  return {numbers.begin() + reduce.first, numbers.begin() + reduce.first + reduce.reduction.errors_at()};
}

Doubles plain_result(const Task& task) {
  ArrayPlan plan(std::make_shared<Resources>(Options{.backend = Backend::cpu, .threads = 1}), call_of(task));
  return result_of(plan);
}

/// The input and the output of a complex transform, for an executor.
struct DenseEnds {
  explicit DenseEnds(const Job& job)
      : values(random_doubles(job.input_array().bytes())),
        result(values.size()),
        input(pieces_of(values, job)),
        output(pieces_of(result, job)) {}
  static Pieces pieces_of(Doubles& array, const Job& job) {
    return {dense_view(reinterpret_cast<std::byte*>(array.data()), Type::complex128,
                       box_of(job.input_array().shape))};
  }
  Execution execution(Checkpointer* checkpointer = nullptr) {
    return {.inputs = {{&input}}, .outputs = {{&output, &output}}, .checkpointer = checkpointer};
  }

  Doubles values;
  Doubles result;
  MemoryStore input;
  MemoryStore output;
};

std::vector<Task> dealt_tasks() {
  static const Doubles kernel = random_doubles(27 * sizeof(double));
  const Field field{{36, 30, 28}, Type::float64};
  return {Problem{{35, 30, 28}, Type::complex128},
          Problem{{3, 20, 30, 28}, Type::float64, {1, 2, 3}},
          Problem{{1 << 15}, Type::complex128},
          {field, Filter{.gaussian = 0.7}},
          {field, Shells{}},
          {field, Convolution{kernel.data(), {3, 3, 3}, {}, Boundary::wrap}}};
}

Index tiles_on(const Report& report, const std::string& name) {
  Index tiles = 0;
  for (const PassReport& pass : report.passes) {
    for (const EngineReport& engine : pass.engines) tiles += engine.name == name ? engine.tiles : 0;
  }
  return tiles;
}

TEST_CASE("Several engines give the answer of one, and the same bits in every run") {
  const auto [count, threads, host_memory] = GENERATE(
      table<int, int, Index>({{3, 1, 64 * MiB}, {1, 4, 64 * MiB}, {2, 4, 64 * MiB}, {3, 4, 160 * KiB}}));
  Index on_host = 0;
  Index scratch_bytes = 0;
  for (const Task& task : dealt_tasks()) {
    const PretendHost host(count, threads, 96 * KiB, host_memory);
    ArrayPlan plan(host.resources, call_of(task));
    const Report& report = plan.report();
    CAPTURE(count, threads, task.operation.name(), report.passes[0].description);
    const Doubles result = result_of(plan);
    CHECK(are_close(result, plain_result(task)));
    for (int gpu = 0; gpu < count && host_memory > MiB && task.operation.name() != "convolve"; ++gpu) {
      CHECK(host.gpus[gpu]->tiles == tiles_on(report, "cuda:" + std::to_string(gpu)));
      if (threads == 1) CHECK(host.gpus[gpu]->tiles > 0);
    }
    CHECK((result_of(plan) == result));
    for (const PassReport& pass : report.passes) {
      Index tiles = 0;
      for (const EngineReport& engine : pass.engines) tiles += engine.tiles;
      CHECK((host_memory > MiB ? tiles == pass.tiles : tiles >= pass.tiles));
    }
    CHECK(host.resources->memory().host_bytes == report.memory.host_bytes);
    CHECK(report.memory.host_bytes <= host_memory);
    CHECK(report.memory.device_bytes <= 96 * KiB);
    on_host += tiles_on(report, "cpu");
    scratch_bytes += report.memory.scratch_bytes;
  }
  if (host_memory > MiB) CHECK((on_host > 0) == (threads > 1 && PretendHost(1, 4).resources->model().host));
  CHECK((scratch_bytes > 0) == (host_memory < MiB));
}

TEST_CASE("GPUs share the passes on a buffer that none of them can hold") {
  const PretendHost host(2, 1, 24 * KiB, MiB);
  const Task task = Problem{{9, 80, 70}, Type::complex128};
  const Job job = call_of(task).job;
  Options options = host.resources->options();
  options.host_memory = 300 * KiB;
  Team alone;
  Executor executor(*host.resources, alone,
                    plan_job(job, {.inputs = {{true}}, .outputs = {{true}}, .scratch = Scratch::per_rank},
                             host.resources->model(), options));
  REQUIRE(std::ranges::any_of(executor.schedule().passes,
                              [](const Pass& pass) { return pass.inner->passes.size() > 1; }));
  DenseEnds ends(job);
  const Report report = executor.run(ends.execution());
  CHECK(are_close(ends.result, plain_result(task)));
  for (const PassReport& pass : report.passes) CHECK(pass.engines[1].tiles > 0);
  CHECK(host.gpus[1]->tiles >= tiles_on(report, "cuda:1"));
}

TEST_CASE("The engines take and give a store's integers") {
  struct Bytes : Store {
    Pieces read(const View& buffer) override {
      std::fill_n(buffer.data, buffer.bytes(), std::byte{200});
      moved += buffer.bytes();
      return {buffer};
    }
    void write(const Pieces& pieces) override {
      moved += std::count(pieces[0].data, pieces[0].data + pieces[0].bytes(), std::byte{127});
    }
    std::optional<Type> integers() const override { return Type::uint8; }
    std::optional<Rounding> rounding() override { return Rounding{Type::int8, &misfits}; }
    std::atomic<Index> moved = 0;
    Misfits misfits;
  } input, output;
  const PretendHost host(2, 1);
  const Field field{{36, 30, 28}, Type::float64};
  Team alone;
  Executor(*host.resources, alone,
           plan_job(call_of({field, Filter{.gaussian = 1}}).job, {.inputs = {{true}}, .outputs = {{true}}},
                    host.resources->model(), host.resources->options()))
      .run({.inputs = {{&input}}, .outputs = {{.sink = &output}}});
  CHECK(input.moved == product(field.shape));
  CHECK(output.moved == product(field.shape));
  CHECK(output.misfits.clipped == product(field.shape));
}

TEST_CASE("A caller's function stays on the first GPU") {
  const PretendHost host(2, 4);
  const Task task{{{36, 30, 28}, Type::float64}, [](const SpectralTile& /*tile*/) {}};
  ArrayPlan plan(host.resources, call_of(task));
  CHECK(are_close(result_of(plan), plain_result(task)));
  const std::vector<PassReport>& passes = plan.report().passes;
  REQUIRE(passes.size() == 3);
  CHECK(passes[0].engines[0].tiles < passes[0].tiles);
  CHECK(passes[1].engines[0].tiles == passes[1].tiles);
}

TEST_CASE("An array in the first GPU's memory keeps the other engines out") {
  const PretendHost host(2, 4);
  const Task task = dealt_tasks()[0];
  ArrayPlan plan(host.resources, call_of(task));
  REQUIRE(plan.report().passes[0].engines[0].tiles < plan.report().passes[0].tiles);
  const Doubles values = random_doubles(plan.call().job.input_array().bytes());
  Doubles result(values.size());
  host.gpus[0]->own_array = result.data();
  const Input input = static_cast<const void*>(values.data());
  const Output output = static_cast<void*>(result.data());
  const Report report = plan.execute({&input, 1}, {&output, 1}, {});
  CHECK(are_close(result, plain_result(task)));
  CHECK(host.gpus[0]->tiles == report.passes[0].tiles + report.passes[1].tiles);
  CHECK(host.gpus[0]->tiles == tiles_on(report, "cuda:0"));
  CHECK(host.gpus[1]->tiles + tiles_on(report, "cuda:1") + tiles_on(report, "cpu") == 0);
}

TEST_CASE("A failure in one engine stops all, and the plan can run again") {
  const PretendHost host(3, 1);
  const Task task = dealt_tasks()[0];
  ArrayPlan plan(host.resources, call_of(task));
  host.gpus[2]->fails_after = 0;
  CHECK_THROWS_WITH(result_of(plan), "this GPU has failed");
  CHECK(host.gpus[0]->tiles <= plan.report().passes[0].engines[0].tiles);
  host.gpus[2]->fails_after = unlimited;
  CHECK(are_close(result_of(plan), plain_result(task)));
}

struct Count : Checkpointer {
  std::unique_ptr<Store> scratch(const Home& /*home*/) override { return nullptr; }
  void begin_pass() override {}
  Index finished_tiles() const override { return finished; }
  void save(Index tiles) override { finished = tiles; }
  void save_state(Index /*tiles*/, std::span<const double> /*state*/) override {}
  std::vector<double> saved_state() override { return {}; }
  Index finished = 0;
};

TEST_CASE("A stopped run goes on with each tile on the same engine") {
  const PretendHost host(3, 1, 96 * KiB, 96 * KiB);
  const Task task = Problem{{400, 16}, Type::complex128, {1}};
  const Job job = call_of(task).job;
  const Setting setting{.inputs = {{true}}, .outputs = {{true}}, .scratch = Scratch::shared};
  Team alone;
  Executor executor(*host.resources, alone,
                    plan_job(job, setting, host.resources->model(), host.resources->options()));
  REQUIRE(executor.schedule().resumable);

  DenseEnds ends(job);
  Count count;
  const Execution execution = ends.execution(&count);
  host.gpus[2]->fails_after = 0;
  CHECK_THROWS_AS(executor.run(execution), Error);
  REQUIRE(count.finished == 2);
  host.gpus[2]->fails_after = unlimited;
  const Report report = executor.run(execution);
  CHECK(report.resumed_tiles == 2);
  CHECK(host.gpus[2]->tiles == report.passes[0].tiles / 3);
  CHECK(are_close(ends.result, plain_result(task)));
}

TEST_CASE("A stopped run makes its intermediate in memory again, and skips the output that it has written") {
  const PretendHost host(1, 1, 2 * MiB, 128 * KiB);
  const Task task = Problem{{32, 32, 32}, Type::complex128};
  const Job job = call_of(task).job;
  const Setting setting{.inputs = {{true}}, .outputs = {{true}}, .scratch = Scratch::shared};
  Team alone;
  Executor stopped(*host.resources, alone,
                   plan_job(job, setting, host.resources->model(), host.resources->options()));
  REQUIRE(stopped.schedule().card_bytes == job.input_array().bytes());
  REQUIRE(stopped.schedule().resumable);
  stopped.run(DenseEnds(job).execution(nullptr));
  host.gpus[0]->fails_after = host.gpus[0]->tiles.exchange(0) * 7 / 8;

  DenseEnds ends(job);
  Count count;
  const Execution execution = ends.execution(&count);
  CHECK_THROWS_AS(stopped.run(execution), Error);
  host.gpus[0]->fails_after = unlimited;
  std::fill_n(host.resources->device_arena(), stopped.schedule().card_bytes, std::byte{0xff});
  const Report report = stopped.run(execution);
  CHECK(report.resumed_tiles > 0);
  CHECK(report.resumed_tiles < report.passes.back().tiles);
  CHECK(are_close(ends.result, plain_result(task)));
}

}  // namespace
#endif
