# The header describes the compiler's array descriptors, so it must be the Fortran compiler's own.
find_path(BIGFFT_FORTRAN_DESCRIPTORS ISO_Fortran_binding.h
  HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} REQUIRED)

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_Fortran_MODULE_DIRECTORY "${PROJECT_BINARY_DIR}/fortran")
add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-frecursive>")
if(BIGFFT_WERROR)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>")
endif()

add_library(bigfft_fortran_shared_code OBJECT arrays.c numbers.c bigfft_c.f90 bigfft_numbers.f90 bigfft_types.f90
  bigfft_operations.f90 bigfft_messages.f90)
target_compile_options(bigfft_fortran_shared_code PRIVATE
  "$<$<COMPILE_LANGUAGE:C>:-idirafter${BIGFFT_FORTRAN_DESCRIPTORS}>")
target_link_libraries(bigfft_fortran_shared_code PRIVATE bigfft)

function(bigfft_fortran_library target alias)
  add_library(${target} SHARED ${ARGN})
  add_library(bigfft::${alias} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${alias} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>")
  target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:bigfft_fortran_shared_code>")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endfunction()

bigfft_fortran_library(bigfft_fortran fortran bigfft_plans.f90 bigfft_programs.f90 bigfft_pipelines.f90 bigfft_shorthands.F90 bigfft.f90)
target_link_libraries(bigfft_fortran PUBLIC bigfft)

if(BIGFFT_FILES)
  bigfft_fortran_library(bigfft_files_fortran files_fortran bigfft_files.f90)
  target_link_libraries(bigfft_files_fortran PUBLIC bigfft_fortran PRIVATE bigfft_files)
endif()

if(BIGFFT_MPI)
  bigfft_fortran_library(bigfft_mpi_fortran mpi_fortran
    communicators.c bigfft_mpi_plans.f90 bigfft_shorthands.F90 bigfft_mpi.f90)
  target_link_libraries(bigfft_mpi_fortran PUBLIC bigfft_fortran PRIVATE bigfft_mpi)
  if(BIGFFT_FILES)
    target_sources(bigfft_mpi_fortran PRIVATE bigfft_mpi_files.f90)
    target_compile_definitions(bigfft_mpi_fortran PRIVATE BIGFFT_FILES)
    target_link_libraries(bigfft_mpi_fortran PUBLIC bigfft_files_fortran)
  endif()
endif()
