#include <algorithm>
#include <sstream>

#include "console.hpp"
#include "operations/text_values.hpp"
#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::command;
using namespace bigfft::test;
using bigfft::detail::parse_axes, bigfft::detail::parse_choice, bigfft::detail::parse_dims,
    bigfft::detail::parse_number, bigfft::detail::parse_numbers, bigfft::detail::parse_size;

TEST_CASE("sizes are binary in every spelling") {
  for (const char* text :
       {"512M", "512m", "512MiB", "512mb", "512Mi", "512 MIB", "0.5G", ".5g", "536870912", "524288K"}) {
    CAPTURE(text);
    CHECK(parse_size(text) == 512 << 20);
  }
  CHECK(parse_size("1.5T") == Index{3} << 39);
  CHECK(parse_size("100B") == 100);
  for (const char* text : {"0", "0G", "-1G", "lots", "G", "1.5", "1,5G", "1.2.3M", "1e9", "5iB", "1GG",
                           "1KMB", "inf", "0.0001K", "9E", "99999999999999999999"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_size(text), InvalidArgument);
  }
}

TEST_CASE("shapes, axes and numbers are read whole or not at all") {
  for (const char* text : {"16^2x8", "16x16x8", "16X16X8", "16,16,8", "16, 16, 8", "(16, 16, 8)",
                           "[16 16  8]", "{16, 16, 8}", "(16,16,8,)", "16\u00d716\u00d78",
                           "16 \u00d7 16 \u00d7 8", "16*16*8", "16**2*8", "16\u00b2x8", "16x16x8\r"}) {
    CHECK(parse_dims(text) == Shape{16, 16, 8});
  }
  for (const char* text : {"0x4", "4x", "x4", "-4", "4^0", "4^", "2^9", "4^2^2", "4.5", "4 4", "(4", "()",
                           "(4,4]", "4,", "99999999999999999999"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_dims(text), InvalidArgument);
  }
  CHECK(parse_axes("-1,0") == std::vector{-1, 0});
  CHECK(parse_axes("(\u22122, 1)") == std::vector{-2, 1});
  CHECK(parse_numbers("[2. 1. 0.5]") == std::vector{2.0, 1.0, 0.5});
  CHECK(parse_numbers("2\u00d71\u00d75E-1") == std::vector{2.0, 1.0, 0.5});
  CHECK_THROWS_AS(parse_numbers("2,5x2,5"), InvalidArgument);
  CHECK_THROWS_AS(parse_axes("0,,1"), InvalidArgument);
  CHECK_THROWS_AS(parse_axes("4294967296"), InvalidArgument);
  CHECK(parse_numbers("+2,-1e-3,.5") == std::vector{2.0, -1e-3, 0.5});
  for (const char* text : {"nan", "inf", "1e999", "1,5", "2mm", "+-1"}) {
    CHECK_THROWS_AS(parse_number(text), InvalidArgument);
  }
}

TEST_CASE("a choice is known in any case, and by its usual other names") {
  using Names = std::vector<std::string>;
  const Names norm_names{"backward", "ortho", "forward"}, precision_names{"single", "double"},
      type_names{"float32", "float64", "complex64", "complex128"}, backend_names{"auto", "cuda", "cpu"},
      boundary_names{"zero", "wrap", "reflect"};
  CHECK(parse_choice("Forward", norm_names) == 2);
  CHECK(parse_choice("float64", precision_names) == 1);
  CHECK(parse_choice("FP32", precision_names) == 0);
  CHECK(parse_choice("double", type_names) == 1);
  CHECK(parse_choice("complex64", type_names) == 2);
  CHECK(parse_choice("GPU", backend_names) == 1);
  CHECK(parse_choice(" periodic", boundary_names) == 1);
  // These mean different things in different programs.
  CHECK_THROWS_AS(parse_choice("float", precision_names), InvalidArgument);
  CHECK_THROWS_AS(parse_choice("mirror", boundary_names), InvalidArgument);
  CHECK_THROWS_AS(parse_choice("none", norm_names), InvalidArgument);
}

TEST_CASE("a bad command line is refused with its cause, and writes nothing") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 6x7x8");
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"", "--in is required"},
      {"--in in.h5 --prec double", "--precision in full"},
      {"--in in.h5 --bogus=1", "no option --bogus"},
      {"--in in.h5 --full --full", "--full is given twice"},
      {"--in in.h5 --in=in.h5", "--in is given twice"},
      {"--in in.h5 stray", "'stray'"},
      {"--in in.h5 ''", "unexpected ''"},
      {"--in in.h5 --", "'--'"},
      {"--in in.h5 -q", "two dashes"},
      {"--in in.h5 poisson", "the command comes first"},
      {"--in in.h5 --force yes", "'yes'"},
      {"--in in.h5 --force=yes", "--force"},
      {"--in in.h5 --out", "--out"},
      {"--in in.h5 --out --force", "--out"},
      {"--in in.h5 --out=--x", "--out needs a value"},
      {"--in in.h5 --out -", "standard output"},
      {"--in in.h5 --axes ''", "--axes needs a value"},
      {"--in in.h5 --axes=", "--axes"},
      {"--in in.h5 --axes 3", "axis 3"},
      {"--in in.h5 --norm unitary", "backward, ortho, forward"},
      {"--in in.h5 --threads 0", "--threads 0"},
      {"--in in.h5 --gpu -1", "--gpu -1"},
      {"--in in.h5 --gpu 0,,1", "a list such as 0,1"},
      {"--in in.h5 --gpu 0,0 --backend cpu", "--gpu names a GPU"},
      {"--in in.h5 --host-memory 0", "--host-memory 0"},
      {"--in in.h5 --dims 99999999999^3 --resize", "limit"},
      {"--in in.h5 --real", "--inverse"},
      {"--in in.h5 --spacing 2", "only to 'bigfft filter'"},
      {"--in absent.h5", "absent.h5"},
      {"--in in.h5 --out ./in.h5 --force", "in.h5"},
      {"--in in.h5 --preview in.h5 --force", "in.h5"},
      {"plan", "--in or --dims"},
      {"plan --in in.h5 --type float64", "--type"},
      {"plan --dims 8^3 --verify", "does not apply"},
      {"generate --dims 8^3", "--out is required"},
      {"generate --out new.h5", "--dims is required"},
      {"generate --out new.h5 --dims 8 --seed -1", "--seed"},
      {"generate --out new.h5 --dims 999999^3", "limit"},
      {"generate --out in.h5 --dims 8", "force"},
      {"convolve --in in.h5", "--kernel is required"},
      {"filter --in in.h5", "--gaussian or --lowpass or --highpass"},
      {"filter --in in.h5 --gaussian -1", "-1"},
      {"poisson --in in.h5 --spacing 0", "spacing"},
      {"spectrum --in in.h5 --bins 0", "--bins 0"},
      {"spectrum --in in.h5 --preview p.png", "does not apply"},
  };
  const std::string before = box.read("in.h5");
  for (const auto& refusal : refusals) {
    CAPTURE(refusal.first);
    const Finished finished = box.run("bigfft " + refusal.first);
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, Says(refusal.second));
    CHECK(finished.out.empty());
    CHECK(box.files() == std::set<std::string>{"in.h5"});
  }
  CHECK((box.read("in.h5") == before));
}

TEST_CASE("values may be negative, or follow an equals sign") {
  const Sandbox box;
  box.save("in.h5", {{2, 1, 2}, Type::float64, {1, 2, NAN, 4}});
  box.must("bigfft --in in.h5 --axes -1,-3 --missing -2.5 --out a.h5");
  box.must("bigfft --in=in.h5 --axes=2,0 --missing=-2.5 --out=b=c.h5");
  CHECK(box.load("a.h5").values == std::vector<std::complex<double>>{4.5, -7.5, 1.5, 5.5});
  CHECK(box.same("a.h5", "b=c.h5"));
}

TEST_CASE("a budget that is too small ends its message with the smallest that works") {
  const std::string option = GENERATE("--device-memory ", "--host-memory ");
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 9x1009");
  const Finished refused = box.run("bigfft --in in.h5 --quiet " + option + "1K");
  REQUIRE(refused.status == 2);
  const std::string smallest = refused.err.substr(refused.err.rfind(option) + option.size());
  const Index bytes = parse_size(smallest.substr(0, smallest.find('\n')));
  CHECK(box.run("bigfft --in in.h5 " + option + std::to_string(bytes - 1024)).status == 2);
  CHECK(box.run("bigfft --in in.h5 " + option + smallest).status == 0);
}

TEST_CASE("each command has its own help") {
  const Sandbox box;
  CHECK_THAT(box.must("bigfft --help").out, Says("--inverse") && Says("bigfft poisson") && !Says("--kernel"));
  CHECK_THAT(box.must("bigfft convolve --help").out, Says("--kernel FILE") && !Says("--inverse"));
  CHECK_THAT(box.must("bigfft --version").out, Says("bigfft 0."));
  CHECK(box.run("bigfft --help >/dev/full").status == 1);
}

TEST_CASE("a batch job's variables alone do not start MPI") {
  const Sandbox box;
  // MPI would fail to start with a component that does not exist.
  const std::string job = "OMPI_MCA_pml=absent SLURM_JOB_ID=1 SLURM_NTASKS=4 SLURM_PROCID=0 ";
  CHECK(Json(box.must(job + "bigfft plan --dims 8^3 --report -").out)["/ranks"] == 1);
}

TEST_CASE("default budgets fit under a ulimit that the data exceeds", "[limits]") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 256x256x320");
  // The libraries' own data counts too, and cuFFT has hundreds of MiB.
  const std::string limit =
      "d=20000; until (ulimit -d $d; bigfft --version) >/dev/null 2>&1; do d=$((d + 10000)); done; ulimit -d "
      "$((d + 60000)); ";
  const Json report(box.must(limit + "bigfft --in in.h5 --backend cpu --verify --report -").out);
  CHECK(report["/error"] < 1e-6);
}

TEST_CASE("a run that falls back to the CPU says why") {
  if (!HAS_CPU_ENGINE) return;
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 8x9");
  CHECK_THAT(box.must("bigfft --in in.h5").err, Says("cpu back end (too small a job to wait for a GPU)"));
  CHECK_THAT(box.must("bigfft --in in.h5 --device-memory 1G --force").err,
             Says("has no CUDA)") || Says("found no driver)") || Says("back end (cudaError"));
  CHECK_THAT(box.must("bigfft --in in.h5 --backend cpu --force").err, Says("on the cpu back end\n"));
}

TEST_CASE("tasks that srun starts without a PMI plugin run alone, and say so") {
  const Sandbox box;
  CHECK_THAT(box.must("SLURM_STEP_NUM_TASKS=4 bigfft generate --out a.h5 --dims 4").err, Says("--mpi=pmix"));
  CHECK_THAT(box.must("SLURM_STEP_NUM_TASKS=1 bigfft --in a.h5").err, !Says("--mpi=pmix"));
  CHECK_THAT(box.must("SLURM_STEP_NUM_TASKS=4 PMI_PORT= PMI_SIZE=1 bigfft plan --dims 4").err,
             !Says("--mpi=pmix"));
}

TEST_CASE("progress is a bar on a terminal, a few lines in a log, and nothing for a short run") {
  const auto shown = [](int columns, double seconds) {
    std::ostringstream stream;
    Console console(stream, columns);
    // Resumed half-way, at 1 GB/s.
    const auto half = static_cast<Index>(seconds * 1e9);
    for (Index step = 0; step <= 1000; ++step) {
      console.show({1, 2, half + half / 1000 * step, 2 * half}, seconds * static_cast<double>(step) / 1000);
    }
    console.say("done");
    return stream.str();
  };
  CHECK(shown(80, 0.5) == "bigfft: done\n");
  CHECK(shown(0, 2) == "bigfft: done\n");
  CHECK_THAT(shown(0, 12.5), Says("bigfft: 70%, pass 2/2, 1 GB/s, 8 s left\n") && !Says("\r"));
  CHECK(std::ranges::count(shown(0, 3600), '\n') < 40);
  CHECK_THAT(shown(60, 12.5), Says("\r\033[K[#######...] 7") && Says("s left\r\033[Kbigfft: done\n"));
}

TEST_CASE("the rate of verification does not include the transform's time") {
  std::ostringstream stream;
  Console console(stream, 0);
  console.show({0, 2, 0, 1000}, 0);
  console.show({2, 3, 0, 8'000'000'000}, 4);
  console.show({2, 3, 4'000'000'000, 8'000'000'000}, 6);
  CHECK(stream.str() == "bigfft: 50%, pass 3/3, 2 GB/s, 2 s left\n");
}
