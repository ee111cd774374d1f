#include "schedule/candidates.hpp"

#include <algorithm>
#include <bit>
#include <set>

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

/// A pass that only copies can take a file in its own order, whatever its chunks and however short the runs
/// of the other passes.
void add_copying_variants(std::vector<Candidate>& list) {
  const auto vary = [&](auto copy, std::vector<int> Schedule::*arrays) {
    for (std::size_t i = 0, count = list.size(); i < count; ++i) {
      if ((list[i].schedule.*arrays).empty()) continue;
      Candidate variant = list[i];
      for (std::size_t at = 0; at < (variant.schedule.*arrays).size(); ++at) copy(variant.schedule, at);
      list.push_back(std::move(variant));
    }
  };
  vary(copy_out_last, &Schedule::outputs);
  vary(copy_in_first, &Schedule::inputs);
}

double bytes_moved(const Schedule& schedule) {
  double bytes = 0;
  for (const Pass& pass : schedule.passes) {
    for (const Port& port : pass.ports)
      bytes += pass.is_constant() ? 0 : static_cast<double>(schedule.arrays[port.outer].bytes());
  }
  return bytes;
}

/// The rates are rough, and bytes are certain. So a candidate that moves more than the leanest of those that
/// can keep all lanes busy must promise to be that much faster, and one with tiles in an odd shape a little.
void set_handicaps(std::vector<Candidate>& list, Index lanes) {
  double least = HUGE_VAL;
  for (const auto& [schedule, handicap] : list) {
    const auto is_busy = [&](const Pass& pass) { return product(pass.domain) >= lanes; };
    if (std::ranges::all_of(schedule.passes, is_busy)) least = std::min(least, bytes_moved(schedule));
  }
  for (auto& [schedule, handicap] : list) {
    handicap *= std::max(1.0, bytes_moved(schedule) / least);
    const auto has_gap = [](const Pass& pass) { return std::popcount(pass.whole & ~(pass.whole << 1)) > 1; };
    if (std::ranges::any_of(schedule.passes, has_gap)) handicap *= 1.1;
  }
}

}  // namespace

std::vector<Candidate> candidates_for(const Job& job, const Setting& setting, const EngineModel& engine) {
  std::vector<Candidate> list;
  std::set<std::vector<Index>> seen;
  for (const Fusing& fusing : fusings(job)) {
    Schedule schedule = fuse(job, fusing);
    if (!seen.insert(outline(schedule)).second || rereads_a_constant(schedule)) continue;
    schedule.ranks = setting.ranks;
    guard_inputs(schedule, setting);
    list.push_back({std::move(schedule), fusing.apart ? 1.25 : 1});
  }
  if (setting.on_files()) add_copying_variants(list);
  if (!setting.on_card) set_handicaps(list, Index{engine.tuning.lanes} * setting.ranks);
  for (Candidate& candidate : list) {
    for (Pass& pass : candidate.schedule.passes)
      pass.shares = choose_shares(candidate.schedule, pass, setting);
  }
  return list;
}

}  // namespace bigfft::detail
