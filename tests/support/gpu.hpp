#pragma once

#include <cstdint>
#include <memory>
#include <string>

// What a caller of the library does with CUDA for itself. Every failure throws std::runtime_error.
namespace bigfft::test::gpu {

std::shared_ptr<void> allocate(std::int64_t bytes);
/// Registers host memory with CUDA for as long as the result lives.
std::shared_ptr<void> pin(void* memory, std::int64_t bytes);
/// Between host and device memory, either way. Complete on return.
void copy(void* destination, const void* source, std::int64_t bytes);
/// Only queues the work, on the default stream.
void queue_fill(void* destination, int byte, std::int64_t bytes);
void queue_copy(void* destination, const void* source, std::int64_t bytes, void* stream);
/// One that waits for the default stream.
std::shared_ptr<void> make_stream();
void finish();
std::int64_t free_bytes();
std::string name();

/// Multiplies each element of a complex array by one of a table of double-precision complex factors.
struct Product {
  static constexpr int max_rank = 8;
  void* data;
  bool is_double;
  const void* factors;
  int rank;
  std::int64_t shape[max_rank];
  std::int64_t data_strides[max_rank];
  std::int64_t factor_strides[max_rank];
};
void queue_product(const Product& product, void* stream);

/// The function of a RandomPipeline's map, for one output. That follows the inputs in `data` and `strides`.
struct Mix {
  static constexpr int max_inputs = 4;
  bool is_double;
  int parts;  ///< Real numbers in an element.
  int rank;
  int inputs;
  void* data[max_inputs + 1];
  std::int64_t strides[max_inputs + 1][Product::max_rank];
  double weights[max_inputs];
  std::int64_t begin[Product::max_rank];
  std::int64_t shape[Product::max_rank];
  bool reversed[Product::max_rank];
};
void queue_mix(const Mix& mix, void* stream);

}  // namespace bigfft::test::gpu
