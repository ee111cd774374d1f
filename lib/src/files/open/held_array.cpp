#include "files/open/held_array.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "geometry/copy.hpp"

namespace bigfft::detail {
namespace {

class HeldArray : public InputArray {
 public:
  HeldArray(Array array, std::vector<std::unique_ptr<InputArray>> origins, Index working_values)
      : array_(std::move(array)), origins_(std::move(origins)), working_values_(working_values) {}

  Shape grain() const override { return Shape(array_.shape.size(), 1); }
  /// A little is lost in the size of the process.
  Index reader_bytes() const override {
    return std::max<Index>(0, working_values_ * Index{sizeof(double)} - 8 * MiB);
  }
  std::string identity() const override {
    std::string text;
    for (const auto& origin : origins_) text += origin->identity() + ' ';
    const std::string_view bytes(static_cast<const char*>(array_.values.get()), array_.bytes());
    return fmt::format("{}prepared {:x}", text, std::hash<std::string_view>()(bytes));
  }
  std::vector<std::string> files() const override {
    std::vector<std::string> all;
    for (const auto& origin : origins_) std::ranges::move(origin->files(), std::back_inserter(all));
    return all;
  }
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

  Array array_;
  std::vector<std::unique_ptr<InputArray>> origins_;
  Index working_values_;
};

}  // namespace

std::unique_ptr<InputArray> held_array(Array array, std::vector<std::unique_ptr<InputArray>> origins,
                                       Index working_values) {
  return std::make_unique<HeldArray>(std::move(array), std::move(origins), working_values);
}

}  // namespace bigfft::detail
