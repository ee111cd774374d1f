#pragma once

#include <bigfft/bigfft.h>

#include <bigfft/bigfft.hpp>

struct bigfft_context {
  bigfft::Context context;
};

/// A plan of one process or of many ranks. A spectrum plan has `measure`, any other `execute`.
struct bigfft_plan {
  std::function<bigfft::Report(const void*, void*, const bigfft::Monitor&)> execute{};
  std::function<bigfft::PowerSpectrum(const void*, const bigfft::Monitor&)> measure{};
  bigfft::Report report{};
  bigfft_array input{};
  bigfft_array output{};
};

/// Between C's structs and the library's. What cannot be converted throws InvalidArgument.
namespace bigfft::c {

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidArgument(std::string(name) + " is a null pointer");
  return *pointer;
}

/// Where a new handle goes. It holds null until that is made.
template <class T>
T*& cleared(T** handle) {
  return required(handle, "the place for the result") = nullptr;
}

template <class T>
T or_default(const T* pointer) {
  return pointer == nullptr ? T{} : *pointer;
}

template <class T>
std::optional<T> optional(const T* pointer) {
  return pointer == nullptr ? std::nullopt : std::optional(*pointer);
}

void check_count(int count, const char* name);

template <class T>
std::vector<T> list(const T* values, int count, const char* name) {
  check_count(count, name);
  if (count == 0 && values != nullptr)
    throw InvalidArgument(std::string(name) + " is set, but its count is 0");
  if (count == 0) return {};
  return {&required(values, name), values + count};
}

template <class T>
std::vector<T> optional_list(const T* values, int count, const char* name) {
  return list(values, values == nullptr ? 0 : count, name);
}

/// `value` must be from 0 to `last`.
template <class Enum>
Enum enumerator(int value, Enum last, const char* name) {
  if (value < 0 || value > static_cast<int>(last)) {
    throw InvalidArgument(std::string(name) + " is not set to one of its BIGFFT_ constants");
  }
  return static_cast<Enum>(value);
}

Type to_type(bigfft_type type, const char* name);
Options to_options(const bigfft_options* options);
Field to_field(const bigfft_field* field);
Field to_field(const bigfft_field* field, const bigfft_operation* operation);
Problem to_problem(const bigfft_field* field, const bigfft_transform* transform);
Operator to_operator(bigfft_tile_function function, void* user);
Operation to_operation(const bigfft_operation* operation);
Monitor to_monitor(const bigfft_monitor* monitor);

bigfft_box from(const Box& box);
bigfft_memory from(const Memory& memory);
bigfft_report from(const Report& report);

/// The box of a whole array.
Box whole(const Shape& shape);
/// Empty strides mean dense.
bigfft_array array_of(Type type, const Box& box, const Shape& strides = {});
/// The plan's input and output, over these boxes of them.
void set_arrays(bigfft_plan& plan, const Problem& problem, const Box& input, const Box& output);
void set_arrays(bigfft_plan& plan, const Field& field, const Operation& operation, const Box& input,
                const Box& output);

template <class AnyPlan>
std::unique_ptr<bigfft_plan> handle_of(const AnyPlan& plan) {
  auto handle = std::make_unique<bigfft_plan>();
  handle->report = plan.report();
  if constexpr (std::is_invocable_v<decltype(&AnyPlan::execute), AnyPlan, Input, Monitor>) {
    handle->measure = [plan](const void* input, const Monitor& monitor) {
      return plan.execute(input, monitor);
    };
  } else {
    handle->execute = [plan](const void* input, void* output, const Monitor& monitor) {
      return plan.execute(input, output, monitor);
    };
  }
  return handle;
}

}  // namespace bigfft::c
