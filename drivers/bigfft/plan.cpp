#include "plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "console.hpp"

namespace bigfft::command {
namespace {

/// "10983 = 3 x 7 x 523" or "10007 is prime"
std::string factors_text(Index length) {
  Shape factors;
  Index rest = length;
  for (Index divisor = 2; divisor * divisor <= rest; ++divisor) {
    for (; rest % divisor == 0; rest /= divisor) factors.push_back(divisor);
  }
  if (factors.empty()) return fmt::format("{} is prime", length);
  if (rest > 1) factors.push_back(rest);
  return fmt::format("{} = {}", length, fmt::join(factors, " x "));
}

/// What the same transform would need with other lengths.
std::string needs_text(const Invocation& invocation, const FileResult& result, const Shape& lengths,
                       const Ranks& ranks) {
  FileJob job{.dims = result.input_shape,
              .axes = result.axes,
              .scratch = invocation.job.scratch,
              .dry_run = true,
              .assumed_type = result.input_type,
              .assumed_ranks = invocation.job.assumed_ranks};
  for (std::size_t n = 0; n < lengths.size(); ++n) job.dims[result.axes[n]] = lengths[n];
  auto transform = *invocation.operation.operation.as<FileTransform>();
  // With no file, there are no attributes to say that a spectrum is a half one.
  for (std::size_t n = 0; n < lengths.size(); ++n)
    transform.real |=
        transform.inverse && !transform.resize && result.input_shape[result.axes[n]] != result.lengths[n];
  transform.kinds = result.kinds;
  transform.resize = transform.verify = false;
  try {
    const Report report = ranks.run(job, transform, invocation.options).report;
    return fmt::format("{} pass{}, device {} (workspace {}), host {}, scratch {}", report.passes.size(),
                       report.passes.size() == 1 ? "" : "es", readable_size(report.memory.device_bytes),
                       readable_size(report.memory.workspace_bytes), readable_size(report.memory.host_bytes),
                       readable_size(report.memory.scratch_bytes));
  } catch (const BudgetTooSmall& error) {
    return "needs " + budget_option(error.budget(), error.recommended());
  } catch (const InvalidArgument& error) {
    return with_options(error.what());
  }
}

std::string advice_text(const Invocation& invocation, const FileResult& result, const Ranks& ranks) {
  Shape below;
  Shape above;
  std::vector<std::string> awkward;
  for (std::size_t n = 0; n < result.lengths.size(); ++n) {
    // For type 1 it is the number of intervals that counts.
    const Index extra = result.kinds[n] == Kind::dct1 ? -1 : result.kinds[n] == Kind::dst1 ? 1 : 0;
    const Index length = result.lengths[n] + extra;
    below.push_back(previous_fast_size(length) - extra);
    above.push_back(next_fast_size(length) - extra);
    if (above.back() == result.lengths[n]) continue;
    const std::string factors =
        (extra == 0 ? "" : fmt::format("{} points, and ", result.lengths[n])) + factors_text(length);
    if (std::ranges::count(awkward, factors) == 0) awkward.push_back(factors);
  }
  if (awkward.empty()) return "";
  std::string text = fmt::format(
      "\nAwkward length: {}.\n"
      "Prime factors over 7 are slower. A large one takes Bluestein's algorithm, which does the work of "
      "several\n"
      "transforms of twice the length and needs a workspace of several times the tile.\n"
      "The nearest fast sizes (--resize crops or pads to them):\n",
      fmt::join(awkward, "; "));
  for (const Shape& lengths : {below, above}) {
    text += fmt::format("  --dims {}: {}\n", fmt::join(lengths, "x"),
                        needs_text(invocation, result, lengths, ranks));
  }
  return text;
}

}  // namespace

std::string plan_text(const Invocation& invocation, const FileResult& result, const Ranks& ranks) {
  std::string text = describe(result.report);
  if (!text.ends_with('\n')) text += '\n';
  if (invocation.operation.operation.as<FileTransform>() != nullptr)
    text += advice_text(invocation, result, ranks);
  return text;
}

}  // namespace bigfft::command
