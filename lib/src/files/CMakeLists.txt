file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../pictures/*.cpp)
add_library(bigfft_file_jobs STATIC ${sources})
target_link_libraries(bigfft_file_jobs PUBLIC bigfft_internal PRIVATE PNG::PNG)
add_subdirectory(../formats formats)

# These read, convert, check, pack or write values. The rest handles options, names and metadata.
set(loops generate holes overflow preview shared_pages verify
  [a-z]*_reader [a-z]*put_array decoder number packing mrc/output "zarr/(chunk_store|codecs|pyramid)"
  "tiff/(array|blocks|calibrated_array|literal_block|output|strips)")
list(JOIN loops | loops)
bigfft_optimise_part(bigfft_file_jobs g ".*" EXCEPT "${loops}")

bigfft_public_library(bigfft_files files ../api/commands.cpp ../api/files.cpp ../api/labels.cpp)
target_link_libraries(bigfft_files PUBLIC bigfft PRIVATE bigfft_file_jobs)
bigfft_optimise(bigfft_files g)
