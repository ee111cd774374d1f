// The pressure projection of a channel flow. The grid is periodic along and across the stream, and stretched
// between the walls, so each Fourier mode has a tridiagonal system on a whole line from wall to wall.
#include <array>
#include <bigfft/bigfft.hpp>
#include <cmath>
#include <iostream>
#include <numbers>

namespace {

using bigfft::Index;
using Complex = std::complex<double>;
using Tiles = std::vector<bigfft::TileView>;

// The axes are y, x and z. The walls are at y = -1 and 1, and x and z have period 2 pi. u and w lie at the
// centre of a cell, and v on its upper face.
constexpr Index ny = 48;
constexpr Index nx = 32;
constexpr Index nz = 24;

double face(Index j) { return std::tanh(2 * (2.0 * static_cast<double>(j) / ny - 1)) / std::tanh(2.0); }
double centre(Index j) { return (face(j) + face(j + 1)) / 2; }
double height(Index j) { return face(j + 1) - face(j); }
/// Turns a difference across face j into a slope. The walls let nothing through.
double coupling(Index j) { return j == 0 || j == ny ? 0 : 1 / (centre(j) - centre(j - 1)); }
/// The Nyquist mode has no derivative.
double wavenumber(Index at, Index n) {
  return static_cast<double>(2 * at < n ? at : 2 * at > n ? at - n : 0);
}

using Line = std::array<Complex, ny>;

/// Takes from one mode of the velocity the gradient that holds all its divergence.
void project(Line& u, Line& v, Line& w, double kx, double kz) {
  const double k2 = kx * kx + kz * kz;
  if (k2 == 0) return v.fill(0);
  constexpr Complex i(0, 1);
  Line pressure;
  std::array<double, ny> upper{};
  for (Index j = 0; j < ny; ++j) {
    const Complex outflow = i * (kx * u[j] + kz * w[j]) * height(j) + v[j] - (j > 0 ? v[j - 1] : 0);
    const double pivot =
        -k2 * height(j) - coupling(j) - coupling(j + 1) - (j > 0 ? coupling(j) * upper[j - 1] : 0);
    upper[j] = coupling(j + 1) / pivot;
    pressure[j] = (outflow - (j > 0 ? coupling(j) * pressure[j - 1] : 0)) / pivot;
  }
  for (Index j = ny - 1; j >= 0; --j) {
    if (j + 1 < ny) {
      pressure[j] -= upper[j] * pressure[j + 1];
      v[j] -= coupling(j + 1) * (pressure[j + 1] - pressure[j]);
    }
    u[j] -= i * kx * pressure[j];
    w[j] -= i * kz * pressure[j];
  }
}

void project_tiles(const Tiles& in, const Tiles& out) {
  const bigfft::Box& box = in[0].box;
  for (Index x = 0; x < box.extent(1); ++x) {
    for (Index z = 0; z < box.extent(2); ++z) {
      const auto at = [&](const bigfft::TileView& tile, Index y) -> Complex& {
        return static_cast<Complex*>(
            tile.data)[y * tile.strides[0] + x * tile.strides[1] + z * tile.strides[2]];
      };
      std::array<Line, 3> velocity;
      for (int c = 0; c < 3; ++c) {
        for (Index y = 0; y < ny; ++y) velocity[c][y] = at(in[c], y);
      }
      project(velocity[0], velocity[1], velocity[2], wavenumber(box.begin[1] + x, nx),
              wavenumber(box.begin[2] + z, nz));
      for (int c = 0; c < 3; ++c) {
        for (Index y = 0; y < ny; ++y) at(out[c], y) = velocity[c][y];
      }
    }
  }
}

using Velocity = std::array<std::vector<double>, 3>;

/// A parabolic profile with eddies, which has no divergence, plus `push` times the gradient of a pressure.
Velocity channel_flow(double push) {
  const auto eddy = [](Index j) { return std::pow(1 - face(j) * face(j), 2); };
  Velocity velocity;
  for (Index cell = 0; cell < ny * nx * nz; ++cell) {
    const Index j = cell / (nx * nz);
    const double x = 2 * std::numbers::pi * static_cast<double>(cell / nz % nx) / nx;
    const double z = 2 * std::numbers::pi * static_cast<double>(cell % nz) / nz;
    const double y = centre(j);
    const auto pressure = [&](double at) { return push * std::exp(at) * (1 + std::cos(x + 2 * z)); };
    const double slope = -push * std::exp(y) * std::sin(x + 2 * z);
    velocity[0].push_back(1 - y * y + (eddy(j + 1) - eddy(j)) / height(j) * std::sin(x) * std::cos(z) +
                          slope);
    velocity[1].push_back(-eddy(j + 1) * std::cos(x) * std::cos(z) +
                          coupling(j + 1) * (pressure(centre(j + 1)) - pressure(y)));
    velocity[2].push_back(y * std::cos(x) + 2 * slope);
  }
  return velocity;
}

}  // namespace

int main() try {
  bigfft::Pipeline steps({.shape = {ny, nx, nz}, .type = bigfft::Type::float64, .axes = {1, 2}});
  const std::vector modes{steps.forward(steps.input()), steps.forward(steps.input()),
                          steps.forward(steps.input())};
  for (const auto& component :
       steps.map(project_tiles, modes, {.outputs = 3, .whole_axes = {0}, .name = "projection"}))
    steps.output(steps.inverse(component));

  // The function is host code. The budget is smaller than one component, so the work goes through in tiles.
  bigfft::Context context({.backend = bigfft::Backend::cpu, .device_memory = 128 << 10});
  const bigfft::PipelinePlan plan = context.plan(steps);
  std::cout << bigfft::describe(plan.report()) << '\n';

  Velocity flow = channel_flow(1);
  auto& [u, v, w] = flow;
  plan.execute({u.data(), v.data(), w.data()}, {u.data(), v.data(), w.data()});

  const Velocity exact = channel_flow(0);
  double squares = 0;
  for (int c = 0; c < 3; ++c) {
    for (std::size_t cell = 0; cell < u.size(); ++cell)
      squares += std::pow(flow[c][cell] - exact[c][cell], 2);
  }
  const double error = std::sqrt(squares / static_cast<double>(u.size()));
  std::cout << "what is left of the gradient: " << error << '\n';
  return error < 1e-12 ? 0 : 1;
} catch (const bigfft::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
