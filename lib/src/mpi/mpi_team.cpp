#include "mpi/mpi_team.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "engines/gpus.hpp"
#include "execution/gpu_choice.hpp"
#include "execution/resources.hpp"
#include "support/machine.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

bool is_finalized() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0;
}

MPI_Comm duplicate(MPI_Comm communicator) {
  require_running_mpi();
  if (communicator == MPI_COMM_NULL) throw InvalidArgument("the communicator is MPI_COMM_NULL");
  int between_groups = 0;
  MPI_Comm_test_inter(communicator, &between_groups);
  if (between_groups != 0) throw InvalidArgument("the communicator is an intercommunicator");
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(communicator, &copy);
  // Ranks cannot agree on an error in the very calls by which they agree.
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  return copy;
}

/// An array of which each rank holds a box. This rank's own part of a tile is used where it lies, unless
/// that is in a file: `local` then has no address.
class DistributedStore : public Store {
 public:
  DistributedStore(Exchange& exchange, int rank, Partition boxes, View local,
                   std::unique_ptr<Store> file = {})
      : exchange_(exchange),
        rank_(rank),
        boxes_(std::move(boxes)),
        local_(std::move(local)),
        file_(std::move(file)),
        array_(exchange.attach(local_, file_.get())) {}
  ~DistributedStore() override { exchange_.detach(array_); }
  DistributedStore(const DistributedStore&) = delete;
  DistributedStore& operator=(const DistributedStore&) = delete;

  Pieces read(const View& buffer) override {
    Pieces pieces = prepare(buffer);
    exchange_.transfer(array_, Exchange::Way::get, parcels(pieces));
    for (const View& piece : pieces) {
      if (is_in_file(piece)) file_->read(piece);
    }
    return pieces;
  }

  /// Each other rank's part is dense in the buffer, ready to be a message.
  Pieces prepare(const View& buffer) override {
    Pieces pieces = file_ ? Pieces() : parts_in({local_}, buffer.box);
    if (!file_ && contains(local_.box, buffer.box)) return pieces;
    std::byte* next = buffer.data;
    for (const auto& [rank, part] : boxes_.parts_of(buffer.box)) {
      if (rank != rank_ || file_)
        next += pieces.emplace_back(dense_view(next, local_.type, part, buffer.place)).bytes();
    }
    return pieces;
  }

  void write(const Pieces& pieces) override {
    exchange_.transfer(array_, Exchange::Way::put, parcels(pieces));
    for (const View& piece : pieces) {
      if (is_in_file(piece)) file_->write({piece});
    }
  }

 private:
  bool is_in_file(const View& piece) const { return file_ && contains(local_.box, piece.box); }

  std::vector<Exchange::Parcel> parcels(const Pieces& pieces) const {
    std::vector<Exchange::Parcel> result;
    if (pieces.empty()) return result;
    Box tile = pieces[0].box;
    for (const View& piece : pieces) {
      std::ranges::transform(tile.begin, piece.box.begin, tile.begin.begin(), std::ranges::min);
      tile.end = bounding(std::move(tile.end), piece.box.end);
    }
    // The pieces are in the order of these parts, so the search for all goes round about once.
    const std::vector<Partition::Part> parts = boxes_.parts_of(tile);
    std::size_t at = 0;
    for (const View& piece : pieces) {
      if (contains(local_.box, piece.box)) continue;
      while (!contains(parts[at].box, piece.box)) at = (at + 1) % parts.size();
      result.push_back({parts[at].rank, piece});
    }
    // Ranks start with different peers, so that they do not all queue at the first.
    std::rotate(result.begin(),
                std::ranges::find_if(result, [&](const auto& parcel) { return parcel.rank > rank_; }),
                result.end());
    return result;
  }

  Exchange& exchange_;
  int rank_;
  Partition boxes_;
  View local_;
  std::unique_ptr<Store> file_;
  Index array_;
};

/// This rank's part of the cores that it may use: each core is divided among the ranks that may use it.
int share_of_cores(MpiTeam& node) {
  const std::vector<int> cpus = allowed_cpus();
  std::vector<double> users(1 - node.least(cpus.empty() ? 0 : -cpus.back()));
  for (const int cpu : cpus) users[cpu] = 1;
  node.sum(users);
  double share = 0;
  for (const int cpu : cpus) share += 1 / users[cpu];
  return std::clamp(static_cast<int>(share + 1e-6), 1, thread_limit(node.size()));
}

}  // namespace

void require_running_mpi() {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized == 0) throw InvalidArgument("MPI is not running; call MPI_Init_thread first");
  if (is_finalized()) throw InvalidArgument("MPI is not running: MPI_Finalize has been called");
}

MpiTeam::MpiTeam(MPI_Comm communicator) : communicator_(duplicate(communicator)), exchange_(communicator_) {
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
}

MpiTeam::~MpiTeam() {
  if (!is_finalized()) MPI_Comm_free(&communicator_);
}

std::vector<std::string> MpiTeam::gather(const std::string& text) {
  const auto length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, communicator_);
  std::vector<int> starts(size_ + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string all(starts.back(), '\0');
  MPI_Allgatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                 communicator_);
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = all.substr(starts[rank], lengths[rank]);
  return texts;
}

std::string MpiTeam::broadcast(const std::string& text) {
  auto length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, communicator_);
  std::string result = rank_ == 0 ? text : std::string(length, '\0');
  MPI_Bcast(result.data(), length, MPI_CHAR, 0, communicator_);
  return result;
}

Index MpiTeam::least(Index value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, communicator_);
  return value;
}

void MpiTeam::sum(std::span<double> values) {
  if (values.empty()) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                communicator_);
}

Options MpiTeam::share_node(const Options& options, bool planning_only) {
  MPI_Comm split = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &split);
  MpiTeam node(split);
  MPI_Comm_free(&split);

  Options shared = options;
  if (const int cores = share_of_cores(node); shared.threads == 0) shared.threads = cores;
  std::vector<std::string> identities;
  together([&] {
    if (gpus_of(shared).empty() && shared.backend != Backend::cpu && count_gpus() > 0)
      shared.gpu = node.rank() % count_gpus();
    shared = settle_backend(shared, planning_only);
    if (!shared.gpu) return;
    for (const int gpu : gpus_of(shared)) identities.push_back(gpu_identity(gpu));
    // Starts CUDA, so that every rank's own use of a GPU is counted before any reads what is free.
    default_budget_of_gpus(shared, 1);
  });
  const auto shares_a_gpu = [&](const std::string& others) {
    return std::ranges::any_of(identities,
                               [&](const std::string& own) { return others.find(own) != std::string::npos; });
  };
  const auto sharing = std::ranges::count_if(
      node.gather(std::accumulate(identities.begin(), identities.end(), std::string())), shares_a_gpu);
  together([&] { shared = settle_budgets(shared, node.size(), sharing); });
  return shared;
}

std::unique_ptr<Store> MpiTeam::distribute(const Partition& boxes, const View& local) {
  return std::make_unique<DistributedStore>(exchange_, rank_, boxes, local);
}

std::unique_ptr<Store> MpiTeam::distribute_file(const Partition& boxes, Type type,
                                                std::unique_ptr<Store> file) {
  return std::make_unique<DistributedStore>(exchange_, rank_, boxes, dense_view(nullptr, type, boxes[rank_]),
                                            std::move(file));
}

// A rank serves the others until all are done. They vote now and then, without blocking, on whether any is
// still running and whether any has failed.
void MpiTeam::supervise(Sweep& sweep, const std::function<void()>& tick) {
  constexpr double seconds_between_ticks = 0.02;
  constexpr double seconds_before_resting = 1e-3;
  struct Vote {
    int running;
    int failed;
    int minus_announced;
  } vote{};
  MPI_Request voting = MPI_REQUEST_NULL;
  Stopwatch since_tick;
  Stopwatch silence;
  exchange_.begin_pass(sweep, false);
  while (true) {
    bool moved = exchange_.progress();
    moved |= post_.progress(sweep);
    const bool due = since_tick.seconds() >= seconds_between_ticks;
    if (due) {
      tick();
      since_tick.lap();
    }
    if (voting == MPI_REQUEST_NULL) {
      vote = {sweep.wait({}) ? 0 : 1, sweep.failed() ? 1 : 0, -announced_};
      if (due || vote.running == 0)
        MPI_Iallreduce(MPI_IN_PLACE, &vote, 3, MPI_INT, MPI_MAX, communicator_, &voting);
    }
    int counted = 0;
    if (voting != MPI_REQUEST_NULL) MPI_Test(&voting, &counted, MPI_STATUS_IGNORE);
    if (counted != 0) least_heard_ = -vote.minus_announced;
    if (counted != 0 && vote.failed != 0) sweep.stop();
    if (counted != 0 && vote.running == 0) break;
    if (moved || counted != 0) {
      silence.lap();
    } else if (exchange_.holds_up_all_lanes() && silence.seconds() < seconds_before_resting) {
      // No lane has a use for the core, so a rest would only add to the wait.
      std::this_thread::yield();
    } else {
      exchange_.rest();
    }
  }
  exchange_.end_pass();
}

bool MpiTeam::run_on_calling_thread(Sweep& sweep, const std::function<void()>& lane) {
  exchange_.begin_pass(sweep, true);
  lane();
  // A copy to or from a device array can still fail after this rank has voted.
  int may_fail = sweep.failed() || exchange_.holds_device_arrays() ? 1 : 0;
  MPI_Request voting = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &may_fail, 1, MPI_INT, MPI_MAX, communicator_, &voting);
  exchange_.serve_until([&] {
    int counted = 0;
    MPI_Test(&voting, &counted, MPI_STATUS_IGNORE);
    return counted != 0;
  });
  exchange_.end_pass();
  return may_fail != 0;
}

}  // namespace bigfft::detail
