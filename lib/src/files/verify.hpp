#pragma once

#include <memory>
#include <vector>

#include "job/job.hpp"
#include "stores/store.hpp"
#include "support/thread_pool.hpp"

namespace bigfft::detail {

/// Checks sampled outputs of a plain transform against direct sums in double precision. Inputs are added a
/// tile at a time, in any order and on any rank; the sums of all ranks add up.
class Verifier {
 public:
  explicit Verifier(const Job& job);
  ~Verifier();

  /// `tile` is dense, in the job's input type, and any box of the input.
  void add(const View& tile, ThreadPool& pool);
  /// Of a size that depends on the constructor's arguments alone.
  std::vector<double> sums() const;
  /// The relative L2 error of the samples in `output`, given the sums over the whole input.
  double error(const std::vector<double>& sums, Source& output) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bigfft::detail
