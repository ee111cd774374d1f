#pragma once

#include <array>

#include <bigfft/types.hpp>

#include "formats/appearance.hpp"
#include "formats/attributes.hpp"

// What a file says about where its values lie and what they mean, in terms that all formats share.
namespace bigfft::detail::formats {

constexpr Index most_coordinates = Index{1} << 20;
/// Coordinates that are text are read outside the budget, and dropped beyond these.
constexpr Index most_axis_texts = Index{1} << 14;
constexpr Index most_axis_text_bytes = Index{4} << 20;

/// What an axis runs along.
enum class AxisRole { unknown, space, time, channel, sample, image };

struct Axis {
  std::string name{};  ///< Images use t, c, z, y and x, and s for the samples of a pixel.
  std::string unit{};
  std::optional<double> step{};  ///< Negative if the coordinates fall.
  double origin = 0;             ///< The coordinate of index 0.
  /// Only if the file lists them. `step` and `origin` then follow from them.
  std::vector<double> coordinates{};
  int coordinate_digits = 0;  ///< Binary digits that they were stored with; 0 for integers.
  Attributes notes{};         ///< About the coordinates, such as their calendar.
  Index skipped = 0;          ///< Indices that a selection left out before the first.
  double stride = 1;          ///< The file's indices for each of this axis's, if it has been resampled.
  double offset = 0;          ///< The file's indices by which resampling moved index 0, beyond `skipped`.
  AxisRole role = AxisRole::unknown;  ///< Only where the format says so in other ways than a name or a unit.
  bool has_unusable_coordinates = false;  ///< They are listed, but damaged, or too many to keep and uneven.
  /// For each coarser level of the image's pyramid: how many cells of the level before make one of its own.
  Shape coarsening{};
  /// Coordinates that are text, such as the names of channels: one for each index, in UTF-8.
  std::vector<std::string> texts{};

  /// Sets `step` and `origin` from the coordinates. There is no step unless they are evenly spaced.
  void fit_step();
  /// The coordinates, listed or not. Empty if there are none, or too many.
  std::vector<double> values(Index length) const;
  /// Whether they are listed as integers.
  bool is_whole() const;
  /// Takes them if there is one for each index. Each ends at a null, and bytes that are no UTF-8 are
  /// replaced.
  void take_texts(std::vector<std::string> given, Index length);
  /// With the unit.
  Attributes all_notes() const;
  /// Its name and grid in another unit. Nothing if it cannot be converted.
  std::optional<Axis> in_unit(const std::string& other) const;
  /// To a part in a thousand, and whatever the sign. Units that cannot be converted count as equal.
  bool has_step(double size, const std::string& its_unit) const;
  /// From the file's dimension. What `metadata_in` found under another name is of another axis, and is
  /// dropped.
  void take_name(const std::string& given);
};

/// GeoTIFF's tags, as they were read. They refer to the axes named y and x.
struct GeoTags {
  std::vector<double> pixel_scale{};
  std::vector<double> tie_points{};
  std::vector<double> transformation{};
  std::vector<std::uint16_t> keys{};
  std::vector<double> key_numbers{};
  std::string key_texts{};

  /// The value of a key that is one small number, or else 0.
  int key(std::uint16_t id) const;
  /// A position is a pixel's corner, unless pixels are points.
  double pixel_centre() const { return key(1025) == 2 ? 0 : 0.5; }
};

/// What an MRC header has besides its axes' steps and origins.
struct MrcCell {
  std::array<float, 3> angles{90, 90, 90};
  std::array<std::int32_t, 3> first_indices{};  ///< Along x, y and z.
  bool origin_is_index = false;                 ///< They are all that gave the origin.
};

struct Metadata {
  std::vector<Axis> axes{};   ///< One for each axis of the array.
  Attributes notes{};         ///< About the values: their units and names.
  Attributes grid_mapping{};  ///< netCDF's description of a map projection.
  std::optional<GeoTags> geo{};
  std::optional<MrcCell> cell{};
  bool packed_pages = false;  ///< It is a TIFF that was compressed without loss.
  /// A picture of a sample is mirrored at its edges by default, where other data wraps around.
  bool is_picture = false;
  Appearance appearance{};

  bool has_steps() const;
  bool has_coordinates() const;
  bool has_texts() const;
  /// The grid mapping as well-known text or an EPSG code, if it has that.
  std::string projection() const;
};

/// From the format's own word for it, or else from the name, the unit and the notes.
AxisRole role_of(const Axis& axis);
/// The first axis of channels, or else of colour samples.
std::optional<int> channel_axis(const Metadata& metadata);

/// Those attributes that stay true of the same quantity in another file: units, names and the like.
Attributes notes_in(const Attributes& attributes);

/// Those attributes of a grid mapping variable that describe its projection, and not a grid.
Attributes projection_in(Attributes attributes);

/// Names that differ, and that netCDF and Zarr can give to an array beside one called `taken`.
std::vector<std::string> dimension_names(const Metadata& metadata, const std::string& taken);

/// What decides a job's defaults: whether it is a picture, and the roles that names do not give.
Attributes meaning_attributes(const Metadata& metadata, const Shape& shape);
/// What those say of `is_picture`. Nothing if they are absent, which leaves it to the format.
std::optional<bool> recorded_as_picture(const Attributes& attributes);

/// All that and the grid, for what a format's own conventions cannot hold. Readers let those conventions win.
Attributes axis_attributes(const Metadata& metadata, const Shape& shape);
/// The reverse, with the notes. What was written for another shape is left out.
Metadata metadata_in(const Attributes& attributes, const Shape& shape);

}  // namespace bigfft::detail::formats
