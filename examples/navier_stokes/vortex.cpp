#include "vortex.hpp"

#include <cmath>
#include <iostream>

#include "cellwise.hpp"

namespace flow {
namespace {

using Complex = std::complex<double>;
using Velocity = std::array<std::vector<Complex>, 3>;  ///< The components' spectra.
using Vector = std::array<double, 3>;

constexpr double cells = points * points * points;

/// Calls visit(offset, wave vector).
template <class Visit>
void for_each_mode(const bigfft::Box& box, Visit visit) {
  Index offset = 0;
  for (Index i = box.begin[0]; i < box.end[0]; ++i) {
    for (Index j = box.begin[1]; j < box.end[1]; ++j) {
      for (Index k = box.begin[2]; k < box.end[2]; ++k)
        visit(offset++, Vector{wavenumber(i, kept_modes), wavenumber(j, kept_modes), static_cast<double>(k)});
    }
  }
}

/// u = (sin x cos y, -cos x sin y, 0) cos(kz z), for kz = 0 or 1.
Velocity vortex(const Domain& domain, double kz) {
  Velocity u;
  u.fill(std::vector<Complex>(domain.modes.size()));
  const double amplitude = cells / (kz == 0 ? 4 : 8);
  for_each_mode(domain.modes, [&](Index at, const Vector& k) {
    if (std::abs(k[0]) != 1 || std::abs(k[1]) != 1 || k[2] != kz) return;
    u[0][at] = {0, -k[0] * amplitude};
    u[1][at] = {0, k[1] * amplitude};
  });
  return u;
}

Velocity rate_of_change(const Domain& domain, Velocity u) {
  domain.right_hand_side({u[0].data(), u[1].data(), u[2].data()}, {u[0].data(), u[1].data(), u[2].data()});
  return u;
}

Velocity moved(Velocity u, const Velocity& rate, double time) {
  for (int i = 0; i < 3; ++i) {
    for (std::size_t at = 0; at < u[i].size(); ++at) u[i][at] += time * rate[i][at];
  }
  return u;
}

/// By the classical Runge-Kutta method.
Velocity evolved(const Domain& domain, Velocity u, double time, int steps) {
  const double dt = time / steps;
  for (int step = 0; step < steps; ++step) {
    const Velocity a = rate_of_change(domain, u);
    const Velocity b = rate_of_change(domain, moved(u, a, dt / 2));
    const Velocity c = rate_of_change(domain, moved(u, b, dt / 2));
    const Velocity d = rate_of_change(domain, moved(u, c, dt));
    u = moved(moved(moved(moved(u, a, dt / 6), b, dt / 3), c, dt / 3), d, dt / 6);
  }
  return u;
}

/// The mean over space of a product of two fields, from its term for each mode of the half spectrum.
template <class Term>
double mean(const Domain& domain, Term term) {
  double sum = 0;
  for_each_mode(domain.modes, [&](Index at, const Vector& k) { sum += (k[2] == 0 ? 1 : 2) * term(at, k); });
  return domain.sum_over_ranks(sum) / (cells * cells);
}

double mean_product(const Domain& domain, const Velocity& u, const Velocity& v) {
  return mean(domain, [&](Index at, const Vector& /*k*/) {
    return std::real(u[0][at] * conj(v[0][at]) + u[1][at] * conj(v[1][at]) + u[2][at] * conj(v[2][at]));
  });
}

double dissipation(const Domain& domain, const Velocity& u) {
  return -mean_product(domain, u, rate_of_change(domain, u));
}

double divergence(const Domain& domain, const Velocity& u) {
  return std::sqrt(mean(domain, [&](Index at, const Vector& k) {
    return std::norm(k[0] * u[0][at] + k[1] * u[1][at] + k[2] * u[2][at]);
  }));
}

}  // namespace

bool follow_vortices(const Domain& domain) {
  bool right = true;
  const auto compare = [&](const char* what, double found, double exact, double tolerance) {
    if (domain.prints) std::cout << what << " is " << found << ", and theory says " << exact << '\n';
    right = right && std::abs(found - exact) <= tolerance;
  };
  constexpr double nu = viscosity;
  constexpr double t = 0.2;
  Velocity u = vortex(domain, 1);
  compare("the first dissipation", dissipation(domain, u), 0.75 * nu, 1e-14);
  u = evolved(domain, u, t, 5);
  // Taylor and Green's series. Its term in t^2 comes from the stretching of vortices.
  const double series =
      1 - 6 * nu * t + (5.0 / 48 + 18 * nu * nu) * t * t - (5.0 / 3 + 36 * nu * nu) * nu * t * t * t;
  compare("the later dissipation", dissipation(domain, u), 0.75 * nu * series, 2e-7);
  compare("the divergence", divergence(domain, u), 0, 1e-14);

  u = evolved(domain, vortex(domain, 0), t, 5);
  compare("the 2D vortex's energy", mean_product(domain, u, u) / 2, std::exp(-4 * nu * t) / 4, 1e-14);
  return right;
}

}  // namespace flow
