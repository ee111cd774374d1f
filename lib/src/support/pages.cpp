#include "support/pages.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

namespace bigfft::detail {
namespace {

/// A futex call touches one aligned word as the process itself would, needs no descriptor, and is allowed in
/// every sandbox that allows threads.
bool faults(std::uintptr_t compared, int operation, std::uintptr_t changed, unsigned argument) {
  constexpr std::uintptr_t word = ~std::uintptr_t{3};
  return ::syscall(SYS_futex, compared & word, operation, 0, nullptr, changed & word, argument) < 0 &&
         errno == EFAULT;
}

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

bool is_readable(const std::byte* address) {
  const int unused = 0;
  return !faults(number_of(address), FUTEX_CMP_REQUEUE_PRIVATE, number_of(&unused), 0);
}

bool is_writable(const std::byte* address) {
  const int unused = 0;
  return !faults(number_of(&unused), FUTEX_WAKE_OP_PRIVATE, number_of(address),
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));
}

}  // namespace bigfft::detail
