#pragma once

#include <memory>

#include <bigfft/pipeline.hpp>

#include "geometry/axis_map.hpp"
#include "geometry/box.hpp"
#include "job/formulas.hpp"
#include "job/reductions.hpp"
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
  /// In a convolution, the kernel's length along the axis, from which a rewrite can make such blocks.
  Index taps = 0;
  bool of_kernel = false;
  bool mirrored = false;    ///< The product is with the conjugate, which mirrors the kernel.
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

/// One array from none, one or two, by a formula. Along an axis of length 1 the second stands for every
/// index.
struct Pointwise {
  Formula formula{};
  std::vector<FrequencyAxis> frequencies{};  ///< One for each axis, if the formula has terms.
};

/// Any arrays from any others of their shape, by the caller's function.
struct Map {
  std::string name{};
  TileFunction function{};
  AxisSet whole_axes = 0;
  bool in_place = false;  ///< Its one output starts as its one input, in the same memory.
};

/// Gathers a few numbers from one or two arrays. A job has at most one.
struct Reduce {
  Reduction kind{};
  std::vector<FrequencyAxis> frequencies{};

  Index sums() const;
  void merge(double* sums, const double* part) const;
};

struct Step {
  std::variant<Transform, Pointwise, Map, Reduce> action{};
  std::vector<int> inputs{};  ///< Numbers of arrays.
  std::vector<int> outputs{};

  template <class Action>
  const Action* as() const {
    return std::get_if<Action>(&action);
  }
  /// The axes along which it needs all of its inputs for any part of its outputs.
  AxisSet whole_axes() const;
};

/// In every round of a loop but the first, `current` holds what the last round made of `next`.
struct Carry {
  int current = 0;
  int next = 0;
};

/// Data is signed if its negative values sum to more than this share of its positive ones.
constexpr double most_negative_share = 0.9;

/// Each array is an input or is made by one step, which comes before the steps that use it.
struct Job {
  std::vector<Array> arrays{};
  std::vector<Step> steps{};
  std::vector<int> inputs{};
  std::vector<int> outputs{};      ///< All different, and none an input.
  std::vector<int> caller_axes{};  ///< The caller's number for each axis, for its functions and reports.
  /// The steps that depend on a carried array run `rounds` times, and outputs are those of the last round.
  /// None of them is a Reduce.
  std::vector<Carry> carries{};
  Index rounds = 1;
  bool refuses_signed_input = false;  ///< Its first input is checked for that before each run.

  /// These append a step or an array, and return the numbers of the new arrays.
  int add(Array array);
  int input(Array array);
  int transform(int array, const Transform& transform);
  int transform(int array, const std::vector<Transform>& transforms);
  int pointwise(Pointwise pointwise, std::vector<int> from);
  int generate(Pointwise pointwise, Array array);
  std::vector<int> map(Map map, std::vector<int> from, int count);
  void reduce(Reduce reduce, std::vector<int> from);
  /// An array with the values of `start` that can be the `current` of a Carry.
  int carry(int start);
  void output(int array, std::string name = "output");

  int rank() const { return static_cast<int>(caller_axes.size()); }
  const Array& input_array(std::size_t index = 0) const { return arrays[inputs[index]]; }
  const Array& output_array(std::size_t index = 0) const { return arrays[outputs[index]]; }
  std::vector<Transform> transforms() const;
  AxisSet transformed_axes() const;
  const Reduce* reduction() const;
  /// The doubles that its reduction takes, or 0.
  Index sums() const;
  /// What the `values` of its arrays take.
  Index held_bytes() const;
  /// For each array, the last step that uses it; -1 if none does, and one past all if it is carried on.
  std::vector<int> last_uses() const;
  /// For each array, whether it changes from round to round.
  std::vector<bool> varying() const;

  /// In a few words, for reports.
  std::string describe() const;
  /// In full: equal for two jobs only if they compute the same, as far as a function's name can tell.
  std::string text() const;
};

/// The same job with axis i of every array being axis `order[i]` of the old one.
Job permuted(Job job, const std::vector<int>& order);

}  // namespace bigfft::detail
