#include <fmt/format.h>

#include <cfloat>
#include <cstdlib>

#include "cases.hpp"
#include "child.hpp"
#include "volume_file.hpp"

namespace bigfft::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* cache_note =
    "input dropped from the page cache, writes synced, scratch may be read from the cache";

/// An input file, in a folder that goes with it.
class Volume {
 public:
  Volume(const Settings& settings, const Shape& shape, Storage storage = Storage::contiguous_float32)
      : folder_(new_folder(settings.scratch)),
        values_(shape,
                storage == Storage::gzip_uint16 ? Separable::Values::counts : Separable::Values::real) {
    write_volume(input(), values_, storage);
  }

  Measurement transform(ChildJob job, int repeats) const {
    job.input = input();
    job.output = *folder_ / "spectrum.h5";
    Measurement result{.name = "bigfft", .allowed_error = 100 * FLT_EPSILON};
    for (int repeat = 0; repeat < repeats; ++repeat) {
      fs::remove(job.output);
      evict_from_page_cache(job.input);
      const Measurement run = run_in_child(job);
      result.samples.push_back(run.seconds());
      result.peak_bytes = std::max(result.peak_bytes, run.peak_bytes);
      result.report = run.report;
      result.error = run.error;
    }
    result.bytes = static_cast<Index>(fs::file_size(job.input) + fs::file_size(job.output));
    if (!job.verify) result.error = spectrum_error(job.output, values_.spectrum({}, 24));
    fs::remove(job.output);
    return result;
  }

  /// Moves the bytes of `sweeps` passes and nothing else: each copy reads the one before.
  Measurement copy(std::size_t sweeps, int repeats) const {
    Measurement result{
        .name = sweeps == 1 ? "dd conv=fsync" : fmt::format("{} copies by dd conv=fsync", sweeps),
        .bytes = static_cast<Index>(2 * fs::file_size(input()))};
    const auto stage = [&](std::size_t sweep) {
      return sweep == 0 ? input() : *folder_ / std::to_string(sweep);
    };
    for (int repeat = 0; repeat < repeats; ++repeat) {
      evict_from_page_cache(input());
      result.samples.push_back(seconds_of([&] {
        for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
          run_program({"dd", "if=" + stage(sweep).string(), "of=" + stage(sweep + 1).string(), "bs=16M",
                       "conv=fsync", "status=none"});
        }
      }));
      for (std::size_t sweep = 1; sweep <= sweeps; ++sweep) fs::remove(stage(sweep));
    }
    return result;
  }

 private:
  static std::shared_ptr<fs::path> new_folder(const fs::path& parent) {
    std::string name = parent / "bigfft-bench-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw IoError("cannot make a folder in " + parent.string());
    return {new fs::path(name), [](const fs::path* folder) {
              std::error_code ignored;
              fs::remove_all(*folder, ignored);
              delete folder;
            }};
  }
  fs::path input() const { return *folder_ / "volume.h5"; }

  std::shared_ptr<fs::path> folder_;
  Separable values_;
};

class FileRows {
 public:
  explicit FileRows(const Settings& settings) : settings_(settings) {}

  Row in_ram() {
    return {.ours = cube().transform({.options = {.backend = settings_.backend}}, settings_.repeats),
            .baseline = cube().copy(1, settings_.repeats),
            .target = on_gpu(1.25),
            .note = cache_note};
  }

  Row through_disk() {
    Row row{.ours = capped(), .target = on_gpu(1.5), .note = cache_note};
    row.baseline = cube().copy(row.ours.report.passes.size(), settings_.repeats);
    row.limits = {over_idle(row.ours)};
    return row;
  }

  Row verified() {
    Row row{.ours = cube().transform({.options = capped_options(), .verify = true}, 1), .note = cache_note};
    row.limits = {over_idle(row.ours)};
    return row;
  }

  Row tenfold() {
    Measurement baseline = capped();
    baseline.name = "the disk case";
    cube_.reset();
    const Volume volume(settings_, {settings_.length(2560), settings_.length(2048), settings_.length(2048)});
    Row row{volume.transform({.options = capped_options()}, 1), baseline, 13};
    row.limits = {over_idle(row.ours)};
    row.note = cache_note;
    return row;
  }

  Row gzip() const {
    const Volume volume(settings_, settings_.cube(512), Storage::gzip_uint16);
    return {.ours = volume.transform({.options = {.backend = Backend::cpu, .threads = 2}}, settings_.repeats),
            .note = cache_note};
  }

  Row in_cgroup() {
    const Index limit = settings_.budget(GiB);
    const ChildJob job{
        .options = {.backend = settings_.backend}, .memory_limit = limit, .parent_cgroup = settings_.cgroup};
    Row row{cube().transform(job, 1)};
    if (settings_.size == Settings::full_size) row.limits = {{"resident", row.ours.peak_bytes, limit}};
    row.note = fmt::format("{} cgroup, {} MiB of scratch", settings_.cgroup.empty() ? "faked" : "real",
                           row.ours.report.memory.scratch_bytes / MiB);
    return row;
  }

 private:
  double on_gpu(double target) const { return settings_.backend == Backend::cuda ? target : 0; }

  Options capped_options() const {
    return {.backend = settings_.backend, .host_memory = settings_.budget(512 * MiB)};
  }

  const Volume& cube() {
    if (!cube_) cube_.emplace(settings_, settings_.cube(1024));
    return *cube_;
  }

  Measurement capped() {
    if (!capped_) capped_ = cube().transform({.options = capped_options()}, settings_.repeats);
    return *capped_;
  }

  /// The idle run transforms a tiny volume, and so loads the same libraries.
  Limit over_idle(const Measurement& run) {
    if (idle_bytes_ == 0)
      idle_bytes_ = Volume(settings_, {16, 16, 16}).transform({.options = capped_options()}, 1).peak_bytes;
    return {"over an idle run", run.peak_bytes - idle_bytes_, capped_options().host_memory + 64 * MiB};
  }

  const Settings& settings_;
  std::optional<Volume> cube_;
  std::optional<Measurement> capped_;
  Index idle_bytes_ = 0;
};

}  // namespace

std::vector<Case> file_cases(const Settings& settings) {
  const auto rows = std::make_shared<FileRows>(settings);
  return {
      {"file", "files", "1024^3 float32, file to file, in RAM", [=] { return rows->in_ram(); }},
      {"disk", "files", "1024^3 float32, file to file, 512 MiB of host memory",
       [=] { return rows->through_disk(); }},
      {"disk-verify", "files", "The disk case, with the library's own check",
       [=] { return rows->verified(); }},
      {"cgroup", "files", "1024^3 float32, default options, in a 1 GiB cgroup",
       [=] { return rows->in_cgroup(); }},
      {"gzip", "files", "512^3 uint16, gzip, 64^3 chunks, file to file, two CPU cores",
       [=] { return rows->gzip(); }},
      {"disk-tenfold", "huge", "The disk case with ten times the data (120 GiB of disk)",
       [=] { return rows->tenfold(); }},
  };
}

}  // namespace bigfft::bench
