#include "engines/cuda/link.hpp"

#include <algorithm>

#include "geometry/copy.hpp"

namespace bigfft::detail {
namespace {

/// Stops at the first copy that CUDA refuses.
cudaError_t queue_copy(const View& from, const View& to, cudaMemcpyKind kind, cudaStream_t stream) {
  const LoopNest nest = contiguous_runs(from, to);
  const Index width = nest.loops[0].count * size_of(from.type);
  const LoopNest::Loop rows = nest.loops[1];
  const auto is_pitch = [&](Index stride) { return stride >= width && stride <= INT32_MAX; };
  const bool pitched = is_pitch(rows.from_stride) && is_pitch(rows.to_stride);
  cudaError_t status = cudaSuccess;
  nest.for_each_outside(pitched ? 2 : 1, [&](Index from_offset, Index to_offset) {
    if (status != cudaSuccess) return;
    std::byte* target = to.data + to_offset;
    const std::byte* source = from.data + from_offset;
    status = pitched ? cudaMemcpy2DAsync(target, rows.to_stride, source, rows.from_stride, width, rows.count,
                                         kind, stream)
                     : cudaMemcpyAsync(target, source, width, kind, stream);
  });
  return status;
}

/// CUDA refuses a copy that reaches beyond one pinned range, and a caller may have pinned an array as
/// several. Such a box is staged whole, which at worst repeats what was queued. Any other error comes up
/// again there.
bool queued_directly(const View& from, const View& to, cudaMemcpyKind kind, cudaStream_t stream) {
  if (queue_copy(from, to, kind, stream) == cudaSuccess) return true;
  cudaGetLastError();
  return false;
}

}  // namespace

void copy_unstaged(const View& from, View to, cudaStream_t stream) {
  to.type = from.type;
  check(queue_copy(from, to, cudaMemcpyDefault, stream), "copy a tile");
}

Link::Link(int gpu, ThreadPool& threads, Index staging_bytes)
    : gpu_(gpu),
      threads_(threads),
      staging_(pinned(allocate_host(staging_bytes, threads), staging_bytes)),
      chunk_bytes_(std::clamp<Index>(staging_bytes / (2 * threads.threads()) / KiB * KiB, 4 * KiB, 4 * MiB)) {
  for (Index offset = 0; offset + chunk_bytes_ <= staging_bytes; offset += chunk_bytes_) {
    idle_chunks_.push_back({staging_.get() + offset, Event(cudaEventDisableTiming)});
  }
}

/// The copy engines lose half their speed on rows under 1 KiB, so those are gathered on the host. Beside
/// kernels they lose a third on rows of 8 KiB, which 16 cores beat if each has a large chunk to fill.
bool Link::goes_directly(const View& host, const View& device, Cores cores) const {
  if (host.place != Place::pinned || host.type != device.type) return false;
  const bool stages_fast = cores == Cores::idle && threads_.threads() >= 16 && chunk_bytes_ >= 2 * MiB &&
                           device.bytes() >= 16 * chunk_bytes_;
  const Index run = contiguous_runs(host, device).loops[0].count;
  return run * size_of(host.type) >= (stages_fast ? 16 * KiB : KiB) || run == host.box.size();
}

void Link::for_each_chunk(const View& device, const std::function<void(const View&, const Chunk&)>& body) {
  const Tiling parts(device.box, run_shape(device.box.shape(), chunk_bytes_ / size_of(device.type)));
  threads_.for_each(parts.count(), [&](Index index) {
    const OnDevice on(gpu_);
    std::unique_lock lock(mutex_);
    chunk_returned_.wait(lock, [&] { return !idle_chunks_.empty(); });
    Chunk taken = std::move(idle_chunks_.front());
    idle_chunks_.pop_front();
    lock.unlock();
    const auto give_back = [&](Chunk* chunk) {
      lock.lock();
      idle_chunks_.push_back(std::move(*chunk));
      chunk_returned_.notify_one();
    };
    const std::unique_ptr<Chunk, decltype(give_back)> chunk(&taken, give_back);
    chunk->copied.wait();
    body(device.part(parts[index]), *chunk);
  });
}

void Link::upload(const View& from, const View& to, cudaStream_t stream, Cores cores) {
  const View host = permuted(from, memory_order(to));
  const View device = permuted(to, memory_order(to));
  if (goes_directly(host, device, cores) && queued_directly(host, device, cudaMemcpyHostToDevice, stream))
    return;
  for_each_chunk(device, [&](const View& part, const Chunk& chunk) {
    const View staged = dense_view(chunk.data, part.type, part.box);
    copy(host.part(part.box), staged);
    check(queue_copy(staged, part, cudaMemcpyHostToDevice, stream), "copy a tile");
    chunk.copied.record(stream);
  });
}

void Link::download(const View& from, const View& to, cudaStream_t stream, Cores cores) {
  const View device = permuted(from, memory_order(from));
  const View host = permuted(to, memory_order(from));
  if (goes_directly(host, device, cores) && queued_directly(device, host, cudaMemcpyDeviceToHost, stream))
    return;
  for_each_chunk(device, [&](const View& part, const Chunk& chunk) {
    const View staged = dense_view(chunk.data, part.type, part.box);
    check(queue_copy(part, staged, cudaMemcpyDeviceToHost, stream), "copy a tile");
    chunk.copied.record(stream);
    chunk.copied.wait();
    copy(staged, host.part(part.box), Cache::bypass);
  });
}

}  // namespace bigfft::detail
