#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <stdexcept>

#include "support/gpu.hpp"

namespace bigfft::test::gpu {
namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

template <class Real>
__global__ void multiply(Product product, std::int64_t size) {
  std::int64_t rest = blockIdx.x * std::int64_t{blockDim.x} + threadIdx.x;
  if (rest >= size) return;
  auto* value = static_cast<Real*>(product.data);
  const auto* factor = static_cast<const double*>(product.factors);
  for (int axis = product.rank - 1; axis >= 0; rest /= product.shape[axis--]) {
    value += 2 * (rest % product.shape[axis]) * product.data_strides[axis];
    factor += 2 * (rest % product.shape[axis]) * product.factor_strides[axis];
  }
  const double real = value[0] * factor[0] - value[1] * factor[1];
  value[1] = value[0] * factor[1] + value[1] * factor[0];
  value[0] = real;
}

template <class Real>
__global__ void mix_inputs(Mix mix, std::int64_t size) {
  std::int64_t rest = blockIdx.x * std::int64_t{blockDim.x} + threadIdx.x;
  if (rest >= size) return;
  std::int64_t offsets[Mix::max_inputs + 1] = {};
  std::int64_t position = 0;
  std::int64_t place = 1;
  for (int axis = mix.rank - 1; axis >= 0; rest /= mix.shape[axis--], place *= 3) {
    const std::int64_t at = rest % mix.shape[axis];
    position += place * (mix.begin[axis] + at);
    for (int j = 0; j <= mix.inputs; ++j)
      offsets[j] +=
          (mix.reversed[axis] && j < mix.inputs ? mix.shape[axis] - 1 - at : at) * mix.strides[j][axis];
  }
  for (int part = 0; part < mix.parts; ++part) {
    double sum = 0;
    for (int j = 0; j < mix.inputs; ++j)
      sum += mix.weights[j] * static_cast<const Real*>(mix.data[j])[offsets[j] * mix.parts + part];
    static_cast<Real*>(mix.data[mix.inputs])[offsets[mix.inputs] * mix.parts + part] =
        sum * (0.5 + position % 7 / 7.0);
  }
}

}  // namespace

std::shared_ptr<void> allocate(std::int64_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes));
  return {address, cudaFree};
}

std::shared_ptr<void> pin(void* memory, std::int64_t bytes) {
  check(cudaHostRegister(memory, bytes, cudaHostRegisterDefault));
  return {memory, cudaHostUnregister};
}

void copy(void* destination, const void* source, std::int64_t bytes) {
  check(cudaMemcpy(destination, source, bytes, cudaMemcpyDefault));
  check(cudaStreamSynchronize(nullptr));
}

void queue_fill(void* destination, int byte, std::int64_t bytes) {
  check(cudaMemsetAsync(destination, byte, bytes));
}

void queue_copy(void* destination, const void* source, std::int64_t bytes, void* stream) {
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
}

std::shared_ptr<void> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

void finish() { check(cudaDeviceSynchronize()); }

std::int64_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

std::string name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return properties.name;
}

void queue_mix(const Mix& mix, void* stream) {
  constexpr int threads = 256;
  std::int64_t size = 1;
  for (int axis = 0; axis < mix.rank; ++axis) size *= mix.shape[axis];
  const cudaLaunchConfig_t launch{dim3(size / threads + 1),          dim3(threads), 0,
                                  static_cast<cudaStream_t>(stream), nullptr,       0};
  check(cudaLaunchKernelEx(&launch, mix.is_double ? mix_inputs<double> : mix_inputs<float>, mix, size));
}

void queue_product(const Product& product, void* stream) {
  constexpr int threads = 256;
  std::int64_t size = 1;
  for (int axis = 0; axis < product.rank; ++axis) size *= product.shape[axis];
  const auto kernel = product.is_double ? multiply<double> : multiply<float>;
  const cudaLaunchConfig_t launch{dim3(size / threads + 1),          dim3(threads), 0,
                                  static_cast<cudaStream_t>(stream), nullptr,       0};
  check(cudaLaunchKernelEx(&launch, kernel, product, size));
}

}  // namespace bigfft::test::gpu
