#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <bigfft/types.hpp>

// How a viewer shows an image. It changes no value, and an output keeps what its format can hold.
namespace bigfft::detail::formats {

/// 256 reds from the lowest value to the highest, then the greens, then the blues.
constexpr std::size_t colour_table_bytes = 768;
constexpr std::uint32_t white = 0xffffff;

/// The table that runs from black to a colour, which is 0xRRGGBB.
std::string ramp_to(std::uint32_t colour);

struct Channel {
  std::string name{};
  std::string table{};  ///< Empty if it has none.
  bool is_shown = true;

  /// Of its highest value.
  std::uint32_t colour() const;
};

struct Appearance {
  /// One channel at a time in grey or in its colour, or all at once.
  enum class Mode { grey, colour, composite };

  Mode mode = Mode::grey;
  std::vector<Channel> channels{};    ///< An array with no axis of channels is one.
  std::vector<std::string> labels{};  ///< Of the planes, in C order.
  Shape label_counts{};               ///< The array's shape as it was read, with 1 along a plane's axes.
  bool levels_round_up = false;       ///< A pyramid's levels keep the cells that are left over at their ends.

  /// Leaves what is true of a part of the array.
  void keep(const Box& part, std::optional<int> channel_axis);
};

}  // namespace bigfft::detail::formats
