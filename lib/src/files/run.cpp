#include "files/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "execution/caller_stores.hpp"
#include "execution/executor.hpp"
#include "files/file_plan.hpp"
#include "files/holes.hpp"
#include "files/open/chosen_array.hpp"
#include "files/open/output.hpp"
#include "files/overflow.hpp"
#include "files/resume/run_files.hpp"
#include "files/table.hpp"
#include "files/verify.hpp"
#include "pictures/plot.hpp"
#include "pictures/preview.hpp"
#include "stores/layer_store.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

/// One file job on one rank, from its checks to its commit.
class FileRun {
 public:
  FileRun(Team& team, FileJob job, const FileOperation& operation, const Options& options)
      : team_(team), job_(std::move(job)) {
    if (job_.scratch.empty()) job_.scratch = options.scratch;
    team.together([&] {
      std::vector<FileArray> outputs = operation.outputs;
      outputs.push_back({job_.output, job_.output_dataset});
      for (const FileArray& output : outputs) {
        if (team.rank() == 0 && !job_.dry_run && !output.file.empty())
          RunFiles::recover(without_last_slash(located(output).file), job_.on_message);
      }
    });
    team.together([&] { opened_ = open_job(job_, operation); });
    std::string paths = opened_.result.output;
    for (const auto& output : opened_.outputs) paths += output->description().path;
    team.require_same(fmt::format("{} {} {} {} {} {} {} {} {}", opened_.fingerprint, paths,
                                  opened_.picture.string(), job_.scratch.string(), job_.force, job_.resume,
                                  job_.restart, job_.dry_run, opened_.verifies),
                      "they must all get the same options and see the same input");
  }

  FileResult plan(const Options& options) {
    if (opened_.call.is_idle()) return opened_.result;
    FilePlan plan(team_, job_, opened_, options);
    opened_.result.report = planned_report(plan.schedule(), plan.resources());
    opened_.result.report.memory.overhead_bytes = 0;
    return opened_.result;
  }

  FileResult run(const Options& options, const Monitor& monitor) {
    check_picture_name();
    check_outputs();
    if (!opened_.writes_files()) return run_without_files(options, monitor);
    RunFiles files(team_, description());
    FileJob planned = job_;
    planned.resume = files.wants_resume();
    FilePlan plan(team_, planned, opened_, files.replayed(options));
    const Schedule& schedule = plan.schedule();
    std::vector<int> writers(opened_.outputs.size());
    for (std::size_t i = 0; i < writers.size(); ++i) writers[i] = plan.workers(opened_.writer_bytes(i));
    files.start({schedule.text(), schedule.resumable, schedule.resumable ? schedule.scratch_bytes : 0,
                 schedule.resumable ? state_size(schedule) : 0, planned.resume, plan.resources().options(),
                 writers});
    files.attempt([&] {
      compute(plan, &files, monitor);
      if (opened_.verifies) verify(plan, files, monitor);
    });
    if (opened_.verifies) check_error(files);
    team_.together([&] {
      if (is_table())
        files.write_side_file(0,
                              [&](const auto& append) { write_csv(opened_.result.report.results, append); });
      if (!opened_.picture.empty())
        files.write_side_file(is_table() ? 1 : 0, [&](const auto& append) { append(draw(plan, files)); });
    });
    files.commit([&] { announce_result(); });
    opened_.result.report.seconds = clock_.seconds();
    return opened_.result;
  }

 private:
  bool is_table() const { return opened_.writes_table; }

  FileResult run_without_files(const Options& options, const Monitor& monitor) {
    if (opened_.call.is_idle()) {
      for (const std::string& warning : std::span(opened_.opening_lines).subspan(1)) say(warning);
      conclude(opened_.call.numbers());
      if (opened_.result.report.results.empty())
        throw InvalidArgument(
            "the program leaves no number, and has no output; write an array with `out` NAME=FILE");
    } else {
      FilePlan plan(team_, job_, opened_, options);
      compute(plan, nullptr, monitor);
    }
    team_.together([&] { announce_result(); });
    return opened_.result;
  }

  void announce_result() {
    opened_.result.report.seconds = clock_.seconds();
    if (team_.rank() == 0 && job_.before_commit) job_.before_commit(opened_.result);
  }

  void check_outputs() const {
    for (std::size_t i = 0; i < opened_.routes.size(); ++i) {
      if (opened_.routes[i].file || opened_.routes[i].store != nullptr) continue;
      throw InvalidArgument(
          fmt::format("the {} has no file and no store to go to", opened_.call.outputs[i].name));
    }
    if (job_.resume && !opened_.can_resume())
      throw InvalidArgument(
          "`resume` needs every output in a file, and at least one, beside which progress is saved");
  }

  void check_picture_name() const {
    const std::string format = is_table() ? ".svg" : ".png";
    if (opened_.picture.has_extension() && lower_case(opened_.picture.extension().string()) != format) {
      throw InvalidArgument(
          fmt::format("{} would hold {} data; end its name in {}", opened_.picture.string(), format, format));
    }
  }

  RunDescription description() const {
    RunDescription run{
        .fingerprint = opened_.fingerprint,
        .fingerprint_is_whole =
            !opened_.reads_stores &&
            std::ranges::none_of(opened_.job().steps, [](const Step& step) { return step.as<Map>(); }),
        .outlasts_errors = !opened_.reads_stores || job_.resume,
        .force = job_.force,
        .resume = job_.resume,
        .restart = job_.restart,
        .scratch = job_.scratch,
        .on_message = job_.on_message};
    for (const auto& output : opened_.outputs) run.arrays.push_back(output.get());
    if (is_table()) run.side_files.push_back(opened_.result.output);
    if (!opened_.picture.empty()) run.side_files.push_back(opened_.picture);
    for (const auto& array : opened_.inputs) {
      run.inputs.push_back(
          {opened_.input_names[run.inputs.size()], array->files(), [&array] { return array->identity(); }});
    }
    return run;
  }

  /// `files` is null if the job writes none.
  void compute(FilePlan& plan, RunFiles* files, const Monitor& monitor) {
    std::optional<Executor> executor;
    std::vector<double> numbers;
    Progress latest;
    const auto watch = [&](const Progress& progress) {
      if (monitor) monitor(latest = progress);
    };
    Execution execution{.monitor = watch, .checkpointer = plan.schedule().resumable ? files : nullptr};
    team_.together([&] {
      for (const auto& array : opened_.inputs)
        sources_.push_back(array->open(plan.workers(array->reader_bytes())));
      executor.emplace(plan.resources(), team_, plan.schedule(),
                       team_.exchange_bytes(plan.resources().options().host_memory));
      numbers = opened_.call.numbers();
    });
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (opened_.fills_holes[i]) fill_holes(i, plan, monitor);
      execution.inputs.push_back({sources_[i].get()});
    }
    if (opened_.call.check_input) {
      const std::string finding = opened_.call.check_input(executor->sums_to_check(execution));
      if (!finding.empty()) say(fmt::format("warning: {} {}", opened_.input_names[0], finding));
    }
    std::deque<FiniteSink> checks;
    for (std::size_t i = 0; i < opened_.routes.size(); ++i) {
      Sink* sink = &open_output(i, files);
      if (opened_.routes[i].file) {
        sink =
            &checks.emplace_back(*sink,
                                 opened_.runs_users_formulas ? undefined_text(opened_.job().output_array(i))
                                                             : overflow_text(opened_.job()),
                                 opened_.keeps_holes);
      }
      execution.outputs.push_back({.sink = sink});
    }
    execution.sums = numbers;
    Report& report = opened_.result.report = executor->run(execution);
    take_largest(report.memory, team_);
    conclude(numbers);
    if (files == nullptr) return;
    const Stopwatch clock;
    files->finish_arrays([&] { watch(latest); });
    count_clipped(*files);
    report.passes.back().seconds += clock.seconds();
    report.passes.back().write_seconds += clock.seconds();
  }

  /// One of the job's own outputs.
  Store& open_output(std::size_t output, const RunFiles* files) {
    const OutputRoute& route = opened_.routes[output];
    const Argument& argument = opened_.call.outputs[output];
    if (!route.file)
      return *stores_.emplace_back(open_store(*route.store, argument, opened_.job().caller_axes));
    Store& array = files->output(*route.file);
    return argument.layer ? *stores_.emplace_back(std::make_unique<LayerStore>(array, *argument.layer))
                          : array;
  }

  void conclude(const std::vector<double>& numbers) {
    Report& report = opened_.result.report;
    team_.together([&] {
      if (opened_.call.conclude) opened_.call.conclude(opened_.job(), numbers, report);
      if (!opened_.runs_users_formulas) require_finite(report.results, opened_.job());
    });
    for (const std::string& message : report.messages) say(message);
  }

  void say(const std::string& message) const {
    team_.together([&] {
      if (team_.rank() == 0 && job_.on_message) job_.on_message(message);
    });
  }

  void fill_holes(std::size_t input, FilePlan& plan, const Monitor& monitor) {
    const Array& array = opened_.job().input_array(input);
    const Progress none_yet{.passes = static_cast<int>(plan.schedule().passes.size()),
                            .bytes_total = array.bytes()};
    auto filled = std::make_unique<MeanFilledSource>(std::move(sources_[input]), array, opened_.result.axes);
    filled->find_means(opened_.input_names[input], opened_.inputs[input]->grain(),
                       std::span(plan.resources().host_arena(), plan.schedule().arena_bytes), team_, [&] {
                         if (monitor) monitor(none_yet);
                       });
    sources_[input] = std::move(filled);
  }

  void count_clipped(const RunFiles& files) {
    FileResult& result = opened_.result;
    for (std::size_t i = 0; i < opened_.outputs.size(); ++i) {
      auto clipped = static_cast<double>(files.output(i).clipped());
      team_.sum({&clipped, 1});
      result.clipped += static_cast<Index>(clipped);
      if (clipped == 0) continue;
      const formats::OutputDescription& output = opened_.outputs[i]->description();
      say(fmt::format(
          "warning: clipped {} of {} values to the range of {}{}", static_cast<Index>(clipped),
          product(output.shape), output.number.name(),
          result.report.resumed_tiles > 0 ? ", not counting any before the run was resumed" : ""));
    }
  }

  /// Reads the input again in the tiles that read it first, which fit the arena and do not cut chunks.
  void verify(FilePlan& plan, RunFiles& files, const Monitor& monitor) {
    const Schedule& schedule = plan.schedule();
    const Pass& first = schedule.passes[schedule.last_reader[schedule.inputs[0]]];
    const Array& input = opened_.job().input_array();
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
    Verifier verifier(opened_.job());
    team_.together([&] {
      for (Index tile = 0; tile < tiles.count(); ++tile) {
        const View buffer = dense_view(plan.resources().host_arena(), opened_.job().input_array().type,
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
    opened_.result.report.error = error;
  }

  void check_error(RunFiles& files) const {
    const double error = opened_.result.report.error.value();
    const double limit = 100 * with_precision(opened_.job().input_array().type, [](auto real) -> double {
                           return std::numeric_limits<decltype(real)>::epsilon();
                         });
    if (error <= limit) return;
    files.abandon();
    throw Error(
        fmt::format("verification failed: the relative L2 error is {:.3g}, above {:.3g}", error, limit));
  }

  std::string draw(FilePlan& plan, const RunFiles& files) {
    if (is_table())
      return spectrum_svg(opened_.result.report.results, fs::path(opened_.input_names[0]).filename());
    const formats::OutputDescription& output = opened_.outputs[0]->description();
    const Job& job = opened_.pictured ? *opened_.pictured : opened_.job();
    return render_preview(job, output.spectrum, open_output(0, &files),
                          std::span(plan.resources().host_arena(), plan.schedule().arena_bytes),
                          std::span(output.metadata.axes).last(job.rank()));
  }

  Stopwatch clock_;
  Team& team_;
  FileJob job_;
  OpenedJob opened_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<std::unique_ptr<Store>> stores_;
};

}  // namespace

FileResult run_on_files(Team& team, const FileJob& job, const FileOperation& operation,
                        const Options& options, const Monitor& monitor) {
  FileRun run(team, job, operation, options);
  return job.dry_run ? run.plan(options) : run.run(options, monitor);
}

}  // namespace bigfft::detail
