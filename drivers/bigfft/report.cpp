#include "report.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <tuple>

#include "console.hpp"

namespace bigfft::command {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Follows links that lead nowhere too, since the job may make the file that they name.
fs::path target_of(fs::path path) {
  std::error_code ignored;
  while (fs::is_symlink(path, ignored) && fs::status(path, ignored).type() == fs::file_type::not_found)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(target_of(path)), ignored);
  };
  return !b.empty() && (fs::equivalent(a, b, ignored) || resolved(a) == resolved(b));
}

std::vector<fs::path> files_of(const Invocation& invocation) {
  std::vector<fs::path> files{invocation.job.input, invocation.job.output, invocation.job.preview,
                              invocation.operation.plot};
  for (const auto* arrays : {&invocation.operation.inputs, &invocation.operation.outputs}) {
    for (const FileArray& array : *arrays) files.push_back(array.file);
  }
  return files;
}

/// The start of a file, which is all that is needed to tell what it is.
std::string start_of(const fs::path& path) {
  std::string start(4096, '\0');
  start.resize(std::ifstream(path).read(start.data(), std::ssize(start)).gcount());
  return start;
}

/// By the members with which the report of `info`, or that of a job, opens.
bool is_report(const std::string& start) {
  std::vector<std::string> keys;
  const auto note_key = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key && keys.size() < 7) keys.push_back(value);
    return true;
  };
  std::ignore = Json::parse(start, note_key, false);
  using Keys = std::vector<std::string>;
  return keys == Keys{"version", "input", "arrays"} ||
         keys == Keys{"version", "input", "output", "shape", "type", "axes", "lengths"};
}

bool is_text(const std::string& start) {
  return std::ranges::none_of(start,
                              [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; });
}

/// Why the report may not go to its path; empty if it may.
std::string objection(const Invocation& invocation) {
  std::error_code error;
  const fs::file_status status = fs::status(invocation.report, error);
  if (!fs::status_known(status)) return error.message();
  const fs::path path = target_of(invocation.report);
  for (const fs::path& file : files_of(invocation)) {
    if (same_file(path, file)) return fmt::format("it is {}, which the job reads or writes", file.string());
  }
  fs::path folder;
  for (const fs::path& part : fs::weakly_canonical(fs::absolute(path), error).parent_path()) {
    if (part.extension() == ".zarr" &&
        (invocation.job.output.empty() || same_file(folder / part, invocation.job.output)))
      return "it lies in a Zarr store, which the job may replace";
    folder /= part;
  }
  if (invocation.job.output.empty() &&
      std::ranges::count(std::array{".h5", ".csv", ".npy", ".mrc", ".mrcs", ".tif", ".zarr"},
                         path.extension()) != 0) {
    return "the default output has such a name";
  }
  if (fs::weakly_canonical(path, error).extension().string().starts_with(".bigfft-"))
    return "names that end in .bigfft-* are for a run's own files";
  if (path.filename() == "zarr.json" || path.filename().string().starts_with(".z"))
    return "Zarr has files of that name";
  if (fs::is_directory(status)) return "it is a folder";
  if (const std::string start = fs::is_regular_file(status) ? start_of(path) : "";
      !start.empty() && !is_report(start)) {
    // An input may draw its values from other files, through links, virtual datasets or external storage.
    if (!invocation.job.force || !is_text(start)) return "it exists, and is not an earlier report";
  }
  const fs::path written = fs::exists(status) ? path : path.parent_path() / ".";
  return ::access(written.c_str(), W_OK) == 0 ? "" : std::generic_category().message(errno);
}

[[noreturn]] void refuse_report(const Invocation& invocation, const std::string& reason) {
  throw InvalidArgument(fmt::format("cannot write the report to {}: {}; give --report another name",
                                    invocation.report.string(), reason));
}

Json pass_json(const PassReport& pass) {
  const auto stage = [&](double busy) {
    return Json{{"busy_seconds", busy}, {"waiting_seconds", std::max(0.0, pass.seconds - busy)}};
  };
  Json engines = Json::array();
  for (const EngineReport& engine : pass.engines)
    engines.push_back({{"name", engine.name}, {"tiles", engine.tiles}, {"seconds", engine.seconds}});
  return {{"axes", pass.axes},
          {"description", pass.description},
          {"tiles", pass.tiles},
          {"tile", pass.tile},
          {"engines", engines},
          {"bytes", pass.bytes},
          {"busy_ranks", pass.busy_ranks},
          {"grid", pass.grid},
          {"peers", pass.peers},
          {"messages", pass.messages},
          {"message_bytes", pass.message_bytes},
          {"link_bytes", pass.link_bytes},
          {"disk_bytes", pass.disk_bytes},
          {"seconds", pass.seconds},
          {"gb_per_second", pass.seconds > 0 ? static_cast<double>(pass.bytes) / pass.seconds / 1e9 : 0},
          {"read", stage(pass.read_seconds)},
          {"compute", stage(pass.compute_seconds)},
          {"write", stage(pass.write_seconds)}};
}

template <class Value>
Json value_json(const Value& value) {
  return value;
}

Json value_json(std::complex<double> value) { return {{"real", value.real()}, {"imag", value.imag()}}; }

template <class Value>
Json value_json(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) list.push_back(value_json(value));
  return list;
}

Json in_rows(const Json& list, Index rows) {
  const Index length = std::ssize(list) / rows;
  Json table = Json::array();
  for (auto first = list.begin(); first != list.end(); first += length)
    table.push_back(Json(first, first + length));
  return table;
}

/// As Python would print it.
template <class Value>
std::string value_text(const Value& value) {
  return fmt::to_string(value);
}

std::string value_text(bool value) { return value ? "True" : "False"; }
std::string value_text(double value) { return std::isnan(value) ? "nan" : fmt::to_string(value); }
std::string value_text(std::complex<double> value) {
  return fmt::format("({}{}{}j)", value_text(value.real()), value.imag() < 0 ? '-' : '+',
                     value_text(std::abs(value.imag())));
}

template <class Value>
std::string value_text(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ", ") + value_text(value);
  return '[' + text + ']';
}

std::string report_text(const Invocation& invocation, const FileResult& result) {
  const FileJob& job = invocation.job;
  const Report& report = result.report;
  const Operation& operation = invocation.operation.operation;
  const std::vector<FileArray>& inputs = invocation.operation.inputs;
  const auto name = [](const fs::path& path) { return path.empty() ? Json() : Json(path.string()); };
  Json passes = Json::array();
  for (const PassReport& pass : report.passes) passes.push_back(pass_json(pass));
  Json json{{"version", version()},
            {"input", name(job.input.empty() && !inputs.empty() ? inputs[0].file : job.input)},
            {"output", name(result.output)},
            {"shape", result.input_shape},
            {"type", choice_text("type", result.input_type)},
            {"axes", result.axes},
            {"lengths", result.lengths},
            {"dry_run", job.dry_run},
            {"backend", choice_text("backend", report.backend)},
            {"ranks", report.ranks},
            {"passes", passes},
            {"device_bytes", report.memory.device_bytes},
            {"workspace_bytes", report.memory.workspace_bytes},
            {"workspace_is_bound", report.workspace_is_bound},
            {"host_bytes", report.memory.host_bytes},
            {"scratch_bytes", report.memory.scratch_bytes},
            {"overhead_bytes", report.memory.overhead_bytes},
            {"resumed_tiles", report.resumed_tiles},
            {"seconds", report.seconds}};
  if (!job.output_type.empty()) json["clipped"] = result.clipped;
  // A table is the output itself. A program's names are the user's, so they stay apart from the report's.
  Json& results = operation.as<Program>() != nullptr ? json["results"] = Json::object() : json;
  for (const Result& found : report.results) {
    if (!std::holds_alternative<double>(found.value) && !command_named(operation.name()).makes_array)
      continue;
    const Json value = std::visit([](const auto& each) { return value_json(each); }, found.value);
    results[found.name] = found.rows > 0 ? in_rows(value, found.rows) : value;
    if (!found.unit.empty()) results[found.name + "_unit"] = found.unit;
  }
  if (report.error) json["error"] = *report.error;
  // A file's name need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string results_text(const Results& results) {
  std::string text;
  for (const Result& result : results) {
    text += fmt::format("{} = {}\n", result.name,
                        std::visit([](const auto& value) { return value_text(value); }, result.value));
  }
  return text;
}

void check_report_path(const Invocation& invocation) {
  if (invocation.report.empty() || invocation.report == "-") return;
  if (const std::string reason = objection(invocation); !reason.empty()) refuse_report(invocation, reason);
}

void write_report(const Invocation& invocation, const FileResult& result) {
  if (invocation.report.empty()) return;
  // A default output is known only now, and may be a link.
  if (invocation.report != "-" && same_file(invocation.report, result.output))
    refuse_report(invocation, "it is the output");
  write_report(invocation, report_text(invocation, result));
}

void write_report(const Invocation& invocation, const std::string& text) {
  if (invocation.report.empty()) return;
  if (invocation.report == "-") return print(text);
  const int file = ::open(invocation.report.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  // A network file system may report a full disk only at the sync or the close. A pipe cannot be synced.
  const bool is_written = file >= 0 && ::dprintf(file, "%s", text.c_str()) >= 0 &&
                          (!fs::is_regular_file(invocation.report) || ::fsync(file) == 0);
  if (file >= 0 && ::close(file) == 0 && is_written) return;
  throw IoError(fmt::format("cannot write the report to {}: {}", invocation.report.string(),
                            std::generic_category().message(errno)));
}

}  // namespace bigfft::command
