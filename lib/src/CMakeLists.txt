add_library(bigfft_internal STATIC
  support/text.cpp
  support/thread_pool.cpp
  geometry/box.cpp
  geometry/copy.cpp
  geometry/view.cpp
  stores/file.cpp)
target_include_directories(bigfft_internal PUBLIC . ../include)
target_link_libraries(bigfft_internal PUBLIC fmt::fmt Threads::Threads)

if(BIGFFT_FILES)
  add_subdirectory(hdf5)
endif()
