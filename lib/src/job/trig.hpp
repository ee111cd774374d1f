#pragma once

#include <cmath>
#include <numbers>

#include "geometry/axis_map.hpp"

// A cosine or sine transform is an FFT with a mixing of the line's real numbers on either side. Both engines
// take the mixings from here. A complex line counts as two real ones.
namespace bigfft::detail {

/// first_weight * line[first] + second_weight * line[second].
template <class Real>
struct Mix {
  Index first = 0;
  Real first_weight = 0;
  Index second = first;
  Real second_weight = 0;

  BIGFFT_HOST_DEVICE Mix times(Real factor) const {
    return {first, first_weight * factor, second, second_weight * factor};
  }
};

/// SciPy's unscaled forward transform of `n` points. Each sine transform but the first is its cosine
/// transform with one side reversed and the other's signs alternating.
struct TrigRule {
  int type = 2;
  bool sine = false;
  Index n = 1;
  bool orthogonal = false;
  double scale = 1;
  AxisMap before{};
  AxisMap after{};  ///< A DCT-I goes on evenly past `n`, for as long as `after.from` says.

  /// The FFT is forward and real for types 1 and 2, inverse and real for type 3, forward and complex for
  /// type 4.
  BIGFFT_HOST_DEVICE Index fft_length() const { return type != 1 ? n : sine ? 2 * (n + 1) : 2 * (n - 1); }
  /// The real numbers that it takes and gives.
  Index fft_inputs() const { return type == 4 ? 2 * n : type == 3 ? n / 2 * 2 + 2 : fft_length(); }
  Index fft_outputs() const { return type == 4 ? 2 * n : type == 3 ? n : fft_length() / 2 * 2 + 2; }

  /// Real number `i` of the FFT's input, from the step's input.
  template <class Real>
  BIGFFT_HOST_DEVICE Mix<Real> into_fft(Index i) const {
    Mix<Real> mix = cosine_into_fft<Real>(i).times(static_cast<Real>(scale));
    find_input(mix.first, mix.first_weight);
    find_input(mix.second, mix.second_weight);
    return mix;
  }

  /// Value `i` of the step's result, from the real numbers of the FFT's.
  template <class Real>
  BIGFFT_HOST_DEVICE Mix<Real> out_of_fft(Index i) const {
    Index k = after.source(i);
    if (k < 0) return {};
    if (type == 1 && sine) return {2 * k + 3, -1};
    if (type == 1 && k >= n) k = fft_length() - k;
    if (type == 2 && sine) k = n - 1 - k;
    const bool at_end = type <= 2 && (k == 0 || (type == 1 && k == n - 1));
    const double sign = sine && type >= 3 && k % 2 == 1 ? -1 : 1;
    return cosine_out_of_fft<Real>(k).times(
        static_cast<Real>(orthogonal && at_end ? std::numbers::sqrt2 / 2 : sign));
  }

 private:
  template <class Real>
  struct Turn {
    Real cosine;
    Real sine;
  };
  /// Of the angle pi * eighths / (4 n).
  template <class Real>
  BIGFFT_HOST_DEVICE Turn<Real> turn(Index eighths) const {
    const Real angle =
        static_cast<Real>(eighths) / static_cast<Real>(4 * n) * static_cast<Real>(std::numbers::pi);
    return {std::cos(angle), std::sin(angle)};
  }

  /// Makhoul's order: the even points, then the odd ones backwards.
  BIGFFT_HOST_DEVICE Index point_at(Index place) const {
    return 2 * place < n ? 2 * place : 2 * (n - place) - 1;
  }
  BIGFFT_HOST_DEVICE Index place_of(Index point) const {
    return point % 2 == 0 ? point / 2 : n - 1 - point / 2;
  }

  template <class Real>
  BIGFFT_HOST_DEVICE Mix<Real> cosine_into_fft(Index i) const {
    if (type == 1 && !sine) return {i < n ? i : fft_length() - i, 1};
    if (type == 1 && (i == 0 || i == n + 1)) return {};
    if (type == 1) return i <= n ? Mix<Real>{i - 1, 1} : Mix<Real>{2 * n + 1 - i, -1};
    if (type == 2) return {point_at(i), 1};
    const Index k = i / 2;
    const bool imaginary = i % 2 == 1;
    if (type == 3 && k == 0) return {0, static_cast<Real>(imaginary ? 0 : 1)};
    const Turn<Real> w = turn<Real>(type == 3 ? 2 * k : 4 * k);
    if (type == 3) return {k, imaginary ? w.sine : w.cosine, n - k, imaginary ? -w.cosine : w.sine};
    return Mix<Real>{point_at(k), imaginary ? -w.sine : w.cosine}.times(2 * k < n ? 1 : -1);
  }

  template <class Real>
  BIGFFT_HOST_DEVICE Mix<Real> cosine_out_of_fft(Index k) const {
    if (type == 1) return {2 * k, 1};
    if (type == 3) return {place_of(k), 1};
    if (type == 2 && k == 0) return {0, 2};
    const Turn<Real> w = turn<Real>(type == 2 ? 2 * k : 2 * k + 1);
    if (type == 4 || 2 * k <= n) return {2 * k, 2 * w.cosine, 2 * k + 1, 2 * w.sine};
    return {2 * (n - k), 2 * w.cosine, 2 * (n - k) + 1, -2 * w.sine};
  }

  /// From a point of the cosine transform to a value of the step's input.
  template <class Real>
  BIGFFT_HOST_DEVICE void find_input(Index& point, Real& weight) const {
    const bool at_end = type == 3 ? point == 0 : type == 1 && !sine && (point == 0 || point == n - 1);
    if (orthogonal && at_end) weight *= static_cast<Real>(std::numbers::sqrt2);
    if (sine && type == 2 && point % 2 == 1) weight = -weight;
    point = before.source(sine && type >= 3 ? n - 1 - point : point);
    if (point >= 0) return;
    point = 0;
    weight = 0;
  }
};

}  // namespace bigfft::detail
