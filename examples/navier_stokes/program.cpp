#include "program.hpp"

#include <numbers>

namespace flow {
namespace {

constexpr const char* advection_text = R"(
u = ifft(U); v = ifft(V); w = ifft(W)
curl_x = ifft(1j * (k[1] * W - k[2] * V))
curl_y = ifft(1j * (k[2] * U - k[0] * W))
curl_z = ifft(1j * (k[0] * V - k[1] * U))
A = fft(v * curl_z - w * curl_y)
B = fft(w * curl_x - u * curl_z)
C = fft(u * curl_y - v * curl_x)

# k2 is a whole number but for rounding, so the limits lie between whole numbers.
k2 = k[0]**2 + k[1]**2 + k[2]**2
kept = (k2 > 0.5) & (9 * k2 < n**2 - 0.5)
along = (k[0] * A + k[1] * B + k[2] * C) * (1 / maximum(k2, 1))
dU = kept * (A - k[0] * along)
dV = kept * (B - k[1] * along)
dW = kept * (C - k[2] * along)
)";

constexpr const char* viscosity_text = R"(
dU = dU - viscosity * k2 * U
dV = dV - viscosity * k2 * V
dW = dW - viscosity * k2 * W
)";

}  // namespace

bigfft::Program advection_program(bigfft::Index n, bigfft::Index modes) {
  const auto spectrum = [&](const char* name) {
    return bigfft::Program::Array{name, {modes, modes, modes / 2 + 1}, bigfft::Type::complex128, true};
  };
  const auto length = static_cast<double>(n);
  return {.text = advection_text,
          .inputs = {spectrum("U"), spectrum("V"), spectrum("W")},
          .outputs = {"dU", "dV", "dW"},
          .numbers = {{"n", length}},
          .spacing = std::vector(3, 2 * std::numbers::pi / length),
          .modes = {modes, modes, modes},
          .shape = {n, n, n}};
}

bigfft::Program right_hand_side_program(bigfft::Index n, bigfft::Index modes, double viscosity) {
  bigfft::Program program = advection_program(n, modes);
  program.text += viscosity_text;
  program.numbers["viscosity"] = viscosity;
  return program;
}

}  // namespace flow
