#pragma once

#include "formats/hdf5/dataset.hpp"
#include "formats/metadata.hpp"

namespace bigfft::detail::formats::hdf5 {

/// Gives BigDataViewer's /tTIME/sSETUP/LEVEL/cells the voxel size in the XML file of the same name, if there
/// is one. The caller holds the Lock.
void apply_viewer_voxels(const Dataset& cells, std::vector<Axis>& axes);

}  // namespace bigfft::detail::formats::hdf5
