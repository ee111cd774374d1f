#include <stdexcept>

#include "support/gpu.hpp"

namespace bigfft::test::gpu {
namespace {

[[noreturn]] void refuse() { throw std::runtime_error("this build has no CUDA"); }

}  // namespace

std::shared_ptr<void> allocate(std::int64_t) { refuse(); }
std::shared_ptr<void> pin(void*, std::int64_t) { refuse(); }
void copy(void*, const void*, std::int64_t) { refuse(); }
void queue_fill(void*, int, std::int64_t) { refuse(); }
void queue_copy(void*, const void*, std::int64_t, void*) { refuse(); }
std::shared_ptr<void> make_stream() { refuse(); }
void finish() { refuse(); }
std::int64_t free_bytes() { refuse(); }
std::string name() { refuse(); }
void queue_mix(const Mix&, void*) { refuse(); }
void queue_product(const Product&, void*) { refuse(); }

}  // namespace bigfft::test::gpu
