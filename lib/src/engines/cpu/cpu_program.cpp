#include "engines/cpu/cpu_program.hpp"

#include <algorithm>

#include "engines/cpu/lane_layout.hpp"
#include "engines/cpu/line_transform.hpp"
#include "expr/interpreter.hpp"
#include "geometry/copy.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// Such an array is still in the caches of the lanes' cores when the next pass, or the caller, comes for it.
bool stays_in_caches(const Array& array, Index lanes) {
  return array.bytes() <= std::max<Index>(lanes, 2) * 3 * MiB / 2;
}

/// Whether writing a line of `to` can harm no other line of `from`.
bool spares_other_lines(const View& from, const View& to, int axis) {
  if (!overlap(from, to)) return true;
  for (int other = 0; other < std::ssize(from.strides); ++other) {
    if (other != axis && from.box.extent(other) > 1 && from.strides[other] != to.strides[other]) return false;
  }
  return from.data == to.data;
}

bool spares_other_lines(std::span<const View> from, std::span<const View> to, int axis) {
  return std::ranges::all_of(from, [&](const View& read) {
    return std::ranges::all_of(to,
                               [&](const View& written) { return spares_other_lines(read, written, axis); });
  });
}

/// The innermost axis along which a tile of this shape has more than one value.
int row_axis_of(const Shape& shape) {
  int axis = static_cast<int>(shape.size()) - 1;
  while (axis > 0 && shape[axis] == 1) --axis;
  return axis;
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
      std::optional<expr::Interpreter>& formula = formulas_.emplace_back();
      sums_at_.push_back(sums_);
      if (const auto* transform = step.as<Transform>()) {
        lines.emplace(*transform, job_.arrays[step.inputs[0]].type, pass.shape_in(step.inputs[0], pass.tile));
      } else if (const auto* pointwise = step.as<Pointwise>()) {
        formula.emplace(pointwise->formula, row_axis_of(pass.shape_in(step.outputs[0], pass.tile)));
      } else if (const auto* reduce = step.as<Reduce>()) {
        formula.emplace(reduce->reduction, row_axis_of(pass.shape_in(step.inputs[0], pass.tile)));
        sums_ += reduce->reduction.sums();
      }
    }
  }

  void begin(std::byte* memory, std::span<double> numbers) override {
    memory_ = memory;
    numbers_ = numbers;
    for (std::optional<expr::Interpreter>& formula : formulas_) {
      if (formula && !numbers.empty()) formula->set_numbers(numbers);
    }
    for (int lane = 0; lane < pass_.lanes; ++lane) std::fill_n(sums_of(lane), sums_, 0.0);
  }

  void warm_up() override { std::fill_n(memory_, pass_.lanes * layout_.bytes(), std::byte()); }

  StageTimes process(int lane, const Tile& tile) override {
    Flight flight{tile, memory_ + lane * layout_.bytes(), std::vector<View>(job_.arrays.size()),
                  std::vector<const Pieces*>(job_.arrays.size())};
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
        const bool keeps = stays_in_caches(job_.arrays[array], pass_.lanes) || pass_.tile == pass_.domain;
        for (const View& piece : tile.ports[port_of_[array]])
          copy(flight.views[array].part(piece.box), piece, keeps ? Cache::keep : Cache::bypass);
      }
      flight.unwritten.clear();
      spent.write += clock.lap() / pass_.lanes;
    }
    return spent;
  }

  void end() override {
    for (std::size_t index = 0; index < job_.steps.size(); ++index) {
      const auto* reduce = job_.steps[index].as<Reduce>();
      for (int lane = 0; lane < pass_.lanes && reduce != nullptr; ++lane)
        reduce->reduction.merge(&numbers_[reduce->first], sums_of(lane) + sums_at_[index]);
    }
  }

 private:
  /// One tile on its way through the steps.
  struct Flight {
    const Tile& tile;
    std::byte* memory;
    std::vector<View> views;               ///< For each array that has been read or made.
    std::vector<const Pieces*> in_pieces;  ///< In place of a view, for an array that only one transform uses.
    std::vector<int> unwritten{};          ///< Outputs that are still in the lane's memory.

    void use_directly(int array, const Pieces& pieces) {
      if (pieces.size() == 1) views[array] = pieces[0];
      if (pieces.size() > 1) in_pieces[array] = &pieces;
    }
    std::span<const View> pieces_of(int array) const {
      return in_pieces[array] != nullptr ? std::span(*in_pieces[array]) : std::span(&views[array], 1);
    }
  };

  View buffer_for(const Flight& flight, int array) const {
    return layout_.view(flight.memory, array, pass_.box_in(array, flight.tile.box));
  }

  /// Whether a step can take a tile's rows or lines from the pieces, without a copy. Lines that are not
  /// contiguous would wait for memory at each value, unless they are in the cache.
  bool is_direct(int index, int array, const Pieces& pieces, const View& tile) const {
    if (pieces.empty()) return false;
    const Step& step = job_.steps[index];
    const auto is_contiguous = [&](Index stride) { return stride == size_of(tile.type); };
    const bool has_rows = is_contiguous(pieces[0].strides.back());
    const auto* transform = step.as<Transform>();
    const bool any_lines =
        transform != nullptr && has_rows && stays_in_caches(job_.arrays[array], pass_.lanes);
    if (pieces.size() > 1)
      return any_lines && last_uses_[array] <= index && lines_[index]->takes_pieces(pieces, tile);
    if (pieces[0].type != tile.type || pieces[0].box != tile.box) return false;
    if (transform != nullptr) return any_lines || is_contiguous(pieces[0].strides[transform->axis]);
    const auto* map = step.as<Map>();
    // A function gets its strides in elements, and a spectrum in a real array may lie half a one off.
    const auto is_whole = [&](Index stride) { return stride % size_of(tile.type) == 0; };
    return has_rows &&
           (map == nullptr || (!map->in_place && std::ranges::all_of(pieces[0].strides, is_whole)));
  }

  void fetch_inputs(Flight& flight, int index) const {
    for (const int array : job_.steps[index].inputs) {
      View& view = flight.views[array];
      if (view.data != nullptr) continue;
      const Pieces& pieces = flight.tile.ports[port_of_[array]];
      view = buffer_for(flight, array);
      if (is_direct(index, array, pieces, view)) {
        flight.use_directly(array, pieces);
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
      if (port_of_[array] < 0) continue;
      const Pieces& pieces = flight.tile.ports[port_of_[array]];
      if (transform != nullptr && index >= layout_.last_read() && last_uses_[array] < 0 &&
          is_direct(index, array, pieces, flight.views[array]) &&
          spares_other_lines(flight.pieces_of(step.inputs[0]), pieces, transform->axis)) {
        flight.use_directly(array, pieces);
      } else {
        flight.unwritten.push_back(array);
      }
    }
  }

  void run_step(Flight& flight, int index, int lane) const {
    const Step& step = job_.steps[index];
    const std::vector<View>& views = flight.views;
    if (const std::optional<LineTransform>& lines = lines_[index]) {
      lines->kernel()(pass_.transform_in(step, flight.tile.box), flight.pieces_of(step.inputs[0]),
                      flight.pieces_of(step.outputs[0]), flight.memory + layout_.line_offset());
    } else if (const std::optional<expr::Interpreter>& formula = formulas_[index]) {
      const std::vector<View> inputs = views_of(step.inputs, views);
      if (step.as<Reduce>()) return formula->reduce(inputs, inputs[0].box, sums_of(lane) + sums_at_[index]);
      const std::vector<View> outputs = views_of(step.outputs, views);
      if (!step.as<Pointwise>()->copies || inputs[0].type != outputs[0].type)
        return formula->apply(inputs, outputs);
      if (inputs[0].data != outputs[0].data) copy(inputs[0], outputs[0]);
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
  std::vector<std::optional<LineTransform>> lines_;  ///< For each step, like the next two.
  std::vector<std::optional<expr::Interpreter>> formulas_;
  std::vector<Index> sums_at_;  ///< Among a lane's.
  Index sums_ = 0;
  std::byte* memory_ = nullptr;
  std::span<double> numbers_;
};

}  // namespace

std::unique_ptr<Program> make_cpu_program(const Pass& pass) { return std::make_unique<CpuProgram>(pass); }

}  // namespace bigfft::detail
