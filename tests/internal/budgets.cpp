// How schedules of jobs on files change with the host budget.
#include <algorithm>
#include <cmath>
#include <random>

#include "engines/cuda/layout.hpp"
#include "engines/engine.hpp"
#include "operations/shared/transform_job.hpp"
#include "operations/task.hpp"
#include "schedule/planner.hpp"
#include "schedule/report.hpp"
#include "support/catch.hpp"
#include "support/text.hpp"

using namespace bigfft;
using namespace bigfft::detail;

namespace {

/// Of a few MiB to some tens: long and thin, thin and long, prime, or with a few batches.
Field awkward_field(std::mt19937& random) {
  const auto between = [&](Index low, Index high) {
    return low + static_cast<Index>(random() % (high - low + 1));
  };
  Field field{.shape = Shape(between(1, 3), 1), .type = random() % 2 == 0 ? Type::float32 : Type::complex64};
  const Index values = between(1 << 20, 1 << 22);
  for (Index& length : field.shape) length = between(2, random() % 2 == 0 ? 9 : 200);
  Index& longest = field.shape[between(0, std::ssize(field.shape) - 1)];
  longest = std::max<Index>(8, values / (product(field.shape) / longest));
  if (random() % 3 != 0) longest = round_up(longest, longest > 4000 ? 1000 : 8);
  if (field.shape.size() == 3 && random() % 4 == 0)
    field.axes = random() % 2 == 0 ? std::vector{1, 2} : std::vector{0, 1};
  return field;
}

void check_budgets(const Job& job, const EngineModel& model) {
  INFO(job.text() << "on " << name_of(model.backend));
  Planner planner(job,
                  {.inputs = {{.is_file = true}}, .outputs = {{.is_file = true}}, .scratch = Scratch::shared},
                  model);
  double least_seconds = HUGE_VAL;
  double least_calls = HUGE_VAL;
  for (Index budget = MiB; budget < 8 * job.output_array().bytes(); budget += budget / 4) {
    const std::optional<Schedule> schedule = planner.within({model.backend, {}, 2, GiB, budget});
    CAPTURE(budget, least_seconds, least_calls);
    if (!schedule) {
      CHECK(least_seconds == HUGE_VAL);
      continue;
    }
    CAPTURE(schedule->seconds, schedule->disk_calls, schedule->scratch_bytes, schedule->passes.size());
    CHECK(schedule->seconds <= 2 * least_seconds);
    // Calls take little of the time if there are under a thousand, or if they are long.
    const double long_calls = static_cast<double>(movement_of(*schedule).disk_bytes) / (32 * KiB);
    CHECK(schedule->disk_calls <= std::max(2 * least_calls + 1000, long_calls));
    least_seconds = std::min(least_seconds, schedule->seconds);
    least_calls = std::min(least_calls, schedule->disk_calls);
  }
}

}  // namespace

TEST_CASE("A larger host budget never doubles the time, or the reads and writes") {
  std::vector<EngineModel> models{cuda_model_without_gpu()};
#ifdef BIGFFT_HAS_CPU_ENGINE
  models.push_back(make_cpu_engine(2)->model());
#endif
  for (const EngineModel& model : models) {
    check_budgets(transform_job(Problem{.shape = {800000, 4}, .type = Type::float32}), model);
    std::mt19937 random(1);
    for (int trial = 0; trial < trials(12); ++trial) {
      const Field field = awkward_field(random);
      check_budgets(trial % 3 == 2 ? call_of({field, Poisson{}}).job
                                   : transform_job(Problem{field.shape, field.type, field.axes,
                                                           static_cast<Direction>(trial % 3)}),
                    model);
    }
  }
}
