#include <algorithm>

#include "schedule/fuse.hpp"

namespace bigfft::detail {
namespace {

/// `axes` in runs, with a cut before axis i if `cuts` has bit i.
std::vector<AxisSet> cut_at(const std::vector<int>& axes, AxisSet cuts) {
  std::vector<AxisSet> groups(1);
  for (int i = 0; i < std::ssize(axes); ++i) {
    if (i > 0 && has(cuts, i)) groups.emplace_back();
    groups.back() |= only(axes[i]);
  }
  return groups;
}

/// Every order and grouping of up to three axes. Of more, runs of one length and single cuts.
std::vector<std::vector<AxisSet>> groupings(AxisSet all) {
  std::vector<int> axes = listed(all);
  std::ranges::reverse(axes);
  const int count = static_cast<int>(axes.size());
  std::vector<AxisSet> cuts{0};
  for (int at = count - 1; at > 0; --at) cuts.push_back(only(at));
  for (int run = count / 2; run > 0; --run) {
    AxisSet& every = cuts.emplace_back(0);
    for (int at = run; at < count; at += run) every |= only(at);
  }
  std::vector<std::vector<AxisSet>> list;
  for (const AxisSet each : cuts) {
    std::vector<int> order = axes;
    do {
      std::vector<AxisSet> groups = cut_at(order, each);
      if (std::ranges::count(list, groups) == 0) list.push_back(std::move(groups));
      if (count > 3) std::ranges::reverse(order);
    } while (count > 3 ? order != axes : std::ranges::prev_permutation(order).found);
  }
  return list;
}

}  // namespace

std::vector<Fusing> fusings(const Job& job) {
  std::vector<Fusing> list;
  for (std::vector<AxisSet>& groups : groupings(job.transformed_axes())) list.push_back({std::move(groups)});
  const auto vary = [&](bool Fusing::*choice, bool matters) {
    for (std::size_t i = 0, count = matters ? list.size() : 0; i < count; ++i)
      list.emplace_back(Fusing(list[i])).*choice = true;
  };
  const auto any_map = [&](const auto& test) {
    return std::ranges::any_of(job.steps, [&](const Step& step) { return step.as<Map>() && test(step); });
  };
  vary(&Fusing::widens, any_map([](const Step& step) { return step.whole_axes() != 0; }));
  vary(&Fusing::hoists, std::ranges::any_of(job.arrays, &Array::constant));
  vary(&Fusing::apart, job.inputs.size() + job.outputs.size() > 2 ||
                           any_map([](const Step& step) { return step.outputs.size() > 1; }));
  vary(&Fusing::sums_first, job.feeds_sums_back());
  vary(&Fusing::rotates, !job.carries.empty());
  return list;
}

}  // namespace bigfft::detail
