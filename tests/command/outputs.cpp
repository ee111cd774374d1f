#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "files/resume/run_files.hpp"
#include "files/run.hpp"
#include "formats/format.hpp"
#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using namespace bigfft::test;
using Names = std::set<std::string>;

namespace {

namespace fs = std::filesystem;

/// A file, and the name of an array in it.
using ArrayName = std::pair<std::string, std::string>;
using ArrayNames = std::vector<ArrayName>;

/// Fills array i, of 4 by i + 5 cells, with a number plus i. A tile is one row of every array.
struct SeveralOutputs {
  std::vector<std::unique_ptr<formats::OutputArray>> arrays;
  std::vector<std::string> said;
  RunDescription run{.fingerprint = "rows",
                     .on_message = [this](const std::string& line) { said.push_back(line); }};
  Index stop_at = -1;

  SeveralOutputs(const fs::path& folder, const ArrayNames& names,
                 const std::vector<std::string>& side_files = {}) {
    for (const auto& [file, name] : names) {
      formats::OutputDescription output{
          folder / file, name, {4, std::ssize(arrays) + 5}, formats::number_of(Type::float32)};
      output.metadata.axes = {{.name = "y", .step = 2, .coordinates = {0, 2, 4, 6}}, {.name = "x"}};
      run.arrays.push_back(
          arrays.emplace_back(formats::format_for(file).describe_output(output, said)).get());
    }
    for (const std::string& file : side_files) run.side_files.push_back(folder / file);
  }

  /// Returns the rows that an earlier run had written.
  Index write(int number) const {
    Team team;
    RunFiles files(team, run);
    files.start({.resumable = true, .writers = std::vector(arrays.size(), 1)});
    const Index first = files.finished_tiles();
    files.attempt([&] {
      for (Index row = first; row < 4; files.save(++row)) {
        if (row == stop_at) throw Cancelled("stopped");
        for (Index i = 0; i < std::ssize(arrays); ++i) {
          std::vector values(i + 5, static_cast<float>(number + i));
          files.output(i).write({dense_view(reinterpret_cast<std::byte*>(values.data()), Type::float32,
                                            {{row, 0}, {row + 1, i + 5}})});
        }
      }
      files.finish_arrays([] {});
    });
    for (std::size_t i = 0; i < run.side_files.size(); ++i)
      files.write_side_file(i, [&](const auto& append) { append(std::to_string(number)); });
    files.commit();
    return first;
  }

  /// The numbers that the outputs were written with, and -1 for one that is absent.
  std::set<int> numbers() const {
    std::set<int> found;
    for (Index i = 0; i < std::ssize(arrays); ++i) {
      const formats::OutputDescription& output = arrays[i]->description();
      std::vector values(product(output.shape), static_cast<float>(i - 1));
      const Box all = box_of(output.shape);
      if (fs::exists(output.path)) {
        const formats::Format& format = formats::format_of(output.path);
        const auto stored = format.open(output.path)->open(format.names_arrays ? output.name : "/");
        std::vector<std::string> warnings;
        CHECK((!format.names_arrays ||
               stored->metadata().axes[0].coordinates == std::vector<double>{0, 2, 4, 6}));
        formats::make_input_array(stored, {.region = all, .shape = output.shape}, warnings)
            ->open(1)
            ->read(dense_view(reinterpret_cast<std::byte*>(values.data()), Type::float32, all));
      }
      for (const float value : values) found.insert(static_cast<int>(value) - static_cast<int>(i));
    }
    for (const fs::path& file : run.side_files) {
      int number = -1;
      std::ifstream(file) >> number;
      found.insert(number);
    }
    return found;
  }
};

SeveralOutputs mixed_outputs(const fs::path& folder) {
  return {folder, {{"a.h5", "/x"}, {"g.zarr", "/x1"}, {"b.npy", "/data"}, {"g.zarr", "/x2"}}, {"table.csv"}};
}

}  // namespace

TEST_CASE("outputs that name one file are written into it together") {
  const Sandbox box;
  const std::string file = GENERATE("curl.h5", "curl.nc", "curl.zarr");
  SeveralOutputs job(box.path(""),
                     {{file, "/u"}, {"other.npy", "/data"}, {"./" + file, "/v"}, {file, "/in/w"}}, {"t.csv"});
  job.stop_at = 2;
  CHECK_THROWS_WITH(job.write(10), Says("progress is saved"));
  CHECK(job.numbers() == std::set{-1});
  job.stop_at = -1;
  CHECK(job.write(10) == 2);
  CHECK(job.numbers() == std::set{10});
  CHECK_THROWS_WITH(job.write(20), Says("`force`"));
  job.run.force = true;
  CHECK(job.write(20) == 0);
  CHECK(job.numbers() == std::set{20});
  CHECK(box.files() == Names{file, "other.npy", "t.csv"});
}

TEST_CASE("outputs that collide with each other or with an input are refused before any work") {
  const Sandbox box;
  box.must("ln -s a.h5 link.h5 && ln -s a.h5 link.nc && ln -s . here && echo input >in.h5");
  const Names before = box.files();
  const ArrayName first = {"a.h5", "/u"};
  for (const ArrayNames& names : std::vector<ArrayNames>{{first, {"here/a.h5", "u"}},
                                                         {first, {"link.h5", "/u/v"}},
                                                         {first, {"link.nc", "/v"}},
                                                         {{"a.npy", "/data"}, {"a.npy", "/data"}},
                                                         {{"g.zarr", "/u"}, {"g.zarr/a.h5", "/u"}}}) {
    CAPTURE(names[1].first);
    CHECK_THROWS_WITH(SeveralOutputs(box.path(""), names).write(1), Says("overwrite each other"));
  }
  CHECK_THROWS_WITH(SeveralOutputs(box.path(""), {first}, {"link.h5"}).write(1),
                    Says("overwrite each other"));
  SeveralOutputs job(box.path(""), {first, {"here/in.h5", "/u"}});
  job.run.force = true;
  job.run.inputs = {{"in", {box.path("in.h5")}, [] { return ""; }}};
  CHECK_THROWS_WITH(job.write(1), Says("is an input"));
  CHECK(box.files() == before);
}

TEST_CASE("a stopped job is not continued once another has written one of its outputs") {
  const Sandbox box;
  SeveralOutputs job(box.path(""), {{"a.npy", "/data"}, {"b.npy", "/data"}});
  SeveralOutputs other(box.path(""), {{"c.npy", "/data"}, {"b.npy", "/data"}});
  job.stop_at = other.stop_at = 2;
  CHECK_THROWS_AS(job.write(10), Cancelled);
  CHECK_THROWS_AS(other.write(50), Cancelled);
  job.stop_at = -1;
  CHECK(job.write(10) == 0);
  CHECK(job.numbers() == std::set{10});
  CHECK_THAT(job.said.back(), Says("discarded"));
  CHECK_THAT(other.said.back(), Says("discarded"));
}

TEST_CASE("a job with a caller's function continues only with resume") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 48x40x50");
  Team team;
  const Operator unchanged = [](const auto& /*tile*/) {};
  const Options options{.threads = 1, .host_memory = 256 * KiB};
  for (const bool resume : {false, true}) {
    FileJob job{.input = box.path("in.h5"), .output = box.path("out.h5"), .force = true};
    const auto stop = [](const Progress& progress) {
      if (progress.pass > 0) throw Cancelled("stopped");
    };
    CHECK_THROWS_WITH(run_on_files(team, job, unchanged, options, stop), Says("`resume` continues"));
    job.resume = resume;
    CHECK((run_on_files(team, job, unchanged, options, {}).report.resumed_tiles > 0) == resume);
    CHECK(distance(box.load("out.h5"), box.load("in.h5")) < 1e-5);
  }
}

// The test below runs this in a process of its own, to kill it.
TEST_CASE("replace mixed outputs in the current folder", "[.]") {
  if (std::getenv("FAULT") == nullptr) return;
  SeveralOutputs job = mixed_outputs(".");
  job.run.force = true;
  job.write(20);
}

TEST_CASE("all outputs appear or none, whichever rename fails or is the last before a kill", "[sweep]") {
  const Sandbox box;
  const bool replaces = GENERATE(false, true);
  const std::string disk = GENERATE("", "FAULT_BARE=1 ");
  const std::string child = "'" + fs::read_symlink("/proc/self/exe").string() + "' 'replace mixed outputs*'";
  SeveralOutputs job = mixed_outputs(box.path(""));
  job.run.force = true;
  if (replaces) job.write(10);
  box.must("cp -a . ../before");
  box.must(disk + with_faults("FAULT=none FAULT_LOG=../calls") + child);
  const std::string calls = box.read("../calls");
  const auto last = static_cast<Index>(calls.rfind('r')) + 1;
  for (auto at = static_cast<Index>(calls.find('r')) - 4; at <= last + 1; ++at) {
    for (const std::string fault : {"kill", "fail"}) {
      CAPTURE(replaces, disk, at, calls[at - 1], fault);
      box.must("rm -rf * && cp -a ../before/. .");
      const int status = box.run(fmt::format("{}{}{}", disk, with_fault(fault, at), child)).status;
      CHECK((status == 128 + SIGKILL) == (fault == "kill"));
      RunFiles::recover(box.path(at % 2 == 0 ? "b.npy" : "g.zarr"), {});
      const bool is_new = status == 0 || at > last;
      CHECK(job.numbers() == std::set{is_new ? 20 : replaces ? 10 : -1});
      CHECK(job.write(20) == (is_new ? 0 : 4));
      CHECK(job.numbers() == std::set{20});
      CHECK(box.files() == Names{"a.h5", "b.npy", "g.zarr", "table.csv"});
    }
  }
}
