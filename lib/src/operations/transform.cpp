#include "operations/description.hpp"
#include "operations/shared/transform_job.hpp"

namespace bigfft::detail {
namespace {

/// `Request` is a Problem or a Sequence.
template <class Request>
Recipe transform_recipe(const Request& request) {
  Recipe recipe = recipe_of(transform_job(request));
  Call& call = recipe.call;
  const bool inverse = request.direction == Direction::inverse;
  call.inputs[0].strides = request.input_strides;
  call.outputs[0].strides = request.output_strides;
  (inverse ? call.inputs : call.outputs)[0].is_spectrum = true;
  call.in_place = request.in_place;
  call.on_device = request.on_device;
  for (const Transform& transform : call.job.transforms()) {
    if (transform.real) call.halved_axis = transform.axis;
  }
  call.inputs[0].may_overwrite = call.in_place && !is_complex(call.outputs[0].type);
  return recipe;
}

Recipe problem_recipe(const Problem& problem, const Subject& /*subject*/) {
  Recipe recipe = transform_recipe(problem);
  recipe.spectra = recipe.call.problem = problem;
  Argument& input = recipe.call.inputs[0];
  if (!problem.resize_from.empty()) input.shape = problem.resize_from;
  input.may_overwrite |= problem.overwrite_input && !is_complex(recipe.call.outputs[0].type);
  return recipe;
}

Recipe sequence_recipe(const Sequence& sequence, const Subject& /*subject*/) {
  Recipe recipe = transform_recipe(sequence);
  recipe.call.inputs[0].shape = sequence.input_shape;
  return recipe;
}

/// Its defaults are in the attributes of a stored spectrum, so opening the file turns it into a Problem.
Recipe file_transform_recipe(const FileTransform& /*transform*/, const Subject& /*subject*/) {
  throw InvalidArgument("the operation 'transform' is for files; for arrays, plan a Problem");
}

}  // namespace

Description describe_problem() { return described(problem_recipe, {.has_own_arrays = true}); }

Description describe_sequence() { return described(sequence_recipe, {.has_own_arrays = true}); }

Description describe_transform() {
  return described(
      file_transform_recipe,
      {.summary = "Fourier transform of an array in a file, however large, forward or inverse",
       .example = "--in volume.h5 --out spectrum.h5",
       .parameters = {
           flag("inverse", &FileTransform::inverse, "from a spectrum back to its field"),
           flag("real", &FileTransform::real,
                "with `inverse`: the input is a half spectrum from another program"),
           flag("full", &FileTransform::full, "give real input its full spectrum, not the half"),
           flag("shift", &FileTransform::shift, "the spectrum has zero frequency in the middle"),
           parameter("norm", &FileTransform::norm, "NAME",
                     "backward (default), ortho or forward, as in NumPy")
               .among({"backward", "ortho", "forward"}),
           parameter("kind", &FileTransform::kinds, "K",
                     "dft (default), dct1 to dct4 or dst1 to dst4, or one for each axis")
               .among(kind_names)
               .for_each_axis(),
           flag("resize", &FileTransform::resize, "crop or zero-pad the transformed axes to `dims`"),
           flag("verify", &FileTransform::verify, "check sampled outputs against direct sums")}});
}

}  // namespace bigfft::detail
