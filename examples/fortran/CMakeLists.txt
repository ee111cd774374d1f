# A project of its own, built against an installed bigfft.
cmake_minimum_required(VERSION 3.22)
project(bigfft_fortran_examples LANGUAGES Fortran)

find_package(bigfft 0.1 REQUIRED COMPONENTS fortran OPTIONAL_COMPONENTS mpi_fortran)

add_executable(fortran-transform transform.f90)
target_link_libraries(fortran-transform PRIVATE bigfft::fortran)

if(bigfft_mpi_fortran_FOUND)
  add_executable(fortran-ranks ranks.f90)
  target_link_libraries(fortran-ranks PRIVATE bigfft::mpi_fortran)
endif()
