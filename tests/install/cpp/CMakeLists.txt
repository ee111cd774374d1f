cmake_minimum_required(VERSION 3.22)
project(bigfft_user LANGUAGES CXX)

if(BIGFFT_URL)
  include(FetchContent)
  FetchContent_Declare(bigfft GIT_REPOSITORY "${BIGFFT_URL}" GIT_TAG "${BIGFFT_COMMIT}")
  FetchContent_MakeAvailable(bigfft)
else()
  find_package(bigfft 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(user user.cpp)
target_link_libraries(user PRIVATE bigfft::bigfft)

if(bigfft_mpi_FOUND AND bigfft_files_FOUND)
  add_executable(user-ranks user_ranks.cpp)
  target_link_libraries(user-ranks PRIVATE bigfft::files bigfft::mpi)
endif()
