#include "pictures/preview.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

constexpr Index longest_side = 512;
constexpr Index shortest_side = 32;
constexpr Index gap = 8;
/// Reading through a hole this long costs no more than a second read.
constexpr Index longest_hole = 4 * KiB;
constexpr std::uint8_t background = 255;  ///< The other entries of the palette are shades.

/// An axis of the picture. Each of its cells shows the largest of the values sampled in it.
struct Side {
  int axis = 0;
  Index length = 1;  ///< Of a half spectrum, with its mirror image.
  Index pixels = 1;

  Index cells() const { return std::min(length, pixels); }
  Index cell_at(Index pixel) const { return pixel * cells() / pixels; }
  /// The middle sample is the middle of the axis, where a spectrum has zero frequency.
  Index position(Index sample, Index samples) const {
    return length / 2 + (sample - samples / 2) * length / samples;
  }
};

struct Panel {
  Side down{};
  Side across{};
  std::vector<double> values{};  ///< For each cell, row by row.
};

/// The result as it is shown: whole, and with a DFT's zero frequency in the middle.
class Scene {
 public:
  Scene(const Job& job, const std::optional<formats::SpectrumAttributes>& spectrum, Source& output,
        std::span<std::byte> buffer)
      : transforms_(job.transforms()),
        is_spectrum_(spectrum.has_value()),
        is_shifted_(spectrum && spectrum->shifted),
        output_(output),
        buffer_(buffer),
        type_(job.output_array().type),
        stored_(job.output_array().shape),
        shape_(stored_) {
    for (const Transform& step : transforms_) {
      if (!is_spectrum_ || !step.real) continue;
      halved_ = step.axis;
      shape_[step.axis] = step.length;
    }
  }

  const Shape& shape() const { return shape_; }

  /// The slice through the middle of every other axis.
  Panel slice(const Side& down, const Side& across) const {
    Panel panel{down, across, std::vector(down.cells() * across.cells(), -HUGE_VAL)};
    // A spectrum's peaks are narrow, so it gets more samples where they do not each cost a read.
    const bool in_rows =
        std::all_of(shape_.begin() + across.axis + 1, shape_.end(), [](Index n) { return n == 1; });
    const Index density = is_spectrum_ && in_rows ? 4 : 1;
    const Index rows = std::min(down.length, density * down.cells());
    const Index columns = std::min(across.length, density * across.cells());
    Shape position = shape_;
    for (Index& index : position) index /= 2;
    for (const Transform& step : transforms_) {
      if (is_spectrum_ && !step.is_dft()) position[step.axis] = 0;
    }
    std::vector<Wanted> wanted(columns);
    for (Index row = 0; row < rows; ++row) {
      position[down.axis] = down.position(row, rows);
      double* cells = &panel.values[row * down.cells() / rows * across.cells()];
      for (Index column = 0; column < columns; ++column) {
        position[across.axis] = across.position(column, columns);
        wanted[column] = {stored_index(position), cells + column * across.cells() / columns};
      }
      read(wanted);
    }
    return panel;
  }

 private:
  struct Wanted {
    Shape index;
    double* cell;
  };

  Shape stored_index(Shape position) const {
    if (!is_spectrum_) return position;
    const bool mirrored = halved_ >= 0 && position[halved_] < shape_[halved_] / 2;
    for (const Transform& step : transforms_) {
      if (!step.is_dft()) continue;
      const Index n = shape_[step.axis];
      const Index frequency = (position[step.axis] - n / 2) * (mirrored ? -1 : 1);
      const Index zero = is_shifted_ && step.axis != halved_ ? n / 2 : 0;
      position[step.axis] = (zero + frequency + n) % n;
    }
    return position;
  }

  /// Values that are near each other in one row of the array are read together.
  void read(std::vector<Wanted>& wanted) const {
    std::ranges::stable_sort(wanted, {}, &Wanted::index);
    const Index element = size_of(type_);
    for (auto first = wanted.begin(); first != wanted.end();) {
      auto last = first;
      for (auto next = first + 1; next != wanted.end(); last = next++) {
        const bool joins = std::equal(first->index.begin(), first->index.end() - 1, next->index.begin()) &&
                           (next->index.back() - last->index.back()) * element <= longest_hole &&
                           (next->index.back() - first->index.back() + 1) * element <= std::ssize(buffer_);
        if (!joins) break;
      }
      Box run{first->index, last->index};
      for (Index& end : run.end) ++end;
      const Pieces pieces = output_.read(dense_view(buffer_.data(), type_, run));
      for (; first <= last; ++first) *first->cell = std::max(*first->cell, shown(pieces, first->index));
    }
  }

  double shown(const Pieces& pieces, const Shape& index) const {
    const View& piece = *std::ranges::find_if(pieces, [&](const View& candidate) {
      return candidate.box.begin.back() <= index.back() && index.back() < candidate.box.end.back();
    });
    const double value = with_precision(type_, [&]<class Real>(Real) {
      const auto* parts = reinterpret_cast<const Real*>(piece.at(index));
      return is_complex(type_) ? std::hypot(double{parts[0]}, double{parts[1]}) : double{parts[0]};
    });
    return is_spectrum_ ? std::log(value) : value;
  }

  std::vector<Transform> transforms_;
  bool is_spectrum_;
  bool is_shifted_;
  Source& output_;
  std::span<std::byte> buffer_;
  Type type_;
  Shape stored_;
  Shape shape_;
  int halved_ = -1;
};

/// The cells' size along each side, relative to the smallest. Empty if they are cubes, or if that is not
/// known.
std::vector<double> aspect_of(const std::vector<Side>& sides, std::span<const formats::Axis> axes) {
  if (axes.empty()) return {};
  const std::string& unit = axes[sides.back().axis].unit;
  std::vector<double> steps;
  for (const Side& side : sides) {
    const formats::Axis& axis = axes[side.axis];
    const bool is_alike =
        axis.unit == unit || (axis.unit.starts_with("degree") && unit.starts_with("degree"));
    const std::optional<formats::Axis> alike = is_alike ? axis : axis.in_unit(unit);
    steps.push_back(alike ? std::abs(alike->step.value_or(0)) : 0);
  }
  const auto [least, most] = std::ranges::minmax(steps);
  if (!std::isnormal(most / least) || most / least < 1.01 || most / least > 1e6) return {};
  for (double& step : steps) step /= least;
  return steps;
}

/// The transformed axes that have a length. A lone one is shown beside its batches, if it has any.
std::vector<Side> sides_of(AxisSet transformed, const Shape& shape, std::span<const formats::Axis> axes) {
  std::vector<Side> sides;
  for (const int axis : listed(transformed)) {
    if (shape[axis] > 1) sides.push_back({axis, shape[axis]});
  }
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0 && sides.size() < 2; --axis) {
    if (shape[axis] > 1 && !has(transformed, axis)) sides.push_back({axis, shape[axis]});
  }
  if (sides.empty()) sides.emplace_back();
  std::ranges::sort(sides, {}, &Side::axis);
  const std::vector<double> aspect = aspect_of(sides, axes);
  for (std::size_t i = 0; i < sides.size(); ++i)
    sides[i].pixels =
        aspect.empty() ? sides[i].length : std::llround(static_cast<double>(sides[i].length) * aspect[i]);
  const Index longest = std::ranges::max(sides, {}, &Side::pixels).pixels;
  for (Side& side : sides) {
    const Index pixels =
        longest <= longest_side ? longest_side / longest * side.pixels : side.pixels * longest_side / longest;
    side.pixels = std::max(pixels, shortest_side);
  }
  return sides;
}

/// Maps values to [0, 1]. Outliers are clipped, but not the peaks of a spectrum.
class Contrast {
 public:
  Contrast(const std::vector<Panel>& panels, bool keep_peaks) {
    std::vector<double> sample;
    for (const Panel& panel : panels) {
      const std::size_t step = panel.values.size() / 8192 | 1;
      for (std::size_t i = 0; i < panel.values.size(); ++i) {
        const double value = panel.values[i];
        if (!std::isfinite(value)) continue;
        low_ = std::min(low_, value);
        high_ = std::max(high_, value);
        if (i % step == 0) sample.push_back(value);
      }
    }
    if (sample.empty()) return;
    std::ranges::sort(sample);
    const std::size_t outliers = sample.size() / (keep_peaks ? 50 : 500);
    const double high = keep_peaks ? high_ : sample[sample.size() - 1 - outliers];
    if (sample[outliers] < high) std::tie(low_, high_) = std::pair(sample[outliers], high);
  }

  double operator()(double value) const {
    if (!std::isfinite(value)) return value > 0 ? 1 : 0;
    // Halved first, because the range of doubles may not fit in a double.
    const double range = high_ / 2 - low_ / 2;
    return range > 0 ? std::clamp((value / 2 - low_ / 2) / range, 0.0, 1.0) : 0.5;
  }

 private:
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

struct Picture {
  Index width = 0;
  Index height = 0;
  std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(width * height, background);
};

std::uint8_t shade(double level) { return static_cast<std::uint8_t>(std::lround(level * (background - 1))); }

Picture draw_slices(const std::vector<Panel>& panels, const Contrast& contrast) {
  Index width = -gap;
  Index height = 0;
  for (const Panel& panel : panels) {
    width += panel.across.pixels + gap;
    height = std::max(height, panel.down.pixels);
  }
  Picture picture{width, height};
  Index left = 0;
  for (const auto& [down, across, values] : panels) {
    const Index top = (height - down.pixels) / 2;
    for (Index y = 0; y < down.pixels; ++y) {
      for (Index x = 0; x < across.pixels; ++x) {
        const double value = values[down.cell_at(y) * across.cells() + across.cell_at(x)];
        picture.pixels[(top + y) * width + left + x] = shade(contrast(value));
      }
    }
    left += across.pixels + gap;
  }
  return picture;
}

/// A single line of values, as bars.
Picture draw_line(const Panel& line, const Contrast& contrast) {
  Picture picture{line.across.pixels, longest_side / 2};
  for (Index x = 0; x < picture.width; ++x) {
    const double level = contrast(line.values[line.across.cell_at(x)]);
    const Index bar = 1 + std::lround(level * static_cast<double>(picture.height - 1));
    for (Index y = picture.height - bar; y < picture.height; ++y) {
      picture.pixels[y * picture.width + x] = shade(0.75 * level);
    }
  }
  return picture;
}

/// From night blue through purple and orange to cream, getting steadily lighter.
std::vector<std::uint8_t> palette() {
  constexpr std::array<std::array<double, 3>, 6> stops{
      {{4, 6, 28}, {52, 24, 104}, {138, 38, 122}, {214, 76, 78}, {250, 158, 44}, {255, 246, 190}}};
  std::vector<std::uint8_t> colours;
  for (int entry = 0; entry < background; ++entry) {
    const double position = entry * static_cast<double>(stops.size() - 1) / background;
    const auto stop = static_cast<std::size_t>(position);
    for (int channel = 0; channel < 3; ++channel) {
      const double value = std::lerp(stops[stop][channel], stops[stop + 1][channel], position - stop);
      colours.push_back(static_cast<std::uint8_t>(std::lround(value)));
    }
  }
  colours.insert(colours.end(), {255, 255, 255});
  return colours;
}

std::string encode(const Picture& picture) {
  const std::vector<std::uint8_t> colours = palette();
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = picture.width;
  image.height = picture.height;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = colours.size() / 3;
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(bytes, '\0');
  if (png_image_write_to_memory(&image, png.data(), &bytes, 0, picture.pixels.data(), 0, colours.data()) ==
      0) {
    throw Error(std::string("cannot make the preview: ") + image.message);
  }
  png.resize(bytes);
  return png;
}

}  // namespace

std::string render_preview(const Job& job, const std::optional<formats::SpectrumAttributes>& spectrum,
                           Source& output, std::span<std::byte> buffer, std::span<const formats::Axis> axes) {
  const Scene scene(job, spectrum, output, buffer);
  const std::vector<Side> sides =
      sides_of(job.transformed_axes(), scene.shape(), spectrum ? axes.first(0) : axes);
  std::vector<Panel> panels;
  if (sides.size() == 1) panels.push_back(scene.slice({sides[0].axis}, sides[0]));
  // Of three axes, the slice across the first comes first.
  for (auto down = sides.size(); down-- > 0;) {
    for (auto across = sides.size(); --across > down;)
      panels.push_back(scene.slice(sides[down], sides[across]));
  }
  const Contrast contrast(panels, spectrum.has_value());
  return encode(sides.size() == 1 ? draw_line(panels[0], contrast) : draw_slices(panels, contrast));
}

}  // namespace bigfft::detail
