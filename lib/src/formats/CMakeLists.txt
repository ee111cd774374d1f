file(GLOB sources CONFIGURE_DEPENDS *.cpp hdf5/*.cpp mrc/*.cpp netcdf/*.cpp npy/*.cpp raw/*.cpp zarr/*.cpp)
add_library(bigfft_formats STATIC ${sources})
target_link_libraries(bigfft_formats
  PUBLIC bigfft_internal HDF5::HDF5
  PRIVATE PkgConfig::BIGFFT_DEFLATE nlohmann_json::nlohmann_json)

add_subdirectory(tiff)
foreach(library TIFF BLOSC ZSTD)
  if(BIGFFT_${library})
    target_compile_definitions(bigfft_formats PRIVATE BIGFFT_WITH_${library})
    target_link_libraries(bigfft_formats PRIVATE PkgConfig::BIGFFT_LIB${library})
  endif()
endforeach()
