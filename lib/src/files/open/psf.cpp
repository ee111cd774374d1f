#include "operations/psf.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/open/held_array.hpp"
#include "files/open/kernel.hpp"
#include "files/open/opening.hpp"
#include "files/open/opening_line.hpp"
#include "files/open/options.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The PSF's axes of space, and the lengths along them.
struct Voxels {
  std::vector<formats::Axis> axes{};
  Shape shape{};
};

Voxels voxels_like(const MainInput& image) {
  Voxels voxels;
  for (const int axis : image.choice().axes) {
    voxels.axes.push_back({.name = image.metadata().axes[axis].name});
    voxels.shape.push_back(image.choice().shape[axis]);
  }
  return voxels;
}

Voxels voxels_in(const Shape& dims) {
  refuse_if(dims.empty(), "a PSF needs its voxels: name an image with `like`, or give `dims` and `spacing`");
  refuse_if(dims.size() > 3, "`dims` has the lengths along z, y and x, or along y and x");
  Voxels voxels{.shape = dims};
  for (const char letter : std::string_view("zyx").substr(3 - dims.size()))
    voxels.axes.push_back({.name = {letter}});
  return voxels;
}

Spacing spacing_for(const FileJob& job, const MainInput* image, std::size_t axes) {
  Spacing spacing{job.spacing, job.spacing_unit};
  if (spacing.steps.empty() && image != nullptr)
    spacing =
        default_spacing(image->metadata_or("`spacing`"), image->choice().axes, image->label()).undirected();
  if (!measures_in({spacing.steps, spacing.unit}, "micrometer") || spacing.steps.empty()) {
    throw InvalidArgument(fmt::format("{}give `spacing` with its unit, as in 0.2um,0.1um,0.1um",
                                      image != nullptr && job.spacing.empty()
                                          ? image->label() + " has no spacing in a unit of length; "
                                          : "the voxels' size is needed beside the wavelength; "));
  }
  if (spacing.steps.size() == 1) spacing.steps.assign(axes, double{spacing.steps[0]});
  if (spacing.steps.size() != axes)
    throw InvalidArgument(fmt::format("`spacing` has {} steps; give one, or one for each of {} axes",
                                      spacing.steps.size(), axes));
  refuse_if(!std::ranges::all_of(spacing.steps, [](double step) { return std::isnormal(step) && step > 0; }),
            "each step in `spacing` must be a finite number above 0");
  return spacing;
}

/// Where the channels go among the axes of space: as in the image, or else first.
int place_of_channels(const MainInput* image, Index wavelengths) {
  if (image == nullptr) return 0;
  const std::optional<int> axis = channel_axis_of(*image);
  if (const Index channels = axis ? image->choice().shape[*axis] : 1; channels != wavelengths) {
    throw InvalidArgument(
        fmt::format("there are {} wavelengths, but {} has {} channel{}; give one, or one for each",
                    wavelengths, image->label(), channels, channels == 1 ? "" : "s"));
  }
  return static_cast<int>(
      std::ranges::count_if(image->choice().axes, [&](int other) { return other < axis; }));
}

std::optional<int> depth_axis_among(const std::vector<formats::Axis>& axes, std::optional<int> channels) {
  const auto z =
      std::ranges::find(axes, "z", [](const formats::Axis& axis) { return lower_case(axis.name); });
  if (z != axes.end()) return static_cast<int>(z - axes.begin());
  if (axes.size() < (channels ? 4 : 3)) return {};
  return channels == 0 ? 1 : 0;
}

}  // namespace

OpenedJob open_psf(Opening opening) {
  const FileJob& job = opening.job;
  Optics& optics = *std::any_cast<Optics>(&opening.settings);
  refuse_if(optics.wavelengths.empty(), "`wavelength` is required");
  if (!job.dims.empty()) check_shape(job.dims, "shape in `dims`");
  FileJob reading = job;
  reading.dims.clear();
  std::optional<MainInput> like;
  std::vector<std::unique_ptr<InputArray>> origins;
  if (!job.input.empty()) {
    like.emplace(reading, opening.inputs[0], AxisOptions(), opening.warnings);
    if (like->takes_default_axes())
      refuse_doubtful_axis(like->metadata(), like->stored_shape(), like->label());
    like->choose(like->options());
    std::vector<std::string> about_values;
    origins.push_back(like->array()->input(
        {.shape = like->stored_shape(), .type = like->type(), .only_planning = true}, about_values));
    opening.outputs.resize(1);
    opening.default_output(*like, "psf");
  }
  const MainInput* image = like ? &*like : nullptr;
  Voxels voxels = image != nullptr ? voxels_like(*image) : voxels_in(job.dims);
  refuse_if(opening.outputs.empty(), "the PSF has no file; name one with `out`");
  refuse_if(!job.dims.empty() && job.dims.size() != voxels.shape.size(),
            "`dims` needs a length for each of the image's axes of space");
  const Spacing spacing = spacing_for(job, image, voxels.axes.size());
  for (std::size_t i = 0; i < voxels.axes.size(); ++i) {
    voxels.axes[i].step = spacing.steps[i];
    voxels.axes[i].unit = spacing.unit;
  }
  optics.fits_image = job.dims.empty();
  optics.shape = optics.fits_image ? voxels.shape : job.dims;
  optics.steps = measures_in({spacing.steps, spacing.unit}, "micrometer").value();
  if (const Index count = std::ssize(optics.wavelengths); count > 1) {
    const int place = optics.channel_axis.emplace(place_of_channels(image, count));
    voxels.axes.insert(voxels.axes.begin() + place, {.name = "c"});
    optics.shape.insert(optics.shape.begin() + place, count);
    optics.steps.insert(optics.steps.begin() + place, 0);
  }
  optics.depth_axis = depth_axis_among(voxels.axes, optics.channel_axis);

  opening.opened.call = opening.description.build(&optics, {}).call;
  const Array& psf = opening.opened.job().input_array();
  opening.opened.inputs.push_back(held_array(psf, std::move(origins), 2 * product(psf.shape)));
  opening.opened.input_names.push_back(image != nullptr ? job.input.string() : "the PSF");
  opening.add_output({.axes = voxels.axes, .is_picture = true});
  AxisChoice grid{psf.shape};
  for (int axis = 0; axis < std::ssize(psf.shape); ++axis) {
    if (axis == optics.channel_axis) continue;
    grid.axes.push_back(axis);
    grid.lengths.push_back(psf.shape[axis]);
  }
  const std::string line =
      fmt::format("a widefield PSF ({} float32), {}, {}", shape_text(psf.shape),
                  axes_and_batches_text({.axes = voxels.axes}, psf.shape, grid.axes), spacing_text(spacing));
  return std::move(opening).finish(grid, Type::float32, line);
}

}  // namespace bigfft::detail
