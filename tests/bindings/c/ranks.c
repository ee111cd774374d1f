#include <complex.h>
#include <math.h>

#include <bigfft/mpi.h>
#ifdef BIGFFT_FILES
#include <bigfft/mpi_files.h>
#endif

#include "check.h"

enum { NY = 10, NX = 14 };

static const int64_t shape[] = {NY, NX};
static const bigfft_field field = {.rank = 2, .shape = shape, .type = BIGFFT_COMPLEX128};
static double complex input[NY * NX];
static double complex output[NY * NX];
static int rank;
static int ranks;

/* The ranks hold columns of one wave, and get rows of its spectrum. */
static void test_plans(bigfft_context* context) {
  bigfft_box columns;
  CHECK_OK(bigfft_mpi_pencil(3, (int64_t[]){9, 12, 10}, 3, 6, -1, 0, &columns));
  CHECK(columns.begin[0] == 3 && columns.end[0] == 6 && columns.begin[1] == 6 && columns.end[2] == 10);
  CHECK_OK(bigfft_mpi_slab(2, shape, rank, ranks, 1, &columns));
  const int64_t width = columns.end[1] - columns.begin[1];
  for (int64_t i = 0; i < NY * width; ++i) {
    const int64_t y = i / width;
    input[i] =
        cexp(2 * acos(-1) * I * (8.0 * (double)y / NY + 3.0 * (double)(columns.begin[1] + i % width) / NX));
  }

  bigfft_plan* plan;
  bigfft_array rows;
  CHECK_OK(bigfft_mpi_plan_transform(context, MPI_COMM_WORLD, &field, NULL,
                                     &(bigfft_mpi_layout){.input = &columns}, &plan));
  CHECK_OK(bigfft_plan_arrays(plan, NULL, &rows));
  CHECK_OK(bigfft_execute(plan, input, output, NULL, NULL));
  for (int64_t i = rows.box.begin[0] * NX; i < rows.box.end[0] * NX; ++i) {
    CHECK(cabs(output[i - rows.box.begin[0] * NX] - (i == 8 * NX + 3) * NY * NX) < 1e-10);
  }
  CHECK_REFUSED(bigfft_execute(plan, rank == 1 ? NULL : input, output, NULL, NULL), "null");
  bigfft_plan_destroy(plan);

  const bigfft_mpi_layout layout = {.input = &columns, .output = &columns};
  const bigfft_operation pass_all = {.kind = BIGFFT_FILTER, .gaussian = &(double){0}};
  CHECK_OK(bigfft_mpi_plan_operation(context, MPI_COMM_WORLD, &field, &pass_all, &layout, &plan));
  CHECK_OK(bigfft_execute(plan, input, output, NULL, NULL));
  CHECK(cabs(output[5] - input[5]) < 1e-12);
  bigfft_plan_destroy(plan);

  bigfft_spectrum spectrum;
  CHECK_OK(bigfft_mpi_plan_spectrum(context, MPI_COMM_WORLD, &field, 0,
                                    &(bigfft_mpi_layout){.input = &columns}, &plan));
  CHECK_OK(bigfft_execute_spectrum(plan, input, NULL, &spectrum));
  CHECK(spectrum.count == 6 && fabs(spectrum.shells[3].total - 1) < 1e-12);
  bigfft_spectrum_free(&spectrum);
  bigfft_plan_destroy(plan);
}

/* The columns of `test_plans`, to their spectrum in rows. */
static void test_a_pipeline(bigfft_context* context) {
  bigfft_pipeline* steps;
  bigfft_pipeline_array* array;
  CHECK_OK(bigfft_pipeline_create(&field, &steps));
  CHECK_OK(bigfft_pipeline_input(steps, false, NULL, &array));
  CHECK_OK(bigfft_pipeline_forward(steps, array, &array));
  CHECK_OK(bigfft_pipeline_output(steps, array, NULL));

  bigfft_box columns;
  bigfft_plan* plan;
  bigfft_array rows;
  CHECK_OK(bigfft_mpi_slab(2, shape, rank, ranks, 1, &columns));
  const bigfft_mpi_pipeline_layout layout = {.field = &columns};
  CHECK_REFUSED(bigfft_mpi_plan_pipeline(context, MPI_COMM_WORLD, rank == 1 ? NULL : steps, &layout, &plan),
                "pipeline is a null pointer");
  CHECK_OK(bigfft_mpi_plan_pipeline(context, MPI_COMM_WORLD, steps, &layout, &plan));
  CHECK_OK(bigfft_plan_output(plan, 0, &rows));
  const void* inputs[] = {input};
  void* outputs[] = {output};
  CHECK_OK(bigfft_execute_pipeline(plan, 1, inputs, 1, outputs, NULL, NULL));
  for (int64_t i = rows.box.begin[0] * NX; i < rows.box.end[0] * NX; ++i) {
    CHECK(cabs(output[i - rows.box.begin[0] * NX] - (i == 8 * NX + 3) * NY * NX) < 1e-10);
  }
  CHECK_REFUSED(bigfft_execute_pipeline(plan, 1, rank == 1 ? NULL : inputs, 1, outputs, NULL, NULL), "null");
  bigfft_plan_destroy(plan);
  bigfft_pipeline_destroy(steps);
}

/* The columns of `test_plans`, compared with themselves. */
static void test_a_task(bigfft_context* context) {
  bigfft_box columns;
  CHECK_OK(bigfft_mpi_slab(2, shape, rank, ranks, 1, &columns));
  const bigfft_mpi_layout layout = {.input = &columns};
  bigfft_task task = {.name = "spectrum", .settings = SETTINGS(FLAG("with")), .field = &field};
  bigfft_plan* plan;
  bigfft_report estimated;
  bigfft_report report;
  bigfft_result* results;
  CHECK_OK(bigfft_mpi_estimate_task(NULL, MPI_COMM_WORLD, &task, &layout, &estimated));
  CHECK_OK(bigfft_mpi_plan_task(context, MPI_COMM_WORLD, &task, &layout, &plan));
  CHECK_OK(bigfft_execute_arrays(plan, 2, (const void*[]){input, input}, 0, NULL, NULL, &report, &results));
  const bigfft_result* cross = bigfft_result_named(results, "cross");
  CHECK(cross != NULL && fabs(cross->values[3] - 1) < 1e-12);
  CHECK(estimated.ranks == ranks && estimated.passes == report.passes);
  bigfft_results_free(results);
  bigfft_plan_destroy(plan);

  task.settings = SETTINGS(TEXT("bins", rank == 1 ? "many" : "4"));
  CHECK_REFUSED(bigfft_mpi_plan_task(context, MPI_COMM_WORLD, &task, &layout, &plan), "many");
  CHECK_REFUSED(bigfft_mpi_estimate_task(NULL, MPI_COMM_WORLD, &task, &layout, &estimated), "many");
  CHECK_REFUSED(bigfft_mpi_plan_operation(context, MPI_COMM_WORLD, &field, &(bigfft_operation){.kind = rank},
                                          NULL, &plan),
                "kind");
}

static void test_a_mistake_on_one_rank(bigfft_context* context) {
  bigfft_plan* plan;
  bigfft_context* other;
  CHECK_REFUSED(
      bigfft_mpi_plan_transform(context, MPI_COMM_WORLD, rank == 1 ? NULL : &field, NULL, NULL, &plan),
      "field is a null pointer");
  CHECK_REFUSED(bigfft_mpi_plan_spectrum(rank == 0 ? NULL : context, MPI_COMM_WORLD, &field, 0, NULL, &plan),
                "context");
  CHECK_REFUSED(bigfft_mpi_context_create(MPI_COMM_WORLD, &(bigfft_options){.backend = 9 * rank}, &other),
                "backend");
  CHECK_REFUSED(bigfft_mpi_context_create(MPI_COMM_NULL, NULL, &other), "MPI_COMM_NULL");
}

static void test_files(void) {
#ifdef BIGFFT_FILES
  const bigfft_task volume = {.name = "generate",
                              .settings = SETTINGS(TEXT("out", "ranks.h5"), TEXT("dims", "10,14"),
                                                   TEXT("type", "float64"), FLAG("force"))};
  CHECK_REFUSED(bigfft_mpi_run_task(MPI_COMM_WORLD, &volume, NULL, NULL, NULL), "one rank");
  if (rank == 0) CHECK_OK(bigfft_run_task(&volume, NULL, NULL, NULL));
  bigfft_report report;
  const bigfft_file_job job = {.input = "ranks.h5", .force = true};
  CHECK_OK(
      bigfft_mpi_run(MPI_COMM_WORLD, NULL, &job, &(bigfft_file_operation){.verify = true}, NULL, &report));
  CHECK(report.ranks == ranks && report.error >= 0 && report.error < 1e-13);
  CHECK_REFUSED(bigfft_mpi_run(MPI_COMM_WORLD, NULL, rank == 1 ? NULL : &job, NULL, NULL, NULL), "job");

  bigfft_result* results;
  const bigfft_task task = {.name = "spectrum",
                            .settings = SETTINGS(TEXT("in", "ranks.h5"), TEXT("bins", "3"), FLAG("force"))};
  CHECK_OK(bigfft_mpi_run_task(MPI_COMM_WORLD, &task, NULL, NULL, &results));
  const bigfft_result* modes = bigfft_result_named(results, "modes");
  CHECK(modes != NULL && modes->count == 4);
  bigfft_results_free(results);
#endif
}

int main(int argc, char** argv) {
  bigfft_context* context;
  CHECK_REFUSED(bigfft_mpi_context_create(MPI_COMM_WORLD, NULL, &context), "MPI_Init");
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  CHECK_OK(bigfft_mpi_context_create(MPI_COMM_WORLD, NULL, &context));
  test_plans(context);
  test_a_pipeline(context);
  test_a_task(context);
  test_a_mistake_on_one_rank(context);
  test_files();
  bigfft_plan* plan;
  CHECK_OK(bigfft_mpi_plan_transform(context, MPI_COMM_WORLD, &field, NULL, NULL, &plan));
  bigfft_context_destroy(context);
  MPI_Finalize();
  CHECK_REFUSED(bigfft_execute(plan, input, output, NULL, NULL), "MPI_Finalize");
  bigfft_plan_destroy(plan);
  return failures;
}
