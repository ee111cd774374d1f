#include <algorithm>
#include <limits>

#include "geometry/view.hpp"
#include "recipes/parts.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {

Job correlation_job(const Field& field, const Correlation& correlation, bool with_itself) {
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, FieldGrid(field).axes());
  Job job;
  const int first = job.transform(job.input({field.shape, field.type, "input"}), forward);
  const int second =
      with_itself ? first : job.transform(job.input({field.shape, field.type, "second input"}), forward);
  const Formula product = correlation.phase ? Formula(PhaseProduct()) : ConjugateProduct();
  const int result = job.transform(job.pointwise({product}, {first, second}), undoing(forward));
  job.output(result);
  std::vector<FrequencyAxis> offsets;
  for (const Index stride : dense_strides(field.shape, 1))
    offsets.push_back({1, static_cast<double>(stride)});
  job.reduce({PeakSearch(), offsets}, {result});
  return job;
}

Peak peak_of(const Job& job, const std::vector<double>& sums) {
  const std::vector<int> order = inverse_order(job.caller_axes);
  const Shape shape = picked(job.output_array().shape, order);
  const double rounding = with_precision(job.output_array().type, []<class Real>(Real) -> double {
    return 8 * std::numeric_limits<Real>::epsilon();
  });
  Peak peak{.height = sums[0], .distinct = sums[0] - sums[2] > rounding * std::abs(sums[0])};
  auto offset = static_cast<Index>(sums[1]) - 1;
  for (auto axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    const Index index = offset % shape[axis];
    if (has(job.transformed_axes(), order[axis]))
      peak.shift.push_back(2 * index < shape[axis] ? index : index - shape[axis]);
  }
  std::ranges::reverse(peak.shift);
  return peak;
}

}  // namespace bigfft::detail
