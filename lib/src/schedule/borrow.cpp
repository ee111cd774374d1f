#include "schedule/borrow.hpp"

#include <algorithm>

#include "geometry/view.hpp"
#include "schedule/shares.hpp"

namespace bigfft::detail {
namespace {

/// How a home would lie in a lender.
struct Loan {
  Index length = 0;  ///< Along `axis`; the rest does not fit.
  int axis = 0;
  Shape strides{};     ///< Empty if they are the lender's own.
  AxisSet packed = 0;  ///< The axes along which an element does not lie at the lender's own index.
};

/// Packs the home densely into the lender's innermost axes, if those are dense and the pass has them whole. A
/// real output has room for all but a row or a column of its half spectrum that way.
Loan packed_loan(const Home& home, const Array& lender, const Shape& strides, const Pass& pass) {
  const Shape& shape = lender.shape;
  const int rank = pass.job.rank();
  int axis = rank;
  Index room = size_of(lender.type);
  while (axis > 0 && (shape[axis - 1] == 1 ? home.shape[axis - 1] == 1 || has(pass.whole, axis - 1)
                                           : has(pass.whole, axis - 1) && strides[axis - 1] == room)) {
    room *= shape[--axis];
  }
  while (axis < rank && home.shape[axis] == 1 && shape[axis] == 1) ++axis;
  if (axis == rank || !std::equal(shape.begin(), shape.begin() + axis, home.shape.begin())) return {};
  Loan loan{
      .axis = axis, .strides = dense_strides(home.shape, size_of(home.type)), .packed = ~(only(axis) - 1)};
  std::copy_n(strides.begin(), axis, loan.strides.begin());
  loan.length = std::min(home.shape[axis], room / loan.strides[axis]);
  return loan;
}

/// The half spectrum of a split real line holds the first half of its home, at the home's own indices. Its
/// last column is only partly there.
Loan half_spectrum_loan(const Home& home, const Array& lender, int axis) {
  Shape widened = lender.shape;
  widened[axis] = home.shape[axis];
  if (lender.type != home.type || widened != home.shape) return {};
  return {.length = lender.shape[axis] - 1, .axis = axis};
}

class Borrower {
 public:
  Borrower(const Home& home, const Schedule& schedule, const Setting& setting)
      : home_(home),
        index_(static_cast<int>(&home - schedule.homes.data())),
        schedule_(schedule),
        setting_(setting),
        is_lent_(schedule.arrays.size()) {
    for (const Home& other : schedule.homes) {
      if (other.lender >= 0) is_lent_[other.lender] = true;
    }
  }

  Loan from(int lender) const {
    if (is_lent_[lender]) return {};
    const Array& array = schedule_.arrays[lender];
    const Endpoint& endpoint = *schedule_.endpoint(lender, setting_);
    const int writer = schedule_.writer[lender];
    if (endpoint.is_file || endpoint.is_remote() || (writer < 0 && !endpoint.may_overwrite)) return {};
    // A home that does not move with the window would lie where another window's values do.
    for (std::size_t axis = 0; axis < setting_.window.size(); ++axis) {
      if (setting_.window[axis] != unlimited && home_.shape[axis] != array.shape[axis]) return {};
    }
    Loan loan;
    if (const auto& split = schedule_.split; split && split->real && split->is_spectrum(writer >= 0)) {
      if (!split->unfolds) loan = half_spectrum_loan(home_, array, split->slow_axis(writer >= 0));
    } else if (array.type == home_.type && contains(box_of(array.shape), box_of(home_.shape))) {
      loan.length = home_.shape[0];
    } else if (writer >= 0 && !endpoint.strides.empty()) {
      loan = packed_loan(home_, array, endpoint.strides, schedule_.passes[writer]);
    }
    if (loan.length == 0 || !is_free(lender, true, loan) ||
        exchanges(endpoint.boxes) > exchanges(home_.boxes))
      return {};
    return loan;
  }

  /// Whether the loan would still hold if the lender were the same memory as any array that it may be.
  bool suits_aliases(int lender, const Loan& loan) const {
    const Endpoint& endpoint = *schedule_.endpoint(lender, setting_);
    const int writer = schedule_.writer[lender];
    const std::vector<int>& others = writer < 0 ? schedule_.outputs : schedule_.inputs;
    for (std::size_t at = 0; at < others.size(); ++at) {
      if (!endpoint.may_alias((writer < 0 ? setting_.outputs : setting_.inputs)[at])) continue;
      if (!is_free(others[at], setting_.aliases_align, loan) || is_lent_[others[at]]) return false;
    }
    return true;
  }

 private:
  /// Whether an input is dead before the home is first written, or an output unwritten until it is last read.
  /// One pass may do both, if each of its tiles then overwrites only what it has read itself.
  bool is_free(int array, bool aligned, const Loan& loan) const {
    const int writer = schedule_.writer[array];
    const int earlier = writer < 0 ? schedule_.last_reader[array] : home_.last_pass;
    const int later = writer < 0 ? home_.first_pass : writer;
    if (earlier != later) return earlier < later;
    const Pass& pass = schedule_.passes[later];
    for (int axis = 0; axis < pass.job.rank(); ++axis) {
      if (has(loan.packed, axis) && pass.domain[axis] > 1) return false;
    }
    return aligned && std::ranges::all_of(pass.ports, [&](const Port& port) {
             return (port.outer != array && schedule_.home_of[port.outer] != index_) ||
                    keeps_to_its_tile(pass, port);
           });
  }

  /// How often the home would go between ranks, if it lay in these boxes.
  int exchanges(const Partition& boxes) const {
    int count = 0;
    for (int index = home_.first_pass; index <= home_.last_pass && index < std::ssize(schedule_.passes);
         ++index) {
      const Pass& pass = schedule_.passes[index];
      for (const Port& port : pass.ports)
        count += schedule_.home_of[port.outer] == index_ && !is_local(pass, port, boxes) ? 1 : 0;
    }
    return count;
  }

  const Home& home_;
  int index_;
  const Schedule& schedule_;
  const Setting& setting_;
  std::vector<bool> is_lent_;
};

}  // namespace

bool keeps_to_its_tile(const Pass& pass, const Port& port) {
  for (std::size_t axis = 0; axis < pass.domain.size(); ++axis) {
    if (pass.domain[axis] > 1 && pass.reach[port.array][axis].has_halo()) return false;
  }
  return true;
}

void borrow(Home& home, Schedule& schedule, const Setting& setting) {
  // Constant passes run before the caller has given any array.
  if (schedule.passes[home.first_pass].is_constant()) return;
  const Borrower borrower(home, schedule, setting);
  bool lost_to_aliases = false;
  for (const auto* lenders : {&schedule.inputs, &schedule.outputs}) {
    for (const int lender : *lenders) {
      Loan loan = borrower.from(lender);
      if (loan.length == 0) continue;
      if (!borrower.suits_aliases(lender, loan)) {
        lost_to_aliases = true;
        continue;
      }
      const Index edge = std::min(loan.length, home.own.end[loan.axis]);
      home.borrowed = with_range(home.own, loan.axis, 0, edge);
      home.own.begin[loan.axis] = edge;
      home.lender = lender;
      home.borrowed_strides = std::move(loan.strides);
      home.boxes = schedule.endpoint(lender, setting)->boxes;
      return;
    }
  }
  // A small home is not worth a second schedule. In a loop on a GPU, a pinned one repays its memory.
  const bool is_large = home.own.size() * size_of(home.type) > 16 * MiB;
  const bool gains_by_pinning = schedule.has_card && std::ranges::any_of(schedule.passes, &Pass::is_repeated);
  schedule.pays_for_aliases |= lost_to_aliases && is_large && !gains_by_pinning;
}

}  // namespace bigfft::detail
