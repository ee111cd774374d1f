#include <fmt/format.h>

#include <algorithm>

#include "operations/description.hpp"
#include "operations/shared/basics.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// There and back along one axis, so that no spectrum outlasts a tile. If the shorter length is even, its
/// Nyquist mode stands for two modes of the longer: it is their sum, or is shared between them.
int resampled(Job& job, int field, int axis, Index length) {
  const Index old_length = job.arrays[field].shape[axis];
  const bool real = !is_complex(job.arrays[field].type);
  const Index shorter = std::min(old_length, length);
  const Index nyquist = shorter / 2;
  const bool grows = length > old_length;
  Transform forward = forward_transform(axis, old_length, real);
  Transform back = undoing(forward_transform(axis, length, real));
  forward.scale = 1 / static_cast<double>(old_length);
  back.scale = 1;
  forward.after.to = back.before.to;
  if (!real && grows) {
    // Frequencies from -nyquist to nyquist, then zeros.
    forward.after = {old_length, length, -nyquist, Boundary::wrap, 2 * nyquist + 1};
    back.before = {length, length, nyquist, Boundary::wrap};
  } else if (!real) {
    forward.after.head = nyquist + 1;
  }
  const int spectrum = job.transform(field, forward);
  if (shorter % 2 == 1) return job.transform(spectrum, back);

  int mirror = spectrum;
  if (!real && !grows) {
    forward.after.head = nyquist;
    mirror = job.transform(field, forward);
  }
  const auto is_at = [&](Index place) { return equal(expr::index(axis), static_cast<double>(place)); };
  const expr::Expr is_nyquist = !real && grows ? is_at(0) | is_at(shorter) : is_at(nyquist);
  const expr::Expr mixed = (job[spectrum] + job[mirror]) * (grows ? 0.25 : 1);
  return job.transform(job.pointwise("Nyquist mode", where(is_nyquist, mixed, job[spectrum])), back);
}

/// The cosine series through the cells' centres, without the modes that either length lacks.
int resampled_by_cosines(Job& job, int field, int axis, Index length) {
  Transform forward = forward_transform(axis, job.arrays[field].shape[axis], false, Kind::dct2);
  Transform back = undoing(forward_transform(axis, length, false, Kind::dct2));
  forward.scale = 1 / static_cast<double>(forward.period());
  back.scale = 1;
  forward.after.to = back.before.from = std::min(forward.length, length);
  return job.transform(job.transform(field, forward), back);
}

Job resampling_job(const Field& field, const Resampling& resampling) {
  const Shape& shape = resampling.shape;
  check_shape(field.shape);
  check_enum(field.type, Type::complex128, "type");
  check_shape(shape, "resampled shape");
  const Boundary boundary = resampling.boundary.value_or(Boundary::wrap);
  check_enum(boundary, Boundary::reflect, "boundary");
  if (boundary == Boundary::zero) throw InvalidArgument("the boundary of a resampling is wrap or reflect");
  const AxisSet allowed = field.axes.empty() ? ~AxisSet{0} : checked_whole_axes(field.axes, field.shape);
  bool fits = shape.size() == field.shape.size();
  std::vector<int> axes;
  for (int axis = 0; fits && axis < std::ssize(shape); ++axis) {
    if (shape[axis] == field.shape[axis]) continue;
    fits = has(allowed, axis);
    axes.push_back(axis);
  }
  if (!fits) {
    throw InvalidArgument(fmt::format(
        "cannot resample {} to {}: it needs a length for each axis, and only the listed axes may change",
        shape_text(field.shape), shape_text(shape)));
  }
  // What shrinks comes first, so no array on the way is larger than both ends, and the larger end goes in
  // rows.
  std::ranges::sort(axes, {}, [&](int axis) {
    const bool grows = shape[axis] > field.shape[axis];
    return std::pair(grows, grows ? axis : -axis);
  });
  Job job;
  int array = job.input({field.shape, field.type, "input"});
  const auto along = boundary == Boundary::reflect ? resampled_by_cosines : resampled;
  for (const int axis : axes) array = along(job, array, axis, shape[axis]);
  job.output(array);
  return job;
}

Shape resampled_shape(const Field& field, const Shape& lengths) {
  if (lengths.size() == field.shape.size()) return lengths;
  if (lengths.size() != field.axes.size()) {
    throw InvalidArgument(
        fmt::format("cannot resample {} to {}: give a length for each axis, or for each of `axes`",
                    shape_text(field.shape), shape_text(lengths)));
  }
  Shape shape = field.shape;
  for (std::size_t i = 0; i < lengths.size(); ++i) shape[checked_axis(field.axes[i], shape)] = lengths[i];
  return shape;
}

Recipe resampling_recipe(const Resampling& resampling, const Subject& subject) {
  const Boundary boundary = resampling.boundary ? *resampling.boundary : subject.default_edges();
  Recipe recipe =
      recipe_of(resampling_job(subject.field, {resampled_shape(subject.field, resampling.shape), boundary}));
  recipe.choices = {edges_text(boundary)};
  recipe.keeps_extent = boundary == Boundary::reflect;
  return recipe;
}

/// With a length for every axis: those that change, or the last if none does.
std::vector<int> changed_axes(void* settings, Subject& subject) {
  const Field& field = subject.field;
  const Shape& from = field.shape;
  const Shape& to = static_cast<Resampling*>(settings)->shape;
  std::vector<int> axes;
  for (int axis = 0; from.size() == to.size() && axis < std::ssize(from); ++axis) {
    if (from[axis] != to[axis] || (axes.empty() && axis + 1 == std::ssize(from))) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

Description describe_resample() {
  return described(
      resampling_recipe,
      {.summary = "Interpolate to a finer or a coarser grid",
       .example = "--in map.mrc --dims 256^3",
       .parameters =
           {parameter("dims", &Resampling::shape, "D",
                      "the new shape, slowest axis first; or the new lengths along `axes`")
                .for_each_axis()
                .is_required(),
            parameter(
                "boundary", &Resampling::boundary, "NAME",
                "extends the input: wrap or reflect (default: reflect for TIFF and OME-Zarr, else wrap)")
                .among(boundary_names)},
       .output = Description::Output::same_quantity,
       .keeps_axis_order = true,
       .implied_axes = changed_axes});
}

}  // namespace bigfft::detail
