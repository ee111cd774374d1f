#include "operations/description.hpp"
#include "recipes/parts.hpp"

namespace bigfft::detail {
namespace {

Recipe filter_recipe(const Filter& given, const Subject& subject) {
  Filter filter = given;
  const Boundary boundary = given.boundary ? *given.boundary : subject.default_edges();
  filter.boundary = boundary;
  Recipe recipe = recipe_of(filter_job(subject.field, filter));
  recipe.choices = {edges_text(boundary)};
  return recipe;
}

/// A sigma for every axis, or for all that are longer than 1, says which are smoothed: those with one above
/// 0.
std::vector<int> smoothed_axes(void* settings, Field& field) {
  std::vector<double>& sigmas = static_cast<Filter*>(settings)->gaussian;
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(field.shape); ++axis) {
    if (field.shape[axis] > 1 || sigmas.size() == field.shape.size()) axes.push_back(axis);
  }
  if (sigmas.size() < 2 || axes.size() != sigmas.size()) return {};
  if (axes == field.axes && axes.size() <= 3) return axes;
  const bool has_step_for_each = field.spacing.size() == axes.size();
  for (std::ptrdiff_t i = std::ssize(axes) - 1; i >= 0 && axes.size() > 1; --i) {
    if (sigmas[i] != 0 && field.shape[axes[i]] > 1) continue;
    if (has_step_for_each) field.spacing.erase(field.spacing.begin() + i);
    sigmas.erase(sigmas.begin() + i);
    axes.erase(axes.begin() + i);
  }
  return axes;
}

}  // namespace

Description describe_filter() {
  return described(
      filter_recipe,
      {.summary = "Apply a Gaussian, low-pass, high-pass or band filter",
       .example = "--in cells.tif --gaussian 2",
       .parameters =
           {parameter("gaussian", &Filter::gaussian, "SIGMA",
                      "smooth with a Gaussian of this width, in cells or the units of `spacing`; or one for "
                      "each axis, as in 4,1,1")
                .for_each_axis()
                .measuring(Setter::Unit::length),
            parameter("lowpass", &Filter::lowpass, "F",
                      "keep frequencies up to F, in cycles per cell or per unit of `spacing`")
                .measuring(Setter::Unit::frequency),
            parameter("highpass", &Filter::highpass, "F", "keep frequencies above F; with `lowpass`, a band")
                .measuring(Setter::Unit::frequency),
            parameter("order", &Filter::order, "N",
                      "give `lowpass` and `highpass` soft Butterworth edges of this order")
                .within(1, 1000),
            parameter(
                "boundary", &Filter::boundary, "NAME",
                "extends the input: wrap or reflect (default: reflect for TIFF and OME-Zarr, else wrap)")
                .among(boundary_names)},
       .spacing = Description::Spacing::cells,
       .output = Description::Output::same_quantity,
       .implied_axes = smoothed_axes});
}

}  // namespace bigfft::detail
