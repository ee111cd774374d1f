#include "files/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numbers>
#include <numeric>

#include "files/open/chosen_array.hpp"
#include "files/open/options.hpp"
#include "files/open/output.hpp"
#include "files/resume/run_files.hpp"
#include "geometry/box.hpp"
#include "support/machine.hpp"
#include "support/thread_pool.hpp"

namespace bigfft::detail {
namespace {

struct Wave {
  double amplitude;
  std::array<Index, 3> cycles;  ///< Over the whole length of each of the last three axes.
};
constexpr std::array<Wave, 3> waves{{{1, {0, 3, 4}}, {0.5, {5, 0, 12}}, {0.25, {15, 8, 0}}}};

constexpr Index largest_buffer = 8 * MiB;
constexpr Index smallest_buffer = KiB;

/// The finaliser of the SplitMix64 generator.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Each value is a function of its index alone, so it does not depend on how the work is split.
class Pattern {
 public:
  explicit Pattern(const TestVolume& volume) : key_(mix(volume.seed)) {
    const auto axes = std::min<Index>(3, std::ssize(volume.shape));
    std::copy(volume.shape.end() - axes, volume.shape.end(), lengths_.end() - axes);
    for (std::size_t w = 0; w < waves.size(); ++w) {
      for (Index i = 0; i < segment; ++i) {
        const std::complex<double> value = wave_at(waves[w], {0, 0, i}) * waves[w].amplitude;
        cosines_[w][i] = value.real();
        sines_[w][i] = value.imag();
      }
    }
  }

  /// Fills `values` with the elements from `begin` to `end`, in C order.
  template <class Real, bool complex>
  void fill(Index begin, Index end, Real* values) const {
    while (begin < end) {
      const Index row = begin / lengths_[2];
      const Index column = begin % lengths_[2];
      const Index first = column % segment;
      const Index count = std::min({segment - first, lengths_[2] - column, end - begin});
      std::array<std::complex<double>, waves.size()> start;
      for (std::size_t w = 0; w < waves.size(); ++w) {
        start[w] = wave_at(waves[w], {row / lengths_[1] % lengths_[0], row % lengths_[1], column - first});
      }
      for (Index i = first; i < first + count; ++i, ++begin) {
        const std::uint64_t bits = mix(key_ + 0x9e3779b97f4a7c15 * static_cast<std::uint64_t>(begin + 1));
        double real = noise(bits);
        double imag = noise(bits >> 32);
        for (std::size_t w = 0; w < waves.size(); ++w) {
          real += start[w].real() * cosines_[w][i] - start[w].imag() * sines_[w][i];
          imag += start[w].real() * sines_[w][i] + start[w].imag() * cosines_[w][i];
        }
        *values++ = static_cast<Real>(real);
        if (complex) *values++ = static_cast<Real>(imag);
      }
    }
  }

 private:
  /// Along a row, a wave is a table this long times its value at the start of each segment.
  static constexpr Index segment = 256;

  /// Uniform between -1/2 and 1/2.
  static double noise(std::uint64_t bits) { return static_cast<std::int32_t>(bits) * 0x1p-32; }

  std::complex<double> wave_at(const Wave& wave, const std::array<Index, 3>& index) const {
    double turns = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      turns += static_cast<double>(wave.cycles[axis] * index[axis] % lengths_[axis]) / lengths_[axis];
    }
    return std::polar(1.0, 2 * std::numbers::pi * turns);
  }

  std::uint64_t key_;
  std::array<Index, 3> lengths_{1, 1, 1};
  std::array<std::array<double, segment>, waves.size()> cosines_{};
  std::array<std::array<double, segment>, waves.size()> sines_{};
};

struct Buffers {
  int count;  ///< One for each thread.
  Shape tile;
};

Buffers plan_buffers(const TestVolume& volume, const formats::OutputArray& array, const Options& options) {
  if (options.threads < 0 || options.host_memory < 0) {
    throw InvalidArgument("the number of threads and the host memory cannot be negative; 0 is the default");
  }
  const Index budget = options.host_memory > 0 ? options.host_memory : default_host_budget();
  const Index element = size_of(volume.type);
  const Index writer = array.writer_bytes(volume.type);
  const Index least = round_up(std::max(smallest_buffer, product(array.grain()) * element) + writer, KiB);
  if (budget < least) {
    throw BudgetTooSmall(fmt::format("{} bytes of host memory are too few for a buffer", budget),
                         Budget::host, least);
  }
  const Index bytes = product(volume.shape) * element;
  const Index count = std::min<Index>({options.threads > 0 ? options.threads : usable_cores(), budget / least,
                                       ceil_div(budget, 64 * KiB), ceil_div(bytes, 64 * KiB)});
  const Index each = std::min(largest_buffer, budget / count - writer);
  return {static_cast<int>(count),
          array.is_folder() ? array.grain() : run_shape(volume.shape, each / element)};
}

template <class Real>
void fill_tile(const Pattern& pattern, const Shape& shape, const View& tile) {
  const auto fill = is_complex(tile.type) ? &Pattern::fill<Real, true> : &Pattern::fill<Real, false>;
  const Shape strides = dense_strides(shape, 1);
  const Index first = std::inner_product(strides.begin(), strides.end(), tile.box.begin.begin(), Index{0});
  const LoopNest nest(tile.box.shape(), strides, tile.strides);
  const bool has_rows = nest.loops[0].from_stride == 1;
  nest.for_each_outside(has_rows ? 1 : 0, [&](Index from, Index to) {
    (pattern.*fill)(first + from, first + from + (has_rows ? nest.loops[0].count : 1),
                    reinterpret_cast<Real*>(tile.data + to));
  });
}

template <class Real>
void write_values(const TestVolume& volume, const Buffers& buffers, Sink& sink, const Monitor& monitor) {
  const Pattern pattern(volume);
  const Index element = size_of(volume.type);
  const Index total = product(volume.shape);
  const Tiling tiles(box_of(volume.shape), buffers.tile);
  std::atomic<Index> next = 0;
  std::atomic<Index> done = 0;
  ThreadPool(buffers.count).for_each(buffers.count, [&](Index thread) {
    try {
      std::vector<Real> values(product(buffers.tile) * element / sizeof(Real));
      for (Index i = 0; (i = next++) < tiles.count();) {
        if (thread == 0 && monitor) monitor({0, 1, done * element, total * element});
        const View tile = dense_view(reinterpret_cast<std::byte*>(values.data()), volume.type, tiles[i]);
        fill_tile<Real>(pattern, volume.shape, tile);
        sink.write({tile});
        done += tile.box.size();
      }
    } catch (...) {
      next = tiles.count();
      throw;
    }
  });
}

}  // namespace

void write_test_volume(const TestVolume& volume, const Options& options, const Monitor& monitor) {
  check_shape(volume.shape);
  const FileArray output = located({volume.output, volume.output_dataset});
  check_dataset_name(output.dataset);
  if (volume.output.empty()) throw InvalidArgument("a test volume needs the name of its output file");
  const std::filesystem::path path = without_last_slash(output.file);
  const formats::NumberFormat number = formats::number_of(volume.type);
  std::vector<std::string> no_warnings;
  const auto array =
      describe_output({path, output.dataset, volume.shape, number}, number.name(), no_warnings);
  const Buffers buffers = plan_buffers(volume, *array, options);

  const auto refuse_to_discard = [&](const std::string& message) {
    if (volume.force || !message.starts_with("warning:")) return;
    throw InvalidArgument(fmt::format(
        "a stopped run has saved progress for {}; choose another name, or discard it with `force`",
        path.string()));
  };
  Team alone;
  RunFiles files(alone, {.arrays = {array.get()}, .force = volume.force, .on_message = refuse_to_discard});
  RunPlan plan;
  plan.writers = {buffers.count};
  files.start(plan);
  with_precision(volume.type,
                 [&]<class Real>(Real) { write_values<Real>(volume, buffers, files.output(0), monitor); });
  const auto tick = [&] {
    if (monitor) monitor({0, 1, array->bytes(), array->bytes()});
  };
  files.finish_arrays(tick);
  tick();
  files.commit();
}

}  // namespace bigfft::detail
