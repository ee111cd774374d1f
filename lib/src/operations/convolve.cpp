#include "geometry/view.hpp"
#include "operations/description.hpp"
#include "recipes/parts.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {
namespace {

Recipe convolution_recipe(const Convolution& convolution, const Subject& subject) {
  Recipe recipe = recipe_of(convolution_job(subject.field, convolution));
  Argument& kernel = recipe.call.inputs[1];
  kernel.type = kernel_type_of(subject.field, convolution);
  kernel.address = convolution.kernel.address;
  recipe.choices = {edges_text(convolution.boundary)};
  return recipe;
}

void take_kernel(Convolution& convolution, const Operand& kernel) {
  convolution.kernel = kernel.values;
  convolution.kernel_shape = kernel.shape;
  convolution.kernel_type = kernel.type;
}

}  // namespace

Description describe_convolve() {
  return described(convolution_recipe,
                   {.summary = "Convolve with a kernel, centred and cut to the input's shape",
                    .example = "--in volume.h5 --kernel kernel.npy",
                    .parameters = {kernel("kernel", take_kernel, "the kernel"),
                                   parameter("boundary", &Convolution::boundary, "NAME",
                                             "extends the input: zero (default), wrap or reflect")
                                       .among(boundary_names),
                                   flag("keep_kernel", &Convolution::keep_kernel,
                                        "transform the kernel only once, when the plan is made")
                                       .on_arrays_only()}});
}

}  // namespace bigfft::detail
