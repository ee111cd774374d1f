set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1)

function(bigfft_binding_test name source)
  add_executable(bigfft-test-${name} ${source})
  target_link_libraries(bigfft-test-${name} PRIVATE ${ARGN} m)
  if(name MATCHES "ranks")
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:bigfft-test-${name}>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${mpi_environment}")
endfunction()

if(NOT BIGFFT_FFTW)
  return()  # These tests split small arrays on the CPU.
endif()

bigfft_binding_test(c c/core.c bigfft::bigfft)
bigfft_binding_test(c-pipeline c/pipeline.c bigfft::bigfft)
if(BIGFFT_CUDA)
  bigfft_binding_test(c-device c/device.c bigfft::bigfft CUDA::cudart)
  set_tests_properties(c-device PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endif()
if(BIGFFT_FILES)
  bigfft_binding_test(c-files c/files.c bigfft::files)
endif()
if(BIGFFT_MPI)
  bigfft_binding_test(c-ranks c/ranks.c bigfft::mpi)
  target_compile_definitions(bigfft-test-c-ranks PRIVATE $<$<BOOL:${BIGFFT_FILES}>:BIGFFT_FILES>)
endif()

if(BIGFFT_FORTRAN)
  add_library(bigfft_fortran_checks STATIC fortran/checks.f90)
  target_link_libraries(bigfft_fortran_checks PUBLIC bigfft::fortran)
  bigfft_binding_test(fortran fortran/core.f90 bigfft_fortran_checks)
  bigfft_binding_test(fortran-pipeline fortran/pipeline.f90 bigfft_fortran_checks)
  if(BIGFFT_MPI)
    find_package(MPI REQUIRED COMPONENTS Fortran)
    bigfft_binding_test(fortran-ranks fortran/ranks.f90 bigfft_fortran_checks bigfft::mpi_fortran MPI::MPI_Fortran)
  endif()
endif()

if(BIGFFT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/python")
  add_test(NAME python-example COMMAND Python::Interpreter "${PROJECT_SOURCE_DIR}/examples/python/tour.py")
  add_test(NAME python-scipy COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/python/scipy_suite.py")
  set_tests_properties(python python-example python-scipy PROPERTIES
    TIMEOUT 600 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  if(BIGFFT_MPI)
    # A rank that stops at its first failure ends the job, where the others would wait for it.
    add_test(NAME python-ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${Python_EXECUTABLE}
      -m mpi4py -m pytest -qx -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/python/ranks.py")
    add_test(NAME python-ranks-example COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${Python_EXECUTABLE}
      -m mpi4py "${PROJECT_SOURCE_DIR}/examples/python/ranks.py")
    set_tests_properties(python-ranks python-ranks-example PROPERTIES
      TIMEOUT 300 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;${mpi_environment}")
  endif()
endif()
