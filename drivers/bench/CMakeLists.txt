add_library(bigfft_bench_common STATIC measure.cpp record.cpp harness.cpp)
target_link_libraries(bigfft_bench_common PUBLIC bigfft_reference PRIVATE nlohmann_json::nlohmann_json)

add_executable(bigfft-bench
  array_bench.cpp array_cases.cpp child.cpp file_cases.cpp in_core.cpp main.cpp volume_file.cpp)
target_link_libraries(bigfft-bench PRIVATE
  bigfft_bench_common bigfft::files HDF5::HDF5 ${FFTWF_THREADS} PkgConfig::FFTW)
if(BIGFFT_CUDA)
  target_compile_definitions(bigfft-bench PRIVATE BIGFFT_BENCH_CUFFT)
  target_link_libraries(bigfft-bench PRIVATE CUDA::cufft)
endif()

find_library(FFTW_MPI fftw3_mpi HINTS ${FFTW_LIBRARY_DIRS})
find_library(FFTWF_MPI fftw3f_mpi HINTS ${FFTW_LIBRARY_DIRS})
if(BIGFFT_MPI AND FFTW_MPI AND FFTWF_MPI)
  add_executable(bigfft-bench-mpi mpi_cases.cpp)
  target_link_libraries(bigfft-bench-mpi PRIVATE
    bigfft_bench_common bigfft::mpi ${FFTW_MPI} ${FFTWF_MPI} PkgConfig::FFTW)
endif()
