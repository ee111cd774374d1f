// The calls and structs that stand for particular tasks. Each library compiles its own part of this file.
#include <bigfft/files.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "barrier.hpp"
#include "convert.hpp"

#if defined(bigfft_files_EXPORTS)
#include "command.hpp"
#elif defined(bigfft_mpi_EXPORTS)
#include <bigfft/mpi_files.h>

#include "mpi/mpi_team.hpp"
#endif

using namespace bigfft;
using namespace bigfft::c;

namespace bigfft::c {

/// Spells structs as a task. Each member that is set becomes a setting, so one that the operation does not
/// take is refused by its name.
class Spelling {
 public:
  Spelling() = default;
  Spelling(const Spelling&) = delete;
  Spelling& operator=(const Spelling&) = delete;

  /// Valid as long as this is.
  const bigfft_task* task() {
    task_.settings = settings_.data();
    return &task_;
  }

  void spell(const bigfft_pipeline* pipeline) { task_.pipeline = &required(pipeline, "pipeline"); }

  void spell(const bigfft_field* field, const bigfft_transform* transform) {
    task_.field = field;
    task_.transform = transform;
  }

  void spell(const bigfft_field* field, const bigfft_operation* operation) {
    const bigfft_operation& given = required(operation, "operation");
    if (given.kind == 0) throw InvalidArgument("kind is not set to one of its BIGFFT_ constants");
    task_.field = field;
    members(given, {given.kernel, given.kernel_rank, given.kernel_shape, given.kernel_type});
  }

  void spell(const bigfft_field* field, const bigfft_shells& given) {
    task_.name = "spectrum";
    task_.field = field;
    value("bins", given.bins);
    choice("window", given.window, {"hann"});
    value("max_frequency", given.max_frequency);
    if (given.paired) add("with");
  }

  void spell(const bigfft_field* field, const Correlation& given) {
    task_.name = "correlate";
    task_.field = field;
    task_.output_strides = required(field, "field").strides;
    add("with");
    value("phase", given.phase);
  }

  void input(const bigfft_file_job* job) {
    const bigfft_file_job& given = required(job, "job");
    text("in", &required(given.input, "input"));
    text("dataset", given.dataset);
    text("select", given.select);
    value("as_complex", given.as_complex);
    text("stored_as", given.stored_as);
    value("offset", given.offset);
    values("dims", given.dims, given.dim_count);
    values("axes", given.axes, given.axis_count);
    choice("precision", given.precision, {"single", "double"});
    value("missing", given.missing);
  }

  void spell(const bigfft_options& options, const bigfft_file_job* job, const bigfft_operation& operation) {
    input(job);
    values("spacing", job->spacing, job->spacing_count);
    if (job->spacing_from_file) text("spacing", "auto");
    text("out", job->output);
    text("out_dataset", job->output_dataset);
    text("out_type", job->output_type);
    text("preview", job->preview);
    value("force", job->force);
    text("scratch", job->scratch != nullptr ? job->scratch : options.scratch);
    value("resume", job->resume);
    value("dry_run", job->dry_run);

    choice("backend", options.backend, {"cuda", "cpu"});
    value("gpu", options.gpu);
    text("gpu", options.gpus);
    value("threads", options.threads);
    value("device_memory", options.device_memory);
    value("host_memory", options.host_memory);

    members(operation, {nullptr, operation.kernel_rank, operation.kernel_shape, operation.kernel_type});
    text(kernel_name(operation), static_cast<const char*>(operation.kernel));
  }

 private:
  using Names = std::vector<const char*>;

  static const char* kernel_name(const bigfft_operation& given) {
    return given.kind == BIGFFT_DECONVOLUTION ? "psf" : "kernel";
  }

  static const char* name_at(int index, const Names& names, const char* member) {
    return names[enumerator<int>(index, static_cast<int>(names.size()) - 1, member)];
  }

  void members(const bigfft_operation& given, const bigfft_kernel& kernel) {
    task_.name =
        name_at(given.kind, {"transform", "filter", "poisson", "convolve", nullptr, "deconvolve", "resample"},
                "kind");
    if (given.kind == BIGFFT_OPERATOR) required(given.function, "function");
    task_.function = given.function;
    task_.user = given.user;
    task_.whole_axis_count = given.whole_axis_count;
    task_.whole_axes = given.whole_axes;
    task_.output_strides = given.output_strides;
    choice("boundary", given.boundary, {"zero", "wrap", "reflect"});

    values("gaussian", given.gaussian,
           given.gaussian != nullptr && given.gaussian_count == 0 ? 1 : given.gaussian_count);
    value("lowpass", given.lowpass);
    value("highpass", given.highpass);
    value("order", given.order);

    Names ends;
    for (const int end : list(given.ends, given.end_count, "ends"))
      ends.push_back(
          name_at(end, {"periodic", "neumann", "dirichlet", "dirichlet-neumann", "neumann-dirichlet", "free"},
                  "one of ends"));
    if (!ends.empty())
      values(given.kind == BIGFFT_POISSON ? "boundary" : "ends", ends.data(), given.end_count);
    choice("stencil", given.stencil, {"fd2"});
    value("screening", given.screening);

    if (kernel.values || kernel.rank || kernel.shape || kernel.type) add(kernel_name(given)).kernel = kernel;
    value("keep_kernel", given.keep_kernel);
    value("iterations", given.iterations);
    values(given.kind == BIGFFT_RESAMPLING ? "dims" : "resampled_shape", given.resampled_shape,
           given.resampled_rank);

    value("inverse", given.inverse);
    value("real", given.real);
    value("full", given.full);
    value("resize", given.resize);
    value("verify", given.verify);
    value("shift", given.shift);
    if (given.norm != nullptr) text("norm", name_at(*given.norm, {"backward", "ortho", "forward"}, "norm"));
  }

  bigfft_setting& add(const char* name) {
    if (!texts_.try_emplace(name).second) throw InvalidArgument(fmt::format("two members set `{}`", name));
    bigfft_setting& setting = *settings_.emplace(settings_.end() - 1);
    setting.name = name;
    return setting;
  }

  void text(const char* name, const char* given) {
    if (given == nullptr || *given == 0) return;
    bigfft_setting& setting = add(name);
    setting.text = (texts_[name] = given).c_str();
  }

  /// Zero and null mean that it is not set.
  template <class T>
  void value(const char* name, T given) {
    if (given == T{}) return;
    if constexpr (std::is_pointer_v<T>) {
      text(name, fmt::to_string(*given).c_str());
    } else {
      text(name, fmt::to_string(given).c_str());
    }
  }

  template <class T>
  void values(const char* name, const T* given, int count) {
    text(name, fmt::to_string(fmt::join(list(given, count, name), ",")).c_str());
  }

  /// The names are those of the constants from 1 on.
  void choice(const char* name, int given, const Names& names) {
    if (given != 0) text(name, name_at(std::max(given, 0) - 1, names, name));
  }

  bigfft_task task_{};
  std::vector<bigfft_setting> settings_{bigfft_setting{}};  ///< The last has no name.
  std::map<std::string, std::string> texts_;
};

inline bigfft_shells shells_up_to(Index bins) { return {bins, BIGFFT_WINDOW_NONE, nullptr, false}; }

/// One monitor for the caller's and a job's `on_message`, which each have a `user`.
struct Listeners {
  bigfft_monitor given;
  const bigfft_file_job* job;
  bigfft_monitor joined{progress, this, message};

  const bigfft_monitor* both() const { return job->on_message != nullptr ? &joined : &given; }

  static int progress(int64_t done, int64_t total, void* self) {
    const bigfft_monitor& monitor = static_cast<Listeners*>(self)->given;
    return monitor.function != nullptr ? monitor.function(done, total, monitor.user) : 0;
  }

  static void message(const char* text, void* self) {
    const bigfft_file_job& listener = *static_cast<Listeners*>(self)->job;
    listener.on_message(text, listener.user);
  }
};

}  // namespace bigfft::c

#if defined(bigfft_files_EXPORTS)

bigfft_status bigfft_run(const bigfft_options* options, const bigfft_file_job* job,
                         const bigfft_file_operation* operation, const bigfft_monitor* monitor,
                         bigfft_report* report) {
  Spelling task;
  Listeners listeners{or_default(monitor), job};
  const bigfft_status status = barrier([&] { task.spell(or_default(options), job, or_default(operation)); });
  return status != BIGFFT_OK ? status : bigfft_run_task(task.task(), listeners.both(), report, nullptr);
}

bigfft_status bigfft_list_arrays(const bigfft_file_job* job, void (*visit)(const bigfft_array_info*, void*),
                                 void* user) {
  return barrier([&] {
    required(visit, "visit");
    Spelling spelling;
    spelling.input(job);
    for (const ArrayInfo& array : list_arrays(to_command(spelling.task(), nullptr).job)) {
      std::vector<double> steps;
      std::vector<const char*> names, units;
      for (const AxisInfo& axis : array.axes) {
        steps.push_back(axis.step.value_or(0));
        names.push_back(axis.name.c_str());
        units.push_back(axis.unit.c_str());
      }
      const bigfft_array_info info{
          array.name.c_str(), array.type.c_str(), static_cast<int>(array.shape.size()),
          array.shape.data(), steps.data(),       names.data(),
          units.data()};
      visit(&info, user);
    }
  });
}

#elif defined(bigfft_mpi_EXPORTS)

namespace {

/// So that a mistake on one rank does not leave the others waiting.
bigfft_status spell_together(MPI_Comm communicator, Spelling& task, const auto&... parts) {
  return barrier([&] { detail::MpiTeam(communicator).together([&] { task.spell(parts...); }); });
}

bigfft_status plan_spelt(bigfft_context* context, MPI_Comm communicator, const bigfft_mpi_layout* layout,
                         bigfft_plan** plan, const auto&... parts) {
  if (plan != nullptr) *plan = nullptr;
  Spelling task;
  const bigfft_status status = spell_together(communicator, task, parts...);
  return status != BIGFFT_OK ? status
                             : bigfft_mpi_plan_task(context, communicator, task.task(), layout, plan);
}

}  // namespace

bigfft_status bigfft_mpi_plan_transform(bigfft_context* context, MPI_Comm communicator,
                                        const bigfft_field* field, const bigfft_transform* transform,
                                        const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return plan_spelt(context, communicator, layout, plan, field, transform);
}

bigfft_status bigfft_mpi_plan_operation(bigfft_context* context, MPI_Comm communicator,
                                        const bigfft_field* field, const bigfft_operation* operation,
                                        const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return plan_spelt(context, communicator, layout, plan, field, operation);
}

bigfft_status bigfft_mpi_plan_spectrum(bigfft_context* context, MPI_Comm communicator,
                                       const bigfft_field* field, int64_t bins,
                                       const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return plan_spelt(context, communicator, layout, plan, field, shells_up_to(bins));
}

bigfft_status bigfft_mpi_plan_shells(bigfft_context* context, MPI_Comm communicator,
                                     const bigfft_field* field, const bigfft_shells* shells,
                                     const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return plan_spelt(context, communicator, layout, plan, field, or_default(shells));
}

bigfft_status bigfft_mpi_plan_correlation(bigfft_context* context, MPI_Comm communicator,
                                          const bigfft_field* field, bool phase,
                                          const bigfft_mpi_layout* layout, bigfft_plan** plan) {
  return plan_spelt(context, communicator, layout, plan, field, Correlation{phase});
}

#ifdef BIGFFT_FILES
bigfft_status bigfft_mpi_run(MPI_Comm communicator, const bigfft_options* options, const bigfft_file_job* job,
                             const bigfft_file_operation* operation, const bigfft_monitor* monitor,
                             bigfft_report* report) {
  Spelling task;
  Listeners listeners{or_default(monitor), job};
  const bigfft_status status =
      spell_together(communicator, task, or_default(options), job, or_default(operation));
  return status != BIGFFT_OK
             ? status
             : bigfft_mpi_run_task(communicator, task.task(), listeners.both(), report, nullptr);
}
#endif

#else

namespace {

bigfft_status plan_spelt(bigfft_context* context, bigfft_plan** plan, const auto&... parts) {
  if (plan != nullptr) *plan = nullptr;
  Spelling task;
  const bigfft_status status = barrier([&] { task.spell(parts...); });
  return status != BIGFFT_OK ? status : bigfft_plan_task(context, task.task(), plan);
}

bigfft_status estimate_spelt(const bigfft_options* options, bigfft_report* report, const auto&... parts) {
  Spelling task;
  const bigfft_status status = barrier([&] { task.spell(parts...); });
  return status != BIGFFT_OK ? status : bigfft_estimate_task(options, task.task(), report);
}

bigfft_status measure_shells(const bigfft_plan* plan, std::initializer_list<Input> inputs,
                             const bigfft_monitor* monitor, bigfft_spectrum* spectrum) {
  if (spectrum != nullptr) *spectrum = {};
  return barrier([&] {
    const auto found = PowerSpectrum::from(executed(plan, inputs, {}, monitor).results);
    // Checked after the run, for which other ranks may be waiting.
    bigfft_spectrum& result = required(spectrum, "spectrum");
    const Index count = std::ssize(found.modes);
    auto shells = std::make_unique<bigfft_shell[]>(count);  // NOLINT(modernize-avoid-c-arrays)
    bigfft_pair* pairs = found.cross.empty() ? nullptr : new bigfft_pair[count];
    for (Index j = 0; j < count; ++j) {
      shells[j] = {found.frequency[j], found.power[j], found.total[j], found.modes[j]};
      if (pairs != nullptr) pairs[j] = {found.total_with[j], found.cross[j], found.correlation[j]};
    }
    result = {count, shells.release(), pairs};
  });
}

}  // namespace

bigfft_status bigfft_plan_transform(bigfft_context* context, const bigfft_field* field,
                                    const bigfft_transform* transform, bigfft_plan** plan) {
  return plan_spelt(context, plan, field, transform);
}

bigfft_status bigfft_plan_operation(bigfft_context* context, const bigfft_field* field,
                                    const bigfft_operation* operation, bigfft_plan** plan) {
  return plan_spelt(context, plan, field, operation);
}

bigfft_status bigfft_plan_spectrum(bigfft_context* context, const bigfft_field* field, int64_t bins,
                                   bigfft_plan** plan) {
  return plan_spelt(context, plan, field, shells_up_to(bins));
}

bigfft_status bigfft_plan_shells(bigfft_context* context, const bigfft_field* field,
                                 const bigfft_shells* shells, bigfft_plan** plan) {
  return plan_spelt(context, plan, field, or_default(shells));
}

bigfft_status bigfft_plan_correlation(bigfft_context* context, const bigfft_field* field, bool phase,
                                      bigfft_plan** plan) {
  return plan_spelt(context, plan, field, Correlation{phase});
}

bigfft_status bigfft_plan_pipeline(bigfft_context* context, const bigfft_pipeline* pipeline,
                                   bigfft_plan** plan) {
  return plan_spelt(context, plan, pipeline);
}

bigfft_status bigfft_estimate_transform(const bigfft_options* options, const bigfft_field* field,
                                        const bigfft_transform* transform, bigfft_report* report) {
  return estimate_spelt(options, report, field, transform);
}

bigfft_status bigfft_estimate_operation(const bigfft_options* options, const bigfft_field* field,
                                        const bigfft_operation* operation, bigfft_report* report) {
  return estimate_spelt(options, report, field, operation);
}

bigfft_status bigfft_estimate_spectrum(const bigfft_options* options, const bigfft_field* field, int64_t bins,
                                       bigfft_report* report) {
  return estimate_spelt(options, report, field, shells_up_to(bins));
}

bigfft_status bigfft_estimate_pipeline(const bigfft_options* options, const bigfft_pipeline* pipeline,
                                       bigfft_report* report) {
  return estimate_spelt(options, report, pipeline);
}

bigfft_status bigfft_plan_arrays(const bigfft_plan* plan, bigfft_array* input, bigfft_array* output) {
  return barrier([&] {
    const PlanArrays& arrays = required(plan, "plan").plan.arrays();
    if (input != nullptr) *input = arrays.inputs.empty() ? bigfft_array{} : from(arrays.inputs[0]);
    if (output != nullptr) *output = arrays.outputs.empty() ? bigfft_array{} : from(arrays.outputs[0]);
  });
}

bigfft_status bigfft_execute(const bigfft_plan* plan, const void* input, void* output,
                             const bigfft_monitor* monitor, bigfft_report* report) {
  return bigfft_execute_arrays(plan, 1, &input, 1, &output, monitor, report, nullptr);
}

bigfft_status bigfft_enqueue(const bigfft_plan* plan, const void* input, void* output, void* stream) {
  return bigfft_enqueue_arrays(plan, 1, &input, 1, &output, stream);
}

bigfft_status bigfft_execute_pipeline(const bigfft_plan* plan, int input_count, const void* const* inputs,
                                      int output_count, void* const* outputs, const bigfft_monitor* monitor,
                                      bigfft_report* report) {
  return bigfft_execute_arrays(plan, input_count, inputs, output_count, outputs, monitor, report, nullptr);
}

bigfft_status bigfft_enqueue_pipeline(const bigfft_plan* plan, int input_count, const void* const* inputs,
                                      int output_count, void* const* outputs, void* stream) {
  return bigfft_enqueue_arrays(plan, input_count, inputs, output_count, outputs, stream);
}

bigfft_status bigfft_execute_spectrum(const bigfft_plan* plan, const void* input,
                                      const bigfft_monitor* monitor, bigfft_spectrum* spectrum) {
  return measure_shells(plan, {input}, monitor, spectrum);
}

bigfft_status bigfft_execute_spectrum_pair(const bigfft_plan* plan, const void* first, const void* second,
                                           const bigfft_monitor* monitor, bigfft_spectrum* spectrum) {
  return measure_shells(plan, {first, second}, monitor, spectrum);
}

void bigfft_spectrum_free(bigfft_spectrum* spectrum) {
  if (spectrum == nullptr) return;
  delete[] spectrum->shells;
  delete[] spectrum->pairs;
  *spectrum = {};
}

bigfft_status bigfft_execute_correlation(const bigfft_plan* plan, const void* first, const void* second,
                                         void* output, const bigfft_monitor* monitor, bigfft_peak* peak) {
  return barrier([&] {
    if (!required(plan, "plan").plan.has_results()) throw InvalidArgument("the plan is not of a correlation");
    const Peak found = Peak::from(executed(plan, {first, second}, {output}, monitor).results);
    if (peak == nullptr) return;
    *peak = {static_cast<int>(found.shift.size()), {}, found.height, found.distinct ? 1 : 0};
    std::ranges::copy(found.shift, peak->shift);
  });
}

#endif
