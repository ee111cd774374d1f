#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// Runs loops on `threads` threads, the caller's among them. Several callers may share a pool.
class ThreadPool {
 public:
  /// Who settled the number of threads, and so whether the user can ask for fewer.
  enum class Size { chosen_by_user, fixed };

  explicit ThreadPool(int threads, Size size = Size::chosen_by_user);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls body(0) to body(count - 1), started in order, with 0 on the calling thread. After an exception
  /// no more are started, and the first one is rethrown when the rest have returned.
  void for_each(Index count, const std::function<void(Index)>& body);

 private:
  struct Loop;
  void serve();
  void run_next(Loop& loop, std::unique_lock<std::mutex>& lock);
  void close(Loop& loop);
  void stop();

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::list<Loop*> open_loops_;
  bool stopping_ = false;
  std::atomic<bool> has_news_ = false;  ///< A loop is open, or the pool is stopping. Read without the mutex.
  const bool lingers_;                  ///< Whether a thread that waits stays awake at first.
  std::vector<std::thread> workers_;
};

}  // namespace bigfft::detail
