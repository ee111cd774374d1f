#include "engines/cpu/short_lines.hpp"

#include "engines/cpu/fftw.hpp"

namespace bigfft::detail {
namespace {

template <class Real>
void scale_in_place(const View& view, double scale) {
  const LoopNest nest = contiguous_runs(view, view);
  const auto factor = static_cast<Real>(scale);
  nest.for_each_outside(1, [&](Index offset, Index /*same*/) {
    auto* values = reinterpret_cast<Real*>(view.data + offset);
    for (Index i = 0; i < 2 * nest.loops[0].count; ++i) values[i] *= factor;
  });
}

}  // namespace

bool ShortLines::suits(const Transform& step) {
  if (!step.is_dft() || !step.before.is_identity() || !step.after.is_identity() || step.hop != 0)
    return false;
  // A real inverse would destroy its input.
  if (step.real) return step.direction == Direction::forward && step.length <= 32;
  return step.length <= 16 || step.length == 20 || step.length == 32 || step.length == 64 ||
         step.length == 128;
}

void* ShortLines::plan_for(const View& from, const View& to) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void>& plan = plans_[{from.box.shape(), from.strides, to.strides}];
  if (plan) return plan.get();
  std::vector<fftw_iodim64> loops;
  for (std::size_t axis = 0; axis < from.strides.size(); ++axis)
    loops.push_back({from.box.extent(axis), from.strides[axis] / size_of(from.type),
                     to.strides[axis] / size_of(to.type)});
  const fftw_iodim64 line = loops[step_.axis];
  loops[step_.axis].n = 1;
  plan = with_precision(from.type, [&]<class Real>(Real) {
    return Fftw<Real>::plan(line, loops, step_.real, step_.direction, !step_.real);
  });
  return plan.get();
}

bool ShortLines::run(const View& from, const View& to) {
  const auto is_aligned = [](const View& view) {
    return reinterpret_cast<std::uintptr_t>(view.data) % fftw_alignment == 0;
  };
  const bool possible = step_.real ? step_.scale == 1 && !overlap(from, to)
                                   : from.data == to.data && from.strides == to.strides;
  if (!possible || !is_aligned(from) || !is_aligned(to)) return false;
  with_precision(from.type, [&]<class Real>(Real) {
    if (step_.scale != 1) scale_in_place<Real>(to, step_.scale);
    Fftw<Real>::execute(plan_for(from, to), step_.real, step_.direction, reinterpret_cast<Real*>(from.data),
                        reinterpret_cast<Real*>(to.data));
  });
  return true;
}

}  // namespace bigfft::detail
