#include "execution/signs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "execution/scan.hpp"
#include "support/thread_pool.hpp"

namespace bigfft::detail {
namespace {

class SignedSums {
 public:
  SignedSums(ThreadPool& threads, double background) : threads_(threads), background_(background) {}

  /// Takes a real view in host memory.
  void add(const View& values) {
    const Tiling tasks(values.box, run_shape(values.box.shape(), 64 * KiB));
    threads_.for_each(tasks.count(), [&](Index task) {
      with_precision(values.type, [&]<class Real>(Real) { add_task<Real>(values.part(tasks[task])); });
    });
  }

  bool judge(Team& team) {
    team.sum(sums_);
    const auto [positive, negative] = sums_;
    // Noise about the right background is as much negative as positive, if the image is mostly dark.
    if (background_ > 0 && negative > 2 * positive) {
      throw InvalidArgument(fmt::format(
          "`background` {} lies above most of the input; give the level that the camera records in the dark",
          background_));
    }
    if (background_ > 0) return false;
    if (negative > most_negative_share * positive) {
      throw InvalidArgument(fmt::format(
          "the input is signed data: its negative values sum to over {} of its positive ones, and "
          "Richardson-Lucy is for counts of light; give the image as it was before its mean or an offset was "
          "subtracted",
          most_negative_share));
    }
    return negative > 0;
  }

 private:
  template <class Real>
  void add_task(const View& values) {
    constexpr double scale = 0x1p-32;  // So that the largest doubles have a sum.
    const LoopNest nest(values.box.shape(), values.strides, values.strides);
    double positive = 0;
    double negative = 0;
    nest.for_each_outside(1, [&](Index row, Index /*same*/) {
      for (Index i = 0; i < nest.loops[0].count; ++i) {
        const double value =
            scale *
            (*reinterpret_cast<const Real*>(values.data + row + i * nest.loops[0].from_stride) - background_);
        positive += std::max(value, 0.0);
        negative -= std::min(value, 0.0);
      }
    });
    const std::scoped_lock lock(mutex_);
    sums_ = {sums_[0] + positive, sums_[1] + negative};
  }

  ThreadPool& threads_;
  double background_;
  std::mutex mutex_;
  std::array<double, 2> sums_{};  ///< Of the positive values, and of the negative ones' magnitudes.
};

}  // namespace

bool check_signs(const View& part, double background, Engine& engine, Team& team) {
  SignedSums sums(engine.host_threads(), background);
  team.together([&] {
    if (part.box.size() == 0) return;
    const View values = permuted(part, memory_order(part));
    if (values.place != Place::device) return sums.add(values);
    const Shape tile = run_shape(values.box.shape(), 4 * MiB / size_of(values.type));
    const Buffer memory = engine.allocate_near(product(tile) * size_of(values.type));
    const Tiling tiles(values.box, tile);
    for (Index index = 0; index < tiles.count(); ++index) {
      const View near = dense_view(memory.get(), values.type, tiles[index], engine.near_place());
      engine.copy_now(values.part(near.box), near);
      sums.add(near);
    }
  });
  return sums.judge(team);
}

bool check_signs(Source& source, const Array& array, double background, const Shape& grain,
                 std::span<std::byte> buffer, Engine& engine, Team& team, const std::function<void()>& tick) {
  SignedSums sums(engine.host_threads(), background);
  scan(source, array, grain, buffer, team, [&](const View& values) {
    sums.add(values);
    tick();
  });
  return sums.judge(team);
}

}  // namespace bigfft::detail
