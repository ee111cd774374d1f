#pragma once

#include "engines/cuda/fft_shape.hpp"
#include "engines/cuda/lines/card_lines.hpp"
#include "engines/engine.hpp"

// A tile's work on the GPU, as a fixed list of launches on one stream. Making or walking one needs no CUDA.
namespace bigfft::detail {

/// Where a tile of an array lies: in a port's own memory, or in a slot.
struct TileLocation {
  int port = -1;
  int slot = -1;
  int array = -1;
  /// Within a transform: the axis along which it has the view's length, and not the array's.
  int axis = -1;
  /// For the list's largest tile, with no address and with its box at index 0. Within a cosine or sine
  /// transform of complex values it has a further axis for their two parts.
  View view{};
};

/// Unless it says otherwise, an action goes from its first location to its second.
struct Launch {
  /// Between a port whose layout is not known beforehand and the first location. A second one is spare room.
  struct Transfer {
    int port;
  };
  /// With the map before or after a step's transform, if one is named.
  struct Rearrange {
    double scale = 1;
    int step = -1;
    bool after = false;
  };
  /// One side of a cosine or sine transform.
  struct Mixing {
    int step;
    bool into_fft;
  };
  /// cuFFT on values where they lie.
  struct Fft {
    StridedFft strided;
    Direction direction;
  };
  /// cuFFT on any number of contiguous lines, a batch at a time.
  struct Batches {
    FftShape shape;
    Direction direction;
    int axis;
  };
  /// Before a real inverse, in its one location.
  struct HermitianEnds {
    int axis;
    Index length;
    AxisSet others;
  };
  /// A formula or a caller's function, with the locations of its inputs and outputs.
  struct OfStep {
    int index;
  };
  /// Several steps in one sweep, with the locations of the arrays that it loads and stores.
  struct Lines {
    std::vector<int> steps;
    LineWork work;
  };
  std::variant<Transfer, Rearrange, Mixing, Fft, Batches, HermitianEnds, OfStep, Lines> action;
  std::vector<TileLocation> locations;

  /// Of the cuFFT plan that it needs, or null.
  const FftShape* fft_shape() const;
};

/// What launches come down to: a GPU's kernels, or a test's loops. Lists of views have one for each array.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// `spare` is null, or has as much room as `slot`.
  virtual void transfer(const Port& port, const Pieces& pieces, const View& slot, std::byte* spare) = 0;
  /// As the functions of tile_kernels.hpp.
  virtual void rearrange(const View& from, const View& to, double scale, int axis, const AxisMap& map) = 0;
  virtual void mix(const View& from, const View& to, int axis, const TrigRule& rule, bool into_fft) = 0;
  virtual void make_hermitian(const View& spectrum, const Launch::HermitianEnds& ends) = 0;
  virtual void clear(std::byte* data, Index bytes) = 0;
  virtual void fft(const FftShape& shape, Direction direction, std::byte* from, std::byte* to) = 0;
  virtual void step(int index, const std::vector<View>& views) = 0;
  virtual void lines(const Launch::Lines& lines, const std::vector<View>& views) = 0;
};

struct Slot {
  Index bytes = 0;
  bool in_lane =
      false;         ///< Each lane has its own, for uploads and downloads. Lanes take turns with the rest.
  Index offset = 0;  ///< Among those of its kind.
};

struct LaunchList {
  Shape tile{};
  std::vector<Launch> launches{};
  std::vector<Slot> slots{};
  double seconds = 0;
};

/// A list with the memory and the tile that it works on.
class TileWork {
 public:
  TileWork(const Pass& pass, const LaunchList& list, const Tile& tile, std::byte* lane_slots,
           std::byte* shared_slots)
      : pass_(pass), list_(list), tile_(tile), lane_slots_(lane_slots), shared_slots_(shared_slots) {}

  const std::vector<Launch>& launches() const { return list_.launches; }
  /// With global indices. A smaller tile than the list's is packed as tightly.
  View view(const TileLocation& location) const;
  void run(const Launch& launch, Launcher& launcher) const;

 private:
  std::byte* address(const TileLocation& location) const;
  std::vector<View> views(const std::vector<TileLocation>& locations) const;

  const Pass& pass_;
  const LaunchList& list_;
  const Tile& tile_;
  std::byte* lane_slots_;
  std::byte* shared_slots_;
};

}  // namespace bigfft::detail
