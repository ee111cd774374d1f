#include <fmt/format.h>
#include <fmt/ranges.h>

#include "job/job.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

std::string name_of_action(const Transform& transform) {
  constexpr std::array names{"FFT",   "DCT-I",  "DCT-II",  "DCT-III", "DCT-IV",
                             "DST-I", "DST-II", "DST-III", "DST-IV"};
  return fmt::format("{}{}", transform.direction == Direction::forward ? "" : "inverse ",
                     names.at(static_cast<std::size_t>(transform.kind)));
}
template <class Action>
std::string name_of_action(const Action& action) {
  return action.name;
}

std::string name_of_step(const Step& step) {
  return std::visit([](const auto& action) { return name_of_action(action); }, step.action);
}

std::string details(const AxisMap& map) {
  return fmt::format("[{} {} {} {} {} {}]", map.from, map.to, map.offset, static_cast<int>(map.boundary),
                     map.filled, map.head);
}

std::string details(const Transform& transform) {
  return fmt::format("axis {} length {} real {} orthogonal {} scale {} hop {} {} {}", transform.axis,
                     transform.length, transform.real, transform.orthogonal, transform.scale, transform.hop,
                     details(transform.before), details(transform.after));
}

std::string details(const Pointwise& pointwise) { return pointwise.formula.text(); }

std::string details(const Map& map) {
  return fmt::format("whole {} in place {}", fmt::join(listed(map.whole_axes), ","), map.in_place);
}

std::string details(const Reduce& reduce) {
  return fmt::format("{} of width {}, into number {}", reduce.reduction.text(), reduce.unit, reduce.first);
}

}  // namespace

std::string Job::describe() const {
  // Transforms of one array in one direction share a phrase, and equal phrases in a row are counted.
  std::vector<std::pair<std::string, int>> phrases;
  for (std::size_t i = 0; i < steps.size();) {
    const Step& first = steps[i];
    std::vector<std::string> axes;
    do {
      if (const auto* transform = steps[i].as<Transform>())
        axes.push_back(fmt::format("{}{}", caller_axes[transform->axis], transform->real ? " (real)" : ""));
    } while (++i < steps.size() && !axes.empty() && steps[i].inputs == steps[i - 1].outputs &&
             name_of_step(steps[i]) == name_of_step(first));
    std::string phrase = name_of_step(first);
    if (!axes.empty())
      phrase += fmt::format(" along {} {}", axes.size() > 1 ? "axes" : "axis", fmt::join(axes, ", "));
    if (phrases.empty() || phrases.back().first != phrase) phrases.emplace_back(phrase, 0);
    ++phrases.back().second;
  }
  std::vector<std::string> words;
  words.reserve(phrases.size());
  for (const auto& [phrase, count] : phrases)
    words.push_back(count > 1 ? fmt::format("{} x {}", count, phrase) : phrase);
  return fmt::format("{}", fmt::join(words, "; "));
}

std::string Job::text() const {
  std::string text;
  for (const int array : inputs) {
    text += fmt::format("a{} = {}: {} {}{}\n", array, arrays[array].name, shape_text(arrays[array].shape),
                        name_of(arrays[array].type), arrays[array].constant ? ", constant" : "");
  }
  for (const Step& step : steps) {
    text += fmt::format("{}{}{} = {} of a{}: {}\n",
                        step.section > 0 ? fmt::format("in section {}, ", step.section) : "",
                        step.outputs.empty() ? "nothing" : "a", fmt::join(step.outputs, ", a"),
                        name_of_step(step), fmt::join(step.inputs, ", a"),
                        std::visit([](const auto& action) { return details(action); }, step.action));
  }
  for (const Carry& carry : carries)
    text += fmt::format("a{} = a{} in loop {}\n", carry.current, carry.next, carry.loop);
  for (const Loop& loop : loops) {
    text += fmt::format("a loop of {} rounds ({}) until {}, with numbers {} from {} by {}\n", loop.rounds,
                        loop.count.text(), loop.stop.text(), fmt::join(loop.numbers, " "), loop.start.text(),
                        loop.next.text());
  }
  if (!arguments.empty()) text += fmt::format("with the numbers {}\n", fmt::join(arguments, " "));
  for (const int array : outputs) text += fmt::format("{} = a{}\n", arrays[array].name, array);
  return text;
}

}  // namespace bigfft::detail
