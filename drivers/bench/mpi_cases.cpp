// bigfft-bench-mpi: the distributed transform beside FFTW's, with one thread on each rank.
#include <fftw3-mpi.h>

#include <algorithm>
#include <bigfft/mpi.hpp>
#include <chrono>
#include <cmath>
#include <iostream>

#include "harness.hpp"
#include "support/block.hpp"
#include "support/separable.hpp"

namespace bigfft::bench {
namespace {

/// What a rank may hold besides its input, its output and one intermediate share.
constexpr Index fixed_buffers = 128 * MiB;

int rank_in(MPI_Comm ranks) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

int ranks_in(MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  return size;
}

double seconds_on(MPI_Comm ranks, const std::function<void()>& work) {
  MPI_Barrier(ranks);
  return seconds_of([&] {
    work();
    MPI_Barrier(ranks);
  });
}

/// This rank's arrays.
struct Share {
  Box input_box;
  Box output_box;
  Shape output_strides;
  Block input;
  Block output;
};

Share share_of(const mpi::Plan& plan, const Problem& problem) {
  return {plan.input_box(),
          plan.output_box(),
          {},
          Block(plan.input_box().size() * size_of(problem.type), Place::pageable),
          Block(plan.output_box().size() * size_of(problem.output_type()), Place::pageable)};
}

void time_and_check(Measurement& result, MPI_Comm ranks, const Problem& problem, const Share& share,
                    int repeats, const std::function<void()>& run) {
  const Separable field(problem.shape, problem.type);
  field.fill(share.input.data(), problem.type, share.input_box);
  share.output.wipe(share.output.bytes());
  run();
  for (int repeat = 0; repeat < repeats; ++repeat) result.samples.push_back(seconds_on(ranks, run));
  const double error = field.spectrum({}, 128).error(share.output.data(), problem.output_type(),
                                                     share.output_box, share.output_strides);
  result.error = error >= 0 ? error : INFINITY;
  MPI_Allreduce(MPI_IN_PLACE, &result.error, 1, MPI_DOUBLE, MPI_MAX, ranks);
  result.allowed_error = tolerance(problem.type, count(problem.shape));
  result.bytes = 2 * count(problem.shape) * size_of(problem.type);
}

std::vector<Index> from_each(MPI_Comm ranks, Index value) {
  std::vector<Index> values(ranks_in(ranks));
  MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, ranks);
  return values;
}

Row ours(const Settings& settings, MPI_Comm ranks, const Problem& problem, const Options& options,
         const mpi::Layout& layout) {
  const Options shared = mpi::share_node(ranks, options);
  // A tiny transform loads what an idle rank holds: code, MPI's buffers and CUDA's context.
  Context idle_context(shared);
  const mpi::Plan tiny(idle_context, ranks, Problem{.shape = {16, 16, 16}, .type = problem.type});
  std::vector<Complex> few(count({16, 16, 16}));
  tiny.execute(static_cast<void*>(few.data()), static_cast<void*>(few.data()));
  const Index idle_bytes = resident_bytes();

  const ResidentWatch watch;
  Row row{{.name = "bigfft"}};
  Context context(shared);
  std::optional<mpi::Plan> plan;
  row.ours.planning_seconds = seconds_on(ranks, [&] { plan.emplace(context, ranks, problem, layout); });
  const Share share = share_of(*plan, problem);
  time_and_check(row.ours, ranks, problem, share, settings.repeats,
                 [&] { row.ours.report = plan->execute(share.input.data(), share.output.data()); });

  const auto peaks = from_each(ranks, watch.peak() - idle_bytes);
  const auto shares = from_each(ranks, std::max(share.input.bytes(), share.output.bytes()));
  row.figures = {{"rank_peak_bytes_over_idle", peaks}, {"rank_share_bytes", shares}};
  row.limits = {{"largest rank over idle", *std::max_element(peaks.begin(), peaks.end()),
                 3 * *std::max_element(shares.begin(), shares.end()) + fixed_buffers}};
  return row;
}

/// With no time limit: ranks that reach one in different places deadlock in FFTW's planner.
std::function<void()> plan_fftw(const Problem& problem, const Share& share, unsigned flags) {
  const Index length = problem.shape[0];
  const auto plan_with = [&]<class Element>(Element*, auto make, auto forget, auto execute, auto destroy) {
    const auto plan = make(length, length, length, static_cast<Element*>(share.input.data()),
                           static_cast<Element*>(share.output.data()), MPI_COMM_WORLD, FFTW_FORWARD, flags);
    forget();
    const std::shared_ptr<std::remove_pointer_t<decltype(plan)>> owner(plan, destroy);
    return std::function<void()>([owner, execute] { execute(owner.get()); });
  };
  if (is_double(problem.type)) {
    return plan_with(std::add_pointer_t<fftw_complex>{}, fftw_mpi_plan_dft_3d, fftw_forget_wisdom,
                     fftw_execute, fftw_destroy_plan);
  }
  return plan_with(std::add_pointer_t<fftwf_complex>{}, fftwf_mpi_plan_dft_3d, fftwf_forget_wisdom,
                   fftwf_execute, fftwf_destroy_plan);
}

std::string fftw_name() { return "FFTW-MPI on " + std::to_string(ranks_in(MPI_COMM_WORLD)) + " ranks"; }

Measurement fftw(const Settings& settings, const Problem& problem, bool transposed) {
  const Index length = problem.shape[0];
  std::ptrdiff_t planes = 0;
  std::ptrdiff_t first_plane = 0;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t first_row = 0;
  const Index bytes =
      size_of(problem.type) * fftw_mpi_local_size_3d_transposed(length, length, length, MPI_COMM_WORLD,
                                                                &planes, &first_plane, &rows, &first_row);
  const Box slab{{first_plane, 0, 0}, {first_plane + planes, length, length}};
  Share share{slab, slab, {}, Block(bytes, Place::pageable), Block(bytes, Place::pageable)};
  if (transposed) {
    share.output_box = {{0, first_row, 0}, {length, first_row + rows, length}};
    share.output_strides = {length, length * length, 1};
  }
  Measurement result{.name = fftw_name()};
  const unsigned flags = FFTW_MEASURE | (transposed ? FFTW_MPI_TRANSPOSED_OUT : 0);
  std::function<void()> run;
  result.planning_seconds = seconds_on(MPI_COMM_WORLD, [&] { run = plan_fftw(problem, share, flags); });
  time_and_check(result, MPI_COMM_WORLD, problem, share, settings.repeats, run);
  return result;
}

Row beside_fftw(Row row, const Settings& settings, const Problem& problem, bool transposed,
                double target = 1) {
  row.baseline = fftw(settings, problem, transposed);
  row.target = target;
  return row;
}

const Options one_core{.backend = Backend::cpu, .threads = 1};

Row on_cpu(const Settings& settings, bool transposed) {
  const Problem problem{.shape = settings.cube(512), .type = Type::complex128};
  return beside_fftw(ours(settings, MPI_COMM_WORLD, problem, one_core, {.transposed = transposed}), settings,
                     problem, transposed, 0.7);
}

Row between_pencils(const Settings& settings) {
  const Problem problem{.shape = settings.cube(512), .type = Type::complex128};
  const auto along = [&](int axis) {
    return mpi::pencil(problem.shape, rank_in(MPI_COMM_WORLD), ranks_in(MPI_COMM_WORLD), axis);
  };
  return beside_fftw(ours(settings, MPI_COMM_WORLD, problem, one_core, {along(2), along(0)}), settings,
                     problem, false, 0.9);
}

/// What a solver pays at each time step.
Row small_grid(const Settings& settings) {
  const Index n = std::min<Index>(64, settings.size / 4);
  const Problem problem{.shape = {n, n, n}, .type = Type::float64};
  Row row{{.name = "bigfft"}};
  Context context(one_core);
  std::optional<mpi::Plan> ours;
  row.ours.planning_seconds =
      seconds_on(MPI_COMM_WORLD, [&] { ours.emplace(context, MPI_COMM_WORLD, problem); });
  const Share own = share_of(*ours, problem);

  std::ptrdiff_t planes = 0;
  std::ptrdiff_t first = 0;
  const Index half = n / 2 + 1;
  const Index bytes = 16 * fftw_mpi_local_size_3d(n, n, half, MPI_COMM_WORLD, &planes, &first);
  const Share share{{{first, 0, 0}, {first + planes, n, n}},
                    {{first, 0, 0}, {first + planes, n, half}},
                    {},
                    Block(bytes, Place::pageable),
                    Block(bytes, Place::pageable)};
  const Block padded(bytes, Place::pageable);
  auto* rows = static_cast<double*>(padded.data());
  Measurement& baseline = row.baseline.emplace(Measurement{.name = fftw_name()});
  fftw_plan plan = nullptr;
  baseline.planning_seconds = seconds_on(MPI_COMM_WORLD, [&] {
    plan = fftw_mpi_plan_dft_r2c_3d(n, n, n, rows, static_cast<fftw_complex*>(share.output.data()),
                                    MPI_COMM_WORLD, FFTW_MEASURE | FFTW_PRESERVE_INPUT);
    fftw_forget_wisdom();
  });
  const auto run_ours = [&] { row.ours.report = ours->execute(own.input.data(), own.output.data()); };
  time_and_check(row.ours, MPI_COMM_WORLD, problem, own, 0, run_ours);
  time_and_check(baseline, MPI_COMM_WORLD, problem, share, 0, [&] {
    // FFTW-MPI needs padded rows even out of place.
    for (Index line = 0; line < planes * n; ++line)
      std::copy_n(static_cast<const double*>(share.input.data()) + line * n, n, rows + line * 2 * half);
    fftw_execute(plan);
  });
  // The two take turns, as the time between two cores changes whenever a virtual machine's are moved.
  const int batch = settings.size < Settings::full_size ? 2 : 50;
  const auto sample = [&](const std::function<void()>& run) {
    return seconds_on(MPI_COMM_WORLD,
                      [&] {
                        for (int i = 0; i < batch; ++i) run();
                      }) /
           batch;
  };
  for (int turn = 0; turn < 10 * settings.repeats; ++turn) {
    row.ours.samples.push_back(sample(run_ours));
    baseline.samples.push_back(sample([&] { fftw_execute(plan); }));
  }
  fftw_destroy_plan(plan);
  row.target = 1.2;
  return row;
}

/// Each run overwrites its input, so one run is timed and checked.
Row in_place(const Settings& settings) {
  const Problem problem{.shape = settings.cube(512), .type = Type::complex128, .in_place = true};
  const Box box = mpi::slab(problem.shape, rank_in(MPI_COMM_WORLD), ranks_in(MPI_COMM_WORLD));
  const Index bytes = box.size() * size_of(problem.type);
  const Index most = from_each(MPI_COMM_WORLD, bytes)[0] * 6 / 10;
  Options options = one_core;
  options.host_memory = most;
  const Block array(bytes, Place::pageable);
  Context context(options);
  const mpi::Plan plan(context, MPI_COMM_WORLD, problem);
  Row row{{.name = "bigfft"}};
  const Separable field(problem.shape, problem.type);
  double seconds = 0;
  time_and_check(row.ours, MPI_COMM_WORLD, problem, {box, box, {}, array, array}, 0, [&] {
    field.fill(array.data(), problem.type, box);
    seconds = seconds_on(MPI_COMM_WORLD, [&] { row.ours.report = plan.execute(array.data(), array.data()); });
  });
  row.ours.samples = {seconds};
  row.limits = {{"memory besides the array", plan.report().memory.host_bytes, most}};
  return row;
}

/// MPI's own barrier spins, which would take the cores of the ranks at work.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

Row on_gpu(const Settings& settings, bool transposed) {
  const Problem problem{.shape = settings.cube(1024)};
  const bool takes_part = rank_in(MPI_COMM_WORLD) < 4;
  MPI_Comm four = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : 1, 0, &four);
  Row row;
  std::exception_ptr failure;
  try {
    const Options options{.backend = settings.backend, .device_memory = settings.budget(256 * MiB)};
    if (takes_part) row = ours(settings, four, problem, options, {.transposed = transposed});
  } catch (const Error&) {
    failure = std::current_exception();
  }
  sleep_until_all_arrive();
  MPI_Comm_free(&four);
  const bool first_rank_failed = from_each(MPI_COMM_WORLD, failure ? 1 : 0)[0] != 0;
  if (first_rank_failed)
    std::rethrow_exception(failure ? failure : std::make_exception_ptr(Error("see rank 0")));
  return beside_fftw(row, settings, problem, transposed);
}

/// Start four ranks. The first then does the whole job alone, with the four budgets together.
Row sharing_a_gpu(const Settings& settings) {
  const Problem problem{.shape = settings.cube(1024)};
  Options options{.backend = settings.backend, .device_memory = settings.budget(256 * MiB)};
  Row row = ours(settings, MPI_COMM_WORLD, problem, options, {.transposed = true});
  row.baseline = {.name = "the array plan", .samples = {1}};
  row.target = 1.5;
  if (rank_in(MPI_COMM_WORLD) == 0) {
    options.device_memory *= ranks_in(MPI_COMM_WORLD);
    const Box all = whole(problem.shape);
    const Index bytes = all.size() * size_of(problem.type);
    const Share share{all, all, {}, Block(bytes, Place::pageable), Block(bytes, Place::pageable)};
    const Plan plan = Context(options).plan(problem);
    row.baseline->samples.clear();
    time_and_check(*row.baseline, MPI_COMM_SELF, problem, share, settings.repeats,
                   [&] { row.baseline->report = plan.execute(share.input.data(), share.output.data()); });
  }
  sleep_until_all_arrive();
  return row;
}

/// Each rank runs this by itself, so start only one.
Row beside_array_plan(const Settings& settings) {
  const Problem problem{.shape = settings.cube(1024)};
  const Options options{.backend = settings.backend, .device_memory = settings.budget(GiB)};
  const Box all = whole(problem.shape);
  const Index bytes = all.size() * size_of(problem.type);
  const Share share{all, all, {}, Block(bytes, Place::pinned), Block(bytes, Place::pinned)};
  const auto measured = [&](const char* name, const auto& plan) {
    Measurement result{.name = name};
    time_and_check(result, MPI_COMM_SELF, problem, share, settings.repeats,
                   [&] { result.report = plan.execute(share.input.data(), share.output.data()); });
    return result;
  };
  Context context(options);
  const Measurement baseline = measured("the array plan", Context(options).plan(problem));
  return {measured("bigfft", mpi::Plan(context, MPI_COMM_SELF, problem)), baseline, 1.1};
}

int run_cases(int argc, char** argv) {
  const Settings settings = parse_settings(argc, argv);
  const std::vector<Case> cases{
      {"mpi-natural", "mpi-cpu", "512^3 complex128 on the CPU", [&] { return on_cpu(settings, false); }},
      {"mpi-transposed", "mpi-cpu", "The same, with a transposed spectrum",
       [&] { return on_cpu(settings, true); }},
      {"mpi-pencils", "mpi-cpu", "The same, from pencils to pencils; FFTW has slabs",
       [&] { return between_pencils(settings); }},
      {"mpi-in-place", "mpi-cpu", "The same on slabs, in place within 0.6 of a share",
       [&] { return in_place(settings); }},
      {"mpi-small", "mpi-cpu", "64^3 float64, each of many executions", [&] { return small_grid(settings); }},
      {"gpu-natural", "mpi-gpu", "1024^3 complex64 on the first four ranks, 256 MiB each; FFTW has all ranks",
       [&] { return on_gpu(settings, false); }},
      {"gpu-transposed", "mpi-gpu", "The same, with a transposed spectrum",
       [&] { return on_gpu(settings, true); }},
      {"gpu-shared", "mpi-shared", "1024^3 complex64 on ranks that share a GPU, transposed, 256 MiB each",
       [&] { return sharing_a_gpu(settings); }},
      {"one-rank", "mpi-one", "1024^3 complex64 on one rank, pinned, 1 GiB budget",
       [&] { return beside_array_plan(settings); }},
  };
  return run_selected(settings, cases, "mpi-cpu", rank_in(MPI_COMM_WORLD) == 0);
}

}  // namespace
}  // namespace bigfft::bench

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  fftw_mpi_init();
  fftwf_mpi_init();
  try {
    const int status = bigfft::bench::run_cases(argc, argv);
    MPI_Finalize();
    return status;
  } catch (const std::exception& failure) {
    std::cerr << "bigfft-bench-mpi: " << failure.what() << '\n';
    return MPI_Abort(MPI_COMM_WORLD, 2);
  }
}
