#include "engines/cuda/lines/block_shape.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "expr/cuda/kernel_terms.hpp"
#include "geometry/fast_size.hpp"

namespace bigfft::detail::lines {
namespace {

constexpr int processor_registers = 65536;
constexpr Index longest_line = 32768;
/// About as many instructions as compile in a second and a half.
constexpr double most_instructions = 7000;

/// What the steps ask of a block, for each line.
struct Demands {
  std::map<Index, int> ffts{};  ///< How many there are of each length.
  Index line_bytes = 0;         ///< Of the longest line on the chip.
  int live_lines = 1;
  /// These two are for each complex value. The first untangles real lines, cosines and sines.
  double mixing_instructions = 0;
  double formula_instructions = 0;
  Index argument_words = 0;
};

Index complex_length(const Transform& step) {
  const Transform fft = step.is_dft() ? step : step.inner_fft();
  return fft.real && fft.length % 2 == 0 ? fft.length / 2 : fft.length;
}

/// Roughly, for each element. What depends on one axis alone is computed once for many.
double instructions_of(const expr::Formula& formula, int axis) {
  using expr::Op;
  double total = 0;
  for (const expr::Formula::Term& term : formula.terms()) {
    if (!term.reads_arrays && (!has(term.axes, axis) || term.axes == only(axis))) continue;
    const bool calls =
        (term.op > Op::sqrt && term.op < Op::add) || (term.op >= Op::power && term.op <= Op::atan2);
    total += term.op == Op::noise                           ? 300
             : calls                                        ? (term.is_double ? 80 : 40)
             : term.op == Op::divide || term.op == Op::sqrt ? 15
                                                            : 1;
  }
  return total;
}

/// The most results of transforms, or of what follows from them, that are needed at one time.
int most_live_lines(const LineWork& work) {
  std::map<int, std::size_t> last_uses;
  for (std::size_t index = 0; index < work.steps.size(); ++index) {
    for (const int input : work.steps[index].inputs) last_uses[input] = index;
  }
  std::set<int> live;
  std::size_t most = 1;
  for (std::size_t index = 0; index < work.steps.size(); ++index) {
    const Step& step = work.steps[index];
    const auto* transform = step.as<Transform>();
    if (transform != nullptr ||
        std::ranges::any_of(step.inputs, [&](int input) { return live.contains(input); }))
      live.insert(step.outputs.begin(), step.outputs.end());
    for (const int input : step.inputs) {
      if (last_uses[input] == index) live.erase(input);
    }
    const bool twice =
        transform != nullptr && !transform->is_dft() && is_complex(work.views[step.inputs[0]].type);
    most = std::max(most, live.size() + twice);
    std::erase_if(live, [&](int array) { return !last_uses.contains(array); });
  }
  return static_cast<int>(most);
}

std::optional<Demands> demands_of(const LineWork& work, Type type) {
  Demands demands{.live_lines = most_live_lines(work)};
  for (const Step& step : work.steps) {
    if (step.as<Map>() != nullptr) return std::nullopt;
    for (const std::vector<int>* arrays : {&step.inputs, &step.outputs}) {
      for (const int array : *arrays) {
        const View& view = work.views[array];
        const Index length = view.box.extent(work.axis);
        if (length > longest_line || is_double(view.type) != is_double(type)) return std::nullopt;
        demands.line_bytes = std::max(demands.line_bytes, length * size_of(view.type));
        demands.argument_words += 2 * std::ssize(view.box.end) + 2;
      }
    }
    if (const auto* transform = step.as<Transform>()) {
      const Index length = complex_length(*transform);
      if (transform->axis != work.axis || length > longest_line || !is_fast_size(length)) return std::nullopt;
      demands.ffts[length] += !transform->is_dft() && is_complex(work.views[step.inputs[0]].type) ? 2 : 1;
      demands.mixing_instructions += !transform->is_dft() ? 25 : transform->real ? 12 : 0;
      demands.line_bytes = std::max(demands.line_bytes, (length + 1) * size_of(complex_of(type)));
    } else {
      const expr::Formula& formula = *formula_of(step);
      const double copies = is_complex(work.views[domain_of(step)].type) ? 1 : 2;
      demands.formula_instructions +=
          copies * (instructions_of(formula, work.axis) + (step.as<Reduce>() != nullptr ? 30 : 0));
      demands.argument_words += std::ranges::count_if(formula.terms(), &expr::Formula::Term::is_uniform);
    }
  }
  // Several lines would write one element, or count it.
  const Index lines = product(line_counts(work, work.views));
  for (const Step& step : work.steps) {
    const Box& box = work.views[domain_of(step)].box;
    const bool leaves_chip =
        step.outputs.empty() || std::ranges::find_first_of(step.outputs, work.stored) != step.outputs.end();
    if (leaves_chip && box.size() / box.extent(work.axis) < lines) return std::nullopt;
  }
  if (lines >= Index{1} << 30 || demands.ffts.empty() || demands.argument_words > 480) return std::nullopt;
  return demands;
}

/// Adds the ways to write `rest` as up to `stages` falling radices.
void add_factorings(Index rest, int largest, int stages, std::vector<int>& chosen,
                    std::vector<std::vector<int>>& found) {
  if (rest == 1) return found.push_back(chosen.empty() ? std::vector{1} : chosen);
  for (int radix = largest; radix > 1 && std::pow(radix, stages) >= static_cast<double>(rest); --radix) {
    if (rest % radix != 0) continue;
    chosen.push_back(radix);
    add_factorings(rest / radix, radix, stages - 1, chosen, found);
    chosen.pop_back();
  }
}

/// Those with the fewest stages, or with one more.
std::vector<std::vector<int>> factorings(Index length, int largest) {
  std::vector<std::vector<int>> found;
  std::vector<int> chosen;
  int stages = 0;
  while (found.empty()) add_factorings(length, largest, ++stages, chosen, found);
  found.clear();
  add_factorings(length, largest, stages + 1, chosen, found);
  return found;
}

/// What one thread does for an FFT.
struct Effort {
  Index values = 0;
  double instructions = 0;
};

Effort effort_of(Index length, const std::vector<int>& radices, Index threads) {
  constexpr double between_stages = 14;
  Effort effort;
  for (const int radix : radices) {
    const Index values = ceil_div(length / radix, threads) * radix;
    effort.values = std::max(effort.values, values);
    effort.instructions += static_cast<double>(values) * (2.5 * std::log2(radix) + between_stages);
  }
  return effort;
}

/// The share of the bandwidth that accesses of this many neighbouring bytes reach, as measured on an H200.
double share_with_runs_of(Index bytes, bool across) {
  if (bytes >= 256) return 1;
  if (bytes >= 128) return across ? 0.97 : 0.99;
  if (bytes >= 64) return across ? 0.82 : 0.7;
  if (bytes >= 32) return across ? 0.58 : 0.5;
  return bytes >= 16 ? 0.38 : 0.2;
}

bool has_contiguous_lines(const View& view, int axis) {
  for (int other = 0; other < std::ssize(view.strides); ++other) {
    if (view.box.extent(other) > 1 && std::abs(view.strides[other]) < std::abs(view.strides[axis]))
      return false;
  }
  return true;
}

std::vector<int> arrays_in_memory(const LineWork& work) {
  std::vector<int> arrays = work.stored;
  for (const int array : loaded_arrays(work)) arrays.push_back(array);
  return arrays;
}

class ShapeSearch {
 public:
  ShapeSearch(const LineWork& work, const CardLimits& limits, const LineTuning& tuning, Demands demands)
      : work_(work),
        limits_(limits),
        tuning_(tuning),
        demands_(std::move(demands)),
        lead_(work.views[lead_array(work)]),
        in_memory_(arrays_in_memory(work)),
        lines_(static_cast<double>(product(line_counts(work, work.views)))) {}

  std::optional<BlockShape> best() && {
    const int largest = tuning_.largest_radix > 0 ? tuning_.largest_radix : std::max(8, most_values());
    std::set<Index> counts;
    for (const auto& [length, uses] : demands_.ffts) {
      for (const std::vector<int>& radices : factorings_[length] = factorings(length, largest)) {
        for (const int radix : radices) {
          for (int rounds = 1; rounds * radix <= largest; ++rounds)
            counts.insert(ceil_div(length / radix, rounds));
        }
      }
    }
    counts.insert(ceil_div(demands_.line_bytes, value_bytes() * 8));
    if (tuning_.threads_per_line > 0) counts = {tuning_.threads_per_line};
    for (const Index threads : counts) try_threads(threads);
    return std::move(best_);
  }

 private:
  Index value_bytes() const { return size_of(complex_of(lead_.type)); }
  /// Of one line in one thread.
  int most_values() const { return static_cast<int>(256 / value_bytes()); }

  void try_threads(Index threads) {
    BlockShape shape{lead_.type, !has_contiguous_lines(lead_, work_.axis), static_cast<int>(threads)};
    Effort total{.values = std::max<Index>(1, (demands_.line_bytes / value_bytes() - 1) / threads)};
    for (const auto& [length, uses] : demands_.ffts) {
      const auto cost = [&, length = length](const std::vector<int>& radices) {
        const Effort effort = effort_of(length, radices, threads);
        return std::pair(effort.values > most_values(), effort.instructions);
      };
      const Effort effort =
          effort_of(length, shape.radices[length] = std::ranges::min(factorings_[length], {}, cost), threads);
      total.values = std::max(total.values, effort.values);
      total.instructions += uses * effort.instructions;
    }
    total.instructions +=
        static_cast<double>(total.values) * (demands_.mixing_instructions + demands_.formula_instructions);
    if (total.values > most_values() || total.instructions > most_instructions) return;
    for (shape.lines = 1; shape.threads() <= 1024 && shape.lines <= 256; shape.lines *= 2) {
      if (tuning_.lines == 0 || tuning_.lines == shape.lines) try_shape(shape, total);
    }
  }

  void try_shape(BlockShape& shape, const Effort& effort) {
    shape.exchange_bytes = aligned(shape.lines * demands_.line_bytes);
    shape.gatherer_bytes = 0;
    for (const Step& step : work_.steps) {
      if (const auto* reduce = step.as<Reduce>())
        shape.gatherer_bytes += expr::gatherer_shared_bytes(reduce->reduction, near_totals, shape.threads());
    }
    const Index shared = shape.exchange_bytes + shape.gatherer_bytes;
    if (shared > limits_.block_shared_bytes || shape.gatherer_bytes > 48 * KiB) return;

    const Index threads = round_up(shape.threads(), 32);
    const auto blocks_with = [&](Index registers) {
      // Each quarter of a multiprocessor has its own registers.
      const Index room = registers > 256 ? 0 : processor_registers / (128 * round_up(registers, 8)) * 128;
      return std::min<Index>({std::min<Index>(room, limits_.processor_threads) / threads, 16,
                              std::max<Index>(1, limits_.processor_shared_bytes / (shared * 9 / 8 + KiB))});
    };
    // Registers are squeezed only to make room for a second block.
    const Index data = effort.values * demands_.live_lines * value_bytes() / 4;
    const Index extra = shape.across && !is_complex(lead_.type) ? 16
                        : demands_.formula_instructions > 0     ? 8
                                                                : 0;
    const Index blocks = tuning_.resident_blocks > 0
                             ? tuning_.resident_blocks
                             : std::max(blocks_with(data * 3 / 2 + 16 + extra),
                                        std::min<Index>(2, blocks_with(data * 9 / 8 + 20 + extra)));
    if (blocks == 0) return;
    shape.resident_blocks = static_cast<int>(blocks);

    // Times are for one line, as the bytes that memory could move meanwhile.
    double bytes = 0;
    double moving = 0;
    for (const int array : in_memory_) {
      const View& view = work_.views[array];
      const Index run =
          shape.across ? shape.lines * size_of(view.type) : shape.threads_per_line * value_bytes();
      bytes += static_cast<double>(view.bytes()) / lines_;
      moving += static_cast<double>(view.bytes()) / lines_ / share_with_runs_of(run, shape.across);
    }
    const double in_flight =
        std::min(1.0, 0.6 + static_cast<double>(blocks * shape.lines * demands_.line_bytes) / (200 * KiB));
    // Contiguous lines go faster with many threads than with many values in each.
    moving /=
        in_flight * (!shape.across && data > 48 * demands_.live_lines && !is_double(lead_.type) ? 0.88 : 1);
    // Long code misses the instruction cache, and few threads do not hide each other's waits.
    const double stalls = (1 + std::max(0.0, effort.instructions - 2500) / 14000) *
                          std::sqrt(std::max(1.0, (shape.gatherer_bytes > 0 ? 1024.0 : 512.0) /
                                                      static_cast<double>(blocks * threads)));
    const double computing =
        effort.instructions * stalls * static_cast<double>(threads * value_bytes()) / shape.lines / 80;
    // While one block computes, others must keep the memory busy.
    const double exposed = blocks == 1 ? 0.55 : blocks == 2 ? 0.22 : 0.15;
    shape.efficiency = bytes / moving * (blocks == 1 ? 0.87 : 1);
    const double cost = (std::max(moving, computing) + exposed * std::min(moving, computing)) *
                        (1 + std::abs(std::log2(threads) - 7.4) / 200);
    if (best_ && cost >= best_cost_) return;
    best_ = shape;
    best_cost_ = cost;
  }

  const LineWork& work_;
  const CardLimits& limits_;
  const LineTuning& tuning_;
  Demands demands_;
  const View& lead_;
  std::vector<int> in_memory_;
  double lines_;
  std::map<Index, std::vector<std::vector<int>>> factorings_;
  std::optional<BlockShape> best_;
  double best_cost_ = 0;
};

}  // namespace

const expr::Formula* formula_of(const Step& step) {
  if (const auto* reduce = step.as<Reduce>()) return &reduce->reduction.formula;
  const auto* pointwise = step.as<Pointwise>();
  return pointwise != nullptr ? &pointwise->formula : nullptr;
}

std::vector<int> loaded_arrays(const LineWork& work) {
  std::set<int> known;
  std::vector<int> loaded;
  for (const Step& step : work.steps) {
    for (const int input : step.inputs) {
      if (known.insert(input).second) loaded.push_back(input);
    }
    known.insert(step.outputs.begin(), step.outputs.end());
  }
  return loaded;
}

Shape line_counts(const LineWork& work, std::span<const View> views) {
  Shape counts(views[domain_of(work.steps[0])].box.end.size(), 1);
  for (const Step& step : work.steps) counts = bounding(counts, views[domain_of(step)].box.shape());
  counts[work.axis] = 1;
  return counts;
}

int lead_array(const LineWork& work) {
  const std::vector<int> arrays = arrays_in_memory(work);
  if (arrays.empty()) return -1;
  // Scattered stores cost more than scattered loads, so a stored array wins a tie.
  return std::ranges::max(arrays, {}, [&](int array) {
    const Box& box = work.views[array].box;
    return box.size() / box.extent(work.axis);
  });
}

std::optional<BlockShape> best_shape(const LineWork& work, const CardLimits& limits,
                                     const LineTuning& tuning) {
  const int lead = lead_array(work);
  std::optional<Demands> demands = lead >= 0 ? demands_of(work, work.views[lead].type) : std::nullopt;
  if (!demands) return std::nullopt;
  return ShapeSearch(work, limits, tuning, std::move(*demands)).best();
}

}  // namespace bigfft::detail::lines
