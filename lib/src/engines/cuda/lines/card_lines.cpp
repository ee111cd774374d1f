#include "engines/cuda/lines/card_lines.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <bigfft/errors.hpp>

#include "engines/cuda/lines/line_source.hpp"
#include "expr/cuda/kernel_terms.hpp"

namespace bigfft::detail {
namespace {

/// Rounds a row of `count` lines up, where a few idle threads let every block start at an aligned address.
Index padded_row(Index count, const View& lead, const std::vector<int>& other_axes,
                 const lines::BlockShape& shape) {
  if (!shape.across || other_axes.size() < 2) return count;
  for (Index group = shape.lines; group > 1; group /= 2) {
    const Index bytes = group * size_of(lead.type);
    if (lead.strides[other_axes[1]] % bytes == 0 && round_up(count, group) <= count + count / 16)
      return round_up(count, group);
  }
  return count;
}

}  // namespace

struct CardLines::Plan {
  LineWork work;
  lines::BlockShape shape;
  lines::LineSource source;
};

std::optional<CardLines> CardLines::plan(const LineWork& work, const CardLimits& limits,
                                         const LineTuning& tuning) {
  const std::optional<lines::BlockShape> shape = lines::best_shape(work, limits, tuning);
  if (!shape) return std::nullopt;
  CardLines kernel;
  kernel.plan_ = std::make_shared<Plan>(Plan{work, *shape, lines::write_source(work, *shape, limits)});
  return kernel;
}

double CardLines::efficiency_of(const LineWork& work, const CardLimits& limits) {
  const std::optional<lines::BlockShape> shape = lines::best_shape(work, limits, {});
  return shape ? shape->efficiency : 0;
}

const std::string& CardLines::source() const { return plan_->source.text; }
unsigned CardLines::block_threads() const { return plan_->shape.threads(); }
Index CardLines::shared_bytes() const { return plan_->source.shared_bytes; }
double CardLines::efficiency() const { return plan_->shape.efficiency; }

CardLines::Launch CardLines::launch(std::span<const View> views, std::span<const double> numbers,
                                    std::span<double* const> sums) const {
  const LineWork& work = plan_->work;
  const lines::LineSource& source = plan_->source;
  Launch launch;
  std::vector<Index>& words = launch.argument;
  for (const lines::Access& access : source.accesses) {
    const View& view = views[access.array];
    if (!access.allows(lines::Access::of(access.array, view, work.axis)) ||
        view.box.extent(work.axis) != work.views[access.array].box.extent(work.axis))
      throw Error("internal error: a GPU kernel was made for another layout of its arrays");
    words.insert(words.end(), {reinterpret_cast<Index>(view.data), view.strides[work.axis]});
    for (const int axis : source.other_axes)
      words.push_back(view.box.extent(axis) > 1 ? view.strides[axis] : 0);
    if (source.other_axes.empty()) words.push_back(0);
  }

  const Shape counts = lines::line_counts(work, views);
  for (const int axis : source.other_axes) words.push_back(counts[axis]);
  if (source.other_axes.empty()) words.push_back(1);
  const Index row = source.other_axes.empty() ? 1 : counts[source.other_axes[0]];
  const Index padded = padded_row(row, views[lines::lead_array(work)], source.other_axes, plan_->shape);
  const Index blocks = ceil_div(product(counts) / row * padded, plan_->shape.lines);
  words.insert(words.end(), {padded, blocks});

  std::size_t reductions = 0;
  for (const Step& step : work.steps) {
    if (const auto* reduce = step.as<Reduce>()) {
      words.insert(words.end(), {reinterpret_cast<Index>(sums[reductions++]), reduce->reduction.bins,
                                 Index{!reduce->reduction.edges.results().empty()}});
    }
  }
  if (reductions == 0) words.insert(words.end(), 3, 0);
  launch.blocks = static_cast<unsigned>(reductions > 0 ? std::min(blocks, expr::reducing_blocks) : blocks);

  std::vector<double> values;
  int evaluated = -1;
  for (const auto [index, at, is_slope] : source.numbers) {
    const Step& step = work.steps[index];
    const expr::Formula& formula = *lines::formula_of(step);
    if (std::exchange(evaluated, index) != index) values = formula.uniform_values(numbers);
    const expr::Formula::Term& term = formula.terms()[at];
    const Box& box = views[lines::domain_of(step)].box;
    if (!term.is_uniform())
      values[at] = static_cast<double>(is_slope ? box.extent(term.which) > 1 : box.begin[term.which]);
    words.push_back(std::bit_cast<Index>(values[at]));
  }
  if (source.numbers.empty()) words.push_back(0);
  return launch;
}

}  // namespace bigfft::detail
