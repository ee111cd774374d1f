#include <fmt/format.h>

#include <bigfft/mpi.hpp>

#include "mpi/distributed_plan.hpp"
#include "mpi/mpi_team.hpp"
#include "operations/task.hpp"

namespace bigfft::mpi {
namespace {

detail::BoxChoice boxes_of(const Layout& layout) {
  return [&](const detail::Argument& /*argument*/, bool is_output) {
    return is_output ? layout.output : layout.input;
  };
}

}  // namespace

Box slab(const Shape& shape, int rank, int ranks, int axis) {
  detail::check_shape(shape);
  if (rank < 0 || rank >= ranks)
    throw InvalidArgument(fmt::format("there is no rank {} among {}", rank, ranks));
  return detail::slab_of(detail::box_of(shape), detail::checked_axes({axis}, shape)[0], rank, ranks);
}

Box pencil(const Shape& shape, int rank, int ranks, int axis, int rows) {
  slab(shape, rank, ranks);
  const int whole = detail::checked_axis(axis, shape);
  if (shape.size() < 3)
    throw InvalidArgument(
        fmt::format("pencils need 3 axes or more, and the shape has {}; use slabs", shape.size()));
  if (rows == 0) {
    for (int divisor = 1; divisor <= ranks / divisor; ++divisor)
      rows = ranks % divisor == 0 ? ranks / divisor : rows;
  }
  if (rows < 1 || ranks % rows != 0)
    throw InvalidArgument(fmt::format("{} ranks do not make {} equal rows", ranks, rows));
  const int columns = ranks / rows;
  const Box row = detail::slab_of(detail::box_of(shape), whole == 0 ? 1 : 0, rank / columns, rows);
  return detail::slab_of(row, whole <= 1 ? 2 : 1, rank % columns, columns);
}

Options share_node(MPI_Comm communicator, const Options& options) {
  return detail::MpiTeam(communicator).share_node(options, false);
}

Plan::Plan(Context& context, MPI_Comm communicator, const Task& task, const Layout& layout)
    : bigfft::Plan(detail::plan_across(
          detail::Access::resources(context), communicator, [&] { return detail::call_of(task, true); },
          boxes_of(layout), layout.transposed)) {}

PipelinePlan::PipelinePlan(Context& context, MPI_Comm communicator, const Pipeline& pipeline,
                           const PipelineLayout& layout, const PipelineStrides& strides)
    : bigfft::Plan(detail::plan_across(
          detail::Access::resources(context), communicator,
          [&] {
            return detail::call_of({pipeline, strides}, true);
          },
          [&](const detail::Argument& argument, bool /*is_output*/) {
            return argument.is_spectrum ? layout.spectrum : layout.field;
          },
          layout.transposed)) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  field_box_ = layout.field.value_or(detail::default_box(pipeline.grid().shape, false, rank, ranks));
  spectrum_box_ = layout.spectrum.value_or(
      detail::default_box(pipeline.spectrum_shape(), layout.transposed, rank, ranks));
}

Report estimate(MPI_Comm communicator, const Task& task, const Options& options, const Layout& layout) {
  return detail::estimate_across(
      options, communicator, [&] { return detail::call_of(task, true); }, boxes_of(layout),
      layout.transposed);
}

}  // namespace bigfft::mpi
