#include "engines/cuda/lowering/launches.hpp"

namespace bigfft::detail {
namespace {

template <class... Cases>
struct ForEachAction : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
ForEachAction(Cases...) -> ForEachAction<Cases...>;

/// Contiguous lines as the real numbers that they hold.
View numbers_along(View lines, int axis) {
  if (is_complex(lines.type)) lines.box.end[axis] *= 2;
  lines.type = real_of(lines.type);
  lines.strides[axis] = size_of(lines.type);
  return lines;
}

void run_fft_batches(const Launch::Batches& batches, const View& from, std::byte* to, Launcher& launcher) {
  const FftShape& shape = batches.shape;
  const Index lines = from.box.size() / from.box.extent(batches.axis);
  const Index from_line = shape.from.distance * size_of(shape.from.type);
  const Index to_line = shape.to.distance * size_of(shape.to.type);
  // cuFFT may transform real lines in pairs, so what fills up the last batch must not be NaN.
  if (const Index missing = round_up(lines, shape.batch) - lines; missing > 0)
    launcher.clear(from.data + lines * from_line, missing * from_line);
  for (Index line = 0; line < lines; line += shape.batch)
    launcher.fft(shape, batches.direction, from.data + line * from_line, to + line * to_line);
}

}  // namespace

const FftShape* Launch::fft_shape() const {
  if (const auto* fft = std::get_if<Fft>(&action)) return &fft->strided.shape;
  const auto* batches = std::get_if<Batches>(&action);
  return batches != nullptr ? &batches->shape : nullptr;
}

std::byte* TileWork::address(const TileLocation& location) const {
  if (location.port >= 0) return tile_.ports[location.port][0].data;
  const Slot& slot = list_.slots[location.slot];
  return (slot.in_lane ? lane_slots_ : shared_slots_) + slot.offset;
}

View TileWork::view(const TileLocation& location) const {
  View view = location.view;
  view.data = address(location);
  const Box box = pass_.box_in(location.array, tile_.box);
  for (int axis = 0; axis < pass_.job.rank(); ++axis) {
    if (axis == location.axis) continue;
    if (const Index most = view.box.extent(axis); box.extent(axis) < most) {
      const Index own = view.strides[axis];
      for (Index& stride : view.strides) stride = stride > own ? stride / most * box.extent(axis) : stride;
    }
    view.box.begin[axis] = box.begin[axis];
    view.box.end[axis] = box.end[axis];
  }
  return view;
}

std::vector<View> TileWork::views(const std::vector<TileLocation>& locations) const {
  std::vector<View> all(pass_.job.arrays.size());
  for (const TileLocation& location : locations) all[location.array] = view(location);
  return all;
}

void TileWork::run(const Launch& launch, Launcher& launcher) const {
  const std::vector<TileLocation>& at = launch.locations;
  const auto transform = [&](int step) { return pass_.transform_in(pass_.job.steps[step], tile_.box); };
  std::visit(
      ForEachAction{[&](const Launch::Transfer& transfer) {
                      launcher.transfer(pass_.ports[transfer.port], tile_.ports[transfer.port], view(at[0]),
                                        at.size() > 1 ? address(at[1]) : nullptr);
                    },
                    [&](const Launch::Rearrange& how) {
                      if (how.step < 0)
                        return launcher.rearrange(view(at[0]), view(at[1]), how.scale, -1, {});
                      const Transform step = transform(how.step);
                      launcher.rearrange(view(at[0]), view(at[1]), how.scale, step.axis,
                                         how.after ? step.after : step.before);
                    },
                    [&](const Launch::Mixing& mixing) {
                      const Transform step = transform(mixing.step);
                      const View outer = real_parts(view(at[mixing.into_fft ? 0 : 1]));
                      const View inner = numbers_along(view(at[mixing.into_fft ? 1 : 0]), step.axis);
                      launcher.mix(mixing.into_fft ? outer : inner, mixing.into_fft ? inner : outer,
                                   step.axis, step.trig_rule(), mixing.into_fft);
                    },
                    [&](const Launch::Fft& fft) {
                      fft.strided.loops.for_each_outside(0, [&](Index from, Index to) {
                        launcher.fft(fft.strided.shape, fft.direction, address(at[0]) + from,
                                     address(at[1]) + to);
                      });
                    },
                    [&](const Launch::Batches& batches) {
                      run_fft_batches(batches, view(at[0]), address(at[1]), launcher);
                    },
                    [&](const Launch::HermitianEnds& ends) { launcher.make_hermitian(view(at[0]), ends); },
                    [&](const Launch::OfStep& step) { launcher.step(step.index, views(at)); },
                    [&](const Launch::Lines& lines) {
                      std::vector<View> all = views(at);
                      for (const Step& step : lines.work.steps) {
                        for (const int array : step.outputs) {
                          if (all[array].data != nullptr) continue;
                          all[array] = lines.work.views[array];
                          all[array].box = pass_.box_in(array, tile_.box);
                        }
                      }
                      launcher.lines(lines, all);
                    }},
      launch.action);
}

}  // namespace bigfft::detail
