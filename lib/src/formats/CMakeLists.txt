file(GLOB sources CONFIGURE_DEPENDS *.cpp hdf5/*.cpp mrc/*.cpp netcdf/*.cpp npy/*.cpp raw/*.cpp zarr/*.cpp)
target_sources(bigfft_file_jobs PRIVATE ${sources})
target_link_libraries(bigfft_file_jobs
  PUBLIC HDF5::HDF5
  PRIVATE PkgConfig::BIGFFT_DEFLATE nlohmann_json::nlohmann_json)

add_subdirectory(tiff)
foreach(library TIFF BLOSC ZSTD)
  if(BIGFFT_${library})
    target_compile_definitions(bigfft_file_jobs PRIVATE BIGFFT_WITH_${library})
    target_link_libraries(bigfft_file_jobs PRIVATE PkgConfig::BIGFFT_LIB${library})
  endif()
endforeach()
