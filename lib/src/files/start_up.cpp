#include "files/start_up.hpp"

#include <algorithm>

#include "schedule/pass.hpp"
#include "stores/file.hpp"
#include "support/machine.hpp"

namespace bigfft::detail {

bool is_over_before_cuda_starts(const Job& job, const Options& options) {
  const bool names_the_gpu = options.gpu || !options.gpus.empty() ||
                             (options.device_memory != 0 && options.device_memory < unlimited);
  if (options.backend != Backend::automatic || names_the_gpu) return false;
  // Memory, not the cores, sets the pace beyond a few threads.
  const double bytes_meanwhile = 3.5e8 * std::min(4, options.threads > 0 ? options.threads : usable_cores());
  double bytes = 0;
  for (const Step& step : job.steps) {
    const int array = step.inputs.empty() ? step.outputs[0] : step.inputs[0];
    bytes += static_cast<double>(job.arrays[array].bytes()) * static_cast<double>(job.runs_of(step));
  }
  return bytes <= bytes_meanwhile;
}

std::jthread read_ahead(const OpenedJob& opened) {
  const std::vector<std::string> files =
      !opened.inputs.empty() && opened.inputs[0] ? opened.inputs[0]->files() : std::vector<std::string>();
  if (files.size() != 1 || !std::filesystem::is_regular_file(files[0])) return {};
  File file(files[0], File::Mode::read);
  const Index size = file.size();
  // In a file that holds much else, the array could be anywhere.
  if (size / 2 > opened.job().input_array().bytes()) return {};
  const Index end = std::min({size, GiB, available_host_memory() / 4});
  return std::jthread([file = std::move(file), end](const std::stop_token& stop) {
    // The kernel cuts a request down to its read-ahead window.
    constexpr Index window = 128 * KiB;
    for (Index at = 0; at < end && !stop.stop_requested(); at += window) file.start_read(at, window);
  });
}

}  // namespace bigfft::detail
