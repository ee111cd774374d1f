#include <algorithm>

#include "engines/cuda/card_formulas.hpp"
#include "engines/cuda/cuda_program.hpp"
#include "engines/cuda/script.hpp"
#include "engines/cuda/tile_kernels.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

class ScriptProgram : public Program {
 public:
  ScriptProgram(Gpu& gpu, const Pass& pass)
      : gpu_(gpu),
        pass_(pass),
        formulas_(gpu, pass.job),
        scripts_(pass, [&](const FftShape& shape) { return gpu.plans.workspace_bytes(shape); }) {
    for (const auto& [tile, script] : scripts_.by_tile) {
      std::vector<std::shared_ptr<FftPlan>>& plans = plans_.emplace_back();
      for (const Launch& launch : script.launches) {
        const auto* fft = std::get_if<Launch::Fft>(&launch.action);
        plans.push_back(fft != nullptr ? gpu.plans.get(fft->strided.shape) : nullptr);
      }
    }
  }

  void begin(std::byte* memory, std::span<double> numbers) override {
    memory_ = memory;
    formulas_.begin(memory + scripts_.sums_offset, numbers);
  }

  /// The caller's arrays are not here yet, so only the transforms between slots can be tried.
  void warm_up() override {
    gpu_.charge([&] {
      for (std::size_t script = 0; script < plans_.size(); ++script) {
        const std::vector<Launch>& launches = scripts_.by_tile[script].second.launches;
        for (std::size_t i = 0; i < launches.size(); ++i) {
          const auto* fft = std::get_if<Launch::Fft>(&launches[i].action);
          const Locations& at = launches[i].locations;
          if (fft != nullptr && at[0].port < 0 && at[1].port < 0) run(*fft, at, {}, plans_[script][i].get());
        }
      }
      gpu_.compute.wait();
    });
  }

  StageTimes process(int /*lane*/, const Tile& tile) override {
    const OnDevice on(gpu_.number);
    const auto fits = [&](const auto& entry) {
      for (std::size_t axis = 0; axis < entry.first.size(); ++axis) {
        if (entry.first[axis] != tile.box.extent(axis)) return false;
      }
      return true;
    };
    const auto found = std::ranges::find_if(scripts_.by_tile, fits);
    const std::vector<Launch>& launches = found->second.launches;
    const Stopwatch clock;
    try {
      for (std::size_t i = 0; i < launches.size(); ++i) {
        const FftPlan* plan = plans_[found - scripts_.by_tile.begin()][i].get();
        std::visit([&](const auto& action) { run(action, launches[i].locations, tile, plan); },
                   launches[i].action);
      }
      gpu_.finish_tile();
    } catch (...) {
      // No copy may still touch the caller's arrays when the exception arrives.
      cudaDeviceSynchronize();
      throw;
    }
    return {0, clock.seconds(), 0};
  }

  void end() override { formulas_.end(); }

 private:
  using Locations = std::vector<Location>;

  std::byte* address(const Location& location, const Tile& tile) const {
    return location.port >= 0 ? tile.ports[location.port][0].data
                              : memory_ + location.slot * scripts_.slot_bytes;
  }
  View view(const Location& location, const Tile& tile) const {
    View view = location.view;
    view.data = address(location, tile);
    return view;
  }
  View view(const Location& location, const Tile& tile, int array) const {
    View placed = view(location, tile);
    placed.box = pass_.box_in(array, tile.box);
    return placed;
  }

  void run(const Launch::Transfer& transfer, const Locations& at, const Tile& tile,
           const FftPlan* /*plan*/) const {
    const Port& port = pass_.ports[transfer.port];
    const View slot = view(at[0], tile, port.array);
    for (const View& piece : tile.ports[transfer.port])
      gpu_.transfer(pass_, piece, slot.part(piece.box), port.written);
  }

  void run(const Launch::Rearrange& how, const Locations& at, const Tile& tile,
           const FftPlan* /*plan*/) const {
    remap(view(at[0], tile), view(at[1], tile), gpu_.stream, how.scale, how.axis, how.map);
  }

  void run(const Launch::Fft& fft, const Locations& at, const Tile& tile, const FftPlan* plan) const {
    std::byte* from = address(at[0], tile);
    std::byte* to = address(at[1], tile);
    fft.strided.loops.for_each_outside(0, [&](Index from_offset, Index to_offset) {
      plan->run(from + from_offset, to + to_offset, fft.direction, memory_ + scripts_.workspace_offset,
                gpu_.stream);
    });
  }

  void run(const Launch::HermitianEnds& ends, const Locations& at, const Tile& tile,
           const FftPlan* /*plan*/) const {
    make_ends_hermitian(view(at[0], tile), ends.axis, ends.length, ends.others, gpu_.stream);
  }

  void run(const Launch::OfStep& of, const Locations& at, const Tile& tile, const FftPlan* /*plan*/) const {
    const Step& step = pass_.job.steps[of.index];
    std::vector<View> views(pass_.job.arrays.size());
    auto location = at.begin();
    for (const int array : step.inputs) views[array] = view(*location++, tile, array);
    for (const int array : step.outputs) views[array] = view(*location++, tile, array);
    step.as<Map>() ? call_function(pass_.job, step, views, gpu_.stream) : formulas_.queue(of.index, views);
  }

  Gpu& gpu_;
  const Pass& pass_;
  CardFormulas formulas_;
  Scripts scripts_;
  std::vector<std::vector<std::shared_ptr<FftPlan>>> plans_;  ///< For each script, for each launch.
  std::byte* memory_ = nullptr;
};

}  // namespace

std::unique_ptr<Program> make_script_program(Gpu& gpu, const Pass& pass) {
  return std::make_unique<ScriptProgram>(gpu, pass);
}

}  // namespace bigfft::detail
