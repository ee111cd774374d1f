#pragma once

#include "task.hpp"

namespace bigfft::c {

/// Whether the setting names one of a program's arrays.
bool names_array(const Setting& setting);

/// Gives a program, which has all its other settings, its arrays and the task's field.
Task to_program_task(const bigfft_task& task, Program program, const std::vector<Setting>& settings);

}  // namespace bigfft::c
