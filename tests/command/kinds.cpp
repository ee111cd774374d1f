// Cosine and sine transforms and walls, from file to file. The library's tests hold their values.
#include <bigfft/bigfft.hpp>

#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::test;

namespace {

Sandbox& with_volume(Sandbox& box, const std::string& type = "float64") {
  box.must("bigfft generate --out in.h5 --dims 9x14x301 --type " + type);
  return box;
}

}  // namespace

TEST_CASE("Kinds are verified, recorded and undone") {
  Sandbox box;
  const std::string type = GENERATE("float64", "complex128");
  const Dataset field = with_volume(box, type).load("in.h5");
  for (const std::string options :
       {"dct1,dst1,dct4 --norm ortho", "dct1,dst2,dst3", "dct2,dct3,dst2 --norm ortho",
        "dst3,dft,dst4 --norm ortho", "dft,dft,dct2 --shift", "DCT --axes 0,2 --norm forward"}) {
    INFO(type << " " << options);
    box.must("bigfft --in in.h5 --out k.h5 --force --verify --preview k.png --kind " + options);
    CHECK(is_complex(box.load("k.h5").type) ==
          (type != "float64" || options.find("dft") != std::string::npos));
    box.must("bigfft --in k.h5 --out back.h5 --force --inverse --verify");
    CHECK(box.load("back.h5").type == field.type);
    CHECK(distance(box.load("back.h5"), field) < 1e-14);
  }
}

TEST_CASE("Real input is halved along its last dft axis, with or without attributes") {
  Sandbox box;
  with_volume(box).must("bigfft --in in.h5 --out k.h5 --kind dft,dct2,dst1");
  CHECK(box.load("k.h5").shape == Shape{5, 14, 301});
  box.save("bare.h5", box.load("k.h5"));
  box.must("bigfft --in bare.h5 --out back.h5 --inverse --real --dims 9x14x301 --kind dft,dct2,dst1");
  CHECK(distance(box.load("back.h5"), box.load("in.h5")) < 1e-14);
}

TEST_CASE("The command solves the Poisson problem that the library does") {
  Sandbox box;
  Dataset expected = with_volume(box, "complex128").load("in.h5");
  const auto [options, poisson] = GENERATE(table<std::string, Poisson>(
      {{"--boundary '(dirichlet-neumann, periodic, Neumann)' --stencil fd2 --screening 0.3",
        {{Ends::dirichlet_neumann, Ends::periodic, Ends::neumann}, Stencil::fd2, 0.3}},
       {"--boundary free", {{Ends::free}}}}));
  box.must("bigfft poisson --in in.h5 --out u.h5 --spacing 2,1,1.5 " + options);
  Context()
      .plan({.shape = expected.shape, .type = expected.type, .spacing = {2, 1, 1.5}}, poisson)
      .execute(expected.values.data(), expected.values.data());
  CHECK(distance(box.load("u.h5"), expected) < 1e-13);
}

TEST_CASE("Kinds and boundaries that make no sense are refused") {
  Sandbox box;
  with_volume(box).must("bigfft --in in.h5 --out k.h5 --kind dct2");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--in in.h5 --kind dct2,dft", "2 kinds for 3 transformed axes"},
           {"--in in.h5 --kind dct5", "expected one of dft, dct1"},
           {"--in in.h5 --kind dct1 --resize --dims 1x4x4", "at least 2 points"},
           {"--in in.h5 --kind dct2 --full", "--full is for axes of the kind dft"},
           {"--in in.h5 --kind dct2 --shift", "--shift is for axes of the kind dft"},
           {"--in in.h5 --kind dct2 --inverse --real", "--real is for axes of the kind dft"},
           {"--in in.h5 --kind dct2,dft --axes 2,0", "ascending order"},
           {"--in k.h5 --kind dct3 --inverse", "--kind is not what made axis 0"},
           {"poisson --in in.h5 --boundary neumann,neumann", "2 boundaries for 3 transformed axes"},
           {"poisson --in in.h5 --boundary free,free,neumann", "cannot be mixed"},
           {"poisson --in in.h5 --boundary free --axes 0,1", "needs 3 transformed axes"},
           {"poisson --in in.h5 --boundary free --stencil fd2", "only the spectral stencil"},
           {"poisson --in in.h5 --boundary free --screening 1", "no screening"},
           {"poisson --in in.h5 --boundary free --spacing 1,1,1e-3", "within a factor of 100"},
           {"poisson --in in.h5 --screening -1", "not negative"}}) {
    const Finished finished = box.run("bigfft " + arguments + " --out out.h5");
    INFO(arguments << ": " << finished.err);
    CHECK(finished.status == 2);
    CHECK(finished.err.find(cause) != std::string::npos);
    CHECK(!box.files().contains("out.h5"));
  }
}
