#pragma once

#include <functional>
#include <span>

#include "engines/engine.hpp"
#include "execution/team.hpp"

// The check of a job that `refuses_signed_input`. Both calls are collective, throw InvalidArgument for signed
// data, and return whether any value is negative that no `background` explains.
namespace bigfft::detail {

/// `part` is this rank's, on the host or on the engine's device.
bool check_signs(const View& part, double background, Engine& engine, Team& team);

/// Reads the whole array through `buffer`, in tiles that follow `grain`, and calls `tick` after each.
bool check_signs(Source& source, const Array& array, double background, const Shape& grain,
                 std::span<std::byte> buffer, Engine& engine, Team& team, const std::function<void()>& tick);

}  // namespace bigfft::detail
