#include <bigfft/pipeline.h>
#include <complex.h>
#include <math.h>

#include "check.h"

enum { NY = 48, NX = 60, HALF = NX / 2 + 1, KY = 3, KX = 5 };

static const int64_t shape[] = {NY, NX};
static const bigfft_field field = {.rank = 2, .shape = shape, .type = BIGFFT_FLOAT64};
static const bigfft_options options = {.backend = BIGFFT_BACKEND_CPU, .device_memory = 24 << 10};
static bigfft_context* context;
static double wave[NY][NX];
static double rows[NY][NX];
static double columns[NX][NY];

static double phase(int y, int x) { return 2 * acos(-1) * (1.0 * KY * y / NY + 1.0 * KX * x / NX); }

static double complex* at(void* data, const bigfft_array* tile, int64_t y, int64_t x) {
  return (double complex*)data + (y - tile->box.begin[0]) * tile->strides[0] +
         (x - tile->box.begin[1]) * tile->strides[1];
}

static int gradient(const bigfft_tiles* tiles, void* fails) {
  const bigfft_tile* in = tiles->inputs;
  const bigfft_box* box = &in->array.box;
  for (int axis = 0; axis < tiles->output_count; ++axis) {
    const bigfft_tile* out = &tiles->outputs[axis];
    for (int64_t y = box->begin[0]; y < box->end[0]; ++y) {
      for (int64_t x = box->begin[1]; x < box->end[1]; ++x)
        *at(out->data, &out->array, y, x) = I * (double)(axis == 0 ? y : x) * *at(in->data, &in->array, y, x);
    }
  }
  return fails != NULL || tiles->input_count != 1 || tiles->stream != NULL;
}

/* The slopes of a field, of which the second is stored by columns. */
static bigfft_pipeline* slopes(void* fails) {
  bigfft_pipeline* steps;
  bigfft_pipeline_array* array;
  bigfft_pipeline_array* parts[2];
  CHECK_OK(bigfft_pipeline_create(&field, &steps));
  CHECK_OK(bigfft_pipeline_input(steps, false, NULL, &array));
  CHECK_OK(bigfft_pipeline_forward(steps, array, &array));
  const bigfft_map map = {.function = gradient,
                          .user = fails,
                          .input_count = 1,
                          .inputs = &array,
                          .output_count = 2,
                          .name = "gradient"};
  CHECK_OK(bigfft_pipeline_map(steps, &map, parts));
  for (int axis = 0; axis < 2; ++axis) {
    CHECK_OK(bigfft_pipeline_inverse(steps, parts[axis], &array));
    CHECK_OK(bigfft_pipeline_output(steps, array, axis == 0 ? NULL : (int64_t[]){1, NY}));
  }
  return steps;
}

static void test_a_pipeline(void) {
  bigfft_pipeline* steps = slopes(NULL);
  bigfft_plan* plan;
  bigfft_report estimated;
  bigfft_report report;
  CHECK_OK(bigfft_estimate_pipeline(&options, steps, &estimated));
  CHECK_OK(bigfft_plan_pipeline(context, steps, &plan));
  bigfft_pipeline_destroy(steps);
  const void* inputs[] = {wave};
  void* outputs[] = {rows, columns};
  CHECK_OK(bigfft_execute_pipeline(plan, 1, inputs, 2, outputs, NULL, &report));
  double error = 0;
  for (int i = 0; i < NY * NX; ++i) {
    const double slope = -sin(phase(i / NX, i % NX));
    error += fabs(rows[i / NX][i % NX] - KY * slope) + fabs(columns[i % NX][i / NX] - KX * slope);
  }
  CHECK(error < 1e-8 && report.passes == estimated.passes && strstr(report.description, "gradient") != NULL);

  bigfft_array array;
  CHECK_OK(bigfft_plan_output(plan, 1, &array));
  CHECK(array.type == BIGFFT_FLOAT64 && array.box.end[1] == NX && array.strides[1] == NY);
  CHECK_REFUSED(bigfft_plan_input(plan, 1, &array), "index 1");
  CHECK_REFUSED(bigfft_execute_pipeline(plan, 1, inputs, 1, outputs, NULL, NULL), "2 outputs, but got 1");
  CHECK_REFUSED(bigfft_execute_pipeline(plan, 1, NULL, 2, outputs, NULL, NULL), "null");
  CHECK_REFUSED(bigfft_execute(plan, wave, rows, NULL, NULL), "2 outputs, but got 1");
  CHECK_REFUSED(bigfft_enqueue_pipeline(plan, 1, inputs, 2, outputs, NULL), "on_device");
  bigfft_plan_destroy(plan);

  steps = slopes(wave);
  CHECK_OK(bigfft_plan_pipeline(context, steps, &plan));
  CHECK_FAILS(bigfft_execute_pipeline(plan, 1, inputs, 2, outputs, NULL, NULL), BIGFFT_CANCELLED, "gradient");
  bigfft_plan_destroy(plan);
  bigfft_pipeline_destroy(steps);
}

static void test_pipelines_that_make_no_sense(void) {
  bigfft_pipeline* steps;
  bigfft_pipeline* other = slopes(NULL);
  bigfft_pipeline_array* array;
  bigfft_pipeline_array* foreign;
  bigfft_plan* plan;
  CHECK_OK(bigfft_pipeline_create(&field, &steps));
  CHECK_OK(bigfft_pipeline_input(other, true, NULL, &foreign));
  CHECK_REFUSED(bigfft_pipeline_inverse(steps, foreign, &array), "step 1 (inverse) got an array of another");
  CHECK_REFUSED(bigfft_pipeline_output(steps, array, NULL), "no pipeline");
  CHECK_REFUSED(bigfft_pipeline_map(steps, &(bigfft_map){0}, NULL), "function");
  CHECK_REFUSED(bigfft_pipeline_map(other, &(bigfft_map){.function = gradient, .input_count = 1}, NULL),
                "inputs");
  CHECK_REFUSED(bigfft_plan_pipeline(context, steps, &plan), "no output");
  bigfft_pipeline_destroy(steps);
  bigfft_pipeline_destroy(other);
}

static int is_cut(void* data, const bigfft_array* tile, void* stream, void* user) {
  return data == NULL || stream != user || tile->box.end[0] - tile->box.begin[0] != NY;
}

static void test_whole_axes(void) {
  const bigfft_field lines = {
      .rank = 2, .shape = shape, .type = BIGFFT_FLOAT64, .axis_count = 1, .axes = (int[]){1}};
  const bigfft_operation operation = {
      .kind = BIGFFT_OPERATOR, .function = is_cut, .whole_axis_count = 1, .whole_axes = (int[]){0}};
  bigfft_plan* plan;
  CHECK_OK(bigfft_plan_operation(context, &lines, &operation, &plan));
  CHECK_OK(bigfft_execute(plan, wave, rows, NULL, NULL));
  CHECK(fabs(rows[2][7] - wave[2][7]) < 1e-12);
  bigfft_plan_destroy(plan);
}

static void test_a_kept_kernel(void) {
  double kernel[] = {0, 0, 2};
  const bigfft_operation shift = {.kind = BIGFFT_CONVOLUTION,
                                  .kernel = kernel,
                                  .kernel_rank = 2,
                                  .kernel_shape = (int64_t[]){1, 3},
                                  .kernel_type = BIGFFT_FLOAT64,
                                  .keep_kernel = true};
  bigfft_plan* plan;
  CHECK_OK(bigfft_plan_operation(context, &field, &shift, &plan));
  kernel[2] = 7;
  CHECK_OK(bigfft_execute(plan, wave, rows, NULL, NULL));
  CHECK(fabs(rows[2][7] - 2 * wave[2][6]) < 1e-12);
  CHECK_REFUSED(bigfft_enqueue(plan, wave, rows, NULL), "on_device");
  bigfft_plan_destroy(plan);
}

static void test_what_a_plan_takes(void) {
  bigfft_plan* plan;
  bigfft_array input;
  CHECK_OK(bigfft_plan_transform(context, &field, &(bigfft_transform){.in_place = true}, &plan));
  CHECK_OK(bigfft_plan_arrays(plan, &input, NULL));
  CHECK(input.box.end[1] == NX && input.strides[0] == 2 * HALF);
  bigfft_plan_destroy(plan);

  bigfft_field on_device = field;
  on_device.on_device = true;
  bigfft_report report;
  const bigfft_options gpu = {.backend = BIGFFT_BACKEND_CUDA, .device_memory = 1 << 30};
  CHECK_OK(bigfft_estimate_transform(&gpu, &on_device, NULL, &report));
  CHECK(report.memory.host_bytes == 0);
  CHECK_REFUSED(bigfft_plan_transform(context, &on_device, NULL, &plan), "cuda");

  CHECK_OK(bigfft_estimate_transform(&(bigfft_options){.gpus = "0,5"}, &field, NULL, &report));
  CHECK(strstr(report.description, "on cuda:5") != NULL);
}

int main(void) {
  for (int i = 0; i < NY * NX; ++i) wave[i / NX][i % NX] = cos(phase(i / NX, i % NX));
  CHECK_OK(bigfft_context_create(&options, &context));
  test_a_pipeline();
  test_pipelines_that_make_no_sense();
  test_whole_axes();
  test_a_kept_kernel();
  test_what_a_plan_takes();
  bigfft_context_destroy(context);
  return failures;
}
