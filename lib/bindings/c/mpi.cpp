#include <bigfft/mpi.h>

#include <bigfft/mpi.hpp>

#include "barrier.hpp"
#include "mpi/mpi_team.hpp"
#include "task.hpp"

#ifdef BIGFFT_FILES
#include <bigfft/mpi_files.h>

#include <bigfft/mpi_files.hpp>

#include "command.hpp"
#endif

using namespace bigfft;
using namespace bigfft::c;

namespace {

/// Converts arguments so that a mistake on one rank does not leave the others waiting.
template <class Handle>
void together(MPI_Comm communicator, Handle** result, const std::function<void()>& convert) {
  if (result != nullptr) *result = nullptr;
  detail::MpiTeam(communicator).together([&] {
    cleared(result);
    convert();
  });
}

std::optional<Box> to_box(const bigfft_box* box, int rank) {
  if (box == nullptr) return std::nullopt;
  return Box{list(box->begin, rank, "begin"), list(box->end, rank, "end")};
}

mpi::Layout to_layout(const bigfft_mpi_layout* layout, const bigfft_task& task) {
  const int rank =
      task.pipeline != nullptr ? std::ssize(task.pipeline->pipeline.grid().shape) : task.field->rank;
  const bigfft_mpi_layout given = or_default(layout);
  return {to_box(given.input, rank), to_box(given.output, rank), given.transposed};
}

}  // namespace

bigfft_status bigfft_mpi_slab(int dimensions, const int64_t* shape, int rank, int ranks, int axis,
                              bigfft_box* box) {
  return barrier(
      [&] { required(box, "box") = from(mpi::slab(list(shape, dimensions, "shape"), rank, ranks, axis)); });
}

bigfft_status bigfft_mpi_pencil(int dimensions, const int64_t* shape, int rank, int ranks, int axis, int rows,
                                bigfft_box* box) {
  return barrier([&] {
    required(box, "box") = from(mpi::pencil(list(shape, dimensions, "shape"), rank, ranks, axis, rows));
  });
}

bigfft_status bigfft_mpi_context_create(MPI_Comm communicator, const bigfft_options* options,
                                        bigfft_context** context) {
  return barrier([&] {
    Options given;
    together(communicator, context, [&] { given = to_options(options); });
    const Options shared = mpi::share_node(communicator, given);
    std::unique_ptr<bigfft_context> handle;
    together(communicator, context,
             [&] { handle = std::make_unique<bigfft_context>(bigfft_context{Context(shared)}); });
    *context = handle.release();
  });
}

bigfft_status bigfft_mpi_plan_task(bigfft_context* context, MPI_Comm communicator, const bigfft_task* task,
                                   const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return barrier([&] {
    Task work{Problem()};
    mpi::Layout boxes;
    together(communicator, plan, [&] {
      required(context, "context");
      work = to_task(task);
      boxes = to_layout(layout, *task);
    });
    *plan = new bigfft_plan{mpi::Plan(context->context, communicator, work, boxes)};
  });
}

bigfft_status bigfft_mpi_estimate_task(const bigfft_options* options, MPI_Comm communicator,
                                       const bigfft_task* task, const bigfft_mpi_layout* layout,
                                       bigfft_report* report) {
  return barrier([&] {
    Task work{Problem()};
    mpi::Layout boxes;
    Options given;
    detail::MpiTeam team(communicator);
    team.together([&] {
      required(report, "report");
      work = to_task(task);
      boxes = to_layout(layout, *task);
      given = to_options(options);
    });
    *report = from(mpi::estimate(communicator, work, team.share_node(given, true), boxes));
  });
}

bigfft_status bigfft_mpi_plan_pipeline(bigfft_context* context, MPI_Comm communicator,
                                       const bigfft_pipeline* pipeline,
                                       const bigfft_mpi_pipeline_layout* layout, bigfft_plan** plan) {
  return barrier([&] {
    mpi::PipelineLayout boxes;
    together(communicator, plan, [&] {
      required(context, "context");
      const auto rank = static_cast<int>(required(pipeline, "pipeline").pipeline.grid().shape.size());
      const bigfft_mpi_pipeline_layout given = or_default(layout);
      boxes = {to_box(given.field, rank), to_box(given.spectrum, rank), given.transposed};
    });
    *plan = new bigfft_plan{
        mpi::PipelinePlan(context->context, communicator, pipeline->pipeline, boxes, pipeline->strides)};
  });
}

#ifdef BIGFFT_FILES
bigfft_status bigfft_mpi_run_task(MPI_Comm communicator, const bigfft_task* task,
                                  const bigfft_monitor* monitor, bigfft_report* report,
                                  bigfft_result** results) {
  if (results != nullptr) *results = nullptr;
  return barrier([&] {
    Command command;
    detail::MpiTeam(communicator).together([&] {
      command = to_command(task, monitor);
      if (!command.volume.shape.empty())
        throw InvalidArgument("'generate' is not collective; run it on one rank");
    });
    hand_over(
        mpi::run(communicator, command.job, command.operation, command.options, to_monitor(monitor)).report,
        report, results);
  });
}
#endif
