#include "execution/device_runner.hpp"

#include <map>

#include "execution/sweep.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {

void finish_times(std::span<PassReport> passes) {
  for (PassReport& pass : passes) {
    for (double* stage : {&pass.read_seconds, &pass.compute_seconds, &pass.write_seconds}) {
      *stage = std::min(*stage, pass.seconds);
    }
  }
}

DeviceRunner::DeviceRunner(Workshop& workshop, DeviceSchedule schedule)
    : workshop_(workshop), schedule_(std::move(schedule)) {
  for (const Pass& pass : schedule_.passes) {
    Program& program = *programs_.emplace_back(workshop.engine().compile(pass));
    program.begin(workshop.device_arena());
    program.warm_up();
  }
}

Pieces DeviceRunner::intermediate(const Run& run) const {
  const Intermediate& store = schedule_.intermediate;
  if (store.shape.empty()) return {};
  const Type type = complex_of(schedule_.steps.input_type);
  const Intermediate::Parts parts = store.parts(run.tile.box.begin);
  const Pieces& host = store.host == Role::input ? run.tile.input : run.tile.output;
  Pieces pieces = store.lodged_strides.empty()
                      ? parts_in(host, parts.lodged)
                      : Pieces{{host[0].data, type, parts.lodged, store.lodged_strides, host[0].place}};
  pieces.push_back(dense_view(run.side, type, parts.side, workshop_.engine().near_place()));
  pieces.push_back(
      dense_view(workshop_.device_arena(), type, parts.resident, workshop_.engine().tile_place()));
  return pieces;
}

Pieces DeviceRunner::kernel_spectrum(const Run& run) const {
  const Shape& shape = schedule_.kernel_spectrum;
  if (shape.empty()) return {};
  const Type type = complex_of(schedule_.steps.input_type);
  std::byte* memory = run.side + schedule_.side_bytes - store_bytes(shape, type);
  const Box box = box_at(schedule_.steps.kernel_box(run.tile.box).begin, shape);
  return {dense_view(memory, type, box, workshop_.engine().near_place())};
}

void DeviceRunner::run(const Run& run) const {
  const std::map<Role, Pieces> stores{{Role::input, run.tile.input},
                                      {Role::kernel, run.tile.kernel},
                                      {Role::output, run.tile.output},
                                      {Role::intermediate, intermediate(run)},
                                      {Role::kernel_spectrum, kernel_spectrum(run)},
                                      {Role::sums, {}}};
  const std::vector<Box> boxes = source_boxes(schedule_.passes, schedule_.steps, run.tile.box);
  Progress progress{.passes = static_cast<int>(boxes.size())};
  for (std::size_t i = 0; i < boxes.size(); ++i)
    progress.bytes_total += schedule_.passes[i].bytes_read(boxes[i]);

  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Pass& pass = schedule_.passes[i];
    const Tiling tiles(boxes[i], pass.tile);
    const Stopwatch clock;
    std::mutex mutex;
    const auto report_progress = [&] {
      std::unique_lock lock(mutex);
      const Progress now = progress;
      lock.unlock();
      if (run.monitor) run.monitor(now);
    };
    const auto run_tile = [&](int lane, const Box& box) {
      const StageTimes times = programs_[i]->process(
          lane,
          {box, parts_in(stores.at(pass.source), box),
           pass.steps.has_kernel() ? parts_in(stores.at(pass.kernel), pass.steps.kernel_box(box)) : Pieces(),
           parts_in(stores.at(pass.destination), pass.steps.output_box(box))});
      const std::scoped_lock lock(mutex);
      times.add_to(run.reports[i]);
      progress.bytes_done += pass.bytes_read(box);
    };

    progress.pass = static_cast<int>(i);
    report_progress();
    programs_[i]->begin(workshop_.device_arena() + schedule_.resident_bytes);
    Sweep sweep(0, tiles.count());
    workshop_.engine().lane_threads().for_each(pass.lanes, [&](Index lane) {
      const Workshop::Inside inside(workshop_);
      sweep.run_lane([&](Index tile) {
        run_tile(static_cast<int>(lane), tiles[tile]);
        if (lane == 0) report_progress();
      });
    });
    sweep.rethrow();
    if (!pass.steps.has_output()) programs_[i]->collect(run.sums);
    run.reports[i].seconds += clock.seconds();
  }
  if (run.monitor) run.monitor(progress);
}

}  // namespace bigfft::detail
