#include "operations/shared/pedestal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace bigfft::detail {
namespace {

/// A part of a PSF, over which its noise averages out.
struct Patch {
  Box box;
  double mean = 0;
};

/// Gaussians, boxes and triangles fall ever faster from their peak, and anything on a pedestal levels off.
bool levels_off(const std::vector<double>& line) {
  for (std::size_t i = 1; i + 1 < line.size() && line.size() >= 5; ++i) {
    if (line[i] < 0) return true;
    if (line[i - 1] > 0 && line[i + 1] > 0 &&
        line[i] < (1 - 1e-5) * std::sqrt(line[i - 1]) * std::sqrt(line[i + 1]))
      return true;
  }
  return false;
}

/// `box` in up to ten even parts along each axis, from the darkest to the brightest.
std::vector<Patch> patches_of(const Psf& psf, const Box& box) {
  std::vector<Patch> patches{{box}};
  for (int axis = 0; axis < std::ssize(psf.shape); ++axis) {
    const auto parts = static_cast<int>(ceil_div(box.extent(axis), ceil_div(box.extent(axis), 10)));
    std::vector<Patch> cut;
    for (const Patch& patch : patches) {
      for (int part = 0; part < parts; ++part) cut.push_back({slab_of(patch.box, axis, part, parts)});
    }
    patches = std::move(cut);
  }
  for (Patch& patch : patches) {
    psf.for_each_in(patch.box, [&](Index offset) { patch.mean += psf.values[offset]; });
    patch.mean /= static_cast<double>(patch.box.size());
  }
  std::ranges::stable_sort(patches, {}, &Patch::mean);
  return patches;
}

/// Noise differs both from a cell's neighbour and from its mirror image about the peak. Diffraction rings
/// differ only from the first, and a slope hardly from the first.
double noise_in(const Psf& psf, std::span<const Patch> patches, const Box& lit, const Shape& peak) {
  int axis = static_cast<int>(peak.size()) - 1;
  for (int other = axis; other-- > 0;) axis = lit.extent(other) > lit.extent(axis) ? other : axis;
  const Index stride = psf.stride(axis);
  const Index n = lit.extent(axis);
  const double unit = std::abs(psf.values[psf.offset_of(peak)]) + std::abs(patches[0].mean);
  double to_neighbours = 0;
  double to_mirrors = 0;
  double cells = 0;
  for (const Patch& patch : patches) {
    psf.for_each_in(patch.box, [&](Index offset) {
      const Index index = offset / stride % psf.shape[axis] - lit.begin[axis];
      const auto squared_step = [&](Index other) {
        const double step = (psf.values[offset] - psf.values[offset + (other - index) * stride]) / unit;
        return step * step;
      };
      to_neighbours += squared_step(index > 0 ? index - 1 : 1);
      to_mirrors += squared_step(((2 * (peak[axis] - lit.begin[axis]) - index) % n + n) % n);
      ++cells;
    });
  }
  return unit * std::sqrt(std::min(to_neighbours, to_mirrors) / (2 * cells));
}

/// The mean of the patches that only `scatter` sets apart from the darkest. The least of them would be too
/// low, and any fixed share of them would count a widefield PSF's faint light.
double darkest_level(std::span<const Patch> patches, double level, double scatter) {
  for (int round = 0; round < 50; ++round) {
    double sum = patches[0].mean;
    std::size_t count = 1;
    for (; count < patches.size() && patches[count].mean <= level + 2.5 * scatter; ++count)
      sum += patches[count].mean;
    level = sum / static_cast<double>(count);
  }
  return level;
}

}  // namespace

std::optional<Pedestal> find_pedestal(const Psf& psf) {
  const Shape peak = psf.peak();
  // A border of zeros is padding, and no part of the measurement.
  const Box lit = psf.lit_box();
  bool may_have_one = false;
  std::size_t corners = 1;
  for (int axis = 0; axis < std::ssize(peak); ++axis) {
    may_have_one |= lit.extent(axis) >= 5 && levels_off(psf.line(peak, axis));
    corners *= lit.extent(axis) > 1 ? 2 : 1;
  }
  if (!may_have_one) return std::nullopt;

  const std::vector<Patch> patches = patches_of(psf, lit);
  // The corners of any symmetric PSF are equal, so the dark part must be more than those.
  const std::size_t dark = std::min(patches.size() - 1, std::max(patches.size() / 4, corners));
  const double noise = noise_in(psf, std::span(patches).first(dark + 1), lit, peak);
  const auto cells = static_cast<double>(lit.size());
  const double scatter = noise / std::sqrt(cells / static_cast<double>(patches.size()));
  const double level = darkest_level(patches, patches[dark].mean, scatter);

  // Noise alone puts these two patches 1.2 scatters apart, give or take more where there are few.
  const double slope = patches[dark].mean - patches[dark / 8].mean -
                       scatter * (1.3 + 5 / std::sqrt(static_cast<double>(dark)));
  const double height = psf.values[psf.offset_of(peak)] - level;
  const bool is_flat = slope <= 0.3 * std::abs(level) && slope <= 0.05 * height;
  const bool matters =
      (std::abs(level) + noise) * cells > 1e-6 * std::abs(std::reduce(psf.values.begin(), psf.values.end()));
  if (!is_flat || !matters || height <= 8 * noise) return std::nullopt;
  return Pedestal{level, noise};
}

void take_off(const Pedestal& pedestal, Psf& psf) {
  const double threshold = 4 * pedestal.noise;
  const Box lit = psf.lit_box();
  std::vector<bool> kept(psf.values.size());
  psf.for_each_in(lit, [&](Index offset) {
    psf.values[offset] -= pedestal.level;
    kept[offset] = psf.values[offset] > threshold;
  });
  // Light that is too faint for one cell shows in the mean of many, and holds most of a widefield PSF's sum.
  for (const Index side : {2, 4, 8, 16}) {
    const Tiling cubes(lit, Shape(psf.shape.size(), side));
    for (Index cube = 0; cube < cubes.count(); ++cube) {
      const Box box = cubes[cube];
      double sum = 0;
      double cells = 0;
      psf.for_each_in(box, [&](Index offset) {
        sum += kept[offset] ? 0 : psf.values[offset];
        cells += kept[offset] ? 0 : 1;
      });
      if (sum <= threshold * std::sqrt(cells)) continue;
      psf.for_each_in(box, [&](Index offset) {
        if (!kept[offset]) psf.values[offset] = sum / cells;
        kept[offset] = true;
      });
    }
  }
  for (std::size_t offset = 0; offset < kept.size(); ++offset) psf.values[offset] *= kept[offset] ? 1 : 0;
}

}  // namespace bigfft::detail
