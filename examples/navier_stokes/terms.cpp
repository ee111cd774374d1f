#include "terms.hpp"

#include "cellwise.hpp"

namespace flow {

struct Wave {
  double k[3];
  double squared;

  HOST_DEVICE Wave(const Index* at, Index modes)
      : k{wavenumber(at[0], modes), wavenumber(at[1], modes), static_cast<double>(at[2])},
        squared(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]) {}
};

struct Curl {
  using Value = Mode;
  static constexpr int inputs = 3, outputs = 3;
  Index modes;

  HOST_DEVICE void operator()(const Index* at, const Mode* u, Mode* out) const {
    const Wave wave(at, modes);
    out[0] = (u[2] * wave.k[1] - u[1] * wave.k[2]).times_i();
    out[1] = (u[0] * wave.k[2] - u[2] * wave.k[0]).times_i();
    out[2] = (u[1] * wave.k[0] - u[0] * wave.k[1]).times_i();
  }
};

struct CrossProduct {
  using Value = double;
  static constexpr int inputs = 6, outputs = 3;

  HOST_DEVICE void operator()(const Index* /*at*/, const double* u, double* out) const {
    const double* w = u + 3;
    out[0] = u[1] * w[2] - u[2] * w[1];
    out[1] = u[2] * w[0] - u[0] * w[2];
    out[2] = u[0] * w[1] - u[1] * w[0];
  }
};

struct Projection {
  using Value = Mode;
  static constexpr int inputs = 3, outputs = 3;
  Index n;
  Index modes;

  HOST_DEVICE void operator()(const Index* at, const Mode* u, Mode* out) const {
    const Wave wave(at, modes);
    const double kept = wave.squared > 0 && 9 * wave.squared < static_cast<double>(n * n) ? 1 : 0;
    const Mode along =
        (u[0] * wave.k[0] + u[1] * wave.k[1] + u[2] * wave.k[2]) * (kept / (wave.squared + 1 - kept));
    for (int i = 0; i < 3; ++i) out[i] = u[i] * kept - along * wave.k[i];
  }
};

/// Adds the viscous term of the second vector to the first.
struct Viscosity {
  using Value = Mode;
  static constexpr int inputs = 6, outputs = 3;
  Index modes;
  double viscosity;

  HOST_DEVICE void operator()(const Index* at, const Mode* in, Mode* out) const {
    const double rate = viscosity * Wave(at, modes).squared;
    for (int i = 0; i < 3; ++i) out[i] = in[i] - in[3 + i] * rate;
  }
};

bigfft::TileFunction curl(Index modes) { return cellwise(Curl{modes}); }
bigfft::TileFunction cross_product() { return cellwise(CrossProduct{}); }
bigfft::TileFunction projection(Index n, Index modes) { return cellwise(Projection{n, modes}); }

namespace {

using Arrays = std::vector<bigfft::Pipeline::Array>;

Arrays joined(Arrays first, const Arrays& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Arrays add_advection(bigfft::Pipeline& steps, const Arrays& velocity) {
  const Index n = steps.grid().shape[0];
  const Index modes = steps.spectrum_shape()[0];
  Arrays both = joined(velocity, steps.map(curl(modes), velocity, {3, {}, "curl"}));
  for (auto& component : both) component = steps.inverse(component);
  Arrays product = steps.map(cross_product(), both, {3, {}, "cross product"});
  for (auto& component : product) component = steps.forward(component);
  return steps.map(projection(n, modes), product, {3, {}, "projection"});
}

bigfft::Grid grid_of(Index n, Index modes) {
  bigfft::Grid grid{{n, n, n}, bigfft::Type::float64};
  grid.modes = {modes, modes, modes};
  return grid;
}

}  // namespace

bigfft::Pipeline advection(Index n, Index modes) {
  bigfft::Pipeline steps(grid_of(n, modes));
  const Arrays velocity{steps.input(true), steps.input(true), steps.input(true)};
  for (const auto& component : add_advection(steps, velocity)) steps.output(component);
  return steps;
}

bigfft::Pipeline right_hand_side(Index n, Index modes, double viscosity) {
  bigfft::Pipeline steps(grid_of(n, modes));
  const Arrays velocity{steps.input(true), steps.input(true), steps.input(true)};
  const Arrays terms = joined(add_advection(steps, velocity), velocity);
  for (const auto& component : steps.map(cellwise(Viscosity{modes, viscosity}), terms, {3, {}, "viscosity"}))
    steps.output(component);
  return steps;
}

}  // namespace flow
