# Install rules and the package files for CMake and pkg-config. Nothing installed names the prefix, so the
# tree can be moved. A Python wheel has rules of its own.
if(SKBUILD OR NOT BIGFFT_INSTALL)
  return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(module_dir "${CMAKE_INSTALL_LIBDIR}/bigfft/fortran")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/bigfft")
set(staging "${PROJECT_BINARY_DIR}/package")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

# Installs a library, if it is built, with its headers and a pkg-config file.
function(bigfft_install target)
  if(NOT TARGET ${target})
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "FORTRAN" "" "HEADERS;REQUIRES")
  if(arg_FORTRAN)
    set(includes "${module_dir}")
    set(pc_includes "\${libdir}/bigfft/fortran")
  else()
    set(includes "${CMAKE_INSTALL_INCLUDEDIR}")
    set(pc_includes "\${includedir}")
  endif()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT bigfft INCLUDES DESTINATION "${includes}")
  list(TRANSFORM arg_HEADERS PREPEND "${PROJECT_SOURCE_DIR}/lib/include/bigfft/")
  install(FILES ${arg_HEADERS} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/bigfft")

  string(REPLACE "_" "-" pc_name ${target})
  list(JOIN arg_REQUIRES " " pc_requires)
  configure_file("${PROJECT_SOURCE_DIR}/cmake/bigfft.pc.in" "${staging}/${pc_name}.pc" @ONLY)
  install(FILES "${staging}/${pc_name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

bigfft_install(bigfft HEADERS bigfft.h bigfft.hpp errors.hpp export.h field.hpp operations.hpp pipeline.h
  pipeline.hpp problem.hpp program.hpp task.hpp types.hpp)
bigfft_install(bigfft_fftw)
bigfft_install(bigfft_files HEADERS command.hpp files.h files.hpp REQUIRES bigfft)
if(BIGFFT_FILES)
  bigfft_install(bigfft_mpi HEADERS mpi.h mpi.hpp mpi_files.h mpi_files.hpp REQUIRES bigfft-files)
else()
  bigfft_install(bigfft_mpi HEADERS mpi.h mpi.hpp REQUIRES bigfft)
endif()
bigfft_install(bigfft_fortran FORTRAN REQUIRES bigfft)
if(BIGFFT_FILES)
  bigfft_install(bigfft_files_fortran FORTRAN REQUIRES bigfft-fortran)
  bigfft_install(bigfft_mpi_fortran FORTRAN REQUIRES bigfft-files-fortran)
else()
  bigfft_install(bigfft_mpi_fortran FORTRAN REQUIRES bigfft-fortran)
endif()

if(BIGFFT_FORTRAN)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/fortran/" DESTINATION "${module_dir}")
endif()

if(BIGFFT_MPI)
  # Which of MPI's targets a user needs depends on their project's languages, so bigfftConfig.cmake adds it.
  get_target_property(links bigfft_mpi INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM links REPLACE "^MPI::.+" "$<BUILD_INTERFACE:\\0>")
  set_target_properties(bigfft_mpi PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
endif()

if(TARGET bigfft_command)
  set_target_properties(bigfft_command PROPERTIES
    INSTALL_RPATH "$ORIGIN/${bin_to_lib}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS bigfft_command)
endif()

install(EXPORT bigfft NAMESPACE bigfft:: FILE bigfftTargets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file("${staging}/bigfftConfigVersion.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_SOURCE_DIR}/cmake/bigfftConfig.cmake" "${staging}/bigfftConfigVersion.cmake"
  DESTINATION "${package_dir}")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/bigfft")
