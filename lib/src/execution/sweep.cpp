#include "execution/sweep.hpp"

#include <algorithm>
#include <utility>

#include "support/spin.hpp"

namespace bigfft::detail {

void Sweep::run_lane(const std::function<void(Index)>& run_tile, std::size_t queue) {
  std::unique_lock lock = locked_awake(mutex_);
  ++running_;
  Queue& own = queues_[queue];
  while (!stopped_ && own.next < own.end) {
    const Index tile = std::exchange(own.next, own.next + own.step);
    bool done = false;
    lock.unlock();
    attempt([&] {
      run_tile(tile);
      done = true;
    });
    lock_awake(lock);
    if (done) finished_early_.insert(tile);
    while (finished_early_.erase(finished_) != 0) ++finished_;
  }
  if (--running_ == 0) idle_.notify_all();
}

void Sweep::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = std::current_exception();
    stopped_ = true;
  }
}

void Sweep::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
}

bool Sweep::wait(std::chrono::microseconds timeout) {
  std::unique_lock lock(mutex_);
  const auto is_empty = [](const Queue& queue) { return queue.next >= queue.end; };
  const auto is_idle = [&] { return running_ == 0 && (stopped_ || std::ranges::all_of(queues_, is_empty)); };
  return timeout.count() == 0 ? is_idle() : idle_.wait_for(lock, timeout, is_idle);
}

Index Sweep::finished() {
  const std::unique_lock lock = locked_awake(mutex_);
  return finished_;
}

int Sweep::running_lanes() {
  const std::scoped_lock lock(mutex_);
  return running_;
}

bool Sweep::failed() {
  const std::unique_lock lock = locked_awake(mutex_);
  return error_ != nullptr;
}

void Sweep::rethrow() {
  if (failed()) std::rethrow_exception(error_);
}

}  // namespace bigfft::detail
