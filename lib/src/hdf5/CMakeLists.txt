add_library(bigfft_hdf5 STATIC
  catalog.cpp
  chunk_reader.cpp
  dataset.cpp
  dataset_array.cpp
  decoder.cpp
  library.cpp
  library_reader.cpp
  number_format.cpp
  output.cpp
  packing.cpp
  run_reader.cpp
  spectrum_attributes.cpp
  storage.cpp
  virtual_sources.cpp
  ../files/request.cpp
  ../files/request_axes.cpp
  ../files/request_options.cpp)
# HDF5 2 gives this name to a function with other arguments.
target_compile_definitions(bigfft_hdf5 PRIVATE H5Dread_chunk_vers=1)
target_link_libraries(bigfft_hdf5 PUBLIC bigfft_internal HDF5::HDF5 PkgConfig::BIGFFT_DEFLATE)
