#pragma once

#include <memory>

#include "stores/store.hpp"

namespace bigfft::detail {

/// A file in blocks, of which each is dense in a buffer too. It then takes one call however short its rows
/// are.
class BlockStore : public Store {
 public:
  BlockStore(std::unique_ptr<Store> file, Shape block) : file_(std::move(file)), block_(std::move(block)) {}

  Pieces read(const View& buffer) override {
    Pieces pieces = prepare(buffer);
    for (const View& piece : pieces) file_->read(piece);
    return pieces;
  }

  Pieces prepare(const View& buffer) override {
    Box covering = buffer.box;
    for (std::size_t axis = 0; axis < block_.size(); ++axis)
      covering.begin[axis] -= covering.begin[axis] % block_[axis];
    const Tiling blocks(covering, block_);
    Pieces pieces;
    std::byte* next = buffer.data;
    for (Index index = 0; index < blocks.count(); ++index)
      next +=
          pieces
              .emplace_back(dense_view(next, buffer.type, intersect(blocks[index], buffer.box), buffer.place))
              .bytes();
    return pieces;
  }

  void write(const Pieces& pieces) override { file_->write(pieces); }

 private:
  std::unique_ptr<Store> file_;
  Shape block_;
};

}  // namespace bigfft::detail
