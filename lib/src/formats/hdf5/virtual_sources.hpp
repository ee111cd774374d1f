#pragma once

#include "formats/hdf5/dataset.hpp"

namespace bigfft::detail::formats::hdf5 {

/// A box of a virtual dataset that is a box of a source, of the same shape but for axes of length 1.
struct Mapping {
  Box target{};
  Box source{};
  std::filesystem::path file{};
  std::string name{};
};

/// Receives a source, and its mapping unless that is more than a box.
using SourceVisitor = std::function<void(const Dataset&, const std::optional<Mapping>&)>;

/// Opens each source of a virtual dataset in turn, from where HDF5 will take it. `creation` is the dataset's
/// property list. Throws InvalidArgument if one is missing or too small, since HDF5 would read zeros instead.
void for_each_source(const Dataset& dataset, const Id& creation, const SourceVisitor& body);

}  // namespace bigfft::detail::formats::hdf5
