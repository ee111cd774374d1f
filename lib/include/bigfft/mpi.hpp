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

/// The part that this rank holds of every field of a pipeline, and of every spectrum.
struct PipelineLayout {
  std::optional<Box> field{};     ///< Default: `slab` along the first axis.
  std::optional<Box> spectrum{};  ///< Default: the same or, if `transposed`, along the second.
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

/// The task describes the global arrays, but its strides and padded rows are those of this rank's own parts.
/// Every rank gives a whole kernel, and gets all the results. A function gets global boxes, and any rank may
/// get any box. An output may be the input array, if that has room for the larger. The pointer for an empty
/// box may be null.
class BIGFFT_API Plan : public bigfft::Plan {
 public:
  Plan(Context& context, MPI_Comm communicator, const Task& task, const Layout& layout = {});
  Plan(Context& context, MPI_Comm communicator, const Problem& problem, const Layout& layout = {})
      : Plan(context, communicator, Task(problem), layout) {}
  Plan(Context& context, MPI_Comm communicator, const Field& field, const Operation& operation,
       const Layout& layout = {})
      : Plan(context, communicator, Task(field, operation), layout) {}
};

/// A plan whose layout goes by fields and spectra, and not by inputs and outputs.
class BIGFFT_API PipelinePlan : public bigfft::Plan {
 public:
  PipelinePlan(Context& context, MPI_Comm communicator, const Pipeline& pipeline,
               const PipelineLayout& layout = {}, const PipelineStrides& strides = {});

  const Box& field_box() const { return field_box_; }
  const Box& spectrum_box() const { return spectrum_box_; }

 private:
  Box field_box_;
  Box spectrum_box_;
};

struct SpectrumPlan : bigfft::SpectrumPlan {
  SpectrumPlan(Context& context, MPI_Comm communicator, const Field& field, const Shells& shells = {},
               const Layout& layout = {})
      : bigfft::SpectrumPlan(mpi::Plan(context, communicator, field, shells, layout)) {}
};

struct CorrelationPlan : bigfft::CorrelationPlan {
  CorrelationPlan(Context& context, MPI_Comm communicator, const Field& field,
                  const Correlation& correlation = {}, const Layout& layout = {})
      : bigfft::CorrelationPlan(mpi::Plan(context, communicator, field, correlation, layout)) {}
};

/// What that plan would need on the rank that needs the most. Allocates no buffers. Take the options from
/// `share_node`.
BIGFFT_API Report estimate(MPI_Comm communicator, const Task& task, const Options& options = {},
                           const Layout& layout = {});

}  // namespace mpi
}  // namespace bigfft
