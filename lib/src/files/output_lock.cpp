#include "files/output_lock.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>
#include <sstream>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

/// A living process of this host, told from any other by its start time. Empty if there is none.
std::string process_identity(long id) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), status, '\0');
  std::istringstream after_name(status.substr(status.rfind(')') + 1));
  std::array<std::string, 20> fields;  // From the state to the start time.
  for (std::string& field : fields) after_name >> field;
  if (!after_name || fields.front() == "Z") return "";
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  return fmt::format("{} {} {}", id, host.data(), fields.back());
}

bool names_living_process(const fs::path& marker) {
  std::string holder;
  return std::getline(std::ifstream(marker), holder) &&
         holder == process_identity(std::strtol(holder.c_str(), nullptr, 10));
}

}  // namespace

OutputLock::OutputLock(const fs::path& output, const fs::path& checkpoint)
    : checkpoint_(checkpoint, File::Mode::create) {
  const File::Lock lock = checkpoint_.try_lock();
  const fs::path marker = marker_path(output);
  try {
    // The last holder may have removed the checkpoint since it was opened.
    if (lock == File::Lock::busy || names_living_process(marker) || !checkpoint_.has_its_name()) {
      throw InvalidArgument(
          fmt::format("another run is writing {}; wait for it, or choose another output", output.string()));
    }
    std::error_code ignored;
    fs::remove(marker, ignored);
    marker_.emplace(marker, File::Mode::create_new);
  } catch (const Error&) {
    if (lock == File::Lock::taken && checkpoint_.size() == 0) checkpoint_.remove();
    throw;
  }
  // A full disk is better reported later, with the bytes that the job needs.
  std::ofstream(marker) << process_identity(::getpid());
}

OutputLock::~OutputLock() { marker_->remove(); }

fs::path OutputLock::marker_path(const fs::path& output) { return output.string() + ".bigfft-lock"; }

}  // namespace bigfft::detail
