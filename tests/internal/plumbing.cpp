#include <unistd.h>

#include <atomic>
#include <fstream>
#include <numeric>

#include <bigfft/errors.hpp>

#include "execution/resources.hpp"
#include "execution/sweep.hpp"
#include "stores/file_store.hpp"
#include "support/arena.hpp"
#include "support/catch.hpp"
#include "support/machine.hpp"

using namespace bigfft;
using namespace bigfft::detail;
namespace fs = std::filesystem;

namespace {

struct Folder {
  fs::path path = fs::temp_directory_path() / ("bigfft-internal-" + std::to_string(getpid()));

  Folder() { fs::create_directories(path); }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  void write(const fs::path& name, const std::string& text) const {
    fs::create_directories((path / name).parent_path());
    std::ofstream(path / name) << text << '\n';
  }
};

}  // namespace

TEST_CASE("Available memory respects the tightest cgroup above the process") {
  const Folder root;
  root.write("proc/meminfo", "MemTotal: 99999999 kB\nMemAvailable:   8388608 kB");
  CHECK(available_host_memory(root.path) == 8 * GiB);

  SECTION("version 2, where the page cache can be taken back") {
    root.write("proc/self/cgroup", "0::/job/step/task");
    root.write("sys/fs/cgroup/job/step/task/memory.max", "max");
    root.write("sys/fs/cgroup/job/memory.max", std::to_string(GiB));
    root.write("sys/fs/cgroup/job/memory.current", std::to_string(700 * MiB));
    root.write("sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file " + std::to_string(600 * MiB));
    CHECK(available_host_memory(root.path) == GiB - 100 * MiB);
  }
  SECTION("version 1, in a container that sees only its own group") {
    root.write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/1234");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", std::to_string(2 * GiB));
    CHECK(available_host_memory(root.path) == 2 * GiB);
  }
}

TEST_CASE("Default threads respect the tightest CPU quota above the process") {
  const Folder root;
  SECTION("version 2") {
    root.write("proc/self/cgroup", "0::/job/task");
    root.write("sys/fs/cgroup/job/task/cpu.max", "max 100000");
    CHECK(usable_cores(root.path) == std::ssize(allowed_cpus()));
    root.write("sys/fs/cgroup/job/cpu.max", "550000 100000");
    root.write("sys/fs/cgroup/cpu.max", "800000 100000");
  }
  SECTION("version 1, in a container that sees only its own group") {
    root.write("proc/self/cgroup", "6:cpuset:/other\n5:cpuacct,cpu:/docker/1234");
    root.write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000");
    root.write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1000");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    CHECK(usable_cores(root.path) == std::ssize(allowed_cpus()));
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000");
  }
  CHECK(thread_limit(1, root.path) == 6);
  CHECK(thread_limit(3, root.path) == 2);
  CHECK(thread_limit(8, root.path) == 1);
  root.write("sys/fs/cgroup/cpu.max", "20000 100000");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "10000");
  CHECK(usable_cores(root.path) == 1);
}

TEST_CASE("Default budgets and threads respect ulimit -v and -d, which ranks do not share") {
  const Folder root;
  root.write("proc/meminfo", "MemAvailable:   8388608 kB");
  root.write("proc/self/status", "VmSize:\t  204800 kB\nVmData:\t  102400 kB");
  root.write("proc/self/limits",
             "Max data size  unlimited  unlimited\nMax address space  unlimited  unlimited");
  CHECK(default_host_budget(1, root.path) == 6 * GiB);
  CHECK(default_host_budget(4, root.path) == 6 * GiB / 4);

  root.write("proc/self/limits", GENERATE("Max address space  " + std::to_string(600 * MiB) + "  unlimited",
                                          "Max data size  " + std::to_string(500 * MiB) + "  unlimited"));
  CHECK(mappable_bytes(root.path) == 400 * MiB);
  CHECK(usable_cores(root.path) == 1);
  CHECK(default_host_budget(1, root.path) == 150 * MiB);
  CHECK(default_host_budget(4, root.path) == 150 * MiB);
}

TEST_CASE("On an integrated GPU the two default budgets share one memory") {
  const auto budgets = [](Index device, Index host, Index device_default = 14 * GiB) {
    const Options options =
        share_one_memory({.device_memory = device, .host_memory = host}, 12 * GiB, device_default);
    return Shape{options.device_memory, options.host_memory};
  };
  CHECK(budgets(0, 0) == Shape{6 * GiB, 6 * GiB});
  CHECK(budgets(0, 0, 2 * GiB) == Shape{2 * GiB, 10 * GiB});
  CHECK(budgets(9 * GiB, 0) == Shape{9 * GiB, 3 * GiB});
  CHECK(budgets(0, GiB) == Shape{11 * GiB, GiB});
  CHECK(budgets(20 * GiB, 0) == Shape{20 * GiB, 1536 * MiB});
  CHECK(budgets(20 * GiB, 30 * GiB) == Shape{20 * GiB, 30 * GiB});
}

TEST_CASE("An arena that is held grows beside itself, and counts both parts") {
  Arena arena(map_host);
  arena.reserve(4 * KiB);
  Buffer held = arena.hold();
  *held = std::byte{7};
  CHECK(arena.outgrown_bytes(4 * KiB) == 0);
  CHECK(arena.outgrown_bytes(8 * KiB) == 4 * KiB);
  arena.reserve(8 * KiB);
  CHECK(*held == std::byte{7});
  CHECK(arena.outgrown_bytes() == 4 * KiB);
  held.reset();
  CHECK(arena.outgrown_bytes(MiB) == 0);
}

TEST_CASE("A file in blocks gives back any box, and takes no more room than the array") {
  const Folder folder;
  const Shape shape{7, 10, 1500};
  const Shape block = GENERATE(Shape{7, 10, 1500}, Shape{7, 3, 1500}, Shape{2, 4, 1}, Shape{7, 1, 64});
  std::vector<float> values(product(shape));
  std::iota(values.begin(), values.end(), 0.0F);
  const View array = dense_view(reinterpret_cast<std::byte*>(values.data()), Type::float32, box_of(shape));
  const File file(folder.path / "blocks", File::Mode::create);
  FileStore store(file, 12, shape, block);
  const Tiling slabs(array.box, {3, 10, 1500});
  for (Index i = 0; i < slabs.count(); ++i) store.write({array.part(slabs[i])});
  CHECK(file.size() == 12 + array.bytes());

  std::vector<float> copy(values.size(), -1);
  const View target = dense_view(reinterpret_cast<std::byte*>(copy.data()), Type::float32, array.box);
  const Tiling bricks(array.box, {5, 7, 999});
  for (Index i = 0; i < bricks.count(); ++i) store.read(target.part(bricks[i]));
  CHECK(copy == values);
}

TEST_CASE("A sweep counts as finished only the tiles before the first that failed") {
  ThreadPool threads(4);
  Sweep sweep(10, 1000);
  std::atomic<Index> lowest = 1000;
  threads.for_each(4, [&](Index) {
    sweep.run_lane([&](Index tile) {
      if (tile <= 10) lowest = tile;
      if (tile == 500) throw IoError("no room");
    });
  });
  CHECK(lowest == 10);
  CHECK(sweep.finished() == 500);
  CHECK_THROWS_AS(sweep.rethrow(), IoError);
}

TEST_CASE("A pool runs each index once, whether its threads are awake or asleep, and for several callers") {
  ThreadPool threads(2);
  std::vector<int> runs(14);
  ThreadPool(2).for_each(2, [&](Index caller) {
    for (int round = 0; round < 1000; ++round) {
      threads.for_each(7, [&](Index index) { ++runs[7 * caller + index]; });
      if (round % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  });
  CHECK(runs == std::vector<int>(14, 1000));
}

TEST_CASE("An arena frees before it grows, and keeps its size if it cannot") {
  ThreadPool threads(1);
  std::weak_ptr<std::byte> last;
  Arena arena([&](Index bytes) {
    CHECK(last.expired());
    Buffer buffer = allocate_host(bytes, threads);
    last = buffer;
    return buffer;
  });
  arena.reserve(KiB);
  arena.reserve(MiB);
  CHECK_THROWS_AS(arena.reserve(Index{1} << 55), OutOfMemory);
  CHECK(arena.size() == MiB);
  CHECK(arena.data() != nullptr);
}
