#pragma once

#include "schedule/fuse.hpp"

namespace bigfft::detail {

/// A job whose steps are in the order in which they will run, without those that nothing needs.
struct Stages {
  Job job;
  /// The steps from one of these to the next can share a tile.
  std::vector<std::size_t> cuts{0};
};

Stages order_steps(const Job& job, const Fusing& fusing);

}  // namespace bigfft::detail
