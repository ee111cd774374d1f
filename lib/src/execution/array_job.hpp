#pragma once

#include "execution/array_task.hpp"
#include "execution/device_runner.hpp"

namespace bigfft::detail {

/// A task on arrays in one process's memory, planned and with its memory reserved.
class ArrayJob {
 public:
  ArrayJob(std::shared_ptr<Workshop> workshop, ArrayTask task);
  static Report estimate(ArrayTask task, const Options& options);

  Report execute(Input input, Output output, const Monitor& monitor) const;
  PowerSpectrum execute_spectrum(Input input, const Monitor& monitor) const;
  const Problem& problem() const { return task_.problem; }
  const Report& report() const { return report_; }

 private:
  Report run(View input, const Pieces& output, std::span<double> sums, const Monitor& monitor) const;

  std::shared_ptr<Workshop> workshop_;
  ArrayTask task_;
  std::optional<DeviceRunner> runner_;
  Report report_;
};

}  // namespace bigfft::detail
