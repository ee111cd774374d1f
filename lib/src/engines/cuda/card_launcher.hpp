#pragma once

#include "engines/cuda/gpu.hpp"
#include "engines/cuda/lowering/lowered_pass.hpp"
#include "expr/cuda/kernel.hpp"

namespace bigfft::detail {

/// How a lane's slot holds a tile while it crosses the link: dense in the order of the host's array, and in
/// its integers if it has those.
View as_on_link(const View& slot, const Pieces& pieces);
/// Where such a slot of rounded integers holds the two counts of their misfits: in the room that they spare.
Index* misfits_after(const View& linked);

/// Queues a pass's launches on the GPU's stream. It holds their cuFFT plans and compiled kernels.
class CardLauncher final : public Launcher {
 public:
  /// Compiles on the threads, and loads on the current GPU.
  CardLauncher(Gpu& gpu, const Pass& pass, const LoweredPass& lowered, ThreadPool& threads);

  /// As a Program's.
  void begin(std::byte* memory, std::span<double> numbers);
  void end() const;

  /// If the pass streams, the pieces on the host are the lane's to copy, before and after the launches.
  void transfer(const Port& port, const Pieces& pieces, const View& slot, std::byte* spare) override;
  void rearrange(const View& from, const View& to, double scale, int axis, const AxisMap& map) override;
  void mix(const View& from, const View& to, int axis, const TrigRule& rule, bool into_fft) override;
  void make_hermitian(const View& spectrum, const Launch::HermitianEnds& ends) override;
  void clear(std::byte* data, Index bytes) override;
  void fft(const FftShape& shape, Direction direction, std::byte* from, std::byte* to) override;
  void step(int index, const std::vector<View>& views) override;
  void lines(const Launch::Lines& lines, const std::vector<View>& views) override;

 private:
  template <class Kernel>
  struct Compiled {
    Kernel kernel;
    CompiledKernel code{};
  };

  void add_formula(int index);
  void copy_with_host(const View& from, const View& to, bool download) const;
  double* sums_of(int step) const { return reinterpret_cast<double*>(memory_) + sums_at_[step]; }

  Gpu& gpu_;
  const Pass& pass_;
  const LoweredPass& lowered_;
  std::map<FftShape, std::shared_ptr<FftPlan>> plans_;
  std::map<int, Compiled<expr::Kernel>> formulas_;  ///< By step. A copy needs none.
  std::map<const Launch::Lines*, Compiled<CardLines>> line_kernels_;
  std::vector<Index> sums_at_;  ///< For each step.
  std::byte* memory_ = nullptr;
  std::span<double> numbers_;
};

}  // namespace bigfft::detail
