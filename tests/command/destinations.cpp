#include <csignal>

#include "files/run.hpp"
#include "sandbox.hpp"
#include "stores/room.hpp"
#include "support/catch.hpp"
#include "support/machine.hpp"

using namespace bigfft;
using namespace bigfft::test;
using Names = std::set<std::string>;

namespace {

/// A job through disk, run once to give whole.h5, and then with something done to it half way.
struct DisturbedJob : Sandbox {
  std::string command = "bigfft --in in.h5 --out out.h5 --host-memory 256K --threads 1 --quiet";
  Index half_way = 0;

  DisturbedJob() {
    must("bigfft generate --out in.h5 --dims 48x40x50");
    must(with_faults("FAULT_LOG=../calls") + command + " && mv out.h5 whole.h5");
    half_way = std::ssize(read("../calls")) / 2;
  }

  Finished run_around(const std::string& script) const {
    write("../meanwhile", "unset FAULT FAULT_AT\n" + script);
    return run("FAULT_COMMAND='sh ../meanwhile' " + with_fault("run", half_way) + command);
  }
};

}  // namespace

TEST_CASE("a run whose files were deleted leaves those of the next run alone") {
  const DisturbedJob job;
  const std::string next = job.command + " --norm ortho";
  job.must(next + " && mv out.h5 whole.h5");
  const std::string deleted = GENERATE("*.bigfft-*", "out.h5.*");
  CAPTURE(deleted);
  const Finished first =
      job.run_around("rm " + deleted + "\n" + with_fault("term", job.half_way * 3 / 2) + next + " 2>../next");
  CHECK(first.status == 1);
  CHECK_THAT(first.err, Says("were deleted"));
  CHECK_FALSE(job.files().contains("out.h5"));
  CHECK(Json(job.must(next + " --resume --report -").out)["/resumed_tiles"] > 0);
  CHECK(job.same("out.h5", "whole.h5"));
  CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
}

TEST_CASE("a run that has lost only its checkpoint still keeps others off, and finishes") {
  const DisturbedJob job;
  CHECK(job.run_around("rm *-checkpoint; " + job.command + " 2>../second").status == 0);
  CHECK_THAT(job.read("../second"), Says("another run"));
  CHECK(job.same("out.h5", "whole.h5"));
  CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
}

TEST_CASE("no kind of job publishes a partial file that is not its own") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 8^2");
  for (const std::string job : {"--in in.h5", "spectrum --in in.h5", "generate --dims 8^2"}) {
    CAPTURE(job);
    const std::string swap =
        "FAULT_COMMAND='rm out.*; echo other >out.bigfft-partial; echo other >out.bigfft-checkpoint' ";
    const std::string command = "bigfft " + job + " --out out";
    box.must(with_faults("FAULT_LOG=../calls").append(command) + " && rm out");
    const auto last_sync = static_cast<Index>(box.read("../calls").rfind('r'));
    for (const Index at : {Index{1}, last_sync}) {
      CHECK(box.run(swap + with_fault("run", at).append(command)).status != 0);
      CHECK(box.files() == Names{"in.h5", "out.bigfft-checkpoint", "out.bigfft-partial"});
      CHECK(box.must("cat out.* && rm -f out.* ../calls").out == "other\nother\n");
    }
  }
}

TEST_CASE("a file system needs no locks, no reserved space and no size") {
  DisturbedJob job;
  job.command = with_faults("FAULT_BARE=1") + job.command;
  SECTION("a second run on this host is still refused") {
    CHECK(job.run_around(job.command + " --resume 2>../second").status == 0);
    CHECK_THAT(job.read("../second"), Says("another run"));
  }
  SECTION("a killed run resumes") {
    REQUIRE(job.run(with_fault("kill", job.half_way * 3 / 2) + job.command).status == 128 + SIGKILL);
    CHECK(Json(job.must(job.command + " --resume --report -").out)["/resumed_tiles"] > 0);
  }
  // A marker starts with the seconds of silence after which it may be taken over, and ends with its host.
  SECTION("a run on another host is not joined while it is alive") {
    const std::string elsewhere = "echo 20 1 1 elsewhere >out.h5.bigfft-lock\n";
    CHECK(job.run_around(elsewhere + job.command + " --resume 2>../second").status == 0);
    CHECK_THAT(job.read("../second"), Says("another run"));
  }
  SECTION("a run that died on another host is continued") {
    REQUIRE(job.run(with_fault("kill", job.half_way * 3 / 2) + job.command).status == 128 + SIGKILL);
    job.write("out.h5.bigfft-lock", "1 1 1 elsewhere\n");
    CHECK(Json(job.must(job.command + " --report -").out)["/resumed_tiles"] > 0);
  }
  SECTION("a run that was suspended on another host stops at once when it finds that it was taken over") {
    job.write("../first", "echo $$ >../process; exec " + with_faults("FAULT_LOG=../late") + job.command);
    const Finished first =
        job.run("FAULT_COMMAND='kill -STOP $(cat ../process)' " + with_fault("run", job.half_way / 2) +
                "sh ../first & until grep -qs stopped /proc/$(cat ../process)/status; do sleep 0.05; done\n"
                "echo 1 1 1 elsewhere >out.h5.bigfft-lock\n" +
                with_fault("term", job.half_way) + job.command +
                "\n: >../late; kill -CONT $(cat ../process); wait $!");
    CHECK(first.status == 1);
    CHECK_THAT(first.err, Says("taken them over"));
    CHECK(job.read("../late").find('w') == std::string::npos);
    CHECK(Json(job.must(job.command + " --report -").out)["/resumed_tiles"] > 0);
  }
  CHECK(job.same("out.h5", "whole.h5"));
  CHECK(job.files() == Names{"in.h5", "out.h5", "whole.h5"});
}

TEST_CASE("nothing that a job writes takes the name of a run's own file, or of its output") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 8^2 && ln -s o.bigfft-partial p.png && ln -s o o.png");
  box.must("ln -s o.bigfft-checkpoint r.json && ln -s t.json to-report");
  const Names before = box.files();
  for (const std::string job :
       {"--out o --report o.bigfft-partial", "--out o --report ./o.bigfft-checkpoint",
        "--out o --report r.json", "--report in.fft.h5.bigfft-partial", "--out o --preview p.png",
        "--out o --preview o.png", "spectrum --out o --plot o.bigfft-partial",
        "--out q.png.bigfft-partial --preview q.png", "--out o --preview q.png --report q.png.bigfft-partial",
        "--out to-report --report t.json"}) {
    CAPTURE(job);
    CHECK(box.run("bigfft " + job + " --in in.h5 --force").status == 2);
    CHECK(box.files() == before);
  }
}

TEST_CASE("a report replaces only a report, or with --force a text") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 8^2 && bigfft info --in in.h5 --report r.json");
  box.must("bigfft --in in.h5 --out a.h5 --report r.json && bigfft plan --in in.h5 --report r.json");
  for (const char* text : {R"({"exposure_ms": 20})", R"({"version": "1", "input": "a"})", "[1]", "notes"}) {
    box.write("r.json", text);
    CHECK(box.run("bigfft --in in.h5 --report r.json").status == 2);
    CHECK(box.run("bigfft info --in in.h5 --report r.json").status == 2);
    CHECK(box.read("r.json") == text);
  }
  box.must("bigfft --in in.h5 --report r.json --force");
  CHECK(Json(box.read("r.json")).text("/input") == "in.h5");
}

TEST_CASE("a picture that cannot get its name fails the job before its output appears") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 8^2");
  const Finished finished = box.run("FAULT_COMMAND='mkdir p.png' " + with_fault("run", 1) +
                                    "bigfft --in in.h5 --preview p.png --force");
  CHECK(finished.status == 2);
  CHECK(box.files() == Names{"in.h5", "p.png"});
}

TEST_CASE("replacing a file keeps the link to it and its permissions") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 48x40x50 && mkdir far links");
  box.must("ln -s ../far/data links/out && ln -s links/out out");
  for (const std::string job : {"--in in.h5 --host-memory 256K --out", "spectrum --in in.h5 --out",
                                "generate --dims 8^2 --out", "--in in.h5 --preview"}) {
    for (const std::string mode : {"600", "444", "664"}) {
      CAPTURE(job, mode);
      box.must("rm -f far/data && echo old >far/data && chmod " + mode + " far/data");
      box.must("bigfft " + job + " out --force");
      CHECK(box.must("readlink out links/out; stat -c %a far/data; ls far links").out ==
            "links/out\n../far/data\n" + mode + "\nfar:\ndata\n\nlinks:\nout\n");
      CHECK(box.read("far/data").size() > 4);
    }
  }
  box.must("rm -f far/data && bigfft --in in.h5 --out out --force");
  CHECK(box.same("far/data", "in.fft.h5"));
}

TEST_CASE("files that are kept in memory count towards a default budget") {
  CHECK(detail::budget_beside_files(750 << 20, 400 << 20, 1000 << 20) == 450 << 20);
  const Sandbox box;
  if (!detail::is_in_memory("/dev/shm") || detail::is_in_memory(box.path(""))) return;
  const auto planned = [&](Index bytes, const std::filesystem::path& output,
                           const std::filesystem::path& scratch) {
    detail::Team team;
    const FileJob job{.output = output,
                      .dims = {bytes >> 23, 1024, 1024},
                      .scratch = scratch,
                      .dry_run = true,
                      .assumed_type = Type::complex64};
    return detail::run_on_files(team, job, FileTransform{}, {.threads = 2, .device_memory = 16 << 20}, {})
        .report.memory;
  };
  const Index available = detail::available_host_memory();
  CHECK(planned(available / 100 * 55, box.path("out.h5"), "/dev/shm").scratch_bytes == 0);
  CHECK(planned(available / 100 * 55, "/dev/shm/out.h5", box.path("")).scratch_bytes > 0);
  const Memory tight = planned(available / 100 * 95, box.path("out.h5"), "/dev/shm");
  CHECK(tight.scratch_bytes > 0);
  CHECK(tight.host_bytes + tight.scratch_bytes < available);
}
