#pragma once

#include <filesystem>
#include <thread>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
int usable_cores();
/// Lets a new thread run on all of them, even if the one that started it is pinned.
void allow_all_cpus(std::thread& thread);

/// What the process can still take without swapping or passing a cgroup's limit. `root` holds proc and sys.
Index available_host_memory(const std::filesystem::path& root = "/");
/// Leaves room for the libraries' own memory and for the page cache.
Index default_host_budget();

}  // namespace bigfft::detail
