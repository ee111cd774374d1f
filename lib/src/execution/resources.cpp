#include "execution/resources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engines/cuda/layout.hpp"
#include "engines/gpus.hpp"
#include "execution/gpu_choice.hpp"
#include "schedule/deal.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

Options settle_backend(Options options, bool planning_only) {
  constexpr int max_threads = 4096;
  if (options.threads < 0 || options.threads > max_threads) {
    throw InvalidArgument(
        fmt::format("cannot use {} threads; the limit is {}", options.threads, max_threads));
  }
  if (options.device_memory < 0 || options.host_memory < 0)
    throw InvalidArgument("a memory budget is negative");
  if (options.backend < Backend::automatic || options.backend > Backend::cpu) {
    throw InvalidArgument(fmt::format("{} is not a valid back end", static_cast<int>(options.backend)));
  }
  options.device_memory = std::min(options.device_memory, unlimited);
  options.host_memory = std::min(options.host_memory, unlimited);
  if (options.threads == 0) options.threads = usable_cores();
  const bool names_gpus = !gpus_of(options).empty();
  if (options.backend == Backend::automatic)
    options.backend = names_gpus || count_gpus() > 0 ? Backend::cuda : Backend::cpu;
  if (options.backend == Backend::cuda) return settle_gpus(options, planning_only);
  if (names_gpus) throw InvalidArgument("`gpu` names a GPU, but the back end is cpu; drop one of the two");
  return options;
}

Options share_one_memory(Options options, Index host_default, Index device_default) {
  const auto beside = [&](Index other) { return std::max(host_default - other, host_default / 8); };
  if (options.device_memory == 0) {
    options.device_memory =
        std::min(device_default, beside(options.host_memory > 0 ? options.host_memory : host_default / 2));
  }
  if (options.host_memory == 0) options.host_memory = beside(options.device_memory);
  return options;
}

Options settle_budgets(Options options, int processes, Index gpu_processes) {
  if (options.gpu && is_integrated(*options.gpu)) {
    return share_one_memory(options, default_host_budget(processes),
                            default_budget_of_gpus(options, gpu_processes));
  }
  if (options.host_memory == 0) options.host_memory = default_host_budget(processes);
  if (options.device_memory == 0) {
    constexpr Index modest_gpu = 4 * GiB;
    // On the CPU the host budget is the limit, and the one to name when a job does not fit.
    const Index otherwise = options.backend == Backend::cpu ? unlimited : modest_gpu;
    options.device_memory = options.gpu ? default_budget_of_gpus(options, gpu_processes) : otherwise;
  }
  return options;
}

Resources::Resources(const Options& options, bool planning_only)
    : options_(settle_budgets(settle_backend(options, planning_only))) {
  if (options_.backend == Backend::cpu) {
    engines_.push_back(make_cpu_engine(options_.threads));
  } else if (options_.gpu) {
    constexpr Index page = 4 * KiB;
    const std::vector<int> gpus = gpus_of(options_);
    const Index staging_bytes = engine_host_bytes(options_, 0) / std::ssize(gpus) / page * page;
    host_threads_ = std::make_unique<ThreadPool>(options_.threads);
    for (const int gpu : gpus)
      start_gpu(gpu, [&] { engines_.push_back(make_cuda_engine(gpu, *host_threads_, staging_bytes)); });
  }
  join_engines();
}

Resources::Resources(const Options& options, std::vector<std::unique_ptr<Engine>> engines)
    : options_(options), engines_(std::move(engines)) {
  join_engines();
}

void Resources::join_engines() {
  model_ = engines_.empty() ? cuda_model_without_gpu() : engine().model();
  // GPUs of different kinds may need different workspaces.
  for (int index = 1; index < std::ssize(engines_); ++index) {
    model_.footprint = [earlier = model_.footprint, own = engine(index).model().footprint](const Pass& pass,
                                                                                           bool exact) {
      return std::ranges::max(earlier(pass, exact), own(pass, exact), {}, &Footprint::shared_bytes);
    };
  }
  model_.names.assign(options_.backend == Backend::cpu ? engines_.size() : 0, "cpu");
  for (const int gpu : gpus_of(options_)) model_.names.push_back(fmt::format("cuda:{}", gpu));
  for (int index = 0; index < model_.count(); ++index)
    device_arenas_.emplace_back([this, index](Index bytes) { return engine(index).allocate_tiles(bytes); });
#ifdef BIGFFT_CORES_HELP_GPUS
  if (model_.has_card) {
    host_engine_ = make_cpu_engine(1);
    model_.host = helping_cores(host_engine_->model(), options_.threads);
  }
#endif
  if (!engines_.empty())
    engine_threads_ =
        std::make_unique<ThreadPool>(model_.count() + (model_.host ? 1 : 0), ThreadPool::Size::fixed);
}

Index Resources::overhead_bytes() const {
  Index most = 0;
  for (const auto& each : engines_) most = std::max(most, each->overhead_bytes());
  return most;
}

Resources::Need Resources::Need::beside(const Need& other) const {
  return {std::max(device_bytes, other.device_bytes),
          std::max(workspace_bytes, other.workspace_bytes),
          std::max(arena_bytes, other.arena_bytes),
          other_bytes + other.other_bytes,
          stages || other.stages,
          std::max(dealt_bytes, other.dealt_bytes),
          kept_card_bytes + other.kept_card_bytes};
}

Memory Resources::memory_for(const Need& need) const {
  return {.device_bytes = need.device_bytes + need.kept_card_bytes,
          .workspace_bytes = need.workspace_bytes,
          .host_bytes = need.arena_bytes + need.other_bytes +
                        (need.stages ? engine_host_bytes(options_, need.device_bytes) : 0),
          .overhead_bytes = overhead_bytes()};
}

Memory Resources::memory() const {
  Memory memory = memory_for(held());
  memory.device_bytes += device_arenas_[0].outgrown_bytes();
  memory.host_bytes += host_arena_.outgrown_bytes();
  return memory;
}

void Resources::reserve(const Need& need) {
  const Index captured = device_arenas_[0].outgrown_bytes(need.device_bytes);
  if (const Index beside = captured + kept_card_bytes() + need.kept_card_bytes;
      beside > 0 && beside + need.device_bytes > options_.device_memory) {
    const Index smallest = round_up(beside + need.device_bytes, KiB);
    throw BudgetTooSmall(
        fmt::format("a device budget of {} is too small: this plan and the earlier ones need {}{}",
                    bytes_text(options_.device_memory), size_option_text(smallest),
                    captured > 0 ? "; make all plans before capturing any in a CUDA graph" : ""),
        Budget::device, smallest);
  }
  const Index together =
      memory_for(held().beside(need)).host_bytes + host_arena_.outgrown_bytes(need.arena_bytes);
  const Index largest_job = std::max(largest_job_bytes_, need.device_bytes + need.arena_bytes);
  const Index least = model_.has_card ? together : largest_job + kept_bytes() + need.other_bytes;
  if (least > options_.host_memory) {
    const Index smallest = round_up(least, KiB);
    throw BudgetTooSmall(
        fmt::format("a host budget of {} is too small: this plan and the earlier ones need {}",
                    bytes_text(options_.host_memory), size_option_text(smallest)),
        Budget::host, smallest);
  }
  if (together > options_.host_memory) {
    device_arenas_[0].limit(need.device_bytes);
    host_arena_.limit(need.arena_bytes);
  }
  largest_job_bytes_ = largest_job;
  device_arenas_[0].reserve(need.device_bytes);
  for (Arena& arena : std::span(device_arenas_).subspan(1)) arena.reserve(need.dealt_bytes);
  host_arena_.reserve(need.arena_bytes);
  workspace_bytes_ = std::max(workspace_bytes_, need.workspace_bytes);
  stages_ |= need.stages;
}

Buffer Resources::keep(Index bytes, Budget budget) {
  if (bytes == 0) return {};
  const Buffer memory =
      budget == Budget::host ? engine().allocate_near(bytes) : engine().allocate_tiles(bytes);
  const auto total = budget == Budget::host ? kept_bytes_ : kept_card_bytes_;
  *total += bytes;
  return {memory.get(), [memory, bytes, total](std::byte* /*data*/) { *total -= bytes; }};
}

Index Resources::keepable_on_card() const {
  return std::min(options_.device_memory / 4 - kept_card_bytes(),
                  options_.device_memory - memory().device_bytes);
}

std::mutex& Resources::checked_mutex() {
  const std::scoped_lock lock(busy_threads_mutex_);
  if (busy_threads_.contains(std::this_thread::get_id())) {
    throw InvalidArgument("a monitor or a function on tiles cannot use the context that is calling it");
  }
  return mutex_;
}

Resources::CallbackScope::CallbackScope(Resources& resources) : resources_(resources) {
  const std::scoped_lock lock(resources_.busy_threads_mutex_);
  resources_.busy_threads_.insert(std::this_thread::get_id());
}

Resources::CallbackScope::~CallbackScope() {
  const std::scoped_lock lock(resources_.busy_threads_mutex_);
  resources_.busy_threads_.erase(resources_.busy_threads_.find(std::this_thread::get_id()));
}

}  // namespace bigfft::detail
