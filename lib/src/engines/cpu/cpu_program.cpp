#include "engines/cpu/cpu_program.hpp"

#include <algorithm>

#include "engines/cpu/lane_layout.hpp"
#include "engines/cpu/line_transform.hpp"
#include "engines/cpu/pointwise.hpp"
#include "geometry/copy.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// Such an array is still in the cache when the next pass, or the caller, comes for it.
bool stays_in_cache(const Array& array) { return array.bytes() <= 3 * MiB; }

/// The one piece that holds all of a tile, if a step can take its rows or lines from there without a copy.
/// Lines that are not contiguous would wait for memory at each value, unless they are `cached`.
const View* direct_piece(const Pieces& pieces, const Step& step, const View& tile, bool cached) {
  if (pieces.size() != 1 || pieces[0].type != tile.type || pieces[0].box != tile.box) return nullptr;
  const auto is_contiguous = [&](Index stride) { return stride == size_of(tile.type); };
  const Shape& strides = pieces[0].strides;
  const auto* map = step.as<Map>();
  const auto* transform = step.as<Transform>();
  const bool direct =
      transform != nullptr
          ? is_contiguous(strides[transform->axis]) || (cached && is_contiguous(strides.back()))
          : is_contiguous(strides.back()) && (map == nullptr || !map->in_place);
  return direct ? pieces.data() : nullptr;
}

/// Whether writing a line of `to` can harm no other line of `from`.
bool spares_other_lines(const View& from, const View& to, int axis) {
  if (!overlap(from, to)) return true;
  for (int other = 0; other < std::ssize(from.strides); ++other) {
    if (other != axis && from.box.extent(other) > 1 && from.strides[other] != to.strides[other]) return false;
  }
  return from.data == to.data;
}

class CpuProgram : public Program {
 public:
  explicit CpuProgram(const Pass& pass)
      : pass_(pass),
        job_(pass.job),
        layout_(pass),
        last_uses_(job_.last_uses()),
        port_of_(job_.arrays.size(), -1) {
    for (int port = 0; port < std::ssize(pass.ports); ++port) port_of_[pass.ports[port].array] = port;
    for (const Step& step : job_.steps) {
      std::optional<LineTransform>& lines = lines_.emplace_back();
      const auto* transform = step.as<Transform>();
      if (transform == nullptr) continue;
      lines.emplace(*transform, job_.arrays[step.inputs[0]].type, pass.shape_in(step.inputs[0], pass.tile));
    }
  }

  void begin(std::byte* memory, std::span<double> sums) override {
    memory_ = memory;
    sums_ = sums;
    for (int lane = 0; lane < pass_.lanes; ++lane) std::fill_n(sums_of(lane), job_.sums(), 0.0);
  }

  void warm_up() override { std::fill_n(memory_, pass_.lanes * layout_.bytes(), std::byte()); }

  StageTimes process(int lane, const Tile& tile) override {
    Flight flight{tile, memory_ + lane * layout_.bytes(), std::vector<View>(job_.arrays.size())};
    StageTimes spent;
    Stopwatch clock;
    for (int index = 0; index < std::ssize(job_.steps); ++index) {
      fetch_inputs(flight, index);
      spent.read += clock.lap() / pass_.lanes;
      place_outputs(flight, index);
      run_step(flight, index, lane);
      spent.compute += clock.lap() / pass_.lanes;
      if (index < layout_.last_read()) continue;
      for (const int array : flight.unwritten) {
        for (const View& piece : tile.ports[port_of_[array]])
          copy(
              flight.views[array].part(piece.box), piece,
              stays_in_cache(job_.arrays[array]) || pass_.tile == pass_.domain ? Cache::keep : Cache::bypass);
      }
      flight.unwritten.clear();
      spent.write += clock.lap() / pass_.lanes;
    }
    return spent;
  }

  void end() override {
    const Reduce* reduce = job_.reduction();
    for (int lane = 0; lane < pass_.lanes && reduce != nullptr; ++lane)
      reduce->merge(sums_.data(), sums_of(lane));
  }

 private:
  /// One tile on its way through the steps.
  struct Flight {
    const Tile& tile;
    std::byte* memory;
    std::vector<View> views;       ///< For each array that has been read or made.
    std::vector<int> unwritten{};  ///< Outputs that are still in the lane's memory.
  };

  View buffer_for(const Flight& flight, int array) const {
    return layout_.view(flight.memory, array, pass_.box_in(array, flight.tile.box));
  }

  void fetch_inputs(Flight& flight, int index) const {
    const Step& step = job_.steps[index];
    for (const int array : step.inputs) {
      View& view = flight.views[array];
      if (view.data != nullptr) continue;
      const Pieces& pieces = flight.tile.ports[port_of_[array]];
      view = buffer_for(flight, array);
      if (const View* direct = direct_piece(pieces, step, view, stays_in_cache(job_.arrays[array]))) {
        view = *direct;
        continue;
      }
      for (const View& piece : pieces) copy(piece, view.part(piece.box));
    }
  }

  void place_outputs(Flight& flight, int index) const {
    const Step& step = job_.steps[index];
    const auto* transform = step.as<Transform>();
    for (const int array : step.outputs) {
      flight.views[array] = buffer_for(flight, array);
      const View* direct = nullptr;
      if (port_of_[array] >= 0 && transform != nullptr && index >= layout_.last_read() &&
          last_uses_[array] < 0)
        direct = direct_piece(flight.tile.ports[port_of_[array]], step, flight.views[array],
                              stays_in_cache(job_.arrays[array]));
      if (direct != nullptr && spares_other_lines(flight.views[step.inputs[0]], *direct, transform->axis)) {
        flight.views[array] = *direct;
        continue;
      }
      if (port_of_[array] >= 0) flight.unwritten.push_back(array);
    }
  }

  void run_step(Flight& flight, int index, int lane) const {
    const Step& step = job_.steps[index];
    const std::vector<View>& views = flight.views;
    // A formula ignores the operands that it does not have.
    const std::vector<int>& operands = step.inputs.empty() ? step.outputs : step.inputs;
    const View& first = views[operands[0]];
    if (const std::optional<LineTransform>& lines = lines_[index]) {
      lines->run(pass_.transform_in(step, flight.tile.box), first, views[step.outputs[0]],
                 flight.memory + layout_.line_offset());
    } else if (const auto* pointwise = step.as<Pointwise>()) {
      apply_formula(*pointwise, views[step.outputs[0]], first, views[operands.back()]);
    } else if (const auto* reduce = step.as<Reduce>()) {
      apply_reduction(*reduce, first, views[step.inputs.back()], sums_of(lane));
    } else {
      call_function(job_, step, views, nullptr);
    }
  }

  double* sums_of(int lane) const {
    return reinterpret_cast<double*>(memory_ + lane * layout_.bytes() + layout_.sums_offset());
  }

  const Pass& pass_;
  const Job& job_;
  LaneLayout layout_;
  std::vector<int> last_uses_;
  std::vector<int> port_of_;
  std::vector<std::optional<LineTransform>> lines_;  ///< For each step.
  std::byte* memory_ = nullptr;
  std::span<double> sums_;
};

}  // namespace

std::unique_ptr<Program> make_cpu_program(const Pass& pass) { return std::make_unique<CpuProgram>(pass); }

}  // namespace bigfft::detail
