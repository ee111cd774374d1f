#include "operations/description.hpp"
#include "recipes/parts.hpp"

namespace bigfft::detail {
namespace {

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
