#pragma once

#include <set>

#include <bigfft/errors.hpp>

#include "expr/syntax.hpp"
#include "operations/program/values.hpp"

namespace bigfft::detail {

struct CarriedKind {
  ProgramValue widest;      ///< A value of the widest kind that a round has left in the name.
  bool spans_vary = false;  ///< From round to round.
};
/// For each loop's place in the text and each name.
using CarriedKinds = std::map<std::pair<std::size_t, std::string>, CarriedKind>;
/// Thrown to start again once those have grown.
struct NeedsWiderStart {};

/// Works through statements as Python would, but on values that stand for what the job will compute.
class StatementRunner {
 public:
  using Value = ProgramValue;
  using Names = std::map<std::string, Value>;

  StatementRunner(std::string_view text, const ProgramGrid& grid, Draft& draft, ProgramFunctions& functions,
                  Names names, CarriedKinds& kinds);

  void run(const std::vector<expr::Statement>& statements);
  /// Refuses a name that has no value.
  const Value& value_of(const std::string& name, std::size_t offset) const;
  const Names& names() const { return names_; }
  /// In the order of their first assignments, each with the place of its last.
  const std::vector<std::pair<std::string, std::size_t>>& assigned() const { return assigned_; }

  /// Runs `work`, and gives what it refuses this place in the text.
  template <class Work>
  auto at(std::size_t offset, const Work& work) const {
    try {
      return work();
    } catch (const InvalidArgument& mistake) {
      expr::refuse_at(text_, offset, mistake.what());
    }
  }

 private:
  /// The condition of a `break`, and what the names held there.
  struct Exit {
    Value condition;
    Names names;
  };

  Value evaluate(const std::vector<expr::Item>& expression);
  void assign(const expr::Statement& assignment);
  void run_loop(const expr::Statement& loop);
  /// Each round of a loop over layers or axes reads other arrays, so it has steps of its own.
  void write_out(const expr::Statement& loop);
  /// What a loop of no rounds would have changed can still be an output.
  void keep_names(const expr::Statement& loop);
  bool spans_vary(const expr::Statement& loop, const std::string& name) const;
  Names carry_names(const expr::Statement& loop);
  void take_exits(const std::vector<Exit>& exits, const std::set<std::string>& changed);
  void hand_on(const expr::Statement& loop, const Names& carried);

  std::string_view text_;
  const ProgramGrid& grid_;
  Draft& draft_;
  ProgramFunctions& functions_;
  Names names_;
  CarriedKinds& kinds_;
  std::vector<std::pair<std::string, std::size_t>> assigned_;
  std::set<std::string> left_open_;  ///< Names whose values after a loop depend on where it broke off.
};

}  // namespace bigfft::detail
