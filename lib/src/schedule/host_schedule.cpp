#include "schedule/host_schedule.hpp"

#include <algorithm>

#include "schedule/shares.hpp"

namespace bigfft::detail {
namespace {

enum class Mode { in_memory, on_disk, unpacked_on_disk };

/// Plans a problem in one mode, for what is left of a host budget.
class HostPlanner {
 public:
  HostPlanner(const HostProblem& problem, const EngineModel& engine, Index device_budget, Mode mode)
      : problem_(problem), engine_(engine), device_budget_(device_budget), mode_(mode) {}

  std::optional<HostSchedule> plan(Index budget) const {
    Level level{.budget = budget,
                .tuning = tuning(),
                .footprint =
                    [&](const Pass& pass) {
                      return Footprint{buffers(pass).bytes(), inner(pass).side_bytes};
                    },
                .held = [&](const std::vector<Pass>& passes) { return held_bytes(passes, budget); },
                .grain = [&](const Pass& pass) { return grain(pass); },
                .share = [&](const Pass& pass) { return largest_share(shares(pass)); },
                .ranks = problem_.ranks};
    std::vector<Pass> passes = plan_passes(problem_.steps, problem_.shape, level);
    if (passes.empty()) return std::nullopt;
    if (mode_ == Mode::unpacked_on_disk && product(problem_.input_grain) > 1) {
      Pass unpack{
          .steps = {problem_.steps.input_type}, .destination = Role::intermediate, .shape = problem_.shape};
      if (!fit_tile(unpack, level, budget)) return std::nullopt;
      const auto first = std::ranges::find(passes, Role::input, &Pass::source);
      first->source = Role::intermediate;
      passes.insert(first, unpack);
    }
    return assemble(passes);
  }

 private:
  bool on_disk() const { return mode_ != Mode::in_memory; }

  Tuning tuning() const {
    const bool cpu = engine_.backend == Backend::cpu;
    // Between arrays, a tile that stays in the CPU's cache until it is sent is the fastest.
    const Index between_arrays = cpu ? 2 * MiB : 16 * MiB;
    return {.lanes = 3,
            .small_tile = problem_.ranks > 1 ? MiB : 32 * MiB,
            // A run in the scratch file is where two passes' tiles meet, so both need to be large.
            .good_tile = problem_.on_files ? (on_disk() ? 128 : 32) * MiB : between_arrays,
            .good_run = !problem_.on_files ? 8 * KiB
                        : on_disk()        ? MiB
                                           : 256 * KiB,
            .poor_run = problem_.on_files ? 4 * KiB : 0,
            .good_tiles = 8,
            .units_per_tile = cpu && engine_.tuning.lanes > 1 ? engine_.tuning.fewest_units : 1,
            .fewest_units = on_disk() ? 1 : 3};
  }

  Shape grain(const Pass& pass) const {
    const bool aligned = mode_ != Mode::unpacked_on_disk || pass.steps.axes().empty();
    Shape grain;
    if (aligned && pass.source == Role::input) grain = problem_.input_grain;
    if (aligned && pass.source == Role::kernel) grain = problem_.kernel_grain;
    grain.resize(pass.shape.size(), 1);
    return grain;
  }

  /// The callers' own boxes, where they serve and are about as even as slabs.
  std::vector<Box> shares(const Pass& pass) const {
    std::vector<Box> slabs = slab_shares(pass, problem_.ranks, grain(pass));
    std::vector<Box> own;
    if (pass.source == Role::input) own = shares_from(problem_.input_boxes, problem_.shape, pass);
    if (own.empty() && pass.destination == Role::output) {
      own = shares_from(problem_.output_boxes, pass.steps.output_shape(pass.shape), pass);
    }
    const bool even = !own.empty() && product(largest_share(own)) <= product(largest_share(slabs)) * 3 / 2;
    return even ? own : slabs;
  }

  LaneBuffers buffers(const Pass& pass) const {
    const auto buffer = [&](Role role, Index bytes) {
      const bool at_hand = is_between_passes(role) && !on_disk() && problem_.ranks == 1;
      return at_hand ? 0 : aligned(bytes);
    };
    const Steps& steps = pass.steps;
    const Box tile = box_of(pass.tile);
    const bool in_place =
        on_disk() && steps.output_box(tile) == tile && steps.output_type() == steps.input_type;
    return {.input = buffer(pass.source, pass.bytes_read(tile)),
            .kernel = steps.has_kernel() ? buffer(pass.kernel, pass.bytes_read(steps.kernel_box(tile))) : 0,
            .output = in_place ? 0 : buffer(pass.destination, pass.bytes_written(tile)),
            .in_place = in_place};
  }

  DeviceSchedule inner(const Pass& pass) const {
    return pass.steps.axes().empty() ? DeviceSchedule()
                                     : plan_device(pass.steps, pass.tile, engine_, device_budget_);
  }

  /// A store lies where its first reader's shares do. Other passes reach it through the exchange.
  HeldStore held(const std::vector<Pass>& passes, Role role) const {
    if (role == Role::intermediate && passes.size() == 1)
      return {.bytes = aligned(problem_.input_copy_bytes)};
    const Shape bound = bounding_shape(passes, role);
    if (bound.empty() || on_disk()) return {};
    Pass reader = *std::ranges::find_if(
        passes, [&](const Pass& pass) { return pass.source == role || pass.kernel == role; });
    if (reader.source != role)
      reader = {.steps = reader.steps, .source = role, .destination = role, .shape = bound};
    HeldStore store{shares(reader)};
    for (Box& box : store.boxes) {
      if (box.size() == 0) continue;
      for (std::size_t axis = 0; axis < bound.size(); ++axis) {
        if (box.end[axis] == reader.shape[axis]) box.end[axis] = bound[axis];
      }
      store.bytes = std::max(store.bytes, store_bytes(box.shape(), problem_.steps.input_type));
    }
    return store;
  }

  Index held_bytes(const std::vector<Pass>& passes, Index budget) const {
    // Streaming more than fits is a disk run, with a checkpoint, even if it takes one pass.
    const bool streams =
        passes.size() == 1 && passes[0].bytes_read(box_of(problem_.shape)) / problem_.ranks > budget;
    if (streams && problem_.on_files && !on_disk()) return unlimited;
    return held(passes, Role::intermediate).bytes + held(passes, Role::kernel_spectrum).bytes;
  }

  /// Tiles need no buffer on a side where every rank's share lies in its own part of the store.
  void drop_unused_buffers(HostPass& outer, const std::vector<Box>& intermediate) const {
    Pass& pass = outer.pass;
    const auto is_local = [&](Role role, Role own, const std::vector<Box>& own_boxes, const auto& box_for) {
      if (role != own && role != Role::intermediate) return false;
      return std::ranges::equal(role == own ? own_boxes : intermediate, outer.shares,
                                [&](const Box& held, const Box& share) {
                                  return share.size() == 0 || contains(held, box_for(share));
                                });
    };
    if (is_local(pass.source, Role::input, problem_.input_boxes, std::identity())) outer.buffers.input = 0;
    const auto written = [&](const Box& share) { return pass.steps.output_box(share); };
    if (is_local(pass.destination, Role::output, problem_.output_boxes, written)) outer.buffers.output = 0;
    pass.footprint.lane_bytes = outer.buffers.bytes();
  }

  HostSchedule assemble(const std::vector<Pass>& passes) const {
    HostSchedule schedule{.steps = problem_.steps,
                          .ranks = problem_.ranks,
                          .on_disk = on_disk(),
                          .intermediate = held(passes, Role::intermediate),
                          .kernel_spectrum = held(passes, Role::kernel_spectrum)};
    const Index held_bytes = schedule.intermediate.bytes + schedule.kernel_spectrum.bytes;
    for (const Pass& pass : passes) {
      // On disk, shares start where tiles do, so that each tile is one block of the scratch file.
      HostPass& planned = schedule.passes.emplace_back(
          HostPass{pass, on_disk() ? slab_shares(pass, problem_.ranks, pass.tile) : shares(pass), inner(pass),
                   buffers(pass)});
      drop_unused_buffers(planned, schedule.intermediate.boxes);
      schedule.arena_bytes = std::max(schedule.arena_bytes, held_bytes + planned.pass.bytes());
      schedule.device_bytes = std::max(schedule.device_bytes, planned.inner.device_bytes);
      schedule.workspace_bytes = std::max(schedule.workspace_bytes, planned.inner.workspace_bytes);
    }
    return schedule;
  }

  const HostProblem& problem_;
  const EngineModel& engine_;
  Index device_budget_;
  Mode mode_;
};

/// Gives each result a slot that no unread result holds. A tile never overwrites its own source, so a tile
/// that a crash interrupted can be done again.
void lay_out_scratch(HostSchedule& schedule) {
  struct Slot {
    Index bytes = 0;
    std::size_t last_reader = 0;
    std::vector<HostPass*> writers{};
  };
  std::vector<Slot> slots;
  std::vector<HostPass>& passes = schedule.passes;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const Pass& writer = passes[i].pass;
    if (!is_between_passes(writer.destination)) continue;
    std::size_t j = i + 1;
    while (passes[j].pass.source != writer.destination && passes[j].pass.kernel != writer.destination) ++j;
    const Pass& reader = passes[j].pass;
    const bool as_kernel = reader.kernel == writer.destination;
    (as_kernel ? passes[j].kernel_pass : passes[j].source_pass) = static_cast<int>(i);
    passes[i].scratch_block = as_kernel ? reader.steps.kernel_box(box_of(reader.tile)).end : reader.tile;

    const auto free = std::ranges::find_if(slots, [&](const Slot& slot) { return slot.last_reader < i; });
    Slot& slot = free != slots.end() ? *free : slots.emplace_back();
    slot.bytes = std::max(slot.bytes, round_up(writer.bytes_written(box_of(writer.shape)), 4 * KiB));
    slot.last_reader = j;
    slot.writers.push_back(&passes[i]);
  }
  for (const Slot& slot : slots) {
    for (HostPass* writer : slot.writers) writer->scratch_offset = schedule.scratch_bytes;
    schedule.scratch_bytes += slot.bytes;
  }
}

std::optional<HostSchedule> try_plan(const HostProblem& problem, const EngineModel& engine,
                                     const Options& options) {
  Index device_budget = device_budget_within(options, problem.steps, problem.shape, engine);
  if (engine.backend == Backend::cpu) {
    // Sets aside only what the engine would use, not all that it may.
    const Index used = plan_device(problem.steps, problem.shape, engine, device_budget).device_bytes;
    device_budget =
        std::min(device_budget, std::max(used, smallest_device_budget(problem.steps, problem.shape, engine)));
  }
  const Index reserved = problem.reserved(options.host_memory);
  const Index budget = options.host_memory - reserved - engine_host_bytes(options, device_budget);
  for (const Mode mode : {Mode::in_memory, Mode::on_disk, Mode::unpacked_on_disk}) {
    std::optional<HostSchedule> schedule = HostPlanner(problem, engine, device_budget, mode).plan(budget);
    if (schedule) {
      schedule->reserved_bytes = reserved;
      if (schedule->on_disk) lay_out_scratch(*schedule);
    }
    if (schedule || !problem.on_files) return schedule;
  }
  return std::nullopt;
}

}  // namespace

HostSchedule plan_host(const HostProblem& problem, const EngineModel& engine, const Options& options) {
  if (std::optional<HostSchedule> schedule = try_plan(problem, engine, options)) return *std::move(schedule);
  refuse_host_budget(options.host_memory, [&](Index host_memory) {
    Options larger = options;
    larger.host_memory = host_memory;
    return try_plan(problem, engine, larger).has_value();
  });
}

}  // namespace bigfft::detail
