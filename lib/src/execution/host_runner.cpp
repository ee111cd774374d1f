#include "execution/host_runner.hpp"

#include <algorithm>

#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// Saves come quickly at first, so that a short run can be resumed too, and then every few seconds.
bool is_time_to_save(const Stopwatch& since_start, const Stopwatch& since_save) {
  return since_save.seconds() >= std::min(3.0, since_start.seconds() / 2);
}

/// One thread for each lane, and the caller's to supervise them.
int threads_for(const HostSchedule& schedule) {
  int lanes = 0;
  for (const HostPass& outer : schedule.passes) lanes = std::max(lanes, outer.pass.lanes);
  return lanes + 1;
}

/// Shows the files' share of the time at the ends of the inner passes.
void fold_into(std::span<PassReport> inner, const PassReport& outer) {
  double inner_seconds = 0;
  for (const PassReport& pass : inner) inner_seconds += pass.seconds;
  (outer.write_seconds > outer.read_seconds ? inner.back() : inner.front()).seconds +=
      outer.seconds - inner_seconds;
  inner.front().read_seconds = std::max(inner.front().read_seconds, outer.read_seconds);
  inner.back().write_seconds = std::max(inner.back().write_seconds, outer.write_seconds);
}

}  // namespace

/// This rank's tiles of one pass. Lanes read and write side by side, and take turns on the engine.
class HostRunner::PassRun {
 public:
  PassRun(HostRunner& runner, std::size_t index, const HostStores& stores, std::span<double> sums)
      : runner_(runner),
        outer_(runner.schedule_.passes[index]),
        inner_(runner.inner_[index]),
        stores_(stores),
        sums_(sums),
        tiles_(outer_.shares[runner.team_.rank()], outer_.pass.tile),
        memory_(runner.workshop_.host_arena() + runner.schedule_.intermediate.bytes +
                runner.schedule_.kernel_spectrum.bytes),
        inner_times_(outer_.inner.passes.size()) {}

  /// `earlier` counts the tiles of the passes before, and `progress` their bytes. Returns the tiles skipped.
  Index run(Index earlier, Progress& progress, const Monitor& monitor) {
    Ledger* ledger = stores_.ledger;
    const Index skipped =
        ledger != nullptr ? std::clamp<Index>(ledger->finished_tiles() - earlier, 0, tiles()) : 0;
    const Index bytes_before = progress.bytes_done;
    const auto bytes = static_cast<double>(outer_.pass.bytes_read(outer_.shares[runner_.team_.rank()]));
    Sweep sweep(skipped, tiles());
    const Stopwatch clock;
    Stopwatch since_save;
    const auto tick = [&](bool last) {
      const Index finished = sweep.finished();
      // Sums are held in memory, so the tiles that make them are never finished for good.
      const bool saves = ledger != nullptr && outer_.pass.steps.has_output();
      if (saves && (last || is_time_to_save(clock, since_save))) {
        sweep.attempt([&] { ledger->save(earlier + finished); });
        since_save.lap();
      }
      const double part = tiles() > 0 ? static_cast<double>(finished) / static_cast<double>(tiles()) : 1;
      progress.bytes_done = bytes_before + static_cast<Index>(part * bytes);
      if (monitor && !sweep.failed()) sweep.attempt([&] { monitor(progress); });
    };

    tick(false);
    runner_.threads_.for_each(outer_.pass.lanes + 1, [&](Index thread) {
      if (thread == 0) return runner_.team_.supervise(sweep, [&] { tick(false); });
      sweep.run_lane([&](Index tile) { run_tile(thread - 1, tiles_[tile]); });
    });
    const Stopwatch last_save;
    tick(true);
    times_.write_seconds += last_save.seconds();
    times_.seconds = clock.seconds();
    if (!runner_.schedule_.has_to_split()) fold_into(inner_times_, times_);
    runner_.team_.together([&] { sweep.rethrow(); });
    return skipped;
  }

  Index tiles() const { return tiles_.count(); }
  /// One for each pass that the report lists: this one, or its inner ones.
  std::span<const PassReport> times() const {
    return runner_.schedule_.has_to_split() ? std::span(&times_, 1) : std::span(inner_times_);
  }

 private:
  void run_tile(Index lane, const Box& box) {
    const Steps& steps = outer_.pass.steps;
    const LaneBuffers& sizes = outer_.buffers;
    std::byte* buffers = memory_ + outer_.inner.side_bytes + lane * sizes.bytes();
    const auto buffer = [&](Index offset, Type type, const Box& of) {
      return dense_view(buffers + offset, type, of, runner_.workshop_.engine().near_place());
    };
    Stopwatch clock;
    StageTimes spent;
    Tile tile{box, stores_.input->read(buffer(0, steps.input_type, box)), {}, {}};
    if (steps.has_kernel())
      tile.kernel = stores_.kernel->read(buffer(sizes.input, steps.input_type, steps.kernel_box(box)));
    if (steps.has_output()) {
      const Index offset = sizes.in_place ? 0 : sizes.input + sizes.kernel;
      tile.output = stores_.output->prepare(buffer(offset, steps.output_type(), steps.output_box(box)));
    }
    spent.read = clock.lap();
    if (inner_) {
      const std::scoped_lock lock(engine_mutex_);
      clock.lap();
      inner_->run({tile, memory_, sums_, inner_times_, {}});
      spent.compute = clock.lap();
    }
    if (steps.has_output()) stores_.output->write(tile.output);
    spent.write = clock.lap();
    const std::scoped_lock lock(times_mutex_);
    spent.add_to(times_);
  }

  HostRunner& runner_;
  const HostPass& outer_;
  const std::optional<DeviceRunner>& inner_;
  HostStores stores_;
  std::span<double> sums_;
  Tiling tiles_;
  std::byte* memory_;  ///< The inner level's side buffer, then each lane's buffers.
  std::mutex engine_mutex_;
  std::mutex times_mutex_;
  PassReport times_;
  std::vector<PassReport> inner_times_;
};

Report planned_report(const HostSchedule& schedule, const Workshop& workshop) {
  Report report{.backend = workshop.options().backend,
                .ranks = schedule.ranks,
                .passes = schedule.report(),
                .memory = workshop.memory_for(schedule.device_bytes, schedule.workspace_bytes,
                                              schedule.arena_bytes + schedule.reserved_bytes),
                .workspace_is_bound = workshop.model().workspace_is_bound};
  report.memory.scratch_bytes = schedule.scratch_bytes;
  return report;
}

void take_largest(Memory& memory, Team& team) {
  for (Index Memory::*figure :
       {&Memory::device_bytes, &Memory::workspace_bytes, &Memory::host_bytes, &Memory::overhead_bytes}) {
    memory.*figure = -team.least(-(memory.*figure));
  }
}

HostRunner::HostRunner(Workshop& workshop, Team& team, HostSchedule schedule, Index exchange_bytes)
    : workshop_(workshop),
      team_(team),
      schedule_(std::move(schedule)),
      exchange_bytes_(exchange_bytes),
      threads_(threads_for(schedule_)) {
  workshop.reserve(schedule_.device_bytes, schedule_.workspace_bytes, arena_bytes());
  for (const HostPass& outer : schedule_.passes) {
    std::optional<DeviceRunner>& inner = inner_.emplace_back();
    if (!outer.inner.passes.empty()) inner.emplace(workshop, outer.inner);
  }
  workshop.engine().drop_trial_plans();
}

Report HostRunner::run(const HostStores& stores, std::span<double> sums, const Monitor& monitor) {
  const Stopwatch clock;
  team_.use_for_exchange(std::span(workshop_.host_arena() + schedule_.arena_bytes, exchange_bytes_));
  const auto hold = [&](const HeldStore& held, Index offset) -> std::shared_ptr<Store> {
    if (held.boxes.empty()) return nullptr;
    return team_.distribute(
        held.boxes, dense_view(workshop_.host_arena() + offset, complex_of(schedule_.steps.input_type),
                               held.boxes[team_.rank()], workshop_.engine().near_place()));
  };
  const std::shared_ptr<Store> intermediate = hold(schedule_.intermediate, 0);
  const std::shared_ptr<Store> kernel_spectrum =
      hold(schedule_.kernel_spectrum, schedule_.intermediate.bytes);

  Report report = planned_report(schedule_, workshop_);
  Progress progress{.passes = static_cast<int>(schedule_.passes.size())};
  for (const HostPass& outer : schedule_.passes)
    progress.bytes_total += outer.pass.bytes_read(outer.shares[team_.rank()]);
  std::span<PassReport> reports = report.passes;
  Index earlier_tiles = 0;
  double resumed_tiles = 0;
  for (; progress.pass < progress.passes; ++progress.pass) {
    const HostPass& outer = schedule_.passes[progress.pass];
    const Pass& pass = outer.pass;
    std::vector<std::shared_ptr<Store>> opened;
    const auto between = [&](Role role, int writer) {
      if (!schedule_.on_disk) return (role == Role::intermediate ? intermediate : kernel_spectrum).get();
      return opened.emplace_back(stores.ledger->scratch(schedule_.passes[writer])).get();
    };
    HostStores used = stores;
    if (stores.ledger != nullptr) stores.ledger->begin_pass();
    team_.together([&] {
      if (pass.source == Role::kernel) used.input = stores.kernel;
      if (is_between_passes(pass.source)) used.input = between(pass.source, outer.source_pass);
      if (is_between_passes(pass.kernel)) used.kernel = between(pass.kernel, outer.kernel_pass);
      if (is_between_passes(pass.destination)) used.output = between(pass.destination, progress.pass);
    });

    PassRun run(*this, progress.pass, used, sums);
    resumed_tiles += static_cast<double>(run.run(earlier_tiles, progress, monitor));
    earlier_tiles += run.tiles();
    for (const PassReport& times : run.times()) {
      reports[0].seconds = times.seconds;
      StageTimes{times.read_seconds, times.compute_seconds, times.write_seconds}.add_to(reports[0]);
      reports = reports.subspan(1);
    }
  }
  team_.sum(sums);
  team_.sum({&resumed_tiles, 1});
  report.resumed_tiles = static_cast<Index>(resumed_tiles);
  take_largest(report.memory, team_);
  finish_times(report.passes);
  report.seconds = clock.seconds();
  return report;
}

}  // namespace bigfft::detail
