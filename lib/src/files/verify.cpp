#include "files/verify.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <utility>

#include "files/trig_terms.hpp"

// The samples are a grid: a few output indices along each transformed axis, in a few batches. Their direct
// sums then separate, and only the sum along the first axis that is summed, the line, touches every value.
namespace bigfft::detail {
namespace {

using Complex = std::complex<double>;
using WideComplex = std::complex<long double>;

constexpr Index lanes = 4;  ///< Samples along the line that are summed together.
constexpr Index samples_per_axis = 16;
constexpr Index most_samples = 8192;
/// Sums in double precision run over at most this many terms; longer ones are finished in long double.
constexpr Index block_length = 256;
constexpr Index block_values = 512 * KiB;

/// Squares of doubles can leave their range, so the energy goes between ranks in each of these units.
constexpr std::array<int, 3> energy_exponents{-1400, 0, 1400};

/// One index from each of `count` equal parts of a length. None is favoured: a sample at zero frequency would
/// let a large mean hide every other error.
Shape draw_samples(Index length, Index count, std::mt19937_64& random) {
  Shape samples(std::min(length, count));
  for (int part = 0; part < std::ssize(samples); ++part) {
    const Box range = slab_of(box_of({length}), 0, part, static_cast<int>(samples.size()));
    samples[part] = range.begin[0] + static_cast<Index>(random() % range.extent(0));
  }
  return samples;
}

/// Calls `body` with every index that `map` fills from input `j`.
template <class Body>
void for_each_target(const AxisMap& map, Index j, const Body& body) {
  const Index end = std::min(map.to, map.filled);
  if (map.boundary == Boundary::zero) {
    if (const Index i = j - map.offset; i >= 0 && i < end) body(i);
    return;
  }
  const Index period = map.boundary == Boundary::wrap ? map.from : 2 * map.from;
  const auto repeat = [&](Index image) {
    for (Index i = ((image - map.offset) % period + period) % period; i < end; i += period) body(i);
  };
  repeat(j);
  if (map.boundary == Boundary::reflect) repeat(period - 1 - j);
}

}  // namespace

/// What a range of inputs along one axis adds to each sample along it, and to the mean square of all outputs.
struct Weights {
  Index samples = 1;
  std::vector<Complex> to_sample{1};  ///< For each input, for each sample.
  std::vector<double> to_energy{1};

  Index inputs() const { return std::ssize(to_energy); }
};

class SampledAxis {
 public:
  SampledAxis(const Transform& step, Index count, std::mt19937_64& random)
      : step_(step),
        inverse_(step.direction == Direction::inverse),
        samples_(draw_samples(step.after.to, count, random)) {
    if (!step.is_dft()) trig_.emplace(step);
    for (Index i = 0; i < std::min(block_length, step.length); ++i) {
      for (const Index sample : samples_)
        first_twiddles_.push_back(twiddle(sample, i) * std::conj(twiddle(sample, 0)));
    }
  }

  int axis() const { return step_.axis; }
  Index length() const { return step_.length; }
  const Shape& samples() const { return samples_; }

  /// The samples are padded with zeros to a multiple of `multiple`.
  Weights weights(const Box& block, Index multiple) const {
    const Index count = std::ssize(samples_);
    const Index inputs = block.extent(axis());
    const Index padded = round_up(count, multiple);
    Weights weights{padded, std::vector<Complex>(inputs * padded), std::vector<double>(inputs)};
    std::vector<Complex> base(count);
    Index base_index = -1;
    for (Index j = 0; j < inputs; ++j) {
      for_each_target(step_.before, block.begin[axis()] + j, [&](Index i) {
        const Index rest = i % block_length;
        if (std::exchange(base_index, i - rest) != i - rest) {
          for (Index s = 0; s < count; ++s) base[s] = twiddle(samples_[s], base_index);
        }
        // A mode of a half spectrum stands for its conjugate too, and the real part is taken at the end.
        const double modes = inverse_ && step_.real && i != 0 && 2 * i != step_.length ? 2 : 1;
        weights.to_energy[j] += trig_ ? 2 : modes;
        for (Index s = 0; s < count; ++s) {
          const Complex phase = base[s] * first_twiddles_[rest * count + s];
          weights.to_sample[j * padded + s] +=
              trig_ ? trig_->amplitude(samples_[s], i) * phase.real() : modes * phase;
        }
      });
    }
    return weights;
  }

 private:
  Complex twiddle(Index sample, Index i) const {
    const Index k = step_.after.source(sample);
    if (k < 0) return 0;
    if (trig_) return trig_->phase(k, i);
    const auto turns = static_cast<long double>(static_cast<__int128_t>(k) * i % step_.length) / step_.length;
    return Complex(std::polar(1.0L, (inverse_ ? 2 : -2) * std::numbers::pi_v<long double> * turns));
  }

  Transform step_;
  bool inverse_;
  Shape samples_;
  std::optional<TrigTerms> trig_;
  std::vector<Complex> first_twiddles_;
};

/// Sums one line, times `gain`, into `weights.samples` values, and returns its energy.
template <class Real, bool complex>
double sum_line(const std::byte* line, Index stride, double gain, const Weights& weights, Complex* sums) {
  double energy = 0;
  for (Index first = 0; first < weights.samples; first += lanes) {
    std::array<double, 2 * lanes> of_real{};
    std::array<double, 2 * lanes> of_imag{};
    energy = 0;
    for (Index j = 0; j < weights.inputs(); ++j) {
      const auto* value = reinterpret_cast<const Real*>(line + j * stride);
      const auto* weight = reinterpret_cast<const double*>(&weights.to_sample[j * weights.samples + first]);
      const double real = gain * value[0];
      const double imag = complex ? gain * value[1] : 0;
      for (Index n = 0; n < 2 * lanes; ++n) {
        of_real[n] += real * weight[n];
        if (complex) of_imag[n] += imag * weight[n];
      }
      energy += weights.to_energy[j] * (real * real + imag * imag);
    }
    for (Index s = 0; s < lanes; ++s) {
      sums[first + s] = {of_real[2 * s] - of_imag[2 * s + 1], of_real[2 * s + 1] + of_imag[2 * s]};
    }
  }
  return energy;
}

auto line_summer(Type type) {
  return with_precision(type, [&]<class Real>(Real) {
    return is_complex(type) ? &sum_line<Real, true> : &sum_line<Real, false>;
  });
}

/// Adds the sums over the inner axes at input `j` of the next axis to the sums over that axis too.
void spread(const std::vector<Complex>& inner, const Weights& weights, Index j, std::vector<Complex>& outer) {
  auto sum = outer.begin();
  for (Index s = 0; s < weights.samples; ++s) {
    const Complex weight = weights.to_sample[j * weights.samples + s];
    for (const Complex& value : inner) *sum++ += weight * value;
  }
}

/// The line comes first: the innermost axis that is long enough to be worth a loop, or else the longest.
std::vector<Transform> in_summing_order(std::vector<Transform> steps) {
  std::ranges::sort(steps, std::greater<>(), [](const Transform& step) {
    return std::pair(std::min<Index>(step.before.from, 32), step.axis);
  });
  return steps;
}

struct Verifier::State {
  Type output_type;
  long double norm_scale = 1;
  std::vector<SampledAxis> axes{};  ///< In summing order.
  std::vector<Box> batches{};       ///< Of the input: whole along `axes`, one index along the others.
  Index line_samples = 0;           ///< Padded to whole lanes.
  Index batch_samples = 0;          ///< With that padding.

  std::mutex mutex{};
  std::vector<WideComplex> sums{};  ///< By batch, then by `axes` from last to first.
  long double energy = 0;

  void add_block(const View& block, Index batch, double gain = 1) {
    std::array<Weights, 3> weights;
    std::array<Index, 3> strides{};
    for (std::size_t n = 0; n < axes.size(); ++n) {
      weights[n] = axes[n].weights(block.box, n == 0 ? lanes : 1);
      strides[n] = block.strides[axes[n].axis()];
    }
    const auto sum = line_summer(block.type);
    std::vector<Complex> line(line_samples);
    std::vector<Complex> plane(line_samples * weights[1].samples);
    std::vector<Complex> volume(batch_samples);
    double block_energy = 0;
    for (Index z = 0; z < weights[2].inputs(); ++z) {
      std::ranges::fill(plane, 0);
      for (Index y = 0; y < weights[1].inputs(); ++y) {
        const double line_energy =
            sum(block.data + z * strides[2] + y * strides[1], strides[0], gain, weights[0], line.data());
        block_energy += weights[2].to_energy[z] * weights[1].to_energy[y] * line_energy;
        spread(line, weights[1], y, plane);
      }
      spread(plane, weights[2], z, volume);
    }
    // Values near either end of the range of doubles are summed again, nearer its middle.
    if (gain == 1 && is_double(block.type) && (block_energy < 0x1p-900 || !std::isfinite(block_energy)))
      return add_block(block, batch, block_energy < 1 ? 0x1p600 : 0x1p-600);
    const long double scale = norm_scale / gain;
    std::scoped_lock lock(mutex);
    for (Index s = 0; s < batch_samples; ++s)
      sums[batch * batch_samples + s] += scale * WideComplex(volume[s]);
    energy += scale * scale * block_energy;
  }

  /// The one-element box of the output for an index of `sums`; none for padding.
  std::optional<Box> position(Index index) const {
    Box box = batches[index / batch_samples];
    for (const SampledAxis& axis : axes) {
      const Index count = &axis == &axes.front() ? line_samples : std::ssize(axis.samples());
      if (index % count >= std::ssize(axis.samples())) return std::nullopt;
      const Index sample = axis.samples()[index % count];
      box = with_range(box, axis.axis(), sample, sample + 1);
      index /= count;
    }
    return box;
  }
};

Verifier::Verifier(const Job& job) : state_(new State{job.output_array().type}) {
  const Shape& input_shape = job.input_array().shape;
  State& state = *state_;
  std::mt19937_64 random(1);  // Every rank must draw the same samples.
  const std::vector<Transform> order = in_summing_order(job.transforms());
  Shape one_batch(input_shape.size(), 1);
  for (const Transform& step : order) {
    const bool few = state.axes.empty() && order.size() > 1;
    state.norm_scale *= step.scale;
    state.axes.emplace_back(step, few ? lanes : samples_per_axis, random);
    one_batch[step.axis] = input_shape[step.axis];
  }
  state.batch_samples = state.line_samples = round_up(std::ssize(state.axes[0].samples()), lanes);
  for (std::size_t n = 1; n < order.size(); ++n) state.batch_samples *= std::ssize(state.axes[n].samples());

  const Tiling batches(box_of(input_shape), one_batch);
  for (const Index batch : draw_samples(batches.count(), most_samples / state.batch_samples, random)) {
    state.batches.push_back(batches[batch]);
  }
  state.sums.resize(state.batches.size() * state.batch_samples);
}

Verifier::~Verifier() = default;

void Verifier::add(const View& tile, ThreadPool& pool) {
  Shape block(tile.strides.size(), 1);
  for (const SampledAxis& axis : state_->axes) {
    block[axis.axis()] =
        std::min({tile.box.extent(axis.axis()), block_length, block_values / product(block)});
  }
  std::vector<std::pair<Index, Tiling>> parts;  // They all have the same number of blocks.
  for (Index batch = 0; batch < std::ssize(state_->batches); ++batch) {
    const Box part = intersect(state_->batches[batch], tile.box);
    if (part.size() > 0) parts.emplace_back(batch, Tiling(part, block));
  }
  const Index count = std::ssize(parts);
  pool.for_each(parts.empty() ? 0 : count * parts[0].second.count(), [&](Index task) {
    const auto& [batch, blocks] = parts[task % count];
    state_->add_block(tile.part(blocks[task / count]), batch);
  });
}

std::vector<double> Verifier::sums() const {
  std::vector<double> flat;
  for (const WideComplex& sum : state_->sums) {
    flat.insert(flat.end(), {static_cast<double>(sum.real()), static_cast<double>(sum.imag())});
  }
  for (const int exponent : energy_exponents)
    flat.push_back(static_cast<double>(std::ldexp(state_->energy, -exponent)));
  return flat;
}

double Verifier::error(const std::vector<double>& sums, Source& output) const {
  const Type type = state_->output_type;
  long double difference = 0;
  long double norm = 0;
  Index samples = 0;
  for (Index s = 0; s < std::ssize(state_->sums); ++s) {
    const std::optional<Box> position = state_->position(s);
    if (!position) continue;
    const WideComplex wanted(sums[2 * s], is_complex(type) ? sums[2 * s + 1] : 0);
    const WideComplex found = with_precision(type, [&]<class Real>(Real) {
      std::array<Real, 2> buffer{};
      const Pieces pieces = output.read(dense_view(reinterpret_cast<std::byte*>(&buffer), type, *position));
      const auto* value = reinterpret_cast<const Real*>(pieces.front().data);
      return WideComplex(value[0], is_complex(type) ? value[1] : 0);
    });
    difference += std::norm(found - wanted);
    norm += std::norm(wanted);
    ++samples;
  }
  // Rounding errors follow the size of the whole result, and the samples may have missed all its peaks. By
  // Parseval's theorem, the mean square of a batch's outputs is the energy of its inputs.
  const std::span energies = std::span(sums).last(energy_exponents.size());
  std::size_t unit = 0;
  while (unit + 1 < energies.size() && !std::isfinite(energies[unit])) ++unit;
  const long double typical = std::ldexp(static_cast<long double>(energies[unit]), energy_exponents[unit]) /
                              std::ssize(state_->batches);
  // Denormal numbers are rounded as coarsely as the least normal one, so every input counts as at least that.
  long double least = is_double(type) ? DBL_MIN : FLT_MIN;
  least *= least;
  for (const SampledAxis& axis : state_->axes) least *= axis.length();
  norm = std::max(norm, std::max(typical, least) * samples);
  if (difference == 0) return 0;
  const auto error = static_cast<double>(std::sqrt(difference / norm));
  return std::isnan(error) ? HUGE_VAL : error;
}

}  // namespace bigfft::detail
