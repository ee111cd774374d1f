#pragma once

#include "job/rewrites.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// An input or an output of a job, as the job with a split axis sees it. A buffer with no address means that
/// the array is in memory.
class SplitStore : public Store {
 public:
  /// Either of `source` and `sink` may be null. A file gives any box in one piece.
  SplitStore(Source* source, Sink* sink, const Split& split, bool output, bool is_file);

  Pieces read(const View& buffer) override;
  Pieces prepare(const View& buffer) override;
  void write(const Pieces& pieces) override;
  std::optional<Type> integers() const override { return source_->integers(); }
  std::optional<Rounding> rounding() override { return sink_->rounding(); }

 private:
  using Access = std::function<Pieces(const View&)>;
  Pieces find(const View& buffer, const Access& access) const;
  Pieces at_once(const View& buffer, const Access& access) const;
  Pieces in_memory(const Box& box, const Access& access) const;
  Pieces mirror_images(const Box& box) const;
  Pieces by_runs(const View& buffer, const Access& access) const;
  /// One index of `slow_`, in the array's own axes; and back.
  View joined(View view, Index slow) const;
  View parted(View view, Index slow) const;

  Source* source_;
  Sink* sink_;
  int axis_;
  int slow_;
  int fast_;
  Index period_;
  Index length_;
  bool is_file_;
  Index unfolded_length_;  ///< 0 unless this is a half spectrum that is read as a whole one.
};

}  // namespace bigfft::detail
