#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <iostream>

#include "console.hpp"
#include "help.hpp"
#include "info.hpp"
#include "invocation.hpp"
#include "plan.hpp"
#include "ranks.hpp"
#include "report.hpp"

namespace bigfft::command {
namespace {

constexpr int failed = 1;
constexpr int refused = 2;
constexpr int signalled = 128;

std::atomic<int> stop_signal = 0;

void prepare_process() {
  // A file that took the place of a closed stream would receive our messages.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  // The write that would raise one of these fails instead, and its job cleans up.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

/// From here on there is work to put in order, so these signals stop the job at its next tile.
void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

template <class Body>
Outcome outcome_of(const Body& body) {
  try {
    body();
    return {};
  } catch (const BudgetTooSmall& error) {
    const std::string advice = error.recommended() > error.smallest()
                                   ? ", but use " + budget_option(error.budget(), error.recommended())
                                   : "";
    return {refused, fmt::format("{}; the smallest that works is {}{}", error.what(),
                                 budget_option(error.budget(), error.smallest()), advice)};
  } catch (const InvalidArgument& error) {
    return {refused, error.what()};
  } catch (const Paused& error) {
    return {signalled + stop_signal, error.what()};
  } catch (const Cancelled& error) {
    return {signalled + stop_signal, fmt::format("{}; nothing was saved to resume from", error.what())};
  } catch (const std::bad_alloc&) {
    return {failed, "out of memory; give a smaller --host-memory"};
  } catch (const std::exception& error) {
    return {failed, error.what()};
  }
}

/// What must be the same on every rank. A script may give each its own GPU.
std::string common_part(const Arguments& arguments) {
  std::string text = invocation_of(arguments.command);
  for (const auto& [name, value] : arguments.values) {
    if (name != "gpu") text += fmt::format(" {}{}", option_of(name), value == "true" ? "" : "=" + value);
  }
  return text;
}

class Process {
 public:
  /// After each stage the ranks agree on its outcome, so that none goes on to wait for one that has left.
  int run(const std::vector<std::string>& words) {
    Outcome outcome = ranks_.worst(outcome_of([&] { arguments_ = read_arguments(words); }));
    for (const auto stage : {&Process::check, &Process::work}) {
      if (outcome.status == 0) outcome = ranks_.worst(outcome_of([&] { (this->*stage)(); }));
    }
    if (outcome.status != 0 && leads()) console_.say(with_options(outcome.message));
    return outcome.status;
  }

 private:
  bool leads() const { return ranks_.rank() == 0; }
  bool talks() const { return leads() && !arguments_.has("quiet"); }
  bool only_informs() const { return arguments_.has("help") || arguments_.has("version"); }
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void say(const std::string& message) {
    // Hours of work must not go unnoticed, even with --quiet.
    if (talks() || (leads() && message.starts_with("warning: the saved progress")))
      console_.say(with_options(message));
  }

  void check() {
    const std::string own = common_part(arguments_);
    if (const std::string first = ranks_.broadcast(own, 0); own != first) {
      throw InvalidArgument(
          fmt::format("'{}' differs from '{}' on rank 0; give all ranks the same command", own, first));
    }
    if (only_informs()) return;
    if (const long copies = unrelated_copies(); copies > 1) {
      say(fmt::format(
          "warning: srun started {} tasks without a PMI plugin, so each runs alone; to share one job "
          "among them, use srun --mpi=pmix",
          copies));
    }
    invocation_ = interpret(arguments_);
    invocation_.job.on_message = [this](const std::string& message) { say(message); };
    if (leads()) check_report_path(invocation_);
  }

  void work() {
    if (only_informs()) return inform();
    if (arguments_.command == "info") return list();
    if (invocation_.job.dry_run) return plan();
    catch_stop_signals();
    if (arguments_.command == "generate") return generate_volume();
    invocation_.job.before_commit = [this](const FileResult& result) { write_report(invocation_, result); };
    const FileResult result =
        ranks_.run(invocation_.job, invocation_.operation, invocation_.options, monitor());
    if (result.report.error) say(fmt::format("verified: relative L2 error {:.2e}", *result.report.error));
    if (invocation_.operation.operation.as<Program>() != nullptr) show(results_text(result.report.results));
    std::vector<std::string> files{result.output};
    for (const FileArray& output : invocation_.operation.outputs) {
      if (std::ranges::count(files, output.file.string()) == 0) files.push_back(output.file);
    }
    say(result.output.empty() ? fmt::format("done in {:.2f} s", seconds())
                              : fmt::format("wrote {} in {:.2f} s", fmt::join(files, ", "), seconds()));
  }

  /// A report on standard output has it to itself.
  void show(const std::string& text) {
    if (!leads()) return;
    console_.erase_bar();
    if (invocation_.report != "-") {
      print(text);
    } else if (talks()) {
      std::cerr << text;
    }
  }

  void inform() const {
    if (leads())
      print(arguments_.has("help") ? help_text(arguments_.command) : fmt::format("bigfft {}\n", version()));
  }

  void list() const {
    if (!leads()) return;
    const std::vector<ArrayInfo> arrays = list_arrays(invocation_.job);
    if (invocation_.report != "-") print(info_text(arrays));
    write_report(invocation_, info_json(invocation_.job, arrays));
  }

  void plan() {
    const FileResult result = ranks_.run(invocation_.job, invocation_.operation, invocation_.options);
    show(plan_text(invocation_, result, ranks_));
    if (leads()) write_report(invocation_, result);
  }

  void generate_volume() {
    if (!leads()) return;
    const TestVolume& volume = invocation_.volume;
    generate(volume, invocation_.options, monitor());
    say(fmt::format("wrote {} ({} {}) in {:.2f} s", volume.output.string(), fmt::join(volume.shape, "x"),
                    choice_text("type", volume.type), seconds()));
  }

  Monitor monitor() {
    return [this](const Progress& progress) {
      if (stop_signal != 0)
        throw Cancelled(stop_signal == SIGINT ? "stopped by SIGINT" : "stopped by SIGTERM");
      if (talks()) console_.show(progress, seconds());
    };
  }

  Ranks ranks_;
  Console console_{std::cerr, terminal_columns()};
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Arguments arguments_;
  Invocation invocation_;
};

}  // namespace
}  // namespace bigfft::command

int main(int argc, char** argv) {
  using namespace bigfft::command;
  prepare_process();
  int status = 0;
  const Outcome start = outcome_of([&] { status = Process().run({argv + 1, argv + argc}); });
  if (start.status == 0) return status;
  Console(std::cerr, 0).say(start.message);
  return start.status;
}
