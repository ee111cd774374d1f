#include "engines/cpu/batch_kernel.hpp"

#include "engines/cpu/batch_access.hpp"

namespace bigfft::detail::avx2 {
namespace {

template <class Body>
void with_radix(int radix, const Body& body) {
  [&]<int... Radix>(std::integer_sequence<int, Radix...>) {
    ((radix == Radix ? body(std::integral_constant<int, Radix>()) : void()), ...);
  }
  (std::integer_sequence<int, 1, 2, 3, 4, 5, 7, 8>());
}

/// Cuts each run of `span` points into Radix runs, whose transforms together make its own.
template <int Radix, class Real, class From>
[[gnu::flatten, gnu::noinline]] void inner_stage(const BatchPlan<Real>& plan, Index span, const From from,
                                                 Point<Real>* to) {
  const std::complex<Real>* roots = plan.roots.data();
  const Index length = std::ssize(plan.roots);
  const Index points = plan.points;
  const Index gap = span / Radix;
  const Index root_step = length / span;
  for (Index start = 0; start < points; start += span) {
    for (Index j = 0; j < gap; ++j) {
      const Index first = start + j;
      std::array<Point<Real>, Radix> x;
      unrolled<Radix>([&](auto q) { x[q] = from.load(first + q * gap); });
      butterfly<Radix>(x, roots, length / Radix);
      unrolled<Radix>([&](auto q) { to[first + q * gap] = q == 0 ? x[q] : x[q] * roots[q * j * root_step]; });
    }
  }
}

template <int Radix, class Real, class To>
[[gnu::flatten, gnu::noinline]] void last_stage(const BatchPlan<Real>& plan, const Point<Real>* from,
                                                const To to) {
  const std::complex<Real>* roots = plan.roots.data();
  const Index root_step = std::ssize(plan.roots) / Radix;
  const Index points = plan.points;
  for (Index first = 0; first < points; first += Radix) {
    std::array<Point<Real>, Radix> x;
    unrolled<Radix>([&](auto q) { x[q] = from[first + q]; });
    butterfly<Radix>(x, roots, root_step);
    unrolled<Radix>([&](auto q) { to.store(first + q, x[q]); });
  }
}

template <class Real, class Lines>
struct Scaled {
  Lines lines;
  typename Point<Real>::Vector factor;

  Point<Real> load(Index i) const { return lines.load(i) * factor; }
};

template <class Real, class Lines>
struct Reordered {
  Lines lines;
  const std::uint16_t* order;

  void store(Index i, const Point<Real>& point) const { lines.store(order[i], point); }
};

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
        // A real line's spectrum comes out twice over. Halving first costs a denormal its last bit, where
        // halving last could overflow.
        factor_(splat(static_cast<Real>(from_real_ ? step.scale / 2 : step.scale))),
        buffer_(buffer) {}

  void run(const BatchLines<Real>& from, const BatchLines<Real>& to) const {
    begin(from);
    Index span = plan_.points / plan_.radices[0];
    for (std::size_t stage = 1; stage + 1 < plan_.radices.size(); span /= plan_.radices[stage++])
      run_inner(stage, span, InBuffer<Real>{buffer_});
    finish(to);
  }

 private:
  static constexpr Index real_bytes = sizeof(Real);

  template <class Body>
  static void with_access(const BatchLines<Real>& lines, const Body& body) {
    if (lines.adjacent) return body(AdjacentLines<Real>{lines.starts[0], {lines.stride}});
    body(ScatteredLines<Real>{lines.starts, lines.stride});
  }
  template <class Body>
  static void with_adjacent(const BatchLines<Real>& lines, const Body& body) {
    if (lines.offsets != nullptr)
      return body(AdjacentLines<Real, const Index*>{lines.starts[0], lines.offsets});
    body(AdjacentLines<Real>{lines.starts[0], {lines.stride}});
  }
  /// A contiguous real line is a complex one of half its length.
  static ScatteredLines<Real> as_complex(const BatchLines<Real>& lines, bool real) {
    return {lines.starts, real ? 2 * lines.stride : lines.stride, lines.offsets};
  }

  template <class From>
  void run_inner(std::size_t stage, Index span, const From& from) const {
    with_radix(plan_.radices[stage], [&](auto radix) { inner_stage<radix>(plan_, span, from, buffer_); });
  }
  template <class To>
  void run_last(const To& to) const {
    with_radix(plan_.radices.back(), [&](auto radix) { last_stage<radix>(plan_, buffer_, to); });
  }

  void begin(const BatchLines<Real>& from) const {
    if (!step_.before.is_identity() || (from_real_ && from.stride != real_bytes)) {
      from_real_ ? load_real(from) : load_mapped(from);
      if (to_real_) merge_halves(InBuffer<Real>{buffer_});
    } else if (to_real_) {
      with_access(from, [&]<class Lines>(const Lines& lines) {
        merge_halves(Scaled<Real, Lines>{lines, factor_});
      });
    } else if (from.adjacent) {
      return with_adjacent(from, [&]<class Lines>(const Lines& lines) {
        run_inner(0, plan_.points, Scaled<Real, Lines>{lines, factor_});
      });
    } else {
      as_complex(from, from_real_).load_all(plan_.points, buffer_, factor_);
    }
    run_inner(0, plan_.points, InBuffer<Real>{buffer_});
  }

  void finish(const BatchLines<Real>& to) const {
    const bool mapped = !step_.after.is_identity() || (to_real_ && to.stride != real_bytes);
    if (!mapped && !from_real_ && to.adjacent) {
      return with_adjacent(to, [&]<class Lines>(const Lines& lines) {
        run_last(Reordered<Real, Lines>{lines, plan_.result_at.data()});
      });
    }
    run_last(InBuffer<Real>{buffer_});
    if (mapped) {
      if (from_real_) split_halves(Reordered<Real, InBuffer<Real>>{{buffer_}, plan_.place_of.data()});
      to_real_ ? store_real(to) : store_mapped(to);
    } else if (from_real_) {
      with_access(to, [&](const auto& lines) { split_halves(lines); });
    } else {
      as_complex(to, to_real_).store_all(plan_.points, buffer_, plan_.place_of.data());
    }
  }

  /// From the transform of (even + i odd) values to the half spectrum of the real line.
  template <class To>
  [[gnu::flatten]] void split_halves(const To to) const {
    const Index points = plan_.points;
    const std::uint16_t* place_of = plan_.place_of.data();
    const std::complex<Real>* roots = plan_.roots.data();
    const Point<Real>* buffer = buffer_;
    for (Index k = 0; k <= points / 2; ++k) {
      const Point<Real> a = buffer[place_of[k]];
      const Point<Real> b = buffer[place_of[k == 0 ? 0 : points - k]];
      const Point<Real> even{a.re + b.re, a.im - b.im};
      const Point<Real> odd = Point<Real>{a.im + b.im, b.re - a.re} * roots[k];
      to.store(points - k, {even.re - odd.re, odd.im - even.im});
      to.store(k, even + odd);
    }
  }

  /// The reverse of that.
  template <class From>
  [[gnu::flatten]] void merge_halves(const From from) const {
    const Index points = plan_.points;
    const std::complex<Real>* roots = plan_.roots.data();
    Point<Real>* buffer = buffer_;
    for (Index k = 0; k <= points / 2; ++k) {
      Point<Real> a = from.load(k);
      Point<Real> b = from.load(points - k);
      // As NumPy does, whatever they hold.
      if (k == 0) a.im = b.im = splat(Real());
      const Point<Real> even{a.re + b.re, a.im - b.im};
      const Point<Real> odd = Point<Real>{a.re - b.re, a.im + b.im} * std::conj(roots[k]);
      buffer[points - k] = {even.re + odd.im, odd.re - even.im};
      buffer[k] = even.plus_i(odd);
    }
  }

  void load_mapped(const BatchLines<Real>& from) const {
    with_access(from, [&, map = step_.before](const auto lines) {
      for (Index i = 0; i < map.to; ++i) {
        const Index source = map.source(i);
        buffer_[i] = source < 0 ? Point<Real>{} : lines.load(source) * factor_;
      }
    });
  }

  void store_mapped(const BatchLines<Real>& to) const {
    with_access(to, [&, map = step_.after](const auto lines) {
      for (Index i = 0; i < map.to; ++i) {
        const Index source = map.source(i);
        lines.store(i, source < 0 ? Point<Real>{} : buffer_[plan_.place_of[source]]);
      }
    });
  }

  void load_real(const BatchLines<Real>& from) const {
    const AxisMap map = step_.before;
    const ScatteredLines<Real> pairs{from.starts, from.stride};
    for (Index i = 0; i < plan_.points; ++i) {
      const std::array<Index, 2> sources{map.source(2 * i), map.source(2 * i + 1)};
      if (from.stride == real_bytes && sources[0] >= 0 && sources[1] == sources[0] + 1) {
        buffer_[i] = pairs.load(sources[0]) * factor_;
        continue;
      }
      std::array<std::array<Real, 2>, BatchLines<Real>::count> values{};
      for (int part = 0; part < 2; ++part) {
        for (std::size_t line = 0; sources[part] >= 0 && line < values.size(); ++line)
          std::memcpy(&values[line][part], from.starts[line] + sources[part] * from.stride, real_bytes);
      }
      buffer_[i] = AdjacentLines<Real>{reinterpret_cast<std::byte*>(values.data()), {0}}.load(0) * factor_;
    }
  }

  void store_real(const BatchLines<Real>& to) const {
    const AxisMap map = step_.after;
    const ScatteredLines<Real> pairs{to.starts, to.stride};
    const auto part_at = [&](Index source) {
      if (source < 0) return splat(Real());
      const Point<Real>& point = buffer_[plan_.place_of[source / 2]];
      return source % 2 == 0 ? point.re : point.im;
    };
    Index i = 0;
    for (; to.stride == real_bytes && i + 1 < map.to; i += 2)
      pairs.store(i, {part_at(map.source(i)), part_at(map.source(i + 1))});
    for (; i < map.to; ++i) {
      std::array<std::array<Real, 2>, BatchLines<Real>::count> values;
      AdjacentLines<Real>{reinterpret_cast<std::byte*>(values.data()), {0}}.store(
          0, {part_at(map.source(i)), splat(Real())});
      for (std::size_t line = 0; line < values.size(); ++line)
        std::memcpy(to.starts[line] + i * to.stride, values[line].data(), real_bytes);
    }
  }

  const BatchPlan<Real>& plan_;
  const Transform& step_;
  bool from_real_;
  bool to_real_;
  typename Point<Real>::Vector factor_;
  Point<Real>* buffer_;
};

}  // namespace
}  // namespace bigfft::detail::avx2

namespace bigfft::detail {

template <class Real>
void transform_batch(const BatchPlan<Real>& plan, const Transform& step, const BatchLines<Real>& from,
                     const BatchLines<Real>& to) {
  alignas(cache_line) std::array<avx2::Point<Real>, most_batch_points + 1> buffer;
  avx2::BatchTransform<Real>(plan, step, buffer.data()).run(from, to);
}

template void transform_batch(const BatchPlan<float>&, const Transform&, const BatchLines<float>&,
                              const BatchLines<float>&);
template void transform_batch(const BatchPlan<double>&, const Transform&, const BatchLines<double>&,
                              const BatchLines<double>&);

}  // namespace bigfft::detail
