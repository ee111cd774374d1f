#include <bigfft/files.hpp>

#include "api/file_result.hpp"
#include "files/describe.hpp"
#include "files/generate.hpp"
#include "files/open/opened_job.hpp"
#include "files/run.hpp"

namespace bigfft {

FileResult run(const FileJob& job, const FileOperation& operation, const Options& options,
               const Monitor& monitor) {
  detail::Team alone;
  return detail::with_results_as_structs(detail::run_on_files(alone, job, operation, options, monitor),
                                         operation);
}

Outline outline(const FileJob& job, const FileOperation& operation) {
  return detail::open_job(job, operation).call.outline();
}

void generate(const TestVolume& volume, const Options& options, const Monitor& monitor) {
  detail::write_test_volume(volume, options, monitor);
}

std::vector<ArrayInfo> list_arrays(const FileJob& job) { return detail::describe_arrays(job); }

}  // namespace bigfft
