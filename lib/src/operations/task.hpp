#pragma once

#include <bigfft/task.hpp>

#include "job/call.hpp"

namespace bigfft::detail {

/// A task's job, with the strides and stores of its arrays. Ranks may differ in their strides, so among ranks
/// the job must not depend on them.
Call call_of(const Task& task, bool among_ranks = false);

}  // namespace bigfft::detail
