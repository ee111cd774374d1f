// bigfft inside a program that uses CUDA itself.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <sys/mman.h>

#include "support/engines.hpp"
#include "support/gpu.hpp"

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

/// A graph of what `enqueue` queues on the stream.
std::shared_ptr<CUgraphExec_st> captured(cudaStream_t stream, const std::function<void()>& enqueue) {
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(enqueue());
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
  cudaGraphExec_t launchable = nullptr;
  REQUIRE(cudaGraphInstantiateWithFlags(&launchable, graph, 0) == cudaSuccess);
  return {launchable, cudaGraphExecDestroy};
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

GPU_TEST("A CUDA graph can capture any operation, and outlives the growth of its context", "[callers]") {
  constexpr Placement on_card{Place::device};
  const Field field{.shape = {24, 30, 28}, .on_device = true};
  const Tensor values = Random(1).tensor(field.shape, field.type);
  const Array kernel(field.type,
                     Tensor({3, 3, 5}, [](const Shape& at) { return at[2] == 2 ? 4.0 : 1.0 * at[0]; }));
  const auto* taps = static_cast<const float*>(kernel.data());
  const std::vector<Operation> operations{
      Filter{.gaussian = 0.7},
      Poisson{},
      Poisson{.boundary = {Ends::dirichlet}},
      Poisson{.boundary = {Ends::free}},
      Convolution{.kernel = taps, .kernel_shape = {3, 3, 5}},
      Convolution{.kernel = taps, .kernel_shape = {3, 3, 5}, .keep_kernel = true},
      Deconvolution{.psf = taps, .psf_shape = {3, 3, 5}, .iterations = 2},
      Resampling{.shape = {20, 36, 28}}};
  const std::shared_ptr<void> owner = gpu::make_stream();
  auto* stream = static_cast<cudaStream_t>(owner.get());
  for (const Index budget : {128 * KiB, GiB}) {
    for (const Operation& operation : operations) {
      Context context({.backend = backend, .device_memory = budget});
      const Plan plan = context.plan(field, operation);
      INFO(describe(plan.report()));
      const Shape shape = plan.arrays().outputs[0].box.shape();
      const Array input(field.type, field.shape, {}, on_card);
      const Array output(field.type, shape, {}, on_card);
      const Array expected(field.type, shape, {}, on_card);
      const auto graph = captured(stream, [&] { plan.enqueue(input.data(), output.data(), stream); });
      if (budget == GiB) context.plan(Field{.shape = {128, 128, 128}, .on_device = true}, Poisson{});
      input.write(values);
      REQUIRE(cudaGraphLaunch(graph.get(), stream) == cudaSuccess);
      plan.enqueue(input.data(), expected.data(), stream);
      REQUIRE(cudaGraphLaunch(graph.get(), stream) == cudaSuccess);
      gpu::finish();
      CHECK(relative_error(output.read(), expected.read()) <= 1e-6);
      CHECK(context.memory().device_bytes <= budget);
    }
  }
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
