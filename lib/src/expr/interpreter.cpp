#include "expr/interpreter.hpp"

#include <algorithm>

namespace bigfft::detail::expr {
namespace {

/// A block's length is a multiple of this.
constexpr Index least_block = 16;

/// The padding keeps registers from all starting in one cache set.
constexpr Index lines_for(Index block) { return block * Index{sizeof(double)} / cache_line + 1; }

/// Blocks share the first cache if they can. Short ones are slow, so only many registers make them so.
Index block_length(Index registers) {
  constexpr Index values_in_cache = 3072;
  constexpr Index most_bytes = MiB;  // No budget counts them.
  const Index fast = std::clamp<Index>(values_in_cache / registers, 272, 1040);
  const Index most = (most_bytes / registers - cache_line) / Index{sizeof(double)};
  return std::max(least_block, std::min(fast, most) / least_block * least_block);
}

/// The results of one block of a reduction.
using Blocks = std::span<const double* const>;

/// The bin that holds a position within the edges. Neighbours mostly share one.
Index bin_between(std::span<const double> edges, double position, Index guess) {
  if (edges[guess] <= position && position < edges[guess + 1]) return guess;
  Index bin = 0;
  for (Index left = std::ssize(edges) - 1; left > 1; left -= left / 2)
    bin += edges[bin + left / 2] <= position ? left / 2 : 0;
  return bin;
}

void add_to_bins(const Reduction& reduction, std::span<const double> edges, Blocks blocks, Index count,
                 double* sums) {
  const double least = edges.empty() ? 0 : edges.front();
  const double end = edges.empty() ? static_cast<double>(reduction.bins) : edges.back();
  double* errors = sums + reduction.errors_at();
  double* counts = sums + reduction.counts_at();
  const auto add_columns = [&](auto columns) {
    for (Index i = 0, bin = 0; i < count; ++i) {
      const double position = blocks[0][i];
      if (!(position >= least && position < end)) continue;
      bin = edges.empty() ? static_cast<Index>(position) : bin_between(edges, position, bin);
      counts[bin] += blocks[1][i];
      for (Index column = 0, at = bin * columns; column < columns; ++column, ++at) {
        const double total = sums[at];
        const double summand = blocks[2 + column][i];
        sums[at] = total + summand;
        errors[at] += rounding_error(total, summand);
      }
    }
  };
  reduction.columns() == 1 ? add_columns(std::integral_constant<Index, 1>())
                           : add_columns(reduction.columns());
}

void gather(const Reduction& reduction, std::span<const double> edges, Blocks blocks, Index count,
            double* sums) {
  const double* values = blocks[0];
  switch (reduction.kind) {
    case Reduction::Kind::sum:
      for (std::size_t column = 0; column < blocks.size(); ++column)
        add_block(blocks[column], count, sums[column], sums[blocks.size() + column]);
      return;
    case Reduction::Kind::bins:
      return add_to_bins(reduction, edges, blocks, count, sums);
    case Reduction::Kind::highest:
      reduction.merge(sums, std::array{values[0], 1.0}.data());
      for (Index i = 0; i < count; ++i) {
        if (!(values[i] <= sums[0]) && !std::isnan(sums[0])) sums[0] = values[i];
      }
      return;
    case Reduction::Kind::peak:
      for (Index i = 0; i < count; ++i) {
        if (values[i] >= sums[2] || sums[1] == 0)
          reduction.merge(sums, std::array{values[i], blocks[1][i], -HUGE_VAL}.data());
      }
  }
}

}  // namespace

/// One call. A block is a stretch of columns in some rows that are neighbours along one other axis.
class Interpreter::Sweep {
 public:
  Sweep(const Interpreter& interpreter, const BlockCode& code, std::span<const View> inputs, const Box& box)
      : uniform_values_(interpreter.uniform_values_),
        code_(code),
        inputs_(inputs),
        box_(box),
        at_(box.begin),
        along_(interpreter.row_axis_),
        blocks_(code.registers + 1) {
    constexpr Index enough_rows = 16;
    capacity_ = std::min(block_length(std::max(1, code.registers)), round_up(box.size(), least_block));
    pitch_ = lines_for(capacity_);
    // Blocks that are aligned and freed for each call leave the heap full of holes.
    thread_local std::vector<Line> memory;
    if (std::ssize(memory) < code.registers * pitch_) memory = std::vector<Line>(code.registers * pitch_);
    memory_ = memory.data();
    for (int number = 0; number < code.registers; ++number) own_block(number);
    for (int axis = static_cast<int>(at_.size()) - 1; axis >= 0 && height() < enough_rows; --axis) {
      if (axis != along_ && box.extent(axis) > height()) across_ = axis;
    }
  }

  /// Where a register's values are; null for the register -1.
  std::byte* block(int number) const { return blocks_[number + 1]; }
  Index count() const { return rows_ * columns_; }
  BlockRows rows_in(int number, Index size) const {
    return {block(number), columns_ * size, size, rows_, columns_};
  }

  BlockRows rows_in(const View& view) const {
    const auto stride = [&](int axis) {
      return axis >= 0 && view.box.extent(axis) > 1 ? view.strides[axis] : 0;
    };
    std::byte* data = view.data;
    for (int axis = 0; axis < std::ssize(at_); ++axis)
      data += (at_[axis] - view.box.begin[axis]) * stride(axis);
    return {data, stride(across_), stride(along_), rows_, columns_};
  }

  /// Calls `finish` when each block's results are in their registers.
  template <class Finish>
  void run(const Finish& finish) {
    if (box_.size() == 0) return;
    for (const Instruction& fill : code_.instructions[BlockCode::uniform]) {
      const double value = uniform_values_[fill.which];
      if (fill.is_double) std::fill_n(reinterpret_cast<double*>(block(fill.result)), capacity_, value);
      if (!fill.is_double)
        std::fill_n(reinterpret_cast<float*>(block(fill.result)), capacity_, static_cast<float>(value));
    }
    constexpr Index long_row = 192;
    const Index width = box_.extent(along_);
    const Index stretch = std::min(width, round_up(ceil_div(width, ceil_div(width, capacity_)), least_block));
    for (; at_[along_] < box_.end[along_]; at_[along_] += stretch) {
      columns_ = std::min(stretch, box_.end[along_] - at_[along_]);
      const Index most_rows = columns_ >= long_row ? 1 : std::min(height(), capacity_ / columns_);
      run_on_indices(BlockCode::column, most_rows * columns_, [&](double* indices, int axis) {
        for (Index i = 0; i < columns_; ++i) indices[i] = static_cast<double>(at_[axis] + i);
        for (Index i = 1; i < most_rows; ++i) std::copy_n(indices, columns_, indices + i * columns_);
      });
      do {
        run_rows(most_rows, finish);
      } while (advance_other_axes());
    }
  }

 private:
  using Instruction = BlockCode::Instruction;
  struct alignas(cache_line) Line {
    std::array<std::byte, cache_line> bytes;
  };

  Index height() const { return across_ < 0 ? 1 : box_.extent(across_); }

  std::byte* own_block(int number) {
    return number < 0 ? nullptr
                      : blocks_[number + 1] = reinterpret_cast<std::byte*>(&memory_[number * pitch_]);
  }

  void compute(const Instruction& step, Index count) {
    const auto [a, b, c, d] = step.operands;
    step.loop(own_block(step.result), block(a), block(b), block(c), block(d), count);
  }

  template <class Fill>
  void run_on_indices(BlockCode::Level level, Index count, const Fill& fill) {
    for (const Instruction& step : code_.instructions[level]) {
      step.loop != nullptr
          ? compute(step, count)
          : fill(reinterpret_cast<double*>(block(step.result)), static_cast<int>(step.which));
    }
  }

  template <class Finish>
  void run_rows(Index most_rows, const Finish& finish) {
    const Index most_in_batch = capacity_ / most_rows * most_rows;
    for (Index first = 0; first < height(); first += most_in_batch) {
      const Index batch = std::min(most_in_batch, height() - first);
      run_on_indices(BlockCode::row, batch, [&](double* indices, int axis) {
        for (Index i = 0; i < batch; ++i)
          indices[i] = static_cast<double>(at_[axis] + (axis == across_ ? i : 0));
      });
      for (Index done = 0; done < batch; done += rows_) {
        rows_ = std::min(most_rows, batch - done);
        run_elements(done);
        finish();
        if (across_ >= 0) at_[across_] += rows_;
      }
    }
    if (across_ >= 0) at_[across_] = box_.begin[across_];
  }

  void run_elements(Index row_in_batch) {
    for (const Instruction& step : code_.instructions[BlockCode::element]) {
      if (step.loop != nullptr) {
        compute(step, count());
        continue;
      }
      const Index size = step.is_double ? sizeof(double) : sizeof(float);
      BlockRows from = reads_input(step.op) ? rows_in(inputs_[step.which])
                                            : BlockRows{block(step.operands[0]) + row_in_batch * size, size,
                                                        0, rows_, columns_};
      if (step.op == Op::input_imaginary) from.data += size;
      // A real row is used where it lies, unless an output could overwrite it before it is stored.
      const bool stays = rows_ == 1 && from.stride == size && step.imaginary < 0 && !step.is_result;
      stays ? void(blocks_[step.result + 1] = from.data)
            : step.load(from, own_block(step.result), own_block(step.imaginary));
    }
  }

  bool advance_other_axes() {
    for (int axis = static_cast<int>(at_.size()) - 1; axis >= 0; --axis) {
      if (axis == along_ || axis == across_) continue;
      if (++at_[axis] < box_.end[axis]) return true;
      at_[axis] = box_.begin[axis];
    }
    return false;
  }

  std::span<const double> uniform_values_;
  const BlockCode& code_;
  std::span<const View> inputs_;
  const Box& box_;
  Shape at_;  ///< The block's first element.
  int along_;
  std::vector<std::byte*> blocks_;
  int across_ = -1;
  Index rows_ = 1;
  Index columns_ = 1;
  Index capacity_ = 0;
  Index pitch_ = 0;  ///< In cache lines.
  Line* memory_ = nullptr;
};

Interpreter::Interpreter(Formula formula, int row_axis)
    : formula_(std::move(formula)),
      row_axis_(row_axis),
      for_any_rows_(formula_, row_axis, false),
      for_contiguous_rows_(formula_, row_axis, true) {
  set_numbers({});
}

Interpreter::Interpreter(const Reduction& reduction, int row_axis)
    : Interpreter(reduction.formula, row_axis) {
  reduction_ = reduction;
  set_numbers({});
}

void Interpreter::set_numbers(std::span<const double> numbers) {
  uniform_values_ = formula_.uniform_values(numbers);
  if (reduction_) edges_ = reduction_->edges.evaluate(numbers);
}

void Interpreter::apply(std::span<const View> inputs, std::span<const View> outputs) const {
  const auto is_contiguous = [&](const View& view) {
    return view.strides[row_axis_] == size_of(view.type) &&
           view.box.extent(row_axis_) == outputs[0].box.extent(row_axis_);
  };
  const bool contiguous = is_contiguous(outputs[0]) && std::ranges::all_of(inputs, [&](const View& view) {
                            return !is_complex(view.type) || is_contiguous(view);
                          });
  const BlockCode& code = contiguous ? for_contiguous_rows_ : for_any_rows_;
  Sweep sweep(*this, code, inputs, outputs[0].box);
  if (const std::optional<BlockCode::Product>& product = code.product) {
    return sweep.run([&] {
      product->loop(sweep.rows_in(outputs[0]), sweep.rows_in(inputs[product->input]),
                    product->other_input >= 0 ? sweep.rows_in(inputs[product->other_input])
                                              : sweep.rows_in(code.results[0].real, product->factor_size));
    });
  }
  const TransferLoop store = store_loop(is_double(outputs[0].type));
  sweep.run([&] {
    for (std::size_t i = 0; i < outputs.size(); ++i)
      store(sweep.rows_in(outputs[i]), sweep.block(code.results[i].real),
            sweep.block(code.results[i].imaginary));
  });
}

void Interpreter::reduce(std::span<const View> inputs, const Box& box, double* sums) const {
  Sweep sweep(*this, for_any_rows_, inputs, box);
  std::vector<const double*> blocks(for_any_rows_.results.size());
  sweep.run([&] {
    for (std::size_t i = 0; i < blocks.size(); ++i)
      blocks[i] = reinterpret_cast<const double*>(sweep.block(for_any_rows_.results[i].real));
    gather(reduction_.value(), edges_, blocks, sweep.count(), sums);
  });
}

}  // namespace bigfft::detail::expr
