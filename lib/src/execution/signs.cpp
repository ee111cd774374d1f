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
      with_number(values.type, [&]<class Real>(Real) { add_task<Real>(values.part(tasks[task])); });
    });
  }

  /// The array would take longer to leave the card than a deconvolution takes there.
  void add_on_card(View values, Engine& engine) {
    values.box = box_of(values.box.shape());
    const Array array{values.box.end, values.type, "input"};
    Job job;
    const expr::Expr value = scale * (widened(job[job.input(array)]) - expr::number(0));
    job.reduce({.name = "signs", .first = 1}, {maximum(value, 0), maximum(-value, 0)}, array);
    std::vector<double> numbers(job.numbers);
    numbers[0] = background_;
    Pass pass(std::move(job), {0});
    pass.tile = pass.domain;
    pass.device_arrays = true;
    pass.ports[0].strides = values.strides;
    const Buffer memory = engine.allocate_tiles(engine.model().footprint(pass, true).bytes(1));
    const std::unique_ptr<Program> program = engine.compile(pass);
    program->begin(memory.get(), numbers);
    program->process(0, {box_of(pass.domain), {{values}}});
    program->end();
    sums_ = {sums_[0] + numbers[1], sums_[1] + numbers[2]};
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
  static constexpr double scale = 0x1p-32;  ///< So that the largest doubles have a sum.

  template <class Real>
  void add_task(const View& values) {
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
    values.place == Place::device ? sums.add_on_card(values, engine) : sums.add(values);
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
