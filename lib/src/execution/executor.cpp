#include "execution/executor.hpp"

#include <algorithm>
#include <cstring>

#include "stores/block_store.hpp"
#include "stores/memory_store.hpp"
#include "stores/split_store.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// `box` along the axes of `domain` that the window cuts.
Box within(Box box, const Shape& domain, const Box& window) {
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if (domain[axis] == 1) continue;
    box.begin[axis] = std::max(box.begin[axis], window.begin[axis]);
    box.end[axis] = std::min(box.end[axis], window.end[axis]);
  }
  return box;
}

/// A home's boxes are planned for a window at index 0.
Box moved(Box box, const Shape& shape, const Shape& origin) {
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    box.begin[axis] += shape[axis] > 1 ? origin[axis] : 0;
    box.end[axis] += shape[axis] > 1 ? origin[axis] : 0;
  }
  return box;
}

void merge_over_ranks(const Reduce& reduce, std::span<double> sums, Team& team) {
  if (std::holds_alternative<Binning>(reduce.kind)) return team.sum(sums);
  const auto parts = team.gather({reinterpret_cast<const char*>(sums.data()), sums.size_bytes()});
  std::ranges::fill(sums, 0);
  std::vector<double> part(sums.size());
  for (const std::string& bytes : parts) {
    std::memcpy(part.data(), bytes.data(), bytes.size());
    reduce.merge(sums.data(), part.data());
  }
}

}  // namespace

/// An executor behind the engine's interface, for which each tile of an outer pass is a job of its own.
class Executor::Nested : public Program {
 public:
  Nested(const Executor& outer, const Pass& pass)
      : pass_(pass),
        inner_(outer.resources_, alone_, pass.inner,
               Offsets{outer.schedule_->card_bytes, outer.schedule_->home_bytes}) {}

  void begin(std::byte* memory, std::span<double> sums) override {
    sums_ = sums;
    if (is_one_pass()) inner_.runners_[0]->program().begin(memory, sums);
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
    Execution execution{.sums = sums_};
    for (std::size_t port = 0; port < stores.size(); ++port)
      (pass_.ports[port].written ? execution.outputs : execution.inputs)
          .push_back({&stores[port], &stores[port]});
    Box window = tile.box;
    for (const int axis : listed(pass_.whole)) window.end[axis] = unlimited;
    std::vector<PassReport> reports(inner_.runners_.size());
    inner_.run_passes(execution, false, &window, reports);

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
  std::span<double> sums_;
};

Resources::Need need_of(const Schedule& schedule, Index exchange_bytes) {
  return {schedule.device_bytes, schedule.workspace_bytes, schedule.arena_bytes + exchange_bytes,
          schedule.kept_bytes, !schedule.on_card};
}

Report planned_report(const Schedule& schedule, const Resources& resources) {
  Report report{.backend = resources.options().backend,
                .ranks = schedule.ranks,
                .passes = schedule.report(),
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

Executor::Executor(Resources& resources, Team& team, Schedule schedule, Index exchange_bytes)
    : resources_(resources),
      team_(team),
      schedule_(std::make_shared<Schedule>(std::move(schedule))),
      exchange_bytes_(exchange_bytes) {
  resources.engine().wait_for_queue();
  resources.reserve(need_of(*schedule_, exchange_bytes));
  if (schedule_->kept_bytes > 0) kept_ = resources.keep(schedule_->kept_bytes);
  compile();
  resources.engine().drop_trial_plans();
  report_ = planned_report(*schedule_, resources);
}

Executor::Executor(Resources& resources, Team& team, std::shared_ptr<const Schedule> schedule,
                   Offsets offsets)
    : resources_(resources), team_(team), schedule_(std::move(schedule)), offsets_(offsets), nested_(true) {
  compile();
}

Executor::~Executor() {
  if (schedule_->on_card) resources_.engine().wait_for_queue();
}

void Executor::compile() {
  int buffer_lanes = 0;
  for (const Pass& pass : schedule_->passes)
    buffer_lanes = std::max(buffer_lanes, pass.inner && !pass.brief ? pass.lanes : 0);
  // The caller's thread supervises those lanes.
  if (buffer_lanes > 0)
    buffer_threads_ = std::make_unique<ThreadPool>(buffer_lanes + 1, ThreadPool::Size::fixed);
  for (const Pass& pass : schedule_->passes) {
    std::unique_ptr<Program> program =
        pass.inner ? std::make_unique<Nested>(*this, pass) : resources_.engine().compile(pass);
    program->begin(tile_memory(), {});
    program->warm_up();
    runners_.push_back(std::make_unique<PassRunner>(
        resources_, team_, pass, std::move(program),
        pass.inner && !pass.brief ? *buffer_threads_ : resources_.engine().lane_threads()));
  }
}

void Executor::reserve() {
  Resources::Need need = need_of(*schedule_, exchange_bytes_);
  need.other_bytes = 0;
  resources_.reserve(need);
}

std::unique_ptr<Store> Executor::open(const Home& home, const StoreRef& lender, const Shape& origin) const {
  const Engine& engine = resources_.engine();
  std::byte* own = (home.kept ? kept_.get() : resources_.host_arena() + offsets_.host) + home.offset;
  if (!home.boxes.empty())
    return team_.distribute(home.boxes,
                            dense_view(own, home.type, home.boxes[team_.rank()], engine.near_place()));
  Pieces pieces;
  if (home.borrowed.size() > 0) {
    const bool packed = !home.borrowed_strides.empty();
    const Box borrowed = moved(home.borrowed, home.shape, origin);
    pieces = lender.source->read({.box = packed ? box_of(schedule_->arrays[home.lender].shape) : borrowed});
    if (packed) pieces = {{pieces[0].data, home.type, borrowed, home.borrowed_strides, pieces[0].place}};
  }
  if (home.own.size() > 0)
    pieces.push_back(dense_view(own, home.type, moved(home.own, home.shape, origin), engine.near_place()));
  if (home.on_card.size() > 0) {
    pieces.push_back(dense_view(resources_.device_arena() + home.card_offset, home.type, home.on_card,
                                engine.tile_place()));
  }
  return std::make_unique<MemoryStore>(std::move(pieces));
}

Index Executor::run_passes(const Execution& execution, bool constant, const Box* window,
                           std::span<PassReport> reports) const {
  const Schedule& schedule = *schedule_;
  std::vector<StoreRef> ends(schedule.arrays.size());
  for (std::size_t i = 0; i < execution.inputs.size(); ++i) ends[schedule.inputs[i]] = execution.inputs[i];
  for (std::size_t i = 0; i < execution.outputs.size(); ++i) ends[schedule.outputs[i]] = execution.outputs[i];
  std::array<std::optional<SplitStore>, 2> split_ends;
  for (const bool output : {false, true}) {
    if (!schedule.split || constant) break;
    StoreRef& end = ends[output ? schedule.outputs[0] : schedule.inputs[0]];
    SplitStore& store =
        split_ends[output ? 1 : 0].emplace(end.source, end.sink, *schedule.split, output, schedule.on_files);
    end = {&store, &store};
  }
  std::vector<std::unique_ptr<Store>> stores(schedule.homes.size());
  const auto open_home = [&](int index) -> StoreRef {
    const Home& home = schedule.homes[index];
    const StoreRef lender = home.lender >= 0 ? ends[home.lender] : StoreRef();
    if (home.lender >= 0 && !home.boxes.empty()) return lender;
    stores[index] = home.scratch_block.empty()
                        ? open(home, lender, window != nullptr ? window->begin : Shape())
                        : execution.checkpointer->scratch(home);
    if (!home.scratch_block.empty() && schedule.small_blocks)
      stores[index] = std::make_unique<BlockStore>(std::move(stores[index]), home.scratch_block);
    return {stores[index].get(), stores[index].get()};
  };

  std::vector<std::pair<PassRunner*, Box>> due;
  Progress progress{.iterations = schedule.rounds};
  for (const auto& runner : runners_) {
    const Pass& pass = runner->pass();
    if (pass.is_constant() != constant) continue;
    const Box& share = pass.shares[team_.rank()];
    due.emplace_back(runner.get(), window != nullptr ? within(share, pass.domain, *window) : share);
    if (execution.monitor && share.size() > 0)
      progress.bytes_total += schedule.runs_of(pass) * pass.bytes_read(share.shape());
  }
  progress.passes = static_cast<int>(due.size());
  Index earlier_tiles = 0;
  Index resumed_tiles = 0;
  std::vector<int> home_of = schedule.home_of;
  const auto is_repeated = [&](int index) {
    return index >= 0 && index < progress.passes && due[index].first->pass().repeated;
  };
  const auto advance = [&] {
    const bool ends_round = is_repeated(progress.pass) && !is_repeated(progress.pass + 1);
    ++progress.pass;
    if (!ends_round || progress.iteration + 1 == progress.iterations) return;
    ++progress.iteration;
    while (is_repeated(progress.pass - 1)) --progress.pass;
    for (const auto [current, next] : schedule.carries) std::swap(home_of[current], home_of[next]);
  };
  for (; progress.pass < progress.passes; advance()) {
    const auto& [runner, share] = due[progress.pass];
    const Pass& pass = runner->pass();
    if (execution.checkpointer != nullptr) execution.checkpointer->begin_pass();
    PassRunner::Sweeping sweeping{.share = share,
                                  .buffers = resources_.host_arena() + schedule.home_bytes,
                                  .checkpointer = execution.checkpointer,
                                  .earlier_tiles = earlier_tiles,
                                  .progress = progress,
                                  .monitor = execution.monitor,
                                  .report = reports[progress.pass]};
    std::vector<std::optional<StoreRef>> opened(stores.size());
    for (const Port& port : pass.ports) {
      const int home = home_of[port.outer];
      if (home >= 0 && !opened[home]) opened[home] = open_home(home);
      sweeping.ports.push_back(home >= 0 ? *opened[home] : ends[port.outer]);
    }
    // A lone nested pass is begun and ended once for all of the outer tiles.
    const bool own_sweep = !nested_ || runners_.size() > 1;
    Program& program = runner->program();
    const auto start = [&] {
      if (own_sweep) program.begin(tile_memory(), execution.sums);
    };
    resumed_tiles += runner->run(sweeping, start, [&] {
      if (own_sweep) program.end();
    });
    earlier_tiles += Tiling(share, pass.tile).count();
    for (std::unique_ptr<Store>& store : stores) store.reset();
  }
  return resumed_tiles;
}

void Executor::run_constants(const Execution& execution) {
  team_.use_for_exchange(
      {resources_.host_arena() + schedule_->arena_bytes, static_cast<std::size_t>(exchange_bytes_)},
      resources_.engine());
  std::vector<PassReport> unused(runners_.size());
  run_passes(execution, true, nullptr, unused);
}

void Executor::run_one_tile(std::span<View> inputs, std::span<View> outputs) {
  const Pass& pass = schedule_->passes[0];
  if (only_tile_.ports.empty()) only_tile_ = {box_of(pass.domain), std::vector(pass.ports.size(), Pieces(1))};
  for (std::size_t index = 0; index < pass.ports.size(); ++index) {
    const Port& port = pass.ports[index];
    const std::vector<int>& arrays = port.written ? schedule_->outputs : schedule_->inputs;
    std::swap(only_tile_.ports[index][0],
              (port.written ? outputs : inputs)[std::ranges::find(arrays, port.outer) - arrays.begin()]);
  }
  Program& program = runners_[0]->program();
  program.begin(tile_memory(), {});
  program.process(0, only_tile_);
}

Report Executor::run(const Execution& execution) {
  const Stopwatch clock;
  team_.use_for_exchange(
      {resources_.host_arena() + schedule_->arena_bytes, static_cast<std::size_t>(exchange_bytes_)},
      resources_.engine());
  Report report = report_;
  auto resumed_tiles = static_cast<double>(run_passes(execution, false, nullptr, report.passes));
  for (const Pass& pass : schedule_->passes) {
    if (const Reduce* reduce = pass.job.reduction()) merge_over_ranks(*reduce, execution.sums, team_);
  }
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
