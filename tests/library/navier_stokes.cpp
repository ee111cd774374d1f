// The example's right-hand side as a program, against the same with callbacks.
#include "program.hpp"
#include "support/engines.hpp"
#include "support/separable.hpp"
#include "terms.hpp"

namespace bigfft::test {

ENGINE_TEST("The Navier-Stokes program agrees with its callbacks", "[pipelines]") {
  constexpr double viscosity = 50;  // Large enough to matter beside the products of random values.
  constexpr Type type = Type::complex128;
  Context context({.backend = backend, .device_memory = 256 * KiB});
  // An odd count leaves no mode without its partner. Both grids have modes right at the limit of n / 3.
  for (const std::pair<Index, Index>& grid : {std::pair<Index, Index>{15, 15}, {24, 17}}) {
    const Index n = grid.first;
    const Index modes = grid.second;
    const Shape shape{modes, modes, modes / 2 + 1};
    const auto rates = [&](const Task& task) {
      const std::array arrays{Array(type, shape), Array(type, shape), Array(type, shape)};
      for (int i = 0; i < 3; ++i)
        Separable(Shape(3, modes), Type::float64, i + 1).spectrum().fill(arrays[i].data(), type);
      context.plan(task).execute({arrays[0].data(), arrays[1].data(), arrays[2].data()},
                                 {arrays[0].data(), arrays[1].data(), arrays[2].data()});
      return std::array{arrays[0].read(), arrays[1].read(), arrays[2].read()};
    };
    const auto by_program = rates(flow::right_hand_side_program(n, modes, viscosity));
    const auto by_callbacks = rates(flow::right_hand_side(n, modes, viscosity));
    for (int i = 0; i < 3; ++i) CHECK(relative_error(by_program[i], by_callbacks[i]) < 1e-13);
  }
}

}  // namespace bigfft::test
