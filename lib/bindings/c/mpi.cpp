#include <bigfft/mpi.h>

#include <bigfft/mpi.hpp>

#include "barrier.hpp"
#include "convert.hpp"
#include "mpi/mpi_team.hpp"

#ifdef BIGFFT_FILES
#include <bigfft/mpi_files.h>

#include <bigfft/mpi_files.hpp>

#include "file_convert.hpp"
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

/// Checks what all plans take, and returns the layout.
mpi::Layout start_plan(bigfft_context* context, const bigfft_field* field, const bigfft_mpi_layout* layout) {
  required(context, "context");
  const int rank = required(field, "field").rank;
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

bigfft_status bigfft_mpi_plan_transform(bigfft_context* context, MPI_Comm communicator,
                                        const bigfft_field* field, const bigfft_transform* transform,
                                        const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return barrier([&] {
    mpi::Layout boxes;
    Problem problem;
    together(communicator, plan, [&] {
      boxes = start_plan(context, field, layout);
      problem = to_problem(field, transform);
    });
    *plan = new_handle(mpi::Plan(context->context, communicator, problem, boxes));
  });
}

bigfft_status bigfft_mpi_plan_operation(bigfft_context* context, MPI_Comm communicator,
                                        const bigfft_field* field, const bigfft_operation* operation,
                                        const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return barrier([&] {
    mpi::Layout boxes;
    Field grid;
    Operation fused = Filter{};
    together(communicator, plan, [&] {
      boxes = start_plan(context, field, layout);
      grid = to_field(field, operation);
      fused = to_operation(operation);
    });
    *plan = new_handle(mpi::Plan(context->context, communicator, grid, fused, boxes));
  });
}

bigfft_status bigfft_mpi_plan_spectrum(bigfft_context* context, MPI_Comm communicator,
                                       const bigfft_field* field, int64_t bins,
                                       const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  bigfft_shells shells{};
  shells.bins = bins;
  return bigfft_mpi_plan_shells(context, communicator, field, &shells, layout, plan);
}

bigfft_status bigfft_mpi_plan_shells(bigfft_context* context, MPI_Comm communicator,
                                     const bigfft_field* field, const bigfft_shells* shells,
                                     const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return barrier([&] {
    mpi::Layout boxes;
    Field grid;
    Shells wanted;
    together(communicator, plan, [&] {
      boxes = start_plan(context, field, layout);
      grid = to_uniform_field(field);
      wanted = to_shells(shells);
    });
    *plan = new_handle(mpi::SpectrumPlan(context->context, communicator, grid, wanted, boxes));
  });
}

bigfft_status bigfft_mpi_plan_correlation(bigfft_context* context, MPI_Comm communicator,
                                          const bigfft_field* field, bool phase,
                                          const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return barrier([&] {
    mpi::Layout boxes;
    Field grid;
    together(communicator, plan, [&] {
      boxes = start_plan(context, field, layout);
      grid = to_uniform_field(field);
    });
    *plan = new_handle(mpi::CorrelationPlan(context->context, communicator, grid, {phase}, boxes));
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
    *plan = new_handle(
        mpi::PipelinePlan(context->context, communicator, pipeline->pipeline, boxes, pipeline->strides));
  });
}

#ifdef BIGFFT_FILES
bigfft_status bigfft_mpi_run(MPI_Comm communicator, const bigfft_options* options, const bigfft_file_job* job,
                             const bigfft_file_operation* operation, const bigfft_monitor* monitor,
                             bigfft_report* report) {
  return barrier([&] {
    FileJob files;
    FileOperation work;
    Options given;
    detail::MpiTeam(communicator).together([&] {
      files = to_job(job);
      work = to_file_operation(operation);
      given = to_options(options);
    });
    const FileResult result = mpi::run(communicator, files, work, given, to_monitor(monitor));
    if (operation != nullptr && operation->kind == BIGFFT_FILE_CORRELATION && operation->peak != nullptr)
      *operation->peak = from(result.peak);
    if (report != nullptr) *report = from(result.report);
  });
}
#endif
