#include "schedule/fuse.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "schedule/borrow.hpp"
#include "schedule/stages.hpp"

namespace bigfft::detail {
namespace {

using StepList = std::vector<int>;

/// The steps from `first` to `end`, in sets that have no array in common.
std::vector<StepList> connected_steps(const Job& job, int first, int end) {
  StepList leader(end - first);
  std::iota(leader.begin(), leader.end(), 0);
  const auto root = [&](int step) {
    while (leader[step] != step) step = leader[step];
    return step;
  };
  std::map<int, int> first_user;
  for (int step = 0; step < end - first; ++step) {
    for (const auto* arrays : {&job.steps[first + step].inputs, &job.steps[first + step].outputs}) {
      for (const int array : *arrays) {
        const int a = root(first_user.emplace(array, step).first->second);
        const int b = root(step);
        leader[std::max(a, b)] = std::min(a, b);
      }
    }
  }
  std::vector<StepList> sets(end - first);
  for (int step = 0; step < end - first; ++step) sets[root(step)].push_back(first + step);
  std::erase_if(sets, [](const StepList& set) { return set.empty(); });
  return sets;
}

/// The steps as a job that reads what they do not make, and writes what is needed after step `end`.
Pass pass_of(const Job& all, const StepList& steps, const std::vector<int>& last_uses, int end) {
  Job job{.caller_axes = all.caller_axes};
  std::vector<int> outer;
  const auto adopt = [&](int array) {
    outer.push_back(array);
    return job.add({all.arrays[array].shape, all.arrays[array].type, {}, all.arrays[array].constant});
  };
  for (const int number : steps) {
    Step step = all.steps[number];
    step.section = 0;
    for (int& array : step.inputs) {
      const auto known = std::ranges::find(outer, array);
      array = known != outer.end() ? static_cast<int>(known - outer.begin())
                                   : job.inputs.emplace_back(adopt(array));
    }
    for (int& array : step.outputs) {
      const bool leaves = last_uses[array] >= end || !all.arrays[array].name.empty();
      array = adopt(array);
      if (leaves) job.outputs.push_back(array);
    }
    job.steps.push_back(std::move(step));
  }
  // The largest input is the one that reports and tuning go by.
  std::ranges::stable_sort(job.inputs, std::greater<>(),
                           [&](int array) { return job.arrays[array].bytes(); });
  for (const int array : job.inputs) job.arrays[array].name = "input";
  for (const int array : job.outputs) job.arrays[array].name = "output";
  Pass pass(std::move(job), outer);
  pass.section = all.steps[steps[0]].section;
  return pass;
}

Pass copy_pass(const Schedule& schedule, int from, int to, int section) {
  Job job{.caller_axes = schedule.passes[0].job.caller_axes};
  job.output(job.input({schedule.arrays[from].shape, schedule.arrays[from].type, "input"}));
  Pass pass(std::move(job), {from, to});
  pass.section = section;
  return pass;
}

/// Gives the endpoint a new array, and returns its old one, which is now between passes.
int displace(Schedule& schedule, int& endpoint) {
  schedule.arrays.push_back(Array(schedule.arrays[endpoint]));
  schedule.arrays[endpoint].name.clear();
  return std::exchange(endpoint, static_cast<int>(schedule.arrays.size()) - 1);
}

/// In memory a carried array has one home. If it is still needed when its next values are made, a last pass
/// of the loop copies them there.
void add_carry(Schedule& schedule, Carry carry) {
  schedule.find_uses();
  const int writer = schedule.writer[carry.next];
  bool needed = false;
  for (int index = writer; index < std::ssize(schedule.passes); ++index) {
    const Pass& pass = schedule.passes[index];
    for (const Port& port : pass.ports)
      needed |= port.outer == carry.current && (index > writer || !keeps_to_its_tile(pass, port));
  }
  if (needed) {
    const int section = section_of_loop(carry.loop);
    schedule.arrays.push_back({schedule.arrays[carry.next].shape, schedule.arrays[carry.next].type});
    const int made = std::exchange(carry.next, static_cast<int>(schedule.arrays.size()) - 1);
    const auto end = std::find_if(schedule.passes.begin() + writer, schedule.passes.end(),
                                  [&](const Pass& pass) { return pass.section > section; });
    schedule.passes.insert(end, copy_pass(schedule, made, carry.next, section));
  }
  schedule.carries.push_back(carry);
}

}  // namespace

Schedule fuse(const Job& job, const Fusing& fusing) {
  const auto [ordered, cuts] = order_steps(job, fusing);
  const std::vector<int> last_uses = ordered.last_uses();
  Schedule schedule{ordered.arrays, ordered.inputs, ordered.outputs};
  for (std::size_t stage = 0; stage + 1 < cuts.size(); ++stage) {
    const int end = static_cast<int>(cuts[stage + 1]);
    std::vector<Pass> passes;
    std::vector<StepList> members;
    for (const StepList& steps : connected_steps(ordered, static_cast<int>(cuts[stage]), end)) {
      Pass pass = pass_of(ordered, steps, last_uses, end);
      const auto alike = std::ranges::find_if(passes, [&](const Pass& other) {
        return !fusing.apart && other.whole == pass.whole && other.domain == pass.domain &&
               other.is_constant() == pass.is_constant() &&
               other.job.arrays[other.main_array()].shape == pass.job.arrays[pass.main_array()].shape;
      });
      if (alike == passes.end()) {
        passes.push_back(std::move(pass));
        members.push_back(steps);
      } else {
        StepList& joined = members[alike - passes.begin()];
        joined.insert(joined.end(), steps.begin(), steps.end());
      }
    }
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const bool grew = members[i].size() > passes[i].job.steps.size();
      schedule.passes.push_back(grew ? pass_of(ordered, members[i], last_uses, end) : std::move(passes[i]));
    }
  }
  std::stable_partition(schedule.passes.begin(), schedule.passes.end(), std::mem_fn(&Pass::is_constant));
  schedule.loops = job.loops;
  schedule.numbers = job.numbers;
  schedule.arguments = job.arguments;
  schedule.separate = job.separate;
  for (const Carry& carry : ordered.carries) add_carry(schedule, carry);
  schedule.find_uses();
  return schedule;
}

void copy_in_first(Schedule& schedule, std::size_t input) {
  // A copy that nothing reads would have no place among the homes.
  if (schedule.last_reader[schedule.inputs[input]] < 0) return;
  const int copy = displace(schedule, schedule.inputs[input]);
  schedule.passes.insert(schedule.passes.begin(), copy_pass(schedule, schedule.inputs[input], copy, 0));
  schedule.find_uses();
}

void copy_out_last(Schedule& schedule, std::size_t output) {
  const int copy = displace(schedule, schedule.outputs[output]);
  schedule.passes.push_back(
      copy_pass(schedule, copy, schedule.outputs[output], 2 * static_cast<int>(schedule.loops.size())));
  schedule.find_uses();
}

}  // namespace bigfft::detail
