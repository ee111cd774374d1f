#pragma once

#include "files/open/main_input.hpp"
#include "formats/metadata.hpp"
#include "operations/description.hpp"

// What a job takes from its inputs' metadata, and what it passes on.
namespace bigfft::detail {

formats::Axis axis_of(const LabelledAxis& given);

/// For each axis of the field, its step in cells of another array, which has the field's axes or only `axes`.
/// It is 1 unless both files give a step.
std::vector<double> relative_steps(const formats::Metadata& field, const std::vector<int>& axes,
                                   const std::vector<formats::Axis>& other);
/// Throws InvalidArgument if the other array names those axes in another order.
void require_same_order(const formats::Metadata& field, const std::vector<int>& axes,
                        const std::vector<formats::Axis>& other, const std::string& label);
/// Throws InvalidArgument if their steps differ along an axis on which the other array is longer than 1.
void require_same_steps(const formats::Metadata& field, const std::vector<int>& axes,
                        const std::vector<formats::Axis>& other, const Shape& other_shape,
                        const std::string& label);

/// The axes of a kernel or a second array. Throws InvalidArgument if only one of the two files gives a voxel
/// size because the other's metadata cannot be read.
std::vector<formats::Axis> axes_beside(const MainInput& input, const ChosenArray& other);
/// Throws InvalidArgument unless the cells of a second array of the input's shape have the same size, order
/// and direction.
void require_same_grid(const formats::Metadata& field, const std::vector<int>& axes,
                       const std::vector<formats::Axis>& other, const Shape& other_shape,
                       const std::string& label);
void require_same_grid(const MainInput& input, const ChosenArray& second);

/// For an output of other lengths. The first cell's centre stays in place or, with `keeps_extent`, its outer
/// edge.
void rescale_steps(formats::Metadata& metadata, const Shape& from, const Shape& to, bool keeps_extent);

/// Without its grid: only what chooses the axes and edges of a later job.
formats::Metadata meaning_of(const formats::Metadata& metadata);

/// What stays true of an input's metadata in the result of an operation along `axes`.
formats::Metadata metadata_after(Description::Output output, formats::Metadata metadata,
                                 const std::vector<int>& axes);

}  // namespace bigfft::detail
