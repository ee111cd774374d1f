// Solves the Navier-Stokes equations for the Taylor-Green vortex, with one job for each right-hand side.
// program.cpp writes that job as text, terms.cpp writes it with callbacks, and vortex.cpp steps in time.
//
//     navier_stokes [cuda]
#include <iostream>

#include "program.hpp"
#include "terms.hpp"
#include "vortex.hpp"

int main(int argc, char** argv) try {
  const bool on_gpu = argc > 1 && std::string(argv[1]) == "cuda";
  // The budget is smaller than the three fields, so the work goes through in tiles.
  bigfft::Context context(
      {.backend = on_gpu ? bigfft::Backend::cuda : bigfft::Backend::cpu, .device_memory = 256 << 10});
  const auto solve = [&](const char* title, const bigfft::Task& right_hand_side) {
    const bigfft::Plan plan = context.plan(right_hand_side);
    std::cout << title << '\n' << bigfft::describe(plan.report()) << '\n';
    return flow::follow_vortices(
        {plan.input_box(), [&](const auto& in, const auto& out) { plan.execute(in, out); }});
  };
  const bool right =
      solve("As a program:",
            flow::right_hand_side_program(flow::points, flow::kept_modes, flow::viscosity)) &&
      solve("With callbacks:", flow::right_hand_side(flow::points, flow::kept_modes, flow::viscosity));
  return right ? 0 : 1;
} catch (const bigfft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
