#pragma once

#include "files/request_input.hpp"

// What a job takes from its inputs' metadata, and what it passes on.
namespace bigfft::detail {

/// The unit of the last of `axes`. Nothing if some of the others measure something else.
std::optional<std::string> common_unit(const formats::Metadata& metadata, const std::vector<int>& axes);

/// The steps along `axes`, for --spacing auto, in the unit of the last. Throws InvalidArgument if one has
/// none.
std::vector<double> spacing_in(const formats::Metadata& metadata, const std::vector<int>& axes,
                               const std::string& label, std::vector<std::string>& warnings);

/// Warns if the two files give different voxel sizes. `second` has the field's axes, or only `axes`.
void compare_steps(const formats::Metadata& field, const std::vector<int>& axes, const ChosenArray& second,
                   std::vector<std::string>& warnings);

/// For a resampling.
void rescale_steps(formats::Metadata& metadata, const Shape& from, const Shape& to);

/// What stays true of an input's metadata in the result of an operation along `axes`.
formats::Metadata metadata_after(const FileOperation& operation, formats::Metadata metadata,
                                 const std::vector<int>& axes);

}  // namespace bigfft::detail
