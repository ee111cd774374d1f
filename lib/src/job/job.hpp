#pragma once

#include <memory>
#include <span>

#include <bigfft/pipeline.hpp>

#include "expr/reduction.hpp"
#include "geometry/axis_map.hpp"
#include "geometry/box.hpp"
#include "job/trig.hpp"

// What is to be computed, as plain data. It says nothing of order, tiles or memory.
namespace bigfft::detail {

/// All arrays of a job have the same number of axes, and one precision.
struct Array {
  Shape shape{};
  Type type = Type::complex64;
  std::string name{};     ///< Of an input or an output.
  bool constant = false;  ///< The same in every execution, so that what follows from it alone can be kept.
  /// Of an input that its recipe has made on the host: dense, in C order as the recipe had the axes.
  std::shared_ptr<const void> values{};

  Index bytes() const { return product(shape) * size_of(type); }
};

/// A 1D transform of every line along one axis: remap with `before`, scale, transform, remap with `after`.
struct Transform {
  int axis = 0;
  Index length = 1;
  Direction direction = Direction::forward;
  bool real = false;  ///< Forward from real values to length / 2 + 1 complex ones, or inverse to real ones.
  AxisMap before{};
  AxisMap after{};
  /// Comes first, and on each axis in turn, so that no sum overflows on the way to a result that does not.
  double scale = 1;
  /// If not 0, a line is transformed in blocks, each this much further along the field than the last. The
  /// spectrum is that of one block, so it cannot outlast a tile.
  Index hop = 0;
  /// If not 0, it is part of a trip to the spectrum and back in which each result depends on only this many
  /// neighbouring values along the axis. A rewrite can then make such blocks.
  Index support = 0;
  Index block_offset = 0;  ///< Where the block's own values start, among those on its side of the field.
  /// Its line fits one block, whose spectrum serves them all. With no `support`, it only helps to make that
  /// line.
  bool shared_by_blocks = false;
  Kind kind = Kind::dft;    ///< Any other keeps its input's type, and is never `real`.
  bool orthogonal = false;  ///< Weights the ends of a cosine or sine transform, as SciPy's `orthogonalize`.

  bool is_dft() const { return kind == Kind::dft; }
  /// What a forward and an inverse transform multiply by, if neither is scaled.
  Index period() const;
  /// If it is not a DFT: how to compute it, and the plain FFT at the heart of that.
  TrigRule trig_rule() const;
  Transform inner_fft() const;

  /// For an input of type `from`.
  Type output_type(Type from) const {
    if (!is_dft()) return from;
    return real && direction == Direction::inverse ? real_of(from) : complex_of(from);
  }
  bool commutes_with(const Transform& other) const {
    return axis != other.axis && (!is_dft() || !other.is_dft() || (!real && !other.real));
  }
};

/// Arrays of one shape from any others, element by element. Along an axis of length 1, an input's element
/// stands for every index.
struct Pointwise {
  std::string name{};
  expr::Formula formula{};
  bool copies = false;  ///< Its output is its input, but perhaps for an imaginary part.
};

/// Any arrays from any others of their shape, by the caller's function.
struct Map {
  std::string name{};
  TileFunction function{};
  AxisSet whole_axes = 0;
  bool in_place = false;  ///< Its one output starts as its one input, in the same memory.
};

/// Gathers some of the job's numbers from any arrays. The first has the shape over which it runs.
struct Reduce {
  std::string name{};
  expr::Reduction reduction{};
  Index first = 0;  ///< The number at which its state starts.
  double unit = 1;  ///< Of its bins, for whoever reads the result.

  bool makes(Index number) const { return number >= first && number < first + reduction.sums(); }
};

struct Step {
  std::variant<Transform, Pointwise, Map, Reduce> action{};
  std::vector<int> inputs{};  ///< Numbers of arrays.
  std::vector<int> outputs{};
  /// Section 2 i + 1 of a job is its loop i. The even ones run once, before, between and after those.
  int section = 0;

  template <class Action>
  const Action* as() const {
    return std::get_if<Action>(&action);
  }
  /// The axes along which it needs all of its inputs for any part of its outputs.
  AxisSet whole_axes() const;
  /// The job's numbers that it reads.
  std::vector<Index> numbers() const;
};

/// In every round of a loop but the first, `current` holds what the last round made of `next`. After the loop
/// only `next` can be read.
struct Carry {
  int current = 0;
  int next = 0;
  int loop = 0;
};

constexpr int section_of_loop(int loop) { return 2 * loop + 1; }

/// Its formulas are of the job's numbers alone.
struct Loop {
  static constexpr Index max_rounds = 10'000'000;

  Index rounds = 1;       ///< What is planned for.
  expr::Formula count{};  ///< If it has a result, that is the number of rounds.
  expr::Formula stop{};   ///< If it has a result, the round after which that is not 0 is the last.
  /// The numbers that rounds hand on, with their values before the first round and after each.
  std::vector<Index> numbers{};
  expr::Formula start{};
  expr::Formula next{};

  Index rounds_for(std::span<const double> values) const;
  /// These two set its numbers among `values`. They return the rounds, and whether another may follow.
  Index begin(std::span<double> values) const;
  bool end_round(std::span<double> values) const;
  /// All its rounds, if they wait for no step.
  void run_alone(std::span<double> values) const;
};

/// Each array is an input or is made by one step, which comes before the steps that use it.
struct Job {
  std::vector<Array> arrays{};
  std::vector<Step> steps{};
  std::vector<int> inputs{};
  std::vector<int> outputs{};      ///< All different, and none an input.
  std::vector<int> caller_axes{};  ///< The caller's number for each axis, for its functions and reports.
  std::vector<Loop> loops{};
  std::vector<Carry> carries{};
  bool in_loop = false;  ///< While it is being built.
  /// How many numbers an execution has: its arguments, the states of the reductions, and what loops hand on.
  Index numbers = 0;
  std::vector<double> arguments{};  ///< The first of them, unless an execution brings its own.
  /// Real values of array 0, which is its first input. Their sums are taken in a pass of their own, so that
  /// the call can refuse that input before anything is written.
  std::vector<expr::Expr> checked_sums{};
  /// If its batches have numbers of their own: how many there are along each axis. All steps then run on one
  /// batch after another, and an execution holds the `numbers` of each in C order. Only an input may have
  /// length 1 along such an axis, and a round after a loop's stop must change nothing, since ranks keep in
  /// step.
  Shape separate{};

  /// These append a step or an array, and return the numbers of the new arrays.
  int add(Array array);
  int input(Array array);
  int transform(int array, const Transform& transform);
  int transform(int array, const std::vector<Transform>& transforms);
  /// The result has the precision of the arrays that the value reads, and the shape of the largest.
  int pointwise(std::string name, const expr::Expr& value);
  /// The results are like `results`, and constant if all that they read is. With no input they are as stated.
  std::vector<int> pointwise(std::string name, std::vector<expr::Expr> values, std::vector<Array> results);
  int copy(int array, std::optional<Type> type = {});
  std::vector<int> map(Map map, std::vector<int> from, int count);
  /// Gives the reduction a formula with these results, to be gathered over an array like `over`.
  void reduce(Reduce reduce, const std::vector<expr::Expr>& values, const Array& over);
  /// Before a loop: an array that has the values of `start` in the first round.
  int carry(int start);
  /// The steps from here to `end_loop` run in every round, but for those that would always give the same.
  void begin_loop(Loop loop);
  /// Takes what each of its carried arrays is to hold in the following round.
  void end_loop(const std::vector<int>& next);
  void output(int array, std::string name = "output");

  /// An array's element, for a formula.
  expr::Expr operator[](int array) const { return expr::input(array, arrays[array].type); }
  int rank() const { return static_cast<int>(caller_axes.size()); }
  const Array& input_array(std::size_t index = 0) const { return arrays[inputs[index]]; }
  const Array& output_array(std::size_t index = 0) const { return arrays[outputs[index]]; }
  std::vector<Transform> transforms() const;
  AxisSet transformed_axes() const;
  std::vector<const Reduce*> reductions() const;
  /// The doubles that those take, in all batches.
  Index sums() const;
  /// What the `values` of its arrays take.
  Index held_bytes() const;
  /// For each array, the last step that uses it; -1 if none does, and one past all if it is carried on.
  std::vector<int> last_uses() const;
  /// For each output of a pointwise step, an input that `is_spent` and whose memory it can take, or -1.
  std::vector<int> inputs_to_overwrite(int step, const std::function<bool(int)>& is_spent) const;
  /// Whether a step or a loop waits for a reduction, or a loop repeats one.
  bool feeds_sums_back() const;
  Index runs_of(const Step& step) const { return step.section % 2 == 1 ? loops[step.section / 2].rounds : 1; }

  /// In a few words, for reports.
  std::string describe() const;
  /// In full: equal for two jobs only if they compute the same, as far as a function's name can tell.
  std::string text() const;
};

/// The same job with axis i of every array being axis `order[i]` of the old one.
Job permuted(Job job, const std::vector<int>& order);

}  // namespace bigfft::detail
