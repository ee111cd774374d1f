#include "engines/cuda/gpu.hpp"

#include "engines/cuda/tile_kernels.hpp"

namespace bigfft::detail {

void Gpu::transfer(const Pass& pass, const View& piece, const View& slot, bool written) const {
  const View& from = written ? slot : piece;
  const View& to = written ? piece : slot;
  if (piece.place == Place::device) return remap(from, to, stream);
  if (!pass.device_arrays) return written ? link->download(from, to, stream) : link->upload(from, to, stream);
  if (from.type != to.type)
    remap(to, to, stream, 1, 0, {.from = to.box.extent(0), .to = to.box.extent(0), .filled = 0});
  copy_unstaged(from, to, stream);
}

}  // namespace bigfft::detail
