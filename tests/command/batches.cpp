// Jobs on files that finish one part of their batches at a time.
#include <csignal>

#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::test;

TEST_CASE("a movie needs no scratch, and a stopped run continues at its next part") {
  const Sandbox box;
  const std::string filter = "bigfft filter --gaussian 1 --axes 1,2,3 --in in.h5 --threads 2 --quiet";
  const std::string in_parts = filter + " --out out.h5 --host-memory 400K --device-memory 64K";
  box.must("bigfft generate --out in.h5 --dims 9x32x36x40");
  box.must(filter + " --out whole.h5");
  const Json report(box.must(with_faults("FAULT_LOG=../calls") + in_parts + " --report -").out);
  CHECK(report["/scratch_bytes"] == 0);
  CHECK_THAT(report.text("/passes/0/description"), Says("parts"));
  CHECK(distance(box.load("out.h5"), box.load("whole.h5")) < 1e-6);
  box.must("mv out.h5 whole.h5");

  const Index calls = std::ssize(box.read("../calls"));
  for (const std::string fault : {"term", "kill"}) {
    CHECK(box.run(with_fault(fault, calls / 2) + in_parts).status ==
          128 + (fault == "kill" ? SIGKILL : SIGTERM));
    CHECK(Json(box.must(in_parts + " --resume --report -").out)["/resumed_tiles"] > 0);
    CHECK(box.same("out.h5", "whole.h5"));
    box.must("rm out.h5");
  }
}
