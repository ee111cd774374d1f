#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace bigfft::detail::formats {

/// Lends a fixed number of readers or writers, with their buffers, to any number of threads.
template <class Worker>
class Pool {
 public:
  Pool(int workers, std::function<std::unique_ptr<Worker>()> make) : make_(std::move(make)), idle_(workers) {}

  void with_one(const std::function<void(Worker&)>& body) {
    struct Loan {
      Pool& pool;
      std::unique_ptr<Worker> worker;
      ~Loan() { pool.give_back(std::move(worker)); }
    } loan{*this, take()};
    if (!loan.worker) loan.worker = make_();
    body(*loan.worker);
  }

 private:
  std::unique_ptr<Worker> take() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [this] { return !idle_.empty(); });
    std::unique_ptr<Worker> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  void give_back(std::unique_ptr<Worker> worker) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
    returned_.notify_one();
  }

  std::function<std::unique_ptr<Worker>()> make_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Worker>> idle_;  ///< Null until first needed.
};

}  // namespace bigfft::detail::formats
