#pragma once

#include "execution/team.hpp"
#include "mpi/exchange.hpp"
#include "mpi/post.hpp"

namespace bigfft::detail {

/// Throws InvalidArgument where an MPI call would abort the job.
void require_running_mpi();

/// The ranks of a duplicate of the caller's communicator.
class MpiTeam : public Team {
 public:
  explicit MpiTeam(MPI_Comm communicator);
  ~MpiTeam() override;
  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void require_running() const override { require_running_mpi(); }
  std::vector<std::string> gather(const std::string& text) override;
  std::string broadcast(const std::string& text) override;
  Index least(Index value) override;
  void sum(std::span<double> values) override;
  Options share_node(const Options& options, bool planning_only) override;

  void use_for_exchange(std::span<std::byte> memory, Engine& engine) override {
    exchange_.use_buffers(memory.data(), std::ssize(memory), engine);
  }
  std::unique_ptr<Store> distribute(const Partition& boxes, const View& local) override;
  std::unique_ptr<Store> distribute_file(const Partition& boxes, Type type,
                                         std::unique_ptr<Store> file) override;
  void open_arrays() override { exchange_.open_arrays(); }
  void supervise(Sweep& sweep, const std::function<void()>& tick) override;
  bool run_on_calling_thread(Sweep& sweep, const std::function<void()>& lane) override;

  void receive_with(const Reader& reader) override { post_.receive_with(reader); }
  void deliver(std::span<const Letter> letters) override { post_.deliver(letters); }
  void end_lane() override { exchange_.wake(); }
  int least_heard(int own) override {
    announced_ = own;
    return least_heard_;
  }

 private:
  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
  Exchange exchange_;
  Post post_{communicator_};
  int announced_ = 0;
  int least_heard_ = 0;
};

}  // namespace bigfft::detail
