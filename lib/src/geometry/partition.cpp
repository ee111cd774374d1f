#include "geometry/partition.hpp"

#include <algorithm>

namespace bigfft::detail {
namespace {

Range side_of(const Box& box, std::size_t axis) { return {box.begin[axis], box.end[axis]}; }

}  // namespace

Partition::Partition(const Box& all) {
  Data data;
  for (std::size_t axis = 0; axis < all.begin.size(); ++axis) data.cuts.push_back({{side_of(all, axis)}});
  take(std::move(data));
}

Partition::Partition(std::vector<Box> boxes) {
  if (boxes.empty()) return;
  Data data{static_cast<int>(boxes.size()), cuts_of(boxes)};
  bool is_grid = !data.cuts.empty();
  if (is_grid) take(data);
  for (int rank = 0; is_grid && rank < data.ranks; ++rank) {
    const Box box = (*this)[rank];
    is_grid = box == boxes[rank] || (box.size() == 0 && boxes[rank].size() == 0);
  }
  if (!is_grid) take({.ranks = data.ranks, .list = std::move(boxes)});
}

Partition::Partition(const Box& all, const Shape& parts, const Shape& grain, int ranks) {
  Data data{ranks, std::vector<Cut>(parts.size())};
  Index stride = 1;
  for (auto axis = parts.size(); axis-- > 0;) {
    Cut& cut = data.cuts[axis];
    cut.stride = stride;
    stride *= parts[axis];
    const Index grains = ceil_div(all.extent(axis), grain[axis]);
    for (Index part = 0, begin = all.begin[axis]; part < parts[axis]; ++part) {
      const Index taken = grains / parts[axis] + (part < grains % parts[axis] ? 1 : 0);
      begin = cut.ranges.emplace_back(Range{begin, std::min(all.end[axis], begin + taken * grain[axis])}).end;
    }
  }
  take(std::move(data));
}

/// The only grid that the boxes could be, if there is one. An axis's stride is the first rank to differ.
std::vector<Partition::Cut> Partition::cuts_of(const std::vector<Box>& boxes) {
  std::vector<Cut> cuts(boxes[0].begin.size());
  std::vector<std::pair<Index, Index>> digits;
  for (std::size_t axis = 0; axis < cuts.size(); ++axis) {
    auto& [ranges, stride] = cuts[axis];
    ranges = {side_of(boxes[0], axis)};
    const auto follows = [&, &last = ranges](const Box& box) { return box.begin[axis] >= last.back().end; };
    stride = std::find_if(boxes.begin() + 1, boxes.end(), follows) - boxes.begin();
    for (Index rank = stride; rank < std::ssize(boxes) && follows(boxes[rank]); rank += stride)
      ranges.push_back(side_of(boxes[rank], axis));
    if (ranges.size() > 1) digits.emplace_back(stride, ranges.size());
  }
  std::ranges::sort(digits);
  Index cells = 1;
  for (const auto& [stride, count] : digits) {
    if (stride != cells) return {};
    cells *= count;
  }
  return cells <= std::ssize(boxes) ? cuts : std::vector<Cut>();
}

void Partition::take(Data data) {
  data.largest.assign(data.list.empty() ? data.cuts.size() : data.list[0].begin.size(), 1);
  data.fullest = 0;
  for (std::size_t axis = 0; axis < data.cuts.size(); ++axis) {
    const Cut& cut = data.cuts[axis];
    const auto longest = std::ranges::max_element(cut.ranges, {}, &Range::length);
    data.largest[axis] = std::max<Index>(1, longest->length());
    data.fullest += static_cast<int>((longest - cut.ranges.begin()) * cut.stride);
  }
  for (int rank = 0; rank < std::ssize(data.list); ++rank) {
    const Box& box = data.list[rank];
    if (box.size() > 0) data.largest = bounding(std::move(data.largest), box.shape());
    if (box.size() > data.list[data.fullest].size()) data.fullest = rank;
  }
  data_ = std::make_shared<const Data>(std::move(data));
}

Box Partition::operator[](int rank) const {
  if (!data_->list.empty()) return data_->list[rank];
  Box box{Shape(data_->cuts.size()), Shape(data_->cuts.size())};
  Index cells = 1;
  for (std::size_t axis = 0; axis < box.begin.size(); ++axis) {
    const auto& [ranges, stride] = data_->cuts[axis];
    const Range& range = ranges[rank / stride % std::ssize(ranges)];
    box.begin[axis] = range.begin;
    box.end[axis] = range.end;
    cells *= std::ssize(ranges);
  }
  if (rank >= cells) box.end[0] = box.begin[0];
  return box;
}

Shape Partition::grid() const {
  Shape parts;
  for (const Cut& cut : data_->cuts) parts.push_back(std::ssize(cut.ranges));
  return parts;
}

Partition Partition::mapped(const std::function<Range(int, Range)>& change) const {
  Data data = *data_;
  for (int axis = 0; axis < std::ssize(data.cuts); ++axis) {
    Index end = 0;
    for (Range& range : data.cuts[axis].ranges) {
      range = range.length() > 0 ? change(axis, range) : Range{end, end};
      end = range.end;
    }
  }
  for (Box& box : data.list) {
    for (int axis = 0; axis < std::ssize(box.begin) && box.size() > 0; ++axis) {
      const Range range = change(axis, side_of(box, axis));
      box.begin[axis] = range.begin;
      box.end[axis] = range.end;
    }
  }
  Partition result;
  result.take(std::move(data));
  return result;
}

bool Partition::covers(const Partition& inner) const {
  const auto holds = [](const Range& outer, const Range& part) {
    return part.length() == 0 || (outer.begin <= part.begin && part.end <= outer.end);
  };
  const auto holds_all = [&](const Cut& outer, const Cut& part) {
    return (outer.ranges.size() == 1 || outer.stride == part.stride) &&
           std::ranges::equal(outer.ranges, part.ranges, holds);
  };
  if (!data_->cuts.empty() && std::ranges::equal(data_->cuts, inner.data_->cuts, holds_all)) return true;
  for (int rank = 0; rank < ranks(); ++rank) {
    if (!contains((*this)[rank], inner[rank])) return false;
  }
  return true;
}

bool Partition::lines_up_with(const Partition& other) const {
  for (std::size_t axis = 0; axis < std::min(data_->cuts.size(), other.data_->cuts.size()); ++axis) {
    const Cut& own = data_->cuts[axis];
    const Cut& theirs = other.data_->cuts[axis];
    if (own.ranges.size() > 1 && own.ranges.size() == theirs.ranges.size() && own.stride == theirs.stride)
      return true;
  }
  return false;
}

Index Partition::total(const std::function<Index(int, Range)>& weight) const {
  Index sum = data_->list.empty() ? 1 : 0;
  for (int axis = 0; axis < std::ssize(data_->cuts); ++axis) {
    Index along = 0;
    for (const Range& range : data_->cuts[axis].ranges) along += range.length() > 0 ? weight(axis, range) : 0;
    sum *= along;
  }
  for (const Box& box : data_->list) {
    Index term = box.size() > 0 ? 1 : 0;
    for (int axis = 0; term > 0 && axis < std::ssize(box.begin); ++axis)
      term *= weight(axis, side_of(box, axis));
    sum += term;
  }
  return sum;
}

std::vector<Partition::Part> Partition::parts_of(const Box& box) const {
  std::vector<Part> parts;
  for (int rank = 0; rank < std::ssize(data_->list); ++rank) {
    if (Box part = intersect(data_->list[rank], box); part.size() > 0)
      parts.push_back({rank, std::move(part)});
  }
  if (data_->list.empty()) parts.push_back({0, box});
  for (std::size_t axis = 0; axis < data_->cuts.size(); ++axis) {
    const Cut& cut = data_->cuts[axis];
    const auto first = std::ranges::upper_bound(cut.ranges, box.begin[axis], {}, &Range::end);
    std::vector<Part> finer;
    for (const Part& part : parts) {
      for (auto range = first; range != cut.ranges.end() && range->begin < box.end[axis]; ++range) {
        const Range common{std::max(range->begin, box.begin[axis]), std::min(range->end, box.end[axis])};
        if (common.length() <= 0) continue;
        finer.push_back({part.rank + static_cast<int>((range - cut.ranges.begin()) * cut.stride),
                         with_range(part.box, static_cast<int>(axis), common.begin, common.end)});
      }
    }
    parts = std::move(finer);
  }
  return parts;
}

}  // namespace bigfft::detail
