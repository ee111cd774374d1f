#include "record.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/block.hpp"
#include "support/gpu.hpp"

namespace bigfft {

NLOHMANN_JSON_SERIALIZE_ENUM(Backend, {{Backend::cpu, "cpu"}, {Backend::cuda, "cuda"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Memory, device_bytes, workspace_bytes, host_bytes, scratch_bytes,
                                   overhead_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EngineReport, name, tiles, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PassReport, axes, description, tiles, tile, bytes, seconds, read_seconds,
                                   compute_seconds, write_seconds, engines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, backend, ranks, passes, memory, seconds)

namespace bench {
namespace {

using Json = nlohmann::json;

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown CPU";
}

Index ram_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::string gpu_name() { return gpu_count() > 0 ? gpu::name() : "no GPU"; }

/// Goals are stated for the full size only.
bool has_target(const Settings& settings, const Row& row) {
  return row.target > 0 && settings.size == Settings::full_size;
}

Json as_json(const Measurement& measurement) {
  Json json{{"name", measurement.name},       {"seconds", measurement.seconds()},
            {"samples", measurement.samples}, {"planning_seconds", measurement.planning_seconds},
            {"bytes", measurement.bytes},     {"right", measurement.is_right()}};
  if (measurement.allowed_error > 0) json["error"] = measurement.error;
  if (measurement.peak_bytes > 0) json["peak_bytes"] = measurement.peak_bytes;
  if (!measurement.report.passes.empty()) json["report"] = measurement.report;
  return json;
}

Json as_json(const Settings& settings, const Outcome& outcome) {
  Json json{{"case", outcome.of->name}, {"group", outcome.of->group}, {"title", outcome.of->title}};
  if (!outcome.row) {
    json["failure"] = outcome.failure;
    return json;
  }
  const Row& row = *outcome.row;
  json.update(Json(row.figures));
  json["ours"] = as_json(row.ours);
  if (row.baseline)
    json.update({{"baseline", as_json(*row.baseline)}, {"ratio", row.ratio()}, {"per_byte", row.per_byte}});
  if (has_target(settings, row)) json["target"] = row.target;
  for (const Limit& limit : row.limits) {
    json["limits"].push_back(
        {{"name", limit.name}, {"bytes", limit.bytes}, {"most_bytes", limit.most_bytes}});
  }
  if (!row.note.empty()) json["note"] = row.note;
  return json;
}

void write(const std::filesystem::path& path, const Json& json) {
  std::ofstream file(path);
  file << json.dump(1, ' ', false, Json::error_handler_t::replace) << std::endl;
  if (!file) throw IoError("cannot write " + path.string());
}

std::string time_text(double seconds) {
  return seconds < 0.01 ? fmt::format("{:.1f} us", 1e6 * seconds) : fmt::format("{:.3f} s", seconds);
}

std::string summary(const Settings& settings, const Row& row) {
  const auto verdict = [](bool met) { return met ? "met" : "MISSED"; };
  std::string line = fmt::format("{:>10}", time_text(row.ours.seconds()));
  if (row.baseline) {
    line += fmt::format("  {:.2f}x{} {} ({})", row.ratio(), row.per_byte ? " per byte of" : "",
                        row.baseline->name, time_text(row.baseline->seconds()));
  }
  if (has_target(settings, row))
    line += fmt::format(", target {}x {}", row.target, verdict(row.ratio() <= row.target));
  if (row.ours.planning_seconds > 0) line += fmt::format("; planned in {:.2f} s", row.ours.planning_seconds);
  if (row.ours.report.seconds > 0) {
    line += "; passes";
    for (const PassReport& pass : row.ours.report.passes) line += fmt::format(" {:.3f}", pass.seconds);
  }
  if (row.ours.peak_bytes > 0) line += fmt::format("; peak {} MiB", row.ours.peak_bytes / MiB);
  for (const Limit& limit : row.limits) {
    line += fmt::format("; {} {} MiB, limit {} MiB {}", limit.name, limit.bytes / MiB, limit.most_bytes / MiB,
                        verdict(limit.bytes <= limit.most_bytes));
  }
  line += fmt::format("; error {:.1e}{}", row.ours.error, row.ours.is_right() ? "" : " WRONG");
  if (row.baseline && !row.baseline->is_right()) line += "; the baseline is WRONG";
  return row.note.empty() ? line : line + "; " + row.note;
}

}  // namespace

void print_hardware(const Settings& settings) {
  fmt::print("bigfft {} on {}, {} cores, {} GiB, {}; size {}, median of {}\n", version(), cpu_name(),
             core_count(), ram_bytes() / GiB, gpu_name(), settings.size, settings.repeats);
  std::fflush(stdout);
}

void print_outcome(const Settings& settings, const Outcome& outcome) {
  fmt::print("{:<22}{}\n", outcome.of->name,
             outcome.row ? summary(settings, *outcome.row) : "FAILED: " + outcome.failure);
  std::fflush(stdout);
}

void write_json(const Settings& settings, const std::vector<Outcome>& outcomes) {
  Json rows = Json::array();
  for (const Outcome& outcome : outcomes) rows.push_back(as_json(settings, outcome));
  const Json hardware{
      {"cpu", cpu_name()}, {"cores", core_count()}, {"ram_bytes", ram_bytes()}, {"gpu", gpu_name()}};
  write(settings.json,
        {{"version", version()}, {"hardware", hardware}, {"size", settings.size}, {"rows", rows}});
}

void save_run(const std::filesystem::path& path, const Measurement& run) {
  write(path, {{"report", run.report}, {"peak_bytes", run.peak_bytes}, {"error", run.error}});
}

Measurement load_run(const std::filesystem::path& path) {
  const Json json = Json::parse(std::ifstream(path));
  return {.error = json.at("error"),
          .peak_bytes = json.at("peak_bytes"),
          .report = json.at("report").get<Report>()};
}

}  // namespace bench
}  // namespace bigfft
