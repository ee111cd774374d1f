#include <algorithm>

#include "engines/cpu/line_transform.hpp"
#include "engines/cpu/middle.hpp"
#include "engines/engine.hpp"
#include "geometry/copy.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// A buffer of complex cells in which every step of a tile works in place.
class TileLayout {
 public:
  TileLayout() = default;
  TileLayout(const Steps& steps, Shape cells) : cell_(size_of(complex_of(steps.input_type))) {
    const int last = static_cast<int>(cells.size()) - 1;
    for (const int axis : steps.axes()) cells[axis] = 1;
    // Real rows lie two values to a cell. Real lines along another axis take a cell for each value, so
    // that each overlaps only its own spectrum.
    const auto make_room = [&](const AxisStep& step, Index field_side, Index spectrum_side) {
      const bool packed = step.real && step.axis == last;
      packs_reals_ |= packed;
      cells[step.axis] =
          std::max({cells[step.axis], packed ? ceil_div(field_side, 2) : field_side, spectrum_side});
    };
    for (const AxisStep& step : steps.forward) make_room(step, step.before.from, step.after.to);
    for (const AxisStep& step : steps.inverse) make_room(step, step.after.to, step.before.from);

    strides_.resize(cells.size());
    bytes_ = cell_;
    for (int axis = last; axis >= 0; --axis) {
      // An odd number of cache lines keeps a column from crowding into a few cache sets.
      if (cells[axis] > 1 && bytes_ >= 256) bytes_ = (ceil_div(bytes_, 64) | 1) * 64;
      strides_[axis] = bytes_;
      bytes_ *= cells[axis];
    }
    bytes_ = aligned(bytes_);
  }

  Index bytes() const { return bytes_; }
  View view(std::byte* buffer, Type type, const Box& box) const {
    View view{buffer, type, box, strides_};
    if (!is_complex(type) && packs_reals_) view.strides.back() = cell_ / 2;
    return view;
  }

 private:
  Index cell_ = 0;
  bool packs_reals_ = false;
  Shape strides_;
  Index bytes_ = 0;
};

/// A lane's memory: the tile, the kernel's tile, the sums and the line buffer.
struct LaneLayout {
  TileLayout data;
  TileLayout kernel;
  Index sums_bytes;
  Index line_bytes = 0;

  LaneLayout(const Steps& steps, const Shape& tile)
      : data(steps, tile), sums_bytes(aligned(steps.sums() * Index{sizeof(double)})) {
    if (steps.has_kernel()) kernel = TileLayout(steps.kernel_steps(), steps.kernel_box(box_of(tile)).shape());
    for (const auto* list : {&steps.forward, &steps.inverse}) {
      for (const AxisStep& step : *list) {
        line_bytes = std::max(line_bytes, LineTransform::buffer_bytes(step, steps.input_type, tile));
      }
    }
  }
  Index kernel_offset() const { return data.bytes(); }
  Index sums_offset() const { return kernel_offset() + kernel.bytes(); }
  Index line_offset() const { return sums_offset() + sums_bytes; }
  Index bytes() const { return line_offset() + line_bytes; }
};

/// What FFTW allocates for itself to transform a large prime factor: tables for each plan, and buffers for
/// each thread. For a small one that is lost in the size of the process.
Footprint fftw_footprint(const Steps& steps) {
  constexpr Index smallest_counted = 16384;
  Footprint footprint;
  const auto count = [&](const std::vector<AxisStep>& list) {
    for (const AxisStep& step : list) {
      Index rough = step.length;
      for (Index factor = 2; factor < smallest_counted && factor <= rough; ++factor) {
        while (rough % factor == 0) rough /= factor;
      }
      const Index line = rough > 1 ? aligned(rough * size_of(complex_of(steps.input_type))) : 0;
      footprint.shared_bytes += 8 * line;
      footprint.lane_bytes = std::max(footprint.lane_bytes, 3 * line);
    }
  };
  count(steps.forward);
  count(steps.inverse);
  return footprint;
}

/// The one piece that holds all of a tile, if `line` can stream its lines there without a copy.
const View* streamable(const Pieces& pieces, const LineTransform& line, Type type) {
  const bool fits =
      pieces.size() == 1 && pieces[0].type == type && pieces[0].strides[line.step().axis] == size_of(type);
  return fits ? pieces.data() : nullptr;
}

class CpuProgram : public Program {
 public:
  explicit CpuProgram(const Pass& pass)
      : steps_(pass.steps), lanes_(pass.lanes), layout_(pass.steps, pass.tile) {
    const Type type = steps_.input_type;
    for (const AxisStep& step : steps_.forward)
      lines_.emplace_back(step, Direction::forward, type, pass.tile);
    for (const AxisStep& step : steps_.inverse)
      lines_.emplace_back(step, Direction::inverse, type, pass.tile);
    if (!steps_.has_kernel()) return;
    const Steps kernel = steps_.kernel_steps();
    for (const AxisStep& step : kernel.forward)
      kernel_lines_.emplace_back(step, Direction::forward, type, pass.tile);
  }

  void begin(std::byte* memory) override {
    memory_ = memory;
    for (int lane = 0; lane < lanes_; ++lane) std::fill_n(sums_of(lane), steps_.sums(), 0.0);
  }

  void warm_up() override { std::fill_n(memory_, lanes_ * layout_.bytes(), std::byte()); }

  StageTimes process(int lane, const Tile& tile) override {
    std::byte* memory = memory_ + lane * layout_.bytes();
    std::byte* buffer = memory + layout_.line_offset();
    const Type type = steps_.input_type;
    Stopwatch clock;
    const View* direct = lines_.empty() ? nullptr : streamable(tile.input, lines_.front(), type);
    View data = direct != nullptr ? *direct : load(tile.input, layout_.data.view(memory, type, tile.box));
    View kernel;
    if (steps_.has_kernel()) {
      kernel = load(tile.kernel,
                    layout_.kernel.view(memory + layout_.kernel_offset(), type, steps_.kernel_box(tile.box)));
    }
    const double read = clock.lap();

    for (const LineTransform& line : kernel_lines_) {
      const View next = layout_.kernel.view(kernel.data, line.output_type(), result_box(line, kernel));
      line.run(kernel, next, 1, buffer);
      kernel = next;
    }
    bool stored = false;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const LineTransform& line = lines_[i];
      const bool last = i + 1 == lines_.size();
      direct = last ? streamable(tile.output, line, line.output_type()) : nullptr;
      stored = direct != nullptr;
      const View next =
          stored ? *direct : layout_.data.view(memory, line.output_type(), result_box(line, data));
      line.run(data, next, last ? steps_.scale : 1, buffer);
      data = next;
      if (i + 1 == steps_.forward.size()) apply_middle(steps_, data, kernel, sums_of(lane));
    }
    const double compute = clock.lap();

    if (!stored) {
      for (const View& piece : tile.output) copy(data.part(piece.box), piece, Cache::bypass);
    }
    return {read / lanes_, compute / lanes_, clock.lap() / lanes_};
  }

  void collect(std::span<double> sums) override {
    for (int lane = 0; lane < lanes_; ++lane) {
      std::get<Binning>(steps_.middle).merge(sums.data(), sums_of(lane));
    }
  }

 private:
  static View load(const Pieces& pieces, View tile) {
    for (const View& piece : pieces) copy(piece, tile.part(piece.box));
    return tile;
  }
  static Box result_box(const LineTransform& line, const View& from) {
    return with_range(from.box, line.step().axis, 0, line.step().after.to);
  }
  double* sums_of(int lane) const {
    return reinterpret_cast<double*>(memory_ + lane * layout_.bytes() + layout_.sums_offset());
  }

  Steps steps_;
  int lanes_;
  LaneLayout layout_;
  std::vector<LineTransform> lines_;
  std::vector<LineTransform> kernel_lines_;
  std::byte* memory_ = nullptr;
};

/// Each thread is a lane with a tile of its own, sized for the caches.
class CpuEngine : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(threads) {}

  EngineModel model() override {
    const int threads = threads_.threads();
    return {.backend = Backend::cpu,
            .tuning = {.lanes = threads,
                       .small_tile = 128 * KiB,
                       .good_tile = 256 * KiB,
                       .good_run = 4 * KiB,
                       .good_tiles = 4 * threads,
                       .fewest_units = 2 * threads,
                       .largest_unit = 64 * MiB},
            .footprint = [](const Steps& steps, const Shape& tile) {
              const LaneLayout layout(steps, tile);
              const Footprint own = fftw_footprint(steps);
              return Footprint{layout.bytes() + own.lane_bytes, own.shared_bytes,
                               layout.line_bytes + own.lane_bytes, own.shared_bytes};
            }};
  }
  std::unique_ptr<Program> compile(const Pass& pass) override { return std::make_unique<CpuProgram>(pass); }
  /// Each program touches the part that it uses. The rest stands for FFTW's own memory, and takes none.
  Buffer allocate_tiles(Index bytes) override { return map_host(bytes); }
  ThreadPool& lane_threads() override { return threads_; }
  ThreadPool& host_threads() override { return threads_; }

 private:
  ThreadPool threads_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(int threads) { return std::make_unique<CpuEngine>(threads); }

}  // namespace bigfft::detail
