#include "schedule/stages.hpp"

#include <algorithm>

#include "schedule/rotate.hpp"

namespace bigfft::detail {
namespace {

/// A step, or a run of transforms with nothing between them, which may then change places.
struct Node {
  Step step;  ///< With the run's first input and last output.
  std::vector<Transform> pending{};
  int current = -1;  ///< The new array that the transforms so far have made.
  bool done = false;
  std::vector<std::size_t> awaited_sums{};  ///< The nodes whose numbers it reads.
  bool leads_to_awaited_sum = false;
};

/// What a stage does of a node.
struct Move {
  Node* node;
  std::vector<Transform> taken{};
  std::vector<Transform> left{};
};

bool reads_halo(const Transform& step) { return step.hop != 0 && step.direction == Direction::forward; }

/// A forward transform starts with the innermost axis and an inverse one ends with it, so that rows go
/// straight between the caller's array and the FFT.
Move take_transforms(Node& node, AxisSet whole) {
  Move move{&node, {}, node.pending};
  const auto urgency = [](const Transform& step) {
    return step.direction == Direction::forward ? step.axis : -1 - step.axis;
  };
  while (true) {
    auto best = move.left.end();
    for (auto step = move.left.begin(); step != move.left.end(); ++step) {
      const auto passes = [&](const Transform& earlier) { return step->commutes_with(earlier); };
      if (!has(whole, step->axis) || !std::all_of(move.left.begin(), step, passes)) continue;
      if (best == move.left.end() || (step->direction == best->direction && urgency(*step) > urgency(*best)))
        best = step;
    }
    if (best == move.left.end()) return move;
    move.taken.push_back(*best);
    move.left.erase(best);
  }
}

/// The steps on constant arrays can come before all of a job's own sections.
constexpr int constant_section = -1;

class Sequencer {
 public:
  Sequencer(const Job& job, const Fusing& fusing)
      : job_(job),
        fusing_(fusing),
        renamed_(job.arrays.size(), -1),
        users_(job.arrays.size()),
        last_section_(job.arrays.size()) {
    for (const int input : job.inputs) renamed_[input] = stages_.job.input(job.arrays[input]);
    stages_.job.caller_axes = job.caller_axes;
    make_nodes();
    mark_ways_to_sums();
  }

  Stages run() && {
    for (section_ = fusing_.hoists ? constant_section : 0; section_ <= 2 * std::ssize(job_.loops);
         ++section_) {
      for (const bool only_for_sums : {fusing_.sums_first, false}) {
        only_for_sums_ = only_for_sums;
        visit_groups();
      }
    }
    stages_.job.loops = job_.loops;
    for (const Carry& carry : job_.carries)
      stages_.job.carries.push_back({renamed_[carry.current], renamed_[carry.next], carry.loop});
    for (const int output : job_.outputs) stages_.job.outputs.push_back(renamed_[output]);
    return std::move(stages_);
  }

 private:
  bool is_output(int array) const {
    const auto is_carried = [&](const Carry& carry) { return carry.current == array || carry.next == array; };
    return !job_.arrays[array].name.empty() || std::ranges::any_of(job_.carries, is_carried);
  }

  void make_nodes() {
    std::vector<const Step*> needed;
    for (auto step = job_.steps.rbegin(); step != job_.steps.rend(); ++step) {
      const auto is_used = [&](int array) { return users_[array] > 0 || is_output(array); };
      if (!step->as<Map>() && !step->as<Reduce>() && std::ranges::none_of(step->outputs, is_used)) continue;
      needed.push_back(&*step);
      for (const int input : step->inputs) {
        ++users_[input];
        last_section_[input] = std::max(last_section_[input], step->section);
      }
    }
    std::vector<int> run_making(job_.arrays.size(), -1);
    for (auto at = needed.rbegin(); at != needed.rend(); ++at) {
      const Step& step = **at;
      const auto* transform = step.as<Transform>();
      int run = -1;
      if (transform != nullptr && users_[step.inputs[0]] == 1 && !is_output(step.inputs[0]))
        run = run_making[step.inputs[0]];
      if (run >= 0 && transform->support != 0 && nodes_[run].pending[0].direction != transform->direction)
        run = -1;
      if (run >= 0 && nodes_[run].step.section != step.section) run = -1;
      Node& node = run >= 0 ? nodes_[run] : nodes_.emplace_back(Node{step});
      if (transform == nullptr) continue;
      node.pending.push_back(*transform);
      node.step.outputs = step.outputs;
      run_making[step.outputs[0]] = static_cast<int>(&node - nodes_.data());
    }
    for (std::size_t maker = 0; maker < nodes_.size(); ++maker) {
      const auto* reduce = nodes_[maker].step.as<Reduce>();
      for (std::size_t user = maker + 1; reduce != nullptr && user < nodes_.size(); ++user) {
        if (std::ranges::any_of(nodes_[user].step.numbers(),
                                [&](Index number) { return reduce->makes(number); }))
          nodes_[user].awaited_sums.push_back(maker);
      }
    }
  }

  void mark_ways_to_sums() {
    std::vector<bool> is_wanted(job_.arrays.size());
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      for (const std::size_t maker : node->awaited_sums) nodes_[maker].leads_to_awaited_sum = true;
      node->leads_to_awaited_sum |=
          std::ranges::any_of(node->step.outputs, [&](int array) { return is_wanted[array]; });
      for (const int input : node->step.inputs)
        is_wanted[input] = is_wanted[input] || node->leads_to_awaited_sum;
    }
  }

  bool is_due(const Node& node) const {
    const std::vector<int>& outputs = node.step.outputs;
    if (node.done || (only_for_sums_ && !node.leads_to_awaited_sum)) return false;
    return section_ == constant_section ? !outputs.empty() && job_.arrays[outputs[0]].constant
                                        : node.step.section <= section_;
  }

  void visit_groups() {
    const std::vector<AxisSet>& groups = fusing_.groups;
    const std::size_t period = std::max<std::size_t>(1, 2 * groups.size() - 2);
    for (std::size_t visit = 0; std::ranges::any_of(nodes_, [&](const Node& node) { return is_due(node); });
         visit = (visit + 1) % period) {
      AxisSet wanted = add_stage(groups[std::min(visit, period - visit)]);
      while (wanted != 0) wanted = add_stage(wanted);
    }
  }

  /// Returns the axes of a function that is ready, but that no group could run.
  AxisSet add_stage(AxisSet whole) {
    AxisSet wanted = 0;
    std::vector<Move> moves;
    std::vector<bool> made_here(job_.arrays.size());
    std::vector<bool> awaited(job_.arrays.size());
    const auto is_ready = [&](int array) { return renamed_[array] >= 0 || made_here[array]; };
    for (Node& node : nodes_) {
      if (!is_due(node) || !std::ranges::all_of(node.step.inputs, is_ready)) continue;
      // A sum is known only when its pass has ended.
      if (!std::ranges::all_of(node.awaited_sums, [&](std::size_t maker) { return nodes_[maker].done; }))
        continue;
      // A block needs its neighbours' values, which other tiles make.
      if (std::ranges::any_of(node.pending, reads_halo) && made_here[node.step.inputs[0]]) {
        awaited[node.step.inputs[0]] = true;
        continue;
      }
      Move move = take_transforms(node, whole);
      if (!node.pending.empty() && move.taken.empty()) continue;
      if (const AxisSet axes = node.step.whole_axes(); node.pending.empty() && !includes(whole, axes)) {
        if (!fusing_.widens) {
          const auto serves = [&](AxisSet group) { return includes(group, axes); };
          if (wanted == 0 && std::ranges::none_of(fusing_.groups, serves)) wanted = axes;
          continue;
        }
        whole |= axes;
      }
      for (const int output : node.step.outputs) made_here[output] = move.left.empty();
      moves.push_back(std::move(move));
    }
    postpone(moves, made_here, awaited);
    for (Move& move : moves) emit(move);
    for (Step& step : std::span(stages_.job.steps).subspan(stages_.cuts.back()))
      step.section = std::max(0, section_);
    if (!moves.empty()) stages_.cuts.push_back(stages_.job.steps.size());
    return wanted;
  }

  /// A pointwise step at a stage's end joins the side of the cut on which fewer bytes cross it. An array
  /// that is `awaited` has a user that can never share its stage.
  void postpone(std::vector<Move>& moves, const std::vector<bool>& made_here,
                const std::vector<bool>& awaited) const {
    std::vector<int> users_here(job_.arrays.size());
    for (const Move& move : moves) {
      for (const int input : move.node->step.inputs) users_here[input] += move.node->current < 0 ? 1 : 0;
    }
    for (auto at = moves.size(); at-- > 0;) {
      const Step& step = moves[at].node->step;
      const auto stays = [&](int array) {
        return users_here[array] > 0 || is_output(array) || awaited[array] ||
               (section_ != constant_section && last_section_[array] > section_);
      };
      // With one group of axes any stage can transform, so what blocks share waits for the tile that needs
      // its spectrum.
      const bool movable = step.whole_axes() == 0 || (fusing_.groups.size() == 1 && job_.loops.empty() &&
                                                      section_ != constant_section && step.as<Transform>() &&
                                                      step.as<Transform>()->shared_by_blocks);
      if (!movable || std::ranges::any_of(step.outputs, stays)) continue;
      double gain = 0;
      const auto bytes = [&](int array) { return static_cast<double>(job_.arrays[array].bytes()); };
      for (const int output : step.outputs) gain += users_[output] > 0 ? 2 * bytes(output) : 0;
      for (const int input : step.inputs) {
        const bool stored = users_[input] > users_here[input] || is_output(input);
        gain -= bytes(input) * (made_here[input] ? (stored ? 1 : 2) : (users_here[input] > 1 ? 1 : 0));
      }
      if (gain <= 0) continue;
      for (const int input : step.inputs) --users_here[input];
      moves.erase(moves.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }

  void emit(Move& move) {
    Node& node = *move.node;
    Job& ordered = stages_.job;
    if (move.taken.empty()) {
      Step& step = ordered.steps.emplace_back(node.step);
      for (int& input : step.inputs) input = renamed_[input];
      for (int& output : step.outputs) {
        const int added = ordered.add(job_.arrays[output]);
        renamed_[output] = added;
        output = added;
      }
      node.done = true;
      return;
    }
    node.current =
        ordered.transform(node.current < 0 ? renamed_[node.step.inputs[0]] : node.current, move.taken);
    node.pending = std::move(move.left);
    if (!node.pending.empty()) return;
    node.done = true;
    renamed_[node.step.outputs[0]] = node.current;
    ordered.arrays[node.current].name = job_.arrays[node.step.outputs[0]].name;
  }

  const Job& job_;
  const Fusing& fusing_;
  std::vector<int> renamed_;  ///< Each array's new number, once it has been made.
  std::vector<int> users_;
  std::vector<int> last_section_;  ///< Of each array's users.
  std::vector<Node> nodes_;
  int section_ = 0;
  bool only_for_sums_ = false;
  Stages stages_;
};

}  // namespace

Stages order_steps(const Job& job, const Fusing& fusing) {
  Stages stages = Sequencer(job, fusing).run();
  if (fusing.rotates) rotate_loops(stages);
  return stages;
}

}  // namespace bigfft::detail
