#pragma once

#include <span>

#include "formats/metadata.hpp"
#include "formats/spectrum_attributes.hpp"
#include "job/job.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// The bytes of a PNG with the central slices of a job's first output, which may be a `spectrum`. Reads in
/// boxes that fit in `buffer`. The slices have the sample's proportions if `axes` give the voxels' size.
std::string render_preview(const Job& job, const std::optional<formats::SpectrumAttributes>& spectrum,
                           Source& output, std::span<std::byte> buffer,
                           std::span<const formats::Axis> axes = {});

}  // namespace bigfft::detail
