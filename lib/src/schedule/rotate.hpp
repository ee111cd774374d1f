#pragma once

#include "schedule/stages.hpp"

namespace bigfft::detail {

/// Where a loop's first and last stages need the same axes whole, the last takes over the next round's first.
/// A round then has one pass fewer, and hands on half-transformed arrays.
void rotate_loops(Stages& stages);

}  // namespace bigfft::detail
