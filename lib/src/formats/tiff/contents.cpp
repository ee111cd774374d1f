#include "formats/tiff/contents.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/tiff/dialects.hpp"
#include "formats/tiff/tags.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr Index longest_descriptions = 64 * MiB;

/// Early versions of tifffile wrote "shape=(5,40,50)", which becomes the JSON of later ones.
std::string current_description(const Handle& file) {
  const std::string_view text = field_of<const char*>(file, TIFFTAG_IMAGEDESCRIPTION, "");
  if (!text.starts_with("shape=(") || !text.ends_with(')')) return std::string(text);
  return fmt::format(R"({{"shape": [{}]}})", text.substr(7, text.size() - 8));
}

/// Whether the palette runs evenly from black to one colour, so that its indices are intensities.
bool palette_is_ramp(const Handle& file) {
  std::array<const std::uint16_t*, 3> colours{};
  if (TIFFGetField(*file, TIFFTAG_COLORMAP, colours.data(), &colours[1], &colours[2]) == 0) return false;
  const int last = (1 << field_of<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE, 1)) - 1;
  const double brightest = std::max({colours[0][last], colours[1][last], colours[2][last]});
  for (const std::uint16_t* colour : colours) {
    for (int i = 0; i < last; ++i) {
      if (std::abs(colour[i] - 1.0 * colour[last] * i / last) > brightest / 200) return false;
    }
  }
  return brightest > 0;
}

/// What the current page's photometric interpretation makes of its numbers.
Calibration calibration_by_colours(const Handle& file, const Page& page, const Contents& contents) {
  const std::string& description = contents.descriptions.at(0);
  // Microscopy's programs store intensities, and use a palette or MinIsWhite only to show them.
  const bool is_for_display = is_imagej(description) || is_ome(description) || contents.is_stk ||
                              contents.is_lsm || contents.is_fluoview;
  const int bits = field_of<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE, 1);
  switch (field_of<std::uint16_t>(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    case PHOTOMETRIC_MINISWHITE: {
      // tifffile marks every boolean array so.
      const bool is_boolean =
          bits == 1 && (description.starts_with('{') || contents.software == "tifffile.py");
      if (is_imagej(description) || contents.geo || is_boolean) return {};
      if (is_unsigned(page.image.number.scalar) && !page.image.number.complex && page.image.samples == 1)
        return {.usual = {.scale = -1, .offset = std::ldexp(1.0, bits) - 1}};
      return {.obstacle = "MinIsWhite values that have no level for black; save it as MinIsBlack"};
    }
    case PHOTOMETRIC_PALETTE:
      if (is_for_display || palette_is_ramp(file)) return {};
      return {.obstacle =
                  "a palette, so its numbers only name colours or classes; convert it to RGB or to grey, as "
                  "gdal_translate -expand rgb does"};
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
      if (page.is_rgb) return {};
      return {.obstacle = "colours coded as YCbCr, Lab or LogLuv; convert it to RGB"};
    default:
      return {};
  }
}

class ContentsReader {
 public:
  explicit ContentsReader(const std::string& path)
      : raw_(path), directories_(raw_), file_(path), path_(std::make_shared<std::string>(path)) {}

  Contents read() && {
    for (Index offset = raw_.first_directory(); offset != 0;) {
      const TagTable tags(raw_, offset);
      offset = tags.next();
      const Index kind = tags.integer(TIFFTAG_SUBFILETYPE, 0);
      if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 || (offset == 0 && contents_.pages.empty())) {
        add_page(tags);
      } else if ((kind & FILETYPE_REDUCEDIMAGE) == 0 && !contents_.pages.empty()) {
        set_mask(contents_.pages.back(), page_of(tags));
      }
    }
    return std::move(contents_);
  }

 private:
  Page page_of(const TagTable& tags) {
    file_.turn_to(tags.begin());
    Page page = read_page(file_, tags, directories_);
    page.file = path_;
    return page;
  }

  void add_page(const TagTable& tags) {
    Page page = page_of(tags);
    const bool is_first = contents_.pages.empty();
    if (std::string description = current_description(file_); is_first || description.starts_with('{')) {
      if ((described_ += std::ssize(description)) > longest_descriptions)
        throw InvalidArgument(fmt::format("{} has descriptions past the limit of 64 MiB", *path_));
      contents_.descriptions[contents_.pages.size()] = std::move(description);
    }
    if (is_first) read_first_tags(tags, page);
    calibrate(tags, page);
    contents_.pages.push_back(std::move(page));
  }

  void read_first_tags(const TagTable& tags, const Page& page) {
    contents_.path = *path_;
    contents_.software = field_of<const char*>(file_, TIFFTAG_SOFTWARE, "");
    contents_.resolution = {field_of<float>(file_, TIFFTAG_YRESOLUTION),
                            field_of<float>(file_, TIFFTAG_XRESOLUTION)};
    contents_.resolution_unit = field_of<std::uint16_t>(file_, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    contents_.geo = geo_tags_in(tags);
    if (is_imagej(contents_.descriptions.at(0))) contents_.imagej = imagej_tags_in(tags);
    contents_.is_stk = tags.find(stk_planes_tag) != nullptr;
    contents_.is_lsm = tags.find(lsm_tag) != nullptr;
    contents_.is_fluoview = tags.find(fluoview_tag) != nullptr;
    of_file_ = imagej_calibration(contents_.descriptions.at(0), page.image);
    if (tags.integer(gel_coding_tag, 0) == 2)
      of_file_.obstacle = "the square roots of a Molecular Dynamics gel; export it with linear values";
  }

  /// Most pages mean what the one before does, and share its calibration.
  void calibrate(const TagTable& tags, Page& page) {
    const bool has_own = tags.find(no_data_tag) != nullptr || tags.find(gdal_metadata_tag) != nullptr;
    Calibration by_colours = calibration_by_colours(file_, page, contents_);
    if (!has_own && !contents_.pages.empty() && by_colours.usual == by_colours_.usual &&
        by_colours.obstacle == by_colours_.obstacle) {
      page.calibration = contents_.pages.back().calibration;
      return;
    }
    by_colours_ = std::move(by_colours);
    const bool colours_decide = by_colours_.usual != Band() || !by_colours_.obstacle.empty();
    Calibration calibration = colours_decide ? by_colours_ : of_file_;
    apply_gdal_tags(tags, page.image, calibration);
    page.calibration = std::make_shared<Calibration>(std::move(calibration));
  }

  RawFile raw_;
  DirectoryMap directories_;
  Handle file_;
  std::shared_ptr<const std::string> path_;
  Contents contents_;
  Index described_ = 0;
  Calibration of_file_;
  Calibration by_colours_;  ///< Of the last page.
};

}  // namespace

Contents read_contents(const std::string& path) {
  Contents contents = ContentsReader(path).read();
  if (const std::string notes = path + ".aux.xml"; std::filesystem::exists(notes)) {
    apply_gdal_notes(notes, contents.pages[0]);
    contents.side_cars.push_back(notes);
  }
  if (const std::string mask = path + ".msk"; !contents.pages[0].mask && std::filesystem::exists(mask)) {
    set_mask(contents.pages[0], ContentsReader(mask).read().pages[0]);
    contents.side_cars.push_back(mask);
  }
  for (const char* extension : {".tfw", ".TFW", ".tifw", ".wld"}) {
    const std::string world = std::filesystem::path(path).replace_extension(extension);
    if (contents.geo || !std::filesystem::is_regular_file(world)) continue;
    contents.geo = geo_tags_in_world_file(world);
    contents.side_cars.push_back(world);
  }
  if (contents.geo) std::ranges::for_each(contents.pages, mask_by_alpha);
  return contents;
}

}  // namespace bigfft::detail::formats::tiff
