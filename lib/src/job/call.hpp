#pragma once

#include <bigfft/bigfft.hpp>

#include "job/job.hpp"

namespace bigfft::detail {

/// An array that the caller passes, as the caller describes it.
struct Argument {
  std::string name{};
  Shape shape{};  ///< Of the whole array. The job may read only its corner.
  Type type = Type::complex64;
  Shape strides{};  ///< In elements, of this rank's part. Empty means dense, or padded if in place.
  bool is_spectrum = false;
  bool may_overwrite = false;
  /// Set for an array that is given once, with the plan, and whole on every rank.
  std::optional<const void*> address{};
  /// Set if it is expected to be a store, to that store's chunks. Any other execution plans again.
  std::optional<Shape> chunks{};
  bool is_whole_on_every_rank = false;
  bool is_first_input = false;  ///< An output that is expected to be that input's array or store.
  /// In a call with named arrays: which of them it is, or is a layer of. `chunks` are those of all layers.
  std::size_t named = 0;
  std::optional<Index> layer{};
};

/// What the caller passes, where that is not just the job's arrays: a stack is several of those, and an input
/// that nothing reads is none.
struct NamedArrays {
  std::vector<Argument> inputs{};
  std::vector<Argument> outputs{};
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
  /// Turns the job's sums into a report's results and messages. It gets the job as it was planned.
  std::function<void(const Job& job, const std::vector<double>& sums, Report& report)> conclude{};
  /// Judges the job's `checked_sums`, and throws InvalidArgument. What it returns, if anything, ends a
  /// warning that starts with the input's name.
  std::function<std::string(std::span<const double> sums)> check_input{};
  std::optional<NamedArrays> named{};
  /// For a call whose numbers have names: see `numbers`.
  std::function<std::vector<double>(const Numbers& changed)> own_numbers{};

  /// The job's numbers at the start of an execution. Throws InvalidArgument for what cannot be `changed`.
  std::vector<double> numbers(const Numbers& changed = {}) const;
  Outline outline() const;
  /// Its results follow from its numbers alone, so there is nothing to plan.
  bool is_idle() const { return job.steps.empty(); }
};

}  // namespace bigfft::detail
