#include "harness.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "record.hpp"

namespace bigfft::bench {
namespace {

constexpr const char* usage = R"(Usage: bigfft-bench [CASE|GROUP...] [options]
       mpirun -n RANKS --bind-to none bigfft-bench-mpi [CASE|GROUP...] [options]
Times each case beside its baseline, and checks the result against direct sums.

  --list            show the cases and their groups
  --json FILE       write every figure, with each pass's timeline
  --repeats N       timed runs, of which the median counts (default 3)
  --size N          shrink lengths by N / 1024, and budgets with the volume, for a quick trial
  --backend NAME    cuda or cpu, for cases that do not name the CPU (default: cuda if there is a GPU)
  --plan-seconds N  cap on FFTW's measuring for each baseline but MPI's (default 30)
  --scratch DIR     where the file cases keep their files (default: here)
  --cgroup DIR      a memory cgroup in which the cgroup case may make one; otherwise it fakes the files
)";

int whole_number(const char* option, std::string_view text, int least, int most) {
  int value = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), value);
  if (parsed.ptr != text.end() || value < least || value > most) {
    throw InvalidArgument(
        fmt::format("{} takes a whole number from {} to {}, not '{}'", option, least, most, text));
  }
  return value;
}

Backend backend_named(std::string_view name) {
  if (name == "cpu") return Backend::cpu;
  if (name != "cuda") throw InvalidArgument(fmt::format("--backend takes cuda or cpu, not '{}'", name));
  if (gpu_count() == 0) throw InvalidArgument("there is no GPU; use --backend cpu");
  return Backend::cuda;
}

std::vector<const Case*> selected(const std::vector<Case>& cases, const std::vector<std::string>& names) {
  std::vector<const Case*> chosen;
  for (const std::string& name : names) {
    const auto is_named = [&](const Case& each) { return name == each.name || name == each.group; };
    if (std::none_of(cases.begin(), cases.end(), is_named)) {
      throw InvalidArgument(fmt::format("there is no case or group '{}'; see --list", name));
    }
    for (const Case& each : cases) {
      if (is_named(each) && std::count(chosen.begin(), chosen.end(), &each) == 0) chosen.push_back(&each);
    }
  }
  return chosen;
}

Outcome attempt(const Case& each) {
  try {
    return {&each, each.run(), {}};
  } catch (const std::exception& failure) {
    return {&each, {}, failure.what()};
  }
}

}  // namespace

Index Settings::length(Index stated) const { return stated * size / full_size; }

Index Settings::budget(Index stated) const {
  return std::llround(stated * std::pow(static_cast<double>(size) / full_size, 3));
}

Settings parse_settings(int argc, char** argv) {
  constexpr std::array<option, 10> options{{{"list", no_argument, nullptr, 'l'},
                                            {"help", no_argument, nullptr, 'h'},
                                            {"json", required_argument, nullptr, 'j'},
                                            {"repeats", required_argument, nullptr, 'r'},
                                            {"size", required_argument, nullptr, 'n'},
                                            {"backend", required_argument, nullptr, 'b'},
                                            {"plan-seconds", required_argument, nullptr, 'p'},
                                            {"scratch", required_argument, nullptr, 's'},
                                            {"cgroup", required_argument, nullptr, 'c'},
                                            {}}};
  Settings settings;
  for (int code = 0; (code = getopt_long(argc, argv, "", options.data(), nullptr)) != -1;) {
    if (code == '?') throw InvalidArgument("see --help");
    if (code == 'l') settings.list = true;
    if (code == 'h') settings.help = true;
    if (code == 'j') settings.json = optarg;
    if (code == 'r') settings.repeats = whole_number("--repeats", optarg, 1, 1000);
    if (code == 'n') settings.size = whole_number("--size", optarg, 64, 4096);
    if (code == 'b') settings.backend = backend_named(optarg);
    if (code == 'p') settings.plan_seconds = whole_number("--plan-seconds", optarg, 1, 86400);
    if (code == 's') settings.scratch = optarg;
    if (code == 'c') settings.cgroup = optarg;
  }
  settings.selection.assign(argv + optind, argv + argc);
  return settings;
}

int run_selected(const Settings& settings, const std::vector<Case>& cases, const std::string& by_default,
                 bool speaks) {
  if (settings.help || settings.list) {
    if (!speaks) return 0;
    if (settings.help) fmt::print("{}\n", usage);
    fmt::print("{:<22}{:<12}(default: {})\n", "CASE", "GROUP", by_default);
    for (const Case& each : cases) fmt::print("{:<22}{:<12}{}\n", each.name, each.group, each.title);
    return 0;
  }
  const auto chosen =
      selected(cases, settings.selection.empty() ? std::vector{by_default} : settings.selection);
  std::vector<Outcome> outcomes;
  // Writing first finds a bad path before any time is spent, and rewriting keeps the rows of a killed run.
  const auto save = [&] {
    if (speaks && !settings.json.empty()) write_json(settings, outcomes);
  };
  save();
  if (speaks) print_hardware(settings);
  for (const Case* each : chosen) {
    outcomes.push_back(attempt(*each));
    if (speaks) print_outcome(settings, outcomes.back());
    save();
  }
  const auto succeeded = [](const Outcome& outcome) { return outcome.row && outcome.row->is_right(); };
  return std::all_of(outcomes.begin(), outcomes.end(), succeeded) ? 0 : 1;
}

std::string fftw_planning_note(const Measurement& fftw, const Settings& settings) {
  if (fftw.planning_seconds < settings.plan_seconds) return {};
  return "FFTW's measuring was cut short, which slows it; raise --plan-seconds";
}

}  // namespace bigfft::bench
