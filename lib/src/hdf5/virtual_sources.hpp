#pragma once

#include "hdf5/dataset.hpp"

namespace bigfft::detail::hdf5 {

/// Opens each source of a virtual dataset in turn, from where HDF5 will take it. `creation` is the dataset's
/// property list. Throws InvalidArgument if one is missing or too small, since HDF5 would read zeros instead.
void for_each_source(const Dataset& dataset, const Id& creation,
                     const std::function<void(const Dataset&)>& body);

}  // namespace bigfft::detail::hdf5
