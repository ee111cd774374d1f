#pragma once

#include <map>
#include <utility>

#include "operations/program/grid.hpp"

namespace bigfft::detail {

/// What a program asks for, in order, before it is known which of that is needed. Its expressions name arrays
/// by the places of the entries that make them. The calls throw InvalidArgument beyond the limits.
class Draft {
 public:
  /// Inputs, transforms, reductions, loops and the arrays that they need.
  static constexpr std::size_t max_entries = 256;
  /// Operations on real numbers: in one array or reduction, and in all.
  static constexpr std::size_t max_terms = 4096;
  static constexpr std::size_t max_total_terms = 65536;

  explicit Draft(const ProgramGrid& grid) : grid_(grid) {}

  expr::Expr input(const ProgramPort& port, const Shape& shape, bool is_complex);
  expr::Expr transformed(const expr::Expr& value, Direction direction);
  /// Returns the first of the numbers that hold its state.
  Index reduce(const char* name, expr::Reduction::Kind kind, const std::vector<expr::Expr>& values,
               Domain domain, const std::vector<expr::Expr>& edges = {});
  /// An array with this value: a new one, unless there is one already.
  expr::Expr stored(const expr::Expr& value, Domain domain);
  void output(const ProgramPort& port, const expr::Expr& value);
  /// Returns the first of them.
  Index add_numbers(Index count) { return std::exchange(numbers_, numbers_ + count); }

  /// Before a loop: what a round finds of a value that starts as this.
  expr::Expr carried(const expr::Expr& start, Domain domain);
  void begin_loop();
  /// Whether it is another value once the loop has ended.
  bool reads_carried(const expr::Expr& value) const;
  /// Makes the next round find `next` in `current`, which `carried` gave.
  void hand_on(const expr::Expr& current, const expr::Expr& next, Domain domain);
  /// What a value of the last round is after the loop.
  expr::Expr outlasting(const expr::Expr& value, Domain domain);
  void end_loop(Index rounds, const expr::Expr& count, const expr::Expr& stop);

  /// The steps that the outputs and these numbers need.
  struct Finished {
    Job job;
    std::vector<ProgramPort> inputs;
    std::vector<ProgramPort> outputs;
  };
  Finished finish(const std::vector<expr::Expr>& results) const;
  /// Whether it inverts a half spectrum whose formula is that of a complex field, as a wave's propagator is.
  /// `arguments` are the values of the first numbers.
  bool inverts_complex_field(std::span<const double> arguments) const;
  /// Whether it reduces a half spectrum whose formula has another value at -k.
  bool gathers_lopsided_spectrum(std::span<const double> arguments) const;

 private:
  struct Entry {
    enum Kind { input, formula, forward, inverse, reduce, carry, loop_start, loop_end };
    Kind kind = formula;
    Array array{};
    std::vector<expr::Expr> values{};  ///< What it is made of.
    ProgramPort port{};
    Reduce reduction{};
    std::vector<expr::Expr> next{};  ///< Of a carry.
  };
  struct DraftLoop {
    Loop loop{};
    std::vector<expr::Expr> start{};  ///< Of its numbers, like `next`.
    std::vector<expr::Expr> next{};
    std::vector<expr::Expr> tests{};  ///< The count of rounds, and the condition that ends them.
    std::vector<Index> numbers{};
  };
  class JobWriter;
  class ModeTrial;

  int add(Entry entry);
  expr::Expr value_of(int entry) const { return expr::input(entry, entries_[entry].array.type); }
  Array array_for(const expr::Expr& value, Domain domain) const;
  /// The place of an entry that computes the same, which is a new one unless it is known.
  int add_once(Entry entry);
  std::vector<expr::Expr> using_stored(const std::vector<expr::Expr>& values) const;
  expr::Expr carried_number(const expr::Expr& start);

  const ProgramGrid& grid_;
  std::vector<Entry> entries_;
  std::vector<std::pair<ProgramPort, int>> outputs_;
  std::vector<DraftLoop> loops_{1};  ///< The last is the open one, or the next.
  Index numbers_ = 0;
  std::size_t terms_ = 0;
  std::map<std::string, int> known_;
  /// Parts of values that are cheaper to read than to work out again, with what keeps their addresses taken.
  std::map<const expr::Node*, std::pair<expr::NodePtr, expr::NodePtr>> stored_;
};

}  // namespace bigfft::detail
