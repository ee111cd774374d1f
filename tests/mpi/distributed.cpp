// Distributed results against direct sums of the whole array.
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "ranks.hpp"
#include "support/engines.hpp"

namespace bigfft::test {
namespace {

std::string text_of(const Box& box) { return text(box.begin) + " to " + text(box.end); }

void* data_or_null(const Array& array, const Box& box) { return box.size() == 0 ? nullptr : array.data(); }

/// Whole arrays, of which each rank gives and checks its own part.
struct Exercise {
  Type input_type;
  Tensor input;
  Type output_type;
  Tensor expected;
  /// On the L2 norm of the error.
  double allowed;

  void check(const mpi::Plan& plan, bool in_place = false, Placement source = {},
             Placement target = {}) const {
    const Box& from_box = plan.input_box();
    const Box& to_box = plan.output_box();
    INFO("from " << text_of(from_box) << ", to " << text_of(to_box) << (in_place ? ", in place\n" : "\n")
                 << describe(plan.report()));
    const Tensor part = input.part(from_box);
    const Index bytes = std::max(from_box.size() * size_of(input_type), to_box.size() * size_of(output_type));
    const Array both(Type::float32, Shape{bytes / size_of(Type::float32)}, {}, {source.place});
    const Array from =
        in_place ? both.viewed_as(input_type, part.shape) : Array(input_type, part.shape, {}, source);
    const Array to = in_place ? both.viewed_as(output_type, to_box.shape())
                              : Array(output_type, to_box.shape(), {}, target);
    from.write(part);
    plan.execute(data_or_null(from, from_box), data_or_null(to, to_box));
    CHECK(distance(to.read(), expected.part(to_box)) <= allowed);
    CHECK((in_place ? both : to).gaps_intact());
    const bool input_kept = in_place || from.read() == part;
    CHECK(input_kept);
  }
};

Exercise exercise_of(const Problem& problem, std::uint64_t seed = 0) {
  const Tensor input = Random(seed).tensor(problem.input_shape(), problem.input_type());
  const Tensor expected = direct_transform(problem, input);
  return {problem.input_type(), input, problem.output_type(), expected,
          expected.norm() * tolerance(problem.type, transform_points(problem.shape, problem.axes))};
}

mpi::Layout random_layout(Random& random, const Ranks& ranks, const Shape& input, const Shape& output) {
  mpi::Layout layout{.transposed = input.size() > 1 && random.one_in(3)};
  if (random.one_in(2)) layout.input = ranks.random_box(random, input);
  if (random.one_in(2)) layout.output = ranks.random_box(random, output);
  return layout;
}

Shape haloed_strides(const Shape& shape, Index halo, bool fortran_order) {
  Shape strides(shape.size());
  Index step = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = fortran_order ? i : shape.size() - 1 - i;
    strides[axis] = step;
    step *= std::max<Index>(1, shape[axis] + 2 * halo);
  }
  return strides;
}

/// Budgets differ between the ranks. Each is a few times what one line needs, so that shares are split.
template <class Estimator>
Context random_context(Random& random, const Ranks& ranks, Backend backend, const Estimator& estimator) {
  Options options{.backend = backend, .threads = random.pick({1, 2})};
  options.device_memory =
      smallest_budget(options, estimator) * random.pick({2, 8, 500}) + ranks.rank % 3 * KiB;
  return Context(mpi::share_node(ranks.communicator, options));
}

Context context_within(Backend backend, Index host_memory) {
  return Context(mpi::share_node(
      MPI_COMM_WORLD,
      {.backend = backend, .threads = 1, .device_memory = 32 * KiB, .host_memory = host_memory}));
}

void check_random_transforms(const Ranks& ranks, Backend backend, int first_seed, int cases) {
  for (int seed = first_seed; seed < first_seed + cases; ++seed) {
    Random random(seed);
    const Problem problem = random.problem(random.pick({100, 3000}));
    INFO("seed " << seed << ", rank " << ranks.rank << " of " << ranks.size << ": " << text(problem));
    const mpi::Layout layout = random_layout(random, ranks, problem.input_shape(), problem.output_shape());
    Context context =
        random_context(random, ranks, backend, [&](const Options& options) { estimate(problem, options); });
    const mpi::Plan plan(context, ranks.communicator, problem, layout);
    if (layout.input) CHECK(plan.input_box() == *layout.input);
    if (layout.output) CHECK(plan.output_box() == *layout.output);
    // Each rank may have its arrays in a place of its own.
    Random own(seed + ranks.rank);
    exercise_of(problem, seed)
        .check(plan, random.one_in(3), random_placement(own, backend), random_placement(own, backend));
    CHECK(context.memory().device_bytes <= context.options().device_memory);
  }
}

Context small_context(Backend backend) {
  return Context(
      mpi::share_node(MPI_COMM_WORLD, {.backend = backend, .threads = 1, .device_memory = 32 * KiB}));
}

/// Draws an operation, and what it makes of a random field.
struct RandomOperation {
  Operation operation = Filter{};
  std::optional<Array> kernel;
  Exercise exercise;

  RandomOperation(Random& random, const Field& field, int kind, Backend backend)
      : exercise{field.type, random.tensor(field.shape, field.type), field.type, Tensor(field.shape), 0} {
    const double typical_gain = kind == 0 ? convolve(random, field) : multiply(random, field, kind, backend);
    exercise.allowed = 2 * tolerance(field.type, transform_points(field.shape, field.axes)) *
                       std::max(exercise.expected.norm(), exercise.input.norm() * typical_gain);
  }

  double convolve(Random& random, const Field& field) {
    Shape shape(field.shape.size(), 1);
    for (const int axis : listed_axes(field.axes, field.shape)) shape[axis] = random.between(1, 6);
    if (random.one_in(3)) exercise.output_type = is_double(field.type) ? Type::complex128 : Type::complex64;
    const Tensor taps = random.tensor(shape, exercise.output_type);
    const Boundary boundary = random.pick({Boundary::zero, Boundary::wrap, Boundary::reflect});
    operation =
        Convolution{kernel.emplace(exercise.output_type, taps).data(), shape, exercise.output_type, boundary};
    exercise.expected = direct_convolution(exercise.input, taps, boundary);
    return taps.norm();
  }

  double multiply(Random& random, const Field& field, int kind, Backend backend) {
    const Filter filter = random.filter();
    const Tensor gains = kind == 1 ? gains_of(field, Poisson{}) : gains_of(field, filter);
    operation = kind == 1   ? Operation(Poisson{})
                : kind == 2 ? Operation(filter)
                            : multiply_by(gains, backend);
    exercise.expected = direct_product(field, gains, exercise.input);
    return gains.norm() / std::sqrt(count(field.shape));
  }
};

}  // namespace

TEST_CASE("Slabs tile an axis as evenly as they can", "[cpu]") {
  for (const int ranks : {1, 3, 10, 13}) {
    Index next = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Box slab = mpi::slab({4, 10, 6}, rank, ranks, 1);
      CHECK(slab == Box{{0, next, 0}, {4, slab.end[1], 6}});
      CHECK(std::abs(slab.extent(1) * ranks - 10) < ranks);
      next = slab.end[1];
    }
    CHECK(next == 10);
  }
  CHECK_THROWS_AS(mpi::slab({4, 10}, 2, 2), InvalidArgument);
  CHECK_THROWS_AS(mpi::slab({4, 10}, 0, 2, 2), InvalidArgument);
}

TEST_CASE("Pencils cut the two other axes into rows and columns", "[cpu]") {
  CHECK(mpi::pencil({9, 12, 10}, 3, 6) == Box{{3, 6, 0}, {6, 12, 10}});
  CHECK(mpi::pencil({9, 12, 10}, 3, 6, 1) == Box{{3, 0, 5}, {6, 12, 10}});
  CHECK(mpi::pencil({9, 12, 10}, 4, 6, 0, 2) == Box{{0, 6, 4}, {9, 12, 7}});
  CHECK(mpi::pencil({9, 12, 10}, 4, 7) == mpi::slab({9, 12, 10}, 4, 7));
  CHECK_THROWS_WITH(mpi::pencil({9, 12, 10}, 0, 6, 2, 4), Says("4 equal rows"));
  CHECK_THROWS_WITH(mpi::pencil({9, 12}, 0, 6), Says("3 axes"));
  CHECK_THROWS_AS(mpi::pencil({9, 12, 10}, 6, 6), InvalidArgument);
}

ENGINE_TEST("Transforms go from pencils to pencils and back", "") {
  const Ranks ranks;
  Context context = small_context(backend);
  for (const Type type : {Type::float32, Type::complex128}) {
    const Problem problem{.shape = {13, 12, 15}, .type = type};
    const Box field = mpi::pencil(problem.shape, ranks.rank, ranks.size);
    const Box spectrum = mpi::pencil(problem.output_shape(), ranks.rank, ranks.size, 0);
    for (const bool in_place : {false, true}) {
      exercise_of(problem).check(mpi::Plan(context, ranks.communicator, problem, {field, spectrum}),
                                 in_place);
      exercise_of(problem.inverted())
          .check(mpi::Plan(context, ranks.communicator, problem.inverted(), {spectrum, field}), in_place);
    }
  }
}

ENGINE_TEST("Ranks on one node share its default budgets", "") {
  const Ranks ranks;
  const Options alone = Context({.backend = backend}).options();
  const Options shared = mpi::share_node(ranks.communicator, {.backend = backend});
  CHECK(shared.threads >= 1);
  CHECK(shared.threads <= alone.threads);
  // Free memory changes between the two readings.
  CHECK(shared.host_memory * ranks.size < 1.3 * alone.host_memory);
  CHECK(mpi::share_node(ranks.communicator, {.backend = backend, .device_memory = MiB}).device_memory == MiB);
}

ENGINE_TEST("Every kind of transform works on default and transposed slabs", "") {
  const Ranks ranks;
  Context context = small_context(backend);
  for (const Type type : all_types) {
    const Problem forward{.shape = {13, 12, 15}, .type = type};
    const Exercise there = exercise_of(forward);
    const Exercise back = exercise_of(forward.inverted());
    for (const bool transposed : {false, true}) {
      INFO(text(forward) << (transposed ? ", transposed" : ""));
      const mpi::Plan to(context, ranks.communicator, forward, {.transposed = transposed});
      const mpi::Plan from(context, ranks.communicator, forward.inverted(), {.transposed = transposed});
      CHECK(to.input_box() == mpi::slab(forward.shape, ranks.rank, ranks.size));
      CHECK(to.output_box() == mpi::slab(forward.output_shape(), ranks.rank, ranks.size, transposed ? 1 : 0));
      CHECK(from.input_box() == to.output_box());
      CHECK(from.output_box() == to.input_box());
      CHECK(to.report().ranks == ranks.size);
      for (const bool in_place : {false, true}) {
        there.check(to, in_place);
        back.check(from, in_place);
      }
    }
  }
}

ENGINE_TEST("A plan of one pass runs in place in the memory that it has reported", "") {
  Context context = small_context(backend);
  const Problem problem{.shape = {16, 12, 10}, .type = Type::float64, .axes = {2}};
  const mpi::Plan plan(context, MPI_COMM_WORLD, problem);
  REQUIRE(plan.report().passes.size() == 1);
  const Index planned = context.memory().host_bytes;
  CHECK(planned <= plan.report().memory.host_bytes);
  exercise_of(problem).check(plan, true);
  CHECK(context.memory().host_bytes == planned);
}

ENGINE_TEST("Each rank's arrays may have halos, and an order of their own", "") {
  const Ranks ranks;
  for (int seed = 0; seed < random_cases(backend, 30); ++seed) {
    Random random(seed);
    Problem problem = random.problem(random.pick({100, 3000}));
    INFO("seed " << seed << ", rank " << ranks.rank << ": " << text(problem));
    const mpi::Layout layout{ranks.random_box(random, problem.input_shape()),
                             ranks.random_box(random, problem.output_shape())};
    Context context =
        random_context(random, ranks, backend, [&](const Options& options) { estimate(problem, options); });
    const Exercise exercise = exercise_of(problem, seed);
    problem.input_strides =
        haloed_strides(layout.input->shape(), ranks.rank % 3, (seed + ranks.rank) % 2 == 0);
    problem.output_strides = haloed_strides(layout.output->shape(), 1, (seed / 2 + ranks.rank) % 2 == 0);
    const Array from(exercise.input_type, exercise.input.part(*layout.input), problem.input_strides);
    const Array to(exercise.output_type, layout.output->shape(), problem.output_strides);
    mpi::Plan(context, ranks.communicator, problem, layout).execute(from.data(), to.data());
    CHECK(distance(to.read(), exercise.expected.part(*layout.output)) <= exercise.allowed);
    CHECK(to.gaps_intact());
  }
}

ENGINE_TEST("A real field in padded rows goes there and back in place", "") {
  Context context = small_context(backend);
  for (const std::vector<int>& axes : std::vector<std::vector<int>>{{0, 1, 2}, {1, 2}, {2}}) {
    const Problem problem{.shape = {13, 12, 10}, .type = Type::float64, .axes = axes, .in_place = true};
    const Exercise exercise = exercise_of(problem);
    for (const bool transposed : {false, true}) {
      INFO(text(problem) << (transposed ? ", transposed" : ""));
      const mpi::Plan to(context, MPI_COMM_WORLD, problem, {.transposed = transposed});
      const mpi::Plan from(context, MPI_COMM_WORLD, problem.inverted(), {.transposed = transposed});
      const Array both(Type::complex128, problem.output_shape());
      const Array field = both.viewed_as(Type::float64, to.input_box().shape(), {144, 12, 1});
      const Array spectrum = both.viewed_as(Type::complex128, to.output_box().shape());
      auto* values = static_cast<double*>(both.data());
      field.write(exercise.input.part(to.input_box()));
      to.execute(values, values);
      CHECK(distance(spectrum.read(), exercise.expected.part(to.output_box())) <= exercise.allowed);
      from.execute(values, values);
      CHECK(distance(field.read(), exercise.input.part(to.input_box())) <= exercise.allowed);
    }
  }
}

ENGINE_TEST("In place on slabs, a plan fits in little more than half a share", "") {
  const Ranks ranks;
  for (const Type type : {Type::complex128, Type::float64}) {
    const Problem problem{.shape = {48, 40, 62}, .type = type, .in_place = true};
    INFO(text(problem));
    const Exercise exercise = exercise_of(problem);
    const Shape slab = mpi::slab(problem.output_shape(), ranks.rank, ranks.size).shape();
    Context context =
        context_within(backend, ranks.largest(count(slab)) * size_of(Type::complex128) * 6 / 10);
    const mpi::Plan to(context, ranks.communicator, problem);
    const mpi::Plan from(context, ranks.communicator, problem.inverted());
    for (const Place place : {Place::pageable, backend == Backend::cuda ? Place::device : Place::pinned}) {
      const Array spectrum(Type::complex128, slab, {}, {place});
      const Array field = spectrum.viewed_as(type, to.input_box().shape(),
                                             is_complex(type) ? Shape() : Shape{40 * 64, 64, 1});
      field.write(exercise.input.part(to.input_box()));
      to.execute(field.data(), field.data());
      CHECK(distance(spectrum.read(), exercise.expected.part(to.output_box())) <= exercise.allowed);
      from.execute(field.data(), field.data());
      CHECK(distance(field.read(), exercise.input.part(to.input_box())) <= exercise.allowed);
    }
    if (is_complex(type) || ranks.size == 1) continue;
    // Among ranks it has no room to keep its input, so it must not be given another output.
    const Array input(Type::complex128, slab);
    const Array output(Type::complex128, slab);
    CHECK_THROWS_WITH(from.execute(input.data(), output.data()), Says("same array"));
  }
}

ENGINE_TEST("Passes of many tiles work on random boxes, and stop on every rank", "") {
  const Ranks ranks;
  for (int seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Problem problem{
        .shape = {24, 20, 22}, .type = all_types.at(seed), .direction = both_directions.at(seed / 2)};
    const mpi::Layout layout{ranks.random_box(random, problem.input_shape()),
                             ranks.random_box(random, problem.output_shape())};
    Index smallest = 0;
    try {
      Context starved = context_within(backend, 1);
      mpi::Plan(starved, ranks.communicator, problem, layout);
    } catch (const BudgetTooSmall& refusal) {
      smallest = refusal.smallest();
    }
    Context context = context_within(backend, smallest + 8 * KiB);
    const mpi::Plan plan(context, ranks.communicator, problem, layout);
    const Array from(problem.input_type(), layout.input->shape());
    const Array to(problem.output_type(), layout.output->shape());
    for (int pass = 0; pass < std::ssize(plan.report().passes); ++pass) {
      const Monitor cancel = [&](const Progress& progress) {
        if (ranks.is_last() && progress.pass == pass) throw Cancelled("enough");
      };
      CHECK_THROWS_AS(plan.execute(from.data(), to.data(), cancel), Cancelled);
    }
    Random own(seed + ranks.rank);
    exercise_of(problem).check(plan, seed % 2 == 0, random_placement(own, backend),
                               random_placement(own, backend));
  }
}

ENGINE_TEST("A small plan repeats with one collective for its arguments and one for each pass", "") {
  Context context(mpi::share_node(MPI_COMM_WORLD, {.backend = backend}));
  const Problem problem{.shape = {32, 32, 32}, .type = Type::float64};
  const mpi::Plan plan(context, MPI_COMM_WORLD, problem);
  const Exercise exercise = exercise_of(problem);
  take_reductions();
  for (int repeat = 0; repeat < 3; ++repeat) exercise.check(plan);
  CHECK(take_reductions() <= 3 * (1 + std::ssize(plan.report().passes)));
}

GPU_TEST("Device arrays go between ranks", "") {
  const Ranks ranks;
  Context context = small_context(backend);
  const Problem problem{.shape = {13, 12, 15}, .type = Type::float64};
  const Placement device{Place::device};
  for (const bool transposed : {false, true}) {
    const mpi::Plan to(context, ranks.communicator, problem, {.transposed = transposed});
    const mpi::Plan from(context, ranks.communicator, problem.inverted(), {.transposed = transposed});
    for (const bool in_place : {false, true}) {
      exercise_of(problem).check(to, in_place, device, device);
      exercise_of(problem.inverted()).check(from, in_place, device, device);
    }
  }
  const Array kernel(Type::float64, Shape{3, 3, 3}, {}, device);
  CHECK_THROWS_WITH(
      mpi::Plan(context, ranks.communicator, Field{.shape = problem.shape, .type = problem.type},
                Convolution{kernel.data(), {3, 3, 3}, problem.type}),
      Says("host memory"));
}

ENGINE_TEST("Strides let any axis be the halved one in place", "") {
  const Ranks ranks;
  Context context = small_context(backend);
  Problem problem{.shape = {10, 12}, .type = Type::float64, .axes = {1, 0}, .in_place = true};
  const Exercise exercise = exercise_of(problem);
  const mpi::Layout layout{mpi::slab(problem.shape, ranks.rank, ranks.size, 1),
                           mpi::slab(problem.output_shape(), ranks.rank, ranks.size, 1)};
  problem.input_strides = {1, 12};
  problem.output_strides = {1, 6};
  const Array spectrum(Type::complex128, layout.output->shape(), problem.output_strides);
  spectrum.viewed_as(Type::float64, layout.input->shape(), problem.input_strides)
      .write(exercise.input.part(*layout.input));
  mpi::Plan(context, ranks.communicator, problem, layout).execute(spectrum.data(), spectrum.data());
  CHECK(distance(spectrum.read(), exercise.expected.part(*layout.output)) <= exercise.allowed);
}

ENGINE_TEST("There may be more ranks than planes", "") {
  Context context = small_context(backend);
  for (const Shape& shape : std::vector<Shape>{{2, 20, 9}, {2, 2, 3}, {1, 1, 1}, {1, 12}, {17}}) {
    const Problem problem{.shape = shape, .type = Type::float64};
    INFO(text(problem));
    exercise_of(problem).check(mpi::Plan(context, MPI_COMM_WORLD, problem));
    exercise_of(problem.inverted()).check(mpi::Plan(context, MPI_COMM_WORLD, problem.inverted()));
  }
}

ENGINE_TEST("Random transforms on random boxes match direct sums", "") {
  const Ranks ranks;
  check_random_transforms(ranks, backend, 1000 * ranks.size, random_cases(backend, 30));
}

ENGINE_TEST("The parts of a split communicator work apart", "") {
  const Ranks world;
  const int part = world.rank % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world.communicator, part, -world.rank, &half);
  check_random_transforms(Ranks(half), backend, 100 * part, 3 + 2 * part);

  // The plan has a communicator of its own, so the caller's may go.
  const Problem problem{.shape = {9, 10, 11}};
  Context context = small_context(backend);
  const mpi::Plan plan(context, half, problem);
  MPI_Comm_free(&half);
  exercise_of(problem).check(plan);
}

ENGINE_TEST("Messages are split at the limit", "") {
  const Ranks ranks;
  constexpr Index limit = 208;
  setenv("BIGFFT_MPI_MESSAGE_BYTES", std::to_string(limit).c_str(), 1);
  take_largest_message();
  const Problem problem{.shape = {16, 16, 24}, .type = Type::complex128};
  Context context = small_context(backend);
  exercise_of(problem).check(mpi::Plan(context, ranks.communicator, problem));
  check_random_transforms(ranks, backend, 500, 3);
  unsetenv("BIGFFT_MPI_MESSAGE_BYTES");
  const Index largest = ranks.largest(take_largest_message());
  CHECK(largest <= limit);
  if (ranks.size > 1) CHECK(largest > 0);
}

ENGINE_TEST("The smallest host budget holds the intermediate and the messages", "") {
  const Ranks ranks;
  // The output may be the input, whose rows are shorter, so it cannot hold the intermediate.
  const Problem problem{.shape = {40, 24, 20}, .type = Type::float64};
  Options options{.backend = backend, .threads = 1, .device_memory = 32 * KiB, .host_memory = 1};
  try {
    Context starved(options);
    mpi::Plan(starved, ranks.communicator, problem);
  } catch (const BudgetTooSmall& refusal) {
    options.host_memory = refusal.smallest();
  }
  Context context(options);
  const mpi::Plan plan(context, ranks.communicator, problem);
  take_largest_message();
  exercise_of(problem).check(plan);
  const Index share = mpi::slab(problem.shape, 0, ranks.size).size() * size_of(problem.type);
  CHECK(context.memory().host_bytes >= share + ranks.largest(take_largest_message()));
  CHECK(context.memory().host_bytes <= plan.report().memory.host_bytes);
  CHECK(plan.report().memory.host_bytes <= options.host_memory);
}

ENGINE_TEST("With a scratch folder, what does not fit goes through a file of each rank's own", "") {
  const Ranks ranks;
  Index on_disk = 0;
  for (int number = 0; number < std::max(4, random_cases(backend, 12)); ++number) {
    Random random(2000 * ranks.size + number);
    const Field field{.shape = {random.between(20, 30), random.between(20, 30), random.between(20, 30)},
                      .type = random.pick({Type::float64, Type::complex128})};
    const RandomOperation drawn(random, field, number % 3, backend);
    INFO("case " << number << ", rank " << ranks.rank << ": " << text(field));
    const mpi::Layout layout = random_layout(random, ranks, field.shape, field.shape);
    Options options{.backend = backend,
                    .threads = 1,
                    .device_memory = 32 * KiB,
                    .host_memory = 1,
                    .scratch = std::filesystem::temp_directory_path()};
    try {
      Context starved(options);
      mpi::Plan(starved, ranks.communicator, field, drawn.operation, layout);
    } catch (const BudgetTooSmall& refusal) {
      options.host_memory = 2 * refusal.smallest();
    }
    Context context(options);
    const mpi::Plan plan(context, ranks.communicator, field, drawn.operation, layout);
    on_disk += plan.report().memory.scratch_bytes > 0 ? 1 : 0;
    drawn.exercise.check(plan, number % 2 == 0);
    CHECK(context.memory().host_bytes <= options.host_memory);
  }
  CHECK(on_disk > 0);
}

ENGINE_TEST("Ranks that hold whole batches finish one part of them at a time", "") {
  const Ranks ranks;
  const Field field{.shape = {40 * ranks.size - 1, 10, 8, 12}, .type = Type::float64, .axes = {1, 2, 3}};
  Random random(1);
  const RandomOperation drawn(random, field, 0, backend);
  Context context = context_within(backend, 256 * KiB);
  drawn.exercise.check(mpi::Plan(context, ranks.communicator, field, drawn.operation), GENERATE(false, true));
}

ENGINE_TEST("Fused operations on random boxes match direct sums", "") {
  const Ranks ranks;
  for (int number = 0; number < random_cases(backend, 20); ++number) {
    Random random(1000 * ranks.size + number);
    const Field field = random.field(random.pick({100, 1500}));
    const RandomOperation drawn(random, field, (number + ranks.size) % 4, backend);
    INFO("case " << number << ", rank " << ranks.rank << ": " << text(field));
    const mpi::Layout layout = random_layout(random, ranks, field.shape, field.shape);
    Context context = random_context(
        random, ranks, backend, [&](const Options& options) { estimate(field, drawn.operation, options); });
    drawn.exercise.check(mpi::Plan(context, ranks.communicator, field, drawn.operation, layout),
                         random.one_in(3));
  }
}

ENGINE_TEST("Every rank gets the whole power spectrum", "") {
  const Ranks ranks;
  for (int number = 0; number < random_cases(backend, 10); ++number) {
    Random random(1000 * ranks.size + number);
    const Field field = random.field(random.pick({100, 3000}));
    const Shells shells{.bins = random.one_in(2) ? 0 : random.between(1, 20)};
    INFO("case " << number << ", rank " << ranks.rank << ": " << text(field));
    mpi::Layout layout;
    if (random.one_in(2)) layout.input = ranks.random_box(random, field.shape);
    Context context = random_context(
        random, ranks, backend, [&](const Options& options) { estimate_spectrum(field, shells, options); });
    const mpi::SpectrumPlan plan(context, ranks.communicator, field, shells, layout);
    const Tensor values = random.tensor(field.shape, field.type);
    const Array input(field.type, values.part(plan.input_box()));
    const Index points = transform_points(field.shape, field.axes);
    CHECK(relative_error(plan.execute(data_or_null(input, plan.input_box())),
                         direct_spectrum(field, shells, values),
                         std::pow(values.norm() / points, 2)) <= 2 * tolerance(field.type, points));
  }
}

}  // namespace bigfft::test
