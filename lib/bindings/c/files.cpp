#include "barrier.hpp"
#include "convert.hpp"
#include "file_convert.hpp"

using namespace bigfft;
using namespace bigfft::c;

bigfft_status bigfft_run(const bigfft_options* options, const bigfft_file_job* job,
                         const bigfft_file_operation* operation, const bigfft_monitor* monitor,
                         bigfft_report* report) {
  return barrier([&] {
    const FileResult result =
        run(to_job(job), to_file_operation(operation), to_options(options), to_monitor(monitor));
    if (report != nullptr) *report = from(result.report);
  });
}

bigfft_status bigfft_generate(const bigfft_options* options, const bigfft_test_volume* volume,
                              const bigfft_monitor* monitor) {
  return barrier([&] { generate(to_volume(volume), to_options(options), to_monitor(monitor)); });
}
