#include "running.hpp"

#include <iostream>
#include <list>
#include <numbers>
#include <random>

#include "engines/gpus.hpp"
#include "execution/executor.hpp"
#include "schedule/planner.hpp"
#include "stores/memory_store.hpp"

namespace bigfft::test {

using namespace detail;

namespace {

/// One of a job's inputs or outputs.
struct Held {
  explicit Held(const Array& array)
      : bytes(array.bytes(), std::byte{0xff}),
        view(dense_view(bytes.data(), array.type, box_of(array.shape))),
        store({view}) {}

  /// Calls body(real, imaginary or null) for each element, with its place.
  template <class Body>
  void for_each(const Body& body) {
    with_precision(view.type, [&]<class Real>(Real) {
      for (Index at = 0; at < view.box.size(); ++at) {
        auto* parts = reinterpret_cast<Real*>(bytes.data() + at * size_of(view.type));
        body(at, parts[0], is_complex(view.type) ? parts + 1 : nullptr);
      }
    });
  }

  std::vector<std::byte> bytes;
  View view;
  MemoryStore store;
};

Schedule schedule_for(const Job& job, const Resources& resources, Room room) {
  Setting setting{.scratch = Scratch::per_rank};
  for (const int array : job.inputs)
    setting.inputs.push_back(
        {.strides = dense_strides(job.arrays[array].shape, size_of(job.arrays[array].type))});
  for (const int array : job.outputs)
    setting.outputs.push_back(
        {.strides = dense_strides(job.arrays[array].shape, size_of(job.arrays[array].type))});
  Options options = resources.options();
  const auto tighten = [&](Index Options::*budget) {
    try {
      options.*budget = 1;
      plan_job(job, setting, resources.model(), options);
    } catch (const BudgetTooSmall& refusal) {
      options.*budget = 3 * refusal.smallest();
    }
  };
  if (room != Room::ample) tighten(&Options::device_memory);
  if (room == Room::on_disk) tighten(&Options::host_memory);
  return plan_job(job, setting, resources.model(), options);
}

}  // namespace

bool has_engine(Backend backend) {
  const bool present = backend == Backend::cuda ? count_gpus() > 0 : BIGFFT_HAS_CPU_ENGINE;
  if (!present) std::cout << "SKIPPED: that engine is not available\n";
  return present;
}

Outcome run_program(const ProgramRequest& request, const NamedValues& inputs, Backend backend, Room room,
                    const std::vector<Numbers>& numbers) {
  const CompiledProgram program(request);
  const Job& job = program.job();
  std::list<Held> read;
  std::list<Held> written;
  Execution execution;
  for (const ProgramPort& port : program.inputs()) {
    Held& held = read.emplace_back(job.input_array(read.size()));
    held.for_each([&]<class Real>(Index at, Real& real, Real* imaginary) {
      const Complex value = inputs.at(port.name)[port.layer.value_or(0) * held.view.box.size() + at];
      real = static_cast<Real>(value.real());
      if (imaginary != nullptr) *imaginary = static_cast<Real>(value.imag());
    });
    execution.inputs.push_back({&held.store, nullptr});
  }
  for (const int array : job.outputs) {
    Held& held = written.emplace_back(job.arrays[array]);
    execution.outputs.push_back({&held.store, &held.store});
  }

  Outcome outcome;
  Resources resources(
      {.backend = backend, .threads = 2, .device_memory = 256 * MiB, .host_memory = 256 * MiB});
  Team team;
  std::optional<Executor> executor;
  if (!job.steps.empty()) executor.emplace(resources, team, schedule_for(job, resources, room));
  std::vector<double> last;
  for (const Numbers& changed : numbers) {
    execution.sums = last = program.numbers(changed);
    if (executor) outcome.report = executor->run(execution);
  }
  for (const ProgramResult& result : program.results(last))
    outcome.values[result.name] = {result.values.data(), result.values.size()};
  auto held = written.begin();
  for (const ProgramPort& port : program.outputs()) {
    const Index count = held->view.box.size();
    Values& values =
        outcome.values.try_emplace(port.name, count * std::max<Index>(1, port.layers)).first->second;
    held++->for_each([&](Index at, auto real, auto* imaginary) {
      values[port.layer.value_or(0) * count + at] = {real, imaginary != nullptr ? *imaginary : 0};
    });
  }
  return outcome;
}

Values random_values(Index count, unsigned seed, bool complex) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Values values(count);
  for (Complex& value : values) value = {uniform(random), complex ? uniform(random) : 0};
  return values;
}

Values along(const Shape& shape, int axis, const std::function<double(Index)>& function) {
  const Index stride = dense_strides(shape, 1)[axis];
  Values values(product(shape));
  for (Index at = 0; at < product(shape); ++at) values[at] = function(at / stride % shape[axis]);
  return values;
}

Values wavenumbers(const Shape& shape, int axis, double spacing) {
  const Index n = shape[axis];
  return along(shape, axis, [&](Index i) {
    return 2 * std::numbers::pi * static_cast<double>(2 * i < n ? i : i - n) / static_cast<double>(n) /
           spacing;
  });
}

Values direct_fft(Values values, const Shape& shape, Direction direction) {
  const bool forward = direction == Direction::forward;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index n = shape[axis];
    const Index stride = dense_strides(shape, 1)[axis];
    Values roots(n);
    for (Index i = 0; i < n; ++i)
      roots[i] =
          std::polar(forward ? 1 : 1 / static_cast<double>(n),
                     (forward ? -2 : 2) * std::numbers::pi * static_cast<double>(i) / static_cast<double>(n));
    Values sums(values.size());
    for (Index at = 0; at < product(shape); ++at) {
      const Index mode = at / stride % n;
      for (Index i = 0; i < n; ++i) sums[at] += values[at + (i - mode) * stride] * roots[i * mode % n];
    }
    values = sums;
  }
  return values;
}

Values each(Values values, const std::function<Complex(Complex)>& function) {
  for (Complex& value : values) value = function(value);
  return values;
}

double distance(const Values& got, const Values& want) {
  REQUIRE(got.size() == want.size());
  double difference = 0;
  double largest = 1e-300;
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (const double off = std::abs(got[at] - want[at]); !std::isnan(difference) && !(off <= difference))
      difference = off;
    largest = std::max(largest, std::abs(want[at]));
  }
  return difference / largest;
}

}  // namespace bigfft::test
