# The command against the usual Python reader and writer of each format.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(environment "BIGFFT=$<TARGET_FILE:bigfft_command>" "BIGFFT_FAULTS=$<TARGET_FILE:bigfft_faults>")
if(BIGFFT_MPI)
  list(APPEND environment "BIGFFT_LAUNCHER=${MPIEXEC_EXECUTABLE}"
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1)
endif()
add_test(NAME formats COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(formats PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
