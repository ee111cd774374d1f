#include "engines/cuda/layout.hpp"
#include "operations/program/compile.hpp"
#include "schedule/planner.hpp"
#include "schedule/report.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

namespace {

Schedule plan_for_gpu(const ProgramRequest& request, Index device_memory) {
  const CompiledProgram program(request);
  const Job& job = program.job();
  const Setting setting{std::vector<Endpoint>(job.inputs.size()), std::vector<Endpoint>(job.outputs.size())};
  return plan_job(job, setting, cuda_model_without_gpu(), {Backend::cuda, {}, 4, device_memory, 64 * GiB});
}

}  // namespace

TEST_CASE("the end of a split step shares a pass with the start of the next") {
  const ProgramRequest request{.text =
                                   "for _ in range(100):\n"
                                   "  psi = ifft(exp(-0.5j * dt * abs(k)**2) * fft(psi))\n"
                                   "  psi = psi * exp(-1j * dt * abs(psi)**2)\n"
                                   "norm = sum(abs(psi)**2)",
                               .inputs = {{"psi", {512, 512, 512}, Type::complex64}},
                               .numbers = {{"dt", 0.01}},
                               .outputs = {"psi"}};
  CHECK(movement_of(plan_for_gpu(request, 256 * MiB)).link_bytes <= 410 * GiB);
  CHECK(movement_of(plan_for_gpu(request, 64 * GiB)).link_bytes == 2 * GiB);
}

TEST_CASE("a gradient and a maximum take three passes") {
  const ProgramRequest request{
      .text =
          "P = fft(rho) / where(abs(k) > 0, abs(k)**2, 1); top = max(rho)\n"
          "f = stack([ifft(1j * k[0] * P), ifft(1j * k[1] * P), ifft(1j * k[2] * P)])",
      .inputs = {{"rho", {96, 80, 90}, Type::float64}},
      .outputs = {"f"}};
  CHECK(plan_for_gpu(request, 4 * MiB).passes.size() == 3);
}

TEST_CASE("a transform whose reader waits for a sum comes after that sum") {
  const ProgramRequest request{.text = "a = ifft(fft(p) * fft(exp(-x[0] / max(x[0]))))",
                               .inputs = {{"p", {1000, 1000, 2048}, Type::float32}},
                               .outputs = {"a"},
                               .axes = {2}};
  const Schedule schedule = plan_for_gpu(request, GiB);
  CHECK(schedule.homes.empty());
  CHECK(product(schedule.passes[0].domain) == 2048);
}
