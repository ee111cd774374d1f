#include "engines/cuda/lines/line_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engines/cuda/lines/line_formula.hpp"
#include "engines/cuda/lines/line_parts.hpp"
#include "engines/cuda/lines/transforms.hpp"
#include "expr/cuda/kernel_parts.hpp"
#include "expr/cuda/kernel_terms.hpp"

namespace bigfft::detail::lines {
namespace {

class SourceWriter {
 public:
  SourceWriter(const LineWork& work, const BlockShape& shape, const CardLimits& limits)
      : work_(work), shape_(shape), room_(exchange_room(shape, limits)), code_(shape, room_) {
    const View& lead = work.views[lead_array(work)];
    for (int axis = static_cast<int>(lead.strides.size()); axis-- > 0;) {
      if (axis != work.axis) result_.other_axes.push_back(axis);
    }
    std::ranges::stable_sort(result_.other_axes, {}, [&](int axis) {
      return lead.box.extent(axis) > 1 ? std::abs(lead.strides[axis]) : std::numeric_limits<Index>::max();
    });
    for (const int array : loaded_arrays(work)) {
      const std::size_t access = add_access(array);
      sources_[array] =
          without_repeats([this, access](const std::vector<Places>& wanted) { return load(access, wanted); });
    }
    table_room_ = std::min(16 * KiB, limits.block_shared_bytes - shape.gatherer_bytes - room_);
  }

  LineSource write() && {
    for (int index = 0; index < std::ssize(work_.steps); ++index) {
      const Step& step = work_.steps[index];
      if (const auto* transform = step.as<Transform>()) {
        const int input = step.inputs[0];
        hold(step.outputs[0],
             transformed(code_, *transform, sources_.at(input), is_complex(work_.views[input].type)));
      } else {
        add_formula(index);
      }
      for (const int output : step.outputs) {
        if (std::ranges::count(work_.stored, output) != 0) store(output, index);
      }
    }
    const Index tables_at = round_up(code_.exchange_bytes(), 16);
    result_.shared_bytes = tables_at + shared_.table_bytes;
    result_.numbers = shared_.numbers;
    result_.text = whole_text(tables_at);
    return std::move(result_);
  }

 private:
  /// Gaps against bank conflicts may add an eighth.
  static Index exchange_room(const BlockShape& shape, const CardLimits& limits) {
    return std::min(shape.exchange_bytes * 9 / 8 + 512, limits.block_shared_bytes - shape.gatherer_bytes) /
           16 * 16;
  }
  Index length_of(int array) const { return work_.views[array].box.extent(work_.axis); }
  const View& view_of(std::size_t access) const { return work_.views[result_.accesses[access].array]; }

  std::size_t add_access(int array) {
    result_.accesses.push_back(Access::of(array, work_.views[array], work_.axis));
    return result_.accesses.size() - 1;
  }

  std::string address(std::size_t access, const Places& places) {
    const Access& how = result_.accesses[access];
    const std::string stride =
        how.contiguous ? fmt::format("(Index){}", size_of(view_of(access).type))
                       : fmt::format("({})p.arrays[{}].along", how.wide ? "Index" : "int", access);
    const std::vector<ThreadCode::Run> runs = ThreadCode::runs_of(places);
    if (runs.size() > 1)
      return fmt::format("stepped(start[{}], {}, {})", access, code_.index_text(places), stride);
    return fmt::format("stepped(stepped(start[{0}], {1} * t, {3}), {2}, {3})", access, runs[0].step,
                       runs[0].first, stride);
  }

  /// Whether this slot and the next are real neighbours that move as one complex value.
  bool starts_pair(std::size_t access, const std::vector<Places>& slots, std::size_t slot) const {
    const Access& how = result_.accesses[access];
    return how.contiguous && how.aligned && !is_complex(view_of(access).type) && slot + 1 < slots.size() &&
           std::ranges::equal(slots[slot], slots[slot + 1],
                              [](int a, int b) { return a < 0 ? b < 0 : a % 2 == 0 && b == a + 1; });
  }

  std::vector<Value> load(std::size_t access, const std::vector<Places>& wanted) {
    code_.note_load();
    const bool is_real = !is_complex(view_of(access).type);
    std::vector<Value> values;
    for (std::size_t slot = 0; slot < wanted.size(); slot = values.size()) {
      const bool is_pair = starts_pair(access, wanted, slot);
      const char* function = is_real && !is_pair                ? "load<Real>"
                             : result_.accesses[access].aligned ? "load<Complex>"
                                                                : "load_parts";
      const Value value = code_.read(
          wanted[slot], fmt::format("{}({})", function, address(access, wanted[slot])), is_real && !is_pair);
      values.push_back(is_pair ? Value{value.real} : value);
      if (is_pair) values.push_back({value.imaginary});
    }
    return values;
  }

  /// Whether most of a warp's stores would leave gaps.
  bool is_scattered(std::size_t access, const std::vector<Places>& slots) const {
    std::size_t scattered = 0;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const int width = starts_pair(access, slots, slot) ? 2 : 1;
      scattered += std::abs(ThreadCode::runs_of(slots[slot]).back().step) > width ? width : 0;
      slot += width - 1;
    }
    return !shape_.across && 2 * scattered > slots.size();
  }

  /// Neighbouring threads have neighbouring values; real ones in pairs, as a real transform takes them.
  std::vector<Places> plain_places(int array) const {
    const Index length = length_of(array);
    if (is_complex(work_.views[array].type) ||
        !(shape_.across || Access::of(array, work_.views[array], work_.axis).aligned))
      return code_.in_order(length);
    std::vector<Places> slots;
    for (const Places& pairs : code_.in_order(ceil_div(length, 2))) {
      for (const int part : {0, 1})
        slots.push_back(moved(pairs, [&](int i) { return 2 * i + part < length ? 2 * i + part : -1; }));
    }
    if (count_of(slots.back()) == 0) slots.pop_back();
    return slots;
  }

  /// Each thread has a stretch of the line, with each negative frequency of a full spectrum after its
  /// positive one.
  std::vector<Places> places_for_bins(int length) const {
    const int threads = shape_.threads_per_line;
    const int stretch = static_cast<int>(std::min<Index>(length, round_up(ceil_div(length, threads), 2)));
    std::vector<Places> slots(stretch, Places(threads, -1));
    for (int i = 0; i < length; ++i) {
      const int folded = i == length - 1 ? 0 : i % 2 == 0 ? i / 2 + 1 : length - 1 - i / 2;
      slots[i % stretch][i / stretch] = shape_.radices.contains(length) ? folded : i;
    }
    return slots;
  }

  void store(int array, int step) {
    // What is still to be worked out from memory may be about to be overwritten there.
    for (int later = step + 1; later < std::ssize(work_.steps); ++later) {
      for (const int input : work_.steps[later].inputs) compute_deferred(input);
    }
    for (const int output : work_.steps[step].outputs) {
      if (std::ranges::count(work_.stored, output) != 0) compute_deferred(output);
    }
    const std::size_t access = add_access(array);
    std::vector<Places> slots = places_.at(array);
    if (is_scattered(access, slots)) slots = plain_places(array);
    const std::vector<Value> values = sources_.at(array)(slots);
    code_.await_loads();
    code_.write("if (active) {");
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const Places& places = slots[slot];
      std::string value = ThreadCode::text_of(values[slot].real);
      const bool has_parts = is_complex(view_of(access).type);
      if (has_parts) value = ThreadCode::text_of(values[slot]);
      if (starts_pair(access, slots, slot)) {
        value = ThreadCode::text_of(Value{values[slot].real, values[slot + 1].real});
        ++slot;
      }
      const char* function = has_parts && !result_.accesses[access].aligned ? "store_parts" : "store";
      code_.write(
          code_.guarded(places, fmt::format("{}({}, {});", function, address(access, places), value)));
    }
    code_.write("}");
  }

  void hold(int array, Line line) {
    places_[array] = line.places;
    sources_[array] = code_.source_of(std::move(line));
    deferred_.erase(array);
  }

  /// The formula's results at these places, for each output.
  std::vector<std::vector<Value>> evaluate(int index, const std::vector<Places>& wanted) {
    const Step& step = work_.steps[index];
    std::vector<LineFormula::Input> inputs;
    for (const int input : step.inputs) inputs.push_back({sources_.at(input), length_of(input) == 1});
    return formulas_.at(index).evaluate(code_, inputs, wanted);
  }

  void compute_now(int index, const std::vector<Places>& slots) {
    const std::vector<std::vector<Value>> results = evaluate(index, slots);
    for (std::size_t i = 0; i < results.size(); ++i) hold(work_.steps[index].outputs[i], {slots, results[i]});
  }

  void compute_deferred(int array) {
    if (deferred_.contains(array)) compute_now(deferred_[array], plain_places(array));
  }

  /// A formula runs where the values on the chip are. If it reads none, it waits to see where it is wanted.
  void add_formula(int index) {
    const Step& step = work_.steps[index];
    const Index length = length_of(domain_of(step));
    const auto* reduce = step.as<Reduce>();
    formulas_.try_emplace(index, work_, index, result_.other_axes, table_room_, shared_);
    if (sums_in_bins(step)) return compute_now(index, places_for_bins(static_cast<int>(length)));
    const auto held = std::ranges::find_if(
        step.inputs, [&](int input) { return places_.contains(input) && length_of(input) == length; });
    if (held != step.inputs.end()) return compute_now(index, std::vector(places_[*held]));
    if (reduce != nullptr ||
        std::ranges::any_of(step.inputs, [&](int input) { return places_.contains(input); }))
      return compute_now(index, code_.in_order(length));
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      deferred_[step.outputs[i]] = index;
      sources_[step.outputs[i]] = without_repeats(
          [this, index, i](const std::vector<Places>& wanted) { return evaluate(index, wanted)[i]; });
    }
  }

  std::string whole_text(Index tables_at) const {
    std::string gatherers;
    std::string begin;
    std::string end;
    bool has_noise = false;
    int reductions = 0;
    for (const Step& step : work_.steps) {
      has_noise |= formula_of(step) != nullptr && expr::has_noise(*formula_of(step));
      const auto* reduce = step.as<Reduce>();
      if (reduce == nullptr) continue;
      gatherers += fmt::format(
          "namespace sums{} {{\ntypedef Sums Arguments;\nconstexpr bool HAS_EDGES = {};\n{}{}}}\n",
          reductions, !reduce->reduction.edges.results().empty(),
          expr::gatherer_source(reduce->reduction, near_totals), sums_in_bins(step) ? parts::bin_run : "");
      begin += fmt::format("sums{0}::Gatherer gatherer{0}(p.sums[{0}]);\n", reductions);
      end += fmt::format("gatherer{0}.finish(p.sums[{0}]);\n", reductions++);
    }
    begin += shared_.fill_tables;
    // Hiding `t` keeps the compiler from moving the twiddles out of the loop and into registers.
    begin += reductions > 0 ? "for (unsigned block = blockIdx.x; block < p.blocks; block += gridDim.x) {\n"
                              "__syncthreads();\nasm volatile(\"\" : \"+r\"(t));"
                            : "{\nconst unsigned block = blockIdx.x;";
    return fmt::format(
        "#define FETCHES_AHEAD {:d}\ntypedef {} Real;\n"
        "constexpr int THREADS = {}, LINES = {}, ARRAYS = {}, AXES = {}, REDUCTIONS = {}, NUMBERS = {}, "
        "TABLES_AT = {};"
        "{}{}{}{}{}"
        "extern \"C\" __global__ void __launch_bounds__(THREADS, {}) {}(const __grid_constant__ Arguments p) "
        "{{\n"
        "const int w = threadIdx.x {};\nint t = threadIdx.x {};\n{}{}\n{}}}\n{}}}\n",
        shape_.across && shape_.lines * size_of(shape_.type) < 128,
        is_double(shape_.type) ? "double" : "float", shape_.threads(), shape_.lines, result_.accesses.size(),
        std::max<std::size_t>(1, result_.other_axes.size()), std::max(1, reductions),
        std::max<std::size_t>(1, shared_.numbers.size()), tables_at, expr::parts::basics,
        has_noise ? expr::parts::noise : "", parts::declarations, gatherers, code_.tables_text(),
        shape_.resident_blocks, CardLines::name, shape_.across ? "% LINES" : "/ (THREADS / LINES)",
        shape_.across ? "/ LINES" : "% (THREADS / LINES)", begin, parts::line_of_thread, code_.text(), end);
  }

  const LineWork& work_;
  const BlockShape& shape_;
  Index room_;
  Index table_room_ = 0;
  ThreadCode code_;
  LineSource result_;
  LineFormula::Shared shared_;
  std::map<int, LineFormula> formulas_;  ///< By step.
  /// These three are by array. One on the chip has places, and one that is deferred has the number of its
  /// step.
  std::map<int, Source> sources_;
  std::map<int, std::vector<Places>> places_;
  std::map<int, int> deferred_;
};

}  // namespace

Access Access::of(int array, const View& view, int axis) {
  const Index stride = view.box.extent(axis) > 1 ? view.strides[axis] : size_of(view.type);
  const Index whole = size_of(complex_of(view.type));
  Access access{array, stride == size_of(view.type), reinterpret_cast<Index>(view.data) % whole == 0,
                std::abs(stride) > std::numeric_limits<int>::max()};
  for (int other = 0; other < std::ssize(view.strides); ++other) {
    if (view.box.extent(other) > 1 && (other != axis || is_complex(view.type)))
      access.aligned &= view.strides[other] % whole == 0;
  }
  access.aligned &= is_complex(view.type) || access.contiguous;
  return access;
}

LineSource write_source(const LineWork& work, const BlockShape& shape, const CardLimits& limits) {
  return SourceWriter(work, shape, limits).write();
}

}  // namespace bigfft::detail::lines
