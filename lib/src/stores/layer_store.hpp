#pragma once

#include "stores/store.hpp"

namespace bigfft::detail {

/// One index along the first axis of another store, which prepares nothing.
class LayerStore : public Store {
 public:
  LayerStore(Store& stack, Index layer) : stack_(stack), layer_(layer) {}

  Pieces read(const View& buffer) override {
    Pieces pieces = stack_.read(in_stack(buffer));
    for (View& piece : pieces) {
      for (Shape* list : {&piece.box.begin, &piece.box.end, &piece.strides}) list->erase(list->begin());
    }
    return pieces;
  }

  void write(const Pieces& pieces) override {
    Pieces in_layer;
    for (const View& piece : pieces) in_layer.push_back(in_stack(piece));
    stack_.write(in_layer);
  }
  std::optional<Rounding> rounding() override { return stack_.rounding(); }

 private:
  View in_stack(View view) const {
    view.strides.insert(view.strides.begin(), view.bytes());
    view.box = stacked(view.box, layer_, layer_ + 1);
    return view;
  }

  Store& stack_;
  Index layer_;
};

}  // namespace bigfft::detail
