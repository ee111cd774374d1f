#include "barrier.hpp"
#include "command.hpp"

using namespace bigfft;
using namespace bigfft::c;

bigfft_status bigfft_run_task(const bigfft_task* task, const bigfft_monitor* monitor, bigfft_report* report,
                              bigfft_result** results) {
  if (results != nullptr) *results = nullptr;
  return barrier([&] {
    const Command command = to_command(task, monitor);
    Report done;
    if (command.volume.shape.empty()) {
      done = run(command.job, command.operation, command.options, to_monitor(monitor)).report;
    } else {
      generate(command.volume, command.options, to_monitor(monitor));
    }
    hand_over(done, report, results);
  });
}
