# Loaded before the sanitizers' run-time libraries, so it cannot use them.
add_library(bigfft_faults MODULE faults.c)
target_compile_options(bigfft_faults PRIVATE -fno-sanitize=all)
target_link_options(bigfft_faults PRIVATE -fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/ranks.cpp$")
add_executable(bigfft-test-command ${sources})
target_link_libraries(bigfft-test-command PRIVATE
  bigfft bigfft_catch bigfft_command_text bigfft_file_jobs HDF5::HDF5 PNG::PNG nlohmann_json::nlohmann_json)
add_dependencies(bigfft-test-command bigfft_command bigfft_faults)
target_compile_definitions(bigfft-test-command PRIVATE
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:bigfft_command>"
  FAULT_LIBRARY="$<TARGET_FILE:bigfft_faults>"
  SAMPLE_VOLUME="${PROJECT_SOURCE_DIR}/data/waves.h5"
  HAS_CPU_ENGINE=$<BOOL:${BIGFFT_FFTW}>)
add_test(NAME command COMMAND bigfft-test-command "~[mpi]~[sweep]~[limits]")
# These repeat one job hundreds of times, with a fault at a different call each time.
add_test(NAME command-sweeps COMMAND bigfft-test-command "[sweep]")
if(BIGFFT_FFTW AND NOT BIGFFT_SANITIZE)  # A sanitizer maps terabytes.
  add_test(NAME command-limits COMMAND bigfft-test-command "[limits]")
endif()

if(BIGFFT_MPI)
  target_sources(bigfft-test-command PRIVATE ranks.cpp)
  target_compile_definitions(bigfft-test-command PRIVATE MPI_LAUNCHER="${MPIEXEC_EXECUTABLE}")
  add_test(NAME command-mpi COMMAND bigfft-test-command "[mpi]")
endif()
