#include <fmt/format.h>

#include <utility>

#include <bigfft/mpi.hpp>

#include "mpi/distributed_job.hpp"

namespace bigfft::mpi {
namespace {

/// The task is of the global arrays, whereas strides and padded rows are of this rank's parts.
template <class Grid, class... Arguments>
auto make_job(Context& context, MPI_Comm communicator, const Layout& layout, Grid grid,
              const Arguments&... arguments) {
  detail::LocalStrides strides{std::exchange(grid.input_strides, {}), std::exchange(grid.output_strides, {})};
  if constexpr (std::is_same_v<Grid, Problem>) strides.in_place = std::exchange(grid.in_place, false);
  return std::make_shared<detail::DistributedJob>(
      detail::Access::workshop(context), communicator, [&] { return detail::ArrayTask(grid, arguments...); },
      layout, strides);
}

}  // namespace

Box slab(const Shape& shape, int rank, int ranks, int axis) {
  detail::check_shape(shape);
  if (rank < 0 || rank >= ranks)
    throw InvalidArgument(fmt::format("there is no rank {} among {}", rank, ranks));
  return detail::slab_of(detail::box_of(shape), detail::checked_axes({axis}, shape)[0], rank, ranks);
}

Options share_node(MPI_Comm communicator, const Options& options) {
  return detail::MpiTeam(communicator).share_node(options, false);
}

Plan::Plan(Context& context, MPI_Comm communicator, const Problem& problem, const Layout& layout)
    : job_(make_job(context, communicator, layout, problem)) {}

Plan::Plan(Context& context, MPI_Comm communicator, const Field& field, const Operation& operation,
           const Layout& layout)
    : job_(make_job(context, communicator, layout, field, operation)) {}

Report Plan::execute(Input input, Output output, const Monitor& monitor) const {
  return job_->execute(input, output, monitor);
}
const Box& Plan::input_box() const { return job_->input_box(); }
const Box& Plan::output_box() const { return job_->output_box(); }
const Report& Plan::report() const { return job_->report(); }

SpectrumPlan::SpectrumPlan(Context& context, MPI_Comm communicator, const Field& field, const Shells& shells,
                           const Layout& layout)
    : job_(make_job(context, communicator, layout, field, shells)) {}

PowerSpectrum SpectrumPlan::execute(Input input, const Monitor& monitor) const {
  return job_->execute_spectrum(input, monitor);
}
const Box& SpectrumPlan::input_box() const { return job_->input_box(); }
const Report& SpectrumPlan::report() const { return job_->report(); }

}  // namespace bigfft::mpi
