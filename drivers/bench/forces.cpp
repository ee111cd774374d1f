#include "forces.hpp"

#include "cellwise.hpp"

namespace bigfft::bench {

struct Attraction {
  using Value = flow::Mode;
  static constexpr int inputs = 1, outputs = 3;
  Index n;

  HOST_DEVICE void operator()(const Index* at, const Value* density, Value* force) const {
    const double k[3]{flow::wavenumber(at[0], n), flow::wavenumber(at[1], n), flow::wavenumber(at[2], n)};
    const double squared = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
    const Value slope = density->times_i() * (squared > 0 ? 1 / squared : 0);
    for (int i = 0; i < 3; ++i) force[i] = slope * k[i];
  }
};

Pipeline forces_from_density(Index n) {
  Pipeline steps({{n, n, n}, Type::float64});
  const Pipeline::Array density = steps.forward(steps.input());
  for (const auto& force : steps.map(flow::cellwise(Attraction{n}), {density}, {3, {}, "gradient"}))
    steps.output(steps.inverse(force));
  return steps;
}

}  // namespace bigfft::bench
