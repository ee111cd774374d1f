add_executable(bigfft-test-mpi distributed.cpp failures.cpp imaging.cpp neighbours.cpp pipelines.cpp programs.cpp ranks.cpp)
target_link_libraries(bigfft-test-mpi PRIVATE bigfft_catch bigfft_reference bigfft::mpi)
# The library must see the MPI calls that ranks.cpp replaces, and MPICH's header does not export them.
set_target_properties(bigfft-test-mpi PROPERTIES CXX_VISIBILITY_PRESET default)

# Further arguments go to the launcher.
function(add_mpi_test name ranks tags)
  add_test(NAME mpi.${name}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} --oversubscribe --allow-run-as-root ${ARGN}
      $<TARGET_FILE:bigfft-test-mpi> ${tags})
  set_tests_properties(mpi.${name} PROPERTIES PROCESSORS ${ranks} TIMEOUT 300 SKIP_REGULAR_EXPRESSION "SKIPPED: ")
  # MPI's own libraries leak.
  set_tests_properties(mpi.${name} PROPERTIES ENVIRONMENT_MODIFICATION "ASAN_OPTIONS=string_append::detect_leaks=0")
endfunction()

foreach(ranks 1 2 3 5 8)
  add_mpi_test(ranks-${ranks} ${ranks} "[cpu]")
endforeach()
add_mpi_test(tcp 3 "[cpu]" --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo)
set_tests_properties(mpi.tcp PROPERTIES ENVIRONMENT BIGFFT_TEST_APART=1)
add_mpi_test(gpu 3 "[gpu]")
set_tests_properties(mpi.gpu PROPERTIES LABELS gpu)

if(TARGET bigfft-bench-mpi)
  add_test(NAME bench.mpi
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 --oversubscribe --allow-run-as-root
      $<TARGET_FILE:bigfft-bench-mpi> mpi-cpu one-rank gpu-shared --size 64 --repeats 1)
  set_tests_properties(bench.mpi PROPERTIES PROCESSORS 2 TIMEOUT 120)
endif()
