#pragma once

#include <atomic>
#include <map>
#include <thread>

#include "support/tensor.hpp"

namespace bigfft::bench {

using namespace test;

/// One way of doing one job, timed and checked.
struct Measurement {
  std::string name{};
  std::vector<double> samples{};  ///< The seconds of each timed run.
  double planning_seconds = 0;
  Index bytes = 0;   ///< Of the input plus the output.
  double error = 0;  ///< Relative L2, against direct sums.
  double allowed_error = 0;
  Index peak_bytes = 0;  ///< Resident, where it was watched.
  Report report{};       ///< Of the last run, if the library did the job.

  double seconds() const;
  bool is_right() const { return error <= allowed_error; }
};

/// A figure other than time, which must not pass its limit.
struct Limit {
  std::string name;
  Index bytes;
  Index most_bytes;
};

struct Row {
  Measurement ours{};
  std::optional<Measurement> baseline{};
  /// The ratio of times that is the goal at full size; 0 for none.
  double target = 0;
  bool per_byte = false;
  std::vector<Limit> limits{};
  std::map<std::string, std::vector<Index>> figures{};
  std::string note{};

  double ratio() const;
  bool is_right() const { return ours.is_right() && (!baseline || baseline->is_right()); }
};

double seconds_of(const std::function<void()>& work);
/// The times of `repeats` runs that follow one untimed run.
std::vector<double> warm_samples(int repeats, const std::function<void()>& work);

Index resident_bytes();

/// Follows this process's resident memory. It polls, because the kernel's own high-water mark is inherited
/// from the parent process and cannot be reset everywhere.
class ResidentWatch {
 public:
  ResidentWatch();
  Index peak() const { return std::max<Index>(peak_, resident_bytes()); }

 private:
  std::atomic<Index> peak_ = 0;
  std::jthread poller_;
};

}  // namespace bigfft::bench
