#include "mpi/neighbours.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <random>

#include "support/numbers.hpp"

namespace bigfft::detail {
namespace {

/// The kernel looks up the pages of each run anew, so shorter ones are better packed into a message.
constexpr Index shortest_run = 4 * KiB;

struct Identity {
  int rank;
  pid_t process;
  std::uint64_t token;
  std::uint64_t* token_address;
};

bool is_reachable(const Identity& other) {
  std::uint64_t token = 0;
  const iovec here{&token, sizeof token};
  const iovec there{other.token_address, sizeof token};
  return process_vm_readv(other.process, &here, 1, &there, 1, 0) == sizeof token && token == other.token;
}

/// A view as plain bytes.
struct Address {
  std::byte* data;
  Place place;
  std::array<Index, max_job_rank> begin{};
  std::array<Index, max_job_rank> end{};
  std::array<Index, max_job_rank> strides{};

  static Address of(const View& view) {
    Address address{view.data, view.place};
    std::ranges::copy(view.box.begin, address.begin.begin());
    std::ranges::copy(view.box.end, address.end.begin());
    std::ranges::copy(view.strides, address.strides.begin());
    return address;
  }

  /// `own` is another part of the same array.
  View view_like(const View& own) const {
    const auto shape = [&](const auto& values) {
      return Shape(values.data(), values.data() + own.box.begin.size());
    };
    return {data, own.type, {shape(begin), shape(end)}, shape(strides), place};
  }
};

template <class Record>
std::vector<Record> from_each(MPI_Comm host, int seats, const std::vector<Record>& own) {
  std::vector<Record> all(own.size() * seats);
  const auto bytes = static_cast<int>(own.size() * sizeof(Record));
  MPI_Allgather(own.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, host);
  return all;
}

/// `here` is dense, and `there` has at most IOV_MAX runs.
bool copy_runs(const View& here, pid_t process, const View& there, bool writes) {
  const LoopNest nest = contiguous_runs(here, there);
  const auto run = static_cast<std::size_t>(nest.loops[0].count * size_of(here.type));
  std::vector<iovec> runs;
  nest.for_each_outside(1, [&](Index /*here*/, Index offset) { runs.push_back({there.data + offset, run}); });
  const iovec whole{here.data, static_cast<std::size_t>(here.bytes())};
  const auto call = writes ? process_vm_writev : process_vm_readv;
  return call(process, &whole, 1, runs.data(), runs.size(), 0) == here.bytes();
}

}  // namespace

Neighbours::Neighbours(MPI_Comm communicator) {
  std::random_device entropy;
  token_ = std::uniform_int_distribution<std::uint64_t>()(entropy);
  Identity own{0, getpid(), token_, &token_};
  MPI_Comm_rank(communicator, &own.rank);
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, own.rank, MPI_INFO_NULL, &host_);
  MPI_Comm_size(host_, &seats_);
  const std::vector<Identity> all = from_each<Identity>(host_, seats_, {own});
  for (int seat = 0; seat < seats_; ++seat) {
    const Identity& other = all[seat];
    if (other.rank != own.rank && is_reachable(other))
      reachable_.emplace(other.rank, Neighbour{seat, other.process});
  }
}

Neighbours::~Neighbours() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&host_);
}

void Neighbours::share(const std::map<Index, View>& arrays) {
  std::vector<Address> own;
  own.reserve(arrays.size());
  for (const auto& [array, view] : arrays) own.push_back(Address::of(view));
  const std::vector<Address> all = from_each(host_, seats_, own);
  for (auto& [rank, neighbour] : reachable_) {
    const Address* next = all.data() + neighbour.seat * own.size();
    neighbour.arrays.clear();
    for (const auto& [array, view] : arrays) neighbour.arrays[array] = (next++)->view_like(view);
  }
}

bool Neighbours::copy(const View& box, int rank, Index array, bool into_array, ThreadPool& threads) const {
  constexpr Index part_bytes = MiB;
  static_assert(part_bytes / shortest_run <= IOV_MAX);
  const auto found = reachable_.find(rank);
  if (found == reachable_.end()) return false;
  const Neighbour& neighbour = found->second;
  if (neighbour.arrays.at(array).data == nullptr) return false;
  const View there = neighbour.arrays.at(array).part(box.box);
  const Index element = size_of(box.type);
  if (there.place == Place::device || contiguous_runs(box, there).loops[0].count * element < shortest_run)
    return false;
  const Tiling parts(box.box, run_shape(box.box.shape(), part_bytes / element));
  // The kernel refuses memory that a driver has mapped, as CUDA may have.
  std::atomic<bool> copied = true;
  threads.for_each(parts.count(), [&](Index index) {
    const Box part = parts[index];
    if (copied && !copy_runs(box.part(part), neighbour.process, there.part(part), into_array)) copied = false;
  });
  return copied;
}

}  // namespace bigfft::detail
