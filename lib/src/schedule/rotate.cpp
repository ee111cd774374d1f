#include "schedule/rotate.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace bigfft::detail {
namespace {

using Stage = std::vector<Step>;
using Renaming = std::map<int, int>;

AxisSet whole_axes_of(const Stage& stage) {
  AxisSet whole = 0;
  for (const Step& step : stage) whole |= step.whole_axes();
  return whole;
}

std::set<int> arrays_of(std::span<const Stage> stages, std::vector<int> Step::*side) {
  std::set<int> arrays;
  for (const Stage& stage : stages) {
    for (const Step& step : stage) arrays.insert((step.*side).begin(), (step.*side).end());
  }
  return arrays;
}

void rename_inputs(Step& step, const Renaming& renaming) {
  for (int& input : step.inputs) input = renaming.contains(input) ? renaming.at(input) : input;
}

class Rotation {
 public:
  Rotation(Job& job, std::vector<Stage>& stages, int loop) : job_(job), stages_(stages), loop_(loop) {
    for (const Stage& stage : stages) {
      first_ += stage[0].section < section_of_loop(loop) ? 1 : 0;
      end_ += stage[0].section <= section_of_loop(loop) ? 1 : 0;
    }
  }

  void apply() && {
    if (end_ - first_ < 3 || !can_move_head()) return;
    Renaming ahead;
    for (const Carry& carry : job_.carries) {
      if (carry.loop == loop_) ahead[carry.current] = carry.next;
    }
    const Stage head = repeated(stages_[first_], ahead, section_of_loop(loop_));
    const std::set<int> read_by_rest = arrays_of(between(first_ + 1, end_), &Step::inputs);
    std::erase_if(job_.carries, [&](const Carry& carry) {
      return carry.loop == loop_ && !read_by_rest.contains(carry.current);
    });
    for (const int array : arrays_of(between(first_, first_ + 1), &Step::outputs)) {
      if (read_by_rest.contains(array)) job_.carries.push_back({array, ahead.at(array), loop_});
    }
    finish_after_loop();
    stages_[end_ - 1].insert(stages_[end_ - 1].end(), head.begin(), head.end());
    for (Step& step : stages_[first_]) --step.section;
    if (first_ > 0) join_if_alike(first_ - 1);
  }

 private:
  std::span<const Stage> between(std::size_t first, std::size_t end) const {
    return std::span(stages_).subspan(first, end - first);
  }

  /// Whether it gives the same before the loop's numbers move on as after.
  bool can_repeat(const Step& step) const {
    const auto moves_on = [&](Index number) {
      return std::ranges::count(job_.loops[loop_].numbers, number) != 0;
    };
    const auto* transform = step.as<Transform>();
    return transform != nullptr ? transform->hop == 0
                                : step.as<Pointwise>() && std::ranges::none_of(step.numbers(), moves_on);
  }

  /// It gains little if the rest of a round still needs what the first stage reads.
  bool can_move_head() const {
    const Stage& head = stages_[first_];
    const std::set<int> made = arrays_of(between(first_, first_ + 1), &Step::outputs);
    const std::set<int> read = arrays_of(between(first_, first_ + 1), &Step::inputs);
    const std::set<int> read_by_rest = arrays_of(between(first_ + 1, end_), &Step::inputs);
    const auto hinders = [&](const Carry& carry) {
      return made.contains(carry.next) ||
             (read.contains(carry.current) && read_by_rest.contains(carry.current));
    };
    return whole_axes_of(head) == whole_axes_of(stages_[end_ - 1]) &&
           std::ranges::all_of(head, [&](const Step& step) { return can_repeat(step); }) &&
           std::ranges::none_of(job_.carries, hinders) &&
           std::ranges::none_of(arrays_of(between(end_, stages_.size()), &Step::inputs),
                                [&](int array) { return made.contains(array); });
  }

  /// The same steps on renamed inputs, into new arrays.
  Stage repeated(Stage steps, Renaming& renaming, int section) {
    for (Step& step : steps) {
      rename_inputs(step, renaming);
      for (int& output : step.outputs) {
        const int added = job_.add(Array(job_.arrays[output]));
        renaming[output] = added;
        output = added;
      }
      step.section = section;
    }
    return steps;
  }

  /// What is wanted of the last stage is made once more after the loop, so that no round has to store it.
  void finish_after_loop() {
    std::set<int> wanted = arrays_of(between(end_, stages_.size()), &Step::inputs);
    for (const Carry& carry : job_.carries) wanted.erase(carry.next);
    const auto is_overwritten = [&](int array) {
      return std::ranges::count(job_.carries, array, &Carry::current) != 0;
    };
    Stage again;
    for (auto step = stages_[end_ - 1].rbegin(); step != stages_[end_ - 1].rend(); ++step) {
      if (std::ranges::none_of(step->outputs, [&](int array) { return wanted.contains(array); })) continue;
      if (!can_repeat(*step) || std::ranges::any_of(step->inputs, is_overwritten)) return;
      wanted.insert(step->inputs.begin(), step->inputs.end());
      again.insert(again.begin(), *step);
    }
    if (again.empty()) return;
    Renaming renaming;
    again = repeated(again, renaming, section_of_loop(loop_) + 1);
    for (std::size_t later = end_; later < stages_.size(); ++later) {
      for (Step& step : stages_[later]) rename_inputs(step, renaming);
    }
    stages_.insert(stages_.begin() + static_cast<std::ptrdiff_t>(end_), again);
    join_if_alike(end_);
  }

  /// Joins a stage with the next, unless one would wait for the other's sums or need more axes whole.
  void join_if_alike(std::size_t index) {
    Stage& early = stages_[index];
    const Stage& late = stages_[index + 1];
    const AxisSet whole = whole_axes_of(stages_[index == end_ ? index : index + 1]);
    const auto stands_alone = [&](const Step& step) {
      return step.as<Reduce>() || (!step.outputs.empty() && job_.arrays[step.outputs[0]].constant);
    };
    if (early[0].section != late[0].section || !includes(whole, whole_axes_of(early) | whole_axes_of(late)) ||
        std::ranges::any_of(early, stands_alone))
      return;
    early.insert(early.end(), late.begin(), late.end());
    stages_.erase(stages_.begin() + static_cast<std::ptrdiff_t>(index) + 1);
  }

  Job& job_;
  std::vector<Stage>& stages_;
  int loop_;
  std::size_t first_ = 0;  ///< The stages of a round.
  std::size_t end_ = 0;
};

}  // namespace

void rotate_loops(Stages& stages) {
  Job& job = stages.job;
  std::vector<Stage> list;
  for (std::size_t i = 0; i + 1 < stages.cuts.size(); ++i) {
    const std::span steps = std::span(job.steps).subspan(stages.cuts[i], stages.cuts[i + 1] - stages.cuts[i]);
    list.emplace_back(steps.begin(), steps.end());
  }
  for (int loop = 0; loop < std::ssize(job.loops); ++loop) Rotation(job, list, loop).apply();
  job.steps.clear();
  stages.cuts = {0};
  for (const Stage& stage : list) {
    job.steps.insert(job.steps.end(), stage.begin(), stage.end());
    stages.cuts.push_back(job.steps.size());
  }
}

}  // namespace bigfft::detail
