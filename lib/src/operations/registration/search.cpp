#include <algorithm>
#include <limits>
#include <numbers>

#include "geometry/fast_size.hpp"
#include "operations/registration/matching.hpp"

// Tries every shift, on copies that are small enough to pad with zeros. What it compares is their detail, the
// Laplacian of a Gaussian, which uneven light hardly changes. The measure is the correlation coefficient over
// the overlap, as in Padfield (2012), "Masked object registration in the Fourier domain". If no shift stands
// out, it tries again with coarser detail, which has less noise.
namespace bigfft::detail {
namespace {

using expr::Expr;
using Gathering = expr::Reduction::Kind;

/// The fields' shape, with the longest axes cut down.
Shape small_shape(const FieldPair& pair) {
  const Index most_cells = pair.axes.size() == 3 ? Index{1} << 18 : Index{1} << 16;
  Shape shape = pair.shape;
  for (Index longest = most_cells;; longest = fast_size_below(longest - 1 - longest / 32)) {
    Index cells = 1;
    for (const int axis : pair.axes) cells *= shape[axis] = std::min(shape[axis], longest);
    if (cells <= most_cells) return shape;
  }
}

class MatchSearch {
 public:
  MatchSearch(Job& job, const FieldPair& pair)
      : job_(job), pair_(pair), small_(small_shape(pair)), padded_(small_), reach_(small_.size()) {
    for (const int axis : pair.axes) {
      reach_[axis] = small_[axis] * 4 / 5;
      padded_[axis] = fast_size_above(small_[axis] + reach_[axis]);
      match_.cell.push_back(static_cast<double>(pair.shape[axis]) / static_cast<double>(small_[axis]));
    }
  }

  RoughMatch run() && {
    const std::array modes = match_.modes = {low_modes(0), low_modes(1)};
    // The first three rounds clip the detail, so that a few bright cells cannot outvote the rest, and
    // discount a fixed pattern. The last two are for fields that show nothing else.
    const Index counter = job_.numbers++;
    const Index kept = job_.numbers++;
    const Expr round = expr::number(counter);
    const Expr coarse_at_rest = expr::number(kept);
    clips_ = round < 3;
    match_.detail = 0.8 * pow(2.5, where(clips_, round, round - 3));
    job_.begin_loop({.rounds = 5, .numbers = {counter, kept}, .start = expr::Formula({Expr(0), Expr(0)})});
    const Expr white = white_share(modes);
    const Comparison found = correlate({detail_of(modes[0], 0), detail_of(modes[1], 1)}, white);
    const Expr is_clear = stands_out(found);
    // A grainy sample at rest agrees in its coarse detail too, unlike a camera's pattern over two scenes.
    const Expr is_camera = ~clips_ & (white > 0.5 * match_.correlation) & (coarse_at_rest < 0.5 * white);
    match_.is_clear = is_clear & ~is_camera;
    match_.leeway = where(has_glare_, (1.25 + 3 * match_.fixed) * match_.detail, HUGE_VAL);
    job_.loops.back().stop = expr::Formula({match_.is_clear});
    job_.loops.back().next =
        expr::Formula({round + ~match_.is_clear, where(clips_, found.at_rest, coarse_at_rest)});
    job_.end_loop({});
    return std::move(match_);
  }

 private:
  /// Arrays over the lags.
  struct Comparison {
    int correlation;
    int score;
    Expr has_detail;
    Expr at_rest;  ///< The correlation at the shift 0.
  };

  double length(int axis) const { return static_cast<double>(small_[axis]); }
  Expr lag(int axis) const { return expr::index(axis) - static_cast<double>(reach_[axis]); }
  Expr width(int axis) const { return minimum(match_.detail, std::max(length(axis) / 16, 0.5)); }
  /// The cells at each end whose detail depends on what lies beyond the field.
  Expr margin(int axis) const { return minimum(rounded(1.5 * width(axis)), std::floor(length(axis) / 8)); }
  Expr inner_length(int axis) const { return length(axis) - 2 * margin(axis); }

  /// The small array with these amplitudes of cosines.
  int series_of(int modes) {
    std::vector<Transform> inverse =
        undoing(forward_transforms(small_, pair_.type, pair_.axes, {Kind::dct2}));
    for (Transform& step : inverse) step.scale = 1;
    return job_.transform(modes, inverse);
  }

  /// The amplitudes of a field's cosine series, as far as its small copy has them.
  int low_modes(std::size_t side) {
    std::vector<Transform> forward = forward_transforms(pair_.shape, pair_.type, pair_.axes, {Kind::dct2});
    for (Transform& step : forward) {
      step.after.to = small_[step.axis];
      step.scale = 1 / static_cast<double>(step.period());
    }
    const int modes = job_.transform(pair_.arrays[side], forward);
    const Expr power =
        expr::number(gather(job_, "power", Gathering::sum, {pow(widened(job_[modes]), 2)}, modes));
    match_.gains[side] = where(power > 0, 1 / sqrt(power), 0);
    match_.copies[side] = series_of(modes);
    // The first mode is the mean, and a transform of one value picks it out.
    for (Transform& step : forward) {
      step = forward_transform(step.axis, 1, false, Kind::dct2);
      step.before.from = small_[step.axis];
      step.scale = 0.5;
    }
    match_.means[side] = job_[job_.transform(modes, forward)];
    return modes;
  }

  Expr detail_gain() const {
    Expr laplacian;
    Expr gaussian = 1;
    for (const int axis : pair_.axes) {
      const Expr k2 = pow(expr::index(axis) * (width(axis) * (std::numbers::pi / length(axis))), 2);
      laplacian = laplacian + stored_as(k2, pair_.type);
      gaussian = gaussian * stored_as(where(k2 < 25, exp(-0.5 * k2), 0), pair_.type);
    }
    return laplacian * gaussian;
  }

  /// The part of the details' correlation at the shift 0 that is as strong in the highest modes, as the
  /// differences between a camera's pixels are.
  Expr white_share(const std::array<int, 2>& modes) {
    Expr k2;
    for (const int axis : pair_.axes)
      k2 = k2 + stored_as(pow(expr::index(axis) * (std::numbers::pi / length(axis)), 2), pair_.type);
    const Expr is_high = k2 > noise_band;
    const Expr a = widened(job_[modes[0]]) * match_.gains[0], b = widened(job_[modes[1]]) * match_.gains[1];
    const Expr weight = pow(detail_gain(), 2);
    const Index sums = gather(job_, "fixed pattern", Gathering::sum,
                              {a * b * is_high, is_high, weight, a * a * weight, b * b * weight,
                               a * a * is_high, b * b * is_high, pow(a * b, 2) * is_high},
                              modes[0]);
    const auto sum = [&](int i) { return expr::number(sums + i); };
    // Stripes have their power in few modes. Of white noise, this ratio is at most 3.
    const Expr is_white = sum(7) * sum(1) < 6 * sum(5) * sum(6);
    return is_white * sum(0) * sum(2) * inverse_of(sum(1) * sqrt(sum(3) * sum(4)));
  }

  /// The correlation of white noise's detail with itself, at each lag.
  Expr white_peak() const {
    Expr u2;
    for (const int axis : pair_.axes) u2 = u2 + stored_as(pow(lag(axis) / width(axis), 2) / 4, pair_.type);
    const auto rank = static_cast<double>(pair_.axes.size());
    return (1 - u2 * (4 / rank) + u2 * u2 * (4 / (rank * (rank + 2)))) * exp(-minimum(u2, 40));
  }

  /// The detail, and its square.
  std::vector<int> detail_of(int modes, std::size_t side) {
    Expr is_inner = 1;
    for (const int axis : pair_.axes) {
      const Expr from_end = minimum(expr::index(axis), length(axis) - 1 - expr::index(axis));
      is_inner = is_inner * stored_as(from_end >= margin(axis), pair_.type);
    }
    const int filtered =
        series_of(job_.pointwise("gain of the detail", job_[modes] * match_.gains[side] * detail_gain()));
    const Expr inner = job_[filtered] * is_inner;
    // The geometric mean hardly feels what is bright but small. Three times it is 1.6 sigma of noise.
    const Index sums =
        gather(job_, "size of the detail", Gathering::sum,
               {log(abs(job_[filtered]) + 1e-7) * is_inner, is_inner, inner * inner, abs(inner)}, filtered);
    const auto mean = [&](int i) { return expr::number(sums + i) / expr::number(sums + 1); };
    // Without noise, that mean can be as small as the rounding.
    const Expr limit = where(
        clips_, maximum(3 * exp(mean(0)), mean(3) * (0.1 + pow(mean(3), 2) * inverse_of(mean(2)))), HUGE_VAL);
    has_glare_ = has_glare_ | (mean(2) > limit * limit);
    const Expr detail = clamped(inner, -limit, limit);
    return job_.pointwise("detail", {detail, detail * detail}, {{small_, pair_.type}, {small_, pair_.type}});
  }

  /// The padded spectrum of an array that is 1 within the margins.
  Expr inner_spectrum() const {
    Expr spectrum = 1;
    for (const int axis : pair_.axes) {
      const Expr angle = expr::index(axis) * (std::numbers::pi / static_cast<double>(padded_[axis]));
      const Expr amplitude =
          where(equal(angle, 0), inner_length(axis), sin(angle * inner_length(axis)) / sin(angle));
      spectrum = spectrum *
                 stored_as(amplitude * exp(complex(0, angle * (1 - length(axis)))), complex_of(pair_.type));
    }
    return spectrum;
  }

  /// At each lag, the sums over the overlap of the details' product and of their two squares.
  std::vector<int> overlap_sums(const std::array<std::vector<int>, 2>& details) {
    std::vector<Transform> forward = forward_transforms(padded_, pair_.type, pair_.axes);
    for (Transform& step : forward) step.before.from = small_[step.axis];
    std::vector<Expr> spectra;
    for (const int array : {details[0][0], details[1][0], details[0][1], details[1][1]})
      spectra.push_back(job_[job_.transform(array, forward)]);
    const Expr inner = inner_spectrum();
    std::vector<int> sums = job_.pointwise(
        "products", {spectra[0] * conj(spectra[1]), spectra[2] * conj(inner), inner * conj(spectra[3])},
        std::vector(3, job_.arrays.back()));
    for (int& array : sums) {
      for (const int axis : pair_.channels) {
        Transform total = forward_transform(axis, pair_.shape[axis], false);
        total.after.to = 1;
        array = job_.transform(array, total);
      }
      array = job_.transform(array, to_lags(forward, reach_));
    }
    return sums;
  }

  /// The score is Fisher's transform of the correlation, weighted by how much of the fields it rests on.
  Comparison correlate(const std::array<std::vector<int>, 2>& details, const Expr& white) {
    const Index totals = gather(
        job_, "energy", Gathering::sum,
        {job_[details[0][1]], job_[details[1][1]], job_[details[0][0]] * job_[details[1][0]]}, details[0][1]);
    const std::array energy{expr::number(totals), expr::number(totals + 1)};
    const std::vector<int> sums = overlap_sums(details);
    const Expr at_rest = expr::number(totals + 2) * inverse_of(sqrt(energy[0] * energy[1]));
    match_.fixed = where(clips_, maximum(minimum(white, at_rest), 0), 0);
    // Where an overlap has less of the energy than this, its sums are mostly rounding.
    constexpr double least_share = 1e-4;
    const Expr share = sqrt(maximum(job_[sums[1]] * inverse_of(energy[0]), least_share) *
                            maximum(job_[sums[2]] * inverse_of(energy[1]), least_share));
    const Expr r = clamped(job_[sums[0]] * inverse_of(sqrt(energy[0] * energy[1])) / share, -1, 1);
    Expr overlap = 1;
    double cells = 1;
    for (const int axis : pair_.axes) {
      overlap = overlap * stored_as(maximum(1 - abs(lag(axis)) / inner_length(axis), 0), pair_.type);
      cells *= length(axis);
    }
    constexpr double least_overlap = 0.1;
    const Expr moved = clamped(r - match_.fixed * white_peak(), -1, 1);
    const Expr score = where(overlap < least_overlap, 0,
                             log((1 + 0.99 * moved) / (1 - 0.99 * moved)) * sqrt(minimum(overlap, share)));
    const std::vector<int> arrays = job_.pointwise("score", {r, score}, std::vector(2, job_.arrays[sums[0]]));
    const double rounding = with_precision(
        pair_.type, []<class Real>(Real) -> double { return 4 * std::numeric_limits<Real>::epsilon(); });
    return {arrays[0], arrays[1], minimum(energy[0], energy[1]) > cells * rounding * rounding, at_rest};
  }

  /// The best score, and its lag along each axis.
  std::pair<Expr, std::vector<Expr>> best_of(int score) {
    Expr place = 1;
    std::vector<double> strides{1};
    for (const int axis : pair_.axes) {
      place = place + expr::index(axis) * strides.back();
      strides.push_back(strides.back() * static_cast<double>(2 * reach_[axis] + 1));
    }
    const Index peak = gather(job_, "search for the peak", Gathering::peak, {job_[score], place}, score);
    std::vector<Expr> lags(pair_.axes.size());
    Expr rest = expr::number(peak + 1) - 1;
    for (std::size_t i = lags.size(); i-- > 0;) {
      const Expr index = rounded((rest + 0.5) / strides[i] - 0.5);
      rest = rest - index * strides[i];
      lags[i] = index - static_cast<double>(reach_[pair_.axes[i]]);
    }
    return {expr::number(peak), lags};
  }

  /// Fits a parabola along each axis, for the shift. Returns whether a lag lies beyond the peak's slopes.
  Expr fit_peak(int correlation, const std::vector<Expr>& lags) {
    const auto value_at = [&](std::size_t moved, double step) {
      Expr is_there = 1;
      for (std::size_t i = 0; i < lags.size(); ++i)
        is_there =
            is_there & stored_as(equal(lag(pair_.axes[i]), lags[i] + (i == moved ? step : 0)), pair_.type);
      return job_[correlation] * is_there;
    };
    std::vector<Expr> values{value_at(0, 0)};
    for (std::size_t i = 0; i < lags.size(); ++i)
      values.insert(values.end(), {value_at(i, -1), value_at(i, 1)});
    Index next = gather(job_, "shape of the peak", Gathering::sum, values, correlation);
    const Expr top = match_.correlation = expr::number(next++);
    Expr distance;
    for (std::size_t i = 0; i < lags.size(); ++i) {
      const Expr below = expr::number(next++);
      const Expr above = expr::number(next++);
      const Expr curvature = maximum(2 * top - below - above, 1e-9);
      const Expr centre = lags[i] + clamped((above - below) / (2 * curvature), -0.5, 0.5);
      // The limit keeps the ridge that stripes give from counting as one peak.
      const Expr radius =
          clamped(2 * sqrt(maximum(top, 0) / curvature), 2, std::max(2.0, length(pair_.axes[i]) / 4));
      // Periodic fields match again one length further on, which is the same shift.
      const Expr apart = abs(lag(pair_.axes[i]) - centre);
      distance = distance +
                 stored_as(pow(minimum(apart, abs(apart - length(pair_.axes[i]))) / radius, 2), pair_.type);
      match_.shift.push_back(centre * match_.cell[i]);
    }
    return distance > 1;
  }

  /// A clear peak is well above the next best, both by their ratio and by the scatter of all other scores.
  Expr stands_out(const Comparison& found) {
    const auto [best, lags] = best_of(found.score);
    match_.excess = tanh(best / 2);
    const Expr other = where(fit_peak(found.correlation, lags), job_[found.score], 0);
    const Expr rival = expr::number(gather(job_, "next best", Gathering::highest, {other}, found.score));
    const Index sums =
        gather(job_, "scatter", Gathering::sum, {other * other, ~equal(other, 0)}, found.score);
    const Expr scatter = sqrt(expr::number(sums) / expr::number(sums + 1));
    // Taking off a fixed pattern leaves a little of it.
    return found.has_detail & (match_.excess > 0.25 * match_.fixed) & (best > 1.6 * rival) &
           (best > rival + 3 * scatter);
  }

  Job& job_;
  const FieldPair& pair_;
  Shape small_;
  Shape padded_;
  Shape reach_;
  Expr clips_;
  Expr has_glare_;  ///< Most of the detail's energy was clipped away.
  RoughMatch match_;
};

}  // namespace

RoughMatch search_for_match(Job& job, const FieldPair& pair) { return MatchSearch(job, pair).run(); }

}  // namespace bigfft::detail
