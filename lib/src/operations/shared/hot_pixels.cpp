#include "operations/shared/hot_pixels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bigfft::detail {
namespace {

Box cells_around(const Psf& psf, const Shape& index, Index reach) {
  Box box{index, index};
  for (Index& first : box.begin) first -= reach;
  for (Index& end : box.end) end += reach + 1;
  return intersect(box, box_of(psf.shape));
}

std::vector<double> neighbours_of(const Psf& psf, const Shape& index) {
  std::vector<double> neighbours;
  psf.for_each_in(cells_around(psf, index, 1), [&, own = psf.offset_of(index)](Index offset) {
    if (offset != own) neighbours.push_back(psf.values[offset]);
  });
  return neighbours;
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

int remove_hot_pixels(Psf& psf) {
  constexpr int most_hot_pixels = 32;
  // At these two places a lone cell is the peak of a kernel that is centred, or in FFT order.
  Shape top = psf.peak();
  if (top == psf.centre() || psf.offset_of(top) == 0) return 0;
  const double dark = median_of(psf.values);
  const auto is_lone = [&](const Shape& index) {
    return psf.values[psf.offset_of(index)] - dark > 3 * (std::ranges::max(neighbours_of(psf, index)) - dark);
  };
  std::vector<std::pair<Shape, double>> removed;
  for (; is_lone(top) && std::ssize(removed) < most_hot_pixels; top = psf.peak()) {
    const std::vector<double> neighbours = neighbours_of(psf, top);
    double& value = psf.values[psf.offset_of(top)];
    removed.emplace_back(top, value);
    value =
        std::accumulate(neighbours.begin(), neighbours.end(), 0.0) / static_cast<double>(neighbours.size());
  }
  if (removed.empty()) return 0;

  // They were hot only if a bead is left: broad, well above the noise, and not the skirt of one of them.
  std::vector<double> deviations = psf.values;
  for (double& value : deviations) value = std::abs(value - dark);
  const bool is_bright = psf.values[psf.offset_of(top)] - dark > 15 * median_of(std::move(deviations));
  const bool is_skirt = std::ranges::any_of(removed, [&](const auto& cell) {
    return intersect(cells_around(psf, cell.first, 1), cells_around(psf, top, 0)).size() > 0;
  });
  if (is_bright && !is_skirt && !is_lone(top)) return static_cast<int>(removed.size());
  for (; !removed.empty(); removed.pop_back())
    psf.values[psf.offset_of(removed.back().first)] = removed.back().second;
  return 0;
}

}  // namespace bigfft::detail
