#pragma once

#include <bigfft/files.h>

#include <bigfft/command.hpp>

#include "task.hpp"

namespace bigfft::c {

/// A task on files, whose messages go to the monitor.
Command to_command(const bigfft_task* task, const bigfft_monitor* monitor);

}  // namespace bigfft::c
