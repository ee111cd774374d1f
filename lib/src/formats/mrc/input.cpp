#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/mrc/mrc.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::mrc {
namespace {

constexpr std::int32_t imod_stamp = 1146047817;
enum ImodFlag : std::int32_t { signed_bytes = 1, standard_origin = 4, two_values_in_a_byte = 16 };

struct Parsed {
  Header header;
  std::endian order;
};

Parsed parse_as(std::string_view start, std::endian order) {
  std::array<std::uint32_t, sizeof(Header) / 4> words{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_text = 4 * i == offsetof(Header, extended_type) || 4 * i >= offsetof(Header, labels);
    words[i] = number_at<std::uint32_t>(start, 4 * i, is_text ? std::endian::native : order);
  }
  return {std::bit_cast<Header>(words), order};
}

/// Many writers leave the machine stamp empty or wrong, so small numbers have the first word.
Parsed parse(std::string_view start) {
  const bool says_big = start[offsetof(Header, machine)] == 0x11;
  const Parsed stamped = parse_as(start, says_big ? std::endian::big : std::endian::little);
  const Parsed other = parse_as(start, says_big ? std::endian::little : std::endian::big);
  const auto is_plausible = [](const Header& header) {
    return header.mode >= 0 && header.mode < 256 && header.directions[0] >= 0 && header.directions[0] <= 3;
  };
  return !is_plausible(stamped.header) && is_plausible(other.header) ? other : stamped;
}

bool has_sound_lengths(const Header& header) {
  return std::ranges::min(header.lengths) >= 0 && header.extended_bytes >= 0;
}

/// DeltaVision shares the first fields, but has other units, and times and channels among its sections.
bool is_deltavision(std::string_view start) {
  constexpr std::int16_t mark = -16224;
  return number_at<std::int16_t>(start, 96, std::endian::little) == mark ||
         number_at<std::int16_t>(start, 96, std::endian::big) == mark;
}

/// Before MRC2014 bytes were mostly unsigned. Without IMOD's flag, only the highest value can show that.
bool has_unsigned_bytes(const Header& header) {
  if (header.mode != 0) return false;
  if (header.imod_stamp == imod_stamp) return (header.imod_flags & signed_bytes) == 0;
  return header.lowest >= 0 && header.highest > 127 && header.highest <= 255;
}

/// Space group 0 should mean images, but RELION and IMOD also give it to volumes, with a cell of many
/// sections.
bool holds_images(const Header& header, const std::filesystem::path& path) {
  if (is_named_as_stack(path)) return true;
  if (header.space_group != 0) return false;
  // Microscopes describe each image of a series in an extended header of their own.
  const std::string_view type(header.extended_type.data(), header.extended_type.size());
  const bool is_series = header.extended_bytes > 0 && (type == "SERI" || type.starts_with("FEI"));
  return header.samples[2] <= 1 || (is_series && lower_case(path.extension()) != ".rec");
}

/// The short decimal that the writer most likely meant, if that gives the same length.
double step_of(float length, double samples) {
  const double rounded = to_number<double>(fmt::format("{:.7g}", length / samples)).value_or(0);
  return static_cast<float>(rounded * samples) == length ||
                 static_cast<float>(rounded) * static_cast<float>(samples) == length
             ? rounded
             : length / samples;
}

class MrcArray : public StoredArray {
 public:
  explicit MrcArray(const std::filesystem::path& path) {
    file = path;
    const std::string start = read_bytes(path, 0, sizeof(Header));
    if (start.size() < sizeof(Header)) refuse_damaged(label(), "its header ends early");
    if (is_deltavision(start)) {
      throw InvalidArgument(
          fmt::format("{} is a DeltaVision file, which bigfft does not read; convert it to OME-TIFF, as with "
                      "Bio-Formats' bfconvert",
                      label()));
    }
    const auto [header, order] = parse(start);
    header_ = header;
    const auto stored = number_of_mode(header.mode, order);
    if (!stored) {
      throw InvalidArgument(
          fmt::format("{} has the MRC mode {}; bigfft reads modes 0 to 4, 6 and 12", label(), header.mode));
    }
    if (header.mode == 0 && header.imod_stamp == imod_stamp &&
        (header.imod_flags & two_values_in_a_byte) != 0)
      throw InvalidArgument(fmt::format("{} holds IMOD's 4-bit values; unpack them with newstack", label()));
    number = has_unsigned_bytes(header) ? number_of(Scalar::u8) : *stored;
    attributes = read_labels(header);
    if (!has_sound_lengths(header)) refuse_damaged(label(), "its header has a negative length");
    shape.assign(header.lengths.rbegin(), header.lengths.rend());
    if (header.space_group == 0 && shape[0] == 1) shape.erase(shape.begin());
    if (header.space_group < 401 || header.space_group > 630) return;
    const Index depth = header.samples[2];
    if (depth < 1 || shape[0] % depth != 0) refuse_damaged(label(), "its sections do not make whole volumes");
    shape = {shape[0] / depth, depth, shape[1], shape[2]};
  }

  Access access() const override {
    const Index offset = Index{sizeof(Header)} + header_.extended_bytes;
    const Index expected = saturated_size(shape, number.size);
    const Index present = static_cast<Index>(std::filesystem::file_size(file)) - offset;
    // Some writers pad a file to whole blocks.
    if (present - expected >= std::clamp<Index>(expected, 512, 4 * KiB)) {
      throw InvalidArgument(
          fmt::format("the header of {} describes {} bytes of values ({} {}), but {} follow it; correct the "
                      "header, or read "
                      "the values with `stored_as`, `dims` and `offset` {}",
                      label(), expected, shape_text(shape), number.name(), present, offset));
    }
    return contiguous_access(*this, file, offset);
  }

  Metadata metadata() const override {
    const bool by_index =
        header_.origin == std::array<float, 3>{} && header_.first_indices != std::array<std::int32_t, 3>{};
    const bool has_inverted_origin =
        header_.imod_stamp == imod_stamp && (header_.imod_flags & standard_origin) == 0;
    Metadata metadata = StoredArray::metadata();
    metadata.cell = {.angles = header_.angles, .origin_is_index = by_index};
    Axis& first = metadata.axes[0];
    const bool is_stack = shape.size() == 4 ? role_of(first) == AxisRole::unknown && first.name.empty()
                                            : shape.size() == 3 && holds_images(header_, file);
    if (is_stack && !is_batch_axis(first)) first.role = AxisRole::image;
    const std::array<std::int32_t, 3> usual{1, 2, 3};
    const auto& directions =
        std::ranges::is_permutation(header_.directions, usual) ? header_.directions : usual;
    for (std::size_t i = 0; i < std::min<std::size_t>(3, shape.size()); ++i) {
      Axis& axis = metadata.axes[shape.size() - 1 - i];
      const int direction = directions.at(i) - 1;
      if (is_batch_axis(axis)) axis.role = role_of(axis);  // The cell's angstroms do not make it space.
      if (axis.name.empty()) axis.name = std::string(1, static_cast<char>('x' + direction));
      metadata.cell->first_indices.at(direction) = header_.first_indices.at(i);
      if (header_.samples.at(direction) < 1) continue;
      const double step = step_of(header_.cell.at(direction), header_.samples.at(direction));
      if (!std::isnormal(step) || step < 0) continue;
      axis.step = step;
      axis.unit = "angstrom";
      const double origin = as_decimal(header_.origin.at(direction));
      axis.origin = by_index ? header_.first_indices.at(i) * step : has_inverted_origin ? 0 - origin : origin;
      if (!std::isfinite(axis.origin)) axis.origin = 0;
    }
    return metadata;
  }

 private:
  Header header_;
};

}  // namespace

std::optional<NumberFormat> number_of_mode(int mode, std::endian order) {
  if (mode == 12) return number_of(Scalar::f16, false, order);
  if (mode == 6) return number_of(Scalar::u16, false, order);
  constexpr std::array scalars{Scalar::i8, Scalar::i16, Scalar::f32, Scalar::i16, Scalar::f32};
  if (mode < 0 || mode > 4) return {};
  return number_of(scalars.at(mode), mode >= 3, order);
}

bool is_named_as_stack(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename());
  // IMOD's newer names for a tilt series end in .mrc.
  return std::ranges::any_of(split(".mrcs .st .ali .preali _ali.mrc _preali.mrc", ' '),
                             [&](std::string_view ending) { return name.ends_with(ending); });
}

bool recognises(const std::filesystem::path& path, std::string_view start) {
  if (start.size() >= offsetof(Header, machine) && start.substr(offsetof(Header, map)).starts_with("MAP"))
    return true;
  if (start.size() < sizeof(Header)) return false;
  if (is_deltavision(start)) return true;
  // Files from before 2000 have no mark, but their headers predict their size.
  const Header header = parse(start).header;
  const auto number = number_of_mode(header.mode);
  if (!number || !has_sound_lengths(header)) return false;
  const Index bytes = saturated_size({header.lengths.begin(), header.lengths.end()}, number->size);
  return bytes > 0 && sizeof(Header) + header.extended_bytes + bytes == std::filesystem::file_size(path);
}

std::unique_ptr<ArrayFile> open(const std::filesystem::path& path) {
  return file_of({std::make_shared<MrcArray>(path)}, path);
}

}  // namespace bigfft::detail::formats::mrc
