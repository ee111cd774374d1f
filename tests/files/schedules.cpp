// Holds the planner to its recorded schedules. After a change that is meant to alter them, run this test with
// BIGFFT_RECORD_SCHEDULES naming a file, on a machine without a GPU, and compare that with schedules.txt.
#include <bigfft/files.hpp>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>
#include <sstream>

#include "support/catch.hpp"

namespace bigfft::test {
namespace {

Report planned(bool on_files, const std::string& operation, const Field& field, const Options& options) {
  const bool inverse = operation == "inverse";
  const Filter filter{.gaussian = 1};
  if (on_files) {
    FileOperation work = FileTransform{.inverse = inverse, .real = inverse && !is_complex(field.type)};
    if (operation == "filter") work = filter;
    if (operation == "spectrum") work = FileSpectrum{};
    return run({.dims = field.shape, .axes = field.axes, .dry_run = true, .assumed_type = field.type}, work,
               options)
        .report;
  }
  if (operation == "filter") return estimate(field, filter, options);
  if (operation == "spectrum") return estimate_spectrum(field, {}, options);
  return estimate(
      Problem{field.shape, field.type, field.axes, inverse ? Direction::inverse : Direction::forward},
      options);
}

TEST_CASE("No more passes, bytes or scratch than were recorded", "[schedules]") {
  std::ifstream list(SCHEDULES);
  const char* record_path = std::getenv("BIGFFT_RECORD_SCHEDULES");
  std::ofstream record(record_path != nullptr ? record_path : "/dev/null");
  int checked = 0;
  for (std::string line; std::getline(list, line);) {
    if (line.starts_with('#')) {
      record << line << '\n';
      continue;
    }
    std::istringstream words(line);
    const auto word = [&] { return *std::istream_iterator<std::string>(words); };
    const auto number = [&] { return Index{std::stoll(word())}; };
    const bool on_files = word() == "files";
    const Options options{.backend = word() == "cuda" ? Backend::cuda : Backend::cpu,
                          .threads = static_cast<int>(number()),
                          .device_memory = number() << 20,
                          .host_memory = number() << 20};
    // A real GPU's workspaces differ from the bounds that were recorded.
    if (options.backend == Backend::cuda ? gpu_count() > 0 : !HAS_CPU_ENGINE) continue;
    const std::string operation = word();
    Field field{.type = word() == "float32" ? Type::float32 : Type::complex128};
    field.axes.resize(number());
    field.shape.resize(number());
    std::iota(field.axes.begin(), field.axes.end(), field.shape.size() - field.axes.size());
    for (Index& length : field.shape) length = number();
    INFO(line);
    const Report report = planned(on_files, operation, field, options);
    Index bytes = 0;
    for (const PassReport& pass : report.passes) bytes += pass.bytes;
    record << line.substr(0, words.tellg()) << ' ' << report.passes.size() << ' ' << bytes << ' '
           << report.memory.scratch_bytes << '\n';
    CHECK(std::ssize(report.passes) <= number());
    CHECK(bytes <= number());
    CHECK(report.memory.scratch_bytes <= number());
    ++checked;
  }
  if (HAS_CPU_ENGINE) CHECK(checked > 50);
}

}  // namespace
}  // namespace bigfft::test
