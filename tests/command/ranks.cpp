#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::test;
using Names = std::set<std::string>;

namespace {

/// Runs a script on each rank, with the rank in $R. Its output is each rank's exit status, or the launcher's.
/// MPI's own libraries leak, so leaks are not looked for.
Finished on_ranks(const Sandbox& box, int ranks, const std::string& script) {
  box.write("../script", "R=$OMPI_COMM_WORLD_RANK\n" + script + "\nprintf '%s ' $?\n");
  return box.run(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
      "OMPI_MCA_oob_tcp_if_include=lo ASAN_OPTIONS=\"$ASAN_OPTIONS:detect_leaks=0\" "
      "'" MPI_LAUNCHER "' --oversubscribe --timeout 120 -n " +
      std::to_string(ranks) + " sh ../script");
}

int count(const std::string& text, const std::string& part) {
  int found = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

/// A line of FAULT_TRACE.
struct Call {
  char letter = 0;
  int rank = 0;
  Index offset = 0;
  Index bytes = 0;
  std::string path{};
};

/// What the trace of one run shows.
struct Replay {
  std::map<std::pair<int, std::string>, std::vector<Call>> unsynced;
  int clashes = 0;  ///< Writes to a page that another rank has written and not synced.
  int output_handovers = 0;
  std::set<int> output_writers;

  explicit Replay(const Sandbox& box) {
    const Index page = ::sysconf(_SC_PAGESIZE);
    std::map<std::pair<int, std::string>, int> syncs;
    std::map<std::pair<std::string, Index>, std::pair<int, int>>
        last;  // A page's writer, and its syncs then.
    std::istringstream trace(box.must("cat ../trace && rm ../trace").out);
    for (Call call; trace >> call.letter >> call.rank >> call.offset >> call.bytes >> std::ws &&
                    std::getline(trace, call.path);) {
      if (call.path.find(".bigfft-") == std::string::npos) continue;
      if (call.letter == 's') {
        ++syncs[{call.rank, call.path}];
        unsynced.erase({call.rank, call.path});
        continue;
      }
      unsynced[{call.rank, call.path}].push_back(call);
      const bool values = call.path.ends_with("-partial") && call.offset >= page;
      if (values) output_writers.insert(call.rank);
      const std::pair now{call.rank, syncs[{call.rank, call.path}]};
      for (Index at = call.offset / page; at * page < call.offset + call.bytes; ++at) {
        const auto [writer, then] = std::exchange(last.try_emplace({call.path, at}, now).first->second, now);
        if (writer != call.rank && syncs[{writer, call.path}] == then) ++clashes;
        if (writer != call.rank && values) ++output_handovers;
      }
    }
  }
};

}  // namespace

TEST_CASE("a plan for many ranks needs none of them", "[mpi]") {
  const Sandbox box;
  const Finished planned =
      box.must("bigfft plan --dims 2048^3 --ranks 8192 --host-memory 1G --report r.json");
  CHECK_THAT(planned.out, Says("busy ranks in a grid of"));
  const Json report(box.read("r.json"));
  CHECK(report["/ranks"] == 8192);
  CHECK(report["/passes/0/busy_ranks"] >= 0.9 * 8192);
  CHECK(report["/passes/0/peers"] < 256);
  CHECK(report["/passes/0/messages"] >= report["/passes/0/peers"]);
  // Nearly all of a rank's 4 MiB leaves it.
  CHECK(std::abs(report["/passes/0/message_bytes"] / (4 << 20) - 1) < 0.1);
  CHECK(box.run("bigfft plan --dims 64^3 --ranks 0").status == 2);
  CHECK_THAT(box.run("bigfft --in none.h5 --ranks 4").err, Says("--dry-run"));
}

TEST_CASE("ranks write one file, and one of them speaks", "[mpi]") {
  const Sandbox box;
  const Finished generated = on_ranks(box, 2, "bigfft generate --out in.h5 --dims 31x20x25 --type float64");
  REQUIRE(generated.out == "0 0 ");
  CHECK(count(generated.err, "wrote") == 1);

  const Finished alone = box.must("bigfft --in in.h5 --verify --out alone.h5 --preview alone.png");
  const Finished together = on_ranks(box, 3, "bigfft --in in.h5 --verify --preview p.png --report r.json");
  REQUIRE(together.out == "0 0 0 ");
  CHECK(count(together.err, "\n") == count(alone.err, "\n"));
  CHECK(distance(box.load("in.fft.h5"), box.load("alone.h5")) < 1e-15);
  CHECK((box.read("p.png") == box.read("alone.png")));
  const Json report(box.read("r.json"));
  CHECK(report["/ranks"] == 3);
  CHECK(report["/error"] < 1e-14);

  const Finished planned = on_ranks(box, 2, "bigfft plan --in in.h5 >plan$R");
  CHECK(planned.out == "0 0 ");
  CHECK_THAT(box.read("plan0"), Says("31 is prime"));
  CHECK(box.read("plan1").empty());
}

TEST_CASE("a refusal on one rank is the exit status of all", "[mpi]") {
  const Sandbox box;
  Dataset field{{6, 4}, Type::float32, std::vector<std::complex<double>>(24)};
  box.save("in.h5", field);
  field.values.back() = NAN;
  box.save("bad.h5", field);
  field.values[22] = field.values[23] = 3e38;
  box.save("large.h5", field);
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"bigfft --in in.h5 $([ $R = 2 ] && echo --bogus)", "rank 2: there is no option --bogus"},
      {"bigfft --in in.h5 $([ $R = 1 ] && echo --help)", "the same command"},
      {"bigfft --in in.h5 --report absent/r.json", "--report"},
      {"bigfft --in bad.h5", "--missing mean"},
      {"bigfft --in large.h5 --axes 1", "--precision double"},
      {"bigfft --in in.h5 --device-memory 1", "the smallest that works is --device-memory"},
  };
  for (const auto& refusal : refusals) {
    const Finished finished = on_ranks(box, 3, refusal.first);
    CAPTURE(refusal.first, finished.err);
    CHECK(finished.out == "2 2 2 ");
    CHECK(count(finished.err, refusal.second) == 1);
    CHECK(box.files() == Names{"bad.h5", "in.h5", "large.h5"});
  }
}

TEST_CASE("ranks go through disk, stop together and resume", "[mpi]") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 64x60x70");
  const std::string job = "bigfft --in in.h5 --out out.h5 --host-memory 256K --report ../r.json";
  REQUIRE(on_ranks(box, 2, with_faults("FAULT_LOG=../calls$R") + job + " --verify").out == "0 0 ");
  box.must("mv out.h5 whole.h5");
  const Index late = std::ssize(box.read("../calls1")) * 2 / 3;
  for (const std::string fault : {"term", "fail"}) {
    const std::string on_rank_1 = "$([ $R = 1 ] && echo " + fault + ")";
    const Finished stopped = on_ranks(box, 2, with_fault(on_rank_1, late).append(job));
    CAPTURE(fault, stopped.err);
    CHECK(stopped.out == (fault == "term" ? "143 143 " : "1 1 "));
    CHECK_THAT(stopped.err, fault == "term" ? Says("same command continues") : Says("Input/output error"));
    CHECK_FALSE(box.files().contains("out.h5"));
    REQUIRE(on_ranks(box, 2, job).out == "0 0 ");
    if (fault == "term") CHECK(Json(box.read("../r.json"))["/resumed_tiles"] > 0);
    CHECK(box.same("out.h5", "whole.h5"));
    box.must("rm out.h5");
    CHECK(box.files() == Names{"in.h5", "whole.h5"});
  }
}

TEST_CASE("a scratch folder that not all ranks see is refused", "[mpi]") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 64x60x70 && mkdir -p 0/local 1/local");
  // Like /tmp on two nodes, this path leads each rank to a folder of its own.
  const Finished finished = on_ranks(box, 2,
                                     "top=$PWD; cd $R; bigfft --in $top/in.h5 --out $top/out.h5 "
                                     "--host-memory 256K --scratch /proc/self/cwd/local");
  CHECK(finished.out == "2 2 ");
  CHECK_THAT(finished.err, Says("--scratch"));
  CHECK(box.must("find . -type f").out == "./in.h5\n");
}

TEST_CASE("each page has one writer at a time, even on a file system without locks", "[mpi]") {
  const Sandbox box;
  const std::vector<std::pair<std::string, std::string>> jobs{
      {"31x45x70", ""},
      {"61x45x70", "--host-memory 256K"},
      {"3000x7", "--axes 0"},
      {"61x45x70", "filter --gaussian 1 --host-memory 256K"}};
  for (const auto& job : jobs) {
    CAPTURE(job.first, job.second);
    box.must("bigfft generate --out in.h5 --force --dims " + job.first);
    const std::string command = "bigfft " + job.second + " --in in.h5 --force --out ";
    box.must(command + "alone.h5");
    REQUIRE(on_ranks(box, 3, with_faults("FAULT_BARE=1 FAULT_TRACE=../trace") + command + "out.h5").out ==
            "0 0 0 ");
    CHECK(distance(box.load("out.h5"), box.load("alone.h5")) < 1e-6);
    const Replay replay(box);
    CHECK(replay.clashes == 0);
    CHECK(replay.output_handovers == 0);
    CHECK(replay.output_writers.size() == 3);
    CHECK(replay.unsynced.empty());
  }
}

TEST_CASE("a write that fails for another rank is not counted as that rank's progress", "[mpi]") {
  const Sandbox box;
  // Rank 0 owns the first half of the pages, so half of its writes are for rank 1.
  box.must("bigfft generate --out in.h5 --dims 300x400");
  const std::string job = "bigfft --in in.h5 --out out.h5 --axes 0 --host-memory 192K --resume";
  REQUIRE(on_ranks(box, 2, with_faults("FAULT_LOG=../calls$R") + job).out == "0 0 ");
  box.must("mv out.h5 whole.h5");
  for (const Index fifth : {2, 4}) {
    const Index at = std::ssize(box.read("../calls0")) * fifth / 5;
    CHECK(on_ranks(box, 2, with_fault("$([ $R = 0 ] && echo fail)", at) + job).out == "1 1 ");
    REQUIRE(on_ranks(box, 2, job).out == "0 0 ");
    CHECK(box.same("out.h5", "whole.h5"));
    box.must("rm out.h5");
  }
}

TEST_CASE("ranks resume after losing every write that was not synced", "[mpi]") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 61x45x70");
  const std::string job = "bigfft --in in.h5 --out out.h5 --host-memory 256K --report ../r.json --resume";
  REQUIRE(on_ranks(box, 2, with_faults("FAULT_LOG=../calls$R") + job).out == "0 0 ");
  box.must("mv out.h5 whole.h5");
  const Index late = std::ssize(box.read("../calls1")) * 4 / 5;
  // If rank 1 cannot sync, rank 0 can still save, but its tiles are not whole.
  const std::string fault = GENERATE("kill", "nosync");
  // Slow writes give the ranks time to save within a pass.
  const std::string traced = "FAULT_TRACE=../trace ";
  on_ranks(box, 2,
           traced + "FAULT_PAUSE=1000 exec " + with_fault("$([ $R = 1 ] && echo " + fault + ")", late) + job);
  REQUIRE_FALSE(box.files().contains("out.h5"));
  for (const auto& lost : Replay(box).unsynced) {
    for (const Call& call : lost.second)
      std::fstream(call.path, std::ios::in | std::ios::out).seekp(call.offset)
          << std::string(call.bytes, '\0');
  }
  REQUIRE(on_ranks(box, 2, with_faults(traced) + job).out == "0 0 ");
  CHECK(Json(box.read("../r.json"))["/resumed_tiles"] > 0);
  CHECK(box.same("out.h5", "whole.h5"));
  const Replay resumed(box);
  CHECK(resumed.clashes == 0);
  CHECK(resumed.output_handovers == 0);
}
