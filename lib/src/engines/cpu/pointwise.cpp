#include "engines/cpu/pointwise.hpp"

#include "engines/engine.hpp"

namespace bigfft::detail {
namespace {

/// The result and two inputs, at the start of a row.
using RowStarts = std::array<std::byte*, 3>;

/// The rows of a box along its last axis, with the other axes' part of a formula's terms.
template <class F>
struct RowWalk {
  const F& formula;
  const std::vector<FrequencyAxis>& frequencies;
  Box box;
  std::array<Shape, 3> strides;

  /// Calls body(starts, position, modes).
  template <class Body>
  void run(RowStarts at, const Body& body, std::size_t axis = 0, double position = no_terms<F>,
           int modes = 1) const {
    if (axis + 1 == box.begin.size()) return body(at, position, modes);
    for (Index k = box.begin[axis]; k < box.end[axis]; ++k) {
      if constexpr (F::terms == Terms::none) {
        run(at, body, axis + 1);
      } else {
        run(at, body, axis + 1, combined<F>(position, formula.term(frequencies[axis], k)),
            modes * frequencies[axis].modes(k));
      }
      for (std::size_t i = 0; i < at.size(); ++i) at[i] += strides[i][axis];
    }
  }
};

/// An operand along a row. Where the kind is known when compiling, the loop can be vectorised.
template <class Real, class Flag, class Stride>
struct Operand {
  std::byte* data;
  Flag complex;
  Stride stride;

  Value<Real> load(Index i) const {
    const auto* parts = reinterpret_cast<const Real*>(data + i * stride);
    return {parts[0], complex ? parts[1] : 0};
  }
  void store(Index i, Value<Real> value) const {
    auto* parts = reinterpret_cast<Real*>(data + i * stride);
    parts[0] = value.real;
    if (complex) parts[1] = value.imaginary;
  }
};

template <class Real, class F>
void apply_as(const F& formula, const std::vector<FrequencyAxis>& frequencies,
              const std::array<View, 3>& views) {
  constexpr Index stretch = 1024;
  const Box& box = views[0].box;
  const int last = static_cast<int>(box.begin.size()) - 1;
  RowWalk<F> walk{formula,
                  frequencies,
                  box,
                  {views[0].strides, broadcast_strides(views[1]), broadcast_strides(views[2])}};
  bool packed = true;
  for (int i = 0; i <= F::inputs; ++i)
    packed &= views[i].type == views[0].type && walk.strides[i][last] == size_of(views[0].type);

  for (Index done = 0; done < box.extent(last); done += stretch) {
    const Index count = std::min(stretch, box.extent(last) - done);
    std::array<double, F::terms == Terms::none ? 1 : stretch> table{};
    if constexpr (F::terms != Terms::none) {
      for (Index i = 0; i < count; ++i)
        table[i] = formula.term(frequencies[last], box.begin[last] + done + i);
    }
    RowStarts starts{};
    for (int i = 0; i < 3; ++i) starts[i] = views[i].data + done * walk.strides[i][last];
    const auto run_rows = [&](const auto& operand) {
      walk.run(starts, [&](const RowStarts& at, double position, int /*modes*/) {
        const auto result = operand(at, 0);
        const auto a = operand(at, 1);
        const auto b = operand(at, 2);
        for (Index i = 0; i < count; ++i) {
          result.store(
              i, formula(F::inputs > 0 ? a.load(i) : Value<Real>(), F::inputs > 1 ? b.load(i) : Value<Real>(),
                         combined<F>(position, table[F::terms == Terms::none ? 0 : i])));
        }
      });
    };
    const auto run_packed = [&]<bool complex>(std::bool_constant<complex> kind) {
      using Stride = std::integral_constant<Index, sizeof(Real) * (complex ? 2 : 1)>;
      run_rows([&](const RowStarts& at, int i) {
        return Operand<Real, decltype(kind), Stride>{at[i], {}, {}};
      });
    };
    if (packed) {
      is_complex(views[0].type) ? run_packed(std::true_type()) : run_packed(std::false_type());
    } else {
      run_rows([&](const RowStarts& at, int i) {
        return Operand<Real, bool, Index>{at[i], is_complex(views[i].type), walk.strides[i][last]};
      });
    }
  }
}

template <class Real>
void reduce_as(const Binning& binning, const std::vector<FrequencyAxis>& frequencies, const View& x,
               const View& y, double* sums) {
  const FrequencyAxis along = frequencies.back();
  const Index first = x.box.begin.back();
  const Index count = x.box.end.back() - first;
  const FormulaDefaults squared_frequency;
  const RowWalk<FormulaDefaults> walk{
      squared_frequency, frequencies, x.box, {x.strides, y.strides, y.strides}};
  const auto sum_columns = [&](auto columns) {
    walk.run({x.data, y.data, y.data}, [&](const RowStarts& at, double f2, int row_modes) {
      const Operand<Real, std::true_type, Index> x_row{at[0], {}, x.strides.back()};
      const Operand<Real, std::true_type, Index> y_row{at[1], {}, y.strides.back()};
      for (Index i = 0; i < count; ++i) {
        const Index shell = binning.shell(f2 + along.squared(first + i));
        if (shell > binning.bins) continue;
        const int modes = row_modes * along.modes(first + i);
        for (int column = 0; column < columns; ++column) {
          const double summand = modes * Binning::summand(column, x_row.load(i), y_row.load(i));
          double* total = sums + shell * columns + column;
          total[binning.errors_at()] += rounding_error(*total, summand);
          *total += summand;
        }
        sums[binning.modes_at() + shell] += modes;
      }
    });
  };
  binning.columns == 1 ? sum_columns(std::integral_constant<int, 1>()) : sum_columns(binning.columns);
}

template <class Real>
void reduce_as(const PeakSearch& search, const std::vector<FrequencyAxis>& offsets, const View& values,
               const View& /*same*/, double* sums) {
  const RowWalk<PeakSearch> walk{
      search, offsets, values.box, {values.strides, values.strides, values.strides}};
  const Index first = values.box.begin.back();
  const Index count = values.box.end.back() - first;
  walk.run({values.data, values.data, values.data}, [&](const RowStarts& at, double offset, int /*modes*/) {
    const Operand<Real, bool, Index> row{at[0], is_complex(values.type), values.strides.back()};
    for (Index i = 0; i < count; ++i) {
      const double height = row.complex ? row.load(i).magnitude() : row.load(i).real;
      if (height >= sums[2] || sums[1] == 0)
        PeakSearch::offer(sums, height, 1 + offset + PeakSearch::term(offsets.back(), first + i));
    }
  });
}

}  // namespace

void apply_formula(const Pointwise& step, const View& result, const View& first, const View& second) {
  with_precision(result.type, [&]<class Real>(Real) {
    std::visit(
        [&](const auto& formula) {
          apply_as<Real>(formula, step.frequencies, {result, first, second});
        },
        step.formula);
  });
}

void apply_reduction(const Reduce& step, const View& first, const View& second, double* sums) {
  with_precision(first.type, [&]<class Real>(Real) {
    std::visit([&](const auto& kind) { reduce_as<Real>(kind, step.frequencies, first, second, sums); },
               step.kind);
  });
}

}  // namespace bigfft::detail
