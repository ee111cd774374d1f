#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "barrier.hpp"
#include "convert.hpp"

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

[[noreturn]] void refuse_kind(const bigfft_plan& plan) {
  if (plan.measure) throw InvalidArgument("the plan is of a power spectrum: use bigfft_execute_spectrum");
  if (plan.correlate) throw InvalidArgument("the plan is of a correlation: use bigfft_execute_correlation");
  if (plan.execute_all) throw InvalidArgument("the plan is of a pipeline: use bigfft_execute_pipeline");
  throw InvalidArgument("the plan is not of a power spectrum: use bigfft_execute");
}

bigfft_spectrum new_spectrum(const PowerSpectrum& found) {
  const std::size_t count = found.modes.size();
  auto shells = std::make_unique<bigfft_shell[]>(count);  // NOLINT(modernize-avoid-c-arrays)
  bigfft_pair* pairs = found.cross.empty() ? nullptr : new bigfft_pair[count];
  for (std::size_t j = 0; j < count; ++j) {
    shells[j] = {found.frequency[j], found.power[j], found.total[j], found.modes[j]};
    if (pairs != nullptr) pairs[j] = {found.total_with[j], found.cross[j], found.correlation[j]};
  }
  return {static_cast<Index>(count), shells.release(), pairs};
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

bigfft_status bigfft_plan_transform(bigfft_context* context, const bigfft_field* field,
                                    const bigfft_transform* transform, bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    const Problem problem = to_problem(field, transform);
    result = new_handle(required(context, "context").context.plan(problem));
  });
}

bigfft_status bigfft_plan_operation(bigfft_context* context, const bigfft_field* field,
                                    const bigfft_operation* operation, bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    const Field grid = to_field(field, operation);
    const Operation fused = to_operation(operation);
    result = new_handle(required(context, "context").context.plan(grid, fused));
  });
}

bigfft_status bigfft_plan_spectrum(bigfft_context* context, const bigfft_field* field, int64_t bins,
                                   bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    const Field grid = to_field(field);
    result = new_handle(required(context, "context").context.plan_spectrum(grid, {bins}));
  });
}

bigfft_status bigfft_plan_shells(bigfft_context* context, const bigfft_field* field,
                                 const bigfft_shells* shells, bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    result = new_handle(
        required(context, "context").context.plan_spectrum(to_uniform_field(field), to_shells(shells)));
  });
}

bigfft_status bigfft_plan_correlation(bigfft_context* context, const bigfft_field* field, bool phase,
                                      bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    result =
        new_handle(required(context, "context").context.plan_correlation(to_uniform_field(field), {phase}));
  });
}

bigfft_status bigfft_plan_report(const bigfft_plan* plan, bigfft_report* report) {
  return barrier([&] { required(report, "report") = from(required(plan, "plan").report); });
}

bigfft_status bigfft_plan_arrays(const bigfft_plan* plan, bigfft_array* input, bigfft_array* output) {
  return barrier([&] {
    const PlanArrays& arrays = required(plan, "plan").arrays;
    if (input != nullptr) *input = from(arrays.inputs[0]);
    if (output != nullptr) *output = arrays.outputs.empty() ? bigfft_array{} : from(arrays.outputs[0]);
  });
}

void bigfft_plan_destroy(bigfft_plan* plan) { delete plan; }

bigfft_status bigfft_execute(const bigfft_plan* plan, const void* input, void* output,
                             const bigfft_monitor* monitor, bigfft_report* report) {
  return barrier([&] {
    if (!required(plan, "plan").execute) refuse_kind(*plan);
    const Report done = plan->execute(input, output, to_monitor(monitor));
    if (report != nullptr) *report = from(done);
  });
}

bigfft_status bigfft_enqueue(const bigfft_plan* plan, const void* input, void* output, void* stream) {
  return barrier([&] {
    if (!required(plan, "plan").execute) refuse_kind(*plan);
    if (!plan->enqueue) throw InvalidArgument("an MPI plan cannot enqueue");
    plan->enqueue(input, output, stream);
  });
}

bigfft_status bigfft_execute_spectrum(const bigfft_plan* plan, const void* input,
                                      const bigfft_monitor* monitor, bigfft_spectrum* spectrum) {
  return barrier([&] {
    if (spectrum != nullptr) *spectrum = {};
    if (!required(plan, "plan").measure) refuse_kind(*plan);
    // Checked after the run, for which other ranks may be waiting.
    const PowerSpectrum found = plan->measure(input, to_monitor(monitor));
    bigfft_spectrum& result = required(spectrum, "spectrum");
    result = new_spectrum(found);
  });
}

bigfft_status bigfft_execute_spectrum_pair(const bigfft_plan* plan, const void* first, const void* second,
                                           const bigfft_monitor* monitor, bigfft_spectrum* spectrum) {
  return barrier([&] {
    if (spectrum != nullptr) *spectrum = {};
    if (!required(plan, "plan").compare) refuse_kind(*plan);
    const PowerSpectrum found = plan->compare(first, second, to_monitor(monitor));
    bigfft_spectrum& result = required(spectrum, "spectrum");
    result = new_spectrum(found);
  });
}

bigfft_status bigfft_execute_correlation(const bigfft_plan* plan, const void* first, const void* second,
                                         void* output, const bigfft_monitor* monitor, bigfft_peak* peak) {
  return barrier([&] {
    if (!required(plan, "plan").correlate) throw InvalidArgument("the plan is not of a correlation");
    const Peak found = plan->correlate(first, second, output, to_monitor(monitor));
    if (peak != nullptr) *peak = from(found);
  });
}

void bigfft_spectrum_free(bigfft_spectrum* spectrum) {
  if (spectrum == nullptr) return;
  delete[] spectrum->shells;
  delete[] spectrum->pairs;
  *spectrum = {};
}

bigfft_status bigfft_estimate_transform(const bigfft_options* options, const bigfft_field* field,
                                        const bigfft_transform* transform, bigfft_report* report) {
  return barrier([&] {
    required(report, "report") = from(estimate(to_problem(field, transform), to_options(options)));
  });
}

bigfft_status bigfft_estimate_operation(const bigfft_options* options, const bigfft_field* field,
                                        const bigfft_operation* operation, bigfft_report* report) {
  return barrier([&] {
    required(report, "report") =
        from(estimate(to_field(field, operation), to_operation(operation), to_options(options)));
  });
}

bigfft_status bigfft_estimate_spectrum(const bigfft_options* options, const bigfft_field* field, int64_t bins,
                                       bigfft_report* report) {
  return barrier([&] {
    required(report, "report") = from(estimate_spectrum(to_field(field), {bins}, to_options(options)));
  });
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
