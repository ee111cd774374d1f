add_library(bigfft_bench_common STATIC measure.cpp record.cpp harness.cpp)
target_link_libraries(bigfft_bench_common PUBLIC bigfft_reference PRIVATE nlohmann_json::nlohmann_json)

add_executable(bigfft-bench
  array_bench.cpp array_cases.cpp child.cpp deconvolution_cases.cpp
  file_cases.cpp forces.cpp imaging_cases.cpp in_core.cpp main.cpp
  pipeline_cases.cpp program_cases.cpp shape_cases.cpp solver_cases.cpp volume_file.cpp)
target_link_libraries(bigfft-bench PRIVATE
  bigfft_bench_common bigfft::files flow_terms HDF5::HDF5
  ${BIGFFT_FFTW3_THREADS} ${BIGFFT_FFTW3F_THREADS} PkgConfig::BIGFFT_FFTW3)
if(BIGFFT_CUDA)
  target_sources(bigfft-bench PRIVATE card_cases.cpp card_peers.cu)
  set_source_files_properties(forces.cpp PROPERTIES LANGUAGE CUDA)
  set_target_properties(bigfft-bench PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  target_compile_definitions(bigfft-bench PRIVATE BIGFFT_BENCH_CUFFT)
  target_link_libraries(bigfft-bench PRIVATE CUDA::cufft ${CMAKE_DL_LIBS})

  # VkFFT needs the GPU's driver, so it is a module that only its own rows load.
  find_path(BIGFFT_VKFFT_INCLUDE_DIR vkFFT.h)
  if(BIGFFT_VKFFT_INCLUDE_DIR)
    add_library(bigfft_vkfft_peer MODULE vkfft_peer.c)
    target_include_directories(bigfft_vkfft_peer SYSTEM PRIVATE ${BIGFFT_VKFFT_INCLUDE_DIR})
    target_compile_options(bigfft_vkfft_peer PRIVATE -O0)  # Its own code only writes and launches kernels.
    target_link_libraries(bigfft_vkfft_peer PRIVATE CUDA::cudart CUDA::cuda_driver CUDA::nvrtc m)
    add_dependencies(bigfft-bench bigfft_vkfft_peer)
  endif()
endif()

# It knows only FFTW. preload.py runs it with and without libbigfft_fftw.
add_executable(bigfft-bench-fftw preloaded.c)
target_link_libraries(bigfft-bench-fftw PRIVATE ${BIGFFT_FFTW3F_THREADS} PkgConfig::BIGFFT_FFTW3 m)
add_dependencies(bigfft-bench-fftw bigfft_fftw)

find_library(BIGFFT_FFTW3_MPI fftw3_mpi HINTS ${BIGFFT_FFTW3_LIBRARY_DIRS})
find_library(BIGFFT_FFTW3F_MPI fftw3f_mpi HINTS ${BIGFFT_FFTW3_LIBRARY_DIRS})
if(BIGFFT_MPI AND BIGFFT_FFTW3_MPI AND BIGFFT_FFTW3F_MPI)
  add_executable(bigfft-bench-mpi mpi_cases.cpp)
  target_link_libraries(bigfft-bench-mpi PRIVATE
    bigfft_bench_common bigfft::mpi ${BIGFFT_FFTW3_MPI} ${BIGFFT_FFTW3F_MPI} PkgConfig::BIGFFT_FFTW3)
endif()
