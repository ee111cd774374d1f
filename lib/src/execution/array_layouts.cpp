#include "execution/array_layouts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "execution/arrays.hpp"
#include "execution/named_arrays.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

View layout_of(const Call& call, const Argument& argument, const Box& box) {
  if (box.size() == 0) return dense_view(nullptr, argument.type, box);
  const bool padded =
      argument.strides.empty() && call.in_place && call.halved_axis >= 0 && !is_complex(argument.type);
  View layout =
      array_layout(box.shape(), argument.type,
                   padded ? padded_strides(box.shape(), call.halved_axis) : argument.strides, argument.name);
  layout.box = box;
  return layout;
}

/// Why a line of `input` would not start where its result does, if the two were one array; null if all would.
const char* misalignment(const View& input, const View& output, int halved) {
  for (int axis = 0; axis < std::ssize(input.strides); ++axis) {
    const bool single = input.box.extent(axis) == 1 && output.box.extent(axis) == 1;
    const auto is_packed = [&](const View& array) { return array.strides[axis] == size_of(array.type); };
    if (axis == halved && !single && !(is_packed(input) && is_packed(output))) {
      return "a real transform in place needs its halved axis innermost, with a stride of 1 in both arrays. "
             "Real "
             "values that are interleaved with other components would overwrite those; transform them out of "
             "place, or store one component after the other";
    }
  }
  for (int axis = 0; axis < std::ssize(input.strides); ++axis) {
    if (axis == halved) continue;
    if (input.box.begin[axis] != output.box.begin[axis] || input.box.end[axis] != output.box.end[axis])
      return "a transform in place cannot resize its input";
    if (input.box.extent(axis) == 1 || input.strides[axis] == output.strides[axis]) continue;
    return halved < 0
               ? "a transform in place needs the same strides for its input and output"
               : "a real transform in place needs real rows padded to the length of the complex ones; give "
                 "the strides of both arrays, or of neither";
  }
  return nullptr;
}

/// In place, one array holds real and complex values, so the caller's pointer may have either type.
std::optional<Type> declared_type(const Call& call, std::optional<Type> pointer_type, const View& layout) {
  const bool either = call.in_place && pointer_type && complex_of(*pointer_type) == complex_of(layout.type);
  return either ? layout.type : pointer_type;
}

ArrayLayout in_elements(const View& view) {
  ArrayLayout layout{view.type, view.box, view.strides};
  for (Index& stride : layout.strides) stride /= size_of(view.type);
  return layout;
}

/// Stands for an array that is not in memory, or no longer needed.
View nowhere(const View& layout) { return {.box = with_range(layout.box, 0, 0, 0)}; }

/// Only integers and stores are converted on the way in.
void check_precision(const Call& call, std::size_t input) {
  const Argument& argument = call.inputs[input];
  if (is_integer(argument.type) || is_double(argument.type) == is_double(call.job.input_array(input).type))
    return;
  throw InvalidArgument(
      fmt::format("the {} is {}, but the job works in double precision; convert it, or pass a store",
                  argument.name, name_of(argument.type)));
}

}  // namespace

ArrayLayouts::ArrayLayouts(Call& call) : must_alias_(call.in_place) {
  lay_out(call, {}, 0);
  if (call.in_place) {
    if (!call.problem.resize_from.empty())
      throw InvalidArgument("a transform in place cannot resize its input");
    if (const char* why = misalignment(inputs_[0], outputs_[0], call.halved_axis)) throw InvalidArgument(why);
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (call.in_place || call.inputs[i].may_overwrite) check_distinct_elements(inputs_[i]);
    inputs_[i].box = box_of(call.job.input_array(i).shape);
  }
  follow_memory_order(call);
  describe(call, true);
  Team alone;
  group_equal_layouts(call, alone);
}

ArrayLayouts::ArrayLayouts(const Call& call, Distribution distribution, Team& team) {
  team.together([&] { lay_out(call, distribution, team.rank()); });
  describe(call, false);
  setting_.ranks = team.size();
  for (std::size_t i = 0; i < inputs_.size() && team.size() > 1; ++i)
    setting_.inputs[i] = {.boxes = std::move(distribution.inputs[i])};
  for (std::size_t i = 0; i < outputs_.size() && team.size() > 1; ++i)
    setting_.outputs[i] = {.boxes = std::move(distribution.outputs[i])};
  group_equal_layouts(call, team);
  if (outputs_.empty() || call.problem.shape.empty()) return;
  // Among ranks, the input of a single operation may be its output however the two lie.
  const bool idle = inputs_[0].box.size() == 0 && outputs_[0].box.size() == 0;
  const bool aligned = idle || same_layout(inputs_[0], outputs_[0]) ||
                       (call.halved_axis >= 0 && call.problem.resize_from.empty() &&
                        inputs_[0].box.extent(call.halved_axis) == call.inputs[0].shape[call.halved_axis] &&
                        outputs_[0].box.extent(call.halved_axis) == call.outputs[0].shape[call.halved_axis] &&
                        misalignment(inputs_[0], outputs_[0], call.halved_axis) == nullptr);
  setting_.aliases_align = team.least(aligned ? 1 : 0) == 1;
  setting_.inputs[0].alias_group = setting_.outputs[0].alias_group = 0;
  holds_back_input_ = team.least(call.inputs[0].may_overwrite ? 1 : 0) == 1;
}

bool ArrayLayouts::give_up_input(const Call& call) {
  if (!holds_back_input_) return false;
  if (inputs_[0].box.size() == 0) return true;
  check_distinct_elements(inputs_[0]);
  must_alias_ = !call.problem.overwrite_input && outputs_[0].box.size() > 0;
  return true;
}

void ArrayLayouts::lay_out(const Call& call, const Distribution& distribution, int rank) {
  const auto layouts = [&](const std::vector<Argument>& arguments,
                           const std::vector<std::vector<Box>>& boxes) {
    std::vector<View> list;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const bool whole = boxes.empty() || boxes[i].empty();
      list.push_back(layout_of(call, arguments[i], whole ? box_of(arguments[i].shape) : boxes[i][rank]));
    }
    return list;
  };
  inputs_ = layouts(call.inputs, distribution.inputs);
  outputs_ = layouts(call.outputs, distribution.outputs);
  for (const View& output : outputs_) {
    if (output.box.size() > 0) check_distinct_elements(output);
    as_given_.outputs.push_back(in_elements(output));
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!call.inputs[i].chunks) check_precision(call, i);
    if (!call.inputs[i].address) as_given_.inputs.push_back(in_elements(inputs_[i]));
  }
  as_given_ = named_layouts(call, as_given_);
}

void ArrayLayouts::follow_memory_order(Call& call) {
  if (inputs_.empty() && outputs_.empty()) return;
  // An input may repeat values along an axis, and its strides then say nothing.
  const bool repeats = inputs_.empty() || call.inputs[0].is_whole_on_every_rank ||
                       std::ranges::count(inputs_[0].strides, 0) != 0;
  const View& guide = repeats && !outputs_.empty() ? outputs_[0] : inputs_[0];
  const std::vector<int> order = memory_order(guide);
  call.job = permuted(std::move(call.job), order);
  for (auto* list : {&inputs_, &outputs_}) {
    for (View& view : *list) view = permuted(view, order);
  }
}

void ArrayLayouts::describe(const Call& call, bool may_overwrite_inputs) {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const bool integers = is_integer(inputs_[i].type);
    setting_.inputs.push_back(
        {.strides = inputs_[i].strides,
         .may_overwrite = may_overwrite_inputs && call.inputs[i].may_overwrite && !integers});
    if (!integers) continue;
    // The planner measures runs in the job's own values.
    for (Index& stride : setting_.inputs[i].strides)
      stride *= size_of(call.job.input_array(i).type) / size_of(inputs_[i].type);
  }
  for (const View& output : outputs_) setting_.outputs.push_back({.strides = output.strides});
}

void ArrayLayouts::group_equal_layouts(const Call& call, Team& team) {
  setting_.aliases_certain = must_alias_ || std::ranges::any_of(call.outputs, [](const Argument& output) {
                               return output.is_first_input && !output.chunks;
                             });
  if (must_alias_) {
    setting_.inputs[0].alias_group = setting_.outputs[0].alias_group = 0;
    return;
  }
  // A group is named after its first input. Arrays are alike only if they are on every rank.
  const auto group_of = [&](const View& layout, const Argument& argument) -> std::optional<int> {
    std::vector<double> differing(inputs_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const bool alike =
          !call.inputs[i].address && (team.size() == 1 || call.inputs[i].shape == argument.shape) &&
          (same_layout(inputs_[i], layout) || (layout.box.size() == 0 && inputs_[i].box.size() == 0));
      differing[i] = alike ? 0 : 1;
    }
    team.sum(differing);
    const auto first = std::ranges::find(differing, 0);
    if (argument.address || first == differing.end()) return std::nullopt;
    return static_cast<int>(first - differing.begin());
  };
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    setting_.inputs[i].alias_group = group_of(inputs_[i], call.inputs[i]);
  for (std::size_t i = 0; i < outputs_.size(); ++i)
    setting_.outputs[i].alias_group = group_of(outputs_[i], call.outputs[i]);
}

View ArrayLayouts::bind_given(const Call& call, std::size_t input) const {
  const Argument& argument = call.inputs[input];
  return bind_array(inputs_[input], argument.address.value(), {}, argument.name);
}

ArrayLayouts::Bound ArrayLayouts::bind(const Call& call, std::span<const Input> inputs,
                                       std::span<const Output> outputs) const {
  check_count(inputs.size(),
              std::ranges::count_if(call.inputs, [](const Argument& input) { return !input.address; }),
              "inputs");
  check_count(outputs.size(), outputs_.size(), "outputs");
  Bound bound;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (call.job.input_array(i).constant || (i < inputs.size() && inputs[i].store != nullptr)) {
      bound.inputs.push_back(nowhere(inputs_[i]));
    } else if (call.inputs[i].address) {
      bound.inputs.push_back(bind_given(call, i));
    } else {
      check_precision(call, i);
      bound.inputs.push_back(bind_array(inputs_[i], inputs[i].address,
                                        declared_type(call, inputs[i].type, inputs_[i]),
                                        call.inputs[i].name));
    }
  }
  for (std::size_t out = 0; out < outputs_.size(); ++out) {
    const std::string& name = call.outputs[out].name;
    const View output = outputs[out].store != nullptr
                            ? nowhere(outputs_[out])
                            : bind_array(outputs_[out], outputs[out].address,
                                         declared_type(call, outputs[out].type, outputs_[out]), name);
    if (must_alias_ && (output.data != bound.inputs[0].data || outputs[out].store != inputs[0].store))
      throw InvalidArgument("the plan was made in place, so its input and output must be the same array");
    for (std::size_t earlier = 0; earlier < out; ++earlier) {
      if (overlap(bound.outputs[earlier], output))
        throw InvalidArgument(fmt::format("the {} and the {} overlap", call.outputs[earlier].name, name));
    }
    for (std::size_t in = 0; in < inputs_.size(); ++in) {
      if (!overlap(bound.inputs[in], output)) continue;
      bound.aliased = true;
      if (bound.inputs[in].data == output.data && setting_.inputs[in].may_alias(setting_.outputs[out]))
        continue;
      throw InvalidArgument(
          fmt::format("the address ranges of the {} and the {} overlap; pass separate arrays{}",
                      call.inputs[in].name, name,
                      call.inputs[in].address ? ""
                                              : ", or the same one to a plan that can work in place, with "
                                                "the same boxes and strides for both"));
    }
    bound.outputs.push_back(output);
  }
  return bound;
}

}  // namespace bigfft::detail
