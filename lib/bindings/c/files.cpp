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
    if (operation != nullptr && operation->kind == BIGFFT_FILE_CORRELATION && operation->peak != nullptr)
      *operation->peak = from(result.peak);
    if (report != nullptr) *report = from(result.report);
  });
}

bigfft_status bigfft_list_arrays(const bigfft_file_job* job, void (*visit)(const bigfft_array_info*, void*),
                                 void* user) {
  return barrier([&] {
    if (visit == nullptr) throw InvalidArgument("visit is NULL");
    for (const ArrayInfo& array : list_arrays(to_job(job))) {
      std::vector<double> steps;
      std::vector<const char*> names, units;
      for (const AxisInfo& axis : array.axes) {
        steps.push_back(axis.step.value_or(0));
        names.push_back(axis.name.c_str());
        units.push_back(axis.unit.c_str());
      }
      const bigfft_array_info info{
          array.name.c_str(), array.type.c_str(), static_cast<int>(array.shape.size()),
          array.shape.data(), steps.data(),       names.data(),
          units.data()};
      visit(&info, user);
    }
  });
}

bigfft_status bigfft_generate(const bigfft_options* options, const bigfft_test_volume* volume,
                              const bigfft_monitor* monitor) {
  return barrier([&] { generate(to_volume(volume), to_options(options), to_monitor(monitor)); });
}
