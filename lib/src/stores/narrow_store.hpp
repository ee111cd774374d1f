#pragma once

#include "stores/store.hpp"

namespace bigfft::detail {

/// Keeps a store's short integers as they are in a tile's buffer. The engine then converts them, so a GPU's
/// link carries no more bytes than the store holds.
class NarrowStore : public Store {
 public:
  NarrowStore(Source& source, Type integers) : source_(&source), rounding_{integers} {}
  NarrowStore(Sink& sink, const Rounding& rounding) : sink_(&sink), rounding_(rounding) {}

  Pieces read(const View& buffer) override { return source_->read(narrowed(buffer)); }
  Pieces prepare(const View& buffer) override {
    Pieces pieces = sink_->prepare(narrowed(buffer));
    for (View& piece : pieces) piece.misfits = rounding_.misfits;
    return pieces;
  }
  void write(const Pieces& pieces) override { sink_->write(pieces); }

 private:
  View narrowed(const View& buffer) const {
    return dense_view(buffer.data, rounding_.integers, buffer.box, buffer.place);
  }

  Source* source_ = nullptr;
  Sink* sink_ = nullptr;
  Rounding rounding_;
};

}  // namespace bigfft::detail
