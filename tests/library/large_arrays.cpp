// Transforms too large for plain direct sums, and the cases on which cuFFT alone runs out of memory.
#include "support/engines.hpp"
#include "support/gpu.hpp"
#include "support/separable.hpp"

namespace bigfft::test {
namespace {

Block input_block(const Problem& problem, Place place) {
  return {count(problem.input_shape()) * size_of(problem.input_type()), place};
}

Block output_block(const Problem& problem, Place place) {
  return {count(problem.output_shape()) * size_of(problem.output_type()), place};
}

/// A transform whose input and output are known at every element, or along long axes at `samples` indices.
struct Known {
  Problem problem;
  Separable input;
  Separable output;

  static Known forward(const Problem& problem, std::uint64_t seed = 0, Index samples = Separable::all) {
    const Separable field(problem.shape, problem.type, seed);
    return {problem, field, field.spectrum(problem.axes, samples)};
  }
  Known inverted() const { return {problem.inverted(), output, input}; }

  Block filled(Place place) const {
    Block block = input_block(problem, place);
    block.edit([&](void* array) { input.fill(array, problem.input_type()); });
    return block;
  }

  void check_result(const Block& result) const {
    INFO(text(problem));
    CHECK(output.error(result.on_host().data(), problem.output_type()) <=
          tolerance(problem.type, transform_points(problem.shape, problem.axes)));
  }

  void check(const Plan& plan, const Block& from, const Block& to) const {
    INFO(describe(plan.report()));
    if (from.data() != to.data()) to.wipe(to.bytes());
    plan.execute(from.data(), to.data());
    check_result(to);
  }

  void check(const Options& options, const Block& from, const Block& to) const {
    INFO(text(problem) << "; " << text(options));
    Context context(options);
    check(context.plan(problem), from, to);
    check_memory(context, estimate(problem, options));
  }
};

/// cudaMalloc hands out whole pages of this size.
constexpr Index page = 2 * MiB;

Tensor execute(const Plan& plan, const Tensor& values) {
  const Array input(plan.problem().input_type(), values);
  const Array output(plan.problem().output_type(), plan.problem().output_shape());
  plan.execute(input.data(), output.data());
  return output.read();
}

/// Takes the card's memory in ever smaller pieces, until not one page is left.
std::vector<std::shared_ptr<void>> fill_card() {
  std::vector<std::shared_ptr<void>> pieces;
  for (Index bytes = gpu::free_bytes(); bytes >= page;) {
    try {
      pieces.push_back(gpu::allocate(bytes / page * page));
    } catch (const std::runtime_error&) {
      bytes /= 2;
    }
  }
  return pieces;
}

}  // namespace

ENGINE_TEST("A large transform obeys the impulse, linearity and Parseval laws", "[big]") {
  const Problem problem{
      .shape = {90, 101, 128}, .type = GENERATE(Type::complex64, Type::complex128), .norm = Norm::ortho};
  const Plan plan = Context({.backend = backend, .device_memory = 2 * MiB}).plan(problem);
  const Index points = count(problem.shape);
  const double allowed = tolerance(problem.type, points);

  const Shape spike{37, 100, 5};
  const Tensor impulse(problem.shape, [&](const Shape& index) { return index == spike ? 1024 : 0; });
  std::vector<Tensor> ramps;
  for (int axis = 0; axis < 3; ++axis) {
    const Index length = problem.shape[axis];
    ramps.emplace_back(Shape{length},
                       [&](const Shape& mode) { return root_of_unity(-mode[0] * spike[axis], length); });
  }
  const Tensor wave(problem.shape, [&](const Shape& mode) {
    return ramps[0].values[mode[0]] * ramps[1].values[mode[1]] * ramps[2].values[mode[2]] *
           (1024 / std::sqrt(points));
  });
  CHECK(relative_error(execute(plan, impulse), wave) <= allowed);

  const Tensor noise = Random(1).tensor(problem.shape, problem.type);
  const Tensor spectrum = execute(plan, noise);
  CHECK(std::abs(spectrum.norm() / noise.norm() - 1) <= allowed);

  const Complex weight(2, -1);
  const Tensor mixed(problem.shape, [&](const Shape& at) { return weight * noise[at] + impulse[at]; });
  const Tensor expected(problem.shape, [&](const Shape& at) { return weight * spectrum[at] + wave[at]; });
  CHECK(relative_error(execute(plan, mixed), expected) <= allowed);
}

ENGINE_TEST("Large arrays match separable direct sums at every element", "[big]") {
  const Problem problem = GENERATE(Problem{.shape = {128, 128, 128}, .type = Type::float32},
                                   Problem{.shape = {1031, 1500}, .type = Type::float64},
                                   Problem{.shape = {3, 512, 1024}, .axes = {1, 2}});
  const Known known = Known::forward(problem);
  for (const Index budget : {1 * MiB, 64 * MiB}) {
    for (const Known& each : {known, known.inverted()}) {
      each.check({.backend = backend, .device_memory = budget}, each.filled(Place::pageable),
                 output_block(each.problem, Place::pageable));
    }
  }
}

GPU_TEST("None, part or all of the intermediate stays on the device", "[places]") {
  const Known complex = Known::forward({.shape = {256, 512, 512}});
  const Known real = Known::forward({.shape = {512, 512, 512}, .type = Type::float32});
  for (Known known : {complex, real, real.inverted()}) {
    known.output = known.output.sampled(200);
    std::vector<Block> inputs;
    std::vector<Block> outputs;
    for (const Place place : all_places) {
      inputs.push_back(known.filled(place));
      outputs.push_back(output_block(known.problem, place));
    }
    // Each budget moves the pairing on by one, so that the three cover all nine mixes.
    std::size_t shift = 0;
    for (const Index budget : {32 * MiB, 448 * MiB, 2 * GiB}) {
      const Options options{.backend = backend, .device_memory = budget};
      const Plan plan = Context(options).plan(known.problem);
      const Index spectrum_bytes = 512 * MiB;
      CHECK((plan.report().memory.device_bytes > spectrum_bytes) == (budget > spectrum_bytes));
      if (budget == 448 * MiB) CHECK_THAT(plan.report().passes.front().description, Says("% on the device"));
      for (std::size_t from = 0; from < all_places.size(); ++from) {
        const std::size_t to = (from + shift) % all_places.size();
        INFO(text(options, {all_places.at(from)}, {all_places.at(to)}));
        known.check(plan, inputs[from], outputs[to]);
      }
      ++shift;
    }
  }
}

GPU_TEST("Four plans take the largest of their needs and give it back", "[alone]") {
  const Options options{.backend = backend, .device_memory = 512 * MiB};
  const Known real = Known::forward({.shape = {384, 384, 384}, .type = Type::float32});
  const std::array cases{real, real.inverted(), Known::forward({.shape = {4096, 8192}}),
                         Known::forward({.shape = {2000, 10007}, .axes = {1}})};
  Index largest = 0;
  Index sum = 0;
  for (const Known& known : cases) {
    // CUDA keeps the code of each kernel once it has run, so that is loaded before the first reading.
    known.check(options, known.filled(Place::pageable), output_block(known.problem, Place::pageable));
    const Index need = estimate(known.problem, options).memory.device_bytes;
    largest = std::max(largest, need);
    sum += need;
  }

  const Index free_at_start = gpu::free_bytes();
  {
    Context context(options);
    std::vector<Plan> plans;
    plans.reserve(cases.size());
    for (const Known& known : cases) plans.push_back(context.plan(known.problem));
    const Index free_when_planned = gpu::free_bytes();
    const Index taken = free_at_start - free_when_planned;
    CHECK(context.memory().device_bytes == largest);
    CHECK(taken >= largest - page);
    CHECK(taken <= largest + context.memory().overhead_bytes + 2 * page);
    CHECK(taken < sum);
    for (std::size_t at = 0; at < plans.size(); ++at) {
      const Block input = cases.at(at).filled(Place::pageable);
      const Block output = output_block(cases.at(at).problem, Place::pageable);
      Index least_free = free_when_planned;
      plans[at].execute(input.data(), output.data(),
                        [&](const Progress&) { least_free = std::min(least_free, gpu::free_bytes()); });
      CHECK(least_free == free_when_planned);
      CHECK(gpu::free_bytes() == free_when_planned);
      cases.at(at).check_result(output);
    }
  }
  CHECK(gpu::free_bytes() >= free_at_start - page);
}

GPU_TEST("Batches of every power of two take what was estimated", "[alone]") {
  constexpr Index elements = 256 * MiB / size_of(Type::complex64);
  const Block input(256 * MiB, Place::pinned);
  const Block output(256 * MiB, Place::pinned);
  for (Index length = 1 << 10; length <= 1 << 23; length *= 2) {
    const Known known = Known::forward({.shape = {elements / length, length}, .axes = {1}}, 0, 32);
    known.input.fill(input.data(), Type::complex64);
    for (const Index budget : {512 * MiB, 64 * MiB}) {
      if (budget == 64 * MiB && length > 1 << 20) continue;
      INFO("length " << length << ", budget " << budget);
      const Options options{.backend = backend, .device_memory = budget};
      const Report estimated = estimate(known.problem, options);
      Context context(options);
      const Index free_at_start = gpu::free_bytes();
      const Plan plan = context.plan(known.problem);
      known.check(plan, input, output);
      check_memory(context, estimated);
      const Index taken = free_at_start - gpu::free_bytes();
      CHECK(taken >= estimated.memory.device_bytes - page);
      CHECK(taken <= estimated.memory.device_bytes + context.memory().overhead_bytes + 2 * page);
    }
  }
}

GPU_TEST("A plan still runs when the caller has filled the card", "[alone]") {
  const Known known = Known::forward({.shape = {8192, 8192}});
  const std::array inputs{known.filled(Place::pageable), known.filled(Place::pinned)};
  const Plan plan = Context({.backend = backend, .device_memory = 256 * MiB}).plan(known.problem);
  const auto ballast = fill_card();
  REQUIRE(gpu::free_bytes() < 16 * page);
  for (const Block& array : inputs) known.check(plan, array, array);
}

GPU_TEST("Three real fields go forward and back under 128 MiB", "[big]") {
  const Problem problem{.shape = {256, 256, 256}, .type = Type::float32};
  Context context({.backend = backend, .device_memory = 128 * MiB});
  const Plan forward = context.plan(problem);
  const Plan inverse = context.plan(problem.inverted());
  CHECK(context.memory().device_bytes <= 128 * MiB);
  for (const Place place : all_places) {
    INFO(name_of(place));
    const Known known = Known::forward(problem, static_cast<int>(place));
    const Block field = known.filled(place);
    const Block spectrum = output_block(problem, place);
    known.check(forward, field, spectrum);
    known.inverted().check(inverse, spectrum, field);
  }
}

GPU_TEST("Each of 50 runs is complete on return", "[big]") {
  for (const Index depth : {15, 31, 32, 33, 128}) {
    const Problem problem{.shape = {256, 256, depth}, .type = Type::float32};
    Context context({.backend = backend, .device_memory = 128 * MiB});
    const Plan forward = context.plan(problem);
    const Plan inverse = context.plan(problem.inverted());
    // Two fields take turns, so that a result left from the run before is wrong.
    const std::array known{Known::forward(problem, 1), Known::forward(problem, 2)};
    for (const Place place : {Place::pageable, Place::pinned}) {
      const std::array fields{known[0].filled(place), known[1].filled(place)};
      const Block spectrum = output_block(problem, place);
      const Block back = input_block(problem, place);
      for (int run = 0; run < 50; ++run) {
        INFO(name_of(place) << ", run " << run);
        forward.execute(fields.at(run % 2).data(), spectrum.data());
        known.at(run % 2).check_result(spectrum);
        inverse.execute(spectrum.data(), back.data());
        known.at(run % 2).inverted().check_result(back);
      }
    }
  }
}

GPU_TEST("Real images with large prime factors run under 1 GiB", "[large]") {
  const Problem problem{.shape = GENERATE(Shape{10983, 10983}, Shape{20982, 30978}), .type = Type::float32};
  const Known known = Known::forward(problem);
  const Block image = known.filled(Place::pageable);
  const Block spectrum = output_block(problem, Place::pageable);
  known.check({.backend = backend, .device_memory = GiB}, image, spectrum);
  known.inverted().check({.backend = backend, .device_memory = GiB}, spectrum, image);
}

GPU_TEST("An array on the card that cuFFT cannot plan whole is transformed in parts", "[alone]") {
  // Past 2^32 elements cuFFT takes only small prime factors.
  constexpr Index n = 1637;
  const Problem problem{.shape = {n, n, n}, .on_device = true};
  const Index bytes = n * n * n * size_of(problem.type);
  const bool has_room = gpu::free_bytes() > bytes + 4 * GiB;
  const Block array(has_room ? bytes : page, Place::device);
  const Plan plan = Context({.backend = backend}).plan(problem);
  INFO(describe(plan.report()));
  CHECK(plan.report().memory.host_bytes == 0);
  if (!has_room) return;

  const auto row_at = [&](Index z, Index y) {
    return static_cast<std::complex<float>*>(array.data()) + (z * n + y) * n;
  };
  const Shape spike{n - 2, 800, 5};
  const std::complex<float> one = 1;
  gpu::queue_fill(array.data(), 0, bytes);
  gpu::copy(row_at(spike[0], spike[1]) + spike[2], &one, sizeof one);
  plan.execute(array.data(), array.data());
  std::vector<std::complex<float>> row(n);
  double worst = 0;
  for (Index z = 0; z < n; ++z) {
    const Index y = z * 613 % n;
    gpu::copy(row.data(), row_at(z, y), n * size_of(problem.type));
    for (Index x = 0; x < n; x += 7) {
      const Complex expected = root_of_unity(-(z * spike[0] + y * spike[1] + x * spike[2]), n);
      const double error = std::abs(Complex(row[x]) - expected);
      if (!(error <= worst)) worst = std::isnan(error) ? 1 : error;
    }
  }
  CHECK(worst < 1e-4);
}

GPU_TEST("Sizes past 32 bits run under 1 GiB", "[large]") {
  // The first has over 2^31 elements, and a plane of the second has over 2^31 bytes.
  const Known known = Known::forward({.shape = GENERATE(Shape{1291, 1291, 1291}, Shape{4, 16384, 16385})});
  const Plan plan = Context({.backend = backend, .device_memory = GiB}).plan(known.problem);
  CHECK(plan.report().memory.device_bytes <= GiB);
  for (const Place place : {Place::pinned, Place::pageable}) {
    INFO(name_of(place));
    const Block array = known.filled(place);
    known.check(plan, array, array);
  }
}

TEST_CASE("Plans share a large array among GPUs that need not be there", "[cpu][big]") {
  const Report report =
      estimate({.shape = {2048, 2048, 2048}},
               {.threads = 1, .device_memory = GiB, .host_memory = GiB, .gpus = {4, 5, 6, 7}});
  for (const PassReport& pass : report.passes) {
    REQUIRE(pass.engines.size() == 4);
    CHECK(pass.engines[3].name == "cuda:7");
    CHECK(pass.engines[3].tiles == pass.tiles / 4);
  }
}

GPU_TEST("The card named twice, and the host's cores, each take a share", "[large]") {
  const Known known = Known::forward({.shape = {384, 256, 320}, .type = Type::float32}, 0, 64);
  for (const Options& options :
       {Options{.backend = backend, .threads = 1, .device_memory = 16 * MiB, .gpus = {0, 0}},
        Options{.backend = backend, .threads = 16, .device_memory = 16 * MiB}}) {
    const Plan plan = Context(options).plan(known.problem);
    const std::vector<EngineReport>& engines = plan.report().passes[0].engines;
    if (!options.gpus.empty()) CHECK(engines.at(1).tiles > 0);
    for (const Place place : all_places)
      known.check(options, known.filled(place), output_block(known.problem, place));
  }
}

}  // namespace bigfft::test
