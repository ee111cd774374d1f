#include "engines/cpu/trig_transform.hpp"

#include <algorithm>
#include <cstring>

#include "engines/cpu/fftw.hpp"

namespace bigfft::detail {
namespace {

/// A block of lines is mixed side by side, a cache line at a time, and transformed one after the other. The
/// buffer holds it in both orders.
struct TrigBuffer {
  Index block;
  Index rows_bytes;
  Index pitch;

  TrigBuffer(const Transform& step, Type type, const Shape& tile) {
    const TrigRule rule = step.trig_rule();
    const Index size = size_of(real_of(type));
    block = std::min(product(tile) / tile[step.axis] * (is_complex(type) ? 2 : 1), cache_line / size);
    rows_bytes = round_up(std::max(step.before.from, rule.fft_outputs()) * block * size, cache_line);
    pitch = (ceil_div(std::max(rule.fft_inputs(), rule.fft_outputs()) * size, cache_line) | 1) * cache_line;
  }
  Index bytes() const { return aligned(rows_bytes + (block + 1) * pitch); }
};

/// The mixings of a longer line are worked out as they are needed, since they take many times its memory.
bool is_tabled(const Transform& step) { return step.trig_rule().fft_inputs() + step.after.to <= 512 * KiB; }

template <class Real>
class TrigLines {
 public:
  TrigLines(const Transform& step, Type type, const Shape& tile)
      : fft_(step.inner_fft()),
        buffer_(step, type, tile),
        plan_(Fftw<Real>::plan(fft_.length, fft_.real, fft_.direction)),
        rule_(step.trig_rule()),
        into_fft_(is_tabled(step) ? rule_.fft_inputs() : 0),
        out_of_fft_(is_tabled(step) ? step.after.to : 0) {
    work_out(Side::into_fft, 0, into_fft_);
    work_out(Side::out_of_fft, 0, out_of_fft_);
  }

  void operator()(const Transform& /*maps*/, std::span<const View> input, std::span<const View> output,
                  std::byte* buffer) const {
    const View from = real_parts(input[0]);
    const View to = real_parts(output[0]);
    Shape others = from.box.shape();
    others[fft_.axis] = 1;
    const LoopNest nest(others, from.strides, to.strides);
    const LoopNest::Loop neighbours = nest.loops[0];
    const Block results{buffer + buffer_.rows_bytes, size, buffer_.pitch};
    const Block lines{results.data + buffer_.pitch, size, buffer_.pitch};
    nest.for_each_outside(1, [&](Index from_offset, Index to_offset) {
      for (Index first = 0; first < neighbours.count; first += buffer_.block) {
        const Index count = std::min(buffer_.block, neighbours.count - first);
        const Block source{from.data + from_offset + first * neighbours.from_stride, from.strides[fft_.axis],
                           neighbours.from_stride};
        const Block target{to.data + to_offset + first * neighbours.to_stride, to.strides[fft_.axis],
                           neighbours.to_stride};
        mix_lines(Side::into_fft, lines, side_by_side(source, rule_.before.from, count, buffer), count);
        // Each result takes the place of the line before it.
        for (Index j = 0; j < count; ++j)
          Fftw<Real>::execute(plan_.get(), fft_.real, fft_.direction, lines.at(0, j), results.at(0, j));
        mix_lines(Side::out_of_fft, target, side_by_side(results, rule_.fft_outputs(), count, buffer), count);
      }
    });
  }

 private:
  static constexpr Index size = sizeof(Real);
  static constexpr Index full = cache_line / size;
  static constexpr Index width = 16 / size;
  using Vector [[gnu::vector_size(16)]] = Real;

  /// Value i of line j is at data + i * along + j * across.
  struct Block {
    std::byte* data;
    Index along;
    Index across;

    Real* at(Index i, Index j) const { return reinterpret_cast<Real*>(data + i * along + j * across); }
  };

  enum class Side { into_fft, out_of_fft };

  void work_out(Side side, Index first, std::span<Mix<Real>> mixes) const {
    for (Mix<Real>& rounded : mixes) {
      const Mix<double> mix =
          side == Side::into_fft ? rule_.into_fft<double>(first) : rule_.out_of_fft<double>(first);
      rounded = {mix.first, static_cast<Real>(mix.first_weight), mix.second,
                 static_cast<Real>(mix.second_weight)};
      ++first;
    }
  }

  void mix_lines(Side side, const Block to, const Block from, Index count) const {
    if (!into_fft_.empty()) return mix(to, side == Side::into_fft ? into_fft_ : out_of_fft_, from, count);
    const Index length = side == Side::into_fft ? rule_.fft_inputs() : rule_.after.to;
    std::array<Mix<Real>, 256> stretch;
    for (Index first = 0; first < length; first += std::ssize(stretch)) {
      const auto mixes = std::span(stretch).first(std::min(std::ssize(stretch), length - first));
      work_out(side, first, mixes);
      mix({to.data + first * to.along, to.along, to.across}, mixes, from, count);
    }
  }

  static Vector load(const Real* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  static void store(Real* to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }

  /// Stores the columns of the square whose rows are row(0), row(1) and so on, `pitch` bytes apart.
  template <class Row>
  static void store_transposed(Real* to, Index pitch, const Row& row) {
    const Vector a = row(0);
    const Vector b = row(1);
    if constexpr (width == 2) {
      store(to, Vector{a[0], b[0]});
      store(to + pitch / size, Vector{a[1], b[1]});
    } else {
      const Vector c = row(2);
      const Vector d = row(3);
      const auto low = [](Vector x, Vector y) { return __builtin_shufflevector(x, y, 0, 4, 1, 5); };
      const auto high = [](Vector x, Vector y) { return __builtin_shufflevector(x, y, 2, 6, 3, 7); };
      store(to, low(low(a, c), low(b, d)));
      store(to + pitch / size, high(low(a, c), low(b, d)));
      store(to + 2 * (pitch / size), low(high(a, c), high(b, d)));
      store(to + 3 * (pitch / size), high(high(a, c), high(b, d)));
    }
  }

  /// The same lines with neighbours next to each other: where they are, or copied to `memory`.
  static Block side_by_side(const Block from, Index length, Index count, std::byte* memory) {
    if (from.across == size || count == 1) return {from.data, from.along, size};
    const Block to{memory, count * size, size};
    Index i = 0;
    for (; count == full && from.along == size && i + width <= length; i += width) {
      for (Index j = 0; j < full; j += width)
        store_transposed(to.at(i, j), to.along, [&](Index line) { return load(from.at(i, j + line)); });
    }
    for (; i < length; ++i) {
      for (Index j = 0; j < count; ++j) *to.at(i, j) = *from.at(i, j);
    }
    return to;
  }

  static void mix(const Block to, std::span<const Mix<Real>> mixes, const Block from, Index count) {
    const auto mixed = [from](const Mix<Real>& m, Index j) {
      return m.first_weight * load(from.at(m.first, 0) + j) +
             m.second_weight * load(from.at(m.second, 0) + j);
    };
    const Index length = std::ssize(mixes);
    Index i = 0;
    for (; count == full && to.across == size && i < length; ++i) {
      const Mix<Real> m = mixes[i];
      for (Index j = 0; j < full; j += width) store(to.at(i, 0) + j, mixed(m, j));
    }
    for (; count == full && to.along == size && i + width <= length; i += width) {
      std::array<Mix<Real>, width> m;
      std::copy_n(&mixes[i], width, m.begin());
      for (Index j = 0; j < full; j += width)
        store_transposed(to.at(i, j), to.across, [&](Index row) { return mixed(m[row], j); });
    }
    for (; i < length; ++i) {
      const Mix<Real> m = mixes[i];
      for (Index j = 0; j < count; ++j)
        *to.at(i, j) = m.first_weight * from.at(m.first, 0)[j] + m.second_weight * from.at(m.second, 0)[j];
    }
  }

  Transform fft_;
  TrigBuffer buffer_;
  std::shared_ptr<void> plan_;
  TrigRule rule_;
  std::vector<Mix<Real>> into_fft_;
  std::vector<Mix<Real>> out_of_fft_;
};

}  // namespace

LineKernel make_trig_transform(const Transform& step, Type type, const Shape& tile) {
  return with_precision(type,
                        [&]<class Real>(Real) { return LineKernel(TrigLines<Real>(step, type, tile)); });
}

Index trig_buffer_bytes(const Transform& step, Type type, const Shape& tile) {
  return TrigBuffer(step, type, tile).bytes();
}

Index trig_table_bytes(const Transform& step) {
  // Like FFTW's tables, those of short lines are lost in the size of the process.
  const Index bytes = (step.trig_rule().fft_inputs() + step.after.to) * Index{sizeof(Mix<double>)};
  return bytes < MiB || !is_tabled(step) ? 0 : aligned(bytes);
}

}  // namespace bigfft::detail
