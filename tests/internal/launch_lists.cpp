// Runs the GPU's lists of launches with loops on the CPU, and compares each tile with the CPU engine's.
#ifdef BIGFFT_HAS_CPU_ENGINE

#include <algorithm>
#include <cstring>
#include <list>
#include <random>
#include <set>

#include "engines/cuda/layout.hpp"
#include "engines/cuda/lowering/lowered_pass.hpp"
#include "execution/array_layouts.hpp"
#include "expr/cuda/kernel.hpp"
#include "expr/cuda/nvrtc.hpp"
#include "expr/interpreter.hpp"
#include "operations/shared/basics.hpp"
#include "operations/task.hpp"
#include "schedule/planner.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

namespace {

using Value = std::complex<double>;

template <class Body>
void for_each_in(const Box& box, const Body& body) {
  for (Shape index = box.begin;;) {
    body(index);
    auto axis = std::ssize(index) - 1;
    for (; axis >= 0 && ++index[axis] == box.end[axis]; --axis) index[axis] = box.begin[axis];
    if (axis < 0) return;
  }
}

Value value_at(const View& view, const Shape& index) {
  return with_precision(view.type, [&]<class Real>(Real) {
    const auto* parts = reinterpret_cast<const Real*>(view.at(index));
    return Value(parts[0], is_complex(view.type) ? parts[1] : 0);
  });
}

void set_value(const View& view, const Shape& index, Value value) {
  with_precision(view.type, [&]<class Real>(Real) {
    auto* parts = reinterpret_cast<Real*>(view.at(index));
    parts[0] = static_cast<Real>(value.real());
    if (is_complex(view.type)) parts[1] = static_cast<Real>(value.imag());
  });
}

View from_origin(View view) {
  view.box = box_of(view.box.shape());
  return view;
}

/// Memory that starts as NaN.
class Heap {
 public:
  std::byte* take(Index bytes) { return blocks_.emplace_back(bytes + 1, std::byte{0xff}).data(); }
  View dense(Type type, const Box& box) { return dense_view(take(box.size() * size_of(type)), type, box); }

 private:
  std::list<std::vector<std::byte>> blocks_;
};

void run_on_cpu(Pass pass, const Tile& tile, std::span<double> numbers) {
  static const std::unique_ptr<Engine> engine = make_cpu_engine(1);
  pass.lanes = 1;
  Heap heap;
  const auto program = engine->compile(pass);
  program->begin(heap.take(engine->model().footprint(pass, true).bytes(1)), numbers);
  program->process(0, tile);
  program->end();
}

class LoopLauncher final : public Launcher {
 public:
  LoopLauncher(const Pass& pass, const CardLimits& limits, std::span<double> numbers)
      : pass_(pass), limits_(limits), numbers_(numbers) {}

  void transfer(const detail::Port& port, const Pieces& pieces, const View& slot, std::byte* spare) override {
    if (spare != nullptr) clear_to_nan(spare, slot.bytes());
    if (spare != nullptr || pieces[0].place != Place::device) CHECK(slot.is_dense());
    for (const View& piece : pieces) {
      const View part = slot.part(piece.box);
      rearrange(port.written ? part : piece, port.written ? piece : part, 1, -1, {});
    }
  }

  void rearrange(const View& from, const View& to, double scale, int axis, const AxisMap& map) override {
    if (overlap(from, to)) REQUIRE((from.data == to.data && same_layout(from, to) && map.is_identity()));
    const View source = from_origin(from);
    const View target = from_origin(to);
    REQUIRE((axis < 0 ? source.box : with_range(source.box, axis, 0, map.to)) == target.box);
    for_each_in(target.box, [&](const Shape& index) {
      Shape origin = index;
      if (axis >= 0) origin[axis] = map.source(index[axis]);
      set_value(target, index, axis >= 0 && origin[axis] < 0 ? 0 : scale * value_at(source, origin));
    });
  }

  void mix(const View& from, const View& to, int axis, const TrigRule& rule, bool into_fft) override {
    REQUIRE(!overlap(from, to));
    for_each_in(to.box, [&](const Shape& index) {
      const auto mixed = into_fft ? rule.into_fft<double>(index[axis]) : rule.out_of_fft<double>(index[axis]);
      const auto read = [&](Index along) {
        Shape origin = index;
        origin[axis] = along;
        return value_at(from, origin);
      };
      set_value(to, index, mixed.first_weight * read(mixed.first) + mixed.second_weight * read(mixed.second));
    });
  }

  /// The inverse below ignores what this would remove.
  void make_hermitian(const View& /*spectrum*/, const Launch::HermitianEnds& /*ends*/) override {}
  void clear(std::byte* data, Index bytes) override { std::memset(data, 0, bytes); }

  void fft(const FftShape& shape, Direction direction, std::byte* from, std::byte* to) override {
    const int rank = static_cast<int>(shape.lengths.size());
    const bool real = shape.from.type != shape.to.type;
    const auto view_of = [&](std::byte* data, const FftShape::Side& side) {
      Shape extents{shape.batch};
      extents.insert(extents.end(), shape.lengths.begin(), shape.lengths.end());
      if (real && is_complex(side.type)) extents.back() = extents.back() / 2 + 1;
      Shape strides =
          dense_strides({side.embedding.begin(), side.embedding.end()}, side.stride * size_of(side.type));
      strides.insert(strides.begin(), side.distance * size_of(side.type));
      return View{data, side.type, box_of(extents), strides};
    };
    const View input = view_of(from, shape.from);
    View value = input;
    for (int i = 0; i < rank; ++i) {
      const int axis = direction == Direction::forward ? rank - i : i + 1;
      Transform step{axis, shape.lengths[axis - 1], direction, real && axis == rank};
      step.before.from = step.before.to = value.box.extent(axis);
      step.after.from = step.after.to = view_of(to, shape.to).box.extent(axis);
      value = transformed(value, step);
    }
    if (!is_complex(shape.to.type))
      for_each_in(input.box, [&](const Shape& index) { set_value(input, index, NAN); });
    copy(value, view_of(to, shape.to));
  }

  void step(int index, const std::vector<View>& views) override {
    const Step& step = pass_.job.steps[index];
    check_lines(step.inputs, step.outputs, views, -1);
    run_step(step, views);
  }

  /// Each result is stored as soon as it is made, which is the earliest that a kernel may.
  void lines(const Launch::Lines& lines, const std::vector<View>& views) override {
    const LineWork& work = lines.work;
    std::vector<View> on_chip = views;
    std::vector<double*> sums(work.steps.size());
    CHECK(CardLines::plan(work, limits_).value().launch(views, numbers_, sums).blocks > 0);
    for (const Step& step : work.steps) {
      std::vector<int> loaded;
      std::ranges::copy_if(step.inputs, std::back_inserter(loaded),
                           [&](int array) { return on_chip[array].data == views[array].data; });
      check_lines(loaded, work.stored, views, work.axis);
      for (const int array : step.outputs) on_chip[array] = heap_.dense(views[array].type, views[array].box);
      run_step(step, on_chip);
      for (const int array : step.outputs) {
        if (std::ranges::count(work.stored, array) != 0) copy(on_chip[array], views[array]);
      }
    }
  }

 private:
  static void clear_to_nan(std::byte* data, Index bytes) { std::memset(data, 0xff, bytes); }

  /// Threads run in any order, so a result may lie only over its own line, or with no axis its own value.
  static void check_lines(const std::vector<int>& inputs, const std::vector<int>& outputs,
                          const std::vector<View>& views, int axis) {
    for (const View& from : views_of(inputs, views)) {
      for (const View& to : views_of(outputs, views)) {
        if (!overlap(from, to)) continue;
        REQUIRE(from.data == to.data);
        REQUIRE((from.type == to.type || (axis >= 0 && to.strides[axis] == size_of(to.type))));
        for (int other = 0; other < std::ssize(to.strides); ++other) {
          if (other == axis) continue;
          REQUIRE(from.box.extent(other) == to.box.extent(other));
          REQUIRE((to.box.extent(other) == 1 || from.strides[other] == to.strides[other]));
        }
      }
    }
  }

  View transformed(const View& view, const Transform& step) {
    Job job;
    job.output(job.transform(job.input({view.box.shape(), view.type, "input"}), step));
    View result = heap_.dense(job.output_array().type, box_of(job.output_array().shape));
    Pass pass(job, {0, 1});
    pass.tile = pass.domain;
    run_on_cpu(pass, {box_of(pass.domain), {{from_origin(view)}, {result}}}, {});
    return result;
  }

  void run_step(const Step& step, const std::vector<View>& views) {
    const std::vector<View> inputs = views_of(step.inputs, views);
    const std::vector<View> outputs = views_of(step.outputs, views);
    if (const auto* transform = step.as<Transform>())
      return copy(transformed(inputs[0], *transform), outputs[0]);
    if (step.as<Map>()) return call_function(pass_.job, step, views, nullptr);
    const auto* reduce = step.as<Reduce>();
    const int rows = pass_.job.rank() - 1;
    expr::Interpreter formula = reduce != nullptr ? expr::Interpreter(reduce->reduction, rows)
                                                  : expr::Interpreter(step.as<Pointwise>()->formula, rows);
    if (!numbers_.empty()) formula.set_numbers(numbers_);
    if (reduce == nullptr) return formula.apply(inputs, outputs);
    std::vector<double> sums(reduce->reduction.sums());
    formula.reduce(inputs, inputs[0].box, sums.data());
    reduce->reduction.merge(&numbers_[reduce->first], sums.data());
  }

  const Pass& pass_;
  const CardLimits& limits_;
  std::span<double> numbers_;
  Heap heap_;
};

/// The cross product of two vector fields, from spectra to spectra.
bigfft::Program cross_product(const Shape& shape, Type type) {
  bigfft::Program program{
      .text =
          "a = ifft(A)\nb = ifft(B)\nc = ifft(C)\n"
          "p = ifft(1j * (k[0] * B - k[0] * C))\nq = ifft(1j * k[0] * A)\nr = ifft(k[0]**2 * B)\n"
          "X = fft(b * r - c * q)\nY = fft(c * p - a * r)\nZ = fft(a * q - b * p) + X",
      .outputs = {"X", "Y", "Z"},
      .shape = shape};
  Shape half = shape;
  half.back() = half.back() / 2 + 1;
  for (const char* name : {"A", "B", "C"}) program.inputs.push_back({name, half, complex_of(type), true});
  return program;
}

class ListTrials {
 public:
  explicit ListTrials(unsigned seed) : random_(seed) {}

  Index between(Index low, Index high) { return low + static_cast<Index>(random_() % (high - low + 1)); }
  template <class Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(between(0, static_cast<Index>(last)));
  }

  Call call() {
    Field field{.shape = Shape(between(1, 4)), .type = up_to(Type::complex128)};
    for (Index& length : field.shape)
      length = between(1, field.shape.size() > 2 ? 22 / std::ssize(field.shape) + 2 : 40);
    for (int axis = 0; axis < std::ssize(field.shape); ++axis) field.axes.push_back(axis);
    std::shuffle(field.axes.begin(), field.axes.end(), random_);
    field.axes.resize(std::min<std::size_t>(field.axes.size(), between(1, 4) > 2 ? 3 : between(1, 2)));
    return between(0, 3) == 0 ? pipeline(field) : call_of(task(field));
  }

  void check_pass(const Schedule& schedule, const Pass& pass, const LineRules& rules) {
    if (pass.inner) {
      for (const Pass& inner : pass.inner->passes) check_pass(schedule, inner, rules);
      return;
    }
    const LoweredPass lowered(pass, workspace_bound, rules);
    CHECK(lowered.footprint.bytes(pass.lanes) == pass.bytes());
    const Tiling tiles(box_of(pass.domain), pass.tile);
    check_tile(schedule, pass, lowered, rules, tiles[tiles.count() - 1]);
    if (tiles.count() == 1) return;
    Box box = tiles[between(0, tiles.count() - 2)];
    // A share or a window may end anywhere.
    for (std::size_t axis = 0; axis < box.end.size() && lowered.streams; ++axis)
      box.end[axis] = between(box.begin[axis] + 1, box.end[axis]);
    check_tile(schedule, pass, lowered, rules, box);
  }

 private:
  Task task(Field field) {
    Shape taps(field.axes.size());
    for (Index& length : taps) length = between(1, 4);
    switch (between(0, 10)) {
      case 0:
        return {field, Filter{.gaussian = 0.5}};
      case 1:
        return {field, Shells{.window = up_to(Window::hann), .paired = between(0, 1) == 0}};
      case 2:
        return {field, Convolution{nullptr, taps, field.type, up_to(Boundary::reflect)}};
      case 3:
        return {field, Poisson{{up_to(field.axes.size() == 3 ? Ends::free : Ends::neumann_dirichlet)}}};
      case 4:
        return {field, [](const SpectralTile& tile) { add_tiles({tile}, {tile}); }};
      case 5:
        return bigfft::Program{.text =
                                   "s = fft(a)\nc = a\nfor _ in range(2):\n  c = ifft(fft(c * b) * s) + c\n"
                                   "d = ifft(s * k[0]) * b\ne = sum(abs(d))",
                               .inputs = {{"a", field.shape, field.type}, {"b", field.shape, field.type}},
                               .outputs = {"c", "d", "s"},
                               .axes = field.axes};
      case 6:
        field.shape.resize(std::min<std::size_t>(field.shape.size(), 3));
        return cross_product(field.shape, field.type);
      default:
        return problem(field);
    }
  }

  Problem problem(const Field& field) {
    Problem problem{field.shape, field.type, field.axes, up_to(Direction::inverse), up_to(Norm::forward)};
    const Index variety = between(0, 5);
    for (const int axis : field.axes) {
      if (variety <= 1) problem.kinds.push_back(field.shape[axis] > 1 ? up_to(Kind::dst4) : Kind::dct2);
      if (variety == 1 || variety == 2) problem.modes.push_back(between(1, field.shape[axis]));
    }
    if (variety == 3) problem.resize_from = field.shape;
    for (const int axis : variety == 3 ? field.axes : std::vector<int>())
      problem.resize_from[axis] = between(1, 9);
    problem.in_place =
        variety == 4 && (is_complex(field.type) || field.axes.back() + 1 == std::ssize(field.shape));
    return problem;
  }

  /// Each output is a multiple of the sum of the inputs.
  static void add_tiles(const std::vector<TileView>& in, const std::vector<TileView>& out) {
    const auto view_of = [](const TileView& tile) {
      View view{static_cast<std::byte*>(tile.data), tile.type, tile.box, tile.strides};
      for (Index& stride : view.strides) stride *= size_of(tile.type);
      return view;
    };
    for_each_in(in[0].box, [&](const Shape& index) {
      Value sum = 0;
      for (const TileView& tile : in) sum += value_at(view_of(tile), index);
      for (const TileView& tile : out) set_value(view_of(tile), index, sum *= 0.5);
    });
  }

  Call pipeline(const Field& field) {
    const std::vector<Transform> forward = forward_transforms(field.shape, field.type, field.axes);
    Job job;
    std::array<std::vector<int>, 2> arrays{{{job.input({field.shape, field.type, "input"})},
                                            {job.input(spectrum_of(field.shape, field.type, forward))}}};
    job.arrays.back().name = "second input";
    const auto any_of = [&](Index side) { return arrays[side][between(0, std::ssize(arrays[side]) - 1)]; };
    for (Index step = between(1, 6); step > 0; --step) {
      const Index side = between(0, 1);
      const std::vector<int> from{any_of(side), any_of(side)};
      const Index kind = between(0, 3);
      if (kind == 0) {
        std::ranges::copy(job.map({"sum", add_tiles}, from, static_cast<int>(between(0, 3))),
                          std::back_inserter(arrays[side]));
      } else if (kind == 1) {
        arrays[side].push_back(job.pointwise("sum", job[from[0]] + job[from[1]] * expr::index(0)));
      } else {
        arrays[1 - side].push_back(job.transform(from[0], side == 0 ? forward : undoing(forward)));
      }
    }
    for (const int side : {0, 1}) job.output(arrays[side].back());
    job.output(any_of(between(0, 1)));
    Call call{job};
    for (const int array : job.inputs)
      call.inputs.push_back({"input", job.arrays[array].shape, job.arrays[array].type});
    for (const int array : job.outputs)
      call.outputs.push_back({"output", job.arrays[array].shape, job.arrays[array].type});
    return call;
  }

  void check_tile(const Schedule& schedule, const Pass& pass, const LoweredPass& lowered,
                  const LineRules& rules, const Box& box) {
    Heap heap;
    Tile expected{box, {}};
    Tile actual{box, {}};
    for (const detail::Port& port : pass.ports) {
      const View dense = heap.dense(pass.job.arrays[port.array].type, pass.box_in(port.array, box));
      expected.ports.push_back({dense});
      View own = dense;
      own.place = pass.device_arrays ? Place::device : Place::pinned;
      if (!port.strides.empty()) own.strides = port.strides;
      own.data = memory_of(pass, port, actual, own, heap);
      actual.ports.push_back({own});
      if (port.written) continue;
      std::uniform_real_distribution<float> uniform(-1, 1);
      for_each_in(dense.box, [&](const Shape& index) {
        set_value(dense, index, {uniform(random_), uniform(random_)});
      });
      copy(dense, own);
    }
    std::vector<double> expected_numbers = schedule.arguments;
    expected_numbers.resize(schedule.numbers);
    // Later passes divide by what earlier ones sum.
    std::ranges::replace(expected_numbers, 0.0, 1.0);
    std::vector<double> numbers = expected_numbers;
    run_on_cpu(pass, expected, expected_numbers);

    const Index bytes = lowered.footprint.bytes(pass.lanes);
    std::byte* memory = heap.take(2 * bytes);
    const TileWork work = lowered.work_on(pass, actual, memory, pass.lanes - 1);
    LoopLauncher launcher(pass, rules.limits, numbers);
    for (const Launch& launch : work.launches()) {
      // Uploads and downloads run beside other lanes' work.
      if (lowered.streams && std::holds_alternative<Launch::Transfer>(launch.action))
        REQUIRE(work.view(launch.locations[0]).data >= memory + lowered.footprint.shared_bytes);
      work.run(launch, launcher);
    }
    CHECK(std::count(memory + bytes, memory + 2 * bytes, std::byte{0xff}) == bytes);

    const double tolerance = is_double(pass.job.arrays[0].type) ? 1e-11 : 1e-3;
    for (std::size_t port = pass.job.inputs.size(); port < pass.ports.size(); ++port) {
      double wrong = 0;
      double right = 0;
      for_each_in(expected.ports[port][0].box, [&](const Shape& index) {
        const Value value = value_at(expected.ports[port][0], index);
        wrong += std::norm(value_at(actual.ports[port][0], index) - value);
        right += std::norm(value);
      });
      CHECK(std::sqrt(wrong) <= tolerance * std::max(std::sqrt(right), 1e-3));
    }
    for (std::size_t i = 0; i < numbers.size(); ++i)
      CHECK(std::abs(numbers[i] - expected_numbers[i]) <= tolerance * (1 + std::abs(expected_numbers[i])));
  }

  /// An output takes the memory of an input whose strides allow that, as a caller or a home may have it.
  std::byte* memory_of(const Pass& pass, const detail::Port& port, const Tile& earlier, const View& view,
                       Heap& heap) {
    const auto rows_of = [](const View& array) {
      Shape strides = array.strides;
      if (strides.back() == size_of(array.type)) strides.back() = 0;
      return strides;
    };
    for (std::size_t input = 0; port.written && input < pass.job.inputs.size(); ++input) {
      const View& other = earlier.ports[input][0];
      const auto users =
          std::ranges::count(earlier.ports, other.data, [](const Pieces& at) { return at[0].data; });
      if (users == 1 && rows_of(other) == rows_of(view) &&
          (other.type == view.type || rows_of(view).back() == 0) && between(0, 3) > 0)
        return other.data;
    }
    Index room = 0;
    for (const detail::Port& each : pass.ports) {
      const Shape shape = pass.shape_in(each.array, pass.tile);
      room += product(shape) * size_of(Type::complex128);
      for (std::size_t axis = 0; axis < each.strides.size(); ++axis) room += each.strides[axis] * shape[axis];
    }
    return heap.take(room);
  }

  std::mt19937 random_;
};

constexpr CardLimits large_card{227 * KiB, 228 * KiB, 2048};

Schedule plan_for_card(Call call, bool device_arrays, const LineRules& rules, Index budget,
                       bool from_file = false) {
  Setting setting = ArrayLayouts(call).setting();
  if (from_file) setting.inputs[0] = {.is_file = true};
  setting.device_arrays = device_arrays;
  setting.keepable_on_card = budget / 4;
  for (auto* endpoints : {&setting.inputs, &setting.outputs}) {
    for (Endpoint& endpoint : *endpoints) endpoint.aligned_on_device = device_arrays;
  }
  return plan_job(call.job, setting, cuda_model(workspace_bound, rules),
                  {Backend::cuda, {}, 3, budget, unlimited});
}

/// A letter for each launch, in the order of `Launch::action`. Of a job with a loop, only the loop counts.
std::string launches_of(const Task& task, const CardLimits& limits = large_card) {
  const LineRules rules{.limits = limits};
  const Schedule schedule = plan_for_card(call_of(task), true, rules, 100 * GiB);
  std::string letters;
  for (const Pass& pass : schedule.passes) {
    if (pass.is_constant() || (!schedule.loops.empty() && !pass.is_repeated())) continue;
    const LoweredPass lowered(pass, workspace_bound, rules);
    for (const Launch& launch : lowered.lists[0].launches) letters += "TRMFBHSL"[launch.action.index()];
  }
  return letters;
}

}  // namespace

TEST_CASE("The GPU's lists of launches give what the CPU engine does") {
  for (int trial = 0; trial < trials(400); ++trial) {
    CAPTURE(trial);
    ListTrials random(trial);
    const Call call = random.call();
    const bool device_arrays = random.between(0, 2) > 0;
    const bool from_file = !device_arrays && random.between(0, 2) == 0;
    const LineRules rules{random.between(0, 1) == 0 ? LineUse::always : LineUse::never,
                          random.between(0, 1) == 0 ? large_card : CardLimits()};
    const auto plan = [&](Index budget) {
      return plan_for_card(call, device_arrays, rules, budget, from_file);
    };
    Index budget = GiB;
    try {
      if (random.between(0, 1) == 0) plan(budget = 1);
    } catch (const BudgetTooSmall& refusal) {
      budget = refusal.smallest() << random.between(0, 4);
    }
    const Schedule schedule = plan(budget);
    for (const Pass& pass : schedule.passes) {
      INFO(pass.job.text());
      random.check_pass(schedule, pass, rules);
    }
  }
}

TEST_CASE("The kernels of the longest recipes compile, and their lists give what the CPU engine does") {
  const Field field{.shape = {12, 14, 16}};
  std::set<std::string> sources;
  for (const Task& task : {Task(field, Registration{.paired = true}),
                           Task(Field{.shape = {3, 20, 18}, .axes = {1, 2}}, Registration{.along = "0"})}) {
    const LineRules rules{.limits = large_card};
    const Schedule schedule = plan_for_card(call_of(task), false, rules, GiB);
    for (const Pass& pass : schedule.passes) {
      INFO(pass.job.text());
      ListTrials(1).check_pass(schedule, pass, rules);
      for (const Step& step : pass.job.steps) {
        const auto inputs = static_cast<int>(step.inputs.size());
        if (const auto* reduce = step.as<Reduce>())
          sources.insert(expr::Kernel(reduce->reduction, inputs, pass.job.rank()).source());
        if (const auto* pointwise = step.as<Pointwise>())
          sources.insert(expr::Kernel(pointwise->formula, inputs, pass.job.rank()).source());
      }
    }
  }
#if BIGFFT_HAS_CUDA
  for (const std::string& source : sources) CHECK(!expr::compile_with_nvrtc(source, 90).empty());
#endif
}

TEST_CASE("Jobs on the card take few sweeps, and small ones no line kernel") {
  const Field cube{.shape = {512, 512, 512}};
  const std::vector<float> psf(27, 1);
  CHECK(launches_of(Problem{cube.shape, cube.type}) == "F");
  CHECK(launches_of(Problem{cube.shape, cube.type, {}, Direction::inverse}) == "LLL");
  CHECK(launches_of(Problem{cube.shape, cube.type, {}, Direction::inverse, Norm::forward}) == "LLL");
  CHECK(launches_of({cube, Filter{.gaussian = 2}}) == "LLLLL");
  CHECK(launches_of({cube, Filter{.gaussian = 2}}, {}).find('S') == std::string::npos);
  CHECK(launches_of(Problem{{200, 1000, 1200}, cube.type}) == "LLL");
  CHECK(launches_of({cube, Shells{}}) == "LLL");
  CHECK(launches_of({cube, Poisson{{Ends::neumann}}}) == "LLLLL");
  CHECK(launches_of({cube, Poisson{{Ends::free}}}) == "LLLLL");
  CHECK(launches_of(Problem{.shape = cube.shape, .type = cube.type, .kinds = {Kind::dct2}}) == "LLL");
  CHECK(launches_of({cube, Deconvolution{psf.data(), {3, 3, 3}, 10}}) == "LLLLLLLLL");
  CHECK(launches_of(cross_product({384, 384, 384}, cube.type)) == std::string(18, 'L'));
  CHECK(launches_of({Field{.shape = {64, 64, 64}}, Filter{.gaussian = 2}}) == "FSRHF");
}

#endif
