#include "engines/cuda/gpu.hpp"

#include "engines/cuda/tile_kernels.hpp"

namespace bigfft::detail {

void Gpu::transfer(const Pass& pass, const View& piece, const View& slot, bool written) const {
  const View& from = written ? slot : piece;
  const View& to = written ? piece : slot;
  if (piece.place == Place::device) return remap(from, to, stream);
  if (!pass.on_card) return written ? link->download(from, to, stream) : link->upload(from, to, stream);
  if (from.type != to.type)
    remap(to, to, stream, 1, 0, {.from = to.box.extent(0), .to = to.box.extent(0), .filled = 0});
  copy_unstaged(from, to, stream);
}

void CardSums::begin(const Gpu& gpu, const Job& job, std::byte* memory, std::span<double> totals) {
  on_card_ = reinterpret_cast<double*>(memory);
  totals_ = totals;
  if (job.sums() == 0) return;
  const OnDevice on(gpu.number);
  check(cudaMemsetAsync(on_card_, 0, job.sums() * sizeof(double), gpu.stream), "clear the sums");
}

void CardSums::end(const Gpu& gpu, const Job& job) const {
  if (job.sums() == 0) return;
  const OnDevice on(gpu.number);
  std::vector<double> part(totals_.size());
  check(cudaMemcpyAsync(part.data(), on_card_, totals_.size_bytes(), cudaMemcpyDeviceToHost, gpu.stream),
        "fetch the sums");
  check(cudaStreamSynchronize(gpu.stream), "fetch the sums");
  job.reduction()->merge(totals_.data(), part.data());
}

}  // namespace bigfft::detail
