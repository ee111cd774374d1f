#pragma once

#include "expr/reduction.hpp"
#include "geometry/view.hpp"

// The CUDA source of a formula, and the arguments of its launches. Neither needs CUDA to make.
namespace bigfft::detail::expr {

/// The doubles of device memory that a reduction takes: states for its blocks to add to, then its edges.
Index states_on_card(const Reduction& reduction);
Index doubles_on_card(const Reduction& reduction);

/// Its source depends only on the formula's structure: numbers, shapes and layouts are arguments.
class Kernel {
 public:
  static constexpr const char* name = "formula";
  static constexpr unsigned block_threads = 256;

  struct Launch {
    unsigned blocks = 1;
    std::vector<Index> argument{};  ///< The words of its one argument.
  };

  Kernel(Formula formula, int inputs, int rank);
  Kernel(const Reduction& reduction, int inputs, int rank);

  std::string source() const;
  /// For the launches that follow.
  void set_numbers(std::span<const double> numbers);
  /// `views` are the inputs and then the outputs, as an Interpreter takes them. Launches that add to the same
  /// `sums` must follow each other.
  Launch launch(std::span<const View> views, const Box& box, double* sums = nullptr) const;

 private:
  void choose_tables();
  std::string functions_source() const;
  int arrays() const { return inputs_ + (reduction_ ? 0 : static_cast<int>(formula_.results().size())); }
  /// The most rows or columns in the panel that a block works on at a time.
  int side() const;

  Formula formula_;
  std::optional<Reduction> reduction_;
  int inputs_;
  int loops_;
  /// The uniform terms that come as arguments, and those of one axis that a block tabulates.
  std::vector<int> arguments_;
  std::vector<int> tables_;
  std::vector<int> table_axes_;
  std::vector<bool> for_tables_;  ///< For each term, whether it is computed along with the tables.
  std::vector<double> argument_values_;
};

}  // namespace bigfft::detail::expr
