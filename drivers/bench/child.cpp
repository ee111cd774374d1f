#include "child.hpp"

#include <sched.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bigfft/files.hpp>
#include <cstring>
#include <fstream>

#include "record.hpp"

namespace bigfft::bench {
namespace {

namespace fs = std::filesystem;

void write_text(const fs::path& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw IoError("cannot write " + path.string());
}

/// A cgroup of either version with a memory limit, for as long as this object lives.
class Cgroup {
 public:
  Cgroup(const fs::path& parent, Index limit) : path_(parent / ("bigfft-bench-" + std::to_string(getpid()))) {
    const bool version_2 = fs::exists(parent / "cgroup.procs") && !fs::exists(parent / "tasks");
    fs::create_directory(path_);
    try {
      if (!fs::exists(path_ / "cgroup.procs")) throw InvalidArgument(parent.string() + " is not a cgroup");
      write_text(path_ / (version_2 ? "memory.max" : "memory.limit_in_bytes"), std::to_string(limit));
    } catch (...) {
      rmdir(path_.c_str());
      throw;
    }
  }
  ~Cgroup() { rmdir(path_.c_str()); }
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Shows this process, and no other, a cgroup tree whose root has the limit.
void fake_cgroup(Index limit) {
  const auto check = [](int status) {
    if (status != 0)
      throw Error(std::string("cannot fake a cgroup (") + std::strerror(errno) + "); use --cgroup");
  };
  const std::string user = std::to_string(getuid());
  const std::string group = std::to_string(getgid());
  check(unshare(CLONE_NEWNS | (user == "0" ? 0 : CLONE_NEWUSER)));
  if (user != "0") {
    write_text("/proc/self/setgroups", "deny");
    write_text("/proc/self/uid_map", user + " " + user + " 1");
    write_text("/proc/self/gid_map", group + " " + group + " 1");
  }
  const fs::path root = "/sys/fs/cgroup";
  check(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr));
  check(mount("fake-cgroup", root.c_str(), "tmpfs", 0, nullptr));
  fs::create_directory(root / "memory");
  write_text(root / "memory.max", std::to_string(limit));
  write_text(root / "memory" / "memory.limit_in_bytes", std::to_string(limit));
}

fs::path result_path(const fs::path& output) { return output.string() + ".json"; }

}  // namespace

void run_program(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t at = 0; at < words.size(); ++at) arguments[at] = words[at].data();
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ);
  if (status != 0) throw Error("cannot start " + words[0] + ": " + std::strerror(status));
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) throw Error(words[0] + " was stopped: " + strsignal(WTERMSIG(status)));
  if (status != 0) throw Error(words[0] + " failed");
}

Measurement run_in_child(const ChildJob& job) {
  std::optional<Cgroup> cgroup;
  if (job.memory_limit > 0 && !job.parent_cgroup.empty()) cgroup.emplace(job.parent_cgroup, job.memory_limit);
  const double seconds = seconds_of([&] {
    run_program({fs::read_symlink("/proc/self/exe"), std::string(child_flag), job.input, job.output,
                 job.options.backend == Backend::cuda ? "cuda" : "cpu", std::to_string(job.options.threads),
                 std::to_string(job.options.host_memory), job.verify ? "verify" : "",
                 cgroup ? cgroup->path() : "", std::to_string(job.memory_limit)});
  });
  Measurement run = load_run(result_path(job.output));
  run.samples = {seconds};
  return run;
}

void serve_as_child(const std::vector<std::string>& words) {
  const FileJob job{.input = words.at(0), .output = words.at(1)};
  const Options options{.backend = words.at(2) == "cuda" ? Backend::cuda : Backend::cpu,
                        .threads = std::stoi(words.at(3)),
                        .host_memory = std::stoll(words.at(4))};
  const FileTransform transform{.verify = !words.at(5).empty()};
  const fs::path cgroup = words.at(6);
  const Index memory_limit = std::stoll(words.at(7));
  if (!cgroup.empty()) {
    write_text(cgroup / "cgroup.procs", std::to_string(getpid()));
  } else if (memory_limit > 0) {
    fake_cgroup(memory_limit);
  }
  const ResidentWatch watch;
  const Report report = run(job, transform, options).report;
  save_run(result_path(job.output),
           {.error = report.error.value_or(0), .peak_bytes = watch.peak(), .report = report});
}

}  // namespace bigfft::bench
