# The test builds this program against the installed tree. As a target here it is known to the linters.
add_library(bigfft_install_users OBJECT EXCLUDE_FROM_ALL cpp/user.cpp)
target_link_libraries(bigfft_install_users PRIVATE bigfft::bigfft)
if(BIGFFT_MPI AND BIGFFT_FILES)
  target_sources(bigfft_install_users PRIVATE cpp/user_ranks.cpp)
  target_link_libraries(bigfft_install_users PRIVATE bigfft::mpi)
endif()

add_test(NAME install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" "${PROJECT_BINARY_DIR}")
set_tests_properties(install PROPERTIES TIMEOUT 300)
