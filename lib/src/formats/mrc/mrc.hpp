#pragma once

#include "formats/format.hpp"

// MRC2014, and the CCP4 maps and older MRC files that share its header.
namespace bigfft::detail::formats::mrc {

/// The first 1024 bytes of a file. Lists of three are in the order x, y, z unless they say otherwise.
struct Header {
  std::array<std::int32_t, 3> lengths{};  ///< Columns, rows, sections.
  std::int32_t mode = 0;
  std::array<std::int32_t, 3> first_indices{};  ///< Columns, rows, sections.
  std::array<std::int32_t, 3> samples{};        ///< Across the cell.
  std::array<float, 3> cell{};                  ///< In angstroms.
  std::array<float, 3> angles{};
  std::array<std::int32_t, 3> directions{};  ///< Of columns, rows and sections, with 1 for x.
  float lowest = 0;
  float highest = 0;
  float mean = 0;
  std::int32_t space_group = 0;  ///< 0 for images, and 401 to 630 for a stack of volumes.
  std::int32_t extended_bytes = 0;
  std::array<std::int32_t, 2> unused{};
  std::array<char, 4> extended_type{};
  std::int32_t version = 0;
  std::array<std::int32_t, 10> unused_too{};
  std::int32_t imod_stamp = 0;
  std::int32_t imod_flags = 0;
  std::array<std::int32_t, 9> unused_last{};
  std::array<float, 3> origin{};
  std::array<char, 4> map{};
  std::array<char, 4> machine{};
  float deviation = 0;
  std::int32_t label_count = 0;
  std::array<std::array<char, 80>, 10> labels{};
};
static_assert(sizeof(Header) == 1024 && offsetof(Header, map) == 208);

/// Nothing for a mode that is not read.
std::optional<NumberFormat> number_of_mode(int mode, std::endian order = std::endian::native);

/// Whether the extension is that of a stack of images, such as particles or a tilt series.
bool is_named_as_stack(const std::filesystem::path& path);

/// Records in labels what the header cannot say: that it is a picture, and the roles of its axes.
void write_labels(const Metadata& metadata, const Shape& shape, Header& header);
/// The reverse, as the attributes that other formats have.
Attributes read_labels(const Header& header);

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);
std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings);

}  // namespace bigfft::detail::formats::mrc
