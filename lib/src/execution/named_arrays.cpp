#include "execution/named_arrays.hpp"

#include <algorithm>

#include "execution/arrays.hpp"

namespace bigfft::detail {
namespace {

/// An input that nothing reads is cut among ranks as any other of its shape.
ArrayLayout unread_layout(const Argument& array, const Call& call, const PlanArrays& of_arguments) {
  Box box = box_of(array.shape);
  for (const bool written : {true, false}) {
    const std::vector<Argument>& arguments = written ? call.outputs : call.inputs;
    if (const auto alike = std::ranges::find(arguments, array.shape, &Argument::shape);
        alike != arguments.end())
      box = (written ? of_arguments.outputs : of_arguments.inputs)[alike - arguments.begin()].box;
  }
  return {array.type, box, array.strides.empty() ? dense_strides(box.shape(), 1) : array.strides};
}

ArrayLayout stacked_layout(ArrayLayout layout, const Argument& stack) {
  layout.strides.insert(layout.strides.begin(), stack.strides.empty() ? layout.box.size() : stack.strides[0]);
  layout.box = stacked(layout.box, 0, stack.shape[0]);
  return layout;
}

template <class Void>
std::vector<Pointer<Void>> pointers_for(const std::vector<Argument>& arguments,
                                        const std::vector<ArrayLayout>& layouts,
                                        std::span<const Pointer<Void>> given, const char* kind) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  check_count(given.size(), layouts.size(), kind);
  std::vector<Pointer<Void>> pointers;
  for (const Argument& argument : arguments) {
    Pointer<Void>& pointer = pointers.emplace_back(given[argument.named]);
    if (!argument.layer || pointer.address == nullptr) continue;
    pointer.address = static_cast<Byte*>(pointer.address) +
                      *argument.layer * layouts[argument.named].strides[0] * size_of(argument.type);
  }
  return pointers;
}

}  // namespace

PlanArrays named_layouts(const Call& call, const PlanArrays& of_arguments) {
  if (!call.named) return of_arguments;
  const auto layouts_of = [&](const std::vector<Argument>& arrays, const std::vector<Argument>& arguments,
                              const std::vector<ArrayLayout>& parts) {
    std::vector<ArrayLayout> layouts;
    for (const Argument& array : arrays) {
      const auto part = std::ranges::find(arguments, layouts.size(), &Argument::named);
      ArrayLayout layout = part == arguments.end() ? unread_layout(array, call, of_arguments)
                                                   : parts[part - arguments.begin()];
      if (part != arguments.end() && part->layer) layout = stacked_layout(layout, array);
      layouts.push_back({layout.type, layout.box, layout.strides, array.name, array.is_spectrum});
    }
    return layouts;
  };
  return {layouts_of(call.named->inputs, call.inputs, of_arguments.inputs),
          layouts_of(call.named->outputs, call.outputs, of_arguments.outputs)};
}

ArgumentPointers::ArgumentPointers(const Call& call, const PlanArrays& layouts,
                                   std::span<const Input> named_inputs, std::span<const Output> named_outputs)
    : inputs(pointers_for(call.inputs, layouts.inputs, named_inputs, "inputs")),
      outputs(pointers_for(call.outputs, layouts.outputs, named_outputs, "outputs")) {}

}  // namespace bigfft::detail
