#include "engines/cuda/lowering/sweeps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

using StepGroup = SweepOrder::Group;

bool has_array_of(const Job& job, Index bytes) {
  return std::ranges::any_of(job.arrays, [&](const Array& array) { return array.bytes() >= bytes; });
}

/// Goes by the job alone, and never by what has been compiled before, so that results repeat.
bool tries_line_kernels(const Pass& pass, LineUse use) {
  // The maps of blocks differ from tile to tile.
  if (use == LineUse::never || pass.blocked != 0) return false;
  if (use == LineUse::always) return true;
  // The link hides all other work on host arrays.
  if (!pass.device_arrays && !pass.is_repeated()) return false;
  return has_array_of(pass.job, pass.device_arrays ? 32 * MiB : 256 * MiB);
}

/// For each array, the step that makes it, or -1.
std::vector<int> makers_in(const Job& job) {
  std::vector<int> makers(job.arrays.size(), -1);
  for (int index = 0; index < std::ssize(job.steps); ++index) {
    for (const int array : job.steps[index].outputs) makers[array] = index;
  }
  return makers;
}

/// For each step, the DFT in the same direction whose result it alone takes over, or -1.
std::vector<int> earlier_in_run(const Job& job) {
  std::vector<int> uses(job.arrays.size());
  for (const int array : job.outputs) ++uses[array];
  for (const Step& step : job.steps) {
    for (const int array : step.inputs) ++uses[array];
  }
  const std::vector<int> makers = makers_in(job);
  std::vector<int> earlier;
  for (const Step& step : job.steps) {
    const auto* own = step.as<Transform>();
    const int maker = own != nullptr && uses[step.inputs[0]] == 1 ? makers[step.inputs[0]] : -1;
    const auto* other = maker >= 0 ? job.steps[maker].as<Transform>() : nullptr;
    const bool joins =
        other != nullptr && own->is_dft() && other->is_dft() && own->direction == other->direction;
    earlier.push_back(joins ? maker : -1);
  }
  return earlier;
}

/// A group's level is above those of all groups that it reads from. Groups of one level can therefore be
/// joined without making a cycle, and one that nothing reads yet can rise to any level.
class LineGrouper {
 public:
  LineGrouper(const Pass& pass, const LineRules& rules, const SweepOrder& order)
      : pass_(pass), job_(pass.job), rules_(rules), order_(order), makers_(makers_in(job_)) {}

  std::vector<StepGroup> groups() && {
    for (int index = 0; index < std::ssize(job_.steps); ++index) add(index);
    if (rules_.use != LineUse::always) leave_to_cufft();
    for (const int group : group_of_) emit(group);
    return std::move(ordered_);
  }

 private:
  struct Node {
    StepGroup group{};
    int level = 0;
    double efficiency = 0;  ///< 0 unless it is a line kernel.
    bool is_read = false;   ///< By another group.
    bool emitted = false;
  };

  std::vector<int> sources_of(int index) const {
    std::vector<int> sources;
    for (const int array : job_.steps[index].inputs) {
      if (makers_[array] >= 0 && std::ranges::count(sources, group_of_[makers_[array]]) == 0)
        sources.push_back(group_of_[makers_[array]]);
    }
    return sources;
  }

  /// Sets the group's axis too.
  double efficiency_of(StepGroup& group) const {
    constexpr Index most_steps = 24;
    AxisSet axes = 0;
    for (const int index : group.steps) {
      if (job_.steps[index].as<Map>()) return 0;
      axes |= job_.steps[index].whole_axes();
    }
    if (listed(axes).size() != 1 || std::ssize(group.steps) > most_steps) return 0;
    group.axis = listed(axes)[0];
    const auto lines_of = [&](int index) {
      const Step& step = job_.steps[index];
      Shape shape = job_.arrays[step.outputs.empty() ? step.inputs[0] : step.outputs[0]].shape;
      shape[group.axis] = 1;
      return shape;
    };
    if (std::ranges::any_of(group.steps,
                            [&](int index) { return lines_of(index) != lines_of(group.steps[0]); }))
      return 0;
    return CardLines::efficiency_of(order_.work_of(pass_, group, pass_.tile), rules_.limits);
  }

  /// The step together with those of its sources that go along the axis, or along none.
  Node joined(int index, const std::vector<int>& sources, int axis) const {
    const auto fits = [&](const Node& source) {
      const Step& first = job_.steps[source.group.steps[0]];
      return source.efficiency > 0 ? source.group.axis == axis : first.as<Pointwise>() != nullptr;
    };
    Node node{.group = {{index}}};
    for (const int source : sources)
      node.level = std::max(node.level, nodes_[source].level + (fits(nodes_[source]) ? 0 : 1));
    for (const int source : sources) {
      const Node& from = nodes_[source];
      if (fits(from) && (from.level == node.level || !from.is_read))
        std::ranges::copy(from.group.steps, std::back_inserter(node.group.steps));
    }
    std::ranges::sort(node.group.steps);
    if (node.group.steps.size() > 1) node.efficiency = efficiency_of(node.group);
    return node;
  }

  void add(int index) {
    const Step& step = job_.steps[index];
    const std::vector<int> sources = sources_of(index);
    // A formula goes best between two transforms.
    std::vector<int> axes = listed(step.whole_axes());
    for (auto later = job_.steps.begin() + index; later != job_.steps.end() && axes.empty(); ++later) {
      if (std::ranges::find_first_of(later->inputs, step.outputs) != later->inputs.end())
        axes = listed(later->whole_axes());
    }
    for (const int source : sources) {
      const int axis = nodes_[source].group.axis;
      if (step.whole_axes() == 0 && axis >= 0 && std::ranges::count(axes, axis) == 0) axes.push_back(axis);
    }
    Node node;
    for (auto axis = axes.begin(); axis != axes.end() && node.efficiency == 0; ++axis)
      node = joined(index, sources, *axis);
    if (node.efficiency == 0) {
      node = {.group = {{index}}};
      for (const int source : sources) node.level = std::max(node.level, nodes_[source].level + 1);
      node.efficiency = efficiency_of(node.group);
    }
    for (const int source : sources) {
      nodes_[source].is_read |= std::ranges::count(node.group.steps, nodes_[source].group.steps[0]) == 0;
    }
    group_of_.push_back(0);
    for (const int member : node.group.steps) {
      if (member != index) node.is_read |= nodes_[group_of_[member]].is_read;
      group_of_[member] = static_cast<int>(nodes_.size());
    }
    nodes_.push_back(std::move(node));
  }

  /// Of device memory, without a line kernel.
  int sweeps_of(const StepGroup& group) const {
    int sweeps = 0;
    for (const int index : group.steps) {
      ++sweeps;
      const auto* step = job_.steps[index].as<Transform>();
      if (step == nullptr) continue;
      if (!step->is_dft() || !step->before.is_identity() || order_.scales[index] != 1) ++sweeps;
      if (!step->is_dft() || !step->after.is_identity()) ++sweeps;
    }
    return sweeps;
  }

  /// Bare transforms gain too little to compile for, unless they are slow in cuFFT. Its real inverse is, as
  /// its input must be spared.
  void leave_to_cufft() {
    constexpr double least_efficiency = 0.6;
    bool compiles = false;
    for (const int group : group_of_) {
      Node& node = nodes_[group];
      const int sweeps = sweeps_of(node.group);
      if (node.efficiency * sweeps < least_efficiency) node.efficiency = 0;
      compiles |= node.efficiency > 0 && sweeps > 1;
    }
    const std::vector<Transform> transforms = job_.transforms();
    const auto is_slow = [](const Transform& step) {
      return !std::has_single_bit<std::uint64_t>(step.length) ||
             (step.real && step.direction == Direction::inverse);
    };
    if (compiles ||
        (transforms.size() > 1 && std::ranges::any_of(transforms, is_slow) && has_array_of(job_, 256 * MiB)))
      return;
    for (Node& node : nodes_) node.efficiency = 0;
  }

  void emit(int group) {
    Node& node = nodes_[group];
    if (std::exchange(node.emitted, true)) return;
    for (const int index : node.group.steps) {
      for (const int source : sources_of(index)) emit(source);
    }
    if (node.efficiency > 0) return ordered_.push_back(node.group);
    for (const int index : node.group.steps) ordered_.push_back({{index}});
  }

  const Pass& pass_;
  const Job& job_;
  const LineRules& rules_;
  const SweepOrder& order_;
  std::vector<int> makers_;
  std::vector<Node> nodes_;
  std::vector<int> group_of_;  ///< For each step so far.
  std::vector<StepGroup> ordered_;
};

}  // namespace

LineUse chosen_line_use() {
  const char* variable = std::getenv("BIGFFT_LINE_KERNELS");
  const std::string_view word = variable != nullptr ? variable : "";
  if (word.empty()) return LineUse::where_faster;
  if (word == "always") return LineUse::always;
  if (word == "never") return LineUse::never;
  throw InvalidArgument(
      fmt::format("BIGFFT_LINE_KERNELS is '{:.40}'; set it to always or never, or unset it", word));
}

SweepOrder::SweepOrder(const Pass& pass, const LineRules& rules, bool gathers_scales) {
  const Job& job = pass.job;
  for (const Step& step : job.steps) scales.push_back(step.as<Transform>() ? step.as<Transform>()->scale : 1);
  const std::vector<int> earlier = gathers_scales ? earlier_in_run(job) : std::vector<int>();
  for (auto index = earlier.size(); index-- > 0;) {
    if (earlier[index] >= 0) scales[earlier[index]] *= std::exchange(scales[index], 1);
  }
  if (tries_line_kernels(pass, rules.use)) {
    groups = LineGrouper(pass, rules, *this).groups();
    return;
  }
  for (int index = 0; index < std::ssize(job.steps); ++index) groups.push_back({{index}});
}

LineWork SweepOrder::work_of(const Pass& pass, const Group& group, const Shape& tile) const {
  const Job& job = pass.job;
  std::vector<bool> is_read_outside(job.arrays.size());
  for (const int array : job.outputs) is_read_outside[array] = true;
  for (int index = 0; index < std::ssize(job.steps); ++index) {
    if (std::ranges::binary_search(group.steps, index)) continue;
    for (const int array : job.steps[index].inputs) is_read_outside[array] = true;
  }
  LineWork work{.axis = group.axis, .views = std::vector<View>(job.arrays.size())};
  for (const int index : group.steps) {
    Step& step = work.steps.emplace_back(job.steps[index]);
    if (auto* transform = std::get_if<Transform>(&step.action)) transform->scale = scales[index];
    for (const auto* arrays : {&step.inputs, &step.outputs}) {
      for (const int array : *arrays)
        work.views[array] =
            dense_view(nullptr, job.arrays[array].type, box_of(pass.shape_in(array, tile)), Place::device);
    }
    std::ranges::copy_if(step.outputs, std::back_inserter(work.stored),
                         [&](int array) { return is_read_outside[array]; });
  }
  return work;
}

}  // namespace bigfft::detail
