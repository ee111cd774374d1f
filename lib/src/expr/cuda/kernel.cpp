#include "expr/cuda/kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "expr/cuda/kernel_parts.hpp"
#include "expr/cuda/kernel_terms.hpp"

namespace bigfft::detail::expr {
namespace {

template <class T>
Index place_in(const std::vector<T>& list, T value) {
  return std::ranges::find(list, value) - list.begin();
}

}  // namespace

Index states_on_card(const Reduction& reduction) {
  return reduction.kind == Reduction::Kind::bins ? 1 : reducing_blocks;
}

Index doubles_on_card(const Reduction& reduction) {
  return states_on_card(reduction) * reduction.sums() + std::ssize(reduction.edges.results());
}

Kernel::Kernel(Formula formula, int inputs, int rank)
    : formula_(std::move(formula)), inputs_(inputs), loops_(std::max(rank, 4)) {
  choose_tables();
  set_numbers({});
}

Kernel::Kernel(const Reduction& reduction, int inputs, int rank) : Kernel(reduction.formula, inputs, rank) {
  reduction_ = reduction;
}

void Kernel::choose_tables() {
  constexpr Index most_tables = 64;
  const std::vector<Formula::Term>& terms = formula_.terms();
  for (const bool only_indices : {false, true}) {
    for_tables_.clear();
    for (const Formula::Term& term : terms)
      for_tables_.push_back(only_indices ? term.op == Op::index
                                         : !term.reads_arrays && std::has_single_bit(term.axes));
    std::vector<bool> is_used(terms.size());
    const auto use = [&](int at, bool by_element) {
      if (at >= 0 && (terms[at].is_uniform() || (by_element && for_tables_[at]))) is_used[at] = true;
    };
    for (std::size_t at = 0; at < terms.size(); ++at) {
      for (const int operand : terms[at].operands)
        use(terms[at].is_uniform() ? -1 : operand, !for_tables_[at]);
    }
    for (const auto [real, imaginary] : formula_.results()) {
      use(real, true);
      use(imaginary, true);
    }
    arguments_.clear();
    tables_.clear();
    for (int at = 0; at < std::ssize(terms); ++at) {
      if (is_used[at]) (for_tables_[at] ? tables_ : arguments_).push_back(at);
    }
    if (std::ssize(tables_) <= most_tables) break;
  }
  for (const Formula::Term& term : terms) {
    if (term.op == Op::index) table_axes_.push_back(static_cast<int>(term.which));
  }
}

int Kernel::side() const {
  // With the bins' sums, a block stays within 48 KiB of shared memory.
  const std::size_t words = reduction_ && reduction_->kind == Reduction::Kind::bins ? 1000 : 2560;
  const std::size_t lists = std::max(1, arrays()) + std::max<std::size_t>(1, tables_.size());
  return static_cast<int>(std::clamp<std::size_t>(words / lists, 1, 512));
}

std::string Kernel::functions_source() const {
  const std::vector<Formula::Term>& terms = formula_.terms();
  std::string numbers;
  for (const int at : arguments_)
    numbers +=
        fmt::format("  const {} t{} = p.numbers[{}];\n", cuda_type(terms[at]), at, place_in(arguments_, at));
  const auto table = [&](int at) {
    return fmt::format("(({}*)panel.tables[{}])", cuda_type(terms[at]), place_in(tables_, at));
  };
  const auto address = [](Index array) {
    return fmt::format("panel.starts[{0}][row] + column * p.strides[{0}][0]", array);
  };

  std::string fill;
  std::string compute;
  for (const int axis : table_axes_) {
    const Index list = place_in(table_axes_, axis);
    fill += fmt::format("  if (loop == p.loop_of[{}]) {{\n", list);
    for (int at = 0; at < std::ssize(terms); ++at) {
      if (!for_tables_[at] || terms[at].axes != only(axis)) continue;
      fill += term_source(formula_, at);
      if (std::ranges::count(tables_, at) == 0) continue;
      fill += fmt::format("  {}[entry] = t{};\n", table(at), at);
      compute += fmt::format("  const {} t{} = {}[p.loop_of[{}] == 0 ? column : row];\n",
                             cuda_type(terms[at]), at, table(at), list);
    }
    fill += "  }\n";
  }

  std::string members;
  std::string load;
  for (Index input = 0; input < inputs_; ++input) {
    const auto part = [&](Op op) {
      return std::ranges::find_if(
          terms, [&](const Formula::Term& term) { return term.op == op && term.which == input; });
    };
    const auto imaginary = part(Op::input_imaginary);
    const auto any = std::min(part(Op::input_real), imaginary);
    if (any == terms.end()) continue;
    members += fmt::format("  {0} real{1}, imaginary{1};\n", cuda_type(*any), input);
    load +=
        imaginary != terms.end()
            ? fmt::format("  load_pair({0}, p.aligned, loaded.real{1}, loaded.imaginary{1});\n",
                          address(input), input)
            : fmt::format("  loaded.real{} = *(const {}*)({});\n", input, cuda_type(*any), address(input));
  }

  for (int at = 0; at < std::ssize(terms); ++at) {
    if (!terms[at].is_uniform() && !for_tables_[at]) compute += term_source(formula_, at);
  }
  std::vector<int> gathered;
  Index array = inputs_;
  for (const auto [real, imaginary] : formula_.results()) {
    if (reduction_) {
      gathered.push_back(real);
    } else if (imaginary >= 0) {
      compute += fmt::format("  store_pair({}, p.aligned, t{}, t{});\n", address(array++), real, imaginary);
    } else {
      compute += fmt::format("  *({}*)({}) = t{};\n", cuda_type(terms[real]), address(array++), real);
    }
  }
  if (reduction_)
    compute += fmt::format("  const double results[] = {{t{}}};\n  gatherer.add(p, results);\n",
                           fmt::join(gathered, ", t"));

  return fmt::format(R"(
struct Loaded {{
{1}}};
__device__ __forceinline__ void fill_tables(const Arguments& p, Panel& panel, int loop, int entry, double index) {{
{0}{2}}}
__device__ __forceinline__ void load(const Arguments& p, Panel& panel, int row, int column, Loaded& loaded) {{
{3}}}
__device__ __forceinline__ void compute(const Arguments& p, Panel& panel, int row, int column, const Loaded& loaded,
                                        Gatherer& gatherer) {{
{0}{4}}}
)",
                     numbers, members, fill, load, compute);
}

std::string Kernel::source() const {
  const std::vector<Formula::Term>& terms = formula_.terms();
  const auto at_least_one = [](std::size_t count) { return std::max<std::size_t>(1, count); };
  // Copies of a long formula would only take long to compile.
  const int batch = inputs_ == 0 || terms.size() > 200 ? 1 : inputs_ <= 2 && terms.size() <= 60 ? 4 : 2;
  return fmt::format(
      "constexpr int THREADS = {}, ARRAYS = {}, LOOPS = {}, NUMBERS = {}, TABLES = {}, TABLE_AXES = {};\n"
      "constexpr int HAS_TABLES = {:d}, SIDE = {}, BATCH = {};\n{}{}{}{}{}{}",
      block_threads, at_least_one(arrays()), loops_, at_least_one(arguments_.size()),
      at_least_one(tables_.size()), at_least_one(table_axes_.size()), !tables_.empty(), side(), batch,
      parts::basics, parts::panels, has_noise(formula_) ? parts::noise : "",
      reduction_ ? gatherer_source(*reduction_, 2048) : parts::no_gatherer, functions_source(),
      parts::kernel);
}

void Kernel::set_numbers(std::span<const double> numbers) {
  const std::vector<double> values = formula_.uniform_values(numbers);
  argument_values_.clear();
  for (const int at : arguments_) argument_values_.push_back(values[at]);
}

Kernel::Launch Kernel::launch(std::span<const View> views, const Box& box, double* sums) const {
  // The loops follow the memory of the first output, or of a reduction's first input.
  std::vector<int> axes(box.begin.size());
  std::iota(axes.begin(), axes.end(), 0);
  const View* lead = views.empty() ? nullptr : &views[reduction_ ? 0 : inputs_];
  std::ranges::sort(axes, {}, [&](int axis) {
    return std::tuple(box.extent(axis) == 1, lead != nullptr ? std::abs(lead->strides[axis]) : 0, -axis);
  });

  Launch launch;
  std::vector<Index>& words = launch.argument;
  const auto add_list = [&](Index room, Index count, const auto& word) {
    for (Index i = 0; i < std::max<Index>(1, room); ++i) words.push_back(i < count ? word(i) : 0);
  };
  const auto add_for_loops = [&](const auto& word) {
    add_list(loops_, std::ssize(axes), [&](Index loop) { return word(axes[loop]); });
  };
  bool aligned = true;
  add_list(arrays(), arrays(), [&](Index i) { return reinterpret_cast<Index>(views[i].data); });
  if (views.empty()) add_list(loops_, 0, std::identity());
  for (const View& view : views) {
    aligned &= reinterpret_cast<Index>(view.data) % size_of(view.type) == 0;
    add_for_loops([&](int axis) {
      const Index stride = view.box.extent(axis) > 1 ? view.strides[axis] : 0;
      aligned &= stride % size_of(view.type) == 0;
      return stride;
    });
  }
  add_for_loops([&](int axis) { return box.extent(axis); });
  add_for_loops([&](int axis) { return box.begin[axis]; });
  add_list(std::ssize(table_axes_), std::ssize(table_axes_),
           [&](Index i) { return place_in(axes, table_axes_[i]); });

  // A large panel spreads the cost of its tables, and a small tile needs many to fill the GPU.
  const Index elements = std::clamp<Index>(box.size() / 2048, 1024, 8192);
  const Index columns = box.extent(axes[0]);
  const Index rows = box.size() / columns;
  const Index across = ceil_div(columns, tables_.empty() ? elements : side());
  const Index width = ceil_div(columns, across);
  const Index height = std::clamp<Index>(elements / width, 1, side());
  const Index panels = across * ceil_div(rows, height);
  words.insert(words.end(),
               {std::ssize(axes), rows, width, height, across, panels, (Index{1} << 31) / width + 1,
                Index{aligned}, reduction_ ? reduction_->bins : 0,
                Index{reduction_ && !reduction_->edges.results().empty()}, reinterpret_cast<Index>(sums)});
  add_list(std::ssize(arguments_), std::ssize(arguments_),
           [&](Index i) { return std::bit_cast<Index>(argument_values_[i]); });
  launch.blocks = static_cast<unsigned>(std::min(panels, reduction_ ? reducing_blocks : Index{1} << 30));
  return launch;
}

}  // namespace bigfft::detail::expr
