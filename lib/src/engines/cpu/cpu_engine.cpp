#include "engines/cpu/cpu_program.hpp"
#include "engines/cpu/lane_layout.hpp"

namespace bigfft::detail {
namespace {

/// Each thread is a lane with a tile of its own, sized for the caches.
class CpuEngine : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(threads) {}

  EngineModel model() override {
    const int threads = threads_.threads();
    return {.backend = Backend::cpu,
            .tuning = {.lanes = threads,
                       .small_tile = 128 * KiB,
                       .good_tile = 256 * KiB,
                       .good_run = 4 * KiB,
                       .good_tiles = 4 * threads},
            .rates = {.read = {8e9, 1e-8},
                      .write = {8e9, 1e-8},
                      .step_bytes_per_second = 4e9,
                      .seconds_per_step = 5e-7,
                      .seconds_per_pass = 1e-5,
                      .cache_bytes = 4 * MiB},
            .footprint = [](const Pass& pass, bool /*exact*/) { return LaneLayout(pass).footprint(); }};
  }
  std::unique_ptr<Program> compile(const Pass& pass) override { return make_cpu_program(pass); }
  /// Each program touches the part that it uses. The rest stands for FFTW's own memory, and takes none.
  Buffer allocate_tiles(Index bytes) override { return map_host(bytes); }
  ThreadPool& lane_threads() override { return threads_; }
  ThreadPool& host_threads() override { return threads_; }

 private:
  ThreadPool threads_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(int threads) { return std::make_unique<CpuEngine>(threads); }

}  // namespace bigfft::detail
