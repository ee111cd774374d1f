#include "support/thread_pool.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "support/machine.hpp"

namespace bigfft::detail {

struct ThreadPool::Loop {
  const std::function<void(Index)>& body;
  Index count;
  Index next = 0;
  int running = 0;
  std::exception_ptr error{};
  std::condition_variable drained{};
};

ThreadPool::ThreadPool(int threads, Size size) {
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
  }
  work_arrived_.notify_all();
  for (auto& worker : workers_) worker.join();
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_arrived_.wait(lock, [this] { return stopping_ || !open_loops_.empty(); });
    if (stopping_) return;
    run_next(*open_loops_.front(), lock);
  }
}

void ThreadPool::run_next(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const Index index = loop.next++;
  if (loop.next == loop.count) open_loops_.remove(&loop);
  ++loop.running;
  lock.unlock();
  std::exception_ptr error;
  try {
    loop.body(index);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (error && !loop.error) {
    loop.error = std::move(error);
    loop.next = loop.count;
    open_loops_.remove(&loop);
  }
  if (--loop.running == 0) loop.drained.notify_one();
}

void ThreadPool::for_each(Index count, const std::function<void(Index)>& body) {
  if (count <= 1) {
    if (count == 1) body(0);
    return;
  }
  Loop loop{body, count};
  std::unique_lock lock(mutex_);
  open_loops_.push_back(&loop);
  work_arrived_.notify_all();
  while (loop.next < loop.count) run_next(loop, lock);
  loop.drained.wait(lock, [&] { return loop.running == 0; });
  if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace bigfft::detail
