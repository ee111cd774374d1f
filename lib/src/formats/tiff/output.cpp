#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/tiff/description.hpp"
#include "formats/tiff/record.hpp"
#include "formats/tiff/strips.hpp"
#include "formats/tiff/tags.hpp"
#include "formats/tiff/tiff.hpp"
#include "support/text.hpp"

// All the directories come first, and then the values in one run, so that any rank can write any tile.
// libtiff cannot lay out a page without its values. A deflated output is made from such a run at the end.
namespace bigfft::detail::formats::tiff {
namespace {

/// One page's tags. Values too long for their entries follow the entries.
class Directory {
 public:
  explicit Directory(bool big) : big_(big) {}

  template <class Value>
  void add(std::uint16_t tag, const std::vector<Value>& values) {
    constexpr std::uint16_t type = std::is_floating_point_v<Value> ? 12
                                   : sizeof(Value) == 2            ? 3
                                   : sizeof(Value) == 4            ? 4
                                                                   : 16;
    if (!values.empty())
      fields_[tag] = {
          type, values.size(), {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)}};
  }
  void add_short(std::uint16_t tag, Index value, Index count = 1) {
    add(tag, std::vector(count, static_cast<std::uint16_t>(value)));
  }
  void add_long(std::uint16_t tag, Index value) { add(tag, std::vector{static_cast<std::uint32_t>(value)}); }
  void add_offsets(std::uint16_t tag, const Shape& values) {
    big_ ? add(tag, values) : add(tag, std::vector<std::uint32_t>(values.begin(), values.end()));
  }
  void add_text(std::uint16_t tag, const std::string& text) {
    if (!text.empty()) fields_[tag] = {2, text.size() + 1, text + '\0'};
  }
  void add_bytes(std::uint16_t tag, const std::string& bytes) {
    if (!bytes.empty()) fields_[tag] = {1, bytes.size(), bytes};
  }
  /// As a fraction, which is exact if `step` is a short decimal.
  void add_reciprocal(std::uint16_t tag, double step) {
    double scale = 1e9;
    while (scale > 1 && step * scale > UINT32_MAX) scale /= 10;
    double scaled = std::round(step * scale);
    if (step < 1 && std::abs(scaled / scale - step) > 1e-9 * step) {
      scaled = std::floor(step * UINT32_MAX);
      scale = std::round(scaled / step);
    }
    fields_[tag] = {
        5, 1, bytes_of(static_cast<std::uint32_t>(scale)) + bytes_of(static_cast<std::uint32_t>(scaled))};
  }

  /// For the place `offset`, with the next directory right behind it.
  std::string bytes(Index offset, bool is_last) const {
    const std::size_t width = word(0).size();
    std::string entries = big_ ? word(fields_.size()) : bytes_of(static_cast<std::uint16_t>(fields_.size()));
    const std::size_t end = offset + entries.size() + fields_.size() * (4 + 2 * width) + width;
    std::string long_values;
    for (const auto& [tag, field] : fields_) {
      entries += bytes_of(tag) + bytes_of(field.type) + word(field.count);
      if (field.bytes.size() <= width) {
        entries += field.bytes + std::string(width - field.bytes.size(), '\0');
      } else {
        entries += word(end + long_values.size());
        long_values += field.bytes + std::string(field.bytes.size() % 2, '\0');
      }
    }
    return entries + word(is_last ? 0 : end + long_values.size()) + long_values;
  }

 private:
  struct Field {
    std::uint16_t type = 0;
    std::size_t count = 0;
    std::string bytes{};
  };

  std::string word(std::uint64_t value) const {
    return big_ ? bytes_of(value) : bytes_of(static_cast<std::uint32_t>(value));
  }

  bool big_;
  std::map<std::uint16_t, Field> fields_;
};

class TiffOutput : public OutputArray {
 public:
  explicit TiffOutput(OutputDescription output)
      : OutputArray(std::move(output)),
        paging_(description()),
        first_page_(description_of(description(), paging_)),
        planes_(paging_.separate ? paging_.samples : 1),
        strips_{.height = paging_.height,
                .row_bytes = paging_.width * paging_.samples / planes_ * description().number.size},
        deflated_(description().metadata.packed_pages && strips_.row_bytes <= longest_deflated_row) {
    const Index strip_bytes = deflated_ ? block_bytes(description().shape, description().number.size)
                              : paging_.pages > 1 ? 16 * MiB
                                                  : MiB;
    strips_.rows = std::clamp<Index>(strip_bytes / strips_.row_bytes, 1, paging_.height);
    if (paging_.pages <= most_pages && std::max(paging_.height, paging_.width) <= INT32_MAX) return;
    throw InvalidArgument(
        fmt::format("cannot write the shape {} to {}: the limits for TIFF are {} pages, with fewer than 2^31 "
                    "rows and columns",
                    shape_text(description().shape), description().path.string(), most_pages));
  }

  bool is_repacked() const override { return deflated_; }
  Index writer_bytes(Type type) const override {
    return OutputArray::writer_bytes(type) + (deflated_ ? strips_.packer_bytes() : 0);
  }

  Index create(const File& file, const std::filesystem::path& /*folder*/) const override {
    if (deflated_) return 0;
    const bool big = values_offset(false) + bytes() > UINT32_MAX;
    const Index values = values_offset(big);
    std::string pending = header(big);
    Index written = 0;
    for (Index page = 0; page < paging_.pages; ++page) {
      const bool is_last = page + 1 == paging_.pages;
      pending +=
          directory(page, plain_places(page, values), big).bytes(written + std::ssize(pending), is_last);
      if (!is_last && std::ssize(pending) < 256 * KiB) continue;
      file.write(written, std::as_bytes(std::span(pending)));
      written += std::ssize(std::exchange(pending, {}));
    }
    return values;
  }

  std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                    int writers) const override {
    if (!deflated_) return OutputArray::open(site, std::move(blocks), writers);
    return std::make_unique<DeflatingStore>(*this, site, std::move(blocks), writers);
  }

 private:
  /// A strip holds whole rows, and must fit in memory.
  static constexpr Index longest_deflated_row = MiB;

  /// The plain values stay as they are, so a run that dies here can be resumed.
  class DeflatingStore : public OutputStore {
   public:
    using OutputStore::OutputStore;
    void finish(int rank, int /*ranks*/, const std::function<void()>& tick) override {
      if (rank == 0) static_cast<const TiffOutput&>(array_).deflate(site_, threads_, tick);
    }
  };

  Index page_strips() const { return planes_ * strips_.in_plane(); }

  void deflate(const OutputSite& site, ThreadPool& threads, const std::function<void()>& tick) const {
    // A directory is written as soon as its page is, so the choice cannot wait for the true size.
    const bool big =
        values_offset(false) + paging_.pages * planes_ * strips_.most_packed_plane() > UINT32_MAX;
    Index written = 0;
    const auto append = [&](const std::string& bytes) {
      site.repacked->write(written, std::as_bytes(std::span(bytes)));
      written += std::ssize(bytes);
    };
    append(header(big));
    Index page = 0;
    std::vector<Place> places;
    const auto packed = [&](Place place) {
      places.push_back(place);
      if (std::ssize(places) < page_strips()) return;
      append(directory(page, std::exchange(places, {}), big).bytes(written, page + 1 == paging_.pages));
      ++page;
    };
    deflate_strips(strips_, paging_.pages * page_strips(), site, values_offset(big), threads, packed, tick);
  }

  std::vector<Place> plain_places(Index page, Index values) const {
    std::vector<Place> places(page_strips());
    for (Index i = 0; i < page_strips(); ++i) places[i] = strips_.plain(page * page_strips() + i, values);
    return places;
  }

  static std::string header(bool big) {
    const std::string order = std::endian::native == std::endian::little ? "II" : "MM";
    if (!big) return order + bytes_of<std::uint16_t>(42) + bytes_of<std::uint32_t>(8);
    return order + bytes_of<std::uint16_t>(43) + bytes_of<std::uint16_t>(8) + bytes_of<std::uint16_t>(0) +
           bytes_of<std::uint64_t>(16);
  }

  Index values_offset(bool big) const {
    const auto size = [&](Index page) {
      return std::ssize(directory(page, plain_places(page, 0), big).bytes(0, true));
    };
    return round_up(std::ssize(header(big)) + size(0) + (paging_.pages - 1) * size(1), 4 * KiB);
  }

  Directory directory(Index page, const std::vector<Place>& places, bool big) const {
    const NumberFormat& number = description().number;
    Shape offsets, counts;
    for (const Place& place : places) {
      offsets.push_back(place.offset);
      counts.push_back(place.bytes);
    }
    Directory tags(big);
    tags.add_long(width_tag, paging_.width);
    tags.add_long(height_tag, paging_.height);
    tags.add_short(bits_tag, 8 * number.size, paging_.samples);
    tags.add_short(compression_tag, deflated_ ? 8 : 1);
    tags.add_short(photometric_tag, paging_.is_rgb ? 2 : 1);
    tags.add_offsets(strip_offsets_tag, offsets);
    tags.add_short(samples_tag, paging_.samples);
    tags.add_long(strip_rows_tag, strips_.rows);
    tags.add_offsets(strip_bytes_tag, counts);
    tags.add_short(planar_tag, paging_.separate ? 2 : 1);
    tags.add(extra_samples_tag, paging_.extra_samples);
    tags.add_short(sample_format_tag,
                   number.complex               ? 6
                   : !is_integer(number.scalar) ? 3
                   : is_unsigned(number.scalar) ? 1
                                                : 2,
                   paging_.samples);
    tags.add_reciprocal(y_resolution_tag, first_page_.pixel ? first_page_.pixel->at(0) : 1);
    tags.add_reciprocal(x_resolution_tag, first_page_.pixel ? first_page_.pixel->at(1) : 1);
    tags.add_short(resolution_unit_tag, 1);
    if (description().has_holes) tags.add_text(no_data_tag, "nan");
    if (page > 0) return tags;
    tags.add_text(description_tag, first_page_.text);
    tags.add_text(software_tag, record_of(description().metadata, description().shape, first_page_.text));
    const ImageJTags::Stored imagej = first_page_.imagej.stored();
    tags.add(colour_map_tag, imagej.colour_map);
    tags.add(imagej_lengths_tag, imagej.lengths);
    tags.add_bytes(imagej_blocks_tag, imagej.blocks);
    tags.add_text(gdal_metadata_tag, first_page_.gdal);
    const GeoTags geo = paging_.geo.value_or(GeoTags());
    tags.add(pixel_scale_tag, geo.pixel_scale);
    tags.add(tie_points_tag, geo.tie_points);
    tags.add(transformation_tag, geo.transformation);
    tags.add(geo_keys_tag, geo.keys);
    tags.add(geo_numbers_tag, geo.key_numbers);
    tags.add_text(geo_texts_tag, geo.key_texts);
    return tags;
  }

  Paging paging_;
  Description first_page_;
  Index planes_;  ///< Of a page.
  Strips strips_;
  bool deflated_;
};

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings) {
  refuse_spectrum_in(output, "TIFF");
  const std::optional<GeoTags> geo = Paging(output).geo;
  constexpr std::uint16_t model_key = 1024, projection_key = 3072, projected = 1;
  if (geo && !output.metadata.geo && geo->key(model_key) == projected && geo->key(projection_key) == 0) {
    throw InvalidArgument(
        fmt::format("cannot write {}: the map's projection has no EPSG code, so it would lose its place; "
                    "write .nc, which gdal_translate can turn into a GeoTIFF",
                    output.path.string()));
  }
  const auto in_degrees = [](const Axis& axis) { return axis.unit.starts_with("degree"); };
  const bool is_map = output.metadata.geo || !output.metadata.grid_mapping.empty() ||
                      std::ranges::count_if(output.metadata.axes, in_degrees) >= 2;
  if (is_map && !geo) {
    warnings.push_back(
        fmt::format("{} gets no georeferencing, which needs rows that run north or south and columns that "
                    "run east or west, in even steps; a .nc file keeps the coordinates",
                    output.path.string()));
  }
  return std::make_unique<TiffOutput>(std::move(output));
}

}  // namespace bigfft::detail::formats::tiff
