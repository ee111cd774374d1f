#include <algorithm>
#include <numbers>

#include "geometry/fast_size.hpp"
#include "operations/registration/matching.hpp"

// Correlates the parts of the fields that overlap, at the lags around the rough shift. Newton's method then
// climbs that correlation as Gaussians of falling width smooth it, and the width that promises the least
// error gives the shift: a narrow one for sharp data, a wide one for smooth and noisy data. That error comes
// from the data: once the shift is undone, each mode of the two fields should be in phase.
namespace bigfft::detail {
namespace {

using expr::Expr;
using Matrix3 = std::array<std::array<Expr, 3>, 3>;

/// The inverse of a symmetric matrix, and whether it is positive definite.
std::pair<Matrix3, Expr> inverted(const Matrix3& m) {
  Matrix3 inverse;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const int a = (i + 1) % 3, b = (i + 2) % 3, c = (j + 1) % 3, d = (j + 2) % 3;
      inverse[i][j] = m[a][c] * m[b][d] - m[a][d] * m[b][c];
    }
  }
  const Expr determinant = m[0][0] * inverse[0][0] + m[0][1] * inverse[0][1] + m[0][2] * inverse[0][2];
  const Expr is_positive = (m[0][0] > 0) & (inverse[2][2] > 0) & (determinant > 0);
  for (auto& row : inverse) {
    for (Expr& entry : row) entry = entry / determinant;
  }
  return {inverse, is_positive};
}

class ShiftRefinement {
 public:
  ShiftRefinement(Job& job, const FieldPair& pair, const RoughMatch& rough)
      : job_(job),
        pair_(pair),
        rough_(rough),
        forward_(forward_transforms(pair.shape, pair.type, pair.axes)),
        reach_(pair.shape.size()) {
    for (std::size_t i = 0; i < count(); ++i) {
      const int axis = pair.axes[i];
      reach_[axis] = std::min(std::max<Index>(pair.shape[axis] / 2, 6),
                              std::max<Index>(24, std::lround(5 * rough.cell[i])));
    }
  }

  RefinedShift run() {
    const Correlation correlation = correlate();
    const double widest = static_cast<double>(std::ranges::max(reach_)) / widths_in_reach;
    constexpr double narrowing = 0.65;
    // The loop hands on the width, the least error so far, and the doubt and the shift that go with it.
    Loop loop{.rounds = 1 + std::lround(std::ceil(std::log(1 / widest) / std::log(narrowing)))};
    std::vector<Expr> start{widest, HUGE_VAL, HUGE_VAL};
    start.insert(start.end(), rough_.shift.begin(), rough_.shift.end());
    std::vector<Expr> state;
    while (state.size() < start.size())
      state.push_back(expr::number(loop.numbers.emplace_back(job_.numbers++)));
    loop.start = expr::Formula(start);
    job_.begin_loop(std::move(loop));
    std::vector<Expr> shift(state.begin() + 3, state.end());
    const Step step = newton_step(correlation, state[0], shift);
    Expr is_better = step.is_uphill & (step.error < state[1]);
    // Nothing is clipped here, so something bright may pull away from what most of the overlap agrees on.
    for (std::size_t i = 0; i < count(); ++i)
      is_better =
          is_better & (abs(shift[i] + step.change[i] - rough_.shift[i]) < rough_.leeway * rough_.cell[i]);
    std::vector<Expr> next{maximum(state[0] * narrowing, 1), where(is_better, step.error, state[1]),
                           where(is_better, step.doubt, state[2])};
    for (std::size_t i = 0; i < count(); ++i)
      next.push_back(where(is_better, shift[i] + step.change[i], shift[i]));
    job_.loops.back().next = expr::Formula(next);
    job_.end_loop({});
    return {shift, state[1], state[2]};
  }

 private:
  static constexpr double widths_in_reach = 4.5;

  /// The arrays are over the lags.
  struct Correlation {
    int values;  ///< Its middle is the lag at the whole number nearest to the rough shift.
    int misfit;  ///< Its spectrum is the square of what is out of phase at the rough shift.
    Expr noise;  ///< The power of a mode, if the highest ones are all noise.
  };

  struct Step {
    std::vector<Expr> change{};
    Expr error{};  ///< What is expected to be left, in cells.
    Expr doubt{};
    Expr is_uphill{};
  };

  std::size_t count() const { return pair_.axes.size(); }
  double length(std::size_t i) const { return static_cast<double>(pair_.shape[pair_.axes[i]]); }

  Expr wavenumber(const Shape& shape, std::size_t i) const {
    return wavenumber_along(pair_.axes[i], shape[pair_.axes[i]]);
  }

  /// Moves a correlation back by `offsets`. It also drops what is much coarser than the detail that matched,
  /// which is often uneven light.
  Expr lag_filter(const Shape& shape, const std::vector<Expr>& offsets) const {
    Expr ramp = 1;
    Expr fineness;
    for (std::size_t i = 0; i < count(); ++i) {
      const Expr k = wavenumber(shape, i);
      fineness = fineness + stored_as(pow(k * maximum(3, 2 * rough_.cell[i] * rough_.detail), 2), pair_.type);
      ramp = ramp * stored_as(exp(complex(0, k * offsets[i])), complex_of(pair_.type));
    }
    return ramp * pow(fineness / (1 + fineness), 2);
  }

  Correlation correlate() {
    const Expr reference = job_[overlap_spectrum(job_, pair_, rough_, 0)];
    const Expr cross = reference * conj(job_[overlap_spectrum(job_, pair_, rough_, 1)]);
    std::vector<Expr> middle;
    for (const Expr& part : rough_.shift) middle.push_back(rounded(part));
    const std::vector<int> products =
        job_.pointwise("product with the conjugate",
                       {cross * lag_filter(pair_.shape, middle),
                        pow(imag(cross * lag_filter(pair_.shape, rough_.shift)), 2)},
                       std::vector(2, job_.arrays.back()));
    const auto over_lags = [&](int product) { return job_.transform(product, to_lags(forward_, reach_)); };
    if (pair_.is_filtered) return {over_lags(products[0]), over_lags(products[1]), 0};

    Expr k2;
    for (std::size_t i = 0; i < count(); ++i)
      k2 = k2 + stored_as(pow(wavenumber(pair_.shape, i), 2), pair_.type);
    const Expr is_high = k2 > noise_band;
    std::vector<Expr> terms{is_high, pow(abs(cross * is_high), 2), real(cross) * is_high};
    for (std::size_t i = 0; i < count(); ++i)
      terms.push_back(imag(cross) * is_high * stored_as(sin(wavenumber(pair_.shape, i)), pair_.type));
    const Index sums = gather(job_, "highest modes", expr::Reduction::Kind::sum, terms, products[0]);
    const auto mean = [&](std::size_t term) {
      return expr::number(sums + static_cast<Index>(term)) / maximum(expr::number(sums), 1);
    };
    std::vector<Expr> white_shift;
    for (std::size_t i = 0; i < count(); ++i) white_shift.push_back(-mean(3 + i) * inverse_of(mean(2)));
    const int misfit = over_lags(products[1]);
    return {without_fixed_pattern(over_lags(products[0]), mean(2), white_shift), misfit, sqrt(mean(1))};
  }

  /// A camera's pattern adds a spike at the shift 0, which pulls small shifts towards it. The highest modes
  /// give its power and its place. If they have moved about as much as the rest, they are the sample's.
  int without_fixed_pattern(int correlation, const Expr& power, const std::vector<Expr>& white_shift) {
    Shape shape = pair_.shape;
    std::vector<Expr> offsets;
    Expr moved;
    Expr is_in_reach = 1;
    for (std::size_t i = 0; i < count(); ++i) {
      const int axis = pair_.axes[i];
      shape[axis] = std::min(shape[axis], fast_size_above(2 * reach_[axis] + 1));
      offsets.push_back(rounded(rough_.shift[i]) - white_shift[i]);
      moved = maximum(moved, abs(white_shift[i]));
      is_in_reach = is_in_reach & (abs(rough_.shift[i]) < static_cast<double>(reach_[axis]));
    }
    const Expr is_fixed =
        is_in_reach & (rough_.fixed > 0) & (moved < 0.15) & (4 * moved * rough_.fixed < rough_.excess);
    const std::vector<Transform> forward = forward_transforms(shape, pair_.type, pair_.axes);
    const int spike =
        job_.pointwise("fixed pattern", {where(is_fixed, maximum(power, 0) * lag_filter(shape, offsets), 0)},
                       {spectrum_of(shape, pair_.type, forward)})[0];
    const int lags = job_.transform(spike, to_lags(forward, reach_));
    return job_.pointwise("less the fixed pattern", job_[correlation] - job_[lags]);
  }

  Step newton_step(const Correlation& correlation, const Expr& width, const std::vector<Expr>& shift) {
    std::vector<Expr> widths, offsets, lags, terms;
    Expr gaussian = 1;
    Expr wider = 1;  // Its transform is the square of that one's.
    Expr variance_scale = 1;
    for (std::size_t i = 0; i < count(); ++i) {
      const auto reach = static_cast<double>(reach_[pair_.axes[i]]);
      widths.push_back(minimum(width, reach / widths_in_reach));
      lags.push_back((expr::index(pair_.axes[i]) - reach) / widths[i]);
      offsets.push_back(lags[i] - (shift[i] - rounded(rough_.shift[i])) / widths[i]);
      gaussian = gaussian * where(abs(offsets[i]) < 8, exp(-0.5 * pow(offsets[i], 2)), 0);
      wider = wider * where(abs(lags[i]) < 11, exp(-0.25 * pow(lags[i], 2)), 0);
      // Only as many modes are independent as the window has cells.
      variance_scale = variance_scale * widths[i] * std::sqrt(std::numbers::pi) /
                       (0.8 * (length(i) - abs(rough_.shift[i])));
    }
    double channels = 1;
    for (const int axis : pair_.channels) channels *= static_cast<double>(pair_.shape[axis]);
    const Expr weighted = widened(job_[correlation.values]) * gaussian;
    const Index first = job_.numbers;
    const auto summed = [&](const Expr& term) {
      terms.push_back(term);
      return expr::number(first + std::ssize(terms) - 1);
    };
    std::array<Expr, 3> slope, slope_variance, from_noise;
    Matrix3 curvature{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (std::size_t i = 0; i < count(); ++i) {
      slope[i] = summed(weighted * offsets[i]);
      // The sum over the modes of an array's spectrum, as the slope's variance weights them.
      const auto over_modes = [&](int array) {
        return abs(summed(widened(job_[array]) * wider * (1 - pow(lags[i], 2) / 2)));
      };
      slope_variance[i] = variance_scale * over_modes(correlation.misfit);
      from_noise[i] = variance_scale * correlation.noise *
                      (over_modes(correlation.values) + correlation.noise * channels / 2);
      for (std::size_t j = 0; j <= i; ++j)
        curvature[i][j] = curvature[j][i] = summed(weighted * ((i == j ? 1 : 0) - offsets[i] * offsets[j]));
    }
    const Expr height = summed(weighted);
    gather(job_, "slope and curvature", expr::Reduction::Kind::sum, terms, correlation.values);
    // Part of the curvature is the window's, which pulls towards the rough shift.
    for (std::size_t i = 0; i < count(); ++i) {
      const Expr peak_variance = pow(widths[i], 2) * (height / curvature[i][i] - 1);
      const Expr pull =
          curvature[i][i] * clamped(window_curvature(pair_, rough_, i) * peak_variance, 0, 0.75);
      slope[i] = slope[i] + pull * (shift[i] - rough_.shift[i]) / widths[i];
      curvature[i][i] = curvature[i][i] - pull;
    }

    const auto [inverse, is_positive] = inverted(curvature);
    Step step{.is_uphill = is_positive};
    Expr variance, unexplained;
    for (std::size_t i = 0; i < count(); ++i) {
      Expr change;
      for (std::size_t j = 0; j < count(); ++j) {
        change = change + inverse[i][j] * slope[j];
        variance = variance + slope_variance[j] * pow(inverse[i][j] * widths[i], 2);
        unexplained =
            unexplained + (slope_variance[j] - 2 * from_noise[j]) * pow(inverse[i][j] * widths[i], 2);
      }
      step.change.push_back(clamped(change, -1, 1) * widths[i]);
      variance = variance + pow(0.1 * step.change[i], 2);
    }
    // Besides noise and the step's own error, a wide Gaussian feels more of what differs between the fields.
    step.error = sqrt(variance) + 0.003 * width;
    // Uneven light moves smooth features all one way, by up to three times the error that it adds.
    step.doubt = sqrt(variance + 8 * maximum(unexplained, 0));
    return step;
  }

  Job& job_;
  const FieldPair& pair_;
  const RoughMatch& rough_;
  std::vector<Transform> forward_;
  Shape reach_;
};

}  // namespace

RefinedShift refine_shift(Job& job, const FieldPair& pair, const RoughMatch& rough) {
  return ShiftRefinement(job, pair, rough).run();
}

}  // namespace bigfft::detail
