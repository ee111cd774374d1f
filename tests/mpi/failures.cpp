// An error on one rank is thrown on all, and nothing hangs.
#include <atomic>

#include "ranks.hpp"
#include "support/engines.hpp"

namespace bigfft::test {
namespace {

Problem cube() { return {.shape = {16, 16, 16}}; }

Context context_with(Backend backend, Index budget = 16 * KiB) {
  return Context({.backend = backend, .threads = 2, .device_memory = budget});
}

template <class Exception>
std::string message_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::exception& exception) {
    INFO(exception.what());
    CHECK(dynamic_cast<const Exception*>(&exception) != nullptr);
    return exception.what();
  }
  return "nothing was thrown";
}

template <class Exception>
void check_all_throw(const std::string& cause, const std::function<void()>& call) {
  const std::string message = message_of<Exception>(call);
  CHECK_THAT(message, Says(cause));
  CHECK(Ranks().agree_on(message));
}

/// This rank's slabs of a complex field and of a plan's result.
struct Slabs {
  Tensor values = Random(1).tensor(cube().shape, cube().type);
  Box box = mpi::slab(values.shape, Ranks().rank, Ranks().size);
  Array input{cube().type, values.part(box)};
  Array output{cube().type, box.shape()};

  void check_gives(const mpi::Plan& plan, const Tensor& expected) const {
    output.write(Tensor(box.shape()));
    plan.execute(input.data(), output.data());
    CHECK(relative_error(output.read(), expected.part(box)) <=
          2 * tolerance(cube().type, count(values.shape)));
  }
};

}  // namespace

ENGINE_TEST("Boxes that do not tile the array are refused on every rank", "") {
  const Ranks ranks;
  Context context = context_with(backend);
  const auto refused = [&](const char* cause, const std::function<void(Box&)>& spoil) {
    Box box = mpi::slab(cube().shape, ranks.rank, ranks.size);
    if (ranks.is_last()) spoil(box);
    check_all_throw<InvalidArgument>(cause,
                                     [&] { mpi::Plan(context, ranks.communicator, cube(), {.input = box}); });
    check_all_throw<InvalidArgument>(
        cause, [&] { mpi::Plan(context, ranks.communicator, cube(), {.output = box}); });
  };
  refused("gap", [](Box& box) { --box.end[2]; });
  refused("box", [](Box& box) { ++box.end[0]; });
  refused("box", [](Box& box) { box.begin[1] = -1; });
  refused("box", [](Box& box) { std::swap(box.begin, box.end); });
  refused("box", [](Box& box) { box = whole({16, 16}); });
  if (ranks.size == 1) return;
  refused("overlap", [](Box& box) { --box.begin[0]; });
  // The sizes still add up.
  refused("overlap", [](Box& box) { --box.begin[0], --box.end[0]; });
}

ENGINE_TEST("Arguments that differ between ranks are refused on every rank", "") {
  const Ranks ranks;
  if (ranks.size == 1) return;
  Context context = context_with(backend);
  const auto refused = [&](const Problem& odd_one) {
    INFO(text(odd_one));
    check_all_throw<InvalidArgument>(
        "differ", [&] { mpi::Plan(context, ranks.communicator, ranks.is_last() ? odd_one : cube()); });
  };
  refused({.shape = {16, 16, 17}});
  refused({.shape = {16, 256}});
  refused({.shape = cube().shape, .type = Type::complex128});
  refused({.shape = cube().shape, .axes = {0, 1}});
  refused({.shape = cube().shape, .direction = Direction::inverse});
  refused({.shape = cube().shape, .norm = Norm::ortho});

  const Field field{.shape = cube().shape};
  const auto operation_refused = [&](const Field& of, const Operation& usual, const Operation& odd_one) {
    check_all_throw<InvalidArgument>(
        "differ", [&] { mpi::Plan(context, ranks.communicator, of, ranks.is_last() ? odd_one : usual); });
  };
  operation_refused(field, Filter{.gaussian = 1}, Filter{.gaussian = 2});
  operation_refused(field, Filter{.gaussian = 1}, Poisson{});
  operation_refused({.shape = field.shape, .spacing = {1.0 + ranks.rank}}, Poisson{}, Poisson{});
  const std::vector<float> kernel(27, 1);
  operation_refused(field, Convolution{kernel.data(), {3, 3, 3}}, Convolution{kernel.data(), {3, 3, 2}});
  check_all_throw<InvalidArgument>(
      "differ", [&] { mpi::SpectrumPlan(context, ranks.communicator, field, {.bins = 4 + ranks.rank}); });
}

ENGINE_TEST("What one rank cannot plan is refused on every rank", "") {
  const Ranks ranks;
  Context context = context_with(backend);
  check_all_throw<InvalidArgument>("axis", [&] {
    mpi::Plan(context, ranks.communicator, Problem{.shape = cube().shape, .axes = {ranks.is_last() ? 7 : 0}});
  });
  check_all_throw<InvalidArgument>("strides", [&] {
    mpi::Plan(context, ranks.communicator,
              Problem{.shape = cube().shape, .output_strides = {256, ranks.is_last() ? 1 : 16, 1}});
  });

  Context starved = context_with(backend, ranks.is_last() ? 1 : MiB);
  Index smallest = 0;
  try {
    mpi::Plan(starved, ranks.communicator, cube());
  } catch (const BudgetTooSmall& refusal) {
    smallest = refusal.smallest();
  }
  CHECK(smallest > 0);
  CHECK(ranks.agree_on(std::to_string(smallest)));
  Context enough = context_with(backend, smallest);
  const Slabs slabs;
  slabs.check_gives(mpi::Plan(enough, ranks.communicator, cube()), direct_transform(cube(), slabs.values));
}

ENGINE_TEST("A failed execution ends on every rank and the plan runs again", "") {
  const Ranks ranks;
  Context context = context_with(backend);
  const mpi::Plan plan(context, ranks.communicator, cube());
  const Slabs slabs;
  const Tensor expected = direct_transform(cube(), slabs.values);
  void* input = slabs.input.data();
  void* output = slabs.output.data();

  check_all_throw<InvalidArgument>("null", [&] { plan.execute(ranks.is_last() ? nullptr : input, output); });
  check_all_throw<InvalidArgument>("null", [&] { plan.execute(input, ranks.rank == 0 ? nullptr : output); });
  check_all_throw<InvalidArgument>("overlap", [&] {
    plan.execute(input, ranks.is_last() ? static_cast<char*>(input) + size_of(cube().type) : output);
  });
  check_all_throw<InvalidArgument>("complex64", [&] {
    plan.execute(ranks.is_last() ? Input(static_cast<double*>(input)) : Input(input), output);
  });
  slabs.check_gives(plan, expected);

  for (const bool in_last_pass : {false, true}) {
    const Monitor cancel = [&](const Progress& progress) {
      if (ranks.is_last() && (!in_last_pass || progress.pass == progress.passes - 1))
        throw Cancelled("enough");
    };
    check_all_throw<Cancelled>("enough", [&] { plan.execute(input, output, cancel); });
    slabs.check_gives(plan, expected);
  }
}

ENGINE_TEST("An operator's exception reaches every rank", "") {
  const Ranks ranks;
  Context context = context_with(backend);
  std::atomic<int> failing = 0;
  const Operator identity = [&](const SpectralTile&) {
    if (failing == 1 && ranks.is_last()) throw InvalidArgument("a negative density");
    if (failing == 2 && ranks.rank == 0) throw std::domain_error("no such mode");
  };
  const mpi::Plan plan(context, ranks.communicator, Field{.shape = cube().shape, .type = cube().type},
                       identity);
  const Slabs slabs;
  const auto execute = [&] { plan.execute(slabs.input.data(), slabs.output.data()); };
  failing = 1;
  check_all_throw<InvalidArgument>("a negative density", execute);
  // A type that the library does not know cannot cross between ranks, but its message does.
  failing = 2;
  CHECK_THAT(message_of<std::exception>(execute), Says("no such mode"));
  failing = 0;
  slabs.check_gives(plan, slabs.values);
}

}  // namespace bigfft::test
