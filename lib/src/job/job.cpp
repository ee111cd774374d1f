#include "job/job.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace bigfft::detail {
namespace {

void assign(const std::vector<Index>& numbers, const expr::Formula& formula, std::span<double> values) {
  const std::vector<double> results = formula.evaluate(values);
  for (std::size_t i = 0; i < numbers.size(); ++i) values[numbers[i]] = results[i];
}

int open_section(const Job& job) { return 2 * static_cast<int>(job.loops.size()) - (job.in_loop ? 1 : 0); }

/// -1 for an input.
int section_making(const Job& job, int array) {
  const auto maker = std::ranges::find_if(
      job.steps, [&](const Step& step) { return std::ranges::count(step.outputs, array) != 0; });
  return maker != job.steps.end() ? maker->section : -1;
}

bool changes_in_open_loop(const Job& job, const Step& step) {
  const int section = open_section(job);
  const auto array_changes = [&](int array) {
    return section_making(job, array) == section ||
           std::ranges::count(job.carries, array, &Carry::current) != 0;
  };
  const auto number_changes = [&](Index number) {
    return std::ranges::count(job.loops.back().numbers, number) != 0 ||
           std::ranges::any_of(job.steps, [&](const Step& other) {
             return other.section == section && other.as<Reduce>() && other.as<Reduce>()->makes(number);
           });
  };
  return std::ranges::any_of(step.inputs, array_changes) ||
         std::ranges::any_of(step.numbers(), number_changes);
}

const Step& append(Job& job, Step step) {
  step.section = open_section(job) - (job.in_loop && !changes_in_open_loop(job, step) ? 1 : 0);
  return job.steps.emplace_back(std::move(step));
}

/// The arrays that the values read, the largest first.
std::vector<int> arrays_read(const Job& job, const std::vector<expr::Expr>& values) {
  std::vector<int> arrays = expr::arrays_in(values);
  std::ranges::stable_sort(arrays, std::greater<>(),
                           [&](int array) { return product(job.arrays[array].shape); });
  return arrays;
}

}  // namespace

Index Transform::period() const {
  if (is_dft()) return length;
  return 2 * (kind == Kind::dct1 ? length - 1 : kind == Kind::dst1 ? length + 1 : length);
}

TrigRule Transform::trig_rule() const {
  int type = (static_cast<int>(kind) - static_cast<int>(Kind::dct1)) % 4 + 1;
  // Types 2 and 3 undo each other, and the others themselves.
  if (direction == Direction::inverse && (type == 2 || type == 3)) type = 5 - type;
  return {type, kind >= Kind::dst1, length, orthogonal, scale, before, after};
}

Transform Transform::inner_fft() const {
  const TrigRule rule = trig_rule();
  return {axis, rule.fft_length(), rule.type == 3 ? Direction::inverse : Direction::forward, rule.type != 4};
}

Index Loop::rounds_for(std::span<const double> values) const {
  return count.results().empty() ? rounds : static_cast<Index>(count.evaluate(values)[0]);
}

Index Loop::begin(std::span<double> values) const {
  assign(numbers, start, values);
  return rounds_for(values);
}

bool Loop::end_round(std::span<double> values) const {
  const bool goes_on = stop.results().empty() || stop.evaluate(values)[0] == 0;
  assign(numbers, next, values);
  return goes_on;
}

void Loop::run_alone(std::span<double> values) const {
  Index left = begin(values);
  while (end_round(values) && left > 1) --left;
}

std::vector<Index> Step::numbers() const {
  if (const auto* pointwise = as<Pointwise>()) return pointwise->formula.numbers();
  std::vector<Index> list;
  if (const auto* reduce = as<Reduce>()) {
    for (const expr::Formula* formula : {&reduce->reduction.formula, &reduce->reduction.edges})
      list.insert(list.end(), formula->numbers().begin(), formula->numbers().end());
  }
  return list;
}

AxisSet Step::whole_axes() const {
  if (const auto* transform = as<Transform>()) return only(transform->axis);
  const auto* map = as<Map>();
  return map != nullptr ? map->whole_axes : 0;
}

int Job::add(Array array) {
  if (caller_axes.empty()) {
    caller_axes.resize(array.shape.size());
    std::iota(caller_axes.begin(), caller_axes.end(), 0);
  }
  arrays.push_back(std::move(array));
  return static_cast<int>(arrays.size()) - 1;
}

int Job::input(Array array) { return inputs.emplace_back(add(std::move(array))); }

int Job::transform(int array, const Transform& transform) {
  Array result{arrays[array].shape, transform.output_type(arrays[array].type), {}, arrays[array].constant};
  result.shape[transform.axis] = transform.after.to;
  return append(*this, {transform, {array}, {add(std::move(result))}}).outputs[0];
}

int Job::transform(int array, const std::vector<Transform>& transforms) {
  for (const Transform& each : transforms) array = transform(array, each);
  return array;
}

int Job::pointwise(std::string name, const expr::Expr& value) {
  const Array& largest = arrays[arrays_read(*this, {value}).at(0)];
  const Type type = value.is_complex() ? complex_of(largest.type) : real_of(largest.type);
  return pointwise(std::move(name), {value}, {{largest.shape, type}})[0];
}

std::vector<int> Job::pointwise(std::string name, std::vector<expr::Expr> values,
                                std::vector<Array> results) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = stored_as(values[i], results[i].type);
  const std::vector<int> from = arrays_read(*this, values);
  Step step{Pointwise{std::move(name), expr::Formula(values, from)}, from};
  for (Array& result : results) {
    if (!from.empty())
      result.constant = step.numbers().empty() &&
                        std::ranges::all_of(from, [&](int array) { return arrays[array].constant; });
    step.outputs.push_back(add(std::move(result)));
  }
  return append(*this, std::move(step)).outputs;
}

int Job::copy(int array, std::optional<Type> type) {
  const int result =
      pointwise("copy", {(*this)[array]}, {{arrays[array].shape, type.value_or(arrays[array].type)}})[0];
  std::get<Pointwise>(steps.back().action).copies = true;
  return result;
}

std::vector<int> Job::map(Map map, std::vector<int> from, int count) {
  std::vector<int> results(count);
  for (int& result : results) result = add({arrays[from[0]].shape, arrays[from[0]].type});
  return append(*this, {std::move(map), std::move(from), results}).outputs;
}

void Job::reduce(Reduce reduce, const std::vector<expr::Expr>& values, const Array& over) {
  std::vector<int> from = arrays_read(*this, values);
  // Tiles are cut from a pass's arrays, so one of those must have the whole shape.
  if (from.empty() || arrays[from[0]].shape != over.shape)
    from.insert(from.begin(), pointwise("zeros", {0}, {{over.shape, real_of(over.type)}})[0]);
  reduce.reduction.formula = expr::Formula(values, from);
  numbers = std::max(numbers, reduce.first + reduce.reduction.sums());
  append(*this, {std::move(reduce), std::move(from)});
}

int Job::carry(int start) {
  if (!arrays[start].name.empty() || last_uses()[start] >= 0) start = copy(start);
  arrays[start].constant = false;
  carries.push_back({start, start, static_cast<int>(loops.size())});
  return start;
}

void Job::begin_loop(Loop loop) {
  loops.push_back(std::move(loop));
  in_loop = true;
}

void Job::end_loop(const std::vector<int>& next) {
  const int section = open_section(*this);
  for (std::size_t i = 0; i < next.size(); ++i) {
    // Every round must make it anew, and for this carried array alone.
    const bool is_fresh =
        section_making(*this, next[i]) == section && std::ranges::count(carries, next[i], &Carry::next) == 0;
    const int made = is_fresh ? next[i] : copy(next[i]);
    if (!is_fresh) {
      steps.back().section = section;
      arrays[made].constant = false;
    }
    carries[carries.size() - next.size() + i].next = made;
  }
  in_loop = false;
}

void Job::output(int array, std::string name) {
  const bool is_repeated = !loops.empty() && section_making(*this, array) % 2 == 1;
  if (!arrays[array].name.empty() || is_repeated) array = copy(array);
  arrays[array].name = std::move(name);
  outputs.push_back(array);
}

std::vector<Transform> Job::transforms() const {
  std::vector<Transform> list;
  for (const Step& step : steps) {
    if (const auto* transform = step.as<Transform>()) list.push_back(*transform);
  }
  return list;
}

AxisSet Job::transformed_axes() const {
  AxisSet axes = 0;
  for (const Transform& transform : transforms()) axes |= only(transform.axis);
  return axes;
}

std::vector<const Reduce*> Job::reductions() const {
  std::vector<const Reduce*> list;
  for (const Step& step : steps) {
    if (const auto* reduce = step.as<Reduce>()) list.push_back(reduce);
  }
  return list;
}

Index Job::sums() const {
  Index count = 0;
  for (const Reduce* reduce : reductions()) count += reduce->reduction.sums();
  return count * product(separate);
}

Index Job::held_bytes() const {
  Index bytes = 0;
  for (const Array& array : arrays) bytes += array.values ? array.bytes() : 0;
  return bytes;
}

std::vector<int> Job::last_uses() const {
  std::vector<int> last(arrays.size(), -1);
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const int array : steps[step].inputs) last[array] = step;
  }
  for (const Carry& carry : carries) last[carry.next] = static_cast<int>(steps.size());
  return last;
}

std::vector<int> Job::inputs_to_overwrite(int step, const std::function<bool(int)>& is_spent) const {
  std::vector<int> taken;
  for (const int output : steps[step].outputs) {
    const auto found = std::ranges::find_if(steps[step].inputs, [&](int input) {
      return arrays[input].type == arrays[output].type && arrays[input].shape == arrays[output].shape &&
             std::ranges::count(taken, input) == 0 && is_spent(input);
    });
    taken.push_back(found != steps[step].inputs.end() ? *found : -1);
  }
  return taken;
}

bool Job::feeds_sums_back() const {
  const std::vector<const Reduce*> all = reductions();
  const auto waits = [&](const std::vector<Index>& read) {
    return std::ranges::any_of(read, [&](Index number) {
      return std::ranges::any_of(all, [&](const Reduce* reduce) { return reduce->makes(number); });
    });
  };
  return std::ranges::any_of(steps,
                             [&](const Step& step) {
                               return waits(step.numbers()) || (step.as<Reduce>() && step.section % 2 == 1);
                             }) ||
         std::ranges::any_of(loops, [&](const Loop& loop) {
           return waits(loop.start.numbers()) || waits(loop.next.numbers()) || waits(loop.stop.numbers());
         });
}

Job permuted(Job job, const std::vector<int>& order) {
  const std::vector<int> new_axes = inverse_order(order);
  job.caller_axes = picked(job.caller_axes, order);
  job.separate = picked(job.separate, order);
  for (Array& array : job.arrays) array.shape = picked(array.shape, order);
  for (Step& step : job.steps) {
    std::visit(
        [&](auto& action) {
          if constexpr (requires { action.axis; }) action.axis = new_axes[action.axis];
          if constexpr (requires { action.formula; }) action.formula = action.formula.with_axes(new_axes);
          if constexpr (requires { action.reduction; })
            action.reduction.formula = action.reduction.formula.with_axes(new_axes);
          if constexpr (requires { action.whole_axes; }) {
            const std::vector<int> whole = listed(std::exchange(action.whole_axes, 0));
            for (const int axis : whole) action.whole_axes |= only(new_axes[axis]);
          }
        },
        step.action);
  }
  return job;
}

}  // namespace bigfft::detail
