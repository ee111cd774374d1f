#include "support/thread_pool.hpp"

#include <fmt/format.h>

#include <chrono>

#include <bigfft/errors.hpp>

#include "support/machine.hpp"
#include "support/spin.hpp"

namespace bigfft::detail {
namespace {

/// Waits awake and unlocked, for about as long as lies between two passes or two calls of a small job. Any
/// other thread that wants the core gets it. Returns false if the time ran out.
template <class Condition>
bool linger_until(std::unique_lock<std::mutex>& lock, const Condition& is_over) {
  using namespace std::chrono_literals;
  constexpr int pauses_between_yields = 512;
  if (is_over()) return true;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + 500us;
  bool in_time = true;
  for (int pauses = 1; in_time && !is_over(); ++pauses) {
    pause_briefly();
    if (pauses % pauses_between_yields != 0) continue;
    std::this_thread::yield();
    in_time = std::chrono::steady_clock::now() < deadline;
  }
  lock_awake(lock);
  return in_time;
}

}  // namespace

struct ThreadPool::Loop {
  const std::function<void(Index)>& body;
  Index count;
  Index next = 0;
  std::atomic<int> running = 0;
  std::exception_ptr error{};
  std::condition_variable drained{};
};

ThreadPool::ThreadPool(int threads, Size size)
    : lingers_(size == Size::chosen_by_user && threads > 1 && threads <= std::ssize(allowed_cpus())) {
  try {
    for (int i = 1; i < threads; ++i) allow_all_cpus(workers_.emplace_back([this] { serve(); }));
  } catch (const std::system_error& error) {
    stop();
    throw Error(fmt::format("cannot start {} threads: {}; {}raise the limit of ulimit -u or ulimit -v",
                            threads, error.what(), size == Size::chosen_by_user ? "ask for fewer, or " : ""));
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    std::scoped_lock lock(mutex_);
    stopping_ = true;
    has_news_ = true;
  }
  work_arrived_.notify_all();
  for (auto& worker : workers_) worker.join();
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  const auto has_news = [this] { return has_news_.load(); };
  while (!stopping_) {
    if (!open_loops_.empty()) {
      run_next(*open_loops_.front(), lock);
      continue;
    }
    // If others took the work that ended a wait, more is likely to follow.
    if (!lingers_ || !linger_until(lock, has_news)) work_arrived_.wait(lock, has_news);
  }
}

void ThreadPool::close(Loop& loop) {
  open_loops_.remove(&loop);
  has_news_ = stopping_ || !open_loops_.empty();
}

void ThreadPool::run_next(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const Index index = loop.next++;
  if (loop.next == loop.count) close(loop);
  ++loop.running;
  lock.unlock();
  std::exception_ptr error;
  try {
    loop.body(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock_awake(lock);
  if (error && !loop.error) {
    loop.error = std::move(error);
    loop.next = loop.count;
    close(loop);
  }
  if (--loop.running == 0) loop.drained.notify_one();
}

void ThreadPool::for_each(Index count, const std::function<void(Index)>& body) {
  if (count <= 1) {
    if (count == 1) body(0);
    return;
  }
  Loop loop{body, count};
  std::unique_lock lock = locked_awake(mutex_);
  open_loops_.push_back(&loop);
  has_news_ = true;
  work_arrived_.notify_all();
  while (loop.next < loop.count) run_next(loop, lock);
  const auto is_drained = [&] { return loop.running == 0; };
  if (lingers_) linger_until(lock, is_drained);
  loop.drained.wait(lock, is_drained);
  if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace bigfft::detail
