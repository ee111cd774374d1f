#pragma once

#include "operations/program/draft.hpp"

// What a program's signs and functions mean. A mistake is an InvalidArgument, to which the caller adds its
// place.
namespace bigfft::detail {

/// For each axis: 1 if NumPy would give an array its whole length, and 0 if length 1. These are constants,
/// unless the rounds of a loop differ in them.
using Spans = std::vector<expr::Expr>;
/// `where` for each axis.
Spans spans_where(const expr::Expr& condition, Spans chosen, const Spans& otherwise);

struct ProgramValue {
  enum Form {
    single,
    list,      ///< Of numbers, which combine element by element.
    brackets,  ///< Written `[a, b]`. Python would repeat or join it, so it takes no arithmetic.
    stack,
    coordinates  ///< `k` or `x`.
  };
  Form form = single;
  Domain domain = Domain::number;
  std::vector<expr::Expr> parts{};
  bool is_condition = false;
  std::vector<Spans> spans{};  ///< For each part, unless they are numbers.
  /// A stack that is an input has no parts, since it may have far more layers than the program reads.
  const ProgramInput* input = nullptr;

  bool is_complex() const;
};

/// Thrown to start again with full spectra.
struct NeedsFullSpectra {};

class ProgramFunctions {
 public:
  using Value = ProgramValue;
  static constexpr Index max_list = 4097;
  /// Signs and functions, counted for each element of a list, and as 8 on complex values.
  static constexpr Index max_operations = 65536;
  static constexpr int max_chain = 1000;

  /// `arguments` are the values of the first numbers.
  ProgramFunctions(const ProgramGrid& grid, Draft& draft, const std::vector<double>& arguments)
      : grid_(grid), draft_(draft), arguments_(arguments) {}

  Value sign(const std::string& sign, const std::vector<Value>& operands);
  Value call(const std::string& name, const std::vector<Value>& operands);
  static bool is_function(const std::string& name);
  Value subscript(const Value& whole, const Value& index);
  Value listed(const std::vector<Value>& elements) const;
  Value read(const ProgramInput& input, std::optional<Index> layer = {});
  /// With a part for each of its elements.
  Value spelled_out(Value value);

  /// The present value of a real number that is known before any work. Unless it `may_change`, it becomes
  /// fixed.
  Index whole_number(const Value& value, const char* what, bool may_change = false);
  /// The arguments on which shapes or steps depend.
  const std::vector<Index>& fixed_arguments() const { return fixed_; }
  void count_operations(Index count);

 private:
  using Parts = std::vector<expr::Expr>;
  Value elementwise(const std::vector<Value>& operands,
                    const std::function<expr::Expr(const Parts&)>& function);
  Value transform(const Value& value, Direction direction);
  Value reduce(const std::string& name, const Value& value);
  Value shells(const Value& value, const Value& edges);
  Value spaced(const std::string& name, const std::vector<Value>& operands);
  void require_shape() const;
  Value array(Domain domain, const expr::Expr& value, AxisSet spanned = ~AxisSet{0}) const;
  AxisSet transformed_axes() const;
  /// A value and, if it counts, its imaginary part: as sums take them.
  Parts summands(const expr::Expr& value, Domain domain) const;

  const ProgramGrid& grid_;
  Draft& draft_;
  const std::vector<double>& arguments_;
  std::vector<Index> fixed_;
  Index operations_ = 0;
};

/// These throw InvalidArgument unless the values are fit for their use.
void check_edges(const expr::Formula& edges, std::span<const double> arguments);
void check_rounds(double rounds, const Shape& shape);

}  // namespace bigfft::detail
