#pragma once

#include <complex>
#include <map>
#include <span>

#include <bigfft/program.hpp>

#include "expr/formula.hpp"
#include "job/job.hpp"

// Turns the user's own mathematics into one job.
namespace bigfft::detail {

struct ProgramInput {
  std::string name{};
  Shape shape{};              ///< If the program only ever indexes it, the first axis counts its layers.
  Type type = Type::float32;  ///< What it would be read as alone.
  bool is_spectrum = false;
};

struct ProgramRequest {
  std::string text{};
  std::vector<ProgramInput> inputs{};
  Numbers numbers{};
  /// The names that the caller asks for. Each array among them becomes an output. All numbers are results,
  /// whether they are asked for or not.
  std::vector<std::string> outputs{};

  /// Of a field, without a stack's first axis. It is needed only if no input is a field.
  Shape shape{};
  /// Of this type only the precision counts. Default: the widest input's, or single if there is none.
  std::optional<Type> precision{};
  std::vector<int> axes{};  ///< As in a `Field`, like `spacing`.
  std::vector<double> spacing{};
  std::vector<Kind> kinds{};  ///< As in a `Problem`, like `modes`.
  Shape modes{};
};

/// One of the job's inputs or outputs: a named array, or one layer of a named stack. The job's array has the
/// job's precision, to which the caller converts.
struct ProgramPort {
  std::string name{};
  std::optional<Index> layer{};  ///< Its index along the stack's first axis.
  Index layers = 0;              ///< The length of that axis.
  bool is_spectrum = false;
};

/// What the program leaves in a name that is not an array.
struct ProgramResult {
  std::string name{};
  std::vector<std::complex<double>> values{};  ///< One, unless it is a list.
  bool is_list = false;
  bool is_complex = false;
  bool is_condition = false;  ///< Its values are 0 and 1.
};

/// How a program reads a name before it assigns it.
struct InputUse {
  std::size_t first_offset = 0;
  bool only_indexed = true;  ///< It is then a stack.
};

/// Throws as `CompiledProgram` does for a text that cannot be parsed.
std::map<std::string, InputUse> input_uses(const std::string& text);

class CompiledProgram {
 public:
  /// Throws InvalidArgument. For a mistake in the text, the message has its line, its column and a caret.
  explicit CompiledProgram(const ProgramRequest& request);

  /// It may have no input, or no output. It has no step if the program only works on numbers, and then need
  /// not be planned: `results(numbers())` is the answer.
  const Job& job() const { return job_; }
  /// In the order of the job's own. An input or a layer that no step reads has no port.
  const std::vector<ProgramPort>& inputs() const { return inputs_; }
  const std::vector<ProgramPort>& outputs() const { return outputs_; }
  /// Of a field.
  const Shape& shape() const { return shape_; }
  /// The axis along which spectra are half, or -1.
  int halved_axis() const { return halved_axis_; }
  /// Each starts with "warning:".
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// What to give an execution as its `numbers`: the request's, but for those in `changed`. Throws
  /// InvalidArgument for an unknown name, and for a value that would need another plan.
  std::vector<double> numbers(const Numbers& changed = {}) const;
  /// From those numbers as the execution has left them, in the order of their first assignments.
  std::vector<ProgramResult> results(std::span<const double> numbers) const;

 private:
  friend class ProgramCompiler;
  CompiledProgram() = default;

  struct Setting {
    Index first = 0;  ///< Among the job's numbers.
    bool is_complex = false;
    bool is_fixed = false;  ///< The job's steps or shapes depend on it.
  };

  Job job_;
  std::vector<ProgramPort> inputs_;
  std::vector<ProgramPort> outputs_;
  Shape shape_;
  int halved_axis_ = -1;
  std::vector<std::string> warnings_;
  std::map<std::string, Setting> settings_;
  std::vector<std::pair<ProgramResult, expr::Formula>> results_;
};

}  // namespace bigfft::detail
