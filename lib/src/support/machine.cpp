#include "support/machine.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <sstream>

#include "support/numbers.hpp"

// Null unless the host program has an OpenMP runtime.
extern "C" {
[[gnu::weak]] int omp_get_proc_bind();
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* ids);
}

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

constexpr Index no_limit = std::numeric_limits<Index>::max();

/// The number after `key` at the start of a line; with no key, the file's first word.
std::optional<Index> read_number(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    Index value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

struct Cgroup {
  fs::path folder;
  bool is_v2;
};

/// The process's groups for a controller, and their ancestors: Slurm sets limits on the job, not on the task.
std::vector<Cgroup> cgroups(const fs::path& root, const std::string& controller) {
  std::vector<Cgroup> found;
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string name;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, name)) {
    const bool is_v2 = controllers.empty();
    if (!is_v2 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) continue;
    for (fs::path group = fs::path(name).relative_path();; group = group.parent_path()) {
      found.push_back({root / "sys/fs/cgroup" / (is_v2 ? "" : controller) / group, is_v2});
      if (group.empty()) break;
    }
  }
  return found;
}

struct MemoryFiles {
  std::array<const char*, 2> limits;
  const char* usage;
  std::array<const char*, 2> reclaimable;
};
constexpr MemoryFiles memory_v2{
    {"memory.max", "memory.high"}, "memory.current", {"active_file ", "inactive_file "}};
constexpr MemoryFiles memory_v1{{"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"},
                                "memory.usage_in_bytes",
                                {"total_active_file ", "total_inactive_file "}};

Index memory_room(const Cgroup& group) {
  const MemoryFiles& files = group.is_v2 ? memory_v2 : memory_v1;
  Index used = read_number(group.folder / files.usage).value_or(0);
  for (const char* key : files.reclaimable)
    used -= read_number(group.folder / "memory.stat", key).value_or(0);
  Index room = no_limit;
  for (const char* name : files.limits) {
    if (const auto limit = read_number(group.folder / name))
      room = std::min(room, *limit - std::max<Index>(used, 0));
  }
  return room;
}

/// In cores, rounded up.
Index cpu_quota(const Cgroup& group) {
  Index quota = 0;
  Index period = 0;
  if (group.is_v2) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : no_limit;
}

/// What the threads for one core map, though they touch little of it. There is one to compute and one to
/// decode, and glibc gives each a stack of `ulimit -s` and a heap of 64 MiB.
Index mapped_per_core(const fs::path& root) {
  return 2 * (read_number(root / "proc/self/limits", "Max stack size").value_or(8 * MiB) + 64 * MiB);
}

using CpuSets = std::array<cpu_set_t, 8>;

CpuSets allowed_sets() {
  CpuSets sets{};
  sched_getaffinity(0, sizeof sets, sets.data());
  // OMP_PROC_BIND pins the calling thread to one place, though the process has them all.
  const int places = omp_get_num_places != nullptr && omp_get_proc_bind() != 0 ? omp_get_num_places() : 0;
  for (int place = 0; place < places; ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET_S(cpu, sizeof sets, sets.data());
  }
  return sets;
}

}  // namespace

void allow_all_cpus(std::thread& thread) {
  const CpuSets sets = allowed_sets();
  pthread_setaffinity_np(thread.native_handle(), sizeof sets, sets.data());
}

std::vector<int> allowed_cpus() {
  const CpuSets sets = allowed_sets();
  std::vector<int> cpus;
  for (int cpu = 0; cpu < static_cast<int>(sizeof sets) * 8; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof sets, sets.data())) cpus.push_back(cpu);
  }
  return cpus;
}

int thread_limit(int processes, const fs::path& root) {
  Index limit = mappable_bytes(root) / 2 / mapped_per_core(root);
  for (const Cgroup& group : cgroups(root, "cpu")) limit = std::min(limit, cpu_quota(group) / processes);
  return static_cast<int>(std::clamp<Index>(limit, 1, std::numeric_limits<int>::max()));
}

int usable_cores(const fs::path& root) {
  return std::clamp(static_cast<int>(allowed_cpus().size()), 1, thread_limit(1, root));
}

Index available_host_memory(const fs::path& root) {
  Index available = read_number(root / "proc/meminfo", "MemAvailable:").value_or(MiB) * KiB;
  for (const Cgroup& group : cgroups(root, "memory")) available = std::min(available, memory_room(group));
  return std::max<Index>(available, 0);
}

Index mappable_bytes(const fs::path& root) {
  Index room = no_limit;
  for (const auto& [name, usage] :
       {std::pair{"Max address space", "VmSize:"}, {"Max data size", "VmData:"}}) {
    if (const auto limit = read_number(root / "proc/self/limits", name))
      room = std::min(room, *limit - read_number(root / "proc/self/status", usage).value_or(0) * KiB);
  }
  return std::max<Index>(room, 0);
}

Index default_host_budget(int processes, const fs::path& root) {
  const Index mappable = mappable_bytes(root);
  // One core more stands for the threads that read and write. A thread that finds no room for a heap of its
  // own does without.
  const Index for_threads = std::min(mappable / 2, (usable_cores(root) + 1) * mapped_per_core(root));
  return std::max(4 * MiB, std::min(available_host_memory(root) / processes, mappable - for_threads) / 4 * 3);
}

}  // namespace bigfft::detail
