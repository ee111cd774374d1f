add_executable(wave_packet wave_packet.cpp)
target_link_libraries(wave_packet PRIVATE bigfft::mpi)
set_target_properties(wave_packet PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)

add_test(NAME example.wave_packet
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 --oversubscribe --allow-run-as-root $<TARGET_FILE:wave_packet>)
set_tests_properties(example.wave_packet PROPERTIES PROCESSORS 3 TIMEOUT 120)
