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

/// The number after `key` at the start of a line; with no key, the file's first word.
std::optional<Index> read_number(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    Index value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

struct CgroupFiles {
  const char* mount;
  std::array<const char*, 2> limits;
  const char* usage;
  std::array<const char*, 2> reclaimable;
};
constexpr CgroupFiles cgroup_v2{
    "sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", {"active_file ", "inactive_file "}};
constexpr CgroupFiles cgroup_v1{"sys/fs/cgroup/memory",
                                {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"},
                                "memory.usage_in_bytes",
                                {"total_active_file ", "total_inactive_file "}};

/// A limit on any ancestor counts: Slurm sets it on the job, not on the task.
Index cgroup_room(const fs::path& root, const CgroupFiles& files, fs::path group) {
  Index room = std::numeric_limits<Index>::max();
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    Index used = read_number(folder / files.usage).value_or(0);
    for (const char* key : files.reclaimable) used -= read_number(folder / "memory.stat", key).value_or(0);
    for (const char* name : files.limits) {
      if (const auto limit = read_number(folder / name))
        room = std::min(room, *limit - std::max<Index>(used, 0));
    }
    if (group.empty()) return room;
  }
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

int usable_cores() { return std::max(1, static_cast<int>(allowed_cpus().size())); }

Index available_host_memory(const fs::path& root) {
  Index available = read_number(root / "proc/meminfo", "MemAvailable:").value_or(MiB) * KiB;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (!controllers.empty() && controllers.find("memory") == std::string::npos) continue;
    const CgroupFiles& files = controllers.empty() ? cgroup_v2 : cgroup_v1;
    available = std::min(available, cgroup_room(root, files, fs::path(group).relative_path()));
  }
  return std::max<Index>(available, 0);
}

Index default_host_budget() { return std::max(4 * MiB, available_host_memory() / 4 * 3); }

}  // namespace bigfft::detail
