#include "engines/engine.hpp"

namespace bigfft::detail {

std::unique_ptr<Engine> make_cpu_engine(int /*threads*/) {
  throw InvalidArgument("this build of bigfft has no CPU back end, so it needs a GPU");
}

}  // namespace bigfft::detail
