#pragma once

#include "geometry/view.hpp"
#include "schedule/pass.hpp"

namespace bigfft::detail {

/// A lane's memory on the CPU: buffers for the tiles of the pass's arrays, the sums and the line buffer. A
/// step whose input is then dead works in that input's buffer.
class LaneLayout {
 public:
  explicit LaneLayout(const Pass& pass);

  /// Where a tile of the array lies in the lane's memory.
  View view(std::byte* memory, int array, const Box& box) const;
  Index sums_offset() const { return sums_offset_; }
  Index line_offset() const { return line_offset_; }
  Index bytes() const { return bytes_; }
  /// With what FFTW allocates for itself.
  Footprint footprint() const;

  /// The last step that reads an input. Until it has run, no output may be written.
  int last_read() const { return last_read_; }

 private:
  /// Arrays that each take the place of the last.
  struct Buffer {
    std::vector<int> arrays{};
    int first_step = 0;
    int last_step = 0;
    bool packs_reals = false;
    Shape strides{};
    Index bytes = 0;
    Index offset = 0;
  };
  void gather_arrays();
  void shape_buffer(Buffer& buffer, AxisSet real_axes) const;
  Index place_buffers();

  const Pass& pass_;
  std::vector<Buffer> buffers_;
  std::vector<int> buffer_of_;
  int last_read_ = 0;
  Index sums_offset_ = 0;
  Index line_offset_ = 0;
  Index bytes_ = 0;
};

}  // namespace bigfft::detail
