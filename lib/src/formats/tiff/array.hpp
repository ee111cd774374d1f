#pragma once

#include "formats/tiff/series.hpp"

namespace bigfft::detail::formats::tiff {

/// A series, whose pages may lie in several files.
class PageArray : public StoredArray {
 public:
  /// `tags` are those of the first file. Throws InvalidArgument if the pages differ.
  PageArray(const std::filesystem::path& path, Series series, std::vector<std::string> files,
            const Contents& tags);

  std::vector<std::string> remarks;  ///< Warnings for whoever reads it.

  Access access() const override;
  Packing packing(std::vector<std::string>& warnings) const override;
  Metadata metadata() const override;

 private:
  class BlockReader;
  Access block_access() const;

  Series series_;
  std::vector<std::string> files_;
  PageAxes axes_;
  std::optional<GeoTags> geo_;
  std::optional<long double> no_data_;
  bool is_plain_ = true;  ///< Every page is a plain run, in one byte order.
};

}  // namespace bigfft::detail::formats::tiff
