#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "geometry/fast_size.hpp"
#include "operations/description.hpp"
#include "operations/shared/basics.hpp"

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

/// |f|^2 as second differences make it.
expr::Expr differenced_frequency(const std::vector<FrequencyAxis>& frequencies, std::vector<int> axes) {
  std::ranges::sort(axes);
  expr::Expr sum;
  for (const int axis : axes) {
    const double angle = std::numbers::pi / static_cast<double>(frequencies[axis].length);
    sum = sum + pow(sin(angle * frequencies[axis].mode(axis)) / angle * frequencies[axis].step, 2);
  }
  return sum;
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
  const expr::Expr divisor =
      (poisson.stencil == Stencil::fd2 ? differenced_frequency(frequencies, grid.axes())
                                       : squared_frequency(frequencies)) +
      std::pow(poisson.screening * per_radian, 2);
  const expr::Expr gain = where(divisor > 0, -std::pow(per_radian, 2) / divisor, 0);
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, grid.axes(), kinds);
  Job job;
  const int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  // The gain alone may be beyond single precision's range.
  job.output(job.transform(job.pointwise("Poisson gain", widened(job[spectrum]) * gain), undoing(forward)));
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

/// The smooth part of the Green's function, at the squared distance `r2`.
expr::Expr far_potential(const expr::Expr& r2, double width) {
  const expr::Expr r = sqrt(r2);
  return where(r > 0, erf(r / width) / r, 2 * std::numbers::inv_sqrtpi / width) / (-4 * std::numbers::pi);
}

/// The spectrum of the rest of it.
expr::Expr near_spectrum(const std::vector<FrequencyAxis>& frequencies, double width) {
  constexpr double rounded_away = 50;
  expr::Expr x;
  expr::Expr decay = 1;  // exp(-x), as one factor for each axis.
  for (int axis = 0; axis < std::ssize(frequencies); ++axis) {
    const expr::Expr own = std::pow(std::numbers::pi * width, 2) * frequencies[axis].squared(axis);
    x = x + own;
    decay = decay * exp(-minimum(own, rounded_away));
  }
  return -width * width / 4 * where(x > 0, (1 - decay) / x, 1);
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
  const int far =
      job.pointwise("Green's function", {volume * far_potential(squared_frequency(distances), width)},
                    {{.shape = octant, .type = real_of(field.type), .constant = true}})[0];
  const expr::Expr far_spectrum = widened(job[job.transform(far, of_green)]);
  // The unit's square may be beyond single precision's range, so it comes in two halves.
  const int gain =
      job.pointwise("its near part", grid.unit() * (far_spectrum + near_spectrum(frequencies, width)));
  job.output(job.transform(job.pointwise("free-space gain", job[spectrum] * job[gain] * grid.unit()),
                           undoing(forward)));
  return job;
}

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

Recipe poisson_recipe(const Poisson& poisson, const Subject& subject) {
  Recipe recipe = recipe_of(poisson_job(subject.field, poisson));
  if (poisson.boundary.empty()) recipe.choices = {edges_text(Boundary::wrap)};
  return recipe;
}

}  // namespace

Description describe_poisson() {
  return described(
      poisson_recipe,
      {.summary = "Solve laplacian(u) = input: periodic, between walls or in free space",
       .example = "--in density.h5 --boundary free",
       .parameters = {parameter("boundary", &Poisson::boundary, "NAME",
                                "periodic (default), neumann, dirichlet, dirichlet-neumann or "
                                "neumann-dirichlet, or one for each axis; or free")
                          .among({"periodic", "neumann", "dirichlet", "dirichlet-neumann",
                                  "neumann-dirichlet", "free"})
                          .for_each_axis(),
                      parameter("stencil", &Poisson::stencil, "NAME",
                                "spectral (default), or fd2 for second differences")
                          .among({"spectral", "fd2"}),
                      parameter("screening", &Poisson::screening, "K", "solve (laplacian - K^2) u = input")},
       .spacing = Description::Spacing::file});
}

}  // namespace bigfft::detail
