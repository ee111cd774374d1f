#pragma once

#include <bigfft/bigfft.hpp>

#include "geometry/view.hpp"

// Checks on the arrays that callers pass. All throw InvalidArgument.
namespace bigfft::detail {

/// A view with no address yet. `strides` are in elements, and empty means dense.
View array_layout(const Shape& shape, Type type, const Shape& strides, const std::string& name);
/// A dense real field in which each row along the halved axis has room for its half spectrum. In elements.
Shape padded_strides(Shape shape, int halved_axis);
/// Refuses a layout in which two elements could be the same memory.
void check_distinct_elements(const View& layout);

/// The layout at the caller's address, which may be null only for an empty box.
View bind_array(View layout, const void* address, std::optional<Type> type, const std::string& name);

/// `kind` is "inputs" or "outputs".
void check_count(std::size_t given, std::size_t wanted, const char* kind);

/// Refuses a dense kernel with a value that is not finite.
void check_kernel(const View& kernel);

}  // namespace bigfft::detail
