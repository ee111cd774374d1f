#pragma once

#include <bigfft/bigfft.hpp>

#include "job/job.hpp"
#include "recipes/pipeline.hpp"

namespace bigfft::detail {

/// An array that the caller passes, as the caller describes it.
struct Argument {
  std::string name{};
  Shape shape{};  ///< Of the whole array. The job may read only its corner.
  Type type = Type::complex64;
  Shape strides{};  ///< In elements, of this rank's part. Empty means dense, or padded if in place.
  bool is_spectrum = false;
  bool spare = false;  ///< May be overwritten.
  /// Set for an array that is given once, with the plan, and whole on every rank.
  std::optional<const void*> address{};
  /// Set if it is expected to be a store, to that store's chunks. Any other execution plans again.
  std::optional<Shape> chunks{};
};

/// A job on the caller's arrays.
struct Call {
  Job job{};
  std::vector<Argument> inputs{};
  std::vector<Argument> outputs{};
  Problem problem{};      ///< What `Plan::problem` gives.
  bool in_place = false;  ///< A real array without strides then has rows padded along `halved_axis`.
  int halved_axis = -1;
  bool on_device = false;

  explicit Call(const Problem& transform);
  explicit Call(const Sequence& sequence);
  Call(const Field& field, const Operation& operation, bool follows_strides);
  Call(const Field& field, const Shells& shells, bool follows_strides);
  Call(const Field& field, const Correlation& correlation, bool follows_strides);
  Call(const PipelineState& pipeline, const PipelineStrides& strides);

 private:
  template <class Request>
  void add_transform_arguments(const Request& request, Shape input_shape);
  void add_field(const Field& field);
};

}  // namespace bigfft::detail
