#pragma once

#include "engines/cuda/lines/line_source.hpp"
#include "engines/cuda/lines/thread_code.hpp"

namespace bigfft::detail::lines {

/// The code of a pointwise step or a reduction in a line kernel. A thread works out once what is the same
/// along its line, and a block tabulates what is the same in all its lines.
class LineFormula {
 public:
  /// What a kernel's formulas add to it.
  struct Shared {
    std::vector<TermArgument> numbers{};
    std::string fill_tables{};
    Index table_bytes = 0;
    int reductions = 0;
  };
  struct Input {
    Source source;
    bool is_broadcast;  ///< One value stands for the whole line.
  };

  /// All tables together stay within `table_room` bytes.
  LineFormula(const LineWork& work, int step, const std::vector<int>& other_axes, Index table_room,
              Shared& shared);

  /// The values of each output. A reduction has none, and gathers its results.
  std::vector<std::vector<Value>> evaluate(ThreadCode& code, const std::vector<Input>& inputs,
                                           const std::vector<Places>& wanted) const;

 private:
  expr::Formula formula_;
  int reduction_ = -1;
  bool has_bins_;
  bool has_tables_ = false;
  std::string for_line_;
  std::string for_element_;
};

}  // namespace bigfft::detail::lines
