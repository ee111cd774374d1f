#include "execution/executor.hpp"

#include <algorithm>

#include "execution/run.hpp"
#include "schedule/report.hpp"
#include "stores/memory_store.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {

/// An executor behind the engine's interface, for which each tile of an outer pass is a job of its own.
class Executor::Nested : public Program {
 public:
  Nested(const Executor& outer, const Pass& pass, int engine)
      : pass_(pass),
        inner_(outer.resources_, alone_, pass.inner,
               Offsets{outer.schedule_->card_bytes, outer.schedule_->home_bytes, engine}) {}

  void begin(std::byte* memory, std::span<double> numbers) override {
    numbers_ = numbers;
    if (is_one_pass()) inner_.runners_[0]->program().begin(memory, numbers);
  }
  void end() override {
    if (is_one_pass()) inner_.runners_[0]->program().end();
  }
  void warm_up() override {}

  StageTimes process(int /*lane*/, const Tile& tile) override {
    // With one pass, the tiles of several outer lanes keep the engine full. More share one intermediate.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!is_one_pass()) lock.lock();
    std::vector<MemoryStore> stores(tile.ports.begin(), tile.ports.end());
    Execution execution{.sums = numbers_};
    for (std::size_t port = 0; port < stores.size(); ++port)
      (pass_.ports[port].written ? execution.outputs : execution.inputs)
          .push_back({&stores[port], &stores[port]});
    for (const Pieces& pieces : tile.ports)
      execution.first_engine_only |= std::ranges::count(pieces, Place::device, &View::place) > 0;
    Box window = tile.box;
    for (const int axis : listed(pass_.whole)) window.end[axis] = unlimited;
    std::vector<PassReport> reports(inner_.runners_.size());
    Run(inner_, execution, false, reports).passes(&window, nullptr);

    StageTimes busy;
    for (const PassReport& pass : reports) {
      busy.compute += inner_.resources_.model().has_card
                          ? std::max({pass.read_seconds, pass.compute_seconds, pass.write_seconds})
                          : pass.read_seconds + pass.compute_seconds + pass.write_seconds;
    }
    return busy;
  }

 private:
  bool is_one_pass() const { return inner_.runners_.size() == 1; }

  const Pass& pass_;
  Team alone_;
  Executor inner_;
  std::mutex mutex_;
  std::span<double> numbers_;
};

Resources::Need need_of(const Schedule& schedule, Index exchange_bytes) {
  Index dealt_bytes = 0;
  for (const Pass& pass : schedule.passes) {
    if (pass.deal.engines > 1)
      dealt_bytes = std::max(dealt_bytes, pass.inner ? pass.inner->device_bytes : pass.bytes());
    if (pass.inner) dealt_bytes = std::max(dealt_bytes, need_of(*pass.inner, 0).dealt_bytes);
  }
  return {schedule.device_bytes,   schedule.workspace_bytes, schedule.arena_bytes + exchange_bytes,
          schedule.kept_bytes,     !schedule.device_arrays,  dealt_bytes,
          schedule.kept_card_bytes};
}

Report planned_report(const Schedule& schedule, const Resources& resources) {
  Report report{.backend = resources.options().backend,
                .ranks = schedule.ranks,
                .passes = pass_reports(schedule, resources.model()),
                .memory = resources.memory_for(need_of(schedule, schedule.reserved_bytes)),
                .workspace_is_bound = resources.model().workspace_is_bound};
  report.memory.scratch_bytes = schedule.scratch_bytes;
  return report;
}

void take_largest(Memory& memory, Team& team) {
  for (Index Memory::*figure :
       {&Memory::device_bytes, &Memory::workspace_bytes, &Memory::host_bytes, &Memory::overhead_bytes}) {
    memory.*figure = -team.least(-(memory.*figure));
  }
}

Executor::Executor(Resources& resources, Team& team, Schedule schedule, Index exchange_bytes,
                   const Executor* keeper)
    : resources_(resources),
      team_(team),
      schedule_(std::make_shared<Schedule>(std::move(schedule))),
      exchange_bytes_(exchange_bytes) {
  resources.engine().wait_for_queue();
  keeper != nullptr ? reserve() : resources.reserve(need_of(*schedule_, exchange_bytes));
  kept_ = keeper != nullptr ? keeper->kept_ : resources.keep(schedule_->kept_bytes, Budget::host);
  kept_on_card_ =
      keeper != nullptr ? keeper->kept_on_card_ : resources.keep(schedule_->kept_card_bytes, Budget::device);
  if (schedule_->scratch_bytes > 0 && !schedule_->resumable)
    scratch_.emplace(resources.options().scratch, schedule_->scratch_bytes);
  compile();
  for (const auto& engine : resources.engines()) engine->drop_trial_plans();
  if (schedule_->input_check)
    input_check_ = std::make_unique<Executor>(resources, team, *schedule_->input_check, exchange_bytes);
  report_ = planned_report(*schedule_, resources);
}

Executor::Executor(Resources& resources, Team& team, std::shared_ptr<const Schedule> schedule,
                   Offsets offsets)
    : resources_(resources), team_(team), schedule_(std::move(schedule)), offsets_(offsets), nested_(true) {
  compile();
}

Executor::~Executor() {
  if (schedule_->device_arrays) resources_.engine().wait_for_queue();
}

void Executor::compile() {
  int buffer_lanes = 0;
  for (const Pass& pass : schedule_->passes)
    buffer_lanes = std::max(buffer_lanes, pass.inner && !pass.on_calling_thread ? pass.lanes : 0);
  // The caller's thread supervises those lanes.
  if (buffer_lanes > 0)
    buffer_threads_ = std::make_unique<ThreadPool>(buffer_lanes + 1, ThreadPool::Size::fixed);
  for (const Pass& pass : schedule_->passes) {
    std::vector<PassRunner::Worker> workers;
    for (int index = 0; index < pass.deal.engines; ++index) {
      Engine& engine = resources_.engine(offsets_.engine + index);
      workers.push_back({pass,
                         pass.inner ? std::make_unique<Nested>(*this, pass, index) : engine.compile(pass),
                         pass.inner && !pass.on_calling_thread ? *buffer_threads_ : engine.lane_threads()});
    }
    if (const Pass* on_host = pass.deal.on_host.get())
      workers.push_back(
          {*on_host, resources_.host_engine().compile(*on_host), resources_.engine().host_threads()});
    for (int index = 0; index < std::ssize(workers); ++index) {
      workers[index].program->begin(tile_memory(pass, index), {});
      workers[index].program->warm_up();
    }
    runners_.push_back(std::make_unique<PassRunner>(resources_, team_, std::move(workers)));
  }
}

std::byte* Executor::tile_memory(const Pass& pass, int worker) const {
  if (worker == pass.deal.engines) return resources_.host_arena() + schedule_->home_bytes;
  const int engine = offsets_.engine + worker;
  return resources_.device_arena(engine) + (engine == 0 ? offsets_.device + schedule_->card_bytes : 0);
}

void Executor::reserve() {
  Resources::Need need = need_of(*schedule_, exchange_bytes_);
  need.other_bytes = need.kept_card_bytes = 0;
  resources_.reserve(need);
}

void Executor::lend_to_exchange() {
  team_.use_for_exchange(
      {resources_.host_arena() + schedule_->arena_bytes, static_cast<std::size_t>(exchange_bytes_)},
      resources_.engine());
}

void Executor::run_constants(const Execution& execution) {
  if (std::ranges::none_of(schedule_->passes, &Pass::is_constant)) return;
  team_.together([&] { reserve(); });
  lend_to_exchange();
  std::vector<PassReport> unused(runners_.size());
  Run(*this, execution, true, unused).passes(nullptr, nullptr);
}

std::vector<double> Executor::sums_to_check(const Execution& execution) {
  std::vector<double> sums(input_check_->schedule().numbers);
  const Progress none_yet{.passes = static_cast<int>(report_.passes.size()),
                          .bytes_total = schedule_->arrays[schedule_->inputs[0]].bytes(),
                          .iterations = schedule_->loops.empty() ? 1 : schedule_->loops[0].rounds};
  const auto watch = [&](const Progress& /*of the check*/) {
    if (execution.monitor) execution.monitor(none_yet);
  };
  input_check_->run({.inputs = {execution.inputs[0]},
                     .sums = sums,
                     .monitor = watch,
                     .first_engine_only = execution.first_engine_only,
                     .has_pageable = execution.has_pageable});
  return sums;
}

void Executor::run_one_tile(std::span<View> inputs, std::span<View> outputs, std::span<double> numbers) {
  const Pass& pass = schedule_->passes[0];
  if (only_tile_.ports.empty()) only_tile_ = {box_of(pass.domain), std::vector(pass.ports.size(), Pieces(1))};
  for (std::size_t index = 0; index < pass.ports.size(); ++index) {
    const Port& port = pass.ports[index];
    const std::vector<int>& arrays = port.written ? schedule_->outputs : schedule_->inputs;
    std::swap(only_tile_.ports[index][0],
              (port.written ? outputs : inputs)[std::ranges::find(arrays, port.outer) - arrays.begin()]);
  }
  Program& program = runners_[0]->program();
  std::vector<double> own = numbers.empty() ? schedule_->arguments : std::vector<double>();
  program.begin(tile_memory(pass), numbers.empty() ? own : numbers);
  program.process(0, only_tile_);
}

Report Executor::run(const Execution& execution) {
  const Stopwatch clock;
  lend_to_exchange();
  Report report = report_;
  for (PassReport& pass : report.passes) {
    if (!execution.first_engine_only) break;
    pass.engines.resize(resources_.model().count());
    for (EngineReport& engine : pass.engines) engine.tiles = 0;
    pass.engines[0].tiles = pass.tiles;
  }
  auto resumed_tiles = static_cast<double>(Run(*this, execution, false, report.passes).all());
  if (execution.checkpointer != nullptr) team_.sum({&resumed_tiles, 1});
  report.resumed_tiles = static_cast<Index>(resumed_tiles);
  // Lanes that copy at the same time each count that time, but a stage cannot be busy for longer than its
  // pass.
  for (PassReport& pass : report.passes) {
    for (double* stage : {&pass.read_seconds, &pass.compute_seconds, &pass.write_seconds})
      *stage = std::min(*stage, pass.seconds);
  }
  report.seconds = clock.seconds();
  return report;
}

}  // namespace bigfft::detail
