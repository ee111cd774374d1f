// The imaging operations across ranks, against direct sums of the whole arrays.
#include "support/imaging.hpp"

#include <algorithm>

#include "ranks.hpp"
#include "support/engines.hpp"

namespace bigfft::test {

ENGINE_TEST("Ranks deconvolve, resample and correlate", "") {
  const Ranks ranks;
  for (int seed = 0; seed < random_cases(backend, 20); ++seed) {
    Random random(seed + 100 * ranks.size);
    const Blurred drawn = Blurred::draw(random, random.pick({100, 3000}));
    const Field& field = drawn.field;
    INFO("seed " << seed << ", rank " << ranks.rank << ": " << text(field));
    Context context(
        mpi::share_node(ranks.communicator,
                        {.backend = backend, .threads = 1, .device_memory = random.pick({96 * KiB, MiB})}));
    const mpi::Layout layout{ranks.random_box(random, field.shape)};
    const Array input(field.type, drawn.image.part(*layout.input));
    const auto check = [&](const auto& plan, const Tensor& expected, const auto&... second) {
      INFO(describe(plan.report()));
      const Array output(field.type, plan.output_box().shape());
      auto result = plan.execute(input.data(), second.data()..., output.data());
      CHECK(distance(output.read(), expected.part(plan.output_box())) <=
            (is_double(field.type) ? 1e-11 : 1e-5) * expected.norm());
      return result;
    };
    const Array psf(field.type, drawn.psf);
    check(mpi::Plan(context, ranks.communicator, field,
                    Deconvolution{psf.data(), drawn.psf.shape, 3, drawn.boundary, true}, layout),
          direct_deconvolution(drawn.image, drawn.psf, 3, drawn.boundary));

    Shape shape = field.shape;
    for (const int axis : listed_axes(field.axes, field.shape)) shape[axis] = random.between(1, 20);
    check(mpi::Plan(context, ranks.communicator, field, Resampling{shape}, layout),
          direct_resampling(drawn.image, shape));

    const Tensor other = random.tensor(field.shape, field.type);
    const Tensor expected = direct_correlation(field, drawn.image, other, false);
    const Peak peak = check(mpi::CorrelationPlan(context, ranks.communicator, field, {}, layout), expected,
                            Array(field.type, other.part(*layout.input)));
    const double highest =
        std::ranges::max(expected.values, {}, [](Complex value) { return value.real(); }).real();
    CHECK(std::abs(peak.height - highest) <= 1e-5 * expected.norm());
    CHECK(ranks.agree_on(text(peak.shift)));
    CHECK(peak.distinct);
  }
}

}  // namespace bigfft::test
