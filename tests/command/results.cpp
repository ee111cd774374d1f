#include <algorithm>
#include <numbers>
#include <sstream>

#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::test;
using Names = std::set<std::string>;

namespace {

/// amplitude * cos(2 pi (i / 4 + 2 j / 8)), whose frequency is sqrt(1 / 8) for a step of 1.
Dataset wave(double amplitude) {
  Dataset field{{4, 8}, Type::float64};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 8; ++j)
      field.values.emplace_back(amplitude * std::cos(std::numbers::pi * (i + j) / 2));
  }
  return field;
}

}  // namespace

TEST_CASE("a test volume holds its three waves above the noise") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 16x20x300 --type complex128");
  box.must("bigfft --in in.h5 --norm forward");
  Dataset rest = box.load("in.fft.h5");
  rest.values[(0 * 20 + 3) * 300 + 4] -= 1;
  rest.values[(5 * 20 + 0) * 300 + 12] -= 0.5;
  rest.values[(15 * 20 + 8) * 300 + 0] -= 0.25;
  double power = 0;
  double peak = 0;
  for (const std::complex<double>& value : rest.values) {
    power += std::norm(value);
    peak = std::max(peak, std::abs(value));
  }
  CHECK(std::abs(power - 2.0 / 12) < 0.002);
  CHECK(peak < 0.006);
}

TEST_CASE("a test volume depends on its seed, and not on threads or budget") {
  const std::string type = GENERATE("float32", "complex128");
  const Sandbox box;
  const std::string generate = "bigfft generate --dims 2x3x37x517 --type " + type;
  box.must(generate + " --out a.h5 --seed 7 --threads 1");
  box.must(generate + " --out b.h5 --seed 7 --threads 3 --host-memory 201K");
  box.must(generate + " --out c.h5 --seed 7 --host-memory 1K");
  box.must(generate + " --out d.h5 --seed 8 --out-dataset x/y");
  CHECK(box.same("a.h5", "b.h5"));
  CHECK(box.same("a.h5", "c.h5"));
  CHECK(distance(box.load("d.h5", "x/y"), box.load("a.h5")) > 0.1);
  CHECK(box.load("a.h5").type == (type == "float32" ? Type::float32 : Type::complex128));
  CHECK(box.files() == Names{"a.h5", "b.h5", "c.h5", "d.h5"});
}

TEST_CASE("the sample volume is what generate makes, and survives a round trip") {
  const Sandbox box;
  box.must("bigfft generate --out made.h5 --dims 28x36x48");
  CHECK(distance(box.load(SAMPLE_VOLUME), box.load("made.h5")) < 1e-7);
  const Finished forward =
      box.must("bigfft --in '" SAMPLE_VOLUME "' --out k.h5 --shift --norm ortho --verify");
  CHECK_THAT(forward.err, Says("28x36x48") && Says("relative L2 error") && Says("wrote k.h5"));
  CHECK(forward.out.empty());
  CHECK(box.must("bigfft --in k.h5 --inverse --verify --quiet").err.empty());
  CHECK(distance(box.load("k.ifft.h5"), box.load("made.h5")) < 1e-6);
}

TEST_CASE("the options of the spectral commands reach the library") {
  const Sandbox box;
  const double pi2 = std::numbers::pi * std::numbers::pi;
  box.save("in.h5", wave(1));
  box.save("step.h5", {{1, 5}, Type::float64, {0, 0, 0, 0, 3}});
  const auto result = [&](const std::string& command) {
    box.must("bigfft " + command + " --in in.h5 --out out.h5 --force");
    return box.load("out.h5");
  };
  CHECK(distance(result("filter --gaussian 0.5"), wave(std::exp(-pi2 / 16))) < 1e-14);
  CHECK(distance(result("filter --highpass 0.3 --lowpass 0.4"), wave(1)) < 1e-14);
  CHECK(std::abs(result("filter --lowpass 0.3").values[0]) < 1e-14);
  CHECK(distance(result("poisson --spacing 1,0.5"), wave(-1 / (1.25 * pi2))) < 1e-14);
  CHECK(distance(result("convolve --kernel step.h5 --kernel-dataset data --boundary wrap"), wave(-3)) <
        1e-14);

  box.must("bigfft spectrum --in in.h5 --bins 4 --plot 'a plot.svg'");
  std::istringstream csv(box.read("in.spectrum.csv"));
  std::vector<std::string> rows;
  for (std::string row; std::getline(csv, row);) rows.push_back(row);
  REQUIRE(rows.size() == 6);
  CHECK(rows[0] == "frequency,power,total,modes");
  CHECK(rows[4] == "0.375,0.08333333333333333,0.5,6");
  CHECK_THAT(box.read("a plot.svg"), Says("<svg") && Says("in.h5"));
}

TEST_CASE("the report gives each pass's bytes, rate and waiting, and a plan predicts it") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 40x50x60");
  const std::string job = " --in in.h5 --device-memory 128K --report -";
  const Json planned(box.must("bigfft plan" + job).out);
  const Json dry(box.must("bigfft --dry-run" + job).out);
  CHECK(box.files() == Names{"in.h5"});
  const Json done(box.must("bigfft --verify" + job).out);
  for (const char* key : {"/backend", "/ranks", "/device_bytes", "/workspace_bytes", "/host_bytes",
                          "/scratch_bytes", "/passes/0/tiles", "/passes/1/tiles", "/passes/1/axes/0"}) {
    CAPTURE(key);
    CHECK(planned.text(key) == done.text(key));
    CHECK(dry.text(key) == done.text(key));
  }
  CHECK_FALSE(planned.has("/error"));
  CHECK(done["/error"] > 0);
  CHECK(done["/error"] < 1e-6);
  CHECK(done["/device_bytes"] <= 128 << 10);
  CHECK(done["/passes/0/bytes"] == 40 * 50 * (60 * 4 + 31 * 8));
  const double seconds = done["/passes/0/seconds"];
  CHECK(done["/passes/0/gb_per_second"] == done["/passes/0/bytes"] / seconds / 1e9);
  CHECK(done["/passes/0/compute/busy_seconds"] > 0);
  CHECK(done["/passes/0/compute/waiting_seconds"] ==
        std::max(0.0, seconds - done["/passes/0/compute/busy_seconds"]));
}

TEST_CASE("the report is JSON whatever the files are called") {
  const Sandbox box;
  const std::string name = "'a \"b\"\\\n\xc3\xb6\xff.h5'";
  box.must("bigfft generate --dims 8^2 --out " + name);
  CHECK(Json(box.must("bigfft --report - --in " + name).out).text("/input") ==
        "a \"b\"\\\n\xc3\xb6\xef\xbf\xbd.h5");
}

TEST_CASE("the report never takes the place of data") {
  const Sandbox box;
  box.must(
      "bigfft generate --out in.h5 --dims 8^2 && cp in.h5 other.dat && ln in.h5 hard.json && ln -s . here");
  box.must("ln -s in.fft.h5 ahead.json && ln -s loop.json loop.json");
  const Names before = box.files();
  for (const std::string options :
       {"--report in.h5", "--report hard.json", "--report in.fft.h5", "--out a.json --report here/a.json",
        "--preview p.png --report ./p.png", "--report other.dat", "--report absent/r.json",
        "--report in.h5/r.json", "--report .", "--report ahead.json", "--report loop.json"}) {
    CAPTURE(options);
    const Finished finished = box.run("bigfft --in in.h5 --force " + options);
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, Says("--report"));
    CHECK(box.files() == before);
  }
  CHECK(box.same("in.h5", "other.dat"));
  box.must("bigfft plan --dims 4 --report last && bigfft plan --dims 8 --report last");
  CHECK(Json(box.read("last"))["/shape/0"] == 8);
}

TEST_CASE("plan explains an awkward length and names fast sizes nearby") {
  const Sandbox box;
  const std::string budgets = " --device-memory 1G --host-memory 8G";
  CHECK_THAT(box.must("bigfft plan --dims 10983^2 --backend cuda" + budgets).out,
             Says("10983 = 3 x 7 x 523") && Says("Bluestein") && Says("--dims 10976x10976: 2 passes") &&
                 Says("--dims 11025x11025: 2 passes"));
  CHECK_THAT(box.must("bigfft plan --dims 11x101x64 --axes 1,2" + budgets).out,
             Says("length: 101 is prime.") && Says("--dims 100x64: 1 pass") && Says("--dims 105x64: 1 pass"));
  CHECK_THAT(box.must("bigfft plan --dims 4096^3" + budgets).out, !Says("Bluestein"));
  CHECK(box.files().empty());
}

TEST_CASE("a closed or broken stream does not harm the output") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 16^3 && bigfft --in in.h5");
  box.must("bigfft --in in.h5 --out closed.h5 <&- >&- 2>&-");
  box.must("mkfifo pipe && exec 3<>pipe 4>pipe 3<&- && bigfft --in in.h5 --out broken.h5 2>&4");
  CHECK(box.same("closed.h5", "in.fft.h5"));
  CHECK(box.same("broken.h5", "in.fft.h5"));
}

TEST_CASE("a report that cannot be written fails the job before its output appears") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 8^2 && echo old >old.h5");
  for (const std::string job : {"--report /dev/full", "--report - >/dev/full", "spectrum --report /dev/full",
                                "--out old.h5 --force --preview p.png --report /dev/full"}) {
    CAPTURE(job);
    const Finished finished = box.run("bigfft " + job + " --in in.h5");
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, Says("No space"));
    CHECK(box.files() == Names{"in.h5", "old.h5"});
  }
  CHECK(box.read("old.h5") == "old\n");
}
