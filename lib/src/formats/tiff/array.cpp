#include "formats/tiff/array.hpp"

#include <fmt/format.h>

#include <utility>

#include <bigfft/errors.hpp>

#include "formats/tiff/blocks.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

/// Unpacks strips or tiles. A box that spans several is put together in a buffer for a whole plane.
class BlockReader : public Reader {
 public:
  BlockReader(const PageArray& array, Index block_bytes, Index plane_bytes)
      : array_(array), blocks_(block_bytes), plane_(make_bytes(plane_bytes)) {}

  RawBox fetch(const Box& box, std::byte* /*landing*/) override {
    const PageAxes& axes = array_.page_axes();
    const Page& page = array_.page_at(box);
    const Box area = axes.area_of(box);
    const Index sample = axes.samples_of(box).begin[0], plane = page.image.separate ? sample : 0;
    const Index pixel = page.image.pixel_bytes();
    const std::byte* values = plane_.get();
    Index width = area.extent(1);
    blocks_.for_each(page, plane, area, [&](const Box& part, const std::byte* first) {
      if (part == area) {
        values = first;
        width = page.block_width;
        return;
      }
      for (Index row = 0; row < part.extent(0); ++row) {
        const Index to = (part.begin[0] + row - area.begin[0]) * width + part.begin[1] - area.begin[1];
        std::memcpy(plane_.get() + to * pixel, first + row * page.block_width * pixel,
                    part.extent(1) * pixel);
      }
    });
    RawBox raw{values + (sample - plane) * array_.number.size, Shape(box.begin.size(), 0)};
    if (axes.y >= 0) raw.strides[axes.y] = width * pixel;
    if (axes.x >= 0) raw.strides[axes.x] = pixel;
    if (axes.sample >= 0) raw.strides[axes.sample] = array_.number.size;
    return raw;
  }

 private:
  const PageArray& array_;
  BlockCache blocks_;
  Bytes plane_;
};

}  // namespace

PageArray::PageArray(const std::filesystem::path& path, Series series) : series_(std::move(series)) {
  file = path;
  shape = series_.shape;
  const Page& first = series_.pages[0];
  for (const Page& page : series_.pages) {
    is_plain_ &= page.offset && page.byte_swapped == first.byte_swapped;
    if (page.image == first.image) continue;
    throw InvalidArgument(fmt::format("the slices of {} differ: {} has one of {}, but the first is {}",
                                      path.string(), *page.file, page.image.text(), first.image.text()));
  }
  number = first.image.number;
  number.byte_swapped = is_plain_ && first.byte_swapped;
  axes_ = find_page_axes(shape, first.image).value();
}

const Page& PageArray::page_at(const Box& box) const {
  Index page = 0;
  for (int axis = 0; axis < axes_.outer; ++axis) page = page * shape[axis] + box.begin[axis];
  return series_.pages[page];
}

Access PageArray::block_access() const {
  const Page& first = series_.pages[0];
  bool uniform = true;
  const Page* largest = &first;
  Index unpacking = 0;
  for (const Page& page : series_.pages) {
    if (page.directory == 0)
      throw InvalidArgument(fmt::format("{} is stored unlike the other slices of {}", *page.file, label()));
    uniform &= page.block_height == first.block_height && page.block_width == first.block_width;
    if (page.block_bytes() > largest->block_bytes()) largest = &page;
    unpacking = std::max(unpacking, BlockCache::bytes_besides_block(page));
  }
  Shape cell(shape.size(), 1);
  if (axes_.y >= 0) cell[axes_.y] = uniform ? first.block_height : first.image.height;
  if (axes_.x >= 0) cell[axes_.x] = uniform ? first.block_width : first.image.width;
  if (axes_.sample >= 0 && !first.image.separate) cell[axes_.sample] = first.image.samples;
  const Index block = largest->block_bytes();
  const Index plane = uniform ? 0 : product(cell) * number.size;
  return {.cell = [cell](const Shape&) { return Shape(cell); },
          .grain = cell,
          .reader_bytes = block + plane + unpacking,
          .make_reader = [this, block, plane] { return std::make_unique<BlockReader>(*this, block, plane); },
          .packed_chunk = {largest->block_height, largest->block_width}};
}

Access PageArray::access() const {
  for (const Page& page : series_.pages) {
    if (!page.calibration->obstacle.empty())
      throw InvalidArgument(fmt::format("{} has {}", *page.file, page.calibration->obstacle));
  }
  const auto locate = [this](Index number) {
    const Page& page = series_.pages[number];
    return Location{page.file.get(), *page.offset};
  };
  Access access = is_plain_ ? layered_access(*this, axes_.outer, locate) : block_access();
  access.files.clear();
  for (const std::string& path : series_.files)
    access.files.push_back(std::filesystem::weakly_canonical(path));
  return access;
}

/// They name the samples, or the values of a lone page, unless the files of a stack disagree.
void PageArray::add_descriptions(Metadata& metadata) const {
  const Page& first = series_.pages[0];
  const std::map<Index, std::string>& descriptions = first.calibration->descriptions;
  const auto agrees = [&](const Page& page) {
    return page.file == first.file || page.calibration->descriptions == descriptions;
  };
  if (descriptions.empty() || !std::ranges::all_of(series_.pages, agrees)) return;
  std::vector<std::string> texts(first.image.samples);
  for (const auto& [sample, text] : descriptions) {
    if (sample < std::ssize(texts)) texts[sample] = text;
  }
  Axis lone;
  (axes_.sample < 0 ? lone : metadata.axes[axes_.sample]).take_texts(texts, first.image.samples);
  if (!lone.texts.empty() && series_.pages.size() == 1) metadata.notes["long_name"] = {.texts = lone.texts};
}

Metadata PageArray::metadata() const {
  const std::optional<GeoTags>& geo = series_.geo;
  Metadata metadata{.axes = series_.axes,
                    .geo = geo,
                    .packed_pages = std::ranges::any_of(series_.pages, &Page::packed_without_loss),
                    .is_picture = series_.is_picture,
                    .appearance = series_.appearance};
  if (const std::string& unit = series_.pages[0].calibration->unit; !unit.empty())
    metadata.notes["units"] = {.texts = {unit.substr(0, 200)}};
  add_descriptions(metadata);
  constexpr int user_defined = 32767;
  const int code = geo ? geo->key(geo->key(1024) == 2 ? 2048 : 3072) : 0;
  if (code != 0 && code != user_defined)
    metadata.grid_mapping["spatial_ref"] = {.texts = {fmt::format("EPSG:{}", code)}};
  return metadata;
}

Packing PageArray::packing(std::vector<std::string>& warnings) const {
  warnings.insert(warnings.end(), remarks.begin(), remarks.end());
  return series_.pages[0].calibration->band(0).packing(number);
}

}  // namespace bigfft::detail::formats::tiff
