#pragma once

#include <bigfft/pipeline.h>

#include <deque>

#include <bigfft/bigfft.hpp>

struct bigfft_context {
  bigfft::Context context;
};

struct bigfft_pipeline_array {
  bigfft::Pipeline::Array array;
};

struct bigfft_pipeline {
  bigfft::Pipeline pipeline;
  bigfft::Shape field_strides;
  bigfft::PipelineStrides strides{};
  std::deque<bigfft_pipeline_array> arrays{};  ///< The caller holds their addresses.
};

struct bigfft_plan {
  bigfft::Plan plan;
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
Grid to_grid(const bigfft_field* field);
Shape strides_of(const bigfft_field* field);
Monitor to_monitor(const bigfft_monitor* monitor);

bigfft_box from(const Box& box);
bigfft_memory from(const Memory& memory);
bigfft_report from(const Report& report);
bigfft_array from(const ArrayLayout& layout);

/// Fills those that the caller has asked for.
void hand_over(const Report& done, bigfft_report* report, bigfft_result** results);
/// Executes the plan, and passes its messages to the monitor.
Report executed(const bigfft_plan* plan, const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                const bigfft_monitor* monitor);

}  // namespace bigfft::c
