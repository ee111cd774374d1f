// bigfft inside a program that uses CUDA itself.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <sys/mman.h>

#include "support/engines.hpp"

namespace bigfft::test {
namespace {

/// Pages of which each range, from its first byte to before its second, is pinned on its own.
class PinnedInRanges {
 public:
  using Ranges = std::vector<std::pair<Index, Index>>;

  PinnedInRanges(Index bytes, const Ranges& ranges) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    pages_.reset(pages, [bytes](void* start) { munmap(start, bytes); });
    for (const auto& [begin, end] : ranges) {
      void* start = static_cast<std::byte*>(pages) + begin;
      REQUIRE(cudaHostRegister(start, end - begin, cudaHostRegisterDefault) == cudaSuccess);
      registrations_.emplace_back(start, cudaHostUnregister);
    }
  }

  std::complex<float>* data() const { return static_cast<std::complex<float>*>(pages_.get()); }

 private:
  std::shared_ptr<void> pages_;
  std::vector<std::shared_ptr<void>> registrations_;
};

/// The tests also load where there is no driver to link.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  INFO(name);
  // This version's cuCtxCreate takes flags and a device, whatever the toolkit's takes.
  constexpr unsigned version = 11000;
  void* function = nullptr;
  REQUIRE(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault) == cudaSuccess);
  REQUIRE(function != nullptr);
  REQUIRE(reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...) == CUDA_SUCCESS);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

std::vector<std::complex<float>> uneven_values(Index size) {
  std::vector<std::complex<float>> values(size);
  for (Index i = 0; i < size; ++i) values[i] = {static_cast<float>(i % 251), static_cast<float>(i * i % 127)};
  return values;
}

}  // namespace

GPU_TEST("An array may be pinned as several ranges", "[callers]") {
  const Problem problem{.shape = {512, 1024}};
  constexpr Index bytes = 4 * MiB;
  // Not between two tiles.
  constexpr Index seam = 2 * MiB + 64 * KiB;
  const std::vector<std::complex<float>> values = uneven_values(count(problem.shape));
  const std::vector<PinnedInRanges::Ranges> cuts{{{0, seam}, {seam, bytes}}, {{0, MiB}, {seam, bytes}}};
  for (const Index budget : {64 * MiB, 3 * MiB}) {
    const Plan plan = Context({.backend = backend, .device_memory = budget}).plan(problem);
    std::vector<std::complex<float>> expected(values.size());
    plan.execute(values.data(), expected.data());
    for (const PinnedInRanges::Ranges& ranges : cuts) {
      INFO("budget " << budget << ", first range to " << ranges[0].second);
      const PinnedInRanges input(bytes, ranges);
      const PinnedInRanges output(bytes, ranges);
      std::ranges::copy(values, input.data());
      plan.execute(input.data(), output.data());
      CHECK(std::equal(expected.begin(), expected.end(), output.data()));
      plan.execute(input.data(), input.data());
      CHECK(std::equal(expected.begin(), expected.end(), input.data()));
    }
  }
}

GPU_TEST("A context that the caller made stays current", "[callers]") {
  REQUIRE(cudaSetDevice(0) == cudaSuccess);
  CUcontext primary = current_context();
  CUcontext own = nullptr;
  call_driver("cuCtxCreate", &own, 0U, CUdevice{0});
  REQUIRE(own != primary);
  for (const Index budget : {Index{0}, 256 * KiB}) {
    Context context({.backend = backend, .device_memory = budget});
    CHECK(current_context() == own);
    const Plan plan = context.plan({.shape = {256, 256}});
    CHECK(current_context() == own);
    std::vector<std::complex<float>> values(count({256, 256}), 1);
    plan.execute(values.data(), values.data());
    CHECK(current_context() == own);
    CHECK(std::abs(values[0] - 65536.0F) < 0.1F);
    CHECK_THROWS_AS(
        plan.execute(values.data(), values.data(), [](const Progress&) { throw IoError("stop"); }), IoError);
    CHECK(current_context() == own);
  }
  allocate_pinned(MiB).reset();
  CHECK(current_context() == own);
  call_driver("cuCtxDestroy", own);
  CHECK(current_context() == primary);
}

GPU_TEST("cuFFT's arrays need no cast", "[callers]") {
  Context context({.backend = backend});
  const std::vector<cufftDoubleComplex> wide{{1, 2}, {3, 5}};
  std::vector<cufftDoubleComplex> wide_result(2);
  context.plan({.shape = {2}, .type = Type::complex128}).execute(wide.data(), wide_result.data());
  CHECK(wide_result[1].y == -3);
  std::vector<cufftComplex> narrow{{1, 2}, {3, 5}};
  context.plan({.shape = {2}, .type = Type::complex64}).execute(narrow.data(), narrow.data());
  CHECK(narrow[1].y == -3);
}

}  // namespace bigfft::test
