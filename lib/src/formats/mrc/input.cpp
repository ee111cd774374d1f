#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/mrc/mrc.hpp"

namespace bigfft::detail::formats::mrc {
namespace {

constexpr std::int32_t imod_stamp = 1146047817;

struct Parsed {
  Header header;
  std::endian order;
};

Parsed parse_as(std::string_view start, std::endian order) {
  std::array<std::uint32_t, sizeof(Header) / 4> words{};
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = number_at<std::uint32_t>(start, 4 * i, order);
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
    const auto [header, order] = parse(start);
    header_ = header;
    const auto stored = number_of_mode(header.mode, order);
    if (!stored) {
      throw InvalidArgument(
          fmt::format("{} has the MRC mode {}; bigfft reads modes 0 to 4, 6 and 12", label(), header.mode));
    }
    number = *stored;
    if (!has_sound_lengths(header)) refuse_damaged(label(), "its header has a negative length");
    shape.assign(header.lengths.rbegin(), header.lengths.rend());
    if (header.space_group == 0 && shape[0] == 1) shape.erase(shape.begin());
    if (header.space_group < 401 || header.space_group > 630) return;
    const Index depth = header.samples[2];
    if (depth < 1 || shape[0] % depth != 0) refuse_damaged(label(), "its sections do not make whole volumes");
    shape = {shape[0] / depth, depth, shape[1], shape[2]};
  }

  Access access() const override {
    return contiguous_access(*this, file, Index{sizeof(Header)} + header_.extended_bytes);
  }

  Packing packing(std::vector<std::string>& warnings) const override {
    if (header_.mode == 0 && header_.imod_stamp == imod_stamp && (header_.imod_flags & 1) == 0) {
      warnings.push_back(fmt::format(
          "IMOD marked the bytes of {} as unsigned, but MRC's are signed; for unsigned ones give --stored-as "
          "uint8 --offset {} and --dims",
          label(), sizeof(Header) + header_.extended_bytes));
    }
    return {number.scalar};
  }

  Metadata metadata() const override {
    const bool by_index =
        header_.origin == std::array<float, 3>{} && header_.first_indices != std::array<std::int32_t, 3>{};
    Metadata metadata{
        .axes = std::vector<Axis>(shape.size()),
        .cell = MrcCell{
            .angles = header_.angles, .origin_is_index = by_index, .holds_images = header_.space_group == 0}};
    const std::array<std::int32_t, 3> usual{1, 2, 3};
    const auto& directions =
        std::ranges::is_permutation(header_.directions, usual) ? header_.directions : usual;
    for (std::size_t i = 0; i < std::min<std::size_t>(3, shape.size()); ++i) {
      Axis& axis = metadata.axes[shape.size() - 1 - i];
      const int direction = directions.at(i) - 1;
      axis.name = std::string(1, static_cast<char>('x' + direction));
      metadata.cell->first_indices.at(direction) = header_.first_indices.at(i);
      if (header_.samples.at(direction) < 1) continue;
      const double step = step_of(header_.cell.at(direction), header_.samples.at(direction));
      if (!std::isnormal(step) || step < 0) continue;
      axis.step = step;
      axis.unit = "angstrom";
      axis.origin =
          by_index ? header_.first_indices.at(i) * *axis.step : as_decimal(header_.origin.at(direction));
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

bool recognises(const std::filesystem::path& path, std::string_view start) {
  if (start.size() >= offsetof(Header, machine) && start.substr(offsetof(Header, map)).starts_with("MAP"))
    return true;
  if (start.size() < sizeof(Header)) return false;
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
