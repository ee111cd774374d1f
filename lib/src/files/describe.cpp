#include "files/describe.hpp"

#include <fmt/format.h>

#include <cmath>

#include "files/open/chosen_array.hpp"
#include "files/open/opening_line.hpp"

namespace bigfft::detail {
namespace {

ArrayInfo info_of(const ChosenArray& array, std::vector<std::string>& warnings) {
  ArrayInfo info{.name = array.stored().name, .shape = array.shape(), .type = array.number().name()};
  const bool is_spectrum = formats::is_spectrum(array.stored());
  // A spectrum keeps its field's axes, for the way back.
  for (const formats::Axis& axis :
       is_spectrum ? std::vector<formats::Axis>(info.shape.size()) : array.metadata(warnings).axes)
    info.axes.push_back(
        {axis.name, axis.step ? std::optional(std::abs(*axis.step)) : std::nullopt, axis.unit});
  return info;
}

}  // namespace

std::vector<ArrayInfo> describe_arrays(const FileJob& job) try {
  if (job.input.empty()) throw InvalidArgument("there is no input; name a file with `in`");
  ArrayQuery query = query_of(job, located({job.input, job.dataset}));
  const std::unique_ptr<formats::ArrayFile> file = open_array_file(query);
  std::vector<ArrayInfo> arrays;
  std::vector<std::string> warnings;
  if (!query.name.empty() || !query.select.empty() || query.as_complex) {
    arrays.push_back(info_of(ChosenArray(*file, query), warnings));
  } else {
    const std::vector<formats::Entry> entries = file->entries();
    for (const formats::Entry& entry : entries) {
      query.name = entry.name;
      try {
        if (entry.is_array()) arrays.push_back(info_of(ChosenArray(*file, query), warnings));
        if (!entry.is_array() && entry.kind != formats::Entry::Kind::other)
          throw InvalidArgument(entry.description);
      } catch (const InvalidArgument& error) {
        if (entries.size() == 1) throw;
        warnings.push_back(fmt::format("skipped {}: {}", entry.name, error.what()));
      }
    }
  }
  for (const std::string& warning : warnings) {
    if (job.on_message) job.on_message(warning_prefix + warning);
  }
  return arrays;
} catch (const std::filesystem::filesystem_error& error) {
  throw InvalidArgument(error.what());
}

}  // namespace bigfft::detail
