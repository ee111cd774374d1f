# What pip installs besides the Python package's own files. All binaries lie in the package's folder.
set(search_path "$ORIGIN")
if(BIGFFT_CUDA)
  # NVIDIA's wheels put cuFFT and NVRTC here.
  list(APPEND search_path "$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib")
endif()

foreach(target bigfft bigfft_files bigfft_mpi bigfft_fftw bigfft_python bigfft_python_mpi bigfft_command)
  if(NOT TARGET ${target})
    continue()
  endif()
  # A wheel cannot hold links, so each library is one file with its soname.
  set_property(TARGET ${target} PROPERTY VERSION)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON)
  if(target STREQUAL bigfft_fftw)
    set_property(TARGET ${target} PROPERTY SOVERSION)
    install(TARGETS ${target} DESTINATION bigfft)
  else()
    install(TARGETS ${target} RUNTIME DESTINATION bigfft LIBRARY DESTINATION bigfft NAMELINK_SKIP)
  endif()
endforeach()

if(TARGET bigfft_command)
  install(PROGRAMS "${PROJECT_SOURCE_DIR}/packaging/command.py" DESTINATION "${SKBUILD_SCRIPTS_DIR}" RENAME bigfft)
endif()
