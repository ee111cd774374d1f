#pragma once

#include "engines/cuda/lowering/lowered_pass.hpp"
#include "engines/cuda/lowering/placer.hpp"

namespace bigfft::detail {

/// Writes the launches for one shape of tile. A step's `position` is its place in the order of the sweeps.
class ListWriter {
 public:
  ListWriter(const Pass& pass, const LoweredPass& lowered, const SweepOrder& order, const Shape& tile,
             const WorkspaceQuery& workspace, const CardLimits& limits);
  LaunchList write() &&;

 private:
  const Step& step_at(int position) const { return job_.steps[steps_[position]]; }
  void find_targets();
  void emit(Launch launch, double sweeps = 1, Index launches = 1);
  void transfer(int port);
  void move(int array, Placer::Kind kind = Placer::Kind::any);
  void finish();

  /// The output's memory in which an array can lie from the step at `position` on, if that is free.
  std::optional<TileLocation> destination(int array, int position) const;
  /// Finds room for an array that a launch makes while it reads `sources`, along `axis` if it has one.
  TileLocation place(int array, int position, const std::vector<TileLocation>& sources, int axis,
                     const View& layout);
  /// These return the position after the steps that they took, or their own if they took none.
  int add_step(int position);
  int add_lines(int position);

  // In cufft_launches.cpp.
  /// A value that transforms are being applied to.
  struct Current {
    TileLocation location;
    bool owned;    ///< No other step needs it, and it is not an input.
    double scale;  ///< Still to be applied.
  };
  const Transform& transform_at(int position) const { return *step_at(position).as<Transform>(); }
  int add_transforms(int position);
  void add_trig(Current& current, int position);
  int add_dfts(Current& current, int position);
  bool joins_plan(int position) const;
  void prepare(Current& current, int position);
  bool try_plan(Current& current, int position, int count);
  void make_lines(Current& current, int position, bool mapped);
  void add_batches(Current& current, const Transform& fft);
  bool cufft_accepts(const FftShape& shape) const;
  void rearrange(Current& current, const TileLocation& to, int step = -1, bool after = false);
  void replace(Current& current, const TileLocation& next);
  TileLocation result_of(int position);

  const Pass& pass_;
  const Job& job_;
  const LoweredPass& lowered_;
  const SweepOrder& order_;
  const WorkspaceQuery& workspace_;
  const CardLimits& limits_;
  Placer placer_;
  std::vector<int> steps_;                         ///< For each position, like the next.
  std::vector<const SweepOrder::Group*> kernels_;  ///< The line kernel that starts there, or null.
  std::vector<int> last_uses_;                     ///< For each array, like the next two.
  std::vector<int> targets_;  ///< The port that it reaches if the later steps work in place, or -1.
  std::vector<TileLocation> at_;
  int last_read_ = 0;  ///< Until the step at this position, no output may be written.
  LaunchList list_;
};

}  // namespace bigfft::detail
