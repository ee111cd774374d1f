#pragma once

#include <span>

#include <bigfft/bigfft.hpp>

#include "job/call.hpp"

// Between the arrays that a caller passes and a call's arguments, which may be their layers.
namespace bigfft::detail {

/// From the layouts of the arguments.
PlanArrays named_layouts(const Call& call, const PlanArrays& of_arguments);

/// One pointer or store for each of a call's arguments.
struct ArgumentPointers {
  /// From those for the named arrays, which lie as `layouts` says. Throws InvalidArgument.
  ArgumentPointers(const Call& call, const PlanArrays& layouts, std::span<const Input> named_inputs,
                   std::span<const Output> named_outputs);

  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

}  // namespace bigfft::detail
