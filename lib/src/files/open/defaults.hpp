#pragma once

#include <bigfft/field.hpp>

#include "formats/metadata.hpp"

// What a job does where no option says. `metadata` has an axis for each of `shape`, and `label` is the
// array's name in messages. Refusals are InvalidArgument.
namespace bigfft::detail {

/// Those longer than 1 that the file does not label as time, channels, samples or images. If that leaves
/// none, all that are longer than 1, or else the last.
std::vector<int> default_axes(const formats::Metadata& metadata, const Shape& shape);

/// Among the default axes, one of 2 to 4 values beside two of 32 or more, of which the file says nothing. It
/// is as often colours or components as space.
std::optional<int> doubtful_axis(const formats::Metadata& metadata, const Shape& shape);
void refuse_doubtful_axis(const formats::Metadata& metadata, const Shape& shape, const std::string& label);

/// `name` is as in `axes_named`, and is the value of `parameter`.
int axis_named(const formats::Metadata& metadata, const std::string& name, const std::string& label,
               const char* parameter);
/// Each of `names` is a number, an axis's name in any case, or a word for the role of just one axis: `t`
/// finds `valid_time`.
std::vector<int> axes_named(const formats::Metadata& metadata, const std::vector<std::string>& names,
                            const std::string& label);

struct Spacing {
  std::vector<double> steps{};  ///< A file's are negative where its coordinates fall.
  std::string unit{};

  Spacing undirected() const;
};

/// The file's steps along `axes`, in the unit of the last. Refused unless all have one, in units that
/// convert.
Spacing spacing_in(const formats::Metadata& metadata, const std::vector<int>& axes, const std::string& label);
/// The same, but empty if the file says nothing of where the cells of any of `axes` lie.
Spacing default_spacing(const formats::Metadata& metadata, const std::vector<int>& axes,
                        const std::string& label);

/// For a filter or a resampling.
Boundary default_boundary(const formats::Metadata& metadata);

}  // namespace bigfft::detail
