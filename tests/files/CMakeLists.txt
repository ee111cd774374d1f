add_executable(bigfft-test-files conventions.cpp fixture.cpp fuzz.cpp layouts.cpp named.cpp narrow.cpp options.cpp
  programs.cpp schedules.cpp values.cpp)
target_link_libraries(bigfft-test-files PRIVATE bigfft_catch bigfft_reference bigfft::files HDF5::HDF5)
target_compile_definitions(bigfft-test-files PRIVATE HAS_TIFF=$<BOOL:${BIGFFT_TIFF}>
  HAS_CPU_ENGINE=$<BOOL:${BIGFFT_FFTW}> SCHEDULES="${CMAKE_CURRENT_SOURCE_DIR}/schedules.txt")

foreach(group conventions fuzz layouts named options programs schedules values)
  add_test(NAME files.${group} COMMAND bigfft-test-files "[${group}]")
  set_tests_properties(files.${group} PROPERTIES FAIL_REGULAR_EXPRESSION "HDF5-DIAG")
endforeach()
add_test(NAME files.cpu.narrow COMMAND bigfft-test-files "[cpu][narrow]")
add_test(NAME files.gpu.narrow COMMAND bigfft-test-files "[gpu][narrow]")
set_tests_properties(files.cpu.narrow files.gpu.narrow PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
set_tests_properties(files.gpu.narrow PROPERTIES LABELS gpu)
