# These programs know only FFTW. compare.sh runs each with and without libbigfft_fftw.
add_library(bigfft_fftw_record STATIC record.c)

function(bigfft_fftw_comparison language source)
  foreach(precision single double)
    set(name fftw-${language}-${precision})
    add_executable(bigfft-test-${name} ${source})
    target_compile_definitions(bigfft-test-${name} PRIVATE $<$<STREQUAL:${precision},single>:SINGLE>)
    target_link_libraries(bigfft-test-${name} PRIVATE bigfft_fftw_record PkgConfig::BIGFFT_FFTW3 m)
    add_dependencies(bigfft-test-${name} bigfft_fftw)
    set(command "${CMAKE_CURRENT_SOURCE_DIR}/compare.sh" $<TARGET_FILE:bigfft_fftw> $<TARGET_FILE:bigfft-test-${name}>)
    # On a GPU, the second run splits the arrays into tiles.
    add_test(NAME ${name} COMMAND ${command})
    add_test(NAME ${name}-tiled COMMAND ${command} BIGFFT_DEVICE_MEMORY=256K)
  endforeach()
endfunction()

bigfft_fftw_comparison(c random_plans.c)
if(BIGFFT_FORTRAN)
  # gfortran does not look for fftw3.f03 where C's headers are.
  pkg_get_variable(fftw_headers fftw3 includedir)
  configure_file("${fftw_headers}/fftw3.f03" fftw3.f03 COPYONLY)
  set_source_files_properties(random_plans.F90 PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
  bigfft_fftw_comparison(fortran random_plans.F90)
endif()

# This one is linked with the library, before FFTW.
add_executable(bigfft-test-fftw-promises promises.c)
target_link_libraries(bigfft-test-fftw-promises PRIVATE
  bigfft::fftw ${BIGFFT_FFTW3_THREADS} PkgConfig::BIGFFT_FFTW3 Threads::Threads m)

function(bigfft_fftw_promise name scenario expected)
  add_test(NAME fftw.${name} COMMAND bigfft-test-fftw-promises ${scenario})
  set_tests_properties(fftw.${name} PROPERTIES TIMEOUT 120
    ENVIRONMENT "BIGFFT_FFTW_VERBOSE=1;BIGFFT_FFTW_MIN_SIZE=1000;${ARGN}"
    PASS_REGULAR_EXPRESSION "${expected}\n$" FAIL_REGULAR_EXPRESSION FAILED)
endfunction()

bigfft_fftw_promise(queries queries "served 1, declined 0")
bigfft_fftw_promise(wisdom wisdom "served 1, declined 0")
bigfft_fftw_promise(others others "served 0, declined 5")
bigfft_fftw_promise(cleanup cleanup "served 6, declined 0")
bigfft_fftw_promise(shared-plan shared-plan "served [0-9]+, declined [0-9]+")
bigfft_fftw_promise(planning-threads planning-threads "served [1-9][0-9]*, declined [0-9]+")
bigfft_fftw_promise(fork fork "served 1, declined 1\nbigfft: served 2, declined 0")
bigfft_fftw_promise(traps traps "served 1, declined 0")
bigfft_fftw_promise(exit exit "served 1, declined 1")
bigfft_fftw_promise(default-size queries "served 0, declined 1" BIGFFT_FFTW_MIN_SIZE=)
bigfft_fftw_promise(small-budget queries "leaving 22x26x11 to FFTW: .*budget.*served 0, declined 1"
  BIGFFT_FFTW_VERBOSE=2 BIGFFT_HOST_MEMORY=16 BIGFFT_DEVICE_MEMORY=16)
bigfft_fftw_promise(bad-setting queries "BIGFFT_HOST_MEMORY=lots: expected a size.*served 0, declined 1"
  BIGFFT_HOST_MEMORY=lots)
bigfft_fftw_promise(no-gpu queries "leaving every plan to FFTW: .*no GPU.*served 0, declined 1"
  BIGFFT_BACKEND=cuda CUDA_VISIBLE_DEVICES=-1)
