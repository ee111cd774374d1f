#pragma once

#include "engines/cuda/fft_shape.hpp"
#include "schedule/pass.hpp"

// A tile's steps as a fixed list of launches on one stream, with cuFFT's own plans of several axes working on
// the arrays where they lie. It serves the passes that have no copies to hide their work behind.
namespace bigfft::detail {

/// Where a tile of an array lies: in a port's own memory, or in a slot.
struct Location {
  int port = -1;
  int slot = -1;
  View view{};  ///< With no address, and with its box at index 0.
};

struct Launch {
  /// Between a port whose layout is not known beforehand and a slot.
  struct Transfer {
    int port;
  };
  struct Rearrange {
    double scale = 1;
    int axis = -1;
    AxisMap map{};
  };
  struct Fft {
    StridedFft strided;
    Direction direction;
  };
  /// Before a real inverse.
  struct HermitianEnds {
    int axis;
    Index length;
    AxisSet others;
  };
  /// Any step but a transform. Its locations are those of its inputs, then of its outputs.
  struct OfStep {
    int index;
  };
  std::variant<Transfer, Rearrange, Fft, HermitianEnds, OfStep> action;
  std::vector<Location> locations;
};

struct Script {
  std::vector<Launch> launches{};
  Index slots = 0;
  Index slot_bytes = 0;
  double seconds = 0;
};

bool is_scripted(const Pass& pass);

/// The scripts for each shape that the pass's tiles have, and the memory for any of them.
struct Scripts {
  std::vector<std::pair<Shape, Script>> by_tile{};
  Index slot_bytes = 0;
  Index workspace_offset = 0;
  Index sums_offset = 0;
  Footprint footprint{};

  Scripts(const Pass& pass, const WorkspaceQuery& workspace);
};

}  // namespace bigfft::detail
