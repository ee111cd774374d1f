#include "formats/appearance.hpp"

#include <utility>

#include "geometry/view.hpp"

namespace bigfft::detail::formats {

std::string ramp_to(std::uint32_t colour) {
  std::string table;
  for (const int shift : {16, 8, 0}) {
    for (std::uint32_t i = 0; i < 256; ++i)
      table += static_cast<char>((i * (colour >> shift & 0xff) + 127) / 255);
  }
  return table;
}

std::uint32_t Channel::colour() const {
  if (table.empty()) return white;
  const auto top = [&](std::size_t part) {
    return std::uint32_t{static_cast<unsigned char>(table[256 * part + 255])};
  };
  const std::uint32_t brightest = top(0) << 16 | top(1) << 8 | top(2);
  // An inverted table ends in black, to which no ramp would show anything.
  return brightest != 0 ? brightest : white;
}

void Appearance::keep(const Box& part, std::optional<int> channel_axis) {
  if (channel_axis && part.end[*channel_axis] > std::ssize(channels)) {
    channels.clear();
  } else if (channel_axis) {
    channels = {channels.begin() + part.begin[*channel_axis], channels.begin() + part.end[*channel_axis]};
  }
  std::vector<std::string> all = std::exchange(labels, {});
  if (label_counts.size() != part.begin.size() || product(label_counts) != std::ssize(all)) return;
  Box planes = part;
  Index first = 0;
  const Shape strides = dense_strides(label_counts, 1);
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    if (label_counts[axis] == 1) planes = with_range(planes, axis, 0, 1);
    first += planes.begin[axis] * strides[axis];
  }
  label_counts = planes.shape();
  LoopNest(label_counts, strides, strides).for_each_outside(0, [&](Index offset, Index /*same*/) {
    labels.push_back(std::move(all.at(first + offset)));
  });
}

}  // namespace bigfft::detail::formats
