#pragma once

#include <bigfft/errors.hpp>

#include "geometry/view.hpp"
#include "schedule/planner.hpp"

// The innermost level: tiles in an engine's buffers, between arrays in memory.
namespace bigfft::detail {

/// What the planner knows of an engine.
struct EngineModel {
  Backend backend = Backend::cpu;
  Tuning tuning{};
  std::function<Footprint(const Steps&, const Shape& tile)> footprint{};
  bool keeps_intermediate = false;  ///< Spare budget holds part of it, which then skips a round trip.
  /// A strided upload runs at the link's speed and a strided download does not, so where the order of the
  /// axes is free, the pass that ends on the host should be the slabs.
  bool pencils_first = false;
  bool workspace_is_bound = false;
};

/// What the caller's arrays offer as a home for the intermediate.
struct Lodging {
  bool input_is_spare = false;
  Shape output_strides{};  ///< In bytes; empty if the output is not one array.
};

/// Where the values between passes lie. The last `resident` indices along `resident_axis` are in the
/// engine's memory. Of the others, the first `lodged` along `lodged_axis` are in the caller's array, and the
/// rest in a side buffer on the host.
struct Intermediate {
  Shape shape{};  ///< Empty if there is one pass.
  int resident_axis = 0;
  Index resident = 0;
  Role host = Role::output;
  int lodged_axis = 0;
  Index lodged = 0;
  Shape lodged_strides{};  ///< Empty if the array has the intermediate's own shape and type.

  struct Parts {
    Box resident;
    Box lodged;
    Box side;
  };
  /// For a run whose first index is `origin`.
  Parts parts(const Shape& origin) const;
};

struct DeviceSchedule {
  Steps steps{};
  std::vector<Pass> passes{};
  Intermediate intermediate{};
  Shape kernel_spectrum{};
  Index resident_bytes = 0;
  Index side_bytes = 0;  ///< On the host: the side buffer, then the kernel's spectrum.
  Index device_bytes = 0;
  Index workspace_bytes = 0;

  std::vector<PassReport> report() const;
};

/// The host memory that the engine itself holds: its tiles on the CPU, its staging ring for a GPU.
Index engine_host_bytes(const Options& options, Index device_bytes);

/// The least with which `plan_device` succeeds.
Index smallest_device_budget(const Steps& steps, const Shape& shape, const EngineModel& engine);

/// The budget for an engine whose buffers are host memory too: its tiles shrink to leave room for others.
Index device_budget_within(const Options& options, const Steps& steps, const Shape& shape,
                           const EngineModel& engine);

/// Throws BudgetTooSmall.
DeviceSchedule plan_device(const Steps& steps, const Shape& shape, const EngineModel& engine, Index budget,
                           const Lodging& lodging = {});

/// Throws BudgetTooSmall for a host budget that failed, with the least for which `works` is true.
[[noreturn]] void refuse_host_budget(Index budget, const std::function<bool(Index)>& works);

}  // namespace bigfft::detail
