#include "schedule/refusal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include <bigfft/errors.hpp>

#include "geometry/fast_size.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The least whole number of KiB above `budget` that was seen to work.
Index smallest_working(Index budget, const std::function<bool(Index)>& works) {
  Index fails = budget / KiB;
  Index enough = 2 * fails + 1;
  while (enough < unlimited / KiB / 2 && !works(enough * KiB)) enough = 2 * (fails = enough);
  while (enough - fails > 1) {
    const Index middle = (fails + enough) / 2;
    (works(middle * KiB) ? enough : fails) = middle;
  }
  return enough * KiB;
}

/// If a line does not fit in `bytes` though split: the nearest fast lengths that would.
std::string other_lengths(const Job& job, Index bytes, const Fits& fits) {
  const auto line_fits = [&](Index length) {
    Job line;
    const int input = line.input({{length}, complex_of(job.input_array().type), "input"});
    line.output(
        line.transform(input, {0, length, Direction::forward, false, {length, length}, {length, length}}));
    return fits(line, bytes);
  };
  for (const Transform& line : splittable(job)) {
    if (line_fits(line.length)) continue;
    Shape working{fast_size_below(line.length), fast_size_above(line.length)};
    std::erase_if(working, std::not_fn(line_fits));
    if (working.empty()) continue;
    return fmt::format(" (the length {} has no factor that makes it fit; {} would)", line.length,
                       fmt::join(working, " or "));
  }
  return "";
}

}  // namespace

void refuse_budgets(const Job& job, const Options& options, const Replan& replan, const Fits& fits,
                    const std::function<std::string()>& advice) {
  const auto within = [&](Index device_memory, Index host_memory, bool any) {
    Options changed = options;
    changed.device_memory = device_memory;
    changed.host_memory = host_memory;
    return replan(changed, any);
  };
  const std::optional<Schedule> at_ease = within(options.device_memory, unlimited, false);
  if (!at_ease) {
    const auto smallest_beside = [&](Index host_memory) {
      return smallest_working(options.device_memory,
                              [&](Index bytes) { return within(bytes, host_memory, true).has_value(); });
    };
    Index smallest = smallest_beside(unlimited);
    // The smallest tiles may need more passes, and so more host memory than there is.
    if (!within(smallest, options.host_memory, true) && within(unlimited, options.host_memory, true)) {
      smallest = smallest_beside(options.host_memory);
      throw BudgetTooSmall(
          fmt::format("a device budget of {} is too small: with a host budget of {}, this job needs {}",
                      bytes_text(options.device_memory), bytes_text(options.host_memory),
                      size_option_text(smallest)),
          Budget::device, smallest);
    }
    const bool sums_fill_it = 2 * job.sums() * Index{sizeof(double)} > smallest;
    throw BudgetTooSmall(
        fmt::format("a device budget of {} is too small: one line and its workspace need {}{}",
                    bytes_text(options.device_memory), size_option_text(smallest),
                    sums_fill_it ? " (most of it for sums, such as those of a spectrum's bins)"
                    : splittable(job).empty()
                        ? " (only a plain DFT with no shift or padding can split a line)"
                        : other_lengths(job, options.device_memory, fits)),
        Budget::device, smallest);
  }
  const Index smallest = smallest_working(options.host_memory, [&](Index bytes) {
    return within(options.device_memory, bytes, true).has_value();
  });
  // The least budget may mean a system call or a message for each value.
  const auto is_brisk = [&](Index bytes) {
    const std::optional<Schedule> schedule = within(options.device_memory, bytes, false);
    return schedule && schedule->seconds <= std::max(1.0, 4 * at_ease->seconds);
  };
  Index recommended = smallest;
  while (recommended < unlimited / 4 && !is_brisk(recommended))
    recommended = 2 * static_cast<Index>(std::bit_floor<std::uint64_t>(recommended));
  const std::string in_practice = recommended == smallest
                                      ? ""
                                      : fmt::format(" at the very least, and {} to finish in reasonable time",
                                                    size_option_text(recommended));
  throw BudgetTooSmall(
      fmt::format("a host budget of {} is too small: this job needs {}{}{}{}",
                  bytes_text(options.host_memory), size_option_text(smallest), in_practice,
                  other_lengths(job, std::min(options.device_memory, options.host_memory), fits), advice()),
      Budget::host, smallest, recommended);
}

}  // namespace bigfft::detail
