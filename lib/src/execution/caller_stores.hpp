#pragma once

#include "job/call.hpp"
#include "schedule/setting.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// Which of a call's arrays are the caller's stores, as far as that bears on the schedule.
class StoreUse {
 public:
  /// As the call's arguments expect.
  explicit StoreUse(const Call& call);
  /// In one execution, whose counts of arrays are right. Throws InvalidArgument for stores that cannot serve.
  StoreUse(const Call& call, std::span<const Input> inputs, std::span<const Output> outputs);

  bool any() const { return !stores_.empty(); }
  /// Whether some store is both an input and an output.
  bool aliased() const;
  /// The setting of arrays in memory, with these in stores instead.
  Setting applied_to(Setting setting) const;
  bool operator==(const StoreUse&) const = default;

 private:
  struct Stored {
    bool written = false;
    std::size_t index = 0;
    Shape grain{};               ///< In the job's order of axes.
    std::optional<int> alias{};  ///< The first input that is the same store, if an output is too.
    bool operator==(const Stored&) const = default;
  };
  void add(const Call& call, bool written, std::size_t index, const Shape& chunks, std::optional<int> alias);

  std::vector<Stored> stores_;
};

/// What tiles of the argument must not cut, for a store with these chunks, or none. Throws InvalidArgument.
Shape grain_of(const Shape& chunks, const Argument& argument);

/// The caller's store as the job sees it: in the job's order of axes, and of the job's type. The arguments
/// must outlive it.
std::unique_ptr<Store> open_store(ArrayStore& store, const Argument& argument,
                                  const std::vector<int>& caller_axes);

}  // namespace bigfft::detail
