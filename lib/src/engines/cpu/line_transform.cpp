#include "engines/cpu/line_transform.hpp"

#include <algorithm>

#include "engines/cpu/batched_lines.hpp"
#include "engines/cpu/gathered_lines.hpp"
#include "engines/cpu/trig_transform.hpp"

namespace bigfft::detail {

LineTransform::LineTransform(const Transform& step, Type type, const Shape& tile)
    : step_(step), kernel_(make_batched_lines(step, type)), batched_(kernel_ != nullptr) {
  if (batched_) return;
  kernel_ = step.is_dft() ? make_gathered_lines(step, type, tile) : make_trig_transform(step, type, tile);
}

Index LineTransform::buffer_bytes(const Transform& step, Type type, const Shape& tile) {
  if (!step.is_dft()) return trig_buffer_bytes(step, type, tile);
  return std::max(gather_buffer_bytes(step, type, tile), batch_buffer_bytes(step));
}

bool LineTransform::takes_pieces(const Pieces& pieces, const View& tile) const {
  if (!batched_ || step_.real || step_.hop != 0 || !step_.before.is_identity() || !step_.after.is_identity())
    return false;
  Index covered = 0;
  for (const View& piece : pieces) {
    if (piece.type != tile.type) return false;
    for (int axis = 0; axis < std::ssize(tile.strides); ++axis) {
      if (axis != step_.axis &&
          (piece.box.extent(axis) != tile.box.extent(axis) || piece.strides[axis] != pieces[0].strides[axis]))
        return false;
    }
    covered += piece.box.extent(step_.axis);
  }
  return covered == step_.length;
}

}  // namespace bigfft::detail
