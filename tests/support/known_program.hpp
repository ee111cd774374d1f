#pragma once

#include <numbers>

#include "support/tensor.hpp"

namespace bigfft::test {

/// A program with a stack in and out, an input that repeats, one that nothing reads and a number, on waves
/// whose derivatives are known.
struct KnownProgram {
  static double phase(const Shape& at) {
    return 2 * std::numbers::pi * (static_cast<double>(at[1]) / 9 + 2 * static_cast<double>(at[3]) / 11);
  }

  Shape stack{2, 9, 10, 11};
  Program program{.text =
                      "slope = ifft(1j * k[2] * fft(u[0]))\n"
                      "v = stack([gain * slope, u[1] * ramp])\n"
                      "power = mean(u[0]**2); turn = gain * 1j; is_large = gain > 2",
                  .inputs = {{"spare", {9, 10, 11}, Type::float64},
                             {"ramp", {1, 10, 1}, Type::float64},
                             {"u", stack, Type::float64}},
                  .outputs = {"power", "v"},
                  .numbers = {{"gain", 3}},
                  .spacing = {0.5}};
  Tensor u{stack, [](const Shape& at) { return at[0] == 0 ? std::sin(phase(at)) : std::cos(phase(at)); }};
  Tensor ramp{{1, 10, 1}, [](const Shape& at) { return static_cast<double>(at[1]); }};

  Tensor v(double gain) const {
    return {stack, [gain](const Shape& at) {
              return std::cos(phase(at)) *
                     (at[0] == 0 ? gain * 8 * std::numbers::pi / 11 : static_cast<double>(at[2]));
            }};
  }
};

}  // namespace bigfft::test
