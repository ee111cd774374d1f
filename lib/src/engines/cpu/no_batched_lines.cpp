#include "engines/cpu/batched_lines.hpp"

namespace bigfft::detail {

LineKernel make_batched_lines(const Transform& /*step*/, Type /*type*/) { return {}; }

}  // namespace bigfft::detail
