#include "files/open/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "files/open/metadata.hpp"
#include "geometry/copy.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Values that the job holds, which stand in for the file that they were made from.
class HeldKernel : public InputArray {
 public:
  HeldKernel(std::unique_ptr<InputArray> file, Array array, Index measured_values)
      : file_(std::move(file)), array_(std::move(array)), measured_values_(measured_values) {}

  Shape grain() const override { return Shape(array_.shape.size(), 1); }
  /// Preparing it takes three copies in double precision. A little is lost in the size of the process.
  Index reader_bytes() const override {
    const Index values = std::max(measured_values_, product(array_.shape));
    return std::max<Index>(0, 3 * values * Index{sizeof(double)} - 8 * MiB);
  }
  std::string identity() const override {
    const std::string_view bytes(static_cast<const char*>(array_.values.get()), array_.bytes());
    return fmt::format("{} prepared {:x}", file_->identity(), std::hash<std::string_view>()(bytes));
  }
  std::vector<std::string> files() const override { return file_->files(); }
  std::unique_ptr<Source> open(int /*readers*/) const override {
    auto* values = static_cast<std::byte*>(const_cast<void*>(array_.values.get()));
    return std::make_unique<Copier>(dense_view(values, array_.type, box_of(array_.shape)));
  }

 private:
  class Copier : public Source {
   public:
    explicit Copier(View values) : values_(std::move(values)) {}

    Pieces read(const View& buffer) override {
      if (buffer.box.size() > 0) copy(values_.part(buffer.box), buffer);
      return {buffer};
    }

   private:
    View values_;
  };

  std::unique_ptr<InputArray> file_;
  Array array_;
  Index measured_values_;
};

/// Whether it has the transformed axes, or all of the field's with a length of 1 along the batches.
bool suits(Shape kernel, const AxisChoice& field) {
  if (kernel.size() != field.shape.size()) return kernel.size() == field.axes.size();
  for (const int axis : field.axes) kernel[axis] = 1;
  return product(kernel) == 1;
}

/// A file may have further axes of length 1, such as a hyperstack's one channel.
std::vector<int> axes_of_kernel(const Shape& shape, const formats::Metadata& metadata,
                                const AxisChoice& field) {
  std::vector<int> all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (suits(shape, field)) return all;
  std::vector<int> kept = all;
  std::erase_if(kept, [&](int axis) {
    return shape[axis] == 1 && (shape.size() != field.shape.size() ||
                                role_of(metadata.axes.at(axis)) != formats::AxisRole::unknown);
  });
  return kept.size() == field.axes.size() ? kept : all;
}

}  // namespace

KernelFile::KernelFile(const Setter& parameter, const FileArray& source, const MainInput& input,
                       std::vector<std::string>& warnings)
    : array_({source.file, source.dataset, '`' + parameter.name + "_dataset`"}) {
  const formats::Metadata metadata{.axes = axes_beside(input, array_)};
  const AxisChoice& field = input.choice();
  axes_ = axes_of_kernel(array_.shape(), metadata, field);
  const Shape shape = operand(input.type()).shape;
  input.blame_labels_unless(suits(shape, field),
                            fmt::format("the shape {} of {}", shape_text(array_.shape()), array_.label()));
  if (!suits(shape, field)) return;  // The recipe says what it needs.

  std::vector<formats::Axis> grid(axes_.size());
  std::ranges::transform(axes_, grid.begin(), [&](int axis) { return metadata.axes.at(axis); });
  require_same_order(input.metadata(), field.axes, grid, array_.label());
  if (parameter.most_values == 0) {
    require_same_steps(input.metadata(), field.axes, grid, shape, array_.label());
    return;
  }
  steps_ = relative_steps(input.metadata(), field.axes, grid);
  if (array_.number().complex)
    throw InvalidArgument(
        fmt::format("`{}` must be real, and {} is complex", parameter.name, array_.label()));
  if (product(shape) > parameter.most_values) {
    throw InvalidArgument(fmt::format("`{}` may have {} values, and {} has {}; crop it to where it has light",
                                      parameter.name, parameter.most_values, array_.label(), product(shape)));
  }
  // A dry run reads it too, as its values can change the plan.
  file_ = array_.input({.shape = shape, .type = Type::float64, .is_kernel = true}, warnings);
  values_.resize(product(shape));
  file_->open(1)->read(
      dense_view(reinterpret_cast<std::byte*>(values_.data()), Type::float64, box_of(shape)));
}

Operand KernelFile::operand(Type field_type) const {
  Shape shape(axes_.size());
  std::ranges::transform(axes_, shape.begin(), [&](int axis) { return array_.shape()[axis]; });
  if (is_read_whole()) return {values_.data(), shape};
  return {nullptr, shape, type_with(array_.number().complex, is_double(field_type))};
}

std::unique_ptr<InputArray> KernelFile::stand_in(const Array& made) {
  return std::make_unique<HeldKernel>(std::move(file_), made, std::ssize(values_));
}

}  // namespace bigfft::detail
