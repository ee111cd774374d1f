#include "stores/split_store.hpp"

#include <algorithm>
#include <iterator>

namespace bigfft::detail {

SplitStore::SplitStore(Source* source, Sink* sink, const Split& split, bool output, bool is_file)
    : source_(source),
      sink_(sink),
      axis_(split.axis),
      slow_(split.slow_axis(output)),
      fast_(split.fast_axis(output)),
      period_(split.period(output)),
      length_(split.length(output)),
      is_file_(is_file),
      unfolded_length_(split.unfolds && !output ? split.rows * split.columns : 0) {}

View SplitStore::joined(View view, Index slow) const {
  if (view.data != nullptr) view.data += (slow - view.box.begin[slow_]) * view.strides[slow_];
  for (Shape* corner : {&view.box.begin, &view.box.end}) {
    (*corner)[fast_] = std::min(length_, (*corner)[fast_] + slow * period_);
    corner->erase(corner->begin() + slow_);
  }
  if (!view.strides.empty()) view.strides.erase(view.strides.begin() + slow_);
  return view;
}

View SplitStore::parted(View view, Index slow) const {
  view.box.begin[axis_] -= slow * period_;
  view.box.end[axis_] -= slow * period_;
  view.strides.insert(view.strides.begin() + slow_, view.strides[axis_] * period_);
  view.box.begin.insert(view.box.begin.begin() + slow_, slow);
  view.box.end.insert(view.box.end.begin() + slow_, slow + 1);
  return view;
}

// One view for the indices that the array has in full, and one for a last that it has in part.
Pieces SplitStore::in_memory(const Box& box, const Access& access) const {
  const Index full =
      std::clamp(ceil_div(length_ - box.end[fast_] + 1, period_), box.begin[slow_], box.end[slow_]);
  Pieces pieces;
  for (const auto& [first, end] :
       {std::pair(box.begin[slow_], full), std::pair(full, std::min(full + 1, box.end[slow_]))}) {
    const View run = joined({.box = box}, first);
    if (first == end || run.box.size() == 0) continue;
    pieces.push_back(parted(access(run).at(0), first));
    pieces.back().box.end[slow_] = end;
  }
  return pieces;
}

// Mode k past the half lies at n - k. One view is for a run that is partly past it, and one for those after.
Pieces SplitStore::mirror_images(const Box& box) const {
  const Index past =
      std::clamp(ceil_div(length_ - box.begin[fast_], period_), box.begin[slow_], box.end[slow_]);
  const Index first_past = std::max(box.begin[fast_], length_ - (past - 1) * period_);
  Pieces pieces;
  for (const Box& part :
       {with_range(with_range(box, slow_, past - 1, past), fast_, first_past, box.end[fast_]),
        with_range(box, slow_, past, box.end[slow_])}) {
    if (part.begin[slow_] < box.begin[slow_] || part.extent(fast_) <= 0 || part.extent(slow_) == 0) continue;
    const Index image = unfolded_length_ - part.begin[fast_] - part.begin[slow_] * period_;
    const Box corner = with_range(joined({.box = part}, 0).box, axis_, image, image + 1);
    View& piece = pieces.emplace_back(parted(source_->read({.box = corner}).at(0), 0));
    piece.box = part;
    for (const int axis : {slow_, fast_}) piece.strides[axis] = -piece.strides[axis];
  }
  return pieces;
}

// The runs lie one after the other in the buffer, so those that are filled whole make one view.
Pieces SplitStore::by_runs(const View& buffer, const Access& access) const {
  const Index run_bytes = buffer.bytes() / buffer.box.extent(slow_);
  Pieces pieces;
  bool last_grows = false;
  for (Index slow = buffer.box.begin[slow_]; slow < buffer.box.end[slow_]; ++slow) {
    const View room = dense_view(buffer.data + (slow - buffer.box.begin[slow_]) * run_bytes, buffer.type,
                                 joined({.box = buffer.box}, slow).box, buffer.place);
    if (room.box.size() == 0) break;
    const Pieces found = access(room);
    const bool fills = found.size() == 1 && found[0].data == room.data && room.bytes() == run_bytes;
    if (fills && last_grows) {
      ++pieces.back().box.end[slow_];
      continue;
    }
    for (const View& piece : found) pieces.push_back(parted(piece, slow));
    if (fills) pieces.back().strides[slow_] = run_bytes;
    last_grows = fills;
  }
  return pieces;
}

// Whole runs that follow each other are one box of the file.
Pieces SplitStore::at_once(const View& buffer, const Access& access) const {
  Box all = joined({.box = buffer.box}, buffer.box.begin[slow_]).box;
  all.end[axis_] = std::min(length_, buffer.box.end[slow_] * period_);
  const View found = access(dense_view(buffer.data, buffer.type, all, buffer.place)).at(0);
  return in_memory(buffer.box, [&](const View& run) { return Pieces{found.part(run.box)}; });
}

Pieces SplitStore::find(const View& buffer, const Access& access) const {
  if (buffer.data == nullptr) return in_memory(buffer.box, access);
  return is_file_ && buffer.box.extent(fast_) == period_ ? at_once(buffer, access) : by_runs(buffer, access);
}

Pieces SplitStore::read(const View& buffer) {
  Pieces pieces = find(buffer, [&](const View& part) { return source_->read(part); });
  if (unfolded_length_ > 0) std::ranges::move(mirror_images(buffer.box), std::back_inserter(pieces));
  return pieces;
}

Pieces SplitStore::prepare(const View& buffer) {
  return find(buffer, [&](const View& part) { return sink_->prepare(part); });
}

void SplitStore::write(const Pieces& pieces) {
  if (is_file_ && !pieces.empty() && pieces[0].box.extent(fast_) == period_) {
    View all = joined(pieces[0], pieces[0].box.begin[slow_]);
    all.box.end[axis_] = joined(pieces.back(), pieces.back().box.end[slow_] - 1).box.end[axis_];
    return sink_->write({all});
  }
  for (const View& piece : pieces) {
    for (Index slow = piece.box.begin[slow_]; slow < piece.box.end[slow_]; ++slow)
      sink_->write({joined(piece, slow)});
  }
}

}  // namespace bigfft::detail
