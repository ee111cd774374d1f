#pragma once

#include <mutex>

// Putting a thread to sleep and waking it can take as long as a small tile, so short waits are spent awake.
namespace bigfft::detail {

/// Tells the core that this thread is only waiting.
inline void pause_briefly() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Locks a mutex that is only ever held for moments.
inline void lock_awake(std::unique_lock<std::mutex>& lock) {
  constexpr int longest_pause = 64;
  for (int pauses = 1; pauses <= longest_pause; ++pauses) {
    if (lock.try_lock()) return;
    for (int i = 0; i < pauses; ++i) pause_briefly();
  }
  lock.lock();
}

inline std::unique_lock<std::mutex> locked_awake(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  lock_awake(lock);
  return lock;
}

}  // namespace bigfft::detail
