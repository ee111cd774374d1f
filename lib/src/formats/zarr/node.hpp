#pragma once

#include "formats/json.hpp"
#include "formats/zarr/layout.hpp"

namespace bigfft::detail::formats::zarr {

struct TextFormat {
  Index bytes = 0;                      ///< Of each text; 0 if each is stored behind its length.
  std::optional<std::endian> utf_32{};  ///< Otherwise it is UTF-8.
};

/// The documents that describe an array or a group. Faults in them are InvalidArgument.
class Node {
 public:
  explicit Node(std::filesystem::path folder);

  bool is_array() const { return is_array_; }
  /// Null if there are none.
  const Json& attributes() const { return is_version_3_ ? member(document_, "attributes") : attributes_; }
  /// Those attributes that are numbers or texts, or lists of them. xarray's fill is among them as
  /// `_FillValue`, as in netCDF.
  Attributes plain_attributes() const;
  /// OME's description of a group's first image. Null if there is none.
  const Json& multiscales() const;

  // For an array:
  Shape shape() const;
  std::string type_name() const;
  /// In the byte order of its chunks. Nothing if the type is not a number.
  std::optional<NumberFormat> number() const;
  /// One for each axis, or none.
  std::vector<std::string> dimension_names() const;
  /// Refuses a codec or a grid that cannot be read. The type is a number or a text.
  Layout layout() const;
  /// Nothing if the type is no text.
  std::optional<TextFormat> text() const;

 private:
  [[noreturn]] void refuse(const std::string& fault) const;
  Shape grid(const Json& lengths) const;
  void read_version_2(Layout& layout) const;
  void read_version_3(Layout& layout) const;
  const Json& read_sharding(const Json& configuration, Layout& layout) const;
  std::vector<std::byte> fill() const;

  std::filesystem::path folder_;
  bool is_version_3_ = false;
  bool is_array_ = false;
  Json document_;
  Json attributes_;
};

}  // namespace bigfft::detail::formats::zarr
