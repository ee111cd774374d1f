#include "engines/engine.hpp"
#include "engines/gpus.hpp"

namespace bigfft::detail {
namespace {

[[noreturn]] void refuse() { throw InvalidArgument(why_no_gpu()); }

}  // namespace

int count_gpus() { return 0; }
std::string why_no_gpu() { return "this build of bigfft has no CUDA"; }
int current_gpu() { refuse(); }
Index default_gpu_budget(int /*gpu*/, Index /*processes*/) { refuse(); }
bool is_integrated(int /*gpu*/) { refuse(); }
std::string gpu_identity(int /*gpu*/) { refuse(); }
Buffer pinned(const Buffer& /*memory*/, Index /*bytes*/) { refuse(); }
std::unique_ptr<Engine> make_cuda_engine(int /*gpu*/, ThreadPool& /*host_threads*/, Index /*staging_bytes*/) {
  refuse();
}

}  // namespace bigfft::detail
