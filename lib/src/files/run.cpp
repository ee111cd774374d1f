#include "files/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "execution/executor.hpp"
#include "execution/signs.hpp"
#include "files/file_plan.hpp"
#include "files/overflow.hpp"
#include "files/preview.hpp"
#include "files/request_output.hpp"
#include "files/resume/run_files.hpp"
#include "files/spectrum_formats.hpp"
#include "files/verify.hpp"
#include "recipes/recipes.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

constexpr int most_assumed_ranks = 1 << 20;

/// One file job on one rank, from its checks to its commit.
class FileRun {
 public:
  FileRun(Team& team, const FileJob& job, const FileOperation& operation) : team_(team), job_(job) {
    const auto* transform = std::get_if<FileTransform>(&operation);
    const auto* spectrum = std::get_if<FileSpectrum>(&operation);
    has_function_ = std::holds_alternative<Operator>(operation);
    verifies_ = transform != nullptr && transform->verify;
    picture_ = spectrum != nullptr ? spectrum->plot : job.preview;
    team.together([&] {
      if (team.rank() == 0 && !job.dry_run && !job.output.empty())
        RunFiles::recover(without_last_slash(job.output), job.on_message);
    });
    team.together([&] {
      if (job.assumed_ranks &&
          (!job.dry_run || *job.assumed_ranks < 1 || *job.assumed_ranks > most_assumed_ranks))
        throw InvalidArgument(
            fmt::format("only a dry run can assume ranks, and 1 to {}", most_assumed_ranks));
      request_ = resolve(job, operation);
    });
    team.require_same(fmt::format("{} {} {} {} {} {} {} {} {}", request_.fingerprint,
                                  request_.result.output.string(), picture_.string(), job.scratch.string(),
                                  job.force, job.resume, job.restart, job.dry_run, verifies_),
                      "they must all get the same options and see the same input");
  }

  FileResult plan(const Options& options) {
    FilePlan plan(team_, job_, request_, options);
    request_.result.report = planned_report(plan.schedule(), plan.resources());
    request_.result.report.memory.overhead_bytes = 0;
    return request_.result;
  }

  FileResult run(const Options& options, const Monitor& monitor) {
    check_picture_name();
    RunFiles files(team_, description());
    FileJob planned = job_;
    planned.resume |= files.continues();
    FilePlan plan(team_, planned, request_, files.replayed(options));
    const Schedule& schedule = plan.schedule();
    files.start({schedule.text(),
                 schedule.resumable,
                 schedule.scratch_bytes,
                 plan.resources().options(),
                 {plan.workers(request_.writer_bytes)}});
    files.attempt([&] {
      compute(plan, files, monitor);
      if (verifies_) verify(plan, files, monitor);
    });
    if (verifies_) check_error(files);
    team_.together([&] {
      if (!request_.output)
        files.write_side_file(
            0, [&](const auto& append) { write_spectrum_csv(request_.result.spectrum, append); });
      if (!picture_.empty())
        files.write_side_file(request_.output ? 0 : 1,
                              [&](const auto& append) { append(draw(plan, files)); });
    });
    files.commit([&] {
      request_.result.report.seconds = clock_.seconds();
      if (job_.before_commit) job_.before_commit(request_.result);
    });
    request_.result.report.seconds = clock_.seconds();
    return request_.result;
  }

 private:
  void check_picture_name() const {
    const std::string format = request_.job.outputs.empty() ? ".svg" : ".png";
    if (picture_.has_extension() && lower_case(picture_.extension().string()) != format) {
      throw InvalidArgument(
          fmt::format("{} would hold {} data; end its name in {}", picture_.string(), format, format));
    }
  }

  RunDescription description() const {
    RunDescription run{.fingerprint = request_.fingerprint,
                       .fingerprint_is_whole = !has_function_,
                       .force = job_.force,
                       .resume = job_.resume,
                       .restart = job_.restart,
                       .scratch = job_.scratch,
                       .on_message = job_.on_message};
    request_.output ? run.arrays.push_back(request_.output.get())
                    : run.side_files.push_back(request_.result.output);
    if (!picture_.empty()) run.side_files.push_back(picture_);
    for (const auto& array : request_.inputs) {
      run.inputs.push_back({run.inputs.empty() ? job_.input.string() : array->files().at(0), array->files(),
                            [&array] { return array->identity(); }});
    }
    return run;
  }

  void compute(FilePlan& plan, RunFiles& files, const Monitor& monitor) {
    std::optional<Executor> executor;
    std::vector<double> sums;
    Progress latest;
    const auto watch = [&](const Progress& progress) {
      if (monitor) monitor(latest = progress);
    };
    Execution execution{.monitor = watch, .checkpointer = plan.schedule().resumable ? &files : nullptr};
    team_.together([&] {
      for (const auto& array : request_.inputs) {
        sources_.push_back(array->open(plan.workers(array->reader_bytes())));
        execution.inputs.push_back({sources_.back().get()});
      }
      executor.emplace(plan.resources(), team_, plan.schedule(),
                       team_.exchange_bytes(plan.resources().options().host_memory));
      sums.resize(request_.job.sums());
    });
    if (request_.job.refuses_signed_input) check_input_signs(plan, monitor);
    FileResult& result = request_.result;
    std::optional<FiniteSink> output;
    if (request_.output)
      execution.outputs.push_back({.sink = &output.emplace(files.output(0), request_.job)});
    execution.sums = sums;
    result.report = executor->run(execution);
    take_largest(result.report.memory, team_);
    if (const Reduce* reduce = request_.job.reduction();
        reduce != nullptr && std::holds_alternative<Binning>(reduce->kind)) {
      result.spectrum = power_spectrum(request_.job, sums);
    } else if (reduce != nullptr) {
      result.peak = peak_of(request_.job, sums);
      if (!result.peak.distinct)
        say("warning: the correlation has no single peak, as another value is as high to rounding; try "
            "--phase "
            "or --precision double");
    }
    team_.together([&] { require_finite(result.spectrum, request_.job); });
    const Stopwatch clock;
    files.finish_arrays([&] { watch(latest); });
    count_clipped(files);
    result.report.passes.back().seconds += clock.seconds();
    result.report.passes.back().write_seconds += clock.seconds();
  }

  void say(const std::string& message) const {
    team_.together([&] {
      if (team_.rank() == 0 && job_.on_message) job_.on_message(message);
    });
  }

  void check_input_signs(FilePlan& plan, const Monitor& monitor) {
    const Array& input = request_.job.input_array();
    const Progress none_yet{.passes = static_cast<int>(plan.schedule().passes.size()),
                            .bytes_total = input.bytes(),
                            .iterations = plan.schedule().rounds};
    const bool has_negatives =
        check_signs(*sources_[0], input, request_.inputs[0]->grain(),
                    std::span(plan.resources().host_arena(), plan.schedule().arena_bytes),
                    plan.resources().engine(), team_, [&] {
                      if (monitor) monitor(none_yet);
                    });
    if (has_negatives) say("warning: " + job_.input.string() + " has negative values, which count as 0");
  }

  void count_clipped(const RunFiles& files) {
    double clipped = request_.output ? static_cast<double>(files.output(0).clipped()) : 0;
    team_.sum({&clipped, 1});
    FileResult& result = request_.result;
    result.clipped = static_cast<Index>(clipped);
    if (result.clipped == 0) return;
    say(fmt::format("warning: clipped {} of {} values to the range of {}{}", result.clipped,
                    product(request_.output->description().shape),
                    request_.output->description().number.name(),
                    result.report.resumed_tiles > 0 ? ", not counting any before the run was resumed" : ""));
  }

  /// Reads the input again in the tiles that read it first, which fit the arena and do not cut chunks.
  void verify(FilePlan& plan, RunFiles& files, const Monitor& monitor) {
    const Schedule& schedule = plan.schedule();
    const Pass& first = schedule.passes[schedule.last_reader[schedule.inputs[0]]];
    const Array& input = request_.job.input_array();
    // The tiles of a split axis are not boxes of the file.
    const Shape stretch = run_shape(input.shape, schedule.arena_bytes / size_of(input.type));
    const Box all = box_of(input.shape);
    const Box share = !schedule.split     ? first.shares[team_.rank()]
                      : team_.rank() == 0 ? all
                                          : with_range(all, 0, 0, 0);
    const Tiling tiles(share, schedule.split ? stretch : first.tile);
    const auto box_at_tile = [&](const Box& part) {
      return schedule.split ? part : first.box_in(first.ports[0].array, part);
    };
    const auto passes = static_cast<int>(schedule.passes.size());
    Progress progress{passes, passes + 1, 0,
                      share.size() > 0 ? box_at_tile(share).size() * size_of(input.type) : 0};
    Verifier verifier(request_.job);
    team_.together([&] {
      for (Index tile = 0; tile < tiles.count(); ++tile) {
        const View buffer = dense_view(plan.resources().host_arena(), request_.job.input_array().type,
                                       box_at_tile(tiles[tile]));
        verifier.add(sources_[0]->read(buffer).at(0), plan.resources().engine().host_threads());
        progress.bytes_done += buffer.bytes();
        if (monitor) monitor(progress);
      }
    });
    std::vector<double> sums = verifier.sums();
    team_.sum(sums);
    double error = 0;
    team_.together([&] { error = team_.rank() == 0 ? verifier.error(sums, files.output(0)) : 0; });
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

  std::string draw(FilePlan& plan, const RunFiles& files) const {
    if (!request_.output) return spectrum_svg(request_.result.spectrum, job_.input.filename().string());
    return render_preview(request_, files.output(0),
                          std::span(plan.resources().host_arena(), plan.schedule().arena_bytes));
  }

  Stopwatch clock_;
  Team& team_;
  const FileJob& job_;
  bool verifies_;
  bool has_function_;
  fs::path picture_;  ///< The preview or the plot.
  Request request_;
  std::vector<std::unique_ptr<Source>> sources_;
};

}  // namespace

FileResult run_on_files(Team& team, const FileJob& job, const FileOperation& operation,
                        const Options& options, const Monitor& monitor) {
  FileRun run(team, job, operation);
  return job.dry_run ? run.plan(options) : run.run(options, monitor);
}

}  // namespace bigfft::detail
