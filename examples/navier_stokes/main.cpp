// Solves the Navier-Stokes equations for the Taylor-Green vortex, with one pipeline for each right-hand side.
// terms.cpp builds the pipeline, and vortex.cpp steps in time.
//
//     navier_stokes [cuda]
#include <iostream>

#include "terms.hpp"
#include "vortex.hpp"

int main(int argc, char** argv) try {
  const bool on_gpu = argc > 1 && std::string(argv[1]) == "cuda";
  // The budget is smaller than the three fields, so the work goes through in tiles.
  bigfft::Context context(
      {.backend = on_gpu ? bigfft::Backend::cuda : bigfft::Backend::cpu, .device_memory = 256 << 10});
  const bigfft::Pipeline steps = flow::right_hand_side(flow::points, flow::kept_modes, flow::viscosity);
  const bigfft::PipelinePlan plan = context.plan(steps);
  std::cout << bigfft::describe(plan.report()) << '\n';
  const flow::Domain domain{{{0, 0, 0}, steps.spectrum_shape()},
                            [&](const auto& in, const auto& out) { plan.execute(in, out); }};
  return flow::follow_vortices(domain) ? 0 : 1;
} catch (const bigfft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
