#include "expr/cuda/nvrtc.hpp"
#include "line_trial.hpp"
#include "operations/shared/basics.hpp"
#include "support/catch.hpp"

#if BIGFFT_HAS_CUDA
#include "engines/cuda/runtime.hpp"
#include "running.hpp"
#endif

using namespace bigfft;
using namespace bigfft::detail;

namespace {

LineWork transform_work(const Shape& shape, int axis) {
  Job job;
  job.output(job.transform(job.input({shape, Type::complex64}), forward_transform(axis, shape[axis], false)));
  return {axis, job.steps, job.outputs, std::vector(2, dense_view(nullptr, Type::complex64, box_of(shape)))};
}

}  // namespace

TEST_CASE("line kernels agree with direct sums when their source runs on the CPU") {
  // The sanitizers cannot follow a switch of stacks.
  if (sanitized) return;
  const std::vector<test::LineTrial> trials = test::line_trials();
  const std::vector<double> errors = test::emulated_errors(trials);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    INFO(trials[i].name());
    CHECK(errors[i] < 2.5);
  }
}

TEST_CASE("a line kernel keeps to the card's shared memory, or is refused") {
  const CardLimits small;
  int planned = 0;
  for (const Index length : {512, 768, 1000, 4096, 6144, 8192, 11, 1 << 20}) {
    for (const int axis : {0, 1}) {
      const LineWork work = transform_work({length, length}, axis);
      const std::optional<CardLines> kernel = CardLines::plan(work, small);
      CHECK(CardLines::efficiency_of(work, small) == (kernel ? kernel->efficiency() : 0));
      CHECK((!kernel || kernel->shared_bytes() <= small.block_shared_bytes));
      planned += kernel.has_value();
    }
  }
  CHECK(planned == 8);
}

TEST_CASE("one line kernel serves any number of lines, but no other layout") {
  const LineWork work = transform_work({40, 64}, 1);
  const std::optional<CardLines> kernel = CardLines::plan(work, {});
  REQUIRE(kernel);
  CHECK(kernel->source() == CardLines::plan(transform_work({999, 64}, 1), {}).value().source());
  std::vector<View> views = work.views;
  views[0].strides = {8, 40 * 8};
  CHECK_THROWS_WITH(kernel->launch(views), Says("another layout"));
}

#if BIGFFT_HAS_CUDA
TEST_CASE("line kernels compile without a GPU") {
  const std::vector<test::LineTrial> trials = test::line_trials();
  // The last few have every part that a kernel can have.
  for (const test::LineTrial& trial : std::span(trials).last(4))
    CHECK(!expr::compile_with_nvrtc(trial.kernel().source(), 90).empty());
}

// Half of the trials are made for a card with 48 KiB of shared memory.
TEST_CASE("line kernels agree with direct sums on the GPU", "[gpu][lines]") {
  if (!test::has_engine(Backend::cuda)) return;
  for (const test::LineTrial& trial : test::line_trials()) {
    INFO(trial.name());
    const CardLines& lines = trial.kernel();
    if (lines.shared_bytes() > card_limits(0).block_shared_bytes) continue;
    std::vector<std::byte> memory = trial.memory();
    void* on_card = nullptr;
    check(cudaMalloc(&on_card, memory.size()), "allocate");
    check(cudaMemcpy(on_card, memory.data(), memory.size(), cudaMemcpyDefault), "upload");
    CardLines::Launch launch = trial.launch(static_cast<std::byte*>(on_card));
    CompiledKernel(lines.source(), CardLines::name, lines.shared_bytes())
        .launch(launch.blocks, lines.block_threads(), launch.argument.data(), nullptr);
    check(cudaMemcpy(memory.data(), on_card, memory.size(), cudaMemcpyDefault), "download");
    cudaFree(on_card);
    CHECK(trial.error(memory) < 2.5);
  }
}
#endif
