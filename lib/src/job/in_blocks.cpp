#include <algorithm>
#include <set>

#include "geometry/fast_size.hpp"
#include "job/rewrites.hpp"

namespace bigfft::detail {
namespace {

/// The length of blocks of about `size` that cover the field evenly, or 0 if blocks would gain nothing.
Index block_length(const Transform& data, Index size) {
  const Index overlap = data.support - 1;
  if (4 * data.length <= 5 * size) return 0;
  const Index blocks = ceil_div(data.before.from, size - overlap);
  return 2 * fast_size_above(ceil_div(ceil_div(data.before.from, blocks) + overlap, 2));
}

Transform in_blocks_of(Transform step, Index length) {
  const Index modes = step.real ? length / 2 + 1 : length;
  step.length = length;
  if (step.scale != 1) step.scale = 1 / static_cast<double>(length);
  if (step.direction == Direction::inverse) {
    step.before = {modes, modes};
    step.after = {length, step.after.to, step.block_offset};
  } else {
    step.before = {step.before.from, length, -step.block_offset, step.before.boundary};
    step.after = {modes, modes};
  }
  step.hop = step.shared_by_blocks ? 0 : length - step.support + 1;
  return step;
}

Job rewritten(Job job, const Shape& lengths) {
  for (Step& step : job.steps) {
    auto* transform = std::get_if<Transform>(&step.action);
    if (transform != nullptr && transform->support != 0 && lengths[transform->axis] != 0)
      *transform = in_blocks_of(*transform, lengths[transform->axis]);
    for (const int output : step.outputs) {
      if (!step.inputs.empty()) job.arrays[output].shape = job.arrays[step.inputs[0]].shape;
      if (transform != nullptr) job.arrays[output].shape[transform->axis] = transform->after.to;
    }
  }
  return job;
}

}  // namespace

std::vector<Job> in_blocks(const Job& job) {
  std::vector<Transform> data = job.transforms();
  std::erase_if(data, [](const Transform& step) { return step.shared_by_blocks && step.support == 0; });
  const auto is_map = [](const Step& step) { return step.as<Map>() != nullptr; };
  if (data.empty() || std::ranges::count(data, 0, &Transform::support) != 0 ||
      std::ranges::any_of(job.steps, is_map))
    return {};
  std::erase_if(data, [](const Transform& step) {
    return step.shared_by_blocks || step.direction == Direction::inverse;
  });
  const int innermost = listed(job.transformed_axes()).back();

  std::vector<Job> jobs;
  std::set<Shape> seen{Shape(job.rank(), 0)};
  for (Index size = 16; size <= Index{1} << 20; size += size < 256 ? size / 4 : size) {
    for (const bool whole_rows : {true, false}) {
      Shape lengths(job.rank(), 0);
      bool worthwhile = true;
      for (const Transform& step : data) {
        worthwhile &= 2 * (step.support - 1) <= size || 4 * step.length <= 5 * size;
        if (worthwhile && !(whole_rows && step.axis == innermost))
          lengths[step.axis] = block_length(step, size);
      }
      if (worthwhile && seen.insert(lengths).second) jobs.push_back(rewritten(job, lengths));
    }
  }
  return jobs;
}

}  // namespace bigfft::detail
