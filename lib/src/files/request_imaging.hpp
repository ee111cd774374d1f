#pragma once

#include "files/request.hpp"
#include "files/request_input.hpp"

// What the imaging operations ask of their files. The functions throw InvalidArgument.
namespace bigfft::detail {

/// The array of `--with`, chosen and selected as the job's input is. It must have that one's shape.
ChosenArray second_array(const FileJob& job, const std::filesystem::path& file, const std::string& dataset,
                         const ChosenArray& first, std::vector<std::string>& warnings);

/// The axes whose lengths differ, or the last if none does. Empty if the numbers of axes differ.
std::vector<int> changed_axes(const Shape& from, const Shape& to);
/// `lengths` has one for each axis of the field, or for each of its `axes`.
Shape resampled_shape(const Field& field, const Shape& lengths, const std::string& label);

/// Sets the request's job, and returns the PSF as that reads it.
std::unique_ptr<InputArray> plan_deconvolution(Request& request, const Field& field,
                                               const formats::Metadata& metadata, const ChosenArray& psf,
                                               const FileDeconvolution& given);

}  // namespace bigfft::detail
