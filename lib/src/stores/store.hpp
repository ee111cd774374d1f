#pragma once

#include "geometry/view.hpp"

// Where tiles come from and go to. Several threads call a store at once, each with a
// buffer of its own: a dense view of the tile's box, in the type that the steps take or give, or in the
// integers that the store offers.
namespace bigfft::detail {

class Source {
 public:
  virtual ~Source() = default;
  /// Says where the values of `buffer.box` now lie. A file fills the buffer and returns `{buffer}`.
  virtual Pieces read(const View& buffer) = 0;
  /// The type of its values, if they are all 8- or 16-bit integers.
  virtual std::optional<Type> integers() const { return {}; }
};

/// The 8- or 16-bit integers that a sink makes of its values, and where it counts those that do not fit.
struct Rounding {
  Type integers;
  Misfits* misfits = nullptr;
};

class Sink {
 public:
  virtual ~Sink() = default;
  /// Says where the values of `buffer.box` should be put.
  virtual Pieces prepare(const View& buffer) { return {buffer}; }
  /// Takes the pieces that `prepare` gave, now filled.
  virtual void write(const Pieces& pieces) = 0;
  virtual std::optional<Rounding> rounding() { return {}; }
};

class Store : public Source, public Sink {};

}  // namespace bigfft::detail
