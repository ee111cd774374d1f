#pragma once

#include "formats/hdf5/dataset.hpp"
#include "formats/metadata.hpp"

// What imaging programs mean by the datasets in their HDF5 files. The caller holds the Lock.
namespace bigfft::detail::formats::hdf5 {

/// BigDataViewer keeps unsigned values in signed 16-bit integers.
bool holds_unsigned_cells(const Dataset& dataset);

/// Imaris pads a dataset to whole chunks. Any other keeps its shape.
Shape shape_without_padding(const Dataset& dataset);

/// Whether the name is of a coarser level, a thumbnail or a table of BigDataViewer or Imaris.
bool serves_a_viewer(const std::string& name);

/// Adds the axes' names and voxel sizes as ilastik, Fiji, BigDataViewer and Imaris give them.
void read_imaging_axes(const Dataset& dataset, const Attributes& attributes, const Shape& shape,
                       std::vector<Axis>& axes);

}  // namespace bigfft::detail::formats::hdf5
