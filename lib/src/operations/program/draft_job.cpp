#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "operations/program/draft.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft::detail {

using expr::Expr;

class Draft::JobWriter {
 public:
  explicit JobWriter(const Draft& draft)
      : draft_(draft), entries_(draft.entries_), is_needed_(entries_.size()), made_(entries_.size(), -1) {}

  Finished write(const std::vector<Expr>& results) && {
    need(results);
    for (const auto& [port, entry] : draft_.outputs_) need(entry);
    for (const DraftLoop& loop : draft_.loops_) need(loop.tests);
    find_needed();

    Job& job = finished_.job;
    job.numbers = draft_.numbers_;
    for (int entry = 0; entry < std::ssize(entries_); ++entry) {
      if (!is_needed_[entry] || entries_[entry].kind != Entry::input) continue;
      const ProgramPort& port = finished_.inputs.emplace_back(entries_[entry].port);
      made_[entry] = job.input({entries_[entry].array.shape, entries_[entry].array.type, name_of_port(port)});
    }
    for (int entry = 0; entry < std::ssize(entries_); ++entry) {
      if (made_[entry] < 0 && (is_needed_[entry] || entries_[entry].kind >= Entry::loop_start)) write(entry);
    }
    const std::vector<int> last_uses = job.last_uses();
    for (const auto& [port, entry] : draft_.outputs_) {
      const bool is_read =
          last_uses[made_[entry]] >= 0 ||
          std::ranges::count(draft_.outputs_, entry, &std::pair<ProgramPort, int>::second) > 1;
      // An output may be a file that cannot be read back, so no other step reads it.
      job.output(is_read ? job.copy(made_[entry]) : made_[entry], name_of_port(port));
      finished_.outputs.push_back(port);
    }
    return std::move(finished_);
  }

 private:
  static std::string name_of_port(const ProgramPort& port) {
    return port.layer ? fmt::format("{}[{}]", port.name, *port.layer) : port.name;
  }

  void need(int entry) {
    if (!is_needed_[entry]) waiting_.push_back(entry);
    is_needed_[entry] = true;
  }

  void need(const std::vector<Expr>& values) {
    expr::for_each_node(values, [&](const expr::Node& node) {
      if (expr::reads_input(node.op)) need(static_cast<int>(node.which));
      if (node.op == expr::Op::number) need_number(node.which);
    });
  }

  void need_number(Index number) {
    if (needed_numbers_.insert(number).second) waiting_numbers_.push_back(number);
  }

  void find_needed() {
    while (!waiting_.empty() || !waiting_numbers_.empty()) {
      for (const int entry : std::exchange(waiting_, {})) {
        need(entries_[entry].values);
        need(entries_[entry].next);
        for (const Index number : entries_[entry].reduction.reduction.edges.numbers()) need_number(number);
      }
      std::vector<Expr> carried;
      for (const Index number : std::exchange(waiting_numbers_, {})) {
        for (int entry = 0; entry < std::ssize(entries_); ++entry) {
          if (entries_[entry].kind == Entry::reduce && entries_[entry].reduction.makes(number)) need(entry);
        }
        for (const DraftLoop& loop : draft_.loops_) {
          const auto found = std::ranges::lower_bound(loop.numbers, number);
          if (found == loop.numbers.end() || *found != number) continue;
          carried.insert(carried.end(),
                         {loop.start[found - loop.numbers.begin()], loop.next[found - loop.numbers.begin()]});
        }
      }
      need(carried);
    }
  }

  /// With the job's numbers for their arrays.
  std::vector<Expr> in_job(const std::vector<Expr>& values) const {
    return expr::replaced(values, [&](expr::Node node) -> expr::NodePtr {
      if (!expr::reads_input(node.op)) return nullptr;
      node.which = made_[node.which];
      return std::make_shared<expr::Node>(node);
    });
  }
  int array_in(const std::vector<Expr>& values) const { return made_[values[0].real_part()->which]; }

  /// The arrays and the numbers that a formula reads.
  std::set<std::pair<bool, Index>> sources_of(int entry) const {
    std::set<std::pair<bool, Index>> sources;
    expr::for_each_node(entries_[entry].values, [&](const expr::Node& node) {
      if (expr::reads_input(node.op) || node.op == expr::Op::number)
        sources.emplace(node.op == expr::Op::number, node.which);
    });
    return sources;
  }

  /// Formulas of the same arrays become one step, which works out once what they have in common.
  void write_formulas(int first) {
    constexpr std::size_t most_joined = 8;
    const auto sources = sources_of(first);
    std::vector<int> joined{first};
    const bool joins = std::ranges::count(sources, false, &std::pair<bool, Index>::first) > 1;
    for (int entry = first + 1;
         joins && entry < std::ssize(entries_) && entries_[entry].kind < Entry::loop_start; ++entry) {
      if (joined.size() < most_joined && is_needed_[entry] && made_[entry] < 0 &&
          entries_[entry].kind == Entry::formula &&
          entries_[entry].array.shape == entries_[first].array.shape && sources_of(entry) == sources)
        joined.push_back(entry);
    }
    std::vector<Expr> values;
    std::vector<Array> arrays;
    for (const int entry : joined) {
      values.push_back(entries_[entry].values[0]);
      arrays.push_back(entries_[entry].array);
    }
    const std::vector<int> results = finished_.job.pointwise("formula", in_job(values), arrays);
    for (std::size_t i = 0; i < joined.size(); ++i) made_[joined[i]] = results[i];
  }

  void begin_loop() {
    const DraftLoop& draft = draft_.loops_[finished_.job.loops.size()];
    Loop loop = draft.loop;
    std::vector<Expr> start;
    std::vector<Expr> next;
    for (std::size_t i = 0; i < draft.numbers.size(); ++i) {
      if (!needed_numbers_.contains(draft.numbers[i])) continue;
      loop.numbers.push_back(draft.numbers[i]);
      start.push_back(draft.start[i]);
      next.push_back(draft.next[i]);
    }
    loop.start = expr::Formula(start);
    loop.next = expr::Formula(next);
    loop.count = expr::Formula({draft.tests[0]});
    loop.stop = expr::Formula({draft.tests[1]});
    finished_.job.begin_loop(std::move(loop));
  }

  void write(int number) {
    const Entry& entry = entries_[number];
    Job& job = finished_.job;
    if (entry.kind == Entry::formula) return write_formulas(number);
    if (entry.kind == Entry::reduce) return job.reduce(entry.reduction, in_job(entry.values), entry.array);
    if (entry.kind == Entry::loop_start) return begin_loop();
    if (entry.kind == Entry::loop_end) {
      std::vector<int> next;
      for (const int carry : std::exchange(carries_, {})) next.push_back(array_in(entries_[carry].next));
      return job.end_loop(next);
    }
    if (entry.kind == Entry::carry) {
      carries_.push_back(number);
      made_[number] = job.carry(job.pointwise("formula", in_job(entry.values), {entry.array})[0]);
    } else {
      const std::vector<Transform> forward = draft_.grid_.forward();
      made_[number] =
          job.transform(array_in(entry.values), entry.kind == Entry::forward ? forward : undoing(forward));
    }
  }

  const Draft& draft_;
  const std::vector<Entry>& entries_;
  std::vector<bool> is_needed_;  ///< For each entry, like `made_`.
  std::vector<int> made_;
  std::set<Index> needed_numbers_;
  std::vector<int> waiting_;  ///< Needed, but not yet asked what they need.
  std::vector<Index> waiting_numbers_;
  std::vector<int> carries_;  ///< Of the open loop.
  Finished finished_;
};

Draft::Finished Draft::finish(const std::vector<Expr>& results) const {
  return JobWriter(*this).write(results);
}

}  // namespace bigfft::detail
