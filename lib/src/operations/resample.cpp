#include <fmt/format.h>

#include "operations/description.hpp"
#include "recipes/parts.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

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
std::vector<int> changed_axes(void* settings, Field& field) {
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
