#pragma once

#include <thread>

#include "files/open/opened_job.hpp"

// CUDA takes about half a second to start.
namespace bigfft::detail {

/// Whether the choice of back end is left open, and the CPU would be done by then.
bool is_over_before_cuda_starts(const Job& job, const Options& options);

/// Brings the start of the input into the page cache, until the thread is stopped.
std::jthread read_ahead(const OpenedJob& opened);

}  // namespace bigfft::detail
