#pragma once

#include "engines/cuda/lines/thread_code.hpp"

namespace bigfft::detail::lines {

/// Writes the code of a transform step, with its maps and its scale. An inverse takes its input from the very
/// places in which the forward transform leaves its result, and the other way round, so that nothing moves
/// between the two.
Line transformed(ThreadCode& code, const Transform& step, const Source& input, bool is_complex_input);

}  // namespace bigfft::detail::lines
