#include "operations/program/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "operations/shared/basics.hpp"

namespace bigfft::detail {
namespace {

/// The half periods by which a cosine or sine transform's first wave exceeds a constant.
double first_wave(Kind kind) {
  if (kind == Kind::dct1 || kind == Kind::dct2) return 0;
  return kind == Kind::dst1 || kind == Kind::dst2 ? 1 : 0.5;
}

Transform transform_along(const std::vector<Transform>& transforms, int axis) {
  return *std::ranges::find(transforms, axis, &Transform::axis);
}

}  // namespace

ProgramGrid::ProgramGrid(const ProgramRequest& request, Shape shape, Type type)
    : request_(request),
      field_{.shape = std::move(shape), .type = type, .axes = request.axes, .spacing = request.spacing} {
  for (double& step : field_.spacing) step = std::abs(step);
}

double ProgramGrid::directed_step(std::size_t place) const {
  const double step = FieldGrid(field_).spacing()[place];
  const std::vector<double>& given = request_.spacing;
  return given.empty() ? step : std::copysign(step, given[given.size() == 1 ? 0 : place]);
}

std::vector<int> ProgramGrid::axes() const { return FieldGrid(field_).axes(); }

std::vector<Transform> ProgramGrid::forward() const {
  return forward_transforms(field_.shape, field_.type, axes(), request_.kinds, request_.modes);
}

Shape ProgramGrid::shape_of(Domain domain) const {
  return domain == Domain::spectrum ? spectrum_of(field_.shape, field_.type, forward()).shape : field_.shape;
}

int ProgramGrid::halved_axis() const {
  const Transform first = forward()[0];
  return first.real ? first.axis : -1;
}

expr::Expr ProgramGrid::position(std::size_t place) const {
  return expr::index(axes()[place]) * directed_step(place);
}

// The operations are NumPy's, in its order, so that a mode on a shell's edge falls on the same side.
expr::Expr ProgramGrid::wavenumber(std::size_t place) const {
  const Transform step = transform_along(forward(), axes()[place]);
  const double spacing = directed_step(place);
  const expr::Expr index = expr::index(step.axis);
  if (!step.is_dft())
    return std::numbers::pi * (index + first_wave(step.kind)) /
           (static_cast<double>(step.period()) / 2 * spacing);
  const auto kept = static_cast<double>(step.after.to);
  const expr::Expr mode = step.real ? index : where(index < kept / 2, index, index - kept);
  return 2 * std::numbers::pi * (mode * (1 / (static_cast<double>(step.length) * spacing)));
}

expr::Expr ProgramGrid::wavenumber_magnitude() const {
  expr::Expr squared;
  for (std::size_t place = 0; place < axes().size(); ++place) squared = squared + pow(wavenumber(place), 2);
  return sqrt(squared);
}

expr::Expr ProgramGrid::modes() const {
  const int axis = halved_axis();
  return axis < 0 ? 1 : FrequencyAxis{.length = field_.shape[axis], .halved = true}.modes(axis);
}

double ProgramGrid::all_modes() const {
  Shape shape = shape_of(Domain::spectrum);
  if (const int axis = halved_axis(); axis >= 0)
    shape[axis] = std::min(field_.shape[axis], 2 * shape[axis] - 1);
  return static_cast<double>(product(shape));
}

}  // namespace bigfft::detail
