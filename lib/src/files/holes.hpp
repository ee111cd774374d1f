#pragma once

#include "execution/team.hpp"
#include "job/job.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// Reads an array whose missing cells are NaN, and gives each the mean of its batch's other cells.
class MeanFilledSource : public Source {
 public:
  /// A batch is whole along `axes`.
  MeanFilledSource(std::unique_ptr<Source> source, const Array& array, const std::vector<int>& axes);

  static Index bytes_for(const Array& array, const std::vector<int>& axes);

  /// Collective: reads the whole array once, in tiles that fit `buffer`. A batch with no valid cell gets the
  /// mean of all. Throws InvalidArgument, with the array's `name`, if there is none at all.
  void find_means(const std::string& name, const Shape& grain, std::span<std::byte> buffer, Team& team,
                  const std::function<void()>& tick);
  Pieces read(const View& buffer) override;

 private:
  template <class Body>
  void for_each_cell(const View& values, const Body& body);

  std::unique_ptr<Source> source_;
  Array array_;
  Shape batch_strides_;  ///< In `sums_`; 0 along a batch's own axes.
  /// For each batch, the two parts of its sum and its count. `find_means` then divides the first by the last.
  std::vector<double> sums_;
};

}  // namespace bigfft::detail
