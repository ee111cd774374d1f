#pragma once

#include "geometry/view.hpp"

// Where tiles come from and go to. Several threads call a store at once, each with a
// buffer of its own: a dense view of the tile's box, in the type that the steps take or give.
namespace bigfft::detail {

class Source {
 public:
  virtual ~Source() = default;
  /// Says where the values of `buffer.box` now lie. A file fills the buffer and returns `{buffer}`.
  virtual Pieces read(const View& buffer) = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;
  /// Says where the values of `buffer.box` should be put.
  virtual Pieces prepare(const View& buffer) { return {buffer}; }
  /// Takes the pieces that `prepare` gave, now filled.
  virtual void write(const Pieces& pieces) = 0;
};

class Store : public Source, public Sink {};

}  // namespace bigfft::detail
