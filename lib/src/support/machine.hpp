#pragma once

#include <filesystem>
#include <thread>

#include <bigfft/types.hpp>

// A `root` holds proc and sys. `processes` is how many share the node's memory and the cgroup's quota.
namespace bigfft::detail {

/// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
/// Lets a new thread run on all of them, even if the one that started it is pinned.
void allow_all_cpus(std::thread& thread);
/// The most threads that the cgroup's CPU quota keeps busy, and that `mappable_bytes` has room for.
int thread_limit(int processes, const std::filesystem::path& root = "/");
/// The allowed CPUs, within that limit.
int usable_cores(const std::filesystem::path& root = "/");

/// What the process can still take without swapping or passing a cgroup's limit.
Index available_host_memory(const std::filesystem::path& root = "/");
/// What `ulimit -v` and `ulimit -d` still let it map, whether or not it touches the pages.
Index mappable_bytes(const std::filesystem::path& root = "/");
/// Leaves room for threads, for the libraries' own memory and for the page cache.
Index default_host_budget(int processes = 1, const std::filesystem::path& root = "/");

}  // namespace bigfft::detail
