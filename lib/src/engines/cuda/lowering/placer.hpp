#pragma once

#include "engines/cuda/lowering/launches.hpp"

namespace bigfft::detail {

/// Dense, with its axes in the order of `strides`. If `fastest` is an axis it is innermost, and real lines
/// along it are padded to whole complex values, whose alignment cuFFT wants.
View packed_like(Type type, Shape shape, const Shape& strides, int fastest = -1);

/// The one allocator of a list's memory: slots that grow to their largest use, and the outputs' own arrays.
class Placer {
 public:
  enum class Kind { any, lane, shared };

  /// Only with `uses_ports` does anything lie in a port.
  Placer(const Pass& pass, const Shape& tile, bool streams, bool uses_ports);

  View dense(int array) const;
  /// Nothing unless every tile is one piece there, and starts at a whole complex value.
  std::optional<TileLocation> in_port(int port) const;
  bool is_taken(int port) const { return taken_ports_[port]; }
  bool is_writable(const TileLocation& location) const {
    return location.port < 0 || pass_->ports[location.port].written;
  }
  bool in_lane(const TileLocation& location) const {
    return location.slot >= 0 && slots_[location.slot].in_lane;
  }

  /// Gives the location a slot, unless it is in a port.
  TileLocation take(TileLocation location, Kind kind = Kind::any);
  void grow(const TileLocation& location, Index bytes);
  void release(const TileLocation& location);
  /// With their offsets.
  std::vector<Slot> slots() const;

 private:
  const Pass* pass_;
  const Shape* tile_;
  bool uses_ports_;
  std::vector<Slot> slots_;
  std::vector<bool> taken_slots_;
  std::vector<bool> taken_ports_;
};

}  // namespace bigfft::detail
