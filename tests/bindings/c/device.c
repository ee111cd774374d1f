/* Needs a GPU, and is skipped without one. */
#include <bigfft/pipeline.h>
#include <cuda_runtime_api.h>
#include <math.h>

#include "check.h"

enum { N = 64, SKIPPED = 77 };

int main(void) {
  if (bigfft_gpu_count() == 0) return SKIPPED;
  static float values[N][N];
  static float again[N][N];
  for (int i = 0; i < N * N; ++i) values[i / N][i % N] = (float)(i % 7);
  const bigfft_field field = {
      .rank = 2, .shape = (int64_t[]){N, N}, .type = BIGFFT_FLOAT32, .on_device = true};

  bigfft_context* context;
  bigfft_pipeline* steps;
  bigfft_pipeline_array* array;
  bigfft_plan* forward;
  bigfft_plan* back;
  CHECK_OK(bigfft_context_create(&(bigfft_options){.backend = BIGFFT_BACKEND_CUDA}, &context));
  CHECK_OK(bigfft_plan_transform(context, &field, NULL, &forward));
  CHECK_OK(bigfft_pipeline_create(&field, &steps));
  CHECK_OK(bigfft_pipeline_input(steps, true, NULL, &array));
  CHECK_OK(bigfft_pipeline_inverse(steps, array, &array));
  CHECK_OK(bigfft_pipeline_output(steps, array, NULL));
  CHECK_OK(bigfft_plan_pipeline(context, steps, &back));

  void* memory[3];
  cudaStream_t stream;
  for (int i = 0; i < 3; ++i) CHECK(cudaMalloc(&memory[i], 2 * sizeof values) == cudaSuccess);
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(cudaMemcpyAsync(memory[0], values, sizeof values, cudaMemcpyHostToDevice, stream) == cudaSuccess);
  CHECK_OK(bigfft_enqueue(forward, memory[0], memory[1], stream));
  CHECK_OK(bigfft_enqueue_pipeline(back, 1, (const void*[]){memory[1]}, 1, &memory[2], stream));
  CHECK(cudaMemcpyAsync(again, memory[2], sizeof again, cudaMemcpyDeviceToHost, stream) == cudaSuccess);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
  double error = 0;
  for (int i = 0; i < N * N; ++i) error += fabsf(again[i / N][i % N] - values[i / N][i % N]);
  CHECK(error < 1e-5 * N * N);
  CHECK_REFUSED(bigfft_enqueue(forward, values, memory[1], stream), "device memory");

  bigfft_plan_destroy(forward);
  bigfft_plan_destroy(back);
  bigfft_pipeline_destroy(steps);
  bigfft_context_destroy(context);
  return failures;
}
