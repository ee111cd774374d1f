#include "files/file_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engines/gpus.hpp"
#include "execution/caller_stores.hpp"
#include "files/commit/paths.hpp"
#include "files/holes.hpp"
#include "files/start_up.hpp"
#include "schedule/planner.hpp"
#include "stores/room.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// As many threads read or write an array as its share of the host budget can give buffers to: an eighth, or
/// less if there are many arrays.
int workers_for(Index bytes_each, int threads, Index host_budget, const OpenedJob& opened) {
  const Index share =
      host_budget / std::max<Index>(8, 2 * (std::ssize(opened.inputs) + std::ssize(opened.outputs)));
  return static_cast<int>(std::clamp<Index>(share / std::max<Index>(1, bytes_each), 1, threads));
}

std::filesystem::path folder_for(const std::filesystem::path& output) {
  return folder_of(link_target(output));
}

}  // namespace

FilePlan::FilePlan(Team& team, const FileJob& job, const OpenedJob& opened, Options given)
    : team_(team), job_(job), opened_(opened) {
  if (!opened.can_resume()) given.scratch = scratch_folder();
  const bool is_small = ranks() == 1 && is_over_before_cuda_starts(opened.job(), given);
  if (is_small) given.backend = Backend::cpu;
  const bool waits_for_cuda = team.size() == 1 && given.backend != Backend::cpu && !job.dry_run;
  const std::jthread reader = waits_for_cuda ? read_ahead(opened) : std::jthread();
  // All ranks must arrive at one schedule, so they plan with the same figures.
  Options options = team.share_node(given, job.dry_run);
  options.threads = static_cast<int>(team.least(options.threads));
  options.device_memory = team.least(options.device_memory);
  options.host_memory = team.least(options.host_memory);
  team.together([&] {
    options = resources_.emplace(options, job.dry_run).options();
    const bool fell_back = given.backend == Backend::automatic && options.backend == Backend::cpu;
    say(fmt::format("{}, on the {} back end{}{}", opened.opening_lines[0], name_of(options.backend),
                    ranks() > 1 ? fmt::format(" with {} ranks", ranks()) : "",
                    is_small    ? " (too small a job to wait for a GPU)"
                    : fell_back ? fmt::format(" ({})", why_no_gpu())
                                : ""));
    for (const std::string& warning : std::span(opened.opening_lines).subspan(1)) say(warning);
    schedule_ = best_schedule();
    if (schedule_.is_slower_than_any_disk() && schedule_.seconds > 10)
      say("warning: these tiles cut the files into short runs; a larger `host_memory` may be many times "
          "faster");
  });
  team.require_same(name_of(options.backend) + schedule_.text(),
                    "they need the same back end and kind of GPU");
  if (team.least(given.host_memory) == 0 && !job.assumed_ranks) make_room_for_files();
}

int FilePlan::workers(Index bytes_each) const {
  return workers_for(bytes_each, resources_->options().threads, resources_->options().host_memory, opened_);
}

void FilePlan::say(const std::string& message) const {
  if (team_.rank() == 0 && job_.on_message) job_.on_message(message);
}

/// Files on tmpfs take memory from a default budget. A smaller budget may need more scratch in turn.
void FilePlan::make_room_for_files() {
  Options options = resources_->options();
  const Index whole = options.host_memory;
  const Index available = available_host_memory();
  while (true) {
    Index budget = 0;
    team_.together([&] { budget = budget_beside_files(whole, file_bytes_in_memory(), available); });
    budget = team_.least(budget);
    if (budget >= options.host_memory) return;
    options.host_memory = budget;
    team_.together([&] {
      resources_.emplace(options, job_.dry_run);
      schedule_ = best_schedule();
    });
  }
}

std::filesystem::path FilePlan::scratch_folder() const {
  if (!job_.scratch.empty()) return job_.scratch;
  return opened_.result.output.empty() ? "." : folder_for(opened_.result.output);
}

Index FilePlan::file_bytes_in_memory() const {
  Index bytes = is_in_memory(scratch_folder()) ? schedule_.scratch_bytes : 0;
  for (const auto& output : opened_.outputs)
    bytes += is_in_memory(folder_for(output->description().path)) ? output->disk_bytes() : 0;
  return bytes;
}

/// An output can gather the chunks that tiles cut, so whole ones are not worth a pass, or a refusal.
Schedule FilePlan::best_schedule() const {
  Setting wanted = setting();
  const auto plan = [&] {
    return plan_job(opened_.job(), wanted, resources_->model(), resources_->options());
  };
  Schedule any = plan();
  bool has_chunks = false;
  for (std::size_t i = 0; i < opened_.routes.size(); ++i) {
    const std::optional<std::size_t>& file = opened_.routes[i].file;
    if (!file || product(opened_.outputs[*file]->grain()) == 1) continue;
    const Shape grain = opened_.outputs[*file]->grain();
    wanted.outputs[i].grain.assign(grain.end() - opened_.job().rank(), grain.end());
    has_chunks = true;
  }
  if (!has_chunks) return any;
  try {
    Schedule whole = plan();
    if (whole.passes.size() <= any.passes.size() && whole.scratch_bytes <= any.scratch_bytes) return whole;
  } catch (const BudgetTooSmall&) {
    // The other schedule fits.
  }
  return any;
}

Setting FilePlan::setting() const {
  const auto reserved = [this](Index host_budget) {
    const auto for_workers = [&](Index each) {
      return workers_for(each, resources_->options().threads, host_budget, opened_) * each;
    };
    // The sums, the results that are made of them, and the points of their plot.
    Index bytes = exchange_bytes_for(ranks(), host_budget) + 3 * opened_.job().sums() * Index{sizeof(double)};
    for (const auto& array : opened_.inputs) bytes += array ? for_workers(array->reader_bytes()) : 0;
    for (std::size_t i = 0; i < opened_.outputs.size(); ++i) bytes += for_workers(opened_.writer_bytes(i));
    for (std::size_t i = 0; i < opened_.fills_holes.size(); ++i) {
      if (opened_.fills_holes[i])
        bytes += MeanFilledSource::bytes_for(opened_.job().input_array(i), opened_.result.axes);
    }
    return bytes;
  };
  Setting setting{.outputs = std::vector(opened_.job().outputs.size(), Endpoint{.is_file = true}),
                  .ranks = ranks(),
                  .scratch = opened_.can_resume() ? Scratch::shared : Scratch::per_rank,
                  .wants_resume = job_.resume,
                  .reserved = reserved};
  for (const auto& array : opened_.inputs)
    setting.inputs.push_back({.is_file = true, .grain = array ? array->grain() : Shape()});
  for (std::size_t i = 0; i < opened_.routes.size(); ++i) {
    if (const ArrayStore* store = opened_.routes[i].store)
      setting.outputs[i].grain = grain_of(store->chunks(), opened_.call.outputs[i]);
  }
  return setting;
}

}  // namespace bigfft::detail
