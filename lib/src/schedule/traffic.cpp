#include "schedule/traffic.hpp"

#include <algorithm>

namespace bigfft::detail {
namespace {

/// What tiles take of a range that one rank holds.
struct Overlap {
  Index pieces = 0;
  Index indices = 0;

  void add(Index times, const Overlap& more) {
    pieces += times * more.pieces;
    indices += times * more.indices;
  }
};

/// The tiles of one rank's share of a pass, as one port sees them.
class TilesOfShare {
 public:
  TilesOfShare(const Pass& pass, const Port& port, int rank)
      : pass_(pass), port_(port), share_(pass.shares[rank]) {}

  Overlap along(int axis, Range held) const {
    const Reach& reach = pass_.reach[port_.array][axis];
    const Range share{share_.begin[axis], share_.end[axis]};
    const Index tile = pass_.tile[axis];
    const auto taken = [&](Index begin) {
      const Index end = std::min(begin + tile, share.end);
      const Index length = std::min(held.end, end * reach.pitch + reach.high) -
                           std::max(held.begin, begin * reach.pitch + reach.low);
      return length > 0 ? Overlap{1, length} : Overlap{};
    };
    const Index count = ceil_div(share.length(), tile);
    Overlap sum;
    if (reach.pitch == 0) {
      sum.add(count, taken(0));
      return sum;
    }
    const auto tile_at = [&](Index index) { return (index / reach.pitch - share.begin) / tile; };
    const Index last = std::min(count - 1, tile_at(held.end - reach.low));
    for (Index at = std::max<Index>(0, tile_at(held.begin - reach.high) - 1); at <= last; ++at)
      sum.add(1, taken(share.begin + at * tile));
    return sum;
  }

  /// For an axis of the array before the split. Each index of the slow axis is a piece of its own.
  Overlap along_unsplit(const Split& split, int axis, Range held) const {
    if (axis != split.axis) return along(axis < split.axis ? axis : axis + 1, held);
    const Index period = split.period(port_.written);
    Overlap sum;
    const auto add = [&](Range slow, Range fast) {
      sum.add(along(split.slow_axis(port_.written), slow).indices,
              along(split.fast_axis(port_.written), fast));
    };
    const Index first = held.begin / period;
    const Index last = held.end / period;
    add({first, first + 1}, {held.begin % period, first < last ? period : held.end % period});
    if (first < last) {
      add({first + 1, last}, {0, period});
      add({last, last + 1}, {0, held.end % period});
    }
    return sum;
  }

 private:
  const Pass& pass_;
  const Port& port_;
  Box share_;
};

}  // namespace

Traffic traffic_of(const Schedule& schedule, const Pass& pass, const Setting& setting) {
  Traffic traffic;
  const int rank = pass.shares.fullest();
  for (const Port& port : pass.ports) {
    const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
    const bool is_split = endpoint != nullptr && endpoint->is_remote();
    const Partition& boxes = endpoint == nullptr ? schedule.homes[schedule.home_of[port.outer]].boxes
                             : is_split          ? endpoint->unsplit_boxes
                                                 : endpoint->boxes;
    if (boxes.empty()) continue;
    const TilesOfShare tiles(pass, port, rank);
    const auto with_others = [&](const auto& count) {
      const auto weight = [&](int axis, Range held) -> Index {
        return count(is_split ? tiles.along_unsplit(schedule.split.value(), axis, held)
                              : tiles.along(axis, held));
      };
      return boxes.total(weight) - Partition(boxes[rank]).total(weight);
    };
    traffic.peers =
        std::max(traffic.peers, with_others([](Overlap overlap) { return overlap.pieces > 0 ? 1 : 0; }));
    traffic.leaves_lines |= !is_split && schedule.columns > 1 && !boxes.lines_up_with(pass.shares);
    traffic.messages += with_others([](Overlap overlap) { return overlap.pieces; });
    traffic.bytes += with_others([](Overlap overlap) { return overlap.indices; }) *
                     size_of(pass.job.arrays[port.array].type);
  }
  return traffic;
}

}  // namespace bigfft::detail
