#include "execution/sweep.hpp"

namespace bigfft::detail {

void Sweep::run_lane(const std::function<void(Index)>& run_tile) {
  std::unique_lock lock(mutex_);
  ++running_;
  while (next_ < count_) {
    const Index tile = next_++;
    bool done = false;
    lock.unlock();
    attempt([&] {
      run_tile(tile);
      done = true;
    });
    lock.lock();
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
    next_ = count_;
  }
}

void Sweep::stop() {
  const std::scoped_lock lock(mutex_);
  next_ = count_;
}

bool Sweep::wait(std::chrono::microseconds timeout) {
  std::unique_lock lock(mutex_);
  const auto is_idle = [&] { return running_ == 0 && next_ >= count_; };
  return timeout.count() == 0 ? is_idle() : idle_.wait_for(lock, timeout, is_idle);
}

Index Sweep::finished() {
  const std::scoped_lock lock(mutex_);
  return finished_;
}

int Sweep::running_lanes() {
  const std::scoped_lock lock(mutex_);
  return running_;
}

bool Sweep::failed() {
  const std::scoped_lock lock(mutex_);
  return error_ != nullptr;
}

void Sweep::rethrow() {
  if (failed()) std::rethrow_exception(error_);
}

}  // namespace bigfft::detail
