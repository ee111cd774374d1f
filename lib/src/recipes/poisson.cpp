#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include <bigfft/errors.hpp>

#include "geometry/fast_size.hpp"
#include "recipes/parts.hpp"

namespace bigfft::detail {
namespace {

/// The waves that meet a pair of walls' conditions, and the half periods by which the longest exceeds a
/// constant.
std::pair<Kind, double> waves_between(Ends ends) {
  switch (ends) {
    case Ends::neumann:
      return {Kind::dct2, 0};
    case Ends::dirichlet:
      return {Kind::dst2, 1};
    case Ends::dirichlet_neumann:
      return {Kind::dst4, 0.5};
    case Ends::neumann_dirichlet:
      return {Kind::dct4, 0.5};
    default:
      return {Kind::dft, 0};
  }
}

Job bounded_job(const Field& field, const FieldGrid& grid, const Poisson& poisson,
                const std::vector<Ends>& ends) {
  std::vector<FrequencyAxis> frequencies = grid.frequencies();
  std::vector<Kind> kinds;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const auto [kind, shift] = waves_between(ends[i]);
    kinds.push_back(kind);
    FrequencyAxis& axis = frequencies[grid.axes()[i]];
    if (kind != Kind::dft) axis = {2 * axis.length, axis.step / 2, false, shift};
  }
  const double per_radian = grid.unit() / (2 * std::numbers::pi);
  const PoissonGain gain{{},
                         -std::pow(per_radian, 2),
                         std::pow(poisson.screening * per_radian, 2),
                         poisson.stencil == Stencil::fd2};
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, grid.axes(), kinds);
  Job job;
  const int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  job.output(job.transform(job.pointwise({gain, frequencies}, {spectrum}), undoing(forward)));
  return job;
}

void check_free_space(const FieldGrid& grid, const Poisson& poisson, const std::vector<Ends>& ends) {
  constexpr int most_stretched = 100;  // The padding of the finer axes grows with it.
  if (std::ranges::count(ends, Ends::free) != std::ssize(ends))
    throw InvalidArgument("the boundary free cannot be mixed with others: it is for all axes or none");
  if (ends.size() != 3)
    throw InvalidArgument(fmt::format("the boundary free needs 3 transformed axes, not {}", ends.size()));
  if (poisson.stencil != Stencil::spectral)
    throw InvalidArgument("the boundary free has only the spectral stencil, not fd2");
  if (poisson.screening != 0) throw InvalidArgument("the boundary free takes no screening");
  if (const double finest = std::ranges::min(grid.spacing()); grid.unit() > most_stretched * finest) {
    throw InvalidArgument(fmt::format("the boundary free needs spacings within a factor of {}, not {} and {}",
                                      most_stretched, finest, grid.unit()));
  }
}

/// A convolution on the doubled grid, with the Green's function split as Ewald did. Its far part is smooth
/// enough to be sampled; its near part dies out within the padding, so that its exact spectrum can be used.
/// No frequency that the grid holds is lost, however the spacings differ. Lengths are in units of the widest
/// step.
Job free_space_job(const Field& field, const FieldGrid& grid) {
  constexpr double width = 3.6;  // The far part's spectrum is down by 1e-14 at the Nyquist frequency.
  constexpr double near_reach = 5.6 * width;  // So is the near part at this distance.
  Shape lengths = field.shape;
  Shape octant(lengths.size(), 1);
  std::vector<FrequencyAxis> distances(lengths.size());
  std::vector<FrequencyAxis> frequencies(lengths.size());
  double volume = 1;
  for (std::size_t i = 0; i < grid.axes().size(); ++i) {
    const int axis = grid.axes()[i];
    const double step = grid.spacing()[i] / grid.unit();
    const Index n = field.shape[axis];
    lengths[axis] = 2 * fast_size_above(std::max(n, ceil_div(n + std::lround(near_reach / step), 2)));
    octant[axis] = lengths[axis] / 2 + 1;
    distances[axis] = {lengths[axis], step};
    frequencies[axis] = {lengths[axis], 1 / (step * static_cast<double>(lengths[axis]))};
    volume *= step;
  }
  check_shape(lengths, "padded shape");

  // With the outermost axis halved and first, the other two are padded only within tiles of whole planes.
  std::vector<int> axes = grid.axes();
  std::ranges::sort(axes, std::greater<>());
  std::vector<Transform> forward = forward_transforms(lengths, field.type, axes);
  std::vector<Transform> of_green;
  for (Transform& step : forward) {
    step.before.from = field.shape[step.axis];
    of_green.push_back(forward_transform(step.axis, octant[step.axis], false, Kind::dct1));
    of_green.back().after = step.after;
  }

  Job job;
  const int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  const int far = job.generate({FarPotential{{}, width, volume}, distances},
                               {.shape = octant, .type = real_of(field.type), .constant = true});
  const FreeSpaceGain gain{{}, width, std::pow(grid.unit(), 2)};
  job.output(job.transform(job.pointwise({gain, frequencies}, {spectrum, job.transform(far, of_green)}),
                           undoing(forward)));
  return job;
}

}  // namespace

Job poisson_job(const Field& field, const Poisson& poisson) {
  const FieldGrid grid(field);
  const std::vector<Ends> ends = for_each_axis(poisson.boundary, grid.axes().size(), "boundaries");
  for (const Ends each : ends) check_enum(each, Ends::free, "boundary");
  check_enum(poisson.stencil, Stencil::fd2, "stencil");
  if (!std::isfinite(poisson.screening) || poisson.screening < 0)
    throw InvalidArgument(
        fmt::format("the screening must be finite and not negative, not {}", poisson.screening));
  if (std::ranges::count(ends, Ends::free) == 0) return bounded_job(field, grid, poisson, ends);
  check_free_space(grid, poisson, ends);
  return free_space_job(field, grid);
}

}  // namespace bigfft::detail
