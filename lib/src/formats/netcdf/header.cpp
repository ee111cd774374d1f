#include "formats/netcdf/header.hpp"

#include <fmt/format.h>
#include <utility>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats::netcdf {
namespace {

constexpr Index longest_header = 16 * MiB;
constexpr Index longest_attribute = 16 * KiB;
constexpr Index largest_count = Index{1} << 60;

enum ListTag : std::uint32_t { dimension_list = 10, variable_list = 11, attribute_list = 12 };

class HeaderReader {
 public:
  explicit HeaderReader(const std::filesystem::path& path) : path_(path), version_(take(4)[3]) {}

  Header read() && {
    const std::string_view records = take(version_ == 5 ? 8 : 4);
    // A file that is still being streamed has not counted its records.
    const bool counted = records.find_first_not_of('\xff') != std::string_view::npos;
    Index record_count = counted ? count_in(records) : 0;
    for (Index i = list(dimension_list); i > 0; --i) {
      header_.dimension_names.push_back(name());
      lengths_.push_back(count());
    }
    attributes();
    for (Index i = list(variable_list); i > 0; --i) {
      header_.variables.push_back(variable());
      header_.positions.emplace(header_.variables.back().name, header_.variables.size() - 1);
    }
    // Records are padded to 4 bytes, unless one variable has them all.
    if (record_variables_ == 1) header_.record_bytes = unpadded_record_bytes_;

    for (Variable& variable : header_.variables) {
      if (!variable.has_records) continue;
      if (!counted && record_count == 0 && header_.record_bytes > 0)
        record_count =
            std::max<Index>(0, std::filesystem::file_size(path_) - variable.offset) / header_.record_bytes;
      variable.shape[0] = record_count;
    }
    return std::move(header_);
  }

 private:
  [[noreturn]] void refuse(const char* fault) const {
    refuse_damaged(path_.string(), fmt::format("its header {}", fault));
  }

  /// Valid until the next call. Everything is padded to 4 bytes.
  std::string_view take(Index bytes) {
    if (bytes > longest_header - position_) {
      throw InvalidArgument(
          fmt::format("{} is damaged, or has a header past the limit of 16 MiB", path_.string()));
    }
    const Index end = position_ + round_up(bytes, 4);
    if (end > std::ssize(bytes_)) bytes_ += read_bytes(path_, std::ssize(bytes_), end);
    if (end > std::ssize(bytes_)) refuse("ends early");
    return std::string_view(bytes_).substr(std::exchange(position_, end), bytes);
  }

  Index count_in(std::string_view bytes) const {
    const std::uint64_t value = bytes.size() == 8 ? number_at<std::uint64_t>(bytes, 0, std::endian::big)
                                                  : number_at<std::uint32_t>(bytes, 0, std::endian::big);
    if (value > largest_count) refuse("has a length that cannot be");
    return static_cast<Index>(value);
  }
  Index count() { return count_in(take(version_ == 5 ? 8 : 4)); }
  std::string name() { return std::string(take(count())); }

  Index list(ListTag tag) {
    const Index found = count_in(take(4));
    const Index items = count();
    if (found != tag && (found != 0 || items != 0)) refuse("has its lists out of order");
    return items;
  }

  std::optional<NumberFormat> type() {
    constexpr std::array<const char*, 11> codes{"i1", "",    ">i2", ">i4", ">f4", ">f8",
                                                "u1", ">u2", ">u4", ">i8", ">u8"};
    const Index code = count_in(take(4));
    if (code < 1 || code > std::ssize(codes)) refuse("has an unknown type");
    return parse_number_type(codes.at(code - 1));
  }

  Attributes attributes() {
    Attributes found;
    for (Index i = list(attribute_list); i > 0; --i) {
      Attribute& attribute = found[name()] = {};
      const std::optional<NumberFormat> number = type();
      const std::string_view values = take(saturated_size({count()}, number ? number->size : 1));
      if (std::ssize(values) > longest_attribute) continue;
      if (!number) attribute.texts.emplace_back(values.substr(0, values.find('\0')));
      for (std::size_t at = 0; number && at < values.size(); at += number->size) {
        attribute.is_integer = is_integer(number->scalar);
        with_scalar(number->scalar, [&]<class Number>(Number) {
          if constexpr (std::is_arithmetic_v<Number>)
            attribute.numbers.push_back(number_at<Number>(values, at, std::endian::big));
        });
      }
    }
    return found;
  }

  Variable variable() {
    Variable variable{name()};
    for (Index i = count(); i > 0; --i) {
      const Index dimension = count();
      if (dimension >= std::ssize(lengths_)) refuse("uses a dimension that it lacks");
      if (lengths_[dimension] == 0 && !variable.shape.empty()) refuse("has records along an inner axis");
      variable.dimensions.push_back(dimension);
      variable.shape.push_back(lengths_[dimension]);
    }
    variable.attributes = attributes();
    variable.number = type();
    take(version_ == 5 ? 8 : 4);  // Its size, which is capped at 4 GiB.
    variable.offset = count_in(take(version_ == 1 ? 4 : 8));
    variable.has_records = !variable.shape.empty() && variable.shape[0] == 0;
    if (variable.has_records) {
      unpadded_record_bytes_ = saturated_size({variable.shape.begin() + 1, variable.shape.end()},
                                              variable.number ? variable.number->size : 1);
      header_.record_bytes += round_up(unpadded_record_bytes_, 4);
      if (header_.record_bytes > largest_count) refuse("has a length that cannot be");
      ++record_variables_;
    }
    return variable;
  }

  const std::filesystem::path& path_;
  std::string bytes_;
  Index position_ = 0;
  char version_;
  Header header_;
  Shape lengths_;  ///< Of the dimensions, with 0 for that of the records.
  Index record_variables_ = 0;
  Index unpadded_record_bytes_ = 0;
};

}  // namespace

const Variable* Header::find(std::string_view name) const {
  const auto found = positions.find(name);
  return found == positions.end() ? nullptr : &variables[found->second];
}

Header read_header(const std::filesystem::path& path) { return HeaderReader(path).read(); }

}  // namespace bigfft::detail::formats::netcdf
