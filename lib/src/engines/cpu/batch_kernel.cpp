#include "engines/cpu/batch_kernel.hpp"

#include <cstring>

#include "engines/cpu/batch_access.hpp"
#include "engines/cpu/batch_spectra.hpp"

namespace bigfft::detail {
namespace {

template <int... Choices>
void with_constant(int value, const auto& body) {
  ((value == Choices ? body(std::integral_constant<int, Choices>()) : void()), ...);
}
void with_radix(int radix, const auto& body) { with_constant<1, 2, 3, 4, 5, 7, 8>(radix, body); }
void with_odd_parts(int parts, const auto& body) { with_constant<3, 5, 7, 9>(parts, body); }

/// Cuts each stretch of `span` points into Radix shorter ones, whose transforms together make its own.
template <int Radix, class Real, class From>
[[gnu::flatten, gnu::noinline]] void inner_stage(const BatchPlan<Real>& plan, Index span, const From from,
                                                 Point<Real>* to) {
  const std::complex<Real>* roots = plan.roots.data();
  const Roots<Radix, Real> own_roots(plan.roots);
  const Index points = plan.points;
  const Index gap = span / Radix;
  const Index root_step = std::ssize(plan.roots) / span;
  for (Index start = 0; start < points; start += span) {
    for (Index j = 0; j < gap; ++j) {
      const Index first = start + j;
      std::array<Point<Real>, Radix> x;
      unrolled<Radix>([&](auto q) { x[q] = from.load(first + q * gap); });
      butterfly<Radix>(x, own_roots);
      unrolled<Radix>([&](auto q) { to[first + q * gap] = q == 0 ? x[q] : x[q] * roots[q * j * root_step]; });
    }
  }
}

template <int Radix, class Real, class To>
[[gnu::flatten, gnu::noinline]] void last_stage(const BatchPlan<Real>& plan, const Point<Real>* from,
                                                const To to) {
  const Roots<Radix, Real> own_roots(plan.roots);
  const Index points = plan.points;
  for (Index first = 0; first < points; first += Radix) {
    std::array<Point<Real>, Radix> x;
    unrolled<Radix>([&](auto q) { x[q] = from[first + q]; });
    butterfly<Radix>(x, own_roots);
    unrolled<Radix>([&](auto q) { to.store(first + q, x[q]); });
  }
}

/// One batch on its way through the buffer. The first stage reads adjacent lines and the last writes them,
/// unless a map or a real line's half spectrum comes between.
template <class Real>
class BatchTransform {
 public:
  BatchTransform(const BatchPlan<Real>& plan, const Transform& step, Point<Real>* buffer)
      : plan_(plan),
        step_(step),
        from_real_(step.real && step.direction == Direction::forward),
        to_real_(step.real && !from_real_),
        odd_real_(plan.parts > 2),
        // A real line's spectrum comes out twice over. Halving first costs a denormal its last bit, where
        // halving last could overflow.
        factor_(splat(static_cast<Real>(from_real_ ? step.scale / 2 : step.scale))),
        buffer_(buffer) {}

  void run(const BatchLines& from, const BatchLines& to) const {
    begin(from);
    Index span = plan_.run / plan_.radices[0];
    for (std::size_t stage = 1; stage + 1 < plan_.radices.size(); span /= plan_.radices[stage++])
      run_inner(stage, span, InBuffer<Real>{buffer_});
    finish(to);
  }

 private:
  static constexpr Index real_bytes = sizeof(Real);

  template <class Body>
  static void with_access(const BatchLines& lines, const Body& body) {
    if (lines.adjacent) return body(AdjacentLines<Real>{lines.starts[0], {lines.stride}});
    body(ScatteredLines<Real>{lines, lines.stride});
  }
  template <class Body>
  static void with_adjacent(const BatchLines& lines, const Body& body) {
    if (lines.offsets != nullptr)
      return body(AdjacentLines<Real, const Index*>{lines.starts[0], lines.offsets});
    body(AdjacentLines<Real>{lines.starts[0], {lines.stride}});
  }
  /// A contiguous real line is a complex one of half its length.
  static ScatteredLines<Real> as_complex(const BatchLines& lines, bool real) {
    return {lines, real ? 2 * lines.stride : lines.stride, real ? nullptr : lines.offsets};
  }

  template <class From>
  void run_inner(std::size_t stage, Index span, const From& from) const {
    with_radix(plan_.radices[stage], [&](auto radix) { inner_stage<radix>(plan_, span, from, buffer_); });
  }
  template <class To>
  void run_last(const To& to) const {
    with_radix(plan_.radices.back(), [&](auto radix) { last_stage<radix>(plan_, buffer_, to); });
  }

  void begin(const BatchLines& from) const {
    const bool mapped = !step_.before.is_identity();
    if (from_real_ && (mapped || odd_real_ || from.stride != real_bytes)) {
      load_real(from);
    } else if (odd_real_) {
      load_complex(from);
      with_odd_parts(plan_.parts, [&](auto parts) { merge_parts<parts>(plan_, buffer_); });
    } else if (to_real_ && mapped) {
      load_complex(from);
      merge_halves(plan_, InBuffer<Real>{buffer_}, buffer_);
    } else if (to_real_) {
      with_access(from, [&]<class Lines>(const Lines& lines) {
        merge_halves(plan_, Scaled<Real, Lines>{lines, factor_}, buffer_);
      });
    } else if (mapped) {
      load_complex(from);
    } else if (from.adjacent) {
      return with_adjacent(from, [&]<class Lines>(const Lines& lines) {
        run_inner(0, plan_.run, Scaled<Real, Lines>{lines, factor_});
      });
    } else {
      as_complex(from, from_real_).load_all(plan_.points, InBuffer<Real>{buffer_}, factor_);
    }
    run_inner(0, plan_.run, InBuffer<Real>{buffer_});
  }

  void finish(const BatchLines& to) const {
    const bool mapped = !step_.after.is_identity();
    if (!mapped && !step_.real && to.adjacent) {
      return with_adjacent(to, [&]<class Lines>(const Lines& lines) {
        run_last(Reordered<Real, Lines>{lines, plan_.result_at.data()});
      });
    }
    run_last(InBuffer<Real>{buffer_});
    if (to_real_ && (mapped || odd_real_ || to.stride != real_bytes)) {
      store_real(to);
    } else if (odd_real_) {
      with_odd_parts(plan_.parts, [&](auto parts) { split_parts<parts>(plan_, buffer_); });
      store_complex(to);
    } else if (from_real_ && mapped) {
      split_halves(plan_, buffer_, results());
      store_complex(to);
    } else if (from_real_) {
      with_access(to, [&](const auto& lines) { split_halves(plan_, buffer_, lines); });
    } else if (mapped) {
      store_complex(to);
    } else {
      as_complex(to, to_real_).store_all(plan_.points, results());
    }
  }

  Reordered<Real, InBuffer<Real>> results() const { return {{buffer_}, plan_.place_of.data()}; }

  void load_complex(const BatchLines& from) const {
    const AxisMap map = step_.before;
    if (map.is_identity() && !from.adjacent)
      return as_complex(from, false).load_all(map.to, InBuffer<Real>{buffer_}, factor_);
    with_access(from, [&, map](const auto lines) {
      for (Index i = 0; i < map.to; ++i) {
        const Index source = map.source(i);
        buffer_[i] = source < 0 ? Point<Real>::zero() : lines.load(source) * factor_;
      }
    });
  }

  void store_complex(const BatchLines& to) const {
    const AxisMap map = step_.after;
    if (map.is_identity() && !to.adjacent) return as_complex(to, false).store_all(map.to, results());
    with_access(to, [&, map, from = results()](const auto lines) {
      for (Index i = 0; i < map.to; ++i) {
        const Index source = map.source(i);
        lines.store(i, source < 0 ? Point<Real>::zero() : from.load(source));
      }
    });
  }

  /// For real values that are not taken in pairs. They are the real parts of these.
  using Singles = std::array<std::array<Real, 2>, batch_lines<Real>>;
  static AdjacentLines<Real> as_lines(Singles& values) {
    return {reinterpret_cast<std::byte*>(values.data()), {0}};
  }

  void load_real(const BatchLines& from) const {
    const AxisMap map = step_.before;
    const InSlots<Real> slots{buffer_, plan_.slot_of.data()};
    const ScatteredLines<Real> pairs{from, from.stride};
    const bool contiguous = from.stride == real_bytes;
    for (Index i = plan_.points - plan_.run; odd_real_ && i < plan_.points; ++i)
      buffer_[i].im = splat(Real());
    Index i = 0;
    if (contiguous && map.is_identity()) {
      as_complex(from, true).load_all(map.to / 2, slots, factor_);
      i = map.to / 2 * 2;
    }
    for (; i < map.to; ++i) {
      const Index source = map.source(i);
      if (source < 0) {
        slots[i] = splat(Real());
      } else if (contiguous && i + 1 < map.to && map.source(i + 1) == source + 1) {
        const Point<Real> pair = pairs.load(source) * factor_;
        slots[i] = pair.re;
        slots[++i] = pair.im;
      } else {
        Singles values{};
        for (std::size_t line = 0; line < values.size(); ++line)
          std::memcpy(values[line].data(), from.starts[line] + source * from.stride, real_bytes);
        slots[i] = as_lines(values).load(0).re * factor_;
      }
    }
  }

  void store_real(const BatchLines& to) const {
    const AxisMap map = step_.after;
    const InSlots<Real> slots{buffer_, plan_.slot_of.data()};
    const ScatteredLines<Real> pairs{to, to.stride};
    const bool contiguous = to.stride == real_bytes;
    const auto value = [&](Index i) {
      const Index source = map.source(i);
      return source < 0 ? splat(Real()) : slots[source];
    };
    Index i = 0;
    if (contiguous && map.is_identity()) {
      as_complex(to, true).store_all(map.to / 2, slots);
      i = map.to / 2 * 2;
    }
    for (; contiguous && i + 1 < map.to; i += 2) pairs.store(i, {value(i), value(i + 1)});
    for (; i < map.to; ++i) {
      Singles values;
      as_lines(values).store(0, {value(i), splat(Real())});
      for (std::size_t line = 0; line < values.size(); ++line)
        std::memcpy(to.starts[line] + i * to.stride, values[line].data(), real_bytes);
    }
  }

  const BatchPlan<Real>& plan_;
  const Transform& step_;
  bool from_real_;
  bool to_real_;
  bool odd_real_;
  Vector<Real> factor_;
  Point<Real>* buffer_;
};

}  // namespace

template <int VectorBytes, class Real>
[[gnu::flatten]] void transform_batch(const BatchPlan<Real>& plan, const Transform& step,
                                      const BatchLines& from, const BatchLines& to, std::byte* buffer) {
  alignas(cache_line) std::array<Point<Real>, most_stack_points + 1> on_stack;
  auto* points = plan.points <= most_stack_points ? on_stack.data() : reinterpret_cast<Point<Real>*>(buffer);
  BatchTransform<Real>(plan, step, points).run(from, to);
}

template void transform_batch<vector_bytes>(const BatchPlan<float>&, const Transform&, const BatchLines&,
                                            const BatchLines&, std::byte*);
template void transform_batch<vector_bytes>(const BatchPlan<double>&, const Transform&, const BatchLines&,
                                            const BatchLines&, std::byte*);

}  // namespace bigfft::detail
