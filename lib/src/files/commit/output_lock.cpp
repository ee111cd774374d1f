#include "files/commit/output_lock.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <ctime>
#include <fstream>
#include <mutex>
#include <sstream>

#include <bigfft/errors.hpp>

#include "files/commit/paths.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds heartbeat_period{1};
constexpr int longest_silence_seconds = 20;
constexpr double fence_trust_seconds = 1;

/// Unlike the steady clock, this counts while the machine sleeps.
double seconds_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// Equal for processes that can see each other. Host names are not: containers share and change them.
std::string process_space() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  const fs::path space = fs::read_symlink("/proc/self/ns/pid", unknown);
  return boot.empty() || unknown ? "" : boot + space.string();
}

/// Tells a process from earlier ones with its number. "ended" for a zombie, and empty if it cannot be seen.
std::string start_time_of(const std::string& process) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status, '\0');
  std::istringstream after_name(status.substr(status.rfind(')') + 1));
  std::array<std::string, 20> fields;  // From the state to the start time.
  for (std::string& field : fields) after_name >> field;
  return fields.front() == "Z" ? "ended" : fields.back();
}

/// What a marker says.
struct Holder {
  int silence_seconds = longest_silence_seconds;  ///< After this long without a touch, it may be taken over.
  pid_t process = 0;
  std::string start_time;
  std::string space;

  explicit Holder(const fs::path& marker) {
    int seconds = 0;
    if (std::ifstream(marker) >> seconds >> process >> start_time >> space)
      silence_seconds = std::clamp(seconds, 1, 10 * longest_silence_seconds);
  }

  /// Nothing if this host cannot tell.
  std::optional<bool> is_alive() const {
    if (space.empty() || space != process_space() || process <= 0) return {};
    if (::kill(process, 0) != 0 && errno == ESRCH) return false;
    const std::string started = start_time_of(std::to_string(process));
    return started.empty() ? std::nullopt : std::optional(started == start_time);
  }
};

/// Opens the marker first, so that a network file system asks its server.
fs::file_time_type last_touch(const fs::path& marker) {
  const std::ifstream opened(marker);
  std::error_code absent;
  return fs::last_write_time(marker, absent);
}

/// Compares the marker only with itself, since hosts' clocks differ.
bool is_touched_within(const fs::path& marker, int seconds) {
  const fs::file_time_type first = last_touch(marker);
  for (const double end = seconds_since_boot() + seconds; seconds_since_boot() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (last_touch(marker) != first) return true;
  }
  return false;
}

[[noreturn]] void refuse_as_busy(const fs::path& output) {
  throw InvalidArgument(
      fmt::format("another run is writing {}; wait for it, or choose another output", output.string()));
}

}  // namespace

OutputLock::OutputLock(const fs::path& output, const OnMessage& on_message)
    : checkpoint_(checkpoint_path(output), File::Mode::create) {
  const File::Lock lock = checkpoint_.try_lock();
  try {
    // The last holder may have removed the checkpoint since it was opened.
    if (lock == File::Lock::busy || !checkpoint_.has_its_name()) refuse_as_busy(output);
    take_marker(output, on_message);
  } catch (const Error&) {
    // Where the lock is local to this host, a run elsewhere may be about to write its checkpoint.
    const bool is_unused =
        !is_taken(marker_path(output)) || Holder(marker_path(output)).is_alive().has_value();
    if (lock == File::Lock::taken && checkpoint_.size() == 0 && is_unused) checkpoint_.remove();
    throw;
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock held(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(held, stop, heartbeat_period, [&] { return stop.stop_requested(); }))
      marker_->touch();
  });
}

void OutputLock::take_marker(const fs::path& output, const OnMessage& on_message) {
  const fs::path marker = marker_path(output);
  bool fell_silent = false;
  if (const std::string left = identity_of(marker); !left.empty()) {
    was_taken_over_ = true;
    const Holder holder(marker);
    const std::optional<bool> is_alive = holder.is_alive();
    fell_silent = !is_alive.has_value();
    if (fell_silent && on_message) {
      on_message(fmt::format("watching for up to {} s whether the run that holds {} elsewhere is alive",
                             holder.silence_seconds, output.string()));
    }
    if (fell_silent ? is_touched_within(marker, holder.silence_seconds) : *is_alive) refuse_as_busy(output);
    std::error_code ignored;
    if (identity_of(marker) == left) fs::remove(marker, ignored);
  }
  try {
    marker_.emplace(marker, File::Mode::create_new);
  } catch (const IoError&) {
    if (is_taken(marker)) refuse_as_busy(output);
    throw;
  }
  // A full disk is better reported later, with the bytes that the job needs.
  std::ofstream(marker) << fmt::format("{} {} {} {}\n", longest_silence_seconds, ::getpid(),
                                       start_time_of("self"), process_space());
  if (!fell_silent) return;
  // Of two runs that took over at once, only one has the marker after the wait.
  Fence::wait_for_others();
  if (!is_held()) refuse_as_busy(output);
}

OutputLock::~OutputLock() { marker_->remove(); }

Fence::Fence(const std::vector<fs::path>& outputs) {
  for (const fs::path& output : outputs) markers_.emplace_back(output, identity_of(marker_path(output)));
}

void Fence::check() {
  for (double now = seconds_since_boot(); now >= trusted_until_; now = seconds_since_boot()) {
    for (const auto& [output, identity] : markers_) {
      if (identity_of(marker_path(output)) != identity) fail_as_lost(output);
    }
    trusted_until_ = now + fence_trust_seconds;
  }
}

void Fence::wait_for_others() {
  std::this_thread::sleep_for(std::chrono::duration<double>(2 * fence_trust_seconds));
}

void fail_as_lost(const fs::path& output) {
  throw IoError(
      fmt::format("this run's files {0}.bigfft-* were deleted, or another run has taken them over, so it "
                  "cannot write {0}",
                  output.string()));
}

}  // namespace bigfft::detail
