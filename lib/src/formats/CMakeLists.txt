add_library(bigfft_formats STATIC
  bytes.cpp
  decoder.cpp
  format.cpp
  input_array.cpp
  metadata.cpp
  number.cpp
  packing.cpp
  run_reader.cpp
  selection.cpp
  spectrum_attributes.cpp
  stored_array.cpp
  hdf5/array.cpp
  hdf5/attributes.cpp
  hdf5/chunk_reader.cpp
  hdf5/dataset.cpp
  hdf5/dimensions.cpp
  hdf5/file.cpp
  hdf5/library.cpp
  hdf5/library_reader.cpp
  hdf5/output.cpp
  hdf5/storage.cpp
  hdf5/stored_type.cpp
  hdf5/virtual_sources.cpp)
target_link_libraries(bigfft_formats PUBLIC bigfft_internal HDF5::HDF5 PkgConfig::BIGFFT_DEFLATE)
