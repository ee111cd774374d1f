#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/json_attributes.hpp"
#include "formats/npy/npy.hpp"

namespace bigfft::detail::formats::npy {
namespace {

constexpr Index longest_header = 64 * KiB;

class NpyArray : public StoredArray {
 public:
  explicit NpyArray(const std::filesystem::path& path) {
    file = path;
    const std::string header = read_header();
    const std::string_view type = value_of(header, "descr");
    const bool quoted = type.find_first_of("'\"") == 0;
    const std::string_view code =
        quoted ? type.substr(1, type.find(type[0], 1) - 1) : type.substr(0, type.find(']') + 1);
    const auto parsed = parse_number_type(code);
    if (!parsed) {
      throw InvalidArgument(fmt::format(
          "{} has the type {:.60}; bigfft reads integers, floats and complex numbers", label(), code));
    }
    number = *parsed;
    const std::string_view order = value_of(header, "fortran_order");
    fortran_order_ = order.starts_with("True");
    if (!fortran_order_ && !order.starts_with("False")) refuse_damaged(label(), "its header gives no order");
    read_shape(value_of(header, "shape"));
    const std::size_t comment = header.find(attributes_comment);
    if (comment == std::string::npos) return;
    const Json described = parse_json(header.substr(comment + attributes_comment.size()), label());
    if (!described.is_object()) refuse_damaged(label(), "the attributes in its header are not JSON");
    attributes = attributes_from_json(described);
  }

  Access access() const override {
    return fortran_order_ ? fortran_access(*this, offset_) : contiguous_access(*this, file, offset_);
  }

 private:
  std::string read_header() {
    const std::string start = read_bytes(file, 0, 12);
    if (start.size() < 12) refuse_damaged(label(), "its header ends early");
    const int version = static_cast<unsigned char>(start[magic.size()]);
    if (version < 1 || version > 3)
      throw InvalidArgument(
          fmt::format("{} has NPY version {}; bigfft reads versions 1 to 3", label(), version));
    const Index length = version == 1 ? number_at<std::uint16_t>(start, 8, std::endian::little)
                                      : number_at<std::uint32_t>(start, 8, std::endian::little);
    if (length > longest_header)
      throw InvalidArgument(
          fmt::format("{} has a header of {} bytes, past the limit of 64 KiB", label(), length));
    offset_ = (version == 1 ? 10 : 12) + length;
    std::string header = read_bytes(file, offset_ - length, length);
    if (std::ssize(header) < length) refuse_damaged(label(), "its header ends early");
    return header;
  }

  /// The header is a Python dictionary. Returns all that follows a key.
  std::string_view value_of(std::string_view header, const char* key) const {
    const std::size_t at =
        std::min(header.find(fmt::format("'{}'", key)), header.find(fmt::format("\"{}\"", key)));
    const std::size_t colon = header.find(':', at);
    if (colon == std::string_view::npos) refuse_damaged(label(), fmt::format("its header has no {}", key));
    return trimmed(header.substr(colon + 1));
  }

  void read_shape(std::string_view tuple) {
    const std::size_t end = tuple.find(')');
    if (!tuple.starts_with('(') || end == std::string_view::npos)
      refuse_damaged(label(), "its shape is not a tuple");
    std::vector<std::string_view> terms = split(tuple.substr(1, end - 1), ',');
    if (trimmed(terms.back()).empty()) terms.pop_back();
    for (std::string_view term : terms) {
      if (term.ends_with('L')) term.remove_suffix(1);  // Python 2's long integers
      shape.push_back(to_number<Index>(term).value_or(-1));
      if (shape.back() < 0) refuse_damaged(label(), "its shape is not a list of lengths");
    }
  }

  Index offset_ = 0;
  bool fortran_order_ = false;
};

}  // namespace

bool recognises(const std::filesystem::path& /*path*/, std::string_view start) {
  return start.starts_with(magic);
}

std::unique_ptr<ArrayFile> open(const std::filesystem::path& path) {
  return file_of({std::make_shared<NpyArray>(path)}, path);
}

}  // namespace bigfft::detail::formats::npy
