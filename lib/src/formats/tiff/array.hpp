#pragma once

#include "formats/tiff/series.hpp"

namespace bigfft::detail::formats::tiff {

/// A series, whose pages may lie in several files.
class PageArray : public StoredArray {
 public:
  /// Throws InvalidArgument if the pages differ.
  PageArray(const std::filesystem::path& path, Series series);

  std::vector<std::string> remarks;  ///< Warnings for whoever reads it.

  Access access() const override;
  /// That of the first sample of the first page.
  Packing packing(std::vector<std::string>& warnings) const override;
  Metadata metadata() const override;

  const std::vector<Page>& pages() const { return series_.pages; }
  const PageAxes& page_axes() const { return axes_; }
  /// For a box that lies in one page.
  const Page& page_at(const Box& box) const;

 private:
  Access block_access() const;
  void add_descriptions(Metadata& metadata) const;

  Series series_;
  PageAxes axes_;
  bool is_plain_ = true;  ///< Every page is a plain run, in one byte order.
};

/// The array itself if one packing tells what all its numbers mean. Otherwise, one that applies each page's
/// mask and each band's calibration as it reads.
std::shared_ptr<const StoredArray> calibrated(std::shared_ptr<const PageArray> array);

}  // namespace bigfft::detail::formats::tiff
