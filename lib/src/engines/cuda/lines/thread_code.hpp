#pragma once

#include <complex>
#include <map>

#include "engines/cuda/lines/block_shape.hpp"

// The straight-line code that each thread of a line runs. What differs between threads is worked out here, as
// a list with an entry for each, and becomes an expression of the thread's number `t`, or a table.
namespace bigfft::detail::lines {

/// For each thread of a line, an index along the line; -1 for none.
using Places = std::vector<int>;

/// `to(index)` in place of each index.
template <class To>
Places moved(Places places, const To& to) {
  for (int& place : places) place = place < 0 ? -1 : static_cast<int>(to(place));
  return places;
}
template <class Condition>
Places only_where(const Places& places, const Condition& holds) {
  return moved(places, [&](int index) { return holds(index) ? index : -1; });
}
Index count_of(const Places& places);

/// A factor times a variable. Factors wait for the next sum, where a fused multiply-add applies them for
/// nothing, and a factor of 0 prunes the work on padding.
struct Number {
  static constexpr int one = -1;

  long double factor = 0;
  int variable = one;

  Number operator*(long double by) const { return {factor * by, variable}; }
  Number operator-() const { return {-factor, variable}; }
};

struct Value {
  Number real{};
  Number imaginary{};

  Value operator*(long double by) const { return {real * by, imaginary * by}; }
  Value conjugate() const { return {real, -imaginary}; }
  Value times_i() const { return {-imaginary, real}; }
};

using Turn = std::complex<long double>;

/// A line in registers. Each slot holds one value in each thread, and each index is in one place.
struct Line {
  std::vector<Places> places{};
  std::vector<Value> values{};

  void add(const Places& at, const Value& value);
  /// For each index, its slot and its thread.
  std::vector<std::pair<int, int>> owners() const;
};

/// Gives a line's values at the places wanted. Where a thread wants none, the value is arbitrary.
using Source = std::function<std::vector<Value>(const std::vector<Places>&)>;

/// The same, but asks for no slot that another contains.
Source without_repeats(Source source);

class ThreadCode {
 public:
  /// `room` is the shared memory that exchanges may take.
  ThreadCode(const BlockShape& shape, Index room) : shape_(shape), room_(room) {}

  const BlockShape& shape() const { return shape_; }
  const std::string& text() const { return text_; }
  std::string tables_text() const;
  Index exchange_bytes() const { return exchange_bytes_; }

  void write(const std::string& statements) { text_ += statements + '\n'; }
  Number define(const std::string& expression);
  /// A variable that is assigned later.
  Number declare();
  /// From a `Complex`.
  Value define_value(const std::string& expression);
  static std::string text_of(Number number);
  static std::string text_of(const Value& value);

  Number sum(Number a, Number b);
  /// a b + c d. Only b and d may be constants.
  Number products(Number a, Number b, Number c, Number d);
  Value sum(const Value& a, const Value& b) { return {sum(a.real, b.real), sum(a.imaginary, b.imaginary)}; }
  Value product(const Value& a, const Value& b);
  /// With its factor applied.
  Number settled(Number number);
  /// `chosen` in the threads that have a place in `some`, and `otherwise` in the rest of those in `all`.
  Number select(const Places& all, const Places& some, Number chosen, Number otherwise = {});
  Value select(const Places& all, const Places& some, const Value& chosen, const Value& otherwise = {});

  /// Constants that depend on the index.
  Value turn(const Places& places, const std::function<Turn(int)>& of);
  Number weight(const Places& places, const std::function<double(int)>& of);
  /// Later constants get tables of their own. The compiler would otherwise keep the earlier ones in
  /// registers.
  void forget_constants();

  /// Index = first + step t, for the threads below `end`.
  struct Run {
    int end;
    int first;
    int step;
  };
  static std::vector<Run> runs_of(const Places& places);
  std::string index_text(const Places& places);
  /// Whether the thread has a place.
  std::string condition_text(const Places& places);
  /// These two act only in the threads that have a place.
  std::string guarded(const Places& places, const std::string& statement);
  Value read(const Places& places, const std::string& element, bool is_real);

  /// Indices t, t + threads, and so on.
  std::vector<Places> in_order(Index length) const;
  /// From a thread's own registers where it can, and otherwise through shared memory.
  Source source_of(Line line);
  /// Moves a line through shared memory, with gaps after each `group` indices if those avoid bank conflicts.
  std::vector<Value> exchange(const Line& line, const std::vector<Places>& wanted, int group = 0);

  /// No thread goes on until all have done the loads from device memory that were noted.
  void note_load() { has_loaded_ = true; }
  void await_loads();
  /// Nor until all have filled the tables of the formulas.
  void await_tables();
  void barrier();

 private:
  struct Spacing {
    int gap = 0;
    Index pitch = 0;  ///< Room for one line, in elements.
  };
  Spacing best_spacing(const Places& written, const Places& read, Index length, int group,
                       Index element) const;
  std::string table_text(const Places& places);

  const BlockShape& shape_;
  Index room_;
  std::string text_;
  int variables_ = 0;
  Index exchange_bytes_ = 0;
  bool has_waited_ = false;
  bool has_loaded_ = false;
  bool has_read_exchange_ = false;
  std::vector<std::string> turns_;
  std::vector<std::array<double, 2>> weights_;
  /// Weights are loaded in pairs. This is the second of the last pair, while it is unused.
  std::optional<Number> spare_weight_;
  std::vector<int> indices_;
  std::map<std::vector<std::string>, Value> known_turns_;
  std::vector<std::pair<std::vector<double>, Number>> known_weights_;
};

}  // namespace bigfft::detail::lines
