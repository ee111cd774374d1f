#pragma once

#include "engines/engine.hpp"

namespace bigfft::detail {

std::unique_ptr<Program> make_cpu_program(const Pass& pass);

}  // namespace bigfft::detail
