#pragma once

#include <mpi.h>

#include <bigfft/bigfft.hpp>

/// Transforms spread over MPI ranks. Every call that takes a communicator, and every execution, is
/// collective, and an error on one rank is thrown on all. Only the calling thread calls MPI, so
/// MPI_THREAD_FUNNELED is enough.
namespace bigfft {

namespace mpi {

/// The part of the global arrays that this rank holds, in host or device memory. Over all ranks the boxes
/// tile each array; a box may be empty.
struct Layout {
  std::optional<Box> input{};   ///< Default: `slab` along the first axis.
  std::optional<Box> output{};  ///< Default: the same.
  /// Changes the default for a spectrum, output or input, to slabs along the second axis, which saves an
  /// exchange. The order of the axes in memory stays as it is.
  bool transposed = false;
};

/// The share of `rank` when `shape` is cut along `axis` as evenly as it can be.
BIGFFT_API Box slab(const Shape& shape, int rank, int ranks, int axis = 0);

/// The share of `rank` in pencils that are whole along `axis`. The first other axis is cut into `rows`, and
/// the second into `ranks / rows`, along which ranks follow each other. With 0 rows the grid is the squarest.
BIGFFT_API Box pencil(const Shape& shape, int rank, int ranks, int axis = -1, int rows = 0);

/// Fills in this rank's defaults: the node's GPUs in turn, and its part of the cores, the GPU's memory and
/// the RAM that it shares with other ranks. Make the rank's Context from the result.
BIGFFT_API Options share_node(MPI_Comm communicator, const Options& options = {});

/// The problem or field describes the global array, but its strides and padded rows are those of this rank's
/// own parts.
class BIGFFT_API Plan {
 public:
  Plan(Context& context, MPI_Comm communicator, const Problem& problem, const Layout& layout = {});
  /// Every rank passes the whole kernel of a convolution.
  Plan(Context& context, MPI_Comm communicator, const Field& field, const Operation& operation,
       const Layout& layout = {});

  /// The output may be the input array, if that has room for the larger. The pointer for an empty box may be
  /// null.
  Report execute(Input input, Output output, const Monitor& monitor = {}) const;
  const Box& input_box() const;
  const Box& output_box() const;
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  std::shared_ptr<detail::ArrayPlan> plan_;
};

class BIGFFT_API SpectrumPlan {
 public:
  SpectrumPlan(Context& context, MPI_Comm communicator, const Field& field, const Shells& shells = {},
               const Layout& layout = {});

  /// Every rank gets the whole result.
  PowerSpectrum execute(Input input, const Monitor& monitor = {}) const;
  PowerSpectrum execute_pair(Input first, Input second, const Monitor& monitor = {}) const;
  const Box& input_box() const;
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  std::shared_ptr<detail::ArrayPlan> plan_;
};

/// Both inputs have the layout's input box.
class BIGFFT_API CorrelationPlan {
 public:
  CorrelationPlan(Context& context, MPI_Comm communicator, const Field& field,
                  const Correlation& correlation = {}, const Layout& layout = {});

  /// Every rank gets the peak.
  Peak execute(Input first, Input second, Output output, const Monitor& monitor = {}) const;
  const Box& input_box() const;
  const Box& output_box() const;
  const PlanArrays& arrays() const;
  const Report& report() const;

 private:
  std::shared_ptr<detail::ArrayPlan> plan_;
};

/// The part that this rank holds of every field of a pipeline, and of every spectrum.
struct PipelineLayout {
  std::optional<Box> field{};     ///< Default: `slab` along the first axis.
  std::optional<Box> spectrum{};  ///< Default: the same or, if `transposed`, along the second.
  bool transposed = false;
};

/// The pipeline describes the global arrays, and the strides this rank's parts of them. A function gets
/// global boxes, and any rank may get any box.
class BIGFFT_API PipelinePlan {
 public:
  PipelinePlan(Context& context, MPI_Comm communicator, const Pipeline& pipeline,
               const PipelineLayout& layout = {}, const PipelineStrides& strides = {});

  Report execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                 const Monitor& monitor = {}) const;
  const Box& field_box() const { return field_box_; }
  const Box& spectrum_box() const { return spectrum_box_; }
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  Box field_box_;
  Box spectrum_box_;
  std::shared_ptr<detail::ArrayPlan> plan_;
};

}  // namespace mpi
}  // namespace bigfft
