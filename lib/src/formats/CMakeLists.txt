add_library(bigfft_formats STATIC
  bytes.cpp
  decoder.cpp
  format.cpp
  input_array.cpp
  metadata.cpp
  number.cpp
  output_array.cpp
  packing.cpp
  run_reader.cpp
  selection.cpp
  spectrum_attributes.cpp
  stored_array.cpp
  units.cpp
  hdf5/array.cpp
  hdf5/attributes.cpp
  hdf5/chunk_reader.cpp
  hdf5/dataset.cpp
  hdf5/dimensions.cpp
  hdf5/file.cpp
  hdf5/library.cpp
  hdf5/library_reader.cpp
  hdf5/output.cpp
  hdf5/scales.cpp
  hdf5/storage.cpp
  hdf5/stored_type.cpp
  hdf5/virtual_sources.cpp
  mrc/input.cpp
  mrc/output.cpp
  netcdf/header.cpp
  netcdf/input.cpp
  npy/input.cpp
  npy/output.cpp
  raw/input.cpp
  tiff/description.cpp
  tiff/georeference.cpp
  tiff/literal_block.cpp
  tiff/output.cpp
  tiff/recognise.cpp
  tiff/strips.cpp
  zarr/chunk_reader.cpp
  zarr/chunk_store.cpp
  zarr/codecs.cpp
  zarr/input.cpp
  zarr/node.cpp
  zarr/output.cpp)
target_link_libraries(bigfft_formats
  PUBLIC bigfft_internal HDF5::HDF5
  PRIVATE PkgConfig::BIGFFT_DEFLATE nlohmann_json::nlohmann_json)

if(BIGFFT_TIFF)
  target_sources(bigfft_formats PRIVATE tiff/array.cpp tiff/input.cpp tiff/ome.cpp tiff/pages.cpp tiff/series.cpp)
endif()
foreach(library TIFF BLOSC ZSTD)
  if(BIGFFT_${library})
    target_compile_definitions(bigfft_formats PRIVATE BIGFFT_WITH_${library})
    target_link_libraries(bigfft_formats PRIVATE PkgConfig::BIGFFT_LIB${library})
  endif()
endforeach()
