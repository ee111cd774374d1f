add_executable(bigfft-test-library
  contexts.cpp device_arrays.cpp imaging.cpp kinds.cpp large_arrays.cpp navier_stokes.cpp operations.cpp pipelines.cpp poisson.cpp programs.cpp
  refusals.cpp rewrites.cpp stores.cpp transforms.cpp)
target_link_libraries(bigfft-test-library PRIVATE bigfft_catch bigfft_reference flow_terms)
if(BIGFFT_CUDA)
  target_sources(bigfft-test-library PRIVATE cuda_callers.cpp)
endif()

function(add_library_test name tags)
  add_test(NAME library.${name} COMMAND bigfft-test-library ${tags})
  set_tests_properties(library.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: " ${ARGN})
endfunction()

foreach(group transforms kinds poisson properties contexts operations pipelines programs imaging convolution refusals stores big)
  add_library_test(cpu.${group} "[cpu][${group}]")
  add_library_test(gpu.${group} "[gpu][${group}]" LABELS gpu)
endforeach()
add_library_test(gpu.device "[gpu][device]" LABELS gpu)
add_library_test(gpu.places "[gpu][places]" LABELS gpu)
if(BIGFFT_CUDA)
  add_library_test(gpu.callers "[gpu][callers]" LABELS gpu)
endif()
add_library_test(gpu.large "[gpu][large]" LABELS gpu)
# These read or take the card's free memory.
add_library_test(gpu.alone "[gpu][alone]" LABELS gpu RUN_SERIAL ON)

if(BIGFFT_FFTW AND NOT BIGFFT_SANITIZE)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  find_library(BIGFFT_FFTW3_OMP fftw3_omp HINTS ${BIGFFT_FFTW3_LIBRARY_DIRS} REQUIRED)
  add_executable(bigfft-test-host-program host_program.cpp)
  target_link_libraries(bigfft-test-host-program PRIVATE
    bigfft_catch bigfft_reference ${BIGFFT_FFTW3_OMP} PkgConfig::BIGFFT_FFTW3 OpenMP::OpenMP_CXX)
  add_test(NAME host-program COMMAND bigfft-test-host-program)
  set_tests_properties(host-program PROPERTIES ENVIRONMENT OMP_PROC_BIND=true TIMEOUT 120)
endif()

if(TARGET bigfft-bench)
  # Every row checks its result, so a tiny run tests the benchmarks themselves.
  add_test(NAME bench.arrays COMMAND bigfft-bench gpu cpu programs beyond-card --size 64 --repeats 1 --plan-seconds 1)
  add_test(NAME bench.files COMMAND bigfft-bench file disk disk-verify gzip --size 128 --repeats 1)
endif()
