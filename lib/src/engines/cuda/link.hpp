#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "engines/cuda/runtime.hpp"
#include "geometry/view.hpp"

namespace bigfft::detail {

/// A copy that CUDA stages itself, if it must. A real view fills the real parts of a complex one.
void copy_unstaged(const View& from, View to, cudaStream_t stream);

/// Copies boxes between the host and a dense tile on the GPU, with a stream for each direction. Pinned
/// arrays with long rows go straight to the copy engines. All else is staged by all cores through a ring
/// of pinned chunks, small enough for the CPU's last cache and large enough to hide the cost of a CUDA call.
class Link {
 public:
  Link(int gpu, ThreadPool& threads, Index staging_bytes);

  /// Whether the host's cores have other work meanwhile.
  enum class Cores { busy, idle };

  /// On return every copy is queued on its stream.
  void upload(const View& from, const View& to, cudaStream_t stream, Cores cores = Cores::busy);
  void download(const View& from, const View& to, cudaStream_t stream, Cores cores = Cores::busy);

  const Stream& upload_stream() const { return upload_; }
  const Stream& download_stream() const { return download_; }

 private:
  struct Chunk {
    std::byte* data;
    Event copied;
  };
  bool goes_directly(const View& host, const View& device, Cores cores) const;
  /// Calls body(part, chunk) on all cores for parts of `device`, with a chunk that nothing else is using.
  void for_each_chunk(const View& device, const std::function<void(const View&, const Chunk&)>& body);

  int gpu_;
  ThreadPool& threads_;
  Stream upload_;
  Stream download_;
  Buffer staging_;
  Index chunk_bytes_;
  std::mutex mutex_;
  std::condition_variable chunk_returned_;
  std::deque<Chunk> idle_chunks_;
};

}  // namespace bigfft::detail
