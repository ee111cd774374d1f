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

/// A plan of one process or of many ranks, with those of the calls that its kind has.
struct bigfft_plan {
  using Inputs = std::vector<bigfft::Input>;
  using Outputs = std::vector<bigfft::Output>;

  bigfft::Report report;
  bigfft::PlanArrays arrays;
  std::function<bigfft::Report(const void*, void*, const bigfft::Monitor&)> execute{};
  std::function<void(const void*, void*, void*)> enqueue{};
  std::function<bigfft::PowerSpectrum(const void*, const bigfft::Monitor&)> measure{};
  std::function<bigfft::Report(const Inputs&, const Outputs&, const bigfft::Monitor&)> execute_all{};
  std::function<void(const Inputs&, const Outputs&, void*)> enqueue_all{};
  std::function<bigfft::PowerSpectrum(const void*, const void*, const bigfft::Monitor&)> compare{};
  std::function<bigfft::Peak(const void*, const void*, void*, const bigfft::Monitor&)> correlate{};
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

template <class Enum>
std::vector<Enum> enumerators(const std::vector<int>& values, Enum last, const char* name) {
  std::vector<Enum> result;
  result.reserve(values.size());
  for (const int value : values) result.push_back(enumerator(value, last, name));
  return result;
}

/// From an operation on arrays or on files.
template <class Given>
Poisson to_poisson(const Given& given) {
  return {enumerators(list(given.ends, given.end_count, "ends"), Ends::free, "one of ends"),
          enumerator(given.stencil, Stencil::fd2, "stencil"), given.screening};
}

Type to_type(bigfft_type type, const char* name);
Options to_options(const bigfft_options* options);
Grid to_grid(const bigfft_field* field);
Shape strides_of(const bigfft_field* field);
Field to_field(const bigfft_field* field);
Field to_field(const bigfft_field* field, const bigfft_operation* operation);
Problem to_problem(const bigfft_field* field, const bigfft_transform* transform);
Operator to_operator(bigfft_tile_function function, void* user);
Operation to_operation(const bigfft_operation* operation);
Monitor to_monitor(const bigfft_monitor* monitor);

/// For a plan whose second input and output lie as its first input does.
Field to_uniform_field(const bigfft_field* field);
Shells to_shells(const bigfft_shells* shells);

/// These take a bigfft_operation or a bigfft_file_operation.
/// Nothing if the caller has set neither member.
template <class Given>
std::optional<Boundary> boundary_of(const Given& given) {
  if (given.extension == nullptr && given.boundary == 0) return std::nullopt;
  const auto chosen = given.extension != nullptr ? *given.extension : given.boundary;
  return chosen == BIGFFT_BOUNDARY_ZERO ? Boundary::zero : enumerator(chosen, Boundary::reflect, "boundary");
}
template <class Given>
Filter to_filter(const Given& given) {
  return {given.gaussian != nullptr ? std::vector{*given.gaussian}
                                    : list(given.sigmas, given.sigma_count, "sigmas"),
          optional(given.lowpass), optional(given.highpass),

          given.order, boundary_of(given)};
}
template <class Given>
Resampling to_resampling(const Given& given) {
  return {list(given.resampled_shape, given.resampled_rank, "resampled_shape"), boundary_of(given)};
}

bigfft_peak from(const Peak& peak);
bigfft_box from(const Box& box);
bigfft_memory from(const Memory& memory);
bigfft_report from(const Report& report);
bigfft_array from(const ArrayLayout& layout);

template <class AnyPlan>
bigfft_plan* new_handle(const AnyPlan& plan) {
  bigfft_plan handle{plan.report(), plan.arrays()};
  const auto execute = [plan](const auto&... arguments) { return plan.execute(arguments...); };
  if constexpr (std::is_base_of_v<SpectrumPlan, AnyPlan>) {
    handle.measure = execute;
    handle.compare = std::bind_front(&AnyPlan::execute_pair, plan);
  } else if constexpr (std::is_base_of_v<CorrelationPlan, AnyPlan>) {
    handle.correlate = execute;
  } else {
    const auto enqueue = [plan](const auto&... arguments) { plan.enqueue(arguments...); };
    handle.execute = execute;
    handle.execute_all = execute;
    handle.enqueue = enqueue;
    handle.enqueue_all = enqueue;
  }
  return new bigfft_plan(std::move(handle));
}

}  // namespace bigfft::c
