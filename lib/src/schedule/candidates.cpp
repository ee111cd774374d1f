#include "schedule/candidates.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "geometry/view.hpp"
#include "schedule/cost.hpp"
#include "schedule/fuse.hpp"
#include "schedule/homes.hpp"
#include "schedule/shares.hpp"

namespace bigfft::detail {
namespace {

/// Enough to tell two fusings of one job apart.
std::vector<Index> outline(const Schedule& schedule) {
  std::vector<Index> numbers;
  for (const Pass& pass : schedule.passes)
    numbers.insert(numbers.end(), {pass.whole, std::ssize(pass.job.steps), std::ssize(pass.ports)});
  return numbers;
}

/// The caller was promised that a constant input is read only when the plan is made.
bool rereads_a_constant(const Schedule& schedule) {
  return std::ranges::any_of(schedule.inputs, [&](int input) {
    return schedule.arrays[input].constant && !schedule.passes[schedule.last_reader[input]].is_constant();
  });
}

void add_fusings(std::vector<Candidate>& list, const Job& job, const std::vector<Fusing>& ways,
                 const Setting& setting) {
  std::set<std::vector<Index>> seen;
  for (const Fusing& fusing : ways) {
    Schedule schedule = fuse(job, fusing);
    if (!seen.insert(outline(schedule)).second || rereads_a_constant(schedule) ||
        !std::ranges::all_of(schedule.passes, &Pass::consistent)) {
      continue;
    }
    schedule.ranks = setting.ranks;
    // A file that is being written cannot be read back, and a store may round what it is given.
    for (std::size_t output = 0; output < setting.outputs.size(); ++output) {
      if (setting.outputs[output].is_file && schedule.last_reader[schedule.outputs[output]] >= 0)
        copy_out_last(schedule, output);
    }
    guard_inputs(schedule, setting);
    const auto has_gap = [](const Pass& pass) { return std::popcount(pass.whole & ~(pass.whole << 1)) > 1; };
    // Tiles in an odd shape must promise a little more.
    const bool odd = ways.size() > 3 && std::ranges::any_of(schedule.passes, has_gap);
    list.push_back(
        {std::make_shared<Schedule>(std::move(schedule)), (fusing.apart ? 1.25 : 1) * (odd ? 1.1 : 1)});
  }
}

/// A pass that only copies can take a file in its own order, whatever its chunks and however short the runs
/// of the other passes.
void add_copying_variants(std::vector<Candidate>& list, std::size_t first, const Setting& setting,
                          bool at_both_ends) {
  const std::size_t plain = list.size();
  const auto vary = [&](bool Candidate::*choice, const std::vector<Endpoint>& endpoints) {
    if (std::ranges::none_of(endpoints, &Endpoint::is_file)) return;
    for (std::size_t i = first, count = at_both_ends ? list.size() : plain; i < count; ++i)
      list.emplace_back(Candidate(list[i])).*choice = true;
  };
  vary(&Candidate::copies_files_out, setting.outputs);
  vary(&Candidate::copies_files_in, setting.inputs);
}

bool is_read_in_loop(const Schedule& schedule, std::size_t input) {
  return std::ranges::any_of(schedule.passes, [&](const Pass& pass) {
    return pass.is_repeated() && std::ranges::count(pass.ports, schedule.inputs[input], &Port::outer) != 0;
  });
}

/// What every round reads can stay on the card, once it has a home.
void add_resident_variants(std::vector<Candidate>& list) {
  for (std::size_t i = 0, count = list.size(); i < count; ++i)
    list.emplace_back(Candidate(list[i])).copies_loop_inputs = true;
}

void add_small_block_variants(std::vector<Candidate>& list, Setting setting) {
  setting.small_blocks = true;
  const auto changed = std::make_shared<Setting>(std::move(setting));
  for (std::size_t i = 0, count = list.size(); i < count; ++i) {
    if (list[i].schedule(*changed).passes.size() == 1) continue;
    Candidate& variant = list.emplace_back(Candidate(list[i]));
    variant.handicap *= 1.05;
    variant.setting = changed;
    variant.only_on_disk = true;
  }
}

void add_grid_variants(std::vector<Candidate>& list, const Setting& setting) {
  for (std::size_t i = 0, count = list.size(); i < count; ++i) {
    for (const int columns : grids_to_try(list[i].schedule(setting), list[i].setting_or(setting)))
      list.emplace_back(Candidate(list[i])).columns = columns;
  }
}

Setting split_setting(Setting setting, const Job& job, const Split& split) {
  for (const bool output : {false, true}) {
    Endpoint& endpoint = output ? setting.outputs[0] : setting.inputs[0];
    const Array& array = output ? job.output_array() : job.input_array();
    endpoint.strides = split.split_strides(
        endpoint.strides.empty() ? dense_strides(array.shape, size_of(array.type)) : endpoint.strides,
        output);
    endpoint.grain = split.split_grain(endpoint.grain, output);
    endpoint.unsplit_boxes = std::exchange(endpoint.boxes, {});
    endpoint.aligned_on_device &= !(split.real && split.is_spectrum(output));
  }
  setting.aliases_align = false;
  setting.small_blocks = true;
  return setting;
}

/// The other axes go with the split one's rows, or before them in a pass or in one each.
std::vector<Fusing> split_fusings(const Job& job, const Split& split) {
  const AxisSet rows = only(split.axis);
  const AxisSet columns = only(split.axis + 1);
  const AxisSet others = job.transformed_axes() & ~(rows | columns);
  std::vector<Fusing> ways{{{others | rows, columns}}, {{others, rows, columns}}, {{rows, columns}}};
  for (const int axis : listed(others)) ways.back().groups.insert(ways.back().groups.begin(), only(axis));
  for (Fusing& way : ways) {
    if (split.direction == Direction::inverse) std::ranges::reverse(way.groups);
  }
  return ways;
}

void add_splits(std::vector<Candidate>& list, const Job& job, const Setting& setting, bool any_split) {
  for (const Transform& transform : splittable(job)) {
    const bool is_large =
        job.input_array().bytes() >= 32 * MiB || (setting.on_files() && has_few_long_lines(job));
    // Where the other axes are long, tiles have long rows without a split.
    const bool may_gain = transform.length >= 4096 && is_large &&
                          product(job.input_array().shape) / transform.length / 64 <= transform.length;
    if (any_split ? transform.length < 64 : !may_gain) continue;
    for (Split split : splits_of(transform, setting.on_files())) {
      // A line alone has the symmetry, and only memory can be read backwards.
      split.unfolds = split.real && split.direction == Direction::inverse && job.steps.size() == 1 &&
                      !setting.inputs[0].is_file && setting.inputs[0].boxes.empty();
      const auto changed = std::make_shared<Setting>(split_setting(setting, job, split));
      const Job rewritten = split_job(job, split);
      const std::size_t first = list.size();
      add_fusings(list, rewritten, split_fusings(rewritten, split), *changed);
      // An uneven split gives the other end long runs.
      add_copying_variants(list, first, setting, false);
      for (std::size_t i = first; i < list.size(); ++i) {
        list[i].setting = changed;
        list[i].handicap = 1.05;
        list[i].fused->split = split;
        list[i].fused->pays_for_aliases = setting.inputs[0].may_alias(setting.outputs[0]);
      }
    }
  }
}

double bytes_moved(const Schedule& schedule) {
  double bytes = 0;
  for (const Pass& pass : schedule.passes) {
    for (const Port& port : pass.ports) {
      double moved = pass.is_constant() ? 0 : static_cast<double>(schedule.arrays[port.outer].bytes());
      for (const auto& [pitch, low, high, wraps] : pass.reach[port.array])
        moved *= pitch > 0 ? 1 + static_cast<double>(high - low) / static_cast<double>(pitch) : 1;
      bytes += moved * static_cast<double>(schedule.runs_of(pass));
    }
  }
  return bytes;
}

/// On the card no link hides the arithmetic, of which the rates know nothing.
double handicap_by_repeated_constants(const Schedule& schedule) {
  const auto repeats = [](const Pass& pass) {
    return !pass.is_constant() && std::ranges::any_of(pass.job.steps, [&](const Step& step) {
      return !step.outputs.empty() && pass.job.arrays[step.outputs[0]].constant;
    });
  };
  return std::ranges::any_of(schedule.passes, repeats) ? 1.5 : 1;
}

/// Idle ranks are paid for too, and their memory goes unused.
double handicap_by_idle_ranks(const Schedule& schedule, int ranks) {
  Index busy = ranks;
  for (const Pass& pass : schedule.passes) {
    if (!pass.is_constant()) busy = std::min(busy, pass.shares.total([](int, Range) { return 1; }));
  }
  return static_cast<double>(ranks) / static_cast<double>(busy);
}

/// The rates are rough, and bytes are certain. So a candidate that moves more than the leanest of those that
/// have tiles for all lanes, and more than one, must promise to be that much faster.
void weigh(std::vector<Candidate>& list, const Setting& setting, Index lanes) {
  const auto is_busy = [&](const Pass& pass) {
    return product(setting.nested ? pass.domain : setting.windowed(pass.domain)) >= lanes;
  };
  std::vector<double> bytes;
  double least = HUGE_VAL;
  for (Candidate& candidate : list) {
    const Schedule schedule = candidate.schedule(setting);
    bytes.push_back(bytes_moved(schedule));
    if (std::ranges::all_of(schedule.passes, is_busy)) least = std::min(least, bytes.back());
    candidate.handicap *= handicap_by_idle_ranks(schedule, setting.ranks);
    if (setting.device_arrays) candidate.handicap *= handicap_by_repeated_constants(schedule);
    for (std::size_t input = 0; input < setting.inputs.size(); ++input)
      candidate.rereads_a_file |= setting.inputs[input].is_file && is_read_in_loop(schedule, input);
    candidate.least_disk_seconds = least_seconds_on_disk(schedule, candidate.setting_or(setting));
  }
  for (std::size_t i = 0; i < list.size() && !setting.device_arrays; ++i)
    list[i].handicap *= std::max(1.0, bytes[i] / least);
}

/// Halos would be most of such an array.
bool is_too_small_for_blocks(const Job& job) {
  return job.inputs.empty() || job.input_array().bytes() < 64 * KiB;
}

}  // namespace

Schedule Candidate::schedule(const Setting& of_job) const {
  Schedule made = *fused;
  for (std::size_t at = 0; at < of_job.outputs.size(); ++at) {
    if (copies_files_out && of_job.outputs[at].is_file) copy_out_last(made, at);
  }
  for (std::size_t at = 0; at < of_job.inputs.size(); ++at) {
    if ((copies_files_in && of_job.inputs[at].is_file) || (copies_loop_inputs && is_read_in_loop(made, at)))
      copy_in_first(made, at);
  }
  made.columns = columns;
  deal_shares(made, setting_or(of_job));
  return made;
}

bool any_split_adds_candidates(const Job& job) {
  return is_too_small_for_blocks(job) || !splittable(job).empty();
}

bool has_few_long_lines(const Job& job) {
  return std::ranges::any_of(job.steps, [&](const Step& step) {
    const auto* transform = step.as<Transform>();
    if (transform == nullptr) return false;
    const Index lines = product(job.arrays[step.inputs[0]].shape) / transform->before.from;
    return transform->length > 32 * KiB && transform->length > 4 * lines;
  });
}

std::vector<Candidate> candidates_for(const Job& job, const Setting& setting, const EngineModel& engine,
                                      bool any_split) {
  std::vector<Candidate> list;
  const bool blocked = std::ranges::any_of(job.transforms(), &Transform::hop);
  add_fusings(list, job, blocked ? std::vector<Fusing>{{{job.transformed_axes()}}} : fusings(job), setting);
  // The work on one tile of another pass has had its rewrites.
  if (!setting.nested) {
    const bool may_gain = any_split || !is_too_small_for_blocks(job);
    for (const Job& blocks : may_gain ? in_blocks(job) : std::vector<Job>()) {
      const bool hoists = std::ranges::any_of(job.arrays, &Array::constant);
      add_fusings(list, blocks, {{.groups = {job.transformed_axes()}, .hoists = hoists}}, setting);
    }
    if (setting.on_files()) {
      add_copying_variants(list, 0, setting, true);
    } else if (std::ranges::any_of(job.loops, [](const Loop& loop) { return loop.rounds > 1; }) &&
               engine.has_card && !setting.device_arrays) {
      add_resident_variants(list);
    }
    if (setting.window.empty()) {
      if (setting.scratch != Scratch::none) add_small_block_variants(list, setting);
      add_splits(list, job, setting, any_split);
    }
  }
  if (setting.ranks > 1) add_grid_variants(list, setting);
  weigh(list, setting, std::max<Index>(2, Index{engine.tuning.lanes} * setting.ranks));
  const bool any_pays =
      std::ranges::any_of(list, [](const Candidate& each) { return each.fused->pays_for_aliases; });
  // Few long lines have many ways to be cut, of which the leanest often has the shortest runs.
  const Index long_run = has_few_long_lines(job) ? 64 * KiB : 4 * KiB;
  for (Candidate& candidate : list) {
    candidate.fused->pays_for_aliases = any_pays;
    candidate.fused->long_run = long_run;
  }
  return list;
}

}  // namespace bigfft::detail
