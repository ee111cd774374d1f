// Ranks on one host copy long runs to and from each other's arrays, or send them where that is refused.
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "ranks.hpp"
#include "support/engines.hpp"
#include "support/separable.hpp"

namespace bigfft::test {
namespace {

enum class Access { allowed, to_another_process, refused, cut_short };
/// So that a whole suite can send everything as messages, as between hosts.
const Access usual_access = std::getenv("BIGFFT_TEST_APART") != nullptr ? Access::refused : Access::allowed;
std::atomic<Access> simulated_access = usual_access;
std::atomic<Index> direct_reads = 0;
std::atomic<Index> direct_writes = 0;

/// MPI makes these calls too, but only on the main thread, and only for large messages.
ssize_t copy_as_simulated(long call, pid_t process, const iovec* here, unsigned long here_count,
                          const iovec* there, unsigned long there_count) {
  const bool by_lane = gettid() != getpid();
  const Access access = simulated_access;
  if (by_lane && access == Access::refused) return -1;
  iovec first = *here;
  if (by_lane && access == Access::cut_short) {
    first.iov_len /= 2;
    here = &first;
  }
  const ssize_t bytes = syscall(call, process, here, here_count, there, there_count, 0);
  if (access == Access::to_another_process && bytes == sizeof(std::uint64_t))
    *static_cast<std::byte*>(first.iov_base) ^= std::byte{1};
  if (by_lane) ++(call == SYS_process_vm_readv ? direct_reads : direct_writes);
  return bytes;
}

/// Every rank reads from all others and writes to them, in rows with gaps between them.
void check_lines_across_slabs(Backend backend, Place place) {
  const Ranks ranks;
  Problem problem{.shape = {16 * ranks.size, 40, 640}, .type = Type::complex128, .axes = {0}};
  const Box box = mpi::slab(problem.shape, ranks.rank, ranks.size);
  const Index row = problem.shape[2] + 1 + ranks.rank;
  problem.output_strides = {problem.shape[1] * row, row, 1};
  const Block input(box.size() * size_of(problem.type), place);
  const Array output(problem.type, box.shape(), problem.output_strides, {place});
  const Separable field(problem.shape, problem.type);
  input.edit([&](void* values) { field.fill(values, problem.type, box); });

  Context context(mpi::share_node(ranks.communicator, {.backend = backend, .threads = 2}));
  direct_reads = direct_writes = 0;
  mpi::Plan(context, ranks.communicator, problem, {box, box}).execute(input.data(), output.data());
  const Tensor result = output.read();
  CHECK(field.spectrum(problem.axes).error(result.values.data(), problem.type, box) <=
        tolerance(problem.type, problem.shape[0]));
  CHECK(output.gaps_intact());
}

bool may_read_neighbours() {
  const Ranks ranks;
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(ranks.communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const Ranks here(host);
  char byte = 0;
  const iovec own{&byte, 1};
  std::pair first{getpid(), own};
  MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, host);
  MPI_Comm_free(&host);
  const bool may = here.size > 1 && process_vm_readv(first.first, &own, 1, &first.second, 1, 0) == 1;
  return ranks.largest(may ? 0 : 1) == 0;
}

}  // namespace

ENGINE_TEST("Lanes copy long runs to and from the ranks on their host, if the system lets them", "") {
  const bool allowed = may_read_neighbours() && usual_access == Access::allowed;
  check_lines_across_slabs(backend, Place::pageable);
  if (allowed) CHECK(std::min<Index>(direct_reads, direct_writes) > 0);
}

ENGINE_TEST("A direct copy that is refused or cut short goes as a message", "") {
  for (const Access access : {Access::refused, Access::cut_short}) {
    simulated_access = access;
    check_lines_across_slabs(backend, Place::pageable);
  }
  simulated_access = usual_access;
}

ENGINE_TEST("Nothing is copied to a process that only has a rank's number", "") {
  simulated_access = Access::to_another_process;
  check_lines_across_slabs(backend, Place::pageable);
  simulated_access = usual_access;
  CHECK(direct_reads + direct_writes == 0);
}

GPU_TEST("Long runs reach pinned and device arrays on the same host", "") {
  check_lines_across_slabs(backend, Place::pinned);
  check_lines_across_slabs(backend, Place::device);
  CHECK(direct_reads + direct_writes == 0);
  check_lines_across_slabs(backend, Ranks().is_last() ? Place::device : Place::pageable);
}

}  // namespace bigfft::test

// These take the place of the C library's, for the libraries that this program links too.
ssize_t process_vm_readv(pid_t pid, const iovec* lvec, unsigned long liovcnt, const iovec* rvec,
                         unsigned long riovcnt, unsigned long /*flags*/) noexcept {
  return bigfft::test::copy_as_simulated(SYS_process_vm_readv, pid, lvec, liovcnt, rvec, riovcnt);
}

ssize_t process_vm_writev(pid_t pid, const iovec* lvec, unsigned long liovcnt, const iovec* rvec,
                          unsigned long riovcnt, unsigned long /*flags*/) noexcept {
  return bigfft::test::copy_as_simulated(SYS_process_vm_writev, pid, lvec, liovcnt, rvec, riovcnt);
}
