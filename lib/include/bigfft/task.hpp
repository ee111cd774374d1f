#pragma once

#include <any>
#include <string_view>

#include <bigfft/operations.hpp>
#include <bigfft/pipeline.hpp>
#include <bigfft/problem.hpp>
#include <bigfft/program.hpp>

namespace bigfft {

/// One named setting. Every front end builds its options from these.
struct Parameter {
  /// A `field` is a second array of the input's shape, and a `kernel` a smaller one. On files, both are
  /// paths.
  enum class Kind { flag, integer, integers, number, numbers, word, words, text, path, field, kernel };

  std::string name{};  ///< Such as "max_frequency", which the command spells --max-frequency.
  Kind kind = Kind::text;
  std::string placeholder{};  ///< Stands for the value in a help text.
  std::string help{};
  std::string group{};                 ///< The heading that it is listed under; empty for an operation's own.
  std::vector<std::string> choices{};  ///< Of a word.
  bool required = false;
  bool per_axis = false;     ///< A list that follows the order of the axes.
  bool arrays_only = false;  ///< It has no meaning for files.
  bool read_once = false;    ///< A kernel whose values a plan copies when it is made, from host memory.
  bool repeats = false;      ///< It may be given several times, and each value adds to the others.
  bool positional = false;   ///< The command takes its value without its name too.
};

struct OperationInfo {
  std::string name{};
  std::string summary{};
  std::string example{};  ///< The command's options for a typical use.
  std::vector<Parameter> parameters{};
  bool uses_spacing = false;
  bool makes_array = true;  ///< Otherwise its results are the columns of a table.
};

/// The operations on a `Field` that can be chosen by name.
BIGFFT_API const std::vector<OperationInfo>& operations();

/// The array for a parameter that is a kernel: dense, in C order. Nothing is copied.
struct Operand {
  Input values = nullptr;
  Shape shape{};
  std::optional<Type> type{};  ///< Default: the pointer's type or, if that is `void`, the field's.
};

/// What to compute, with its settings: a struct such as `Filter`, a function of the spectrum's tiles, a
/// transform, a pipeline, a program, or an operation that is chosen and set by name.
class BIGFFT_API Operation {
 public:
  Operation() : Operation(Filter{}) {}
  template <class Settings>
  requires requires { std::string_view(Settings::operation_name); }
  Operation(Settings settings) : name_(name_of<Settings>()), settings_(std::move(settings)) {}
  template <std::convertible_to<Operator> Function>
  Operation(Function function) : name_(name_of<Operator>()), settings_(Operator(std::move(function))) {}

  /// With every parameter at its default.
  static Operation named(std::string_view name);
  /// Takes the value as the command does: "2.5", "4,1,1", "reflect"; and for a flag "true" or "false".
  Operation& set(std::string_view parameter, std::string_view value);
  /// Gives a kernel, or says that executions will pass a second field.
  Operation& give(std::string_view parameter, const Operand& operand = {});

  template <class Settings>
  static const char* name_of() {
    if constexpr (std::is_same_v<Settings, Operator>) {
      return "operator";
    } else {
      return Settings::operation_name;
    }
  }
  const std::string& name() const { return name_; }
  const std::any& settings() const { return settings_; }
  std::any& settings() { return settings_; }
  /// Null unless the operation has such settings.
  template <class Settings>
  const Settings* as() const {
    return std::any_cast<Settings>(&settings_);
  }

 private:
  Operation(std::string name, std::any settings) : name_(std::move(name)), settings_(std::move(settings)) {}

  std::string name_;
  std::any settings_;
};

/// Where one of a plan's arrays will lie.
struct Port {
  Shape strides{};                ///< In elements. Empty means dense, in C order.
  std::optional<Shape> chunks{};  ///< Set for an `ArrayStore`, in place of memory.
  /// Set for an input that holds integers, in host memory or in a store. They cross to a GPU as they are, and
  /// are converted tile by tile.
  std::optional<Type> integers{};
  bool is_first_input = false;  ///< For an output: that same array or store is the first input.

  Port() = default;
  Port(Shape in_memory) : strides(std::move(in_memory)) {}
  Port(const ArrayStore& store) : chunks(store.chunks()) {}
};

/// Everything that a plan or an estimate is made from.
struct Task {
  Operation operation;
  Field field{};  ///< Unused by a transform, a pipeline and a program, which describe their own arrays.
  /// One for each array that an execution takes, or none for the strides of the field or the problem.
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};
  bool on_device = false;  ///< As in a `Problem`, and true if that is.

  Task(Field on, Operation what) : operation(std::move(what)), field(std::move(on)) {}
  Task(Problem problem) : operation(std::move(problem)) {}
  Task(Sequence sequence) : operation(std::move(sequence)) {}
  Task(Program program) : operation(std::move(program)) {}
  Task(Pipeline pipeline, const PipelineStrides& strides = {})
      : operation(std::move(pipeline)),
        inputs(strides.inputs.begin(), strides.inputs.end()),
        outputs(strides.outputs.begin(), strides.outputs.end()) {}
};

}  // namespace bigfft
