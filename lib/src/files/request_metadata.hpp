#pragma once

#include "files/request_input.hpp"

// What a job takes from its inputs' metadata, and what it passes on.
namespace bigfft::detail {

/// Throws InvalidArgument if the two files give different voxel sizes. `second` has the field's axes, or only
/// `axes`.
void compare_steps(const formats::Metadata& field, const std::vector<int>& axes, const ChosenArray& second,
                   std::vector<std::string>& warnings);

/// For a resampling. With `wrap` the first cell's centre stays in place, and with `reflect` its outer edge.
void rescale_steps(formats::Metadata& metadata, const Shape& from, const Shape& to, Boundary boundary);

/// Without its grid: only what chooses the axes and edges of a later job.
formats::Metadata meaning_of(const formats::Metadata& metadata);

/// What stays true of an input's metadata in the result of an operation along `axes`.
formats::Metadata metadata_after(const FileOperation& operation, formats::Metadata metadata,
                                 const std::vector<int>& axes);

}  // namespace bigfft::detail
