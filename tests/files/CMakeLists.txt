add_executable(bigfft-test-files conventions.cpp fixture.cpp layouts.cpp options.cpp values.cpp)
target_link_libraries(bigfft-test-files PRIVATE bigfft_catch bigfft_reference bigfft::files HDF5::HDF5)

foreach(group conventions layouts options values)
  add_test(NAME files.${group} COMMAND bigfft-test-files "[${group}]")
  set_tests_properties(files.${group} PROPERTIES FAIL_REGULAR_EXPRESSION "HDF5-DIAG")
endforeach()
