#pragma once

#include "formats/hdf5/dimensions.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/stored_array.hpp"

namespace bigfft::detail::formats::hdf5 {

/// A dataset, seen through the conventions of netCDF-4, MATLAB and imaging programs.
class DatasetArray : public StoredArray {
 public:
  DatasetArray(Dataset dataset, std::shared_ptr<ScaleCache> scales);

  /// What the dataset is, if it is not numbers: "string", "MATLAB char". Otherwise empty.
  std::string other_kind() const;

  Access access() const override;
  Packing packing(std::vector<std::string>& warnings) const override;
  Metadata metadata() const override;

 private:
  Dataset dataset_;
  std::shared_ptr<ScaleCache> scales_;
  Dimensions dimensions_;
  bool is_netcdf_ = false;
  mutable std::optional<Storage> storage_;  ///< From the first access on.
};

/// A chunk at a time, unpacked outside HDF5 where its filters allow.
Access chunk_access(const Dataset& dataset, const Storage& storage);
/// Through HDF5, for every layout that is not one run or chunks.
Access library_access(const Dataset& dataset, const Storage& storage);
/// Reads a box through HDF5, to where it lies dense.
void read_box(const Dataset& dataset, const Box& box, std::byte* to);

}  // namespace bigfft::detail::formats::hdf5
