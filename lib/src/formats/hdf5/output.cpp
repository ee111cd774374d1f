#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <bigfft/errors.hpp>

#include "formats/hdf5/file_header.hpp"
#include "formats/hdf5/hdf5.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

/// Readers of netCDF take an integer type's default fill for a missing value, so this moves it by 1.
class FillAvoidingStore : public Store {
 public:
  FillAvoidingStore(std::unique_ptr<Store> file, Scalar scalar) : file_(std::move(file)), scalar_(scalar) {}

  Pieces read(const View& buffer) override { return file_->read(buffer); }
  /// The pieces are dense, and hold the output's integers.
  void write(const Pieces& pieces) override {
    with_scalar(scalar_, [&]<class Stored>(Stored) {
      if constexpr (std::is_integral_v<Stored>) {
        const auto fill = static_cast<Stored>(default_fill(scalar_));
        for (const View& piece : pieces) {
          std::ranges::replace(std::span(reinterpret_cast<Stored*>(piece.data), piece.box.size()), fill,
                               static_cast<Stored>(fill - 1));
        }
      }
    });
    file_->write(pieces);
  }

 private:
  std::unique_ptr<Store> file_;
  Scalar scalar_;
};

class Hdf5Output : public OutputArray {
 public:
  /// Axis i of the dataset is axis `order[i]` of the output. With no order they are the same.
  Hdf5Output(OutputDescription output, bool netcdf, std::vector<int> order = {})
      : OutputArray(std::move(output)), netcdf_(netcdf), order_(std::move(order)) {
    if (std::ranges::is_sorted(order_)) return;
    OutputDescription moved = description();
    for (std::size_t i = 0; i < order_.size(); ++i) {
      moved.shape[i] = description().shape[order_[i]];
      moved.metadata.axes[i] = description().metadata.axes[order_[i]];
    }
    reordered_ = std::make_unique<Hdf5Output>(std::move(moved), netcdf);
  }

  const OutputArray& stored() const override { return reordered_ ? *reordered_ : *this; }
  Index create(const File& file, const std::filesystem::path& folder) const override {
    return create_together({this}, file, folder)[0];
  }
  std::vector<Index> create_together(const OutputArrays& arrays, const File& file,
                                     const std::filesystem::path& /*folder*/) const override {
    return write_file_header(file, arrays, netcdf_);
  }

  std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                    int writers) const override {
    const NumberFormat& number = description().number;
    if (netcdf_ && is_integer(number.scalar) && number.size > 1)
      blocks = std::make_unique<FillAvoidingStore>(std::move(blocks), number.scalar);
    return std::make_unique<OutputStore>(stored(), site, std::move(blocks), writers, order_);
  }

 private:
  bool netcdf_;
  std::vector<int> order_;
  std::unique_ptr<Hdf5Output> reordered_;
};

/// GDAL takes the last two axes for the map's, where a GeoTIFF may end in its bands.
std::vector<int> bands_first(const std::vector<Axis>& axes) {
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return axes[i].name == "y" || axes[i].name == "x"; });
  return order;
}

/// bigfft gives netCDF a map's place as coordinates along its axes, and its projection as a code.
void check_georeference_is_kept(const OutputDescription& output) {
  const Metadata& metadata = output.metadata;
  if (!metadata.geo || (metadata.geo->tie_points.empty() && metadata.geo->transformation.empty())) return;
  const bool has_place = std::ranges::all_of(
      metadata.axes, [](const Axis& axis) { return axis.step || (axis.name != "x" && axis.name != "y"); });
  const bool has_projection = metadata.geo->key(2048) != 0 || metadata.geo->key(3072) != 0;
  if (has_place && (!has_projection || !metadata.grid_mapping.empty())) return;
  throw InvalidArgument(fmt::format(
      "cannot write {} as netCDF without losing its place on the map, as {}; end the name in .tif, or "
      "reproject the input with gdalwarp",
      output.path.string(),
      has_place ? "the input's projection has no EPSG code"
                : "the input's grid is rotated or placed by control points"));
}

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output,
                                             std::vector<std::string>& /*warnings*/) {
  return std::make_unique<Hdf5Output>(std::move(output), false);
}

std::unique_ptr<OutputArray> describe_netcdf_output(OutputDescription output,
                                                    std::vector<std::string>& /*warnings*/) {
  if (output.spectrum) return std::make_unique<Hdf5Output>(std::move(output), true);
  check_georeference_is_kept(output);
  const Metadata& metadata = output.metadata;
  const bool is_from_geotiff =
      metadata.geo || (!metadata.grid_mapping.empty() && metadata.axes.back().name == "s");
  std::vector<int> order = is_from_geotiff ? bands_first(metadata.axes) : std::vector<int>();
  return std::make_unique<Hdf5Output>(std::move(output), true, std::move(order));
}

}  // namespace bigfft::detail::formats::hdf5
