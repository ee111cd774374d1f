#include "measure.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

namespace bigfft::bench {

double Measurement::seconds() const {
  std::vector<double> sorted = samples;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double Row::ratio() const {
  const double size_ratio = per_byte ? static_cast<double>(ours.bytes) / baseline->bytes : 1;
  return ours.seconds() / baseline->seconds() / size_ratio;
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<double> warm_samples(int repeats, const std::function<void()>& work) {
  work();
  std::vector<double> samples(repeats);
  for (double& sample : samples) sample = seconds_of(work);
  return samples;
}

Index resident_bytes() {
  Index mapped_pages = 0;
  Index resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

ResidentWatch::ResidentWatch()
    : poller_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          peak_ = peak();
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
      }) {}

}  // namespace bigfft::bench
