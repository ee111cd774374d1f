#pragma once

#include <bigfft/bigfft.hpp>

namespace flow {

constexpr bigfft::Index points = 24;  ///< Along each axis.
constexpr bigfft::Index kept_modes = 16;
constexpr double viscosity = 0.01;

/// How the solver reaches the whole grid, from one process or from several.
struct Domain {
  bigfft::Box modes;  ///< The part of each spectrum that is held here.
  std::function<void(const std::vector<bigfft::Input>&, const std::vector<bigfft::Output>&)> right_hand_side;
  std::function<double(double)> sum_over_ranks = [](double own) { return own; };
  bool prints = true;
};

/// Follows the Taylor-Green vortex in 3D and in 2D, and returns whether both agree with theory.
bool follow_vortices(const Domain& domain);

}  // namespace flow
