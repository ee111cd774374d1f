#pragma once

#include "formats/input_array.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// The `values` that a job holds, in place of the files that they were made from. Making them took
/// `working_values` doubles.
std::unique_ptr<InputArray> held_array(Array array, std::vector<std::unique_ptr<InputArray>> origins,
                                       Index working_values);

}  // namespace bigfft::detail
