#include <fmt/format.h>

#include <bigfft/mpi.hpp>

#include "mpi/distributed_plan.hpp"
#include "mpi/mpi_team.hpp"

namespace bigfft::mpi {
namespace {

template <class... Arguments>
auto make_plan(Context& context, MPI_Comm communicator, const Layout& layout, const Arguments&... arguments) {
  return detail::plan_across(
      detail::Access::resources(context), communicator, [&] { return detail::Call(arguments...); },
      [&](const detail::Argument& /*argument*/, bool is_output) {
        return is_output ? layout.output : layout.input;
      },
      layout.transposed);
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

Plan::Plan(Context& context, MPI_Comm communicator, const Problem& problem, const Layout& layout)
    : plan_(make_plan(context, communicator, layout, problem)) {}

Plan::Plan(Context& context, MPI_Comm communicator, const Field& field, const Operation& operation,
           const Layout& layout)
    : plan_(make_plan(context, communicator, layout, field, operation, false)) {}

Report Plan::execute(Input input, Output output, const Monitor& monitor) const {
  return plan_->execute({&input, 1}, {&output, 1}, monitor);
}
const Box& Plan::input_box() const { return plan_->input_box(); }
const Box& Plan::output_box() const { return plan_->output_box(); }
const Report& Plan::report() const { return plan_->report(); }
const PlanArrays& Plan::arrays() const { return plan_->arrays(); }

SpectrumPlan::SpectrumPlan(Context& context, MPI_Comm communicator, const Field& field, const Shells& shells,
                           const Layout& layout)
    : plan_(make_plan(context, communicator, layout, field, shells, false)) {}

PowerSpectrum SpectrumPlan::execute(Input input, const Monitor& monitor) const {
  return plan_->execute_spectrum({input}, monitor);
}
PowerSpectrum SpectrumPlan::execute_pair(Input first, Input second, const Monitor& monitor) const {
  return plan_->execute_spectrum({first, second}, monitor);
}
const Box& SpectrumPlan::input_box() const { return plan_->input_box(); }
const Report& SpectrumPlan::report() const { return plan_->report(); }
const PlanArrays& SpectrumPlan::arrays() const { return plan_->arrays(); }

CorrelationPlan::CorrelationPlan(Context& context, MPI_Comm communicator, const Field& field,
                                 const Correlation& correlation, const Layout& layout)
    : plan_(make_plan(context, communicator, layout, field, correlation, false)) {}

Peak CorrelationPlan::execute(Input first, Input second, Output output, const Monitor& monitor) const {
  return plan_->execute_correlation({first, second}, output, monitor);
}
const PlanArrays& CorrelationPlan::arrays() const { return plan_->arrays(); }
const Report& CorrelationPlan::report() const { return plan_->report(); }
const Box& CorrelationPlan::input_box() const { return plan_->input_box(); }
const Box& CorrelationPlan::output_box() const { return plan_->output_box(); }

PipelinePlan::PipelinePlan(Context& context, MPI_Comm communicator, const Pipeline& pipeline,
                           const PipelineLayout& layout, const PipelineStrides& strides)
    : plan_(detail::plan_across(
          detail::Access::resources(context), communicator,
          [&] { return detail::Call(detail::Access::state(pipeline), strides); },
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

Report PipelinePlan::execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                             const Monitor& monitor) const {
  return plan_->execute(inputs, outputs, monitor);
}
const Report& PipelinePlan::report() const { return plan_->report(); }
const PlanArrays& PipelinePlan::arrays() const { return plan_->arrays(); }

}  // namespace bigfft::mpi
