#include <algorithm>
#include <csignal>

#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::test;

namespace {

/// With image.h5, of which some values are negative, and psf.h5.
struct Microscope : Sandbox {
  Microscope() {
    must("bigfft generate --out signed.h5 --dims 40x36x50 --type float64");
    Dataset image = load("signed.h5");
    for (auto& value : image.values) value += 0.5;
    save("image.h5", image);
    save("psf.h5", {{2, 1, 3}, Type::float64, {1, 6, 2, 3, 0, 1}});
  }
};

}  // namespace

TEST_CASE("a deconvolution through disk resumes from any iteration to the same bits") {
  const Microscope box;
  const std::string command =
      "bigfft deconvolve --in image.h5 --psf psf.h5 --psf-as-is --iterations 4 --threads 2 ";
  const std::string on_disk = command + "--host-memory 600K --force ";
  CHECK_THAT(box.must(command + "--out memory.h5").err, Says("image.h5 has negative values"));
  const Json report(box.must(with_faults("FAULT_LOG=../calls") + on_disk + "--out whole.h5 --report -").out);
  CHECK(report["/scratch_bytes"] > 0);
  CHECK(distance(box.load("whole.h5"), box.load("memory.h5")) < 1e-11);
  double skipped = 0;
  for (const int fifths : {1, 2, 3, 4}) {
    const Index call = std::ssize(box.read("../calls")) * fifths / 5;
    CHECK(box.run(with_fault("kill", call) + on_disk + "--out out.h5").status == 128 + SIGKILL);
    const double resumed = Json(box.must(on_disk + "--out out.h5 --resume --report -").out)["/resumed_tiles"];
    CHECK(resumed >= skipped);
    skipped = resumed;
    CHECK(box.same("out.h5", "whole.h5"));
  }
  CHECK(skipped > 0);
}

TEST_CASE("correlate reports the shift, and spectrum draws the shell correlation") {
  const Microscope box;
  Dataset rolled = box.load("image.h5");
  std::rotate(rolled.values.begin(), rolled.values.begin() + Index{3} * 36 * 50, rolled.values.end());
  box.save("rolled.h5", rolled);
  for (const char* budget : {"", " --host-memory 600K --threads 2"}) {
    const Json report(
        box.must(std::string("bigfft correlate --in image.h5 --with rolled.h5 --phase --force --report -") +
                 budget)
            .out);
    CHECK(std::vector{report["/shift/0"], report["/shift/1"], report["/shift/2"]} ==
          std::vector{3.0, 0.0, 0.0});
    CHECK(std::abs(report["/peak"] - 1) < 1e-9);
  }
  box.must("bigfft spectrum --in image.h5 --with image.h5 --out fsc.csv --plot fsc.svg");
  CHECK_THAT(box.read("fsc.csv"), Says("modes,total_with,cross,correlation\n"));
  CHECK_THAT(box.read("fsc.svg"), Says("0.143") && Says("the limit of the shells"));
}

TEST_CASE("the imaging commands refuse what makes no sense, and write nothing") {
  const Microscope box;
  box.save("zero.h5", {{1, 1, 2}, Type::float64, {0, 0}});
  box.save("flat.h5", {{1, 2}, Type::float64, {1, 1}});
  box.save("complex.h5", {{2, 2, 2}, Type::complex64, {1, 1, 1, 1, 1, 1, 1, 1}});
  const auto before = box.files();
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"deconvolve --in image.h5 --psf zero.h5 --iterations 1", "sum is zero"},
           {"deconvolve --in signed.h5 --psf psf.h5 --iterations 1", "negative"},
           {"deconvolve --in image.h5 --psf flat.h5 --iterations 1", "one axis for each"},
           {"deconvolve --in complex.h5 --psf psf.h5 --iterations 1", "complex"},
           {"deconvolve --in image.h5 --psf complex.h5 --iterations 1", "complex"},
           {"deconvolve --in image.h5 --psf psf.h5 --iterations 0", "--iterations"},
           {"deconvolve --in image.h5 --psf psf.h5 --iterations 1 --out psf.h5 --force", "psf.h5"},
           {"correlate --in image.h5 --with psf.h5", "2x1x3"},
           {"spectrum --in image.h5 --with psf.h5", "2x1x3"},
           {"resample --in image.h5 --dims 4x4", "a length for each axis"},
           {"filter --in image.h5 --gaussian 1,2", "2 sigmas"}}) {
    const Finished finished = box.run("bigfft " + command);
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, Says(cause));
  }
  CHECK(box.files() == before);
}
