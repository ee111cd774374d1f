#include "files/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engines/gpus.hpp"
#include "execution/executor.hpp"
#include "files/overflow.hpp"
#include "files/preview.hpp"
#include "files/request_imaging.hpp"
#include "files/room.hpp"
#include "files/run_files.hpp"
#include "files/spectrum_formats.hpp"
#include "files/start_up.hpp"
#include "files/verify.hpp"
#include "recipes/recipes.hpp"
#include "schedule/planner.hpp"
#include "support/machine.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

constexpr int most_assumed_ranks = 1 << 20;

/// As many threads read or write an array as an eighth of the host budget can give buffers to.
int workers_for(Index bytes_each, int threads, Index host_budget) {
  return static_cast<int>(std::clamp<Index>(host_budget / 8 / std::max<Index>(1, bytes_each), 1, threads));
}

int readers_for(const InputArray& array, int threads, Index host_budget) {
  return workers_for(array.reader_bytes(), threads, host_budget);
}

/// One file job on one rank, from its checks to its commit.
class FileRun {
 public:
  FileRun(Team& team, const FileJob& job, const FileOperation& operation) : team_(team), job_(job) {
    const auto* transform = std::get_if<FileTransform>(&operation);
    const auto* spectrum = std::get_if<FileSpectrum>(&operation);
    verifies_ = transform != nullptr && transform->verify;
    picture_ = spectrum != nullptr ? spectrum->plot : job.preview;
    team.together([&] {
      if (job.assumed_ranks && (!job.dry_run || ranks() < 1 || ranks() > most_assumed_ranks))
        throw InvalidArgument(
            fmt::format("only a dry run can assume ranks, and 1 to {}", most_assumed_ranks));
      request_ = resolve(job, operation);
    });
    team.require_same(
        fmt::format("{} {} {} {} {} {} {} {}", request_.fingerprint, request_.result.output.string(),
                    picture_.string(), job.scratch.string(), job.force, job.resume, job.dry_run, verifies_),
        "they must all get the same options and see the same input");
  }

  FileResult plan(const Options& options) {
    make_plan(options);
    request_.result.report = planned_report(schedule_, *resources_);
    request_.result.report.memory.overhead_bytes = 0;
    return request_.result;
  }

  FileResult run(const Options& options, const Monitor& monitor) {
    team_.together([&] {
      if (team_.rank() == 0) check_paths();
    });
    RunFiles files(team_, job_, request_);
    make_plan(files.replayed(options));
    std::optional<Destination> picture;
    team_.together([&] {
      if (team_.rank() == 0 && !picture_.empty()) picture.emplace(picture_, job_.force);
    });
    const Options& settled = resources_->options();
    files.start(schedule_, settled, workers_for(request_.writer_bytes, settled.threads, settled.host_memory));
    try {
      compute(files, monitor);
      if (verifies_) verify(files, monitor);
    } catch (const InvalidArgument&) {
      files.abandon();
      throw;
    } catch (const Cancelled& error) {
      if (!files.keep_if_resumable()) throw;
      throw Cancelled(fmt::format("{}; progress is saved, and --resume continues from there", error.what()));
    } catch (...) {
      files.keep_if_resumable();
      throw;
    }
    if (verifies_) check_error(files);
    team_.together([&] {
      if (picture) picture->write([&](const auto& append) { append(draw(files)); });
      files.finish_writing(request_.result.spectrum);
      request_.result.report.seconds = clock_.seconds();
      if (team_.rank() == 0 && job_.before_commit) job_.before_commit(request_.result);
      // The output comes last, so that a job that fails leaves the old one.
      if (picture) picture->commit();
    });
    files.commit();
    return request_.result;
  }

 private:
  int ranks() const { return job_.assumed_ranks.value_or(team_.size()); }

  void check_paths() const {
    std::vector<std::string> inputs;
    for (const auto& array : request_.inputs) std::ranges::copy(array->files(), std::back_inserter(inputs));
    check_destination(request_.result.output, job_.force, inputs,
                      request_.output && request_.output->is_folder());
    const fs::path output = link_target(request_.result.output);
    std::error_code ignored;
    if (!job_.scratch.empty() && !fs::is_directory(job_.scratch, ignored)) {
      throw InvalidArgument(
          fmt::format("there is no scratch folder {}; create it first", job_.scratch.string()));
    }
    if (picture_.empty()) return;
    check_destination(picture_, job_.force, inputs);
    const std::string format = request_.job.outputs.empty() ? ".svg" : ".png";
    if (picture_.has_extension() && lower_case(picture_.extension().string()) != format) {
      throw InvalidArgument(
          fmt::format("{} would hold {} data; end its name in {}", picture_.string(), format, format));
    }
    if (const fs::path picture = link_target(picture_);
        picture.filename() == output.filename() &&
        fs::equivalent(folder_of(picture), folder_of(output), ignored)) {
      throw InvalidArgument(
          fmt::format("{} is named for both the output and the picture", picture_.string()));
    }
  }

  void make_plan(Options given) {
    const bool is_small = ranks() == 1 && is_over_before_cuda_starts(request_.job, given);
    if (is_small) given.backend = Backend::cpu;
    const bool waits_for_cuda = team_.size() == 1 && given.backend != Backend::cpu && !job_.dry_run;
    const std::jthread reader = waits_for_cuda ? read_ahead(request_) : std::jthread();
    // All ranks must arrive at one schedule, so they plan with the same figures.
    Options options = team_.share_node(given, job_.dry_run);
    options.threads = static_cast<int>(team_.least(options.threads));
    options.device_memory = team_.least(options.device_memory);
    options.host_memory = team_.least(options.host_memory);
    team_.together([&] {
      resources_.emplace(options, job_.dry_run);
      options = resources_->options();
      if (team_.rank() == 0 && job_.on_message) {
        const bool fell_back = given.backend == Backend::automatic && options.backend == Backend::cpu;
        job_.on_message(fmt::format("{}, on the {} back end{}{}", request_.summary, name_of(options.backend),
                                    ranks() > 1 ? fmt::format(" with {} ranks", ranks()) : "",
                                    is_small    ? " (too small a job to wait for a GPU)"
                                    : fell_back ? fmt::format(" ({})", why_no_gpu())
                                                : ""));
        for (const std::string& warning : request_.warnings) job_.on_message(warning);
      }
      schedule_ = schedule_for(options);
      if (team_.rank() == 0 && job_.on_message && schedule_.crawls() && schedule_.seconds > 10)
        job_.on_message(
            "these tiles cut the files into short runs; a larger --host-memory may be many times faster");
    });
    team_.require_same(name_of(options.backend) + schedule_.text(),
                       "they need the same back end and kind of GPU");
    if (team_.least(given.host_memory) == 0 && !job_.assumed_ranks) make_room_for_files(options);
  }

  /// Files on tmpfs take memory from a default budget. A smaller budget may need more scratch in turn.
  void make_room_for_files(Options options) {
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
        schedule_ = schedule_for(options);
      });
    }
  }

  Index file_bytes_in_memory() const {
    const fs::path folder = folder_of(link_target(request_.result.output));
    return (request_.output && is_in_memory(folder) ? request_.output->disk_bytes() : 0) +
           (is_in_memory(job_.scratch.empty() ? folder : job_.scratch) ? schedule_.scratch_bytes : 0);
  }

  /// An output can gather the chunks that tiles cut, so whole ones are not worth a pass, or a refusal.
  Schedule schedule_for(const Options& options) {
    Setting wanted = setting(options.threads);
    Schedule any = plan_job(request_.job, wanted, resources_->model(), options);
    if (!request_.output || product(request_.output->grain()) == 1) return any;
    wanted.outputs[0].grain = request_.output->grain();
    try {
      Schedule whole = plan_job(request_.job, wanted, resources_->model(), options);
      if (whole.passes.size() <= any.passes.size() && whole.scratch_bytes <= any.scratch_bytes) return whole;
    } catch (const BudgetTooSmall&) {
      // The other schedule fits.
    }
    return any;
  }

  Setting setting(int threads) const {
    const auto reserved = [this, threads](Index host_budget) {
      // The sums of a power spectrum, its columns and the points of its plot.
      Index bytes =
          exchange_bytes_for(ranks(), host_budget) + 3 * request_.job.sums() * Index{sizeof(double)};
      for (const auto& array : request_.inputs) {
        if (array != nullptr) bytes += readers_for(*array, threads, host_budget) * array->reader_bytes();
      }
      return bytes + workers_for(request_.writer_bytes, threads, host_budget) * request_.writer_bytes;
    };
    Setting setting{.outputs = std::vector(request_.job.outputs.size(), Endpoint{.is_file = true}),
                    .ranks = ranks(),
                    .wants_resume = job_.resume,
                    .reserved = reserved};
    for (const auto& array : request_.inputs)
      setting.inputs.push_back({.is_file = true, .grain = array ? array->grain() : Shape()});
    return setting;
  }

  void compute(RunFiles& files, const Monitor& monitor) {
    const Options& options = resources_->options();
    std::optional<Executor> executor;
    std::vector<double> sums;
    Progress latest;
    const auto watch = [&](const Progress& progress) {
      if (monitor) monitor(latest = progress);
    };
    Execution execution{.monitor = watch, .checkpointer = schedule_.resumable ? &files : nullptr};
    team_.together([&] {
      for (const auto& array : request_.inputs) {
        sources_.push_back(array->open(readers_for(*array, options.threads, options.host_memory)));
        execution.inputs.push_back({sources_.back().get()});
      }
      executor.emplace(*resources_, team_, schedule_, team_.exchange_bytes(options.host_memory));
      sums.resize(request_.job.sums());
    });
    std::vector<std::string> identities;
    for (const auto& array : request_.inputs) identities.push_back(array->identity());
    NegativeWatch negatives(*sources_[0]);
    if (request_.drops_negatives) execution.inputs[0].source = &negatives;
    FileResult& result = request_.result;
    std::optional<FiniteSink> output;
    if (files.output() != nullptr)
      execution.outputs.push_back({.sink = &output.emplace(*files.output(), request_.job)});
    execution.sums = sums;
    result.report = executor->run(execution);
    take_largest(result.report.memory, team_);
    team_.together([&] {
      for (std::size_t i = 0; i < identities.size(); ++i) {
        if (request_.inputs[i]->identity() == identities[i]) continue;
        throw InvalidArgument(fmt::format("{} changed while it was being read; run again",
                                          i == 0 ? job_.input.string() : request_.inputs[i]->files().at(0)));
      }
    });
    if (team_.least(negatives.saw_any() ? 0 : 1) == 0)
      say(job_.input.string() + " has negative values, which count as 0");
    if (const Reduce* reduce = request_.job.reduction();
        reduce != nullptr && std::holds_alternative<Binning>(reduce->kind)) {
      result.spectrum = power_spectrum(request_.job, sums);
    } else if (reduce != nullptr) {
      result.peak = peak_of(request_.job, sums);
    }
    team_.together([&] { require_finite(result.spectrum, request_.job); });
    const Stopwatch clock;
    files.sync_output([&] { watch(latest); });
    count_clipped(files);
    result.report.passes.back().seconds += clock.seconds();
    result.report.passes.back().write_seconds += clock.seconds();
  }

  void say(const std::string& message) const {
    team_.together([&] {
      if (team_.rank() == 0 && job_.on_message) job_.on_message(message);
    });
  }

  void count_clipped(const RunFiles& files) {
    double clipped = files.output() != nullptr ? static_cast<double>(files.output()->clipped()) : 0;
    team_.sum({&clipped, 1});
    FileResult& result = request_.result;
    result.clipped = static_cast<Index>(clipped);
    if (result.clipped == 0) return;
    say(fmt::format("clipped {} of {} values to the range of {}{}", result.clipped,
                    product(request_.output->description().shape),
                    request_.output->description().number.name(),
                    result.report.resumed_tiles > 0 ? ", not counting any before the run was resumed" : ""));
  }

  /// Reads the input again in the tiles that read it first, which fit the arena and do not cut chunks.
  void verify(RunFiles& files, const Monitor& monitor) {
    const Pass& first = schedule_.passes[schedule_.last_reader[schedule_.inputs[0]]];
    const Array& input = request_.job.input_array();
    // The tiles of a split axis are not boxes of the file.
    const Shape stretch = run_shape(input.shape, schedule_.arena_bytes / size_of(input.type));
    const Box all = box_of(input.shape);
    const Box share = !schedule_.split    ? first.shares[team_.rank()]
                      : team_.rank() == 0 ? all
                                          : with_range(all, 0, 0, 0);
    const Tiling tiles(share, schedule_.split ? stretch : first.tile);
    const auto box_at_tile = [&](const Box& part) {
      return schedule_.split ? part : first.box_in(first.ports[0].array, part);
    };
    const auto passes = static_cast<int>(schedule_.passes.size());
    Progress progress{passes, passes + 1, 0,
                      share.size() > 0 ? box_at_tile(share).size() * size_of(input.type) : 0};
    Verifier verifier(request_.job);
    team_.together([&] {
      for (Index tile = 0; tile < tiles.count(); ++tile) {
        const View buffer =
            dense_view(resources_->host_arena(), request_.job.input_array().type, box_at_tile(tiles[tile]));
        verifier.add(sources_[0]->read(buffer).at(0), resources_->engine().host_threads());
        progress.bytes_done += buffer.bytes();
        if (monitor) monitor(progress);
      }
    });
    std::vector<double> sums = verifier.sums();
    team_.sum(sums);
    double error = 0;
    team_.together([&] { error = team_.rank() == 0 ? verifier.error(sums, *files.output()) : 0; });
    team_.sum({&error, 1});
    request_.result.report.error = error;
  }

  void check_error(RunFiles& files) const {
    const double error = request_.result.report.error.value();
    const double limit = 100 * with_precision(request_.job.input_array().type, [](auto real) -> double {
                           return std::numeric_limits<decltype(real)>::epsilon();
                         });
    if (error <= limit) return;
    files.abandon();
    throw Error(
        fmt::format("verification failed: the relative L2 error is {:.3g}, above {:.3g}", error, limit));
  }

  std::string draw(const RunFiles& files) const {
    if (files.output() == nullptr)
      return spectrum_svg(request_.result.spectrum, job_.input.filename().string());
    return render_preview(request_, *files.output(),
                          std::span(resources_->host_arena(), schedule_.arena_bytes));
  }

  Stopwatch clock_;
  Team& team_;
  const FileJob& job_;
  bool verifies_;
  fs::path picture_;  ///< The preview or the plot.
  Request request_;
  std::optional<Resources> resources_;
  Schedule schedule_;
  std::vector<std::unique_ptr<Source>> sources_;
};

}  // namespace

FileResult run_on_files(Team& team, const FileJob& job, const FileOperation& operation,
                        const Options& options, const Monitor& monitor) {
  FileRun run(team, job, operation);
  return job.dry_run ? run.plan(options) : run.run(options, monitor);
}

}  // namespace bigfft::detail
