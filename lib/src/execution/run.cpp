#include "execution/run.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <limits>

#include "schedule/report.hpp"
#include "stores/block_store.hpp"
#include "stores/memory_store.hpp"
#include "stores/narrow_store.hpp"

namespace bigfft::detail {
namespace {

/// A home's boxes are planned for a window at index 0, and for one of the largest size.
Box in_window(Box box, const Shape& shape, const Box* window) {
  for (std::size_t axis = 0; window != nullptr && axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    box.begin[axis] = std::min(box.begin[axis] + window->begin[axis], window->end[axis]);
    box.end[axis] = std::min(box.end[axis] + window->begin[axis], window->end[axis]);
  }
  return box;
}

bool is_on_disk(const Schedule& schedule, int array) {
  return std::ranges::any_of(schedule.passes, [&](const Pass& pass) {
    return std::ranges::any_of(pass.ports,
                               [&](const Port& port) { return port.outer == array && port.on_disk; });
  });
}

/// A box of so many tiles that little time is lost while the lanes finish its last ones.
Shape stretch_of(const Pass& pass) {
  Index wanted = 64;
  Shape shape = pass.tile;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Index tiles = std::clamp<Index>(ceil_div(pass.shares.largest()[axis], shape[axis]), 1, wanted);
    shape[axis] *= tiles;
    wanted = ceil_div(wanted, tiles);
  }
  return shape;
}

/// The store of one of the job's own ports, with its buffer in the store's integers. Null if it cannot be.
std::unique_ptr<Store> in_integers(const Pass& pass, const Port& port, const StoreRef& ends) {
  // A result that takes its source's place must lie value for value where that did.
  if (!port.buffer || std::ranges::count(pass.ports, port.buffer, &Port::buffer) > 1) return nullptr;
  if (!port.written) {
    const std::optional<Type> integers = ends.source->integers();
    return integers ? std::make_unique<NarrowStore>(*ends.source, *integers) : nullptr;
  }
  // The inner passes may read their result again, or keep other values in its buffer.
  const Schedule& inner = *pass.inner;
  const int result = inner.outputs[&port - pass.ports.data() - std::ssize(pass.job.inputs)];
  if (inner.last_reader[result] >= 0 || std::ranges::count(inner.homes, result, &Home::lender) > 0)
    return nullptr;
  const std::optional<Rounding> rounding = ends.sink->rounding();
  return rounding ? std::make_unique<NarrowStore>(*ends.sink, *rounding) : nullptr;
}

}  // namespace

Executor::Run::Run(const Executor& executor, const Execution& execution, bool constant,
                   std::span<PassReport> reports)
    : executor_(executor),
      schedule_(*executor.schedule_),
      execution_(execution),
      reports_(reports),
      constant_(constant),
      numbers_(execution.sums),
      ends_(schedule_.arrays.size()),
      rounds_(schedule_.loops.size()) {
  if (numbers_.empty() && !constant) {
    own_numbers_ = schedule_.arguments;
    own_numbers_.resize(schedule_.numbers * product(schedule_.separate));
    numbers_ = own_numbers_;
  }
  for (std::size_t i = 0; i < execution.inputs.size(); ++i) ends_[schedule_.inputs[i]] = execution.inputs[i];
  for (std::size_t i = 0; i < execution.outputs.size(); ++i)
    ends_[schedule_.outputs[i]] = execution.outputs[i];
  for (const bool output : {false, true}) {
    if (!schedule_.split || constant) break;
    const int array = output ? schedule_.outputs[0] : schedule_.inputs[0];
    SplitStore& store = split_ends_[output ? 1 : 0].emplace(
        ends_[array].source, ends_[array].sink, *schedule_.split, output, is_on_disk(schedule_, array));
    ends_[array] = {&store, &store};
  }
  for (const auto& runner : executor.runners_) {
    if (runner->pass().is_constant() != constant) continue;
    due_.push_back(runner.get());
    if (!execution.monitor) continue;
    const Pass& pass = runner->pass();
    const Index runs = pass.is_repeated() ? schedule_.loops[pass.section / 2].rounds_for(numbers_) : 1;
    progress_.bytes_total +=
        movement_of(schedule_, pass, executor.team_.rank()).bytes_read / schedule_.runs_of(pass) * runs;
  }
  progress_.passes = static_cast<int>(due_.size());
  if (!schedule_.loops.empty()) progress_.iterations = schedule_.loops[0].rounds_for(numbers_);
}

Index Executor::Run::all() {
  if (!schedule_.separate.empty()) {
    separate_batches();
  } else {
    if (execution_.checkpointer != nullptr) saved_ = execution_.checkpointer->saved_state();
    schedule_.part.empty() ? passes(nullptr, execution_.checkpointer) : parts();
  }
  return resumed_tiles_;
}

void Executor::Run::separate_batches() {
  Team& team = executor_.team_;
  const Shape& lengths = schedule_.separate;
  const std::span<double> all = numbers_;
  std::vector<double> unused(schedule_.numbers);
  works_alone_ = !schedule_.part.empty();
  const Tiling own(works_alone_ ? schedule_.batches[team.rank()] : box_of(lengths), Shape(lengths.size(), 1));
  for (Index batch = 0; batch < (works_alone_ ? schedule_.parts() : own.count()); ++batch) {
    Box window = box_of(Shape(lengths.size(), 0));
    numbers_ = unused;
    if (batch < own.count()) {
      window = own[batch];
      Index place = 0;
      for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
        place = place * lengths[axis] + window.begin[axis];
        if (lengths[axis] == 1) window.end[axis] = unlimited;
      }
      numbers_ = all.subspan(place * schedule_.numbers, schedule_.numbers);
    }
    passes(&window, nullptr);
  }
  numbers_ = all;
  if (works_alone_) team.sum(all);
}

// Ranks keep in step, so that each can write the others' ends of pages, and all record the same count.
void Executor::Run::parts() {
  Team& team = executor_.team_;
  const Tiling own_parts(schedule_.batches[team.rank()], schedule_.part);
  const bool has_sums = state_size(schedule_) > 0;
  for (const PassRunner* runner : due_) clear_sums(runner->pass());
  if (!saved_.empty() && team.rank() == 0) restore_numbers();
  Checkpointer* checkpointer = execution_.checkpointer;
  const Index count = schedule_.parts();
  Index part = checkpointer != nullptr && !has_sums
                   ? std::min(count, team.least(checkpointer->finished_tiles()))
                   : saved_count();
  for (Index earlier = 0; earlier < std::min(part, own_parts.count()); ++earlier) {
    const Box window = window_of(own_parts, earlier);
    for (const PassRunner* runner : due_) skip(runner->pass(), &window, schedule_.runs_of(runner->pass()));
  }
  const Stopwatch clock;
  Stopwatch since_save;
  const auto save = [&](bool last) {
    if (checkpointer == nullptr) return;
    if (!team.together_any([&] { return last || is_time_to_save(clock, since_save); })) return;
    since_save.lap();
    if (!has_sums) return team.together([&] { checkpointer->save(part); });
    for (const PassRunner* runner : due_) {
      share_sums(runner->pass());
      if (team.rank() > 0) clear_sums(runner->pass());
    }
    save_state(*checkpointer, part, part);
  };
  while (part < count) {
    if (checkpointer != nullptr) checkpointer->begin_pass();
    const Box window = window_of(own_parts, part);
    try {
      passes(&window, nullptr);
    } catch (...) {
      try {
        if (!has_sums) save(true);  // The sums would include some of this part.
      } catch (const IoError&) {
        // The first error is the one to report, and the count that was saved before still holds.
      }
      throw;
    }
    ++part;
    save(part == count);
  }
  for (const PassRunner* runner : due_) share_sums(runner->pass());
  // If an earlier run did every part, no loop has left its numbers yet.
  for (int loop = 0; loop < std::ssize(schedule_.loops) && progress_.pass == 0; ++loop)
    schedule_.loops[loop].run_alone(numbers_);
}

Box Executor::Run::window_of(const Tiling& own_parts, Index part) const {
  if (part >= own_parts.count()) return box_of(Shape(schedule_.part.size(), 0));
  Box window = own_parts[part];
  for (std::size_t axis = 0; axis < window.end.size(); ++axis) {
    if (schedule_.part[axis] == unlimited) window.end[axis] = unlimited;
  }
  return window;
}

Box Executor::Run::share_of(const Pass& pass, const Box* window) const {
  Box share = pass.shares[executor_.team_.rank()];
  for (std::size_t axis = 0; window != nullptr && axis < pass.domain.size(); ++axis) {
    if (window->extent(axis) == 0) return *window;
    if (pass.domain[axis] == 1) continue;
    share.begin[axis] = std::max(share.begin[axis], window->begin[axis]);
    share.end[axis] = std::min(share.end[axis], window->end[axis]);
  }
  return share;
}

void Executor::Run::passes(const Box* window, Checkpointer* checkpointer) {
  home_of_ = schedule_.home_of;
  progress_.iteration = progress_.pass = 0;
  for (int loop = 0; loop < std::ssize(schedule_.loops) && !constant_; ++loop) {
    finish_section(section_of_loop(loop) - 1, window, checkpointer);
    run_loop(loop, window, checkpointer);
  }
  finish_section(std::numeric_limits<int>::max(), window, checkpointer);
}

void Executor::Run::finish_section(int section, const Box* window, Checkpointer* checkpointer) {
  // The sums of parts, and of an outer pass's tiles, add up from one call to the next.
  const bool ends_sums = window == nullptr || !schedule_.separate.empty();
  for (; progress_.pass < progress_.passes && due_[progress_.pass]->pass().section <= section;
       ++progress_.pass) {
    PassRunner& runner = *due_[progress_.pass];
    if (ends_sums) clear_sums(runner.pass());
    if (checkpointer != nullptr && runner.pass().job.sums() > 0) {
      sum_in_stretches(runner, *checkpointer);
    } else if (checkpointer != nullptr && ++sweeps_ <= saved_count()) {
      earlier_tiles_ += skip(runner.pass(), window, 1);
    } else {
      sweep(runner, window, checkpointer);
      if (ends_sums && !works_alone_) share_sums(runner.pass());
    }
  }
}

void Executor::Run::sum_in_stretches(PassRunner& runner, Checkpointer& checkpointer) {
  Team& team = executor_.team_;
  const Pass& pass = runner.pass();
  const Shape shape = stretch_of(pass);
  const Tiling own(pass.shares[team.rank()], shape);
  const Index count = Tiling(box_of(pass.shares.largest()), shape).count();
  const Stopwatch clock;
  Stopwatch since_save;
  for (Index stretch = 0; stretch < count; ++stretch) {
    const Box window = stretch < own.count() ? own[stretch] : box_of(Shape(shape.size(), 0));
    const bool is_last = stretch + 1 == count;
    if (++sweeps_ <= saved_count()) {
      earlier_tiles_ += skip(pass, &window, 1);
      if (sweeps_ < saved_count()) continue;
      restore_numbers();
    } else {
      sweep(runner, &window, &checkpointer);
      // The next pass may overwrite what these sums were made of.
      if (!team.together_any([&] { return is_last || is_time_to_save(clock, since_save); })) continue;
      share_sums(pass);
      save_state(checkpointer, earlier_tiles_, sweeps_);
      since_save.lap();
    }
    // The first rank goes on from the totals so far, and the others from nothing.
    if (!is_last && team.rank() > 0) clear_sums(pass);
  }
}

Index Executor::Run::skip(const Pass& pass, const Box* window, Index times) {
  const Box share = share_of(pass, window);
  const Index tiles = Tiling(share, pass.tile).count();
  resumed_tiles_ += times * tiles;
  if (tiles > 0) progress_.bytes_done += times * pass.bytes_read(share.shape());
  return tiles;
}

void Executor::Run::save_state(Checkpointer& checkpointer, Index finished_tiles, Index finished) {
  std::vector<double> state{static_cast<double>(finished)};
  std::ranges::copy(rounds_, std::back_inserter(state));
  std::ranges::copy(numbers_, std::back_inserter(state));
  checkpointer.save_state(finished_tiles, state);
}

void Executor::Run::restore_numbers() {
  std::ranges::copy(std::span(saved_).last(numbers_.size()), numbers_.begin());
}

void Executor::Run::run_loop(int loop, const Box* window, Checkpointer* checkpointer) {
  const int first = progress_.pass;
  progress_.iterations = schedule_.loops[loop].begin(numbers_);
  for (progress_.iteration = 0;; ++progress_.iteration) {
    progress_.pass = first;
    rounds_[loop] = static_cast<double>(progress_.iteration + 1);
    finish_section(section_of_loop(loop), window, checkpointer);
    bool goes_on = schedule_.loops[loop].end_round(numbers_);
    // A round that was skipped has made no sums, so only the saved state knows whether it was the last.
    if (checkpointer != nullptr && sweeps_ < saved_count()) goes_on = rounds_[loop] < saved_[1 + loop];
    if (works_alone_) goes_on = executor_.team_.least(goes_on && window->extent(0) > 0 ? 0 : 1) == 0;
    if (!goes_on || progress_.iteration + 1 >= progress_.iterations) return;
    for (const Carry& carry : schedule_.carries) {
      if (carry.loop == loop) std::swap(home_of_[carry.current], home_of_[carry.next]);
    }
  }
}

void Executor::Run::clear_sums(const Pass& pass) {
  for (const Reduce* reduce : pass.job.reductions())
    std::ranges::fill(numbers_.subspan(reduce->first, reduce->reduction.sums()), 0);
}

void Executor::Run::share_sums(const Pass& pass) {
  Team& team = executor_.team_;
  for (const Reduce* reduce : team.size() > 1 ? pass.job.reductions() : std::vector<const Reduce*>()) {
    const std::span sums = numbers_.subspan(reduce->first, reduce->reduction.sums());
    // A copy of so many from every rank would take too much memory.
    if (reduce->reduction.kind == expr::Reduction::Kind::bins && std::ssize(sums) * team.size() > 64 * KiB) {
      team.sum(sums);
      continue;
    }
    const std::vector<std::string> parts =
        team.gather({reinterpret_cast<const char*>(sums.data()), sums.size_bytes()});
    std::ranges::fill(sums, 0);
    std::vector<double> part(sums.size());
    for (const std::string& bytes : parts) {
      std::memcpy(part.data(), bytes.data(), bytes.size());
      reduce->reduction.merge(sums.data(), part.data());
    }
  }
}

void Executor::Run::sweep(PassRunner& runner, const Box* window, Checkpointer* checkpointer) {
  const Pass& pass = runner.pass();
  const Box share = share_of(pass, window);
  if (checkpointer != nullptr) checkpointer->begin_pass();
  PassRunner::Task task{.share = share,
                        .buffers = executor_.resources_.host_arena() + schedule_.home_bytes,
                        .checkpointer = schedule_.fills_memory(pass) ? nullptr : checkpointer,
                        .earlier_tiles = earlier_tiles_,
                        .progress = progress_,
                        .monitor = execution_.monitor,
                        .report = reports_[progress_.pass],
                        .first_engine_only = execution_.first_engine_only,
                        .has_pageable = execution_.has_pageable};
  // Only the homes of parts, and those within an outer pass's tile, move with the window.
  if (schedule_.part.empty() && !executor_.nested_) window = nullptr;
  std::vector<std::unique_ptr<Store>> stores(schedule_.homes.size());
  for (const Port& port : pass.ports) {
    const int index = home_of_[port.outer];
    const Home* home = index >= 0 ? &schedule_.homes[index] : nullptr;
    if (home == nullptr) {
      Store* narrow = stores.emplace_back(in_integers(pass, port, ends_[port.outer])).get();
      task.ports.push_back(narrow != nullptr ? StoreRef{narrow, narrow} : ends_[port.outer]);
      continue;
    }
    if (home->lender >= 0 && !home->boxes.empty()) {
      task.ports.push_back(ends_[home->lender]);
      continue;
    }
    if (!stores[index]) stores[index] = port.on_disk ? open_on_disk(*home) : open_in_memory(*home, window);
    task.ports.push_back({stores[index].get(), stores[index].get()});
  }
  // A lone nested pass is begun and ended once for all of the outer tiles.
  const int programs = !executor_.nested_ || executor_.runners_.size() > 1 ? runner.workers() : 0;
  const auto start = [&] {
    for (int worker = 0; worker < programs; ++worker)
      runner.program(worker).begin(executor_.tile_memory(pass, worker), numbers_);
  };
  resumed_tiles_ += runner.run(task, start, [&] {
    for (int worker = 0; worker < programs; ++worker) runner.program(worker).end();
  });
  earlier_tiles_ += Tiling(share, pass.tile).count();
}

std::unique_ptr<Store> Executor::Run::open_in_memory(const Home& home, const Box* window) const {
  const Resources& resources = executor_.resources_;
  const Engine& engine = resources.engine();
  std::byte* own =
      (home.kept ? executor_.kept_.get() : resources.host_arena() + executor_.offsets_.host) + home.offset;
  if (!home.boxes.empty()) {
    const Box box = home.boxes[executor_.team_.rank()];
    return executor_.team_.distribute(home.boxes, dense_view(own, home.type, box, engine.near_place()));
  }
  Pieces pieces;
  const auto add = [&](std::byte* data, const Box& planned, Place place) {
    const Box box = in_window(planned, home.shape, window);
    if (planned.size() > 0 && box.size() > 0) pieces.push_back(dense_view(data, home.type, box, place));
  };
  if (const Box borrowed = in_window(home.borrowed, home.shape, window); borrowed.size() > 0) {
    Source& lender = *ends_[home.lender].source;
    if (home.borrowed_strides.empty()) {
      pieces = lender.read({.box = borrowed});
    } else {
      const View corner = lender.read({.box = box_at(borrowed.begin, Shape(home.shape.size(), 1))}).at(0);
      pieces = {{corner.data, home.type, borrowed, home.borrowed_strides, corner.place}};
    }
  }
  add(own, home.own, engine.near_place());
  add((home.kept ? executor_.kept_on_card_.get() : resources.device_arena()) + home.card_offset,
      home.device_part, engine.tile_place());
  return std::make_unique<MemoryStore>(std::move(pieces));
}

std::unique_ptr<Store> Executor::Run::open_on_disk(const Home& home) const {
  const std::optional<UnnamedFile>& scratch = executor_.scratch_;
  Team& team = executor_.team_;
  if (!home.boxes.empty()) {
    return team.distribute_file(
        home.boxes, home.type,
        scratch.value().store(home.offset, home.boxes[team.rank()], home.scratch_block));
  }
  std::unique_ptr<Store> file = scratch ? scratch->store(home.offset, box_of(home.shape), home.scratch_block)
                                        : execution_.checkpointer->scratch(home);
  if (!schedule_.small_blocks) return file;
  return std::make_unique<BlockStore>(std::move(file), home.scratch_block);
}

}  // namespace bigfft::detail
