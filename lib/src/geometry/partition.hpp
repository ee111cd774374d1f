#pragma once

#include <memory>

#include "geometry/box.hpp"

namespace bigfft::detail {

/// The indices from `begin` up to `end` along one axis.
struct Range {
  Index begin = 0;
  Index end = 0;

  Index length() const { return end - begin; }
};

/// A box for each rank. Boxes that form a grid are kept as its rows and columns, so that work on them grows
/// with those and not with the ranks. Copies are cheap.
class Partition {
 public:
  /// Of nothing.
  Partition() = default;
  /// For one rank.
  Partition(const Box& all);
  Partition(std::vector<Box> boxes);
  /// `all` in `parts[a]` along each axis, cut at multiples of `grain` and dealt to the ranks in C order. Any
  /// further ranks get nothing.
  Partition(const Box& all, const Shape& parts, const Shape& grain, int ranks);

  bool empty() const { return data_ == nullptr; }
  int ranks() const { return data_->ranks; }
  Box operator[](int rank) const;
  /// The parts along each axis; empty if it is no grid.
  Shape grid() const;
  /// The smallest shape that holds any one of the boxes.
  const Shape& largest() const { return data_->largest; }
  /// A rank with the most elements.
  int fullest() const { return data_->fullest; }

  /// With `change` applied to each side of the boxes that are not empty. It must keep their order.
  Partition mapped(const std::function<Range(int axis, Range)>& change) const;
  /// Whether each rank's box holds its box in `inner`.
  bool covers(const Partition& inner) const;
  /// Whether both are grids that deal one axis to the same rows, or columns, of ranks.
  bool lines_up_with(const Partition& other) const;
  /// The sum over the boxes that are not empty, of the product of `weight` over a box's sides.
  Index total(const std::function<Index(int axis, Range)>& weight) const;

  struct Part {
    int rank = 0;
    Box box{};
  };
  /// What the ranks hold of `box`. Their own boxes must not overlap.
  std::vector<Part> parts_of(const Box& box) const;

 private:
  struct Cut {
    std::vector<Range> ranges{};  ///< Ascending.
    Index stride = 1;             ///< In ranks.
  };
  struct Data {
    int ranks = 1;
    std::vector<Cut> cuts{};  ///< For each axis, if it is a grid.
    std::vector<Box> list{};  ///< Otherwise.
    Shape largest{};
    int fullest = 0;
  };
  void take(Data data);
  static std::vector<Cut> cuts_of(const std::vector<Box>& boxes);

  std::shared_ptr<const Data> data_;
};

}  // namespace bigfft::detail
