#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/raw/raw.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::raw {
namespace {

class RawArray : public StoredArray {
 public:
  Index offset = 0;
  Access access() const override { return contiguous_access(*this, file, offset); }
};

}  // namespace

std::unique_ptr<ArrayFile> open(const std::filesystem::path& path, const Description& description) {
  const auto number = parse_number_type(description.type);
  if (!number) {
    throw InvalidArgument(
        fmt::format("`stored_as` {:.40}: expected a type as NumPy spells it, such as uint16, '>u2' or '<f4'",
                    description.type));
  }
  if (description.shape.empty())
    throw InvalidArgument("`stored_as` needs `dims`, the shape of the whole file");
  check_shape(description.shape, "shape in `dims`");
  if (description.offset < 0) throw InvalidArgument("`offset` cannot be negative");
  if (std::filesystem::is_directory(path))
    throw InvalidArgument(fmt::format("`stored_as` is for a file, and {} is a folder", path.string()));
  read_bytes(path, 0, 0);

  const auto present = static_cast<Index>(std::filesystem::file_size(path));
  const Index needed = product(description.shape) * number->size;
  if (present - needed != description.offset) {
    throw InvalidArgument(fmt::format(
        "{} has {} bytes, but {} {} values take {} after an offset of {}; correct `dims`, `stored_as` or "
        "`offset`{}",
        path.string(), present, shape_text(description.shape), number->name(), needed, description.offset,
        present >= needed ? fmt::format(", which would have to be {}", present - needed) : ""));
  }
  const auto array = std::make_shared<RawArray>();
  array->file = path;
  array->shape = description.shape;
  array->number = *number;
  array->offset = description.offset;
  return file_of({array}, path);
}

}  // namespace bigfft::detail::formats::raw
