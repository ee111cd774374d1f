# A project of its own, built against an installed bigfft.
cmake_minimum_required(VERSION 3.22)
project(bigfft_c_examples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(bigfft 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

add_executable(c-transform transform.c)
target_link_libraries(c-transform PRIVATE bigfft::bigfft m)

add_executable(c-from-cufft from_cufft.c)
target_link_libraries(c-from-cufft PRIVATE bigfft::bigfft m)

add_executable(c-pipeline pipeline.c)
target_link_libraries(c-pipeline PRIVATE bigfft::bigfft m)

if(bigfft_mpi_FOUND OR BIGFFT_MPI)
  add_executable(c-ranks ranks.c)
  target_link_libraries(c-ranks PRIVATE bigfft::mpi m)
endif()
