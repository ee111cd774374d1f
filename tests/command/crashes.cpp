#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::test;
using Names = std::set<std::string>;

namespace {

/// A job through disk, run once without faults to give whole.h5.
struct DiskJob : Sandbox {
  std::string command;
  std::string calls;  ///< A letter for each write, sync and rename of that run.

  explicit DiskJob(const std::string& operation = "")
      : command("bigfft " + operation + " --in in.h5 --out out.h5 --host-memory 256K --threads 2 --quiet") {
    must("bigfft generate --out in.h5 --dims 48x40x50");
    must(with_faults("FAULT_LOG=../calls") + command + " && mv out.h5 whole.h5");
    calls = read("../calls");
  }

  /// Progress is also saved by the clock, so one run's calls are only about those of another.
  std::pair<Finished, std::string> run_logged(const std::string& fault, Index at,
                                              const std::string& options = "") const {
    write("../calls", "");
    Finished finished = run("FAULT_LOG=../calls " + with_fault(fault, at) + command + options);
    return {finished, read("../calls")};
  }

  Index last_call() const { return std::ssize(calls); }
  /// Without --quiet.
  std::string talking() const { return command.substr(0, command.find(" --quiet")); }
  bool has_output() const { return files().contains("out.h5"); }

  /// Runs the same command to the end, checks and removes the result, and returns the tiles that were
  /// skipped.
  double finish() const {
    const Json report(must(command + " --report -").out);
    CHECK(same("out.h5", "whole.h5"));
    CHECK(files() == Names{"in.h5", "out.h5", "whole.h5"});
    std::filesystem::remove(path("out.h5"));
    return report["/resumed_tiles"];
  }
};

}  // namespace

TEST_CASE("a run killed at any point resumes to the same bits", "[sweep]") {
  const DiskJob job(GENERATE("", "filter --gaussian 1"));
  std::mt19937_64 random(job.command.size());
  const auto kill = [&](const std::string& options, Index among) {
    const Index at = 1 + static_cast<Index>(random() % among);
    UNSCOPED_INFO("killed at call " << at);
    return job.run(with_fault("kill", at) + job.command + options).status == 128 + SIGKILL;
  };
  int kills = 0;
  int second_kills = 0;
  int resumed = 0;
  while (kills < 25) {
    if (kill("", job.last_call())) ++kills;
    if (!job.has_output() && kills % 2 == 0 && kill(" --resume", job.last_call() / 2)) ++second_kills;
    if (job.has_output()) {
      CHECK(job.same("out.h5", "whole.h5"));
      std::filesystem::remove(job.path("out.h5"));
    }
    if (job.finish() > 0) ++resumed;
  }
  CHECK(second_kills > 0);
  CHECK(resumed > 0);
}

TEST_CASE("a kill at each sync and rename, and just after it, leaves a whole output or none", "[sweep]") {
  const DiskJob job;
  for (Index at = 1; at <= job.last_call(); ++at) {
    if (job.calls[at - 1] == 'w' && (at == 1 || job.calls[at - 2] == 'w')) continue;
    CAPTURE(at, job.calls[at - 1]);
    const auto [finished, calls] = job.run_logged("kill", at);
    REQUIRE(finished.status == (std::ssize(calls) >= at ? 128 + SIGKILL : 0));
    if (job.has_output()) {
      CHECK(job.same("out.h5", "whole.h5"));
      std::filesystem::remove(job.path("out.h5"));
    }
    job.finish();
  }
}

TEST_CASE("a failed write, sync or rename keeps the old output", "[sweep]") {
  const DiskJob job;
  const Index rename = static_cast<Index>(job.calls.rfind('r')) + 1;
  REQUIRE(rename > 0);
  for (Index at = 1; at <= rename; ++at) {
    if (job.calls[at - 1] == 'w' && at > 3 && at % (rename / 8) != 0) continue;
    CAPTURE(at, job.calls[at - 1]);
    job.write("out.h5", "old");
    const auto [finished, calls] = job.run_logged("fail", at, " --force");
    if (calls.find('r') < static_cast<std::size_t>(at - 1)) {
      CHECK(finished.status == 0);
      CHECK(job.same("out.h5", "whole.h5"));
    } else {
      CHECK(finished.status == 1);
      CHECK_THAT(finished.err, Says("Input/output error"));
      CHECK((job.read("out.h5") == "old"));
    }
    std::filesystem::remove(job.path("out.h5"));
    job.finish();
  }
}

TEST_CASE("a write that fails only at the sync or the close keeps the old outputs") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 48x40x50");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--out o.h5", "*o.h5.bigfft-partial"},
      {"--out o.h5 --host-memory 256K", "*.bigfft-scratch"},
      {"--out o.h5 --preview o.png", "*o.png.bigfft-partial"},
      {"--out o.h5 --report r.json", "*r.json"},
      {"spectrum --out o.csv", "*o.csv.bigfft-partial"},
      {"filter --gaussian 1 --out o.mrc", "*o.mrc.bigfft-partial"},
      {"--out o.zarr", "*/1/0/0"},
      {"--out o.zarr --host-memory 512K", "*/1/0/0"},
      {"--out o.zarr", "*/.zarray"}};
  for (const auto& [options, file] : cases) {
    const std::string job = "bigfft " + options + " --in in.h5 --force";
    const std::string sums = "find o.* -type f ! -path '*.bigfft-*' | sort | xargs cksum";
    box.must(fmt::format("{0} --norm ortho || {0} --axes 1,2", job));
    const std::string old = box.must(sums).out;
    for (const std::string call : {"FAULT_CLOSE", "FAULT_SYNC"}) {
      CAPTURE(options, file, call);
      const Finished failed = box.run(with_faults(fmt::format("{}='{}'", call, file)) + job + " --restart");
      CHECK(failed.status == 1);
      CHECK_THAT(failed.err, Says("quota"));
      CHECK(box.must(sums).out == old);
    }
    box.must("rm -rf o.* *.bigfft-*");
  }
}

TEST_CASE("a disk without inodes is named as the cause") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 48x40x50");
  for (const char* fault : {"FAULT_INODES=3", "FAULT_INODES=1000 FAULT_MKDIR='*/1/0'"}) {
    const Finished failed = box.run(with_faults(fault) + "bigfft --in in.h5 --out out.zarr");
    CHECK(failed.status == 1);
    CHECK_THAT(failed.err, Says("inodes"));
    CHECK(box.files() == Names{"in.h5"});
  }
}

TEST_CASE("short and interrupted writes change nothing") {
  const DiskJob job;
  job.must(with_fault("short", 1) + job.command);
  CHECK(job.same("out.h5", "whole.h5"));
}

TEST_CASE("a limit on file size is a failure that keeps the old output") {
  const DiskJob job;
  job.write("out.h5", "old");
  for (const std::string& command : {job.command, std::string("bigfft generate --out out.h5 --dims 64^3")}) {
    const Finished finished = job.run("ulimit -f 100; " + command + " --force");
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, Says("limit"));
    CHECK((job.read("out.h5") == "old"));
    CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
  }
}

TEST_CASE("SIGINT and SIGTERM stop a run and keep its finished tiles") {
  const DiskJob job;
  for (const int quarter : {1, 2, 3}) {
    const Finished stopped =
        job.run(with_fault(quarter == 2 ? "int" : "term", job.last_call() * quarter / 4) + job.command);
    CHECK(stopped.status == 128 + (quarter == 2 ? SIGINT : SIGTERM));
    CHECK_THAT(stopped.err, Says(quarter == 2 ? "SIGINT" : "SIGTERM") && Says("same command continues"));
    CHECK_FALSE(job.has_output());
    CHECK(job.finish() > 0);
  }
}

TEST_CASE("a run stopped after its last tile resumes with its verification") {
  const DiskJob job;
  Finished stopped;
  // The latest call at which a signal still stops it.
  for (Index at = job.last_call(); stopped.status == 0; --at) {
    std::filesystem::remove(job.path("out.h5"));
    stopped = job.run(with_fault("term", at) + job.command + " --verify");
  }
  CHECK(stopped.status == 128 + SIGTERM);
  CHECK_THAT(stopped.err, Says("same command continues"));
  CHECK(Json(job.must(job.command + " --verify --resume --report -").out)["/error"] < 1e-6);
  CHECK(job.same("out.h5", "whole.h5"));
}

TEST_CASE("a run that fails on its report keeps its tiles") {
  const DiskJob job;
  CHECK(job.run(job.command + " --report /dev/full").status == 1);
  CHECK(!job.has_output());
  CHECK(job.finish() > 0);
}

TEST_CASE("a stopped run with nothing to resume leaves nothing") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 64^3");
  for (const char* job : {"--in in.h5", "generate --out new.h5 --dims 64^3"}) {
    const Finished stopped = box.run(with_fault("term", 1) + "bigfft " + job);
    CHECK(stopped.status == 128 + SIGTERM);
    CHECK_THAT(stopped.err, Says("nothing was saved"));
    CHECK(box.files() == Names{"in.h5"});
  }
}

TEST_CASE("a checkpoint of another format is not continued: its files go, with a message") {
  const DiskJob job;
  REQUIRE(job.run(with_fault("term", job.last_call() / 2) + job.command).status == 128 + SIGTERM);
  const Names left = job.files();
  const auto name =
      std::ranges::find_if(left, [](const std::string& file) { return file.ends_with("checkpoint"); });
  REQUIRE(name != left.end());
  std::string text = job.read(*name);
  text[text.find(' ') + 1] = GENERATE('2', '3', '9');
  job.write(*name, text);
  const Finished redone = job.must(job.talking() + " --resume --report -");
  CHECK_THAT(redone.err, Says("another version") && Says("afresh"));
  CHECK(Json(redone.out)["/resumed_tiles"] == 0);
  CHECK(job.same("out.h5", "whole.h5"));
  CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
}

TEST_CASE("a checkpoint serves only the same input and options") {
  const DiskJob job;
  REQUIRE(job.run(with_fault("term", job.last_call() / 2) + job.command).status == 128 + SIGTERM);
  const auto refuses = [&](const std::string& options) {
    const Finished finished = job.run(job.command + " --resume " + options);
    CHECK_THAT(finished.err, Says("--restart"));
    return finished.status == 2 && !job.has_output();
  };
  SECTION("other options are refused, and the checkpoint stays") {
    for (const char* options :
         {"--norm ortho", "--shift", "--precision double", "--missing 1", "--out-dataset k"}) {
      CAPTURE(options);
      CHECK(refuses(options));
    }
    CHECK(job.finish() > 0);
  }
  SECTION("a scratch file or a partial output that was cut short is not trusted") {
    job.must(std::string("truncate -s 5000 *.bigfft-") + GENERATE("scratch", "partial"));
    CHECK(job.finish() == 0);
  }
  SECTION("counts that an earlier run's stray rank writes are not trusted") {
    const std::string stale = job.read("out.h5.bigfft-checkpoint");
    REQUIRE(job.run(with_fault("kill", job.last_call() / 8) + job.command + " --restart").status ==
            128 + SIGKILL);
    const std::size_t header = 12 << 10;
    job.write("out.h5.bigfft-checkpoint",
              job.read("out.h5.bigfft-checkpoint").substr(0, header) + stale.substr(header));
    CHECK(job.finish() == 0);
  }
  SECTION("progress is discarded only with a message") {
    const std::string options = GENERATE("--restart", "--norm ortho", "--host-memory 192K");
    std::string command = job.talking();
    if (options.starts_with("--host")) command.erase(command.find(" --host"));
    const Finished redone = job.must(command + " --verify --report - " + options);
    CHECK_THAT(redone.err, Says("the saved progress of out.h5") && Says("discard"));
    CHECK(Json(redone.out)["/resumed_tiles"] == 0);
    CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
  }
  SECTION("not even --quiet hides that") {
    CHECK_THAT(job.must(job.command + " --norm ortho").err, Says("is discarded"));
  }
  SECTION("a rerun that is refused keeps the progress") {
    for (const char* options : {" --resume --restart", " --scratch absent", " --device-memory 1"})
      CHECK(job.run(job.command + options).status == 2);
    CHECK(job.finish() > 0);
  }
  SECTION("generate clears the leftovers only with --force") {
    CHECK_THAT(job.run("bigfft generate --out out.h5 --dims 4").err, Says("saved progress"));
    job.must("bigfft generate --out out.h5 --dims 4 --force");
    CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
  }
  SECTION("other input is refused, and a fresh run clears the leftovers") {
    job.must("bigfft generate --out in.h5 --dims 48x40x50 --seed 1 --force");
    CHECK(refuses(""));
    CHECK(Json(job.must(job.command + " --verify --report -").out)["/resumed_tiles"] == 0);
    CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
  }
}

TEST_CASE("a second run on the same output is refused, and does not disturb the first") {
  const DiskJob job;
  const std::string second = GENERATE_REF(job.command + " --force --norm ortho", job.command + " --resume",
                                          std::string("bigfft generate --out out.h5 --dims 4 --force"));
  job.must("FAULT_COMMAND='env -u LD_PRELOAD " + second + " 2>second; echo status $? >>second' " +
           with_fault("run", job.last_call() / 2) + job.command);
  CHECK_THAT(job.read("second"), Says("another") && Says("status 2"));
  CHECK(job.same("out.h5", "whole.h5"));
}

TEST_CASE("a power spectrum has the same bits however its tiles are cut") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 48x40x50 --type float64");
  box.must("bigfft spectrum --in in.h5 --out whole.csv --threads 1");
  box.must("bigfft spectrum --in in.h5 --out tiled.csv --threads 3 --host-memory 256K");
  CHECK(box.read("tiled.csv") == box.read("whole.csv"));
}
