// Solves du/dt = D laplacian(u) in a periodic box with the caller's own operator. A Gaussian blob stays one
// as it spreads, which gives the exact solution to check against.
#include <bigfft/bigfft.hpp>
#include <cmath>
#include <iostream>
#include <numbers>

namespace {

using bigfft::Index;

constexpr Index n = 64;
constexpr double side = 1;
constexpr double diffusivity = 1e-3;
constexpr double time_step = 0.1;
constexpr int steps = 10;

std::vector<double> blob_at(double time) {
  constexpr double first_variance = 0.04 * 0.04;
  const double variance = first_variance + 2 * diffusivity * time;
  const auto profile = [&](Index at) {
    const double x = side * at / n - side / 2;
    return std::sqrt(first_variance / variance) * std::exp(-x * x / (2 * variance));
  };
  std::vector<double> u(n * n * n);
  for (Index at = 0; at < n * n * n; ++at)
    u[at] = profile(at / (n * n)) * profile(at / n % n) * profile(at % n);
  return u;
}

double wavenumber_squared(Index at) {
  return std::pow(2 * std::numbers::pi * std::min(at, n - at) / side, 2);
}

/// Over one step, each mode decays by exp(-D k^2 dt).
void decay(const bigfft::SpectralTile& tile) {
  auto* modes = static_cast<std::complex<double>*>(tile.data);
  const bigfft::Shape& first = tile.box.begin;
  for (Index i = 0; i < tile.box.extent(0); ++i) {
    for (Index j = 0; j < tile.box.extent(1); ++j) {
      for (Index k = 0; k < tile.box.extent(2); ++k) {
        const double squared = wavenumber_squared(first[0] + i) + wavenumber_squared(first[1] + j) +
                               wavenumber_squared(first[2] + k);
        modes[i * tile.strides[0] + j * tile.strides[1] + k * tile.strides[2]] *=
            std::exp(-diffusivity * squared * time_step);
      }
    }
  }
}

}  // namespace

int main() try {
  // On the CUDA back end, `tile.data` is device memory, and the operator launches a kernel on `tile.stream`.
  bigfft::Context context({.backend = bigfft::Backend::cpu, .device_memory = 512 << 10});
  const auto step =
      context.plan({.shape = {n, n, n}, .type = bigfft::Type::float64}, bigfft::Operator(decay));

  std::vector<double> u = blob_at(0);
  for (int done = 0; done < steps; ++done) step.execute(u.data(), u.data());

  const std::vector<double> exact = blob_at(steps * time_step);
  double error = 0;
  for (std::size_t at = 0; at < u.size(); ++at) error = std::hypot(error, u[at] - exact[at]);
  std::cout << "distance from the exact solution after " << steps << " steps: " << error << '\n';
  return error < 1e-10 ? 0 : 1;
} catch (const bigfft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
