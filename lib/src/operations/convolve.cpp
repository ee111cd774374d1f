#include <fmt/format.h>

#include "geometry/view.hpp"
#include "operations/description.hpp"
#include "operations/shared/basics.hpp"
#include "operations/shared/convolution_steps.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

Type kernel_type_of(const Field& field, const Convolution& convolution) {
  const Type type = convolution.kernel_type.value_or(convolution.kernel.type.value_or(field.type));
  check_enum(type, Type::complex128, "type");
  if (convolution.kernel.type.value_or(type) != type) {
    throw InvalidArgument(fmt::format("the kernel points to {}, but its kernel_type is {}",
                                      name_of(*convolution.kernel.type), name_of(type)));
  }
  if (is_double(type) != is_double(field.type)) {
    throw InvalidArgument(fmt::format("the kernel is {} and the field {}; they need the same precision",
                                      name_of(type), name_of(field.type)));
  }
  return type;
}

/// If either array is complex, the job reads both as complex.
Job convolution_job(const Field& field, const Convolution& convolution) {
  const Type kernel_type = kernel_type_of(field, convolution);
  Field working = field;
  if (!is_complex(field.type)) working.type = kernel_type;
  const ConvolutionSteps steps(working, convolution.kernel_shape, convolution.boundary, "kernel");
  Job job;
  const int data = job.input({field.shape, working.type, "input"});
  const int kernel = job.input({steps.taps(), working.type, "kernel", convolution.keep_kernel});
  job.output(steps.apply(job, data, steps.transform_kernel(job, kernel)));
  return job;
}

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
