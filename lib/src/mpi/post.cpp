#include "mpi/post.hpp"

namespace bigfft::detail {
namespace {

// After the exchange's, which has the same communicator.
constexpr int letter_tag = 11;
constexpr int receipt_tag = 12;

}  // namespace

void Post::deliver(std::span<const Letter> letters) {
  if (letters.empty()) return;
  Delivery delivery{letters};
  std::unique_lock lock(mutex_);
  deliveries_.push_back(&delivery);
  delivered_.wait(lock, [&] { return delivery.done; });
}

bool Post::progress(Sweep& sweep) {
  if (!reader_) return false;
  const bool sent = send();
  return receive(sweep) || sent;
}

bool Post::send() {
  const std::scoped_lock lock(mutex_);
  return 0 != deliveries_.remove_if([&](Delivery* delivery) {
    std::vector<MPI_Request>& requests = delivery->requests;
    if (requests.empty()) {
      for (const auto& [rank, bytes] : delivery->letters) {
        MPI_Irecv(nullptr, 0, MPI_BYTE, rank, receipt_tag, communicator_, &requests.emplace_back());
        MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, letter_tag, communicator_,
                  &requests.emplace_back());
      }
    }
    int done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    delivery->done = done != 0;
    if (delivery->done) delivered_.notify_all();
    return delivery->done;
  });
}

bool Post::receive(Sweep& sweep) {
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, letter_tag, communicator_, &arrived, &status);
  if (arrived == 0) return false;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  received_.resize(bytes);
  MPI_Recv(received_.data(), bytes, MPI_BYTE, status.MPI_SOURCE, letter_tag, communicator_,
           MPI_STATUS_IGNORE);
  sweep.attempt([&] { reader_(received_); });
  // Its receive was posted before the letter left, so this waits for nothing.
  MPI_Send(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, receipt_tag, communicator_);
  return true;
}

}  // namespace bigfft::detail
