#pragma once

#include "array_bench.hpp"

namespace bigfft::bench {

std::vector<Case> array_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> shape_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> pipeline_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> program_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> solver_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> imaging_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> file_cases(const Settings& settings);

}  // namespace bigfft::bench
