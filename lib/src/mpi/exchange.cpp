#include "mpi/exchange.hpp"

#include <algorithm>
#include <thread>

#include "execution/team.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

// Headers have 0 and 1 in turn.
constexpr int put_tag = 2;
constexpr int get_tag = 3;

/// MPI is given only dense host memory, so it need not know of CUDA.
bool goes_through_buffer(const View& local) { return local.place == Place::device || !local.is_dense(); }

}  // namespace

void Exchange::use_buffers(std::byte* memory, Index bytes, Engine& engine) {
  engine_ = &engine;
  message_bytes_ = bytes / exchange_buffers;
  free_buffers_.clear();
  for (Index i = 0; i < exchange_buffers; ++i) free_buffers_.push_back(memory + i * message_bytes_);
}

Index Exchange::attach(const View& local, Store* file) {
  const Index array = arrays_.empty() ? 0 : arrays_.rbegin()->first + 1;
  arrays_[array] = local;
  files_[array] = file;
  return array;
}

bool Exchange::holds_device_arrays() const {
  return std::ranges::any_of(arrays_, [](const auto& array) { return array.second.place == Place::device; });
}

void Exchange::open_arrays() {
  if (arrays_.empty()) return;
  if (!neighbours_) neighbours_.emplace(communicator_);
  neighbours_->share(arrays_);
}

void Exchange::begin_pass(Sweep& sweep, bool lane_is_caller) {
  sweep_ = &sweep;
  // The lanes of any other pass may be running already, and read this.
  if (lane_is_caller) lane_is_caller_ = true;
  header_tag_ = 1 - header_tag_;
}

void Exchange::end_pass() {
  serve_until([&] { return is_idle(); });
  sweep_ = nullptr;
  lane_is_caller_ = false;
}

void Exchange::transfer(Index array, Way way, std::vector<Parcel> parcels) {
  std::erase_if(parcels, [&](const Parcel& parcel) {
    return !lane_is_caller_ && neighbours_ &&
           neighbours_->copy(parcel.view, parcel.rank, array, way == Way::put, engine_->host_threads());
  });
  if (parcels.empty()) return;
  Transfer transfer{array, way, parcels};
  if (lane_is_caller_) {
    start(*transfers_.emplace_back(&transfer));
    return serve_until([&] { return transfer.done; });
  }
  std::unique_lock lock(mutex_);
  waiting_.push_back(&transfer);
  posted_.notify_one();
  finished_.wait(lock, [&] { return transfer.done; });
}

void Exchange::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  posted_.notify_one();
}

void Exchange::copy_for_service(const View& from, const View& to, Cache cache) {
  if (from.place != Place::device && to.place != Place::device) return copy(from, to, cache);
  sweep_->attempt([&] { engine_->copy_now(from, to); });
}

void Exchange::start(Transfer& transfer) const {
  for (const Parcel& parcel : transfer.parcels) {
    const View& view = parcel.view;
    const Tiling messages(view.box, run_shape(view.box.shape(), message_bytes_ / size_of(view.type)));
    for (Index i = 0; i < messages.count(); ++i) {
      const View part = view.part(messages[i]);
      Header& header = transfer.headers.emplace_back(Header{transfer.array, transfer.way, {}});
      Index* end =
          std::ranges::copy(part.box.end, std::ranges::copy(part.box.begin, header.corners.data()).out).out;
      const auto header_bytes =
          static_cast<int>(reinterpret_cast<std::byte*>(end) - reinterpret_cast<std::byte*>(&header));
      MPI_Isend(&header, header_bytes, MPI_BYTE, parcel.rank, header_tag_, communicator_,
                &transfer.requests.emplace_back());
      const auto bytes = static_cast<int>(part.bytes());
      MPI_Request* request = &transfer.requests.emplace_back();
      // A synchronous send completes only once its owner is receiving it, so that when every rank's lanes
      // are done, no header is still on its way.
      if (transfer.way == Way::put)
        MPI_Issend(part.data, bytes, MPI_BYTE, parcel.rank, put_tag, communicator_, request);
      if (transfer.way == Way::get)
        MPI_Irecv(part.data, bytes, MPI_BYTE, parcel.rank, get_tag, communicator_, request);
    }
  }
}

bool Exchange::finish_transfers() {
  return 0 != transfers_.remove_if([&](Transfer* transfer) {
    int done = 0;
    MPI_Testall(static_cast<int>(transfer->requests.size()), transfer->requests.data(), &done,
                MPI_STATUSES_IGNORE);
    if (done == 0) return false;
    const std::scoped_lock lock(mutex_);
    transfer->done = true;
    finished_.notify_all();
    return true;
  });
}

bool Exchange::start_service() {
  if (free_buffers_.empty()) return false;
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, header_tag_, communicator_, &arrived, &status);
  if (arrived == 0) return false;
  const int rank = status.MPI_SOURCE;
  Header header{};
  MPI_Recv(&header, sizeof header, MPI_BYTE, rank, header_tag_, communicator_, MPI_STATUS_IGNORE);
  const View& array = arrays_.at(header.array);
  const auto axes = std::ssize(array.strides);
  const Index* corners = header.corners.data();
  const Box box{{corners, corners + axes}, {corners + axes, corners + 2 * axes}};
  Store* file = files_.at(header.array);
  // A box of a file goes straight between the file and the buffer.
  const View local = file != nullptr ? dense_view(free_buffers_.back(), array.type, box) : array.part(box);
  Service& service = services_.emplace_back(Service{local, file, header.way, free_buffers_.back()});
  free_buffers_.pop_back();

  const bool packs = goes_through_buffer(service.local);
  const View message = packs ? dense_view(service.buffer, array.type, box) : service.local;
  const auto bytes = static_cast<int>(message.bytes());
  if (header.way == Way::put) {
    MPI_Irecv(message.data, bytes, MPI_BYTE, rank, put_tag, communicator_, &service.request);
  } else {
    if (file != nullptr) sweep_->attempt([&] { file->read(message); });
    if (packs) copy_for_service(service.local, message, Cache::keep);
    MPI_Isend(message.data, bytes, MPI_BYTE, rank, get_tag, communicator_, &service.request);
  }
  return true;
}

bool Exchange::finish_services() {
  return 0 != services_.remove_if([&](Service& service) {
    int done = 0;
    MPI_Test(&service.request, &done, MPI_STATUS_IGNORE);
    if (done == 0) return false;
    const View& local = service.local;
    if (service.way == Way::put && service.file != nullptr)
      sweep_->attempt([&] { service.file->write({local}); });
    if (service.way == Way::put && goes_through_buffer(local))
      copy_for_service(dense_view(service.buffer, local.type, local.box), local,
                       lane_is_caller_ ? Cache::keep : Cache::bypass);
    free_buffers_.push_back(service.buffer);
    return true;
  });
}

bool Exchange::progress() {
  std::list<Transfer*> posted;
  {
    const std::scoped_lock lock(mutex_);
    posted.swap(waiting_);
  }
  bool moved = !posted.empty();
  for (Transfer* transfer : posted) start(*transfer);
  transfers_.splice(transfers_.end(), posted);
  moved |= start_service();
  moved |= finish_services();
  moved |= finish_transfers();
  return moved;
}

void Exchange::serve_until(const std::function<bool()>& is_done) {
  // A longer silence suggests that the rank we wait for needs this very core.
  constexpr double patience = 1e-4;
  for (Stopwatch silence; !is_done();) {
    if (progress()) silence.lap();
    if (silence.seconds() > patience) std::this_thread::yield();
  }
}

void Exchange::rest() {
  // MPI moves data only inside its calls, but this thread may share its core with a lane.
  const std::chrono::microseconds pause(is_idle() ? 200 : 20);
  std::unique_lock lock(mutex_);
  posted_.wait_for(lock, pause, [&] { return !waiting_.empty() || woken_; });
  woken_ = false;
}

}  // namespace bigfft::detail
