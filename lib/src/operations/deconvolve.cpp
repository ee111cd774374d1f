#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "operations/description.hpp"
#include "recipes/deconvolution.hpp"

namespace bigfft::detail {
namespace {

Psf values_of(const void* address, Type type, const Shape& shape) {
  Psf psf(shape);
  with_precision(type, [&]<class Real>(Real value) {
    for (std::size_t i = 0; i < psf.values.size(); ++i) {
      std::memcpy(&value, static_cast<const std::byte*>(address) + i * sizeof value, sizeof value);
      if (!std::isfinite(value)) throw InvalidArgument("the PSF has a NaN or infinite value");
      psf.values[i] = value;
    }
  });
  return psf;
}

Recipe deconvolution_recipe(const Deconvolution& deconvolution, const Subject& subject) {
  const Field& field = subject.field;
  const Shape taps = checked_psf_shape(field, deconvolution);
  const Type type = deconvolution.psf.type.value_or(field.type);
  if (is_complex(type)) throw InvalidArgument("the PSF is complex; it must be real");
  if (deconvolution.psf.address == nullptr) {
    // An estimate needs no values, and a plan refuses this pointer.
    Recipe recipe = recipe_of(deconvolution_job(field, deconvolution, taps));
    recipe.call.inputs[1].address = nullptr;
    return recipe;
  }
  Psf psf = values_of(deconvolution.psf.address, type, taps);
  std::vector<std::string> changes;
  if (!deconvolution.psf_as_is) changes = prepare_psf(psf, subject.kernel_steps);
  if (std::ranges::min(psf.values) < 0) changes.emplace_back("set to 0 where negative");
  Recipe recipe = recipe_of(deconvolution_job(field, deconvolution, std::move(psf)));
  if (!changes.empty()) recipe.choices.push_back(fmt::format("PSF {}", fmt::join(changes, ", ")));
  recipe.choices.push_back(edges_text(deconvolution.boundary));
  return recipe;
}

void take_psf(Deconvolution& deconvolution, const Operand& psf) {
  deconvolution.psf = psf.values;
  if (psf.type) deconvolution.psf.type = psf.type;
  deconvolution.psf_shape = psf.shape;
}

}  // namespace

Description describe_deconvolve() {
  return described(deconvolution_recipe,
                   {.summary = "Undo a known blur, by Richardson-Lucy",
                    .example = "--in cells.tif --psf bead.tif --iterations 20",
                    .parameters = {kernel("psf", take_psf, "the point spread function, as it was measured")
                                       .read_whole(Psf::max_values),
                                   parameter("iterations", &Deconvolution::iterations, "N",
                                             "more are sharper, and noisier; 10 to 50 is usual")
                                       .within(1, Deconvolution::max_iterations)
                                       .is_required(),
                                   parameter("boundary", &Deconvolution::boundary, "NAME",
                                             "extends the input: reflect (default), zero or wrap")
                                       .among(boundary_names),
                                   flag("psf_as_is", &Deconvolution::psf_as_is,
                                        "do not take the PSF's pedestal off, centre it or resample it")},
                    .output = Description::Output::same_quantity});
}

}  // namespace bigfft::detail
