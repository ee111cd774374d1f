#pragma once

#include <string_view>

#include <bigfft/errors.hpp>
#include <bigfft/types.hpp>

// Which GPUs the options name.
namespace bigfft::detail {

/// From a number, a list of them or "all". Throws InvalidArgument with what it expected.
void name_gpus(Options& options, std::string_view text);
/// From either member. Empty if neither is set.
std::vector<int> gpus_of(const Options& options);

/// Checks the numbers. `gpu` is then the first, and `gpus` has them all if there are several. With
/// `planning_only` they may be another machine's, and are then in `gpus` alone.
Options settle_gpus(Options options, bool planning_only);
/// The least that any of them can give to each time that it is named, in each of `processes`.
Index default_budget_of_gpus(const Options& options, Index processes);

/// Runs `work`, and adds the GPU's number to its errors.
void start_gpu(int gpu, const std::function<void()>& work);

}  // namespace bigfft::detail
