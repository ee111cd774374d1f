#include "operations/psf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "operations/description.hpp"
#include "operations/shared/psf.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Scalar diffraction by an evenly lit, circular pupil.
class Focus {
 public:
  Focus(const Optics& optics, double wavelength)
      : wavelength_(wavelength), index_(optics.index), angle_(std::asin(optics.aperture / optics.index)) {}

  /// The finest periods that it passes, across the axis and along it.
  double finest_across() const { return wavelength_ / (2 * index_ * std::sin(angle_)); }
  double finest_along() const { return wavelength_ / (2 * index_ * std::pow(std::sin(angle_ / 2), 2)); }
  /// Of the cone that holds most of the light, at a distance from the focus.
  double radius_at(double depth) const {
    return depth * std::min(2.0, std::tan(angle_)) + 12 * finest_across();
  }

  /// For each of `planes` depths from 0 on, the intensity at `radii` distances from the axis.
  std::vector<std::vector<double>> profiles(Index planes, double depth_step, Index radii,
                                            double radius_step) const {
    // Simpson's rule over the angle, with eight points or more for each turn of the phase.
    const double reach = static_cast<double>(planes) * depth_step * std::sin(angle_) +
                         static_cast<double>(radii) * radius_step;
    const double wanted = 32 + 8 * angle_ * reach * index_ / wavelength_;
    if (wanted * static_cast<double>(planes + 20) * static_cast<double>(radii) > 2e10 ||
        wanted * static_cast<double>(planes) > 1e7) {
      throw InvalidArgument(
          fmt::format("the PSF would reach over {:.3g} wavelengths, which is past the limit; check the units "
                      "of `wavelength` and of the "
                      "voxels, or give smaller `dims`",
                      reach / wavelength_));
    }
    const Index intervals = 2 * static_cast<Index>(wanted / 2);
    const auto angle_at = [&](Index i) {
      return angle_ * static_cast<double>(i) / static_cast<double>(intervals);
    };
    const double wavenumber = 2 * std::numbers::pi * index_ / wavelength_;
    std::vector<std::vector<std::complex<double>>> pupils(planes);
    for (Index plane = 0; plane < planes; ++plane) {
      for (Index i = 0; i <= intervals; ++i) {
        const double weight = (i % intervals == 0 ? 1 : i % 2 == 1 ? 4 : 2) * std::sin(2 * angle_at(i));
        pupils[plane].push_back(weight * std::polar(1.0, wavenumber * static_cast<double>(plane) *
                                                             depth_step * std::cos(angle_at(i))));
      }
    }
    std::vector<std::vector<double>> intensities(planes);
    std::vector<double> rings(intervals + 1);
    for (Index radius = 0; radius < radii; ++radius) {
      for (Index i = 0; i <= intervals; ++i)
        rings[i] = ::j0(wavenumber * static_cast<double>(radius) * radius_step * std::sin(angle_at(i)));
      for (Index plane = 0; plane < planes; ++plane) {
        intensities[plane].push_back(std::norm(
            std::inner_product(rings.begin(), rings.end(), pupils[plane].begin(), std::complex<double>())));
      }
    }
    return intensities;
  }

 private:
  double wavelength_;
  double index_;
  double angle_;  ///< Between the axis and the outermost ray.
};

void check_optics(const Optics& optics) {
  if (!(optics.index >= 1 && optics.index <= 4))
    throw InvalidArgument(
        fmt::format("`index` {} is not that of a medium: air has 1, water 1.33 and oil 1.515", optics.index));
  if (!(optics.aperture >= 1e-4)) throw InvalidArgument("`na` must be 0.0001 or more");
  if (optics.aperture > optics.index) {
    throw InvalidArgument(
        fmt::format("`na` {} is above the medium's `index` {}, which no objective reaches; give the index of "
                    "its immersion medium",
                    optics.aperture, optics.index));
  }
  if (!(std::ranges::min(optics.wavelengths) > 0)) throw InvalidArgument("`wavelength` must be above 0");
}

/// Out to eight times its own height, where a widefield PSF's haze has grown smooth.
Shape shape_within_image(const Optics& optics) {
  const Focus widest(optics, std::ranges::max(optics.wavelengths));
  Shape shape = optics.shape;
  const auto cut = [&](int axis, double reach) {
    const Index most = (shape[axis] - 1) / 2;
    shape[axis] =
        2 * static_cast<Index>(std::min(std::ceil(reach / optics.steps[axis]), static_cast<double>(most))) +
        1;
    return static_cast<double>(shape[axis] - 1) / 2 * optics.steps[axis];
  };
  const double depth = optics.depth_axis ? cut(*optics.depth_axis, 8 * widest.finest_along()) : 0;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis != optics.depth_axis && axis != optics.channel_axis) cut(axis, widest.radius_at(depth));
  }
  return shape;
}

/// The places across the axis at which cells take the light, as squares of their distances from the centre.
struct Crossing {
  Index stride = 0;
  std::vector<std::vector<double>> cells{{0}};
};

/// A pixel too coarse for the finest period gathers light from all over its width.
Crossing crossing_of(const Psf& psf, int axis, double step, const Focus& focus) {
  constexpr double most_periods = 16;
  if (step > most_periods * focus.finest_across()) {
    throw InvalidArgument(
        fmt::format("the PSF is far smaller than a voxel of {:.4g} um, so it blurs nothing; check the units "
                    "of `wavelength` and of the voxels",
                    step));
  }
  const double samples = std::ceil(2 * step / focus.finest_across());
  Crossing crossing{psf.stride(axis), std::vector<std::vector<double>>(psf.shape[axis])};
  const Index centre = psf.centre()[axis];
  for (Index cell = 0; cell < psf.shape[axis]; ++cell) {
    for (int i = 0; i < samples; ++i)
      crossing.cells[cell].push_back(
          std::pow((static_cast<double>(std::abs(cell - centre)) + (i + 0.5) / samples - 0.5) * step, 2));
  }
  return crossing;
}

Psf widefield_psf(const Optics& optics, const Shape& shape, const Focus& focus) {
  Psf psf(shape);
  std::vector<Crossing> across;
  double farthest = 0;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis == optics.depth_axis || axis == optics.channel_axis) continue;
    across.push_back(crossing_of(psf, axis, optics.steps[axis], focus));
    farthest += across.back().cells.back().back();
  }
  across.resize(2);
  const int depth = optics.depth_axis.value_or(0);
  const Index planes = optics.depth_axis ? shape[depth] : 1;
  const double radius_step = focus.finest_across() / 32;
  const auto profiles =
      focus.profiles(planes / 2 + 1, optics.depth_axis ? optics.steps[depth] : 0,
                     static_cast<Index>(std::sqrt(farthest) / radius_step) + 3, radius_step);
  for (Index plane = 0; plane < planes; ++plane) {
    const std::vector<double>& profile = profiles[std::abs(plane - (planes - 1) / 2)];
    const auto light_in = [&](const std::vector<double>& rows, const std::vector<double>& columns) {
      double light = 0;
      for (const double row : rows) {
        for (const double column : columns) {
          const double at = std::sqrt(row + column) / radius_step;
          const auto inner = static_cast<Index>(at);
          light += std::lerp(profile[inner], profile[inner + 1], at - static_cast<double>(inner));
        }
      }
      return light;
    };
    const Index first = plane * psf.stride(depth);
    for (Index y = 0; y < std::ssize(across[0].cells); ++y) {
      for (Index x = 0; x < std::ssize(across[1].cells); ++x)
        psf.values[first + y * across[0].stride + x * across[1].stride] =
            light_in(across[0].cells[y], across[1].cells[x]);
    }
  }
  const double sum = std::reduce(psf.values.begin(), psf.values.end());
  for (double& value : psf.values) value /= sum;
  return psf;
}

Recipe psf_recipe(const Optics& optics, const Subject& /*subject*/) {
  if (optics.shape.empty()) throw InvalidArgument("a PSF is written to a file");
  check_optics(optics);
  Shape shape = optics.fits_image ? shape_within_image(optics) : optics.shape;
  if (product(shape) > Psf::max_values) {
    throw InvalidArgument(
        fmt::format("a PSF may have {} values, and this one would be {}; give smaller `dims`",
                    Psf::max_values, shape_text(shape)));
  }
  if (optics.channel_axis) shape[*optics.channel_axis] = 1;
  std::vector<Psf> psfs;
  psfs.reserve(optics.wavelengths.size());
  for (const double wavelength : optics.wavelengths)
    psfs.push_back(widefield_psf(optics, shape, Focus(optics, wavelength)));
  const Psf all = optics.channel_axis ? stacked(std::move(psfs), *optics.channel_axis) : std::move(psfs[0]);
  Job job;
  job.output(job.input({all.shape, Type::float32, "PSF", false, all.values_as(Type::float32)}));
  return recipe_of(std::move(job));
}

void read_wavelengths(Optics& optics, std::string_view text) {
  const std::optional<std::vector<double>> lengths = measures_in(parse_measures(text), "micrometer");
  if (!lengths) throw InvalidArgument("expected a length with its unit, such as 520nm");
  optics.wavelengths = *lengths;
}

}  // namespace

Description describe_psf() {
  return described(
      psf_recipe,
      {.summary = "Write a widefield microscope's PSF, from its optics",
       .example = "--na 1.2 --wavelength 520nm --index 1.33 --like cells.tif --out psf.tif",
       .parameters =
           {parameter("na", &Optics::aperture, "NA", "the objective's numerical aperture").is_required(),
            parameter<Optics>("wavelength", Parameter::Kind::text, "L",
                              "of the emitted light, such as 520nm, or one for each channel",
                              read_wavelengths)
                .is_required(),
            parameter("index", &Optics::index, "N",
                      "of the immersion medium: 1 for air, 1.33 for water, 1.515 for oil")
                .is_required()},
       .has_own_arrays = true});
}

}  // namespace bigfft::detail
