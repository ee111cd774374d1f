#pragma once

#include <bigfft/mpi.hpp>

#include "execution/array_task.hpp"
#include "execution/host_runner.hpp"
#include "mpi/mpi_team.hpp"

namespace bigfft::detail {

/// How one rank's boxes lie in its memory, in elements. Empty means dense.
struct LocalStrides {
  Shape input;
  Shape output;
  bool in_place = false;  ///< A real array without strides then has padded rows.
};

/// A task on arrays that are spread over ranks, planned and with its memory reserved.
class DistributedJob {
 public:
  /// `describe` makes the task, without strides, so that its refusal on one rank reaches all.
  DistributedJob(std::shared_ptr<Workshop> workshop, MPI_Comm communicator,
                 const std::function<ArrayTask()>& describe, const mpi::Layout& layout,
                 const LocalStrides& strides);

  Report execute(Input input, Output output, const Monitor& monitor);
  PowerSpectrum execute_spectrum(Input input, const Monitor& monitor);
  const Box& input_box() const { return input_boxes_[team_.rank()]; }
  const Box& output_box() const { return output_boxes_[team_.rank()]; }
  const Report& report() const { return report_; }

 private:
  void gather_boxes(const mpi::Layout& layout);
  void lay_out(const LocalStrides& strides);
  void plan();
  View local_array(const View& layout, const void* address, std::optional<Type> type, bool written,
                   const char* name) const;
  /// The source, or a copy in the intermediate's place if writing the target would overwrite unread values.
  View safe_from(const View& target, const View& source) const;
  Report run(Input input, Output output, std::span<double> sums, const Monitor& monitor);

  std::shared_ptr<Workshop> workshop_;
  MpiTeam team_;
  std::optional<ArrayTask> task_;
  std::vector<Box> input_boxes_;
  std::vector<Box> output_boxes_;
  View input_;  ///< This rank's parts, without addresses.
  View output_;
  std::optional<HostRunner> runner_;
  Report report_;
};

}  // namespace bigfft::detail
