#include "engines/engine.hpp"
#include "engines/gpus.hpp"

namespace bigfft::detail {
namespace {

[[noreturn]] void refuse() { throw InvalidArgument("this build of bigfft has no CUDA back end"); }

}  // namespace

int count_gpus() { return 0; }
int current_gpu() { refuse(); }
Index default_gpu_budget(int /*gpu*/, Index /*processes*/) { refuse(); }
std::string gpu_identity(int /*gpu*/) { refuse(); }
Buffer pinned(const Buffer& /*memory*/, Index /*bytes*/) { refuse(); }
std::unique_ptr<Engine> make_cuda_engine(int /*gpu*/, int /*threads*/, Index /*staging_bytes*/) { refuse(); }

}  // namespace bigfft::detail
