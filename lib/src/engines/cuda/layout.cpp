#include "engines/cuda/layout.hpp"

#include <algorithm>
#include <bit>

#include "engines/cuda/script.hpp"
#include "expr/cuda/kernel.hpp"

namespace bigfft::detail {
namespace {

Index power_of_two_below(Index value) {
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(1, value)));
}

/// The most slots in use at once: the live arrays, a step's results, and a spare for what cannot work in
/// place.
Index most_slots(const Job& job) {
  std::vector<int> last = job.last_uses();
  for (const int output : job.outputs) last[output] = static_cast<int>(job.steps.size());
  Index live = std::ssize(job.inputs);
  Index most = std::ssize(job.outputs) + 1;
  for (int index = 0; index < std::ssize(job.steps); ++index) {
    const Step& step = job.steps[index];
    const auto* map = step.as<Map>();
    Index results = std::ssize(step.outputs);
    if (map != nullptr && map->in_place) results = 0;
    if (step.as<Transform>()) results = last[step.inputs[0]] > index ? 2 : 0;
    if (step.as<Pointwise>())
      results = std::ranges::count(
          job.inputs_to_overwrite(index, [&](int array) { return last[array] == index; }), -1);
    most = std::max(most, live + std::max<Index>(1, results));
    live -= std::ranges::count(last, index);
    live += std::ranges::count_if(step.outputs, [&](int array) { return last[array] > index; });
  }
  return most;
}

/// For the FFT within a cosine or sine transform.
LineBatch inner_batch(const Transform& step, Type type, Index lines) {
  const Transform fft = step.inner_fft();
  return {fft, fft.real && fft.direction == Direction::forward ? real_of(type) : complex_of(type), lines};
}

}  // namespace

LineBatch::LineBatch(const Transform& step, Type type, Index tile_lines)
    : length(step.length), from(type), to(step.output_type(type)) {
  // Enough to fill the GPU. Powers of two let passes, and the planner's trials, share plans.
  constexpr Index batch_bytes = 8 * MiB;
  lines = power_of_two_below(std::min(tile_lines / 4, batch_bytes / (length * size_of(from))));
}

Index LineBatch::pitch(Type side) const {
  if (from == to) return length;
  return is_complex(side) ? length / 2 + 1 : round_up(length, 2);
}

FftShape LineBatch::shape() const {
  return {{length}, lines, {from, {pitch(from)}, 1, pitch(from)}, {to, {pitch(to)}, 1, pitch(to)}};
}

CudaLayout::CudaLayout(const Pass& pass, const WorkspaceQuery& workspace)
    : lane_slots(std::max(std::ssize(pass.job.inputs), std::ssize(pass.job.outputs))),
      shared_slots(most_slots(pass.job) - lane_slots),
      sums_bytes(card_sums_bytes(pass.job)) {
  const Job& job = pass.job;
  for (int array = 0; array < std::ssize(job.arrays); ++array)
    slot_bytes =
        std::max(slot_bytes, product(pass.shape_in(array, pass.tile)) * size_of(job.arrays[array].type));
  for (const Step& step : job.steps) {
    std::optional<LineBatch>& batch = batches.emplace_back();
    const auto* transform = step.as<Transform>();
    if (transform == nullptr) continue;
    const Shape shape = pass.shape_in(step.inputs[0], pass.tile);
    const Type type = job.arrays[step.inputs[0]].type;
    const Index lines =
        product(shape) / shape[transform->axis] * (!transform->is_dft() && is_complex(type) ? 2 : 1);
    batch = transform->is_dft() ? LineBatch(*transform, type, lines) : inner_batch(*transform, type, lines);
    // The last batch is filled up.
    const Type complex = complex_of(batch->from);
    slot_bytes =
        std::max(slot_bytes, round_up(lines, batch->lines) * batch->pitch(complex) * size_of(complex));
    workspace_bytes = std::max(workspace_bytes, aligned(workspace(batch->shape())));
  }
  slot_bytes = aligned(slot_bytes);
}

Footprint CudaLayout::footprint() const {
  return {.lane_bytes = lane_slots * slot_bytes,
          .shared_bytes = shared_slots * slot_bytes + sums_bytes + workspace_bytes,
          .shared_workspace = workspace_bytes};
}

Index card_sums_bytes(const Job& job) {
  Index doubles = 0;
  for (const Reduce* reduce : job.reductions()) doubles += expr::doubles_on_card(reduce->reduction);
  return aligned(doubles * Index{sizeof(double)});
}

EngineModel cuda_model(const WorkspaceQuery& workspace) {
  const WorkspaceQuery nothing = [](const FftShape& /*shape*/) { return Index{0}; };
  return {.backend = Backend::cuda,
          .tuning = {.lanes = 3,
                     .small_tile = 2 * MiB,
                     .good_tile = 128 * MiB,
                     .good_run = 128 * KiB,
                     .good_tiles = 16},
          // A strided download is slower than a strided upload.
          .rates = {.read = {47e9, 2.5e-8},
                    .write = {47e9, 4e-8},
                    .step_bytes_per_second = 4e11,
                    .seconds_per_step = 1e-5,
                    .seconds_per_pass = 3e-4},
          .footprint =
              [=](const Pass& pass, bool exact) {
                const WorkspaceQuery& query = exact ? workspace : nothing;
                return is_scripted(pass) ? Scripts(pass, query).footprint
                                         : CudaLayout(pass, query).footprint();
              },
          .has_card = true};
}

EngineModel cuda_model_without_gpu() {
  EngineModel model = cuda_model(workspace_bound);
  model.workspace_is_bound = true;
  return model;
}

}  // namespace bigfft::detail
