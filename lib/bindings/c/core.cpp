#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "barrier.hpp"
#include "task.hpp"

using namespace bigfft;
using namespace bigfft::c;

namespace {

// Of fixed size, so that recording a failure cannot fail.
thread_local std::array<char, 4096> error_message{};
thread_local Index smallest_budget = 0;

struct PinnedBlocks {
  std::mutex mutex;
  std::map<void*, std::shared_ptr<void>> owners;
};

PinnedBlocks& pinned_blocks() {
  static auto* blocks = new PinnedBlocks;  // Never destroyed: at exit, CUDA may be gone already.
  return *blocks;
}

/// A list that is missing, or of the wrong length, goes on as null pointers: the library then refuses it on
/// every MPI rank.
template <class Void>
std::vector<Pointer<Void>> to_pointers(Void* const* given, int count,
                                       const std::vector<ArrayLayout>& wanted) {
  if (given != nullptr && count == std::ssize(wanted))
    return std::vector<Pointer<Void>>(given, given + count);
  return std::vector<Pointer<Void>>(std::clamp(count, 0, Pipeline::max_arrays), Pointer<Void>(nullptr));
}

const PlanArrays& arrays_in(const bigfft_plan* plan) { return required(plan, "plan").plan.arrays(); }

bigfft_array array_at(const std::vector<ArrayLayout>& arrays, int index, const std::string& kind) {
  if (index >= 0 && index < std::ssize(arrays)) return from(arrays[index]);
  throw InvalidArgument("the plan has " + std::to_string(arrays.size()) + " " + kind +
                        ", so none has the index " + std::to_string(index));
}

template <class Result, class Function>
Result or_zero(const Function& function) {
  Result result = 0;
  barrier([&] { result = function(); });
  return result;
}

}  // namespace

const char* bigfft_error_message() { return error_message.data(); }
int64_t bigfft_smallest_budget() { return smallest_budget; }

bigfft_status bigfft_set_error(bigfft_status status, const char* message, int64_t smallest) {
  const std::string_view text =
      std::string_view(message == nullptr ? "" : message).substr(0, error_message.size() - 1);
  std::memmove(error_message.data(), text.data(), text.size());
  error_message[text.size()] = '\0';
  smallest_budget = smallest;
  return status;
}

bigfft_status bigfft_context_create(const bigfft_options* options, bigfft_context** context) {
  return barrier([&] {
    auto& result = cleared(context);
    result = new bigfft_context{Context(to_options(options))};
  });
}

bigfft_status bigfft_context_memory(const bigfft_context* context, bigfft_memory* memory) {
  return barrier([&] { required(memory, "memory") = from(required(context, "context").context.memory()); });
}

void bigfft_context_destroy(bigfft_context* context) { delete context; }

bigfft_status bigfft_plan_task(bigfft_context* context, const bigfft_task* task, bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    result = new bigfft_plan{required(context, "context").context.plan(to_task(task))};
  });
}

bigfft_status bigfft_estimate_task(const bigfft_options* options, const bigfft_task* task,
                                   bigfft_report* report) {
  return barrier([&] { required(report, "report") = from(estimate(to_task(task), to_options(options))); });
}

bigfft_status bigfft_plan_report(const bigfft_plan* plan, bigfft_report* report) {
  return barrier([&] { required(report, "report") = from(required(plan, "plan").plan.report()); });
}

bigfft_status bigfft_plan_input(const bigfft_plan* plan, int index, bigfft_array* input) {
  return barrier([&] { required(input, "input") = array_at(arrays_in(plan).inputs, index, "inputs"); });
}

bigfft_status bigfft_plan_output(const bigfft_plan* plan, int index, bigfft_array* output) {
  return barrier([&] { required(output, "output") = array_at(arrays_in(plan).outputs, index, "outputs"); });
}

bigfft_status bigfft_plan_set_number(bigfft_plan* plan, const char* name, double real, double imaginary) {
  return barrier([&] {
    Plan& held = required(plan, "plan").plan;
    held = held.with({{&required(name, "name"), std::complex(real, imaginary)}});
  });
}

void bigfft_plan_destroy(bigfft_plan* plan) { delete plan; }

bigfft_status bigfft_execute_arrays(const bigfft_plan* plan, int input_count, const void* const* inputs,
                                    int output_count, void* const* outputs, const bigfft_monitor* monitor,
                                    bigfft_report* report, bigfft_result** results) {
  if (results != nullptr) *results = nullptr;
  return barrier([&] {
    const PlanArrays& wanted = arrays_in(plan);
    hand_over(executed(plan, to_pointers(inputs, input_count, wanted.inputs),
                       to_pointers(outputs, output_count, wanted.outputs), monitor),
              report, results);
  });
}

bigfft_status bigfft_enqueue_arrays(const bigfft_plan* plan, int input_count, const void* const* inputs,
                                    int output_count, void* const* outputs, void* stream) {
  return barrier([&] {
    const PlanArrays& wanted = arrays_in(plan);
    plan->plan.enqueue(to_pointers(inputs, input_count, wanted.inputs),
                       to_pointers(outputs, output_count, wanted.outputs), stream);
  });
}

const bigfft_result* bigfft_result_named(const bigfft_result* results, const char* name) {
  for (; results != nullptr && name != nullptr && results->name != nullptr; ++results) {
    if (std::strcmp(results->name, name) == 0) return results;
  }
  return nullptr;
}

void bigfft_results_free(bigfft_result* results) {
  for (const bigfft_result* result = results; result != nullptr && result->name != nullptr; ++result) {
    delete[] result->name;
    delete[] result->values;
  }
  delete[] results;
}

int64_t bigfft_next_fast_size(int64_t length) {
  return or_zero<Index>([&] { return next_fast_size(length); });
}

int64_t bigfft_previous_fast_size(int64_t length) {
  return or_zero<Index>([&] { return previous_fast_size(length); });
}

bigfft_status bigfft_pinned_allocate(int64_t bytes, void** memory) {
  return barrier([&] {
    auto& result = cleared(memory);
    const std::shared_ptr<void> owner = allocate_pinned(bytes);
    const std::lock_guard lock(pinned_blocks().mutex);
    pinned_blocks().owners[owner.get()] = owner;
    result = owner.get();
  });
}

bigfft_status bigfft_pinned_free(void* memory) {
  return barrier([&] {
    const std::lock_guard lock(pinned_blocks().mutex);
    if (pinned_blocks().owners.erase(memory) == 0 && memory != nullptr) {
      throw InvalidArgument("the memory is not from bigfft_pinned_allocate, or was freed before");
    }
  });
}

int bigfft_gpu_count() { return or_zero<int>(gpu_count); }
const char* bigfft_version() { return version(); }
