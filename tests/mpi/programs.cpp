#include "ranks.hpp"
#include "support/engines.hpp"
#include "support/known_program.hpp"

namespace bigfft::test {

ENGINE_TEST("A program gives each rank its part of a stack, and all the numbers", "[programs]") {
  const Ranks ranks;
  const KnownProgram known;
  Random random(ranks.size);
  const Options options = mpi::share_node(ranks.communicator, {.backend = backend, .threads = 1});
  Context context(options);
  const Shape field{9, 10, 11};
  for (const mpi::Layout& layout :
       {mpi::Layout(), mpi::Layout{ranks.random_box(random, field), ranks.random_box(random, field)}}) {
    const mpi::Plan plan(context, ranks.communicator, known.program, layout);
    CHECK(mpi::estimate(ranks.communicator, known.program, options, layout).passes.size() ==
          plan.report().passes.size());
    CHECK(plan.arrays().inputs[1].box == whole(known.ramp.shape));
    const Array ramp(Type::float64, known.ramp), u(Type::float64, known.u.part(plan.arrays().inputs[2].box));
    const Array v(Type::float64, plan.output_box().shape());
    const auto run = [&](double gain) {
      return plan.with({{"gain", gain}}).execute({nullptr, ramp.data(), u.data()}, {v.data()});
    };
    CHECK(run(2).results.get<double>("power") == Approx(0.5));
    CHECK(distance(v.read(), known.v(2).part(plan.output_box())) < 1e-10);
    if (ranks.size > 1) CHECK_THROWS_WITH(run(ranks.rank), Catch::Contains("the same numbers"));
  }
}

}  // namespace bigfft::test
