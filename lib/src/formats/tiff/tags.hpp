#pragma once

#include <cstdint>

namespace bigfft::detail::formats::tiff {

constexpr std::int64_t most_pages = 1'000'000;

/// Among the notes of an axis of samples: the index of its alpha, and that sample's kind in ExtraSamples.
constexpr const char* alpha_note = "tiff_alpha";

// For writing, which needs no libtiff.
constexpr std::uint16_t width_tag = 256;
constexpr std::uint16_t height_tag = 257;
constexpr std::uint16_t bits_tag = 258;
constexpr std::uint16_t compression_tag = 259;
constexpr std::uint16_t photometric_tag = 262;
constexpr std::uint16_t description_tag = 270;
constexpr std::uint16_t strip_offsets_tag = 273;
constexpr std::uint16_t samples_tag = 277;
constexpr std::uint16_t strip_rows_tag = 278;
constexpr std::uint16_t strip_bytes_tag = 279;
constexpr std::uint16_t x_resolution_tag = 282;
constexpr std::uint16_t y_resolution_tag = 283;
constexpr std::uint16_t planar_tag = 284;
constexpr std::uint16_t resolution_unit_tag = 296;
constexpr std::uint16_t software_tag = 305;
constexpr std::uint16_t colour_map_tag = 320;
constexpr std::uint16_t extra_samples_tag = 338;
constexpr std::uint16_t sample_format_tag = 339;

// Those of GeoTIFF and GDAL, which libtiff does not name.
constexpr std::uint16_t pixel_scale_tag = 33550;
constexpr std::uint16_t tie_points_tag = 33922;
constexpr std::uint16_t transformation_tag = 34264;
constexpr std::uint16_t geo_keys_tag = 34735;
constexpr std::uint16_t geo_numbers_tag = 34736;
constexpr std::uint16_t geo_texts_tag = 34737;
constexpr std::uint16_t gdal_metadata_tag = 42112;
constexpr std::uint16_t no_data_tag = 42113;

// Those of ImageJ.
constexpr std::uint16_t imagej_lengths_tag = 50838;
constexpr std::uint16_t imagej_blocks_tag = 50839;

// Those of instruments.
constexpr std::uint16_t gel_coding_tag = 33445;
constexpr std::uint16_t stk_settings_tag = 33628;
constexpr std::uint16_t stk_planes_tag = 33629;
constexpr std::uint16_t fluoview_tag = 34361;
constexpr std::uint16_t lsm_tag = 34412;

}  // namespace bigfft::detail::formats::tiff
