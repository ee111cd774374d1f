// The caller's stores, scratch folders, batches in parts, and what aliasing costs.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <list>

#include "support/engines.hpp"
#include "support/random_pipeline.hpp"

namespace bigfft::test {
namespace {

/// Notes whether the boxes that it is asked for keep to its chunks.
class ChunkedStore : public ArrayStore {
 public:
  ChunkedStore(Type type, Tensor values, Shape chunks = {})
      : type_(type), values_(std::move(values)), chunks_(std::move(chunks)) {}

  Shape chunks() const override { return chunks_; }
  void read(const Box& box, void* values) override {
    const std::scoped_lock lock(mutex_);
    note(box);
    values_read += box.size();
    Index at = 0;
    for_each_index(box, [&](const Shape& index) { store(values, type_, at++, values_[index]); });
  }
  void write(const Box& box, const void* values) override {
    const std::scoped_lock lock(mutex_);
    wrote_whole_chunks &= note(box);
    values_written += box.size();
    Index at = 0;
    for_each_index(box, [&](const Shape& index) {
      values_.values[offset_of(index, values_.strides)] = load(values, type_, at++);
    });
  }
  const Tensor& values() const { return values_; }

  Index largest_bytes = 0;
  Index values_read = 0;
  Index values_written = 0;
  bool wrote_whole_chunks = true;

 private:
  bool note(const Box& box) {
    largest_bytes = std::max(largest_bytes, box.size() * size_of(type_));
    for (std::size_t axis = 0; axis < chunks_.size(); ++axis) {
      const auto is_edge = [&](Index at) { return at % chunks_[axis] == 0 || at == values_.shape[axis]; };
      if (!is_edge(box.begin[axis]) || !is_edge(box.end[axis])) return false;
    }
    return true;
  }

  Type type_;
  Tensor values_;
  Shape chunks_;
  std::mutex mutex_;
};

/// An array in memory, or in a store with random chunks.
class Anywhere {
 public:
  Anywhere(Random& random, Type type, const Tensor& values, const Shape& strides = {}) {
    if (random.one_in(2)) {
      array_.emplace(type, values, strides);
      return;
    }
    Shape chunks = random.one_in(3) ? Shape() : values.shape;
    for (Index& length : chunks) length = random.between(1, std::min<Index>(length, 7));
    store_.emplace(type, values, chunks);
  }

  template <class Pointer>
  Pointer as() {
    return store_ ? Pointer(*store_) : Pointer(array_.value().data());
  }
  Tensor read() const { return store_ ? store_->values() : array_.value().read(); }
  bool was_read() const { return store_ && store_->values_read > 0; }
  void check_output(const Options& options) const {
    if (!store_) return;
    CHECK(store_->wrote_whole_chunks);
    CHECK(store_->values_written == count(store_->values().shape));
    CHECK(store_->largest_bytes <= options.host_memory);
  }

 private:
  std::optional<Array> array_;
  std::optional<ChunkedStore> store_;
};

struct ScratchFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("bigfft-stores-" + std::to_string(getpid()));

  ScratchFolder() { std::filesystem::create_directory(path); }
  ~ScratchFolder() { CHECK(std::filesystem::remove_all(path) == 1); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
};

/// Runs `work` with the budgets that refusals name, and counts the runs that used the disk.
template <class Work>
int within_least_budgets(Options options, const Work& work) {
  // Planning may refuse each budget once, and so may the first call with stores.
  for (int refusals = 0;; ++refusals) {
    try {
      Context context(options);
      const Report report = work(context);
      CHECK(context.memory().host_bytes <= options.host_memory);
      return report.memory.scratch_bytes > 0 ? 1 : 0;
    } catch (const BudgetTooSmall& refusal) {
      if (refusals == 4) throw;
      (refusal.budget() == Budget::host ? options.host_memory : options.device_memory) = refusal.smallest();
    }
  }
}

Options tight_options(Random& random, Backend backend, const ScratchFolder& scratch) {
  return {.backend = backend,
          .threads = random.pick({1, 2, 3}),
          .device_memory = random.log_between(KiB, 256 * KiB),
          .host_memory = random.log_between(KiB, 256 * KiB),
          .scratch = scratch.path};
}

Index total(const Report& report, Index PassReport::*figure) {
  Index sum = 0;
  for (const PassReport& pass : report.passes) sum += pass.*figure;
  return sum;
}

}  // namespace

ENGINE_TEST("Random transforms run on any mix of stores and memory, through disk if they must", "[stores]") {
  const ScratchFolder scratch;
  int on_disk = 0;
  for (int seed = 0; seed < random_cases(backend, 150); ++seed) {
    Random random(seed);
    Problem problem = random.problem(8000);
    if (random.one_in(3)) problem.input_strides = random.strides(problem.input_shape());
    const Tensor values = random.tensor(problem.input_shape(), problem.input_type());
    Anywhere input(random, problem.input_type(), values, problem.input_strides);
    Anywhere output(random, problem.output_type(), Tensor(problem.output_shape()));
    INFO("seed " << seed << ": " << text(problem));
    on_disk += within_least_budgets(tight_options(random, backend, scratch), [&](Context& context) {
      Report report = context.plan(problem).execute(input.as<Input>(), output.as<Output>());
      INFO(describe(report));
      CHECK(relative_error(output.read(), direct_transform(problem, values)) <=
            tolerance(problem.type, transform_points(problem.shape, problem.axes)));
      output.check_output(context.options());
      return report;
    });
  }
  CHECK(on_disk >= random_cases(backend, 150) / 20);
}

ENGINE_TEST("A store may hold integers, whatever the order of the other array's axes", "[stores]") {
  struct Counts : ArrayStore {
    Tensor tensor{Shape{1}};
    void read(const Box& box, void* values) override {
      auto* next = static_cast<std::int16_t*>(values);
      for_each_index(box, [&](const Shape& at) { *next++ = static_cast<std::int16_t>(tensor[at].real()); });
    }
  } input;
  const ScratchFolder scratch;
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Field field = random.field(6000);
    input.tensor = Tensor(field.shape, [&](const Shape&) { return random.between(-32768, 32767); });
    const Filter filter{.gaussian = 0.6};
    const Shape strides = random.strides(field.shape);
    Task task(field, filter);
    task.inputs.emplace_back(input).integers = Type::int16;
    task.outputs.emplace_back(strides);
    const Array output(field.type, field.shape, strides);
    INFO("seed " << seed << ": " << text(field));
    within_least_budgets(tight_options(random, backend, scratch),
                         [&](Context& context) { return context.plan(task).execute(input, output.data()); });
    CHECK(relative_error(output.read(), direct_product(field, gains_of(field, filter), input.tensor),
                         input.tensor.norm()) <= 2 * tolerance(field.type, count(field.shape)));
  }
}

ENGINE_TEST("Random convolutions run on stores and through disk, in place too", "[stores]") {
  const ScratchFolder scratch;
  for (int seed = 0; seed < random_cases(backend, 60); ++seed) {
    Random random(seed);
    const Field field = random.field(6000);
    Shape taps(field.shape.size(), 1);
    for (const int axis : listed_axes(field.axes, field.shape)) taps[axis] = random.between(1, 4);
    const Type type =
        random.one_in(3) ? (is_double(field.type) ? Type::complex128 : Type::complex64) : field.type;
    const Tensor values = random.tensor(field.shape, field.type);
    const Tensor kernel = random.tensor(taps, type);
    const Array kernel_array(type, kernel);
    const Convolution convolution{kernel_array.data(), taps, type,
                                  random.pick({Boundary::zero, Boundary::wrap, Boundary::reflect}),
                                  seed % 4 == 0};
    Anywhere input(random, field.type, values);
    Anywhere separate(random, type, Tensor(field.shape));
    Anywhere& output = type == field.type && random.one_in(2) ? input : separate;
    const Array plain_input(field.type, values);
    const Array plain_output(type, field.shape);
    INFO("seed " << seed << ": " << text(field));
    within_least_budgets(tight_options(random, backend, scratch), [&](Context& context) {
      const Plan plan = context.plan(field, convolution);
      Report report = convolution.keep_kernel ? plan.execute(plain_input.data(), plain_output.data())
                                              : plan.execute(input.as<Input>(), output.as<Output>());
      INFO(describe(report));
      CHECK(relative_error(convolution.keep_kernel ? plain_output.read() : output.read(),
                           direct_convolution(values, kernel, convolution.boundary),
                           values.norm() * kernel.norm()) <= 2 * tolerance(field.type, count(field.shape)));
      return report;
    });
  }
}

ENGINE_TEST("Random pipelines run on any mix of stores and memory, in place too", "[stores]") {
  const ScratchFolder scratch;
  int on_disk = 0;
  for (int seed = 0; seed < random_cases(backend, 80); ++seed) {
    Random random(seed);
    const RandomPipeline drawn(random, random.pick({600, 3000}), random.pick({3, 8}));
    const std::vector<int> aliases = drawn.random_aliases(random);
    INFO("seed " << seed << ": " << drawn.text());
    std::list<Anywhere> arrays;
    std::vector<Input> from;
    std::vector<Output> to;
    std::vector<Anywhere*> outputs;
    for (const auto& input : drawn.inputs())
      from.push_back(arrays.emplace_back(random, input.type, input.tensor).as<Input>());
    for (const auto& output : drawn.outputs()) {
      const int alias = aliases[outputs.size()];
      outputs.push_back(alias >= 0 ? &*std::next(arrays.begin(), alias)
                                   : &arrays.emplace_back(random, output.type, Tensor(output.tensor.shape)));
      to.push_back(outputs.back()->as<Output>());
    }
    on_disk += within_least_budgets(tight_options(random, backend, scratch), [&](Context& context) {
      Report report = context.plan(drawn.pipeline()).execute(from, to);
      INFO(describe(report));
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        CHECK(distance(outputs[i]->read(), drawn.outputs()[i].tensor) <=
              drawn.allowed_error(drawn.outputs()[i]));
        outputs[i]->check_output(context.options());
        CHECK((aliases[i] >= 0 || !outputs[i]->was_read()));
      }
      return report;
    });
  }
  CHECK(on_disk >= random_cases(backend, 80) / 10);
}

ENGINE_TEST("What a store throws ends the job, and stores that cannot serve are refused", "[stores]") {
  struct Failing : ArrayStore {
    void read(const Box& /*box*/, void* /*values*/) override { throw std::out_of_range("no such chunk"); }
  } failing;
  const ScratchFolder scratch;
  const Problem problem{.shape = {40, 48, 50}};
  Options options{
      .backend = backend, .device_memory = 64 * KiB, .host_memory = 256 * KiB, .scratch = scratch.path};
  const Plan plan = Context(options).plan(problem);
  ChunkedStore good(problem.type, Tensor(problem.shape));
  ChunkedStore flat(problem.type, Tensor(problem.shape), {8, 8});
  CHECK_THROWS_AS(plan.execute(failing, good), std::out_of_range);
  CHECK_THROWS_WITH(plan.execute(good, failing), "the output: the store cannot be written");
  CHECK_THROWS_WITH(plan.execute(flat, good), Says("chunks 8x8 of the input"));
  CHECK(plan.execute(good, good).memory.scratch_bytes > 0);
  CHECK(std::filesystem::is_empty(scratch.path));

  options.scratch = scratch.path / "absent";
  CHECK_THROWS_WITH(Context(options).plan(problem).execute(good, good), Says("no scratch folder"));
  options.scratch.clear();
  CHECK_THROWS_WITH(Context(options).plan(problem).execute(good, good), Says("name a folder in"));
  ChunkedStore one_chunk(problem.type, Tensor(problem.shape), problem.shape);
  CHECK_THROWS_WITH(plan.execute(one_chunk, good), Says("chunks must fit whole (40x48x50 of the input)"));
}

ENGINE_TEST("Each volume of a movie is finished in memory", "[stores]") {
  const Field field{.shape = {11, 16, 20, 24}, .axes = {1, 2, 3}};
  const Tensor movie(field.shape,
                     [](const Shape& at) { return 1.0 + (at[0] + at[1] * at[2] + at[3] * at[3]) % 17; });
  const Array psf(field.type, Tensor({3, 3, 3}, [](const Shape& at) {
                    return at == Shape{1, 1, 1} ? 9 : at[0];
                  }));
  const Deconvolution deconvolution{.psf = psf.data(), .psf_shape = {3, 3, 3}, .iterations = 4};
  const Array whole_input(field.type, movie);
  const Array expected(field.type, field.shape);
  Context({.backend = backend}).plan(field, deconvolution).execute(whole_input.data(), expected.data());

  ChunkedStore input(field.type, movie);
  ChunkedStore output(field.type, Tensor(field.shape));
  const Options options{
      .backend = backend, .threads = 2, .device_memory = 128 * KiB, .host_memory = 600 * KiB};
  const Plan plan = Context(options).plan(field, deconvolution);
  Progress last;
  const Report report = plan.execute(input, output, [&](const Progress& progress) {
    CHECK(progress.bytes_done >= last.bytes_done);
    last = progress;
  });
  INFO(describe(report));
  CHECK(last.bytes_done == last.bytes_total);
  CHECK(relative_error(output.values(), expected.read()) <= 1e-5);
  // Its signs are checked first.
  CHECK(input.values_read == 2 * count(field.shape));
  CHECK(total(report, &PassReport::disk_bytes) == 2 * count(field.shape) * size_of(field.type));
  plan.execute(whole_input.data(), whole_input.data());
  CHECK(relative_error(whole_input.read(), expected.read()) <= 1e-5);
}

TEST_CASE("Volumes that fit the card cross the link once each way", "[cpu][stores]") {
  const Field field{.shape = {20, 256, 256, 256}, .axes = {1, 2, 3}};
  const Report report =
      estimate(field, Deconvolution{.psf_shape = {9, 9, 9}, .iterations = 10},
               {.backend = Backend::cuda, .device_memory = 2 * GiB, .host_memory = 64 * GiB});
  INFO(describe(report));
  CHECK(total(report, &PassReport::link_bytes) < 3 * count(field.shape) * size_of(field.type));
  CHECK(total(report, &PassReport::disk_bytes) == 0);
}

ENGINE_TEST("The smallest budgets are accepted, and a plan that was made runs in place", "[stores]") {
  for (const Problem& problem : {Problem{.shape = {1536}}, Problem{.shape = {1 << 12}, .type = Type::float32},
                                 Problem{.shape = {3, 2000}}, Problem{.shape = {20, 21, 22}}}) {
    const Tensor values = Random(1).tensor(problem.shape, problem.type);
    const Array input(problem.type, values);
    const Array output =
        is_complex(problem.type) ? input : Array(problem.output_type(), problem.output_shape());
    Options options{.backend = backend, .threads = 1, .device_memory = 16 * KiB, .host_memory = 1};
    try {
      estimate(problem, options);
    } catch (const BudgetTooSmall& refusal) {
      REQUIRE(refusal.budget() == Budget::host);
      options.host_memory = refusal.smallest();
    }
    Context context(options);
    context.plan(problem).execute(input.data(), output.data());
    CHECK(context.memory().host_bytes <= options.host_memory);
    CHECK(relative_error(output.read(), direct_transform(problem, values)) <=
          tolerance(problem.type, count(problem.shape)));
  }
}

ENGINE_TEST("Memory for aliasing is taken only by a call that needs it", "[stores]") {
  const auto nothing = [](const std::vector<TileView>& /*in*/, const std::vector<TileView>& /*out*/) {};
  Pipeline pipeline({.shape = {4096, 4096, 4096}});
  std::vector<Pipeline::Array> inputs(3);
  std::vector<Pipeline::Array> arrays;
  arrays.reserve(inputs.size());
  for (Pipeline::Array& input : inputs) arrays.push_back(pipeline.forward(input = pipeline.input()));
  arrays = pipeline.map(nothing, arrays, {.outputs = 3});
  for (Pipeline::Array& array : arrays) array = pipeline.inverse(array);
  arrays.push_back(inputs[0]);
  for (const Pipeline::Array& array : pipeline.map(nothing, arrays, {.outputs = 3})) pipeline.output(array);
  for (const Index host_memory : {8 * GiB, 16384 * GiB}) {
    const Options options{.backend = backend, .threads = 2, .device_memory = GiB, .host_memory = host_memory};
    CHECK(estimate(pipeline, options).memory.host_bytes < 2 * GiB);
  }
}

ENGINE_TEST("An estimate can be for a call in place", "[stores]") {
  const Shape shape{512, 512, 512};
  Task task(Program{
      .text = "u = u + ifft(abs(k) * fft(u))", .inputs = {{"u", shape, Type::complex64}}, .outputs = {"u"}});
  const Options options{.backend = backend, .threads = 2, .device_memory = 64 * MiB, .host_memory = 4 * GiB};
  CHECK(estimate(task, options).memory.host_bytes < GiB / 2);
  task.outputs.emplace_back().is_first_input = true;
  CHECK(estimate(task, options).memory.host_bytes >= GiB);
}

ENGINE_TEST("A split real line takes no more than its own size, either way", "[stores]") {
  const Index bytes = 4 * GiB;
  const Options options{.backend = backend, .threads = 2, .device_memory = 64 * MiB, .host_memory = 64 * GiB};
  const Problem forward{.shape = {bytes / 4}, .type = Type::float32};
  for (const Problem& problem : {forward, forward.inverted()})
    CHECK(estimate(problem, options).memory.host_bytes < 1.05 * bytes);
}

}  // namespace bigfft::test
